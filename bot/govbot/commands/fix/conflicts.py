"""The local side of a merge, rebase or cherry-pick: what git left in the index, and staging what `fix` resolved."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from git import Git, GitCommandError

from govbot.base.errors import CannotRun
from govbot.commands.editing.atomic_write import write_all
from govbot.commands.editing.draft import Draft
from govbot.commands.fix.merge import Clash, Sides, merge_datasets, with_stages
from govbot.commands.fix.merge.text import MARKER, OPENING_MARKER
from govbot.repo.blobs import is_blob
from govbot.repo.git import as_stdin
from govbot.repo.listing import stages_in
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree
from govbot_rules.core.text import code


class Conflicts:
    """The operation that git has stopped in. `resolve` merges into a draft, and `save` writes and stages that."""

    def __init__(self, repository: Repository, base: str | None) -> None:
        self._repository, self._base = repository, base
        self.clashes: list[Clash] = []  # what only a person can merge
        self.resolved: list[str] = []  # the files that are merged, to be staged
        self.outside: list[str] = []  # conflicted files that are in no dataset
        self._unmerged = self._stages("--unmerged")  # in git's order: the ancestor, HEAD, the other commit
        self._marked: dict[str, Sides[str | None]] = {}  # files that git merged, in which rows clash
        self.operation, self._other = self._operation()

    def _stages(self, option: str) -> dict[str, Sides[str | None]]:
        stages = stages_in(self._repository.run("ls-files", "-z", option).split("\0"))
        return {path: Sides(1, 2, 3).map(entries.get) for path, entries in stages.items()}

    def _operation(self) -> tuple[str | None, str | None]:
        """The git command that is under way, and the commit that it brings in."""
        folder = Path(self._repository.run("rev-parse", "--absolute-git-dir"))
        is_rebasing = (folder / "rebase-merge").exists() or (folder / "rebase-apply").exists()
        for name, ref in ("merge", "MERGE_HEAD"), ("rebase", "REBASE_HEAD"), ("cherry-pick", "CHERRY_PICK_HEAD"):
            if (folder / ref).exists() and (is_rebasing or name != "rebase"):
                return "rebase" if is_rebasing else name, self._repository.commit(ref)
        return None, None

    def _trees(self) -> tuple[Sides[Tree], bool, tuple[Tree, Tree] | None]:
        """The ancestor, HEAD and the other commit; whether HEAD is the base's side; and where a rebase moves."""
        repository, other = self._repository, self._other
        head = repository.commit("HEAD")
        if other is None:  # a squash or a stash names no commit, so the index is all there is to go by
            return Sides(head, head, head).map(lambda commit: Tree(repository, commit)), True, None
        tip = repository.commit(self._base or repository.default_base())
        fork, onto = (repository.attempt("merge-base", head, commit) for commit in (other, tip))
        other_is_base = repository.attempt("merge-base", "--is-ancestor", other, tip) is not None
        if len(repository.working_tree_parents()) > 1:
            commits, head_is_base, rebase = Sides(fork, head, other), onto == head and not other_is_base, None
        else:
            commits, head_is_base = Sides(repository.find_commit(f"{other}^"), head, other), not other_is_base
            rebase = (Tree(repository, fork), Tree(repository, onto)) if head_is_base else None
        return commits.map(lambda commit: Tree(repository, commit)), head_is_base, rebase

    def resolve(self, draft: Draft) -> None:
        """Puts the merged files into the draft. What a person has already resolved or edited stays as it is."""
        if not self._unmerged and self.operation != "merge":
            return
        in_gits_order, head_is_base, rebase = self._trees()
        in_gits_order = trees = with_stages(in_gits_order, self._unmerged)
        if not head_is_base:
            trees = Sides(trees.ancestor, trees.branch, trees.base)
        automatic = Tree(self._repository, self._repository.attempt("rev-parse", "--verify", "-q", "AUTO_MERGE"))
        # git's conflict markers make a damaged LFS pointer, so only object ids are compared.
        edited = draft.entries.differences(automatic.entries)
        settled = {*self._stages("--resolve-undo"), *edited} - self._unmerged.keys()
        merged = merge_datasets(trees, self._unmerged.keys(), settled=settled, rebase=rebase)
        self.outside = merged.outside
        for path in sorted({*merged.files, *(clash.path for clash in merged.clashes)}):
            clashes, content = [clash for clash in merged.clashes if clash.path == path], merged.files.get(path)
            state = self._state(path, trees, automatic) if path in self._unmerged else "untouched"
            if state == "resolved":
                self.resolved.append(path)
            elif state == "edited":
                self.clashes += clashes or [Clash(path, "it has edits of yours, and still has conflict markers")]
            elif clashes or path in self._unmerged or not _holds(draft, path, content):
                self.clashes += clashes
                self.resolved += [] if clashes else [path]
                if content is not None:
                    draft.put_content(path, content)
                if clashes and path not in self._unmerged:
                    self._marked[path] = Sides(*(tree.entries.get(path) for tree in in_gits_order))

    def _state(self, path: str, trees: Sides[Tree], automatic: Tree) -> Literal["untouched", "edited", "resolved"]:
        """What a person has done to an unmerged file since git wrote it."""
        file = self._repository.root / path
        if file.is_symlink() or not file.is_file():
            return "untouched"
        content = file.read_bytes()
        if path in automatic and is_blob(automatic.oid(path), content):
            return "untouched"
        if OPENING_MARKER in content.replace(b"\0", b""):
            return "edited"
        if not MARKER.search(content.replace(b"\0", b"")):
            has_had_markers = path in automatic and MARKER.search(_stored(automatic, path))
            oid = self._git("hash-object", "--", path).decode().strip()  # by way of git's filters, such as LFS
            is_one_side = any(path in tree and tree.oid(path) == oid for tree in trees)
            return "resolved" if has_had_markers or not is_one_side else "untouched"
        versions = (_stored(tree, path).splitlines() for tree in trees if path in tree)
        new_lines = set(content.splitlines()).difference(*versions)
        return "edited" if b"\0" not in content and not all(map(MARKER.match, new_lines)) else "untouched"

    def save(self, draft: Draft) -> None:
        """Writes the draft and stages what is resolved. If that fails or is interrupted, the conflict is as it was."""
        if not (self.operation or self._unmerged):
            draft.save()
            return
        root, clashing = self._repository.root, {clash.path for clash in self.clashes}
        staged = sorted({*draft.written, *self.resolved} - clashing)
        # One command, so that the index changes at once or not at all.
        command = "update-index", "--add", *(f"./{path}" for path in staged), "-z", "--index-info"
        unmerging = os.fsencode("".join(f"{entry}\0" for entry in self._unmerging()))
        contents = {root / path: content for path, content in self._as_checked_out(draft)}
        write_all(contents, then=lambda: self._git(*command, stdin=unmerging))

    def _unmerging(self) -> Iterator[str]:
        """The index's entries that make each of git's wrong merges a conflict."""
        for path, stages in self._marked.items():
            entries = {stage: entry.split() for stage, entry in enumerate(stages, 1) if entry}
            yield f"0 {'0' * len(next(iter(entries.values()))[2])}\t{path}"
            yield from (f"{mode} {oid} {stage}\t{path}" for stage, (mode, _, oid) in entries.items())

    def _as_checked_out(self, draft: Draft) -> Iterator[tuple[str, bytes]]:
        """Each file with the line endings and the encoding that git gives it in this working tree."""
        merged = {*self._unmerged, *self._marked, *self.resolved}
        for path in draft.written:
            content = draft.as_checked_out(path)
            if path in merged and self._is_converted(path):
                oid = self._git("hash-object", "-w", "--stdin", stdin=content).decode().strip()
                content = self._git("cat-file", "--filters", f"--path={path}", oid)
            yield path, content

    def _is_converted(self, path: str) -> bool:
        """Whether git's settings or the path's attributes change the file's bytes on checkout."""
        settings = self._repository.attempt("config", "--get-regexp", r"^core\.(autocrlf|eol)$") or ""
        attributes = self._repository.run("check-attr", "-z", "eol", "working-tree-encoding", "--", path)
        return bool({"true", "crlf"} & {*settings.split()} or {*attributes.split("\0")[2::3]} - {"unspecified", "lf"})

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Runs git with the user's filters, such as Git LFS. `git gc` compresses the objects later."""
        with as_stdin(stdin) as stream:
            command = ["git", "-c", "core.looseCompression=0", *arguments]
            options = {"stdout_as_string": False, "strip_newline_in_stdout": False}
            try:
                output: bytes = Git(self._repository.root).execute(command, istream=stream, **options)  # type: ignore[call-overload]
            except GitCommandError as error:
                cause = code(error.stderr.strip().removeprefix("stderr: '").partition("\n")[0])
                raise CannotRun(f"git could not stage the merged files: {cause}. No file was changed.") from None
        return output


def _stored(tree: Tree, path: str) -> bytes:
    """The bytes that git holds, which may be an LFS pointer."""
    return tree.repository.blobs.read(tree.oid(path), path)


def _holds(draft: Draft, path: str, content: bytes | None) -> bool:
    """Whether git's own merge gave this content."""
    return content is None or path not in draft or is_blob(draft.oid(path), content)
