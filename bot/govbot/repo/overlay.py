"""A tree with some of its files taken from another."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import BinaryIO

from govbot.repo.trees import Tree


class Overlay(Tree):
    """The tree `under`, with `paths` as they are in `over`. A path that `over` lacks counts as deleted.

    `paths` may map each path to the one that it has in `over`.
    """

    def __init__(self, under: Tree, over: Tree, paths: Collection[str]) -> None:
        super().__init__(under.repository, under.commit)
        self._under, self._over = under, over
        self._paths = paths if isinstance(paths, Mapping) else {path: path for path in paths}
        self.entries = under.entries.edited({path: over.entries.get(there) for path, there in self._paths.items()})

    def _tree_with(self, path: str) -> Tree:
        return self._over if path in self._paths else self._under

    def prefetch(self, paths: Iterable[str]) -> None:
        listed = list(paths)
        for tree in self._under, self._over:
            tree.prefetch(self._paths.get(path, path) for path in listed if self._tree_with(path) is tree)

    def _open_stored(self, path: str) -> AbstractContextManager[BinaryIO]:
        return self._tree_with(path)._open_stored(self._paths.get(path, path))

    def _stored_size(self, path: str) -> int:
        return self._tree_with(path)._stored_size(self._paths.get(path, path))
