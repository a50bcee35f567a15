"""Files that are about to be written, laid over the working tree or a commit so that they can be checked first."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from io import BytesIO
from typing import BinaryIO

from git import Repo

from govbot.base import limits
from govbot.base.errors import CannotRun
from govbot.commands.editing.atomic_write import write_all
from govbot.commands.editing.document import Document
from govbot.repo.listing import FILE, entry_of
from govbot.repo.repository import Repository
from govbot.repo.trees import UNHASHED, Tree, WorkingTree
from govbot_rules.core.text import code, some


class Draft(Tree):
    """The working tree, or else `under`, plus the files in `written`. Nothing reaches the disk before `save`."""

    def __init__(self, repository: Repository, under: Tree | None = None) -> None:
        super().__init__(repository, None)
        self._under = under or WorkingTree(repository)
        self.entries = self._under.entries
        self.written: dict[str, bytes] = {}

    def document(self, path: str) -> Document:
        """The file, open for editing; an empty one if it does not exist. Edits count once it is `put`."""
        return Document.in_tree(self, path)

    def put(self, document: Document) -> None:
        """Adds the document to the draft, if it differs from the file that is there."""
        path, content = document.path, document.content
        if path not in self or self.read(path, limits.CARD) != content:
            self.put_content(path, content)

    def put_content(self, path: str, content: bytes) -> None:
        """Adds a file of any kind to the draft."""
        if isinstance(self._under, WorkingTree):
            self._require_writable(path)
        self.written[path], self.entries = content, self.entries.edited({path: entry_of(FILE, UNHASHED)})

    def _require_writable(self, path: str) -> None:
        file = self.repository.root / path
        if file.resolve() != file:
            raise CannotRun(f"{code(path)} is behind a symbolic link, which govbot does not follow. Replace the link.")
        if path not in self and file.exists():
            raise CannotRun(f"{code(path)} is a folder, or git ignores it. Move it away, or add it with `git add -f`.")

    def save(self) -> None:
        """Writes every drafted file to disk, or none."""
        if self.written and (ignored := Repo(self.repository.root).ignored(*self.written)):
            raise CannotRun(f"git ignores {some(map(code, ignored), 3)}, so nothing was written. Correct `.gitignore`.")
        write_all({self.repository.root / path: self.as_checked_out(path) for path in self.written})

    def as_checked_out(self, path: str) -> bytes:
        """A drafted file, with the line endings that it has on disk."""
        under, content = self._under, self.written[path]
        if isinstance(under, WorkingTree) and under.line_endings.are_converted(path):
            return content.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        return content

    def prefetch(self, paths: Iterable[str]) -> None:
        self._under.prefetch(paths)

    def _open_stored(self, path: str) -> AbstractContextManager[BinaryIO]:
        return BytesIO(self.written[path]) if path in self.written else self._under._open_stored(path)

    def _stored_size(self, path: str) -> int:
        return len(self.written[path]) if path in self.written else self._under._stored_size(path)

    def same_as(self, path: str, other: Tree, other_path: str | None = None) -> bool:
        return path not in self.written and self._under.same_as(path, other, other_path)
