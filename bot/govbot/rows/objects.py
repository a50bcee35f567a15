"""Whether a data file that is one object is a row, or holds lists of rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from govbot.base.errors import Unreadable
from govbot.formats import Input, chunks_of, read_batches
from govbot.formats.batches import Table, rows_of
from govbot.formats.row_lists import CONVERSATIONS, MANY_ROWS, RowList, has_default_id, holds_objects, row_lists
from govbot.formats.values import Row
from govbot.repo.trees import Tree
from govbot_rules.config.manifest import PATH, Manifest
from govbot_rules.core.filenames import format_of
from govbot_rules.core.text import field_key


class Objects:
    def __init__(self, tree: Tree, paths: Sequence[str], manifest: Manifest) -> None:
        """`paths` are all of the dataset's files of rows."""
        self._tree, self._paths, self._manifest = tree, paths, manifest
        self._keys: dict[str, frozenset[str]] = {}
        self.twins: dict[str, str] = {}  # by file that is a row only because another is like it, that other

    def lists_of_rows(self, document: Row, path: str) -> list[RowList] | None:
        """A `Finder`. An object is a row if it has the id, or if another file is like it."""
        found, alone = row_lists(document, self._has_id), len(self._paths) == 1
        if self._has_id(document) or PATH in (self._manifest.id or ()):
            return found if alone and self._is_suite(document, found) else []
        if found and (twin := next(self._like(path, frozenset(document)), None)):
            self.twins[path] = twin
            return []
        return found or None

    def _has_id(self, row: Row) -> bool:
        names = self._manifest.id
        if names is None:
            return has_default_id(row)
        return bool(names) and all(Table([row]).column(name) for name in names)

    def _is_suite(self, document: Row, found: Sequence[RowList]) -> bool:
        """Whether the id of a dataset's only object names a set of rows, not a row."""
        keys = [field_key(key) for key, value in document.items() if holds_objects(value)]
        with_id = (row for listed in found for row in listed.rows if self._has_id(row))
        return (len(keys) == 1 and keys[0] not in CONVERSATIONS) or any(islice(with_id, MANY_ROWS, None))

    def _like(self, path: str, keys: frozenset[str]) -> Iterator[str]:
        """The other files that are one object with mostly these keys."""
        for other in self._paths:
            if other != path:
                if other not in self._keys:
                    self._keys[other] = self._keys_of(other)
                if 2 * len(keys & self._keys[other]) > max(len(keys), len(self._keys[other])):
                    yield other

    def _keys_of(self, path: str) -> frozenset[str]:
        """Empty unless the file is one object. A fault in it is reported when its rows are read."""
        with suppress(Unreadable):
            if self.may_be_one(path):
                batches = list(islice(read_batches(Input.in_tree(self._tree, path), self._manifest.encoding), 2))
                if sum(map(len, batches)) == 1:
                    return frozenset(next(rows_of(batches)))
        return frozenset()

    def may_be_one(self, path: str) -> bool:
        """False for a file that its name or its first character shows not to be one object."""
        if format_of(path) != "json":
            return format_of(path) == "yaml"
        self._tree.refuse_link(path)
        file = Input.in_tree(self._tree, path)
        with file.open() as stream:
            start = next(chunks_of(stream, file), b"")
        return not start.lstrip().startswith(b"[")
