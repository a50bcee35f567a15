"""Where the rows are in a file that holds more than rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any

from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch, RowFile
from govbot.formats.row_lists import RowList, has_default_id, holds_objects, key_of, row_lists, without_rows
from govbot.formats.values import Row, canonical
from govbot.rows.layout import list_part
from govbot_rules.core.text import code, fold

EVERY_LIST = "*"  # as `rows_at`
_BATCH = 1000

# Given an object and its file: its lists of rows, an empty list if it is one row, or None if nothing tells.
Finder = Callable[[Row, str], list[RowList] | None]


class Nesting:
    """Finds the lists of rows in each object, and keeps what it learns of the rest."""

    def __init__(
        self, rows_at: str | None = None, *, guess: bool = False, insist: bool = False, finder: Finder | None = None
    ) -> None:
        """Without `rows_at`, `finder` decides; where it finds none, `guess` takes an object's only list."""
        self._rows_at, self._guess, self._insist, self._finder = rows_at, guess, insist, finder
        self.around: dict[str, bytes] = {}  # by file, the keys beside the rows
        self.headers: dict[str, int] = {}  # by table whose header was guessed, its line
        self.lists: dict[str, dict[str, int]] = {}  # by file read as one row, the lengths of its lists of objects
        self.keys: dict[str, list[str]] = {}  # by file, the keys of its lists of rows
        self.left_out: dict[str, list[RowList]] = {}  # by file, the lists of rows that `rows_at` does not name

    def lists_of_rows(self, document: Row, path: str) -> list[RowList]:
        """Empty where the object is itself a row."""
        lengths = {key: len(value) for key, value in document.items() if holds_objects(value)}
        found = self._named(self._rows_at, document, path) if self._rows_at else []
        if self._rows_at and not found and self._insist:
            message = f"`rows_at` is {code(self._rows_at)}, but this file has no list there."
            raise Unreadable(message, "Correct `rows_at`, or leave the file out of `files`.", path)
        decided = self._finder(document, path) if self._finder and not found else None
        if decided is not None:
            found = decided
        elif not found and self._guess and len(lengths) == 1:
            found = [RowList(key_of((key,)), (key,), document[key]) for key in lengths]
        if found:
            self.around[path] = canonical(without_rows(document, found))
            self.keys[path] = list(dict.fromkeys(listed.key for listed in found))
        elif lengths:
            self.lists[path] = lengths
        return found

    def _named(self, rows_at: str, document: Row, path: str) -> list[RowList]:
        keys = _follow(document, rows_at)
        if keys is None:
            return row_lists(document, has_default_id) if rows_at == EVERY_LIST else []
        steps = tuple(keys)
        others = [listed for listed in row_lists(document, has_default_id, steps) if listed.key != key_of(steps)]
        self.left_out[path] = others
        items: Any = reduce(getitem, keys, document)
        return [RowList(key_of(steps), steps, items)]


def _follow(value: Any, path: str) -> list[str] | None:
    """The keys, as the file spells them, that lead to a list."""
    if not isinstance(value, dict):
        return None
    for key in sorted(value, key=lambda key: not path.startswith(key)):
        if fold(key) == fold(path) and isinstance(value[key], list):
            return [key]
        if fold(path[: len(key) + 1]) == fold(key) + "." and (rest := _follow(value[key], path[len(key) + 1 :])):
            return [key, *rest]
    return None


def in_parts(file: RowFile, lists: Sequence[RowList]) -> list[RowFile]:
    """The file as each list's rows know it. Several lists are parts."""
    several = len({listed.key for listed in lists}) > 1
    parts = (list_part(file.part, listed.key) if several else file.part for listed in lists)
    return [file._replace(part=part, key=listed.key) for part, listed in zip(parts, lists, strict=True)]


def in_batches(file: RowFile, records: Sequence[Any], lines: Sequence[int]) -> Iterator[Batch]:
    for start in range(0, len(records), _BATCH):
        yield Batch(file, list(map(bytes, records[start : start + _BATCH])), lines[start : start + _BATCH])
