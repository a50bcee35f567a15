"""The files of a commit or of the working tree."""

import hashlib
import os
import stat
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from io import BytesIO
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from govbot.base.errors import CannotRun, Unreadable
from govbot.repo.lfs import LONGEST_POINTER, Pointer, pointer_in
from govbot.repo.repository import Repository
from govbot_rules.core.text import code

_FILE, _LINK, _SUBMODULE = "100644", "120000", "160000"
_UNHASHED = ""


def refused_link(path: str) -> Unreadable:
    return Unreadable(
        "A symbolic link or a submodule is not followed.", "Commit the files themselves in its place.", path
    )


class Tree:
    """The files of a commit. Paths start at the repository's root, which is the folder ""."""

    def __init__(self, repository: Repository, commit: str | None) -> None:
        self.repository = repository
        self.commit = commit

    @cached_property
    def entries(self) -> dict[str, str]:
        """Each path, with its mode and object id as git lists them."""
        if self.commit is None:
            return {}
        listing = self.repository.attempt("ls-tree", "-r", "-z", "--full-tree", self.commit)
        if listing is None:
            raise self.repository.incomplete(f"the files of commit {self.commit[:12]}")
        return _entries(listing)

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.entries)

    def below(self, folder: str) -> list[str]:
        if not folder:
            return self._sorted
        # "0" is the character after "/".
        return self._sorted[bisect_left(self._sorted, folder + "/") : bisect_left(self._sorted, folder + "0")]

    def oid(self, path: str) -> str:
        """The blob's id; empty for a file that is not yet in git."""
        return self.entries[path].rpartition(" ")[2]

    def is_link(self, path: str) -> bool:
        return self.entries[path].startswith(_LINK)

    def is_submodule(self, path: str) -> bool:
        return self.entries[path].startswith(_SUBMODULE)

    def prefetch(self, paths: Iterable[str]) -> None:
        """Says that these files will be read, so that they are fetched and loaded together."""
        if self.commit:
            self.repository.blobs.preload({self.oid(path) for path in paths if not self.is_submodule(path)})

    def refuse_link(self, path: str) -> None:
        if self.is_link(path) or self.is_submodule(path):
            raise refused_link(path)

    def _open_stored(self, path: str) -> AbstractContextManager[BinaryIO]:
        return self.repository.blobs.open(self.oid(path), path)

    def _stored_size(self, path: str) -> int:
        return self.repository.blobs.size(self.oid(path), path)

    def pointer(self, path: str) -> Pointer | None:
        if self._stored_size(path) > LONGEST_POINTER:
            return None
        with self._open_stored(path) as stream:
            return pointer_in(stream.read(), path)

    def size(self, path: str) -> int:
        pointer = self.pointer(path)
        return pointer.size if pointer else self._stored_size(path)

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        """The file's content, from LFS if it is kept there. The stream may not be able to seek."""
        self.refuse_link(path)
        with self._open_stored(path) as stream:
            start = _peek(stream, LONGEST_POINTER)
            pointer = pointer_in(start, path)
            if not pointer:
                yield stream
                return
        with self._lfs_object(pointer, path).open("rb") as stream:
            yield stream

    def _lfs_object(self, pointer: Pointer, path: str) -> Path:
        stored, supplier = pointer.stored_in(self.repository.lfs_objects), self.repository.supplier
        if pointer.describes(stored) or (supplier and pointer.describes(stored := supplier.lfs(pointer))):
            return stored
        command = code(f"git lfs fetch origin {self.commit or 'HEAD'}")
        raise CannotRun(f"{code(path)} is kept in Git LFS, and its content is missing or damaged here. Run {command}.")

    def read(self, path: str, limit: int) -> bytes:
        with self.open(path) as stream:
            content = stream.read(limit + 1)
        if len(content) > limit:
            raise Unreadable(f"The file is over the limit of {limit:,} bytes.", "Make it smaller.", path)
        return content

    def same_as(self, path: str, other: "Tree", other_path: str | None = None) -> bool:
        """Whether `other`, a commit, holds the same content. Two absent files are the same."""
        other_path = other_path or path
        if path not in self or other_path not in other:
            return path not in self and other_path not in other
        return self.oid(path) == other.oid(other_path) and self.is_link(path) == other.is_link(other_path)

    def changed_since(self, base: "Tree") -> list[str]:
        """The paths that were added, edited or deleted."""
        ours, theirs = self.entries, base.entries
        candidates = [path for path, entry in ours.items() if theirs.get(path) != entry]
        return sorted([*(path for path in candidates if not self.same_as(path, base)), *(theirs.keys() - ours.keys())])


class WorkingTree(Tree):
    """The files on disk, untracked ones included (but for a commit hook), ignored ones not."""

    def __init__(self, repository: Repository) -> None:
        if repository.is_bare:
            raise CannotRun("A bare repository has no working tree. Name a commit with `--head`.")
        super().__init__(repository, None)

    @cached_property
    def entries(self) -> dict[str, str]:
        staged = _entries(self.repository.run("ls-files", "-z", "--stage"))
        entries = {
            path: f"{entry[:6]} {'commit' if entry[1] == '6' else 'blob'}{entry[6:-2]}"
            for path, entry in staged.items()
        }
        # pre-commit sets this for its hooks, which judge a commit; an untracked file will not be in it.
        untracked = () if os.environ.get("PRE_COMMIT") else ("--others", "--exclude-standard")
        dirty = self.repository.run("ls-files", "-z", "--modified", *untracked)
        for path in dirty.split("\0")[:-1]:
            mode = self._mode_on_disk(path)
            if mode in (_FILE, _LINK):
                entries[path] = f"{mode} blob {_UNHASHED}"
            elif mode is None or not entries.get(path, "").startswith(_SUBMODULE):
                entries.pop(path, None)
            if mode == _LINK:
                entries = {own: entry for own, entry in entries.items() if not own.startswith(path + "/")}
        return entries

    def _mode_on_disk(self, path: str) -> str | None:
        try:
            mode = os.lstat(self.repository.root / path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        return _LINK if stat.S_ISLNK(mode) else _FILE if stat.S_ISREG(mode) else _SUBMODULE

    def _open_stored(self, path: str) -> AbstractContextManager[BinaryIO]:
        try:
            return open(f"{self.repository.root}/{path}", "rb")
        except FileNotFoundError:  # a sparse checkout leaves files out
            return super()._open_stored(path)

    def _stored_size(self, path: str) -> int:
        try:
            return os.stat(f"{self.repository.root}/{path}").st_size
        except FileNotFoundError:
            return super()._stored_size(path)

    def same_as(self, path: str, other: Tree, other_path: str | None = None) -> bool:
        other_path = other_path or path
        if path not in self or other_path not in other or self.oid(path) != _UNHASHED:
            return super().same_as(path, other, other_path)
        if self.is_link(path) or other.is_link(other_path) or other.is_submodule(other_path):
            return False
        file, size = self.repository.root / path, self._stored_size(path)
        if size != other._stored_size(other_path):
            pointer = other.pointer(other_path)
            return pointer is not None and pointer.describes(file)
        oid = other.oid(other_path)
        start = hashlib.new("sha1" if len(oid) == 40 else "sha256", b"blob %d\0" % size)
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, lambda: start).hexdigest() == oid


def _entries(listing: str) -> dict[str, str]:
    return dict(map(itemgetter(2, 0), map(str.partition, listing.split("\0")[:-1], repeat("\t"))))


def _peek(stream: BinaryIO, size: int) -> bytes:
    if isinstance(stream, BytesIO):
        return stream.getvalue()[:size]
    start: bytes = stream.peek(size)[:size]  # type: ignore[attr-defined]
    return start


def head_tree(repository: Repository, ref: str | Tree | None) -> Tree:
    if isinstance(ref, Tree):
        return ref
    return Tree(repository, repository.commit(ref)) if ref else WorkingTree(repository)


def tip_and_merge_base(repository: Repository, ref: str | None, head: Tree, known: str | None) -> tuple[Tree, Tree]:
    if ref is None and head.commit is None and not repository.attempt("rev-list", "--all", "--max-count=1"):
        return (Tree(repository, None),) * 2  # before the first commit, everything is new
    tip = Tree(repository, repository.commit(ref or repository.default_base()))
    assert tip.commit
    found = known or repository.merge_base(tip.commit, *([head.commit] if head.commit else repository.parents_to_be()))
    return tip, tip if found == tip.commit else Tree(repository, found)
