"""Git LFS as a content store."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from govbot.base.errors import CannotRun
from govbot_rules.core.text import code

_START = re.compile(rb"(\xef\xbb\xbf)?\s*version https?://(git-lfs|hawser)\.github\.com/spec/")
_OBJECT = re.compile(rb"^oid sha256:([0-9a-f]{64})\s+size (\d{1,19})\s*\Z", re.MULTILINE)


class Pointer(Struct, frozen=True):
    """A Git LFS pointer: the SHA-256 and the size of the content."""

    oid: str
    size: int

    def stored_in(self, objects: Path) -> Path:
        """Where a folder of LFS objects keeps this one."""
        return objects / self.oid[:2] / self.oid[2:4] / self.oid

    def describes(self, file: Path) -> bool:
        if not file.is_file() or file.stat().st_size != self.size:
            return False
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.oid


class LfsStore:
    """The repository's LFS objects. Those that it lacks come from `download`, if that is given."""

    def __init__(self, objects_folder: Callable[[], Path], download: Callable[[Pointer], Path] | None) -> None:
        self._objects_folder, self._download = objects_folder, download

    def parse_pointer(self, start: bytes, path: str) -> Pointer | None:
        if not _START.match(start):
            return None
        found = _OBJECT.search(start)
        if not found:
            raise CannotRun(f"{code(path)} is a damaged Git LFS pointer. Add the file again, with git-lfs installed.")
        return Pointer(found[1].decode(), int(found[2]))

    def content_file(self, pointer: Pointer, path: str, commit: str | None) -> Path:
        file = pointer.stored_in(self._objects_folder())
        if pointer.describes(file):
            return file
        if self._download and pointer.describes(file := self._download(pointer)):
            return file
        command = code(f"git lfs fetch origin {commit or 'HEAD'}")
        raise CannotRun(f"{code(path)} is kept in Git LFS, and its content is missing or damaged here. Run {command}.")
