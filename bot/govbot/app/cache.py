"""A folder for each repository, holding its partial clone. Any of them can be deleted while it is not in use."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

_MAX_PACKS = 200  # every fetch adds one, and git slows down with their number


class RepoCache:
    """One repository's folder in the cache: lock files, the partial clone and temporary files."""

    def __init__(self, cache: Path, repository_key: str) -> None:
        self.folder = cache / repository_key
        self.contents = self.folder / "contents"
        self.git = self.contents / "git"
        self._size_file = self.contents / "size"  # exists only if the last check ended cleanly

    def locked(self, wait: bool = True) -> AbstractContextManager[None]:
        """Holds the folder's lock. The system releases it if the process dies."""
        return self._flock("lock", fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))

    def reserved(self, *, alone: bool = False) -> AbstractContextManager[None]:
        """Keeps `trim` away for a whole task, whose error is published by a second process after a check is killed.

        With `alone`, it raises `BlockingIOError` if a task has the folder.
        """
        return self._flock("reservation", fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)

    @contextmanager
    def _flock(self, name: str, operation: int) -> Iterator[None]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.folder / name).open("w") as file:
            fcntl.flock(file, operation)
            yield

    def prepare(self, limit: int) -> None:
        """Readies the folder for a check.

        It is emptied if the last check did not end cleanly, since git may have left lock files, or if it has grown
        large.
        """
        size, packs = self.recorded_size(), list(self.git.glob("objects/pack/*.pack"))
        if size is None or size > limit / 2 or len(packs) > _MAX_PACKS:
            self.clear()
        self._size_file.unlink(missing_ok=True)
        (scratch := self.contents / "tmp").mkdir(parents=True, exist_ok=True)
        tempfile.tempdir = str(scratch)  # what a killed check leaves there is cleared with the rest

    def record_size(self) -> None:
        """Records the folder's size, which also marks it as fit to be used again."""
        self._size_file.write_text(str(size_of(self.contents)))

    def clear(self) -> None:
        self._size_file.unlink(missing_ok=True)
        shutil.rmtree(self.contents, ignore_errors=True)

    def recorded_size(self) -> int | None:
        with suppress(OSError, ValueError):
            return int(self._size_file.read_text())
        return None


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # a running check may have deleted it
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def trim(cache: Path, limit: int) -> None:
    """Clears the least recently used repositories until the rest fit in `limit` bytes. Those in use are skipped."""
    used = []
    for contents in cache.glob("*/contents"):
        repo_cache = RepoCache(cache, contents.parent.name)
        # Without a lock file, the folder is not govbot's.
        with suppress(OSError):
            last_used = (repo_cache.folder / "lock").stat().st_mtime
            used.append((last_used, repo_cache.recorded_size() or size_of(contents), repo_cache))
    total = sum(size for _, size, _ in used)
    for _, size, repo_cache in sorted(used, key=lambda entry: entry[0]):
        if total <= limit:
            return
        with suppress(BlockingIOError), repo_cache.reserved(alone=True), repo_cache.locked(wait=False):
            repo_cache.clear()
            total -= size
