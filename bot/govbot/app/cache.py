"""A folder for each repository, holding its partial clone. Any of them can be deleted while it is not in use."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MOST_PACKS = 200  # every fetch adds one, and git slows down with their number


class Shelf:
    def __init__(self, cache: Path, home: str) -> None:
        self.folder = cache / home
        self.contents = self.folder / "contents"
        self.git = self.contents / "git"
        self._size = self.contents / "size"  # there only if the last use ended well

    @contextmanager
    def locked(self, wait: bool = True) -> Iterator[None]:
        """The lock goes with its process, however that ends."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            yield

    def begin(self, cap: int) -> None:
        """Starts from nothing where a killed git may have left its locks, or old objects would crowd out the new."""
        size, packs = self.recorded_size(), list(self.git.glob("objects/pack/*.pack"))
        if size is None or size > cap / 2 or len(packs) > _MOST_PACKS:
            self.clear()
        self._size.unlink(missing_ok=True)
        (scratch := self.contents / "tmp").mkdir(parents=True, exist_ok=True)
        tempfile.tempdir = str(scratch)  # what a killed check leaves there is cleared with the rest

    def keep(self) -> None:
        self._size.write_text(str(size_of(self.contents)))

    def clear(self) -> None:
        self._size.unlink(missing_ok=True)
        shutil.rmtree(self.contents, ignore_errors=True)

    def recorded_size(self) -> int | None:
        with suppress(OSError, ValueError):
            return int(self._size.read_text())
        return None


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # a check is at work in it
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def trim(cache: Path, cap: int) -> None:
    """Clears the shelves that were used longest ago until the rest fit."""
    used = []
    for contents in cache.glob("*/contents"):
        shelf = Shelf(cache, contents.parent.name)
        # Without a lock file, the folder is someone else's.
        with suppress(OSError):
            used.append(((shelf.folder / "lock").stat().st_mtime, shelf.recorded_size() or size_of(contents), shelf))
    total = sum(size for _, size, _ in used)
    for _, size, shelf in sorted(used, key=lambda own: own[0]):
        if total <= cap:
            return
        with suppress(BlockingIOError), shelf.locked(wait=False):
            shelf.clear()
            total -= size
