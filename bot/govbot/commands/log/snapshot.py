"""A commit's tree that caches the files that it reads."""

from contextlib import AbstractContextManager
from io import BytesIO
from typing import BinaryIO

from govbot.base import limits
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree

_CACHE_BYTES = 256 * limits.MIB


class Snapshot(Tree):
    """Takes over the `earlier` snapshot's cache, so that git is asked once for a file that many commits share."""

    def __init__(self, repository: Repository, commit: str | None, earlier: "Snapshot | None" = None) -> None:
        super().__init__(repository, commit)
        current = set(map(self.oid, self.entries)) if earlier else ()
        kept = earlier._blobs.items() if earlier else ()
        self._blobs: dict[str, bytes] = {oid: content for oid, content in kept if oid in current}
        self._bytes_left: int = _CACHE_BYTES - sum(map(len, self._blobs.values()))

    def _open_stored(self, path: str) -> AbstractContextManager[BinaryIO]:
        oid = self.oid(path)
        if oid not in self._blobs:
            if self._stored_size(path) > self._bytes_left:
                return super()._open_stored(path)
            with super()._open_stored(path) as stream:
                self._blobs[oid] = stream.read()
            self._bytes_left -= len(self._blobs[oid])
        return BytesIO(self._blobs[oid])
