"""Merges, commits and pushes in a mirror. With no working tree, no hook, filter or merge driver can run."""

import os
import re
from collections.abc import Mapping, Sequence
from tempfile import TemporaryDirectory

from msgspec import Struct

from govbot.base.errors import CannotRun
from govbot.fetch.fetcher import REMOTE
from govbot.fetch.mirror import Mirror
from govbot.repo.listing import stages_in
from govbot.repo.trees import Tree
from govbot_rules.core.text import code

_CONFIG = (f"core.hooksPath={os.devnull}", "fetch.negotiationAlgorithm=noop")


class Merged(Struct, frozen=True):
    """git's merge of two commits. The `conflicts` are paths whose content in `tree` is not yet right."""

    tree: Tree
    conflicts: Mapping[str, Mapping[int, str]]  # entries by stage: 1 the merge base's, 2 the head's, 3 the base's


def _git(mirror: Mirror, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    status, output, errors = mirror.fetcher.git(*args, stdin=stdin, config=_CONFIG, env=env)
    if status and not (args[0] == "merge-tree" and status == 1 and output):  # which is a conflict
        raise CannotRun(f"{code(f'git {args[0]}')} failed: {_cause(errors)}.")
    return output


def _cause(errors: str) -> str:
    found = re.search(r"(?:remote rejected\].*?\(|fatal: |error: )(.*?)\)?$", errors, re.MULTILINE)
    return code((found[1] if found else errors.strip().partition("\n")[0])[:300])


def merge(mirror: Mirror, head: str, base: str) -> Merged:
    """Merges `base` into `head`. Their history must have been fetched as far as the merge base."""
    if mirror.repository.git.version_info < (2, 38):
        raise CannotRun("Merging without a clone needs git 2.38 or later. Upgrade git where govbot runs.")
    tree, *records = _git(mirror, "merge-tree", "--write-tree", "--no-messages", "-z", head, base).split("\0")
    return Merged(Tree(mirror.repository, tree), stages_in(records))


def with_files(mirror: Mirror, tree: Tree, files: Mapping[str, bytes]) -> Tree:
    """The tree with these files written, byte for byte."""
    assert tree.commit
    if not files:
        return tree
    lines = []
    for path, content in files.items():
        oid = _git(mirror, "hash-object", "-w", "--no-filters", "--stdin", stdin=content)
        mode = "100755" if tree.entries.get(path, "").startswith("100755") else "100644"
        lines.append(f"{mode} {oid}\t{path}\0")
    with TemporaryDirectory(prefix="govbot-") as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index"}
        _git(mirror, "read-tree", tree.commit, env=env)
        _git(mirror, "update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)), env=env)
        return Tree(mirror.repository, _git(mirror, "write-tree", "--missing-ok", env=env))


def commit(mirror: Mirror, tree: Tree, parents: Sequence[str], message: str, login: str) -> str:
    """Commits the tree as `login`, and returns the commit."""
    assert tree.commit
    identity = {"NAME": login, "EMAIL": f"{login}@users.noreply.github.com"}
    env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
    options = [part for parent in parents for part in ("-p", parent)]
    return _git(
        mirror, "commit-tree", "--no-gpg-sign", *options, f"{tree.commit}^{{tree}}", stdin=message.encode(), env=env
    )


def patch(mirror: Mirror, old: Tree, new: Tree, paths: Sequence[str]) -> str:
    """The changes to these files, as `git apply` takes them."""
    assert old.commit and new.commit
    options = "-p", "--no-ext-diff", "--no-textconv"
    return _git(mirror, "diff-tree", *options, old.commit, new.commit, "--", *paths, env={"GIT_LITERAL_PATHSPECS": "1"})


def push(mirror: Mirror, branch: str, old: str, new: str) -> None:
    """Moves a branch on from `old` to its descendant `new`. Raises `CannotRun` if it is anywhere else."""
    ref = f"refs/heads/{branch}"
    _git(mirror, "merge-base", "--is-ancestor", old, new)
    # This can only be a fast-forward. Without the lease, git would also put back a commit that the author has just
    # dropped, or a branch that was deleted.
    options = "--porcelain", "--no-verify", "--no-follow-tags", f"--force-with-lease={ref}:{old}"
    status, output, errors = mirror.fetcher.git("push", *options, REMOTE, f"{new}:{ref}", config=_CONFIG)
    if not status:
        return
    if re.search("stale info|cannot lock ref|failed to update ref|incorrect old value", output + errors):
        raise CannotRun("The branch moved while govbot was working. Comment `/govbot fix` again.")
    if re.search(r"error: 40[13]|Authentication failed|could not read Username", errors):
        raise CannotRun("govbot's token has no permission to push: it needs `contents: write`.")
    raise CannotRun(f"GitHub refused the push: {_cause(f'{output}{os.linesep}{errors}')}.")
