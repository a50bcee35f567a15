"""A commit's tree that keeps the bytes which it has read."""

from contextlib import AbstractContextManager
from io import BytesIO
from typing import BinaryIO

from govbot.base import limits
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree

_LARGEST_KEPT = 256 * limits.MIB


class Snapshot(Tree):
    """Each version is a head and then a base. Snapshots hand on their files' bytes, so git is asked for each once."""

    def __init__(self, repository: Repository, commit: str | None, earlier: "Snapshot | None" = None) -> None:
        super().__init__(repository, commit)
        current = set(map(self.oid, self.entries)) if earlier else ()
        kept = earlier._blobs.items() if earlier else ()
        self._blobs: dict[str, bytes] = {oid: content for oid, content in kept if oid in current}
        self._room: int = _LARGEST_KEPT - sum(map(len, self._blobs.values()))

    def _open_stored(self, path: str) -> AbstractContextManager[BinaryIO]:
        oid = self.oid(path)
        if oid not in self._blobs:
            if self._stored_size(path) > self._room:
                return super()._open_stored(path)
            with super()._open_stored(path) as stream:
                self._blobs[oid] = stream.read()
            self._room -= len(self._blobs[oid])
        return BytesIO(self._blobs[oid])
