"""Works out the commit that `/govbot fix` pushes: the base merged in where that is needed, and the cards fixed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from posixpath import basename

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import CannotRun
from govbot.fetch import commits
from govbot.fetch.mirror import Mirror
from govbot.pipeline.check import Request
from govbot.repo.lfs import Pointer
from govbot.repo.trees import Tree
from govbot.row_engine.layout import card_name, changelog_name
from govbot.scope.change import scope_of_change
from govbot_rules.core.text import code, some

_FIX_MESSAGE, _MERGE_MESSAGE = "Update the dataset's card", "Merge the base, and update the dataset's card"
_OWN_COMMIT = re.compile(
    rf"tree \w+\nparent (\w+)\n(?:.+\n)+committer \S+\[bot\] <.+\n\n(?:{_FIX_MESSAGE}|{_MERGE_MESSAGE})\n?"
)


class FixCommit(Struct, frozen=True, kw_only=True):
    """A commit that is yet to be made: `files` written over `tree`."""

    parents: tuple[str, ...]  # the head, and the base's tip if it is merged
    tree: Tree
    files: Mapping[str, bytes]  # their content, never a Git LFS pointer
    patch: str | None = None  # of the cards and changelogs, if they are all that changes


def plan_fix(mirror: Mirror, request: Request, reason: str | None) -> FixCommit | None:
    """The commit that fixes the request's head, or None if it needs none. Raises `CannotRun` for a clash."""
    head, tip, fork = request.head, request.base, request.merge_base
    assert isinstance(head, str) and tip and fork
    merged = commits.merge(mirror, head, tip) if fork != tip else None
    if merged and (merged.conflicts or _is_overtaken(mirror, request)):
        return _merge_and_fix(mirror, request, merged, reason)
    tree = Tree(mirror.repository, head)
    if not (files := _fixed_files(tree, request, fork, reason)):
        return None
    fixed = commits.with_files(mirror, tree, files)
    # The new version and entry may themselves conflict with what the base has written beside them.
    if merged and _conflicts(mirror, fixed, head, tip):
        return _merge_and_fix(mirror, request, merged, reason)
    only_cards = all(card_name([basename(path)]) or changelog_name([basename(path)]) for path in files)
    patch = commits.patch(mirror, tree, fixed, list(files)) if only_cards else None
    return FixCommit(parents=(head,), tree=tree, files=files, patch=patch)


def _merge_and_fix(mirror: Mirror, request: Request, merged: commits.Merged, reason: str | None) -> FixCommit:
    head, tip, fork = request.head, request.base, request.merge_base
    assert isinstance(head, str) and tip
    files = _resolved_files([Tree(mirror.repository, commit) for commit in (fork, tip, head)], merged)
    files |= _fixed_files(commits.with_files(mirror, merged.tree, files), request, tip, reason)
    return FixCommit(parents=(head, tip), tree=merged.tree, files=files)


def _is_overtaken(mirror: Mirror, request: Request) -> bool:
    """Whether the base has released another version of a dataset that the head changes."""
    scope = scope_of_change(
        mirror.repository, request.base, request.head, request.merge_base, None, request.root_name, request.trunk
    )
    return any(
        (old.version if (old := base.readable_card) else None)
        != (new.version if (new := base.within(scope.tip).readable_card) else None)
        for base, head in scope.pairs
        if base and head and base.tree is scope.base
    )


def _conflicts(mirror: Mirror, tree: Tree, head: str, tip: str) -> bool:
    return bool(commits.merge(mirror, commits.commit(mirror, tree, [head], "Trial", "govbot"), tip).conflicts)


def _resolved_files(trees: Sequence[Tree], merged: commits.Merged) -> dict[str, bytes]:
    """The datasets' files, merged row by row from the fork, tip and head. Raises `CannotRun` if any is left."""
    from govbot.commands.fix.merge import Sides, merge_datasets, with_stages

    stages = {path: Sides(1, 3, 2).map(found.get) for path, found in merged.conflicts.items()}
    resolved = merge_datasets(with_stages(Sides(*trees), stages), merged.conflicts)
    causes = [f"{code(clash.path)}: {clash.what.rstrip('.')}" for clash in resolved.clashes]
    causes += [f"{code(path)} conflicts, and is in no dataset" for path in resolved.outside]
    # Whatever else happens, git's conflict markers are never committed.
    causes = causes or [f"{code(path)} conflicts" for path in merged.conflicts if path not in resolved.files]
    if causes:
        raise CannotRun(
            f"The branch clashes with its base, which a person must resolve. {some(causes, 10, joiner='; ')}."
        )
    return resolved.files


def _fixed_files(tree: Tree, request: Request, merge_base: str, reason: str | None) -> dict[str, bytes]:
    from govbot.commands.editing.draft import Draft
    from govbot.commands.fix import fix_cards

    draft = Draft(tree.repository, tree)
    fix_cards(draft, replace(request, merge_base=merge_base), reason)
    return draft.written


def make_commit(mirror: Mirror, fix: FixCommit, login: str) -> str:
    """Commits the fix as `login`. A file that either parent keeps in Git LFS is uploaded, and stays there."""
    parents = [Tree(mirror.repository, parent) for parent in fix.parents]
    files = dict(fix.files)
    for path, content in fix.files.items():
        if any(path in parent and isinstance(parent.pointer(path), Pointer) for parent in parents):
            files[path] = mirror.store_in_lfs(content)
    message = _MERGE_MESSAGE if parents[1:] else _FIX_MESSAGE
    return commits.commit(mirror, commits.with_files(mirror, fix.tree, files), fix.parents, f"{message}\n", login)


def heads_before_fixes(mirror: Mirror, head: str) -> Iterator[str]:
    """If `/govbot fix` made the commit `head`, the head that it replaced, and so on back to a person's push."""
    while found := _OWN_COMMIT.fullmatch(mirror.commit_text(head)):
        head = found[1]
        yield head
