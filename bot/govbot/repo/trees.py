"""The files of a commit or of the working tree."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from io import BytesIO
from typing import BinaryIO

from govbot.base import limits
from govbot.base.errors import CannotRun, Unreadable
from govbot.repo import dvc
from govbot.repo.blobs import SMALL_BLOB, blob_id
from govbot.repo.line_endings import LineEndings
from govbot.repo.listing import FILE, LINK, SUBMODULE, Listing, entry_of
from govbot.repo.repository import Repository
from govbot.repo.stores import LONGEST_POINTER, ContentPointer

UNHASHED = ""  # the object id of a file that differs from the index


def link_error(path: str) -> Unreadable:
    """The error for a symbolic link or a submodule where a file is expected."""
    return Unreadable(
        "A symbolic link or a submodule is not followed.", "Commit the files themselves in its place.", path
    )


class Tree:
    """The files of a commit, or no files if `commit` is None.

    Paths are relative to the repository's root, which is the folder "". A file that DVC tracks is in the tree if its
    content is at hand, although `entries` and `below` list only its pointer.
    """

    def __init__(self, repository: Repository, commit: str | None) -> None:
        self.repository = repository
        self.commit = commit
        self._dvc_files: dict[str, dict[str, dvc.TrackedFile] | None] = {}

    @cached_property
    def entries(self) -> Listing:
        """Each path, with its mode and object id as git lists them."""
        return Listing(self.repository, self.commit)

    def __contains__(self, path: str) -> bool:
        return path in self.entries or self._tracked(path) is not None

    def dvc_output(self, pointer: str) -> dvc.Output | None:
        """What the DVC pointer at this path stands for. None if there is no such pointer, or it is damaged."""
        try:
            content = self.read(pointer, limits.SETTINGS_FILE) if pointer in self.entries else None
        except Unreadable:
            return None
        return dvc.parse_output(content, pointer) if content else None

    def dvc_files(self, pointer: str) -> dict[str, dvc.TrackedFile] | None:
        """The files that a DVC pointer stands for, by path. None if their content cannot be had."""
        if pointer not in self._dvc_files:
            output = self.dvc_output(pointer)
            path = pointer.removesuffix(dvc.SUFFIX)
            self._dvc_files[pointer] = self.repository.dvc.files(output, path) if output else None
        return self._dvc_files[pointer]

    def dvc_pointer(self, path: str) -> str | None:
        """The DVC pointer that stands for this path, or for a folder above it."""
        while path and path + dvc.SUFFIX not in self.entries:
            path = path.rpartition("/")[0]
        return path + dvc.SUFFIX if path else None

    def _tracked(self, path: str) -> dvc.TrackedFile | None:
        pointer = None if path in self.entries else self.dvc_pointer(path)
        return (self.dvc_files(pointer) or {}).get(path) if pointer else None

    def below(self, folder: str) -> list[str]:
        """The sorted paths of the files in a folder, at any depth."""
        return self.entries.below(folder)

    def oid(self, path: str) -> str:
        """The blob's id; empty for a file that is not yet in git. For one that DVC tracks, its MD5."""
        entry: str | None = self.entries.get(path)
        if entry is None and (tracked := self._tracked(path)):
            return tracked.md5
        return (entry or self.entries[path]).rpartition(" ")[2]

    def content_id(self, path: str) -> str:
        """What equal files share: their `oid`, which is computed for a file that is not yet in git."""
        if (oid := self.oid(path)) or self.is_link(path):
            return oid
        with self._open_stored(path) as stream:
            chunks = iter(lambda: stream.read(limits.MIB), b"")
            return blob_id(self.repository.hash_algorithm, self._stored_size(path), chunks)

    def is_link(self, path: str) -> bool:
        return self.entries.mode(path) == LINK

    def is_submodule(self, path: str) -> bool:
        return self.entries.mode(path) == SUBMODULE

    def prefetch(self, paths: Iterable[str]) -> None:
        """Fetches and loads these files in one batch, ahead of reading them."""
        if self.commit:
            entries = filter(None, map(self.entries.get, paths))
            blobs = {entry.rpartition(" ")[2] for entry in entries if not entry.startswith(SUBMODULE)}
            self.repository.blobs.preload(blobs)

    def requested(self, path: str, *, whole: bool = False) -> AbstractContextManager[Callable[[], bool]]:
        """`Blobs.requested`, for a file that git holds."""
        if self.commit and self.entries.mode(path) not in ("", LINK, SUBMODULE) and (oid := self.oid(path)):
            return self.repository.blobs.requested(oid, path, whole=whole)
        return nullcontext(lambda: False)

    def refuse_link(self, path: str) -> None:
        if self.entries.mode(path) in (LINK, SUBMODULE):
            raise link_error(path)

    def _open_stored(self, path: str) -> AbstractContextManager[BinaryIO]:
        """The bytes that git holds, which may be a pointer. A subclass overrides this and `_stored_size`."""
        return self.repository.blobs.open(self.oid(path), path)

    def _stored_size(self, path: str) -> int:
        return self.repository.blobs.size(self.oid(path), path)

    def pointer(self, path: str) -> ContentPointer | None:
        """The pointer that the file holds, if its content is in a content store."""
        if tracked := self._tracked(path):
            return tracked
        if self._stored_size(path) > LONGEST_POINTER:
            return None
        with self._open_stored(path) as stream:
            content = stream.read()
        return next(filter(None, (store.parse_pointer(content, path) for store in self.repository.stores)), None)

    def size(self, path: str) -> int:
        pointer = self.pointer(path)
        return pointer.size if pointer else self._stored_size(path)

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        """The file's content, from a content store if it is kept in one. The stream may not be able to seek."""
        self.refuse_link(path)
        tracked = self._tracked(path)
        with tracked.file.open("rb") if tracked else self._open_stored(path) as stream:
            start = _peek(stream, LONGEST_POINTER)
            for store in self.repository.stores:
                if pointer := store.parse_pointer(start, path):
                    with store.content_file(pointer, path, self.commit).open("rb") as content:
                        yield content
                    return
            yield stream

    def small_content(self, path: str) -> bytes | None:
        """The content of a small file that git holds itself, in fewer steps than `size` and `open`. Else None."""
        if not self.entries.get(path, "").startswith("100") or self._stored_size(path) > SMALL_BLOB:
            return None
        with self._open_stored(path) as stream:
            content = stream.read()
        for store in self.repository.stores:
            if store.parse_pointer(content[:LONGEST_POINTER], path):
                return None
        return content

    def read(self, path: str, limit: int) -> bytes:
        """The file's content. Raises `Unreadable` if it has more than `limit` bytes."""
        with self.open(path) as stream:
            content = stream.read(limit + 1)
        if len(content) > limit:
            raise Unreadable(f"The file is over the limit of {limit:,} bytes.", "Make it smaller.", path)
        return content

    def same_as(self, path: str, other: "Tree", other_path: str | None = None) -> bool:
        """Whether `other`, a commit, holds the same content. Two absent files are the same."""
        other_path = other_path or path
        if (entry := self.entries.get(path)) and entry == other.entries.get(other_path):
            return True
        if path not in self or other_path not in other:
            return path not in self and other_path not in other
        if (path in self.entries) != (other_path in other.entries):  # it moved between git and DVC
            return self._md5(path) == other._md5(other_path)
        return self.oid(path) == other.oid(other_path) and self.is_link(path) == other.is_link(other_path)

    def _md5(self, path: str) -> str | None:
        if self.is_link(path) or self.is_submodule(path):
            return None
        with self.open(path) as stream:
            return dvc.md5_of(iter(lambda: stream.read(limits.MIB), b""))

    def changed_since(self, base: "Tree") -> list[str]:
        """The paths that were added, edited or deleted."""
        return [
            path
            for path in self.entries.differences(base.entries)
            if path not in self.entries or path not in base.entries or not self.same_as(path, base)
        ]


class WorkingTree(Tree):
    """The files on disk, with the line endings that git would store.

    Ignored files are left out. Untracked ones are included, except in a pre-commit hook.
    """

    def __init__(self, repository: Repository) -> None:
        if repository.is_bare:
            raise CannotRun("A bare repository has no working tree. Name a commit with `--head`.")
        super().__init__(repository, None)
        self.line_endings = LineEndings(repository, lambda: self.entries)

    @cached_property
    def entries(self) -> Listing:
        index, unmerged = self._index()
        # pre-commit sets this for its hooks, which judge a commit; an untracked file will not be in it.
        untracked = () if os.environ.get("PRE_COMMIT") else ("--others", "--exclude-standard")
        modes = {path: self._mode_on_disk(path) for path in self._dirty(untracked, unmerged)}
        edits: dict[str, str | None] = {}
        for path, mode in modes.items():
            if mode in (FILE, LINK):
                edits[path] = entry_of(mode, UNHASHED)
            elif mode is None or index.mode(path) != SUBMODULE:
                edits[path] = None
        entries = index.edited(edits)
        # A link may have replaced a folder.
        return entries.edited({inner: None for path in modes if modes[path] == LINK for inner in entries.below(path)})

    def _index(self) -> tuple[Listing, set[str]]:
        """The index, as `HEAD` with what is staged, and the paths that are unmerged."""
        head = self.repository.find_commit("HEAD")
        start = head or self.repository.run("hash-object", "-t", "tree", os.devnull)
        options = "--cached", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"
        fields = self.repository.run("diff-index", *options, start, "--").split("\0")
        staged, unmerged = dict[str, str | None](), set[str]()
        for change, path in zip(fields[:-1:2], fields[1::2], strict=True):
            _, mode, _, oid, status = change.split()
            if status == "U":
                unmerged.add(path)
            else:
                staged[path] = None if status == "D" else entry_of(mode, oid)
        return Listing(self.repository, head).edited(staged), unmerged

    def _dirty(self, untracked: Sequence[str], unmerged: set[str]) -> list[str]:
        """The paths that differ from the index, and those that the options `untracked` list."""

        def listed(command: str, *options: str) -> list[str]:
            return self.repository.run(command, "-z", *options).split("\0")[:-1]

        # `--modified` hashes an unmerged file once for each stage, so it is spared where only those can differ.
        if unmerged and unmerged.issuperset(listed("diff-files", "--name-only", "-0")):
            return [*unmerged, *(listed("ls-files", *untracked) if untracked else ())]
        return [*unmerged, *listed("ls-files", "--modified", *untracked)]

    def _mode_on_disk(self, path: str) -> str | None:
        try:
            mode = os.lstat(self.repository.root / path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        return LINK if stat.S_ISLNK(mode) else FILE if stat.S_ISREG(mode) else SUBMODULE

    def _open_stored(self, path: str) -> AbstractContextManager[BinaryIO]:
        try:
            if self.line_endings.are_converted(path):
                return super()._open_stored(path) if self.oid(path) else self.line_endings.open_converted(path)
            return open(f"{self.repository.root}/{path}", "rb")
        except FileNotFoundError:  # a sparse checkout leaves files out
            return super()._open_stored(path)

    def _stored_size(self, path: str) -> int:
        try:
            if self.line_endings.are_converted(path):
                return super()._stored_size(path) if self.oid(path) else self.line_endings.converted_size(path)
            return os.stat(f"{self.repository.root}/{path}").st_size
        except FileNotFoundError:
            return super()._stored_size(path)

    def same_as(self, path: str, other: Tree, other_path: str | None = None) -> bool:
        other_path = other_path or path
        if path not in self.entries or other_path not in other.entries or self.oid(path) != UNHASHED:
            return super().same_as(path, other, other_path)
        if self.is_link(path) or other.is_link(other_path) or other.is_submodule(other_path):
            return False
        file, size = self.repository.root / path, self._stored_size(path)
        if size != other._stored_size(other_path):
            pointer = other.pointer(other_path)
            return pointer is not None and pointer.describes(file)
        return self.content_id(path) == other.oid(other_path)


def _peek(stream: BinaryIO, size: int) -> bytes:
    if isinstance(stream, BytesIO):
        return stream.getvalue()[:size]
    start: bytes = stream.peek(size)[:size]  # type: ignore[attr-defined]
    return start


def head_tree(repository: Repository, ref: str | Tree | None) -> Tree:
    """The tree that `ref` names, or the working tree if it is None."""
    if isinstance(ref, Tree):
        return ref
    return Tree(repository, repository.commit(ref)) if ref else WorkingTree(repository)


def tip_and_merge_base(
    repository: Repository, base_ref: str | None, head: Tree, merge_base: str | None
) -> tuple[Tree, Tree]:
    """The trees of the base branch's tip and of the merge base: one object if they are the same commit."""
    if base_ref is None and head.commit is None and not repository.attempt("rev-list", "--all", "--max-count=1"):
        empty = Tree(repository, None)  # before the first commit, everything is new
        return empty, empty
    tip_commit = repository.commit(base_ref or repository.default_base())
    heads = [head.commit] if head.commit else repository.working_tree_parents()
    merge_base = merge_base or repository.merge_base(tip_commit, *heads)
    tip = Tree(repository, tip_commit)
    return tip, tip if merge_base == tip_commit else Tree(repository, merge_base)
