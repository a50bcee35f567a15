"""Git LFS pointers, which stand in a file's place and are never data."""

import hashlib
import re
from pathlib import Path

from msgspec import Struct

from govbot.base.errors import CannotRun
from govbot_rules.core.text import code

LONGEST_POINTER = 1024

_START = re.compile(rb"(\xef\xbb\xbf)?\s*version https?://(git-lfs|hawser)\.github\.com/spec/")
_OBJECT = re.compile(rb"^oid sha256:([0-9a-f]{64})\s+size (\d{1,19})\s*\Z", re.MULTILINE)


class Pointer(Struct, frozen=True):
    oid: str
    size: int

    def stored_in(self, objects: Path) -> Path:
        return objects / self.oid[:2] / self.oid[2:4] / self.oid

    def describes(self, file: Path) -> bool:
        if not file.is_file() or file.stat().st_size != self.size:
            return False
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.oid


def pointer_in(start: bytes, path: str) -> Pointer | None:
    """`start` is the file's first `LONGEST_POINTER` bytes."""
    if not _START.match(start):
        return None
    found = _OBJECT.search(start)
    if not found:
        raise CannotRun(f"{code(path)} is a damaged Git LFS pointer. Add the file again, with git-lfs installed.")
    return Pointer(found[1].decode(), int(found[2]))
