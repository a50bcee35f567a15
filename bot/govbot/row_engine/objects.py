"""Finds the data files that are one JSON or YAML object, and those among them that are alike."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from govbot.base.errors import Unreadable
from govbot.formats import Input, ReadOptions, read_batches
from govbot.formats.batches import rows_of
from govbot.formats.registry import format_of
from govbot.formats.streams import byte_chunks
from govbot.repo.trees import Tree


class ObjectFiles:
    """The top-level keys of a dataset's files of rows, each read on first use."""

    def __init__(self, tree: Tree, paths: Sequence[str], encoding: str) -> None:
        self._tree, self._paths, self._options = tree, paths, ReadOptions(encoding=encoding)
        self._keys: dict[str, frozenset[str]] = {}

    def twin_of(self, path: str, keys: frozenset[str]) -> str | None:
        """The first other file that is one object with mostly these keys."""
        for other in self._paths:
            if other != path:
                if other not in self._keys:
                    self._keys[other] = self._keys_of(other)
                if 2 * len(keys & self._keys[other]) > max(len(keys), len(self._keys[other])):
                    return other
        return None

    def _keys_of(self, path: str) -> frozenset[str]:
        """The keys of a file that is one object, or none. A fault in it is reported when its rows are read."""
        with suppress(Unreadable):
            if self.may_be_one(path):
                batches = list(islice(read_batches(Input.in_tree(self._tree, path), self._options), 2))
                if sum(map(len, batches)) == 1:
                    return frozenset(next(rows_of(batches)))
        return frozenset()

    def may_be_one(self, path: str) -> bool:
        """Whether the file may be one object, judged by its name and, for JSON, its first character."""
        file_format = format_of(path)
        if file_format is None or not file_format.document:
            return False
        if file_format.name != "json":
            return True
        self._tree.refuse_link(path)
        with self._tree.open(path) as stream:
            start = next(byte_chunks(stream, path), b"")
        return not start.lstrip().startswith(b"[")
