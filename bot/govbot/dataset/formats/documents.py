"""Where the rows are in a file that holds more than rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from govbot.dataset.batches import Batch, RowFile
from govbot.dataset.values import Row, canonical
from govbot.errors import Unreadable
from govbot_rules.text import code, fold

_BATCH = 1000


class Nesting:
    """Finds the list of rows in each object, and keeps what it learns of the rest."""

    def __init__(self, rows_at: str | None = None, *, guess: bool = False, insist: bool = False) -> None:
        self._rows_at, self._guess, self._insist = rows_at, guess, insist
        self.around: dict[str, bytes] = {}  # by file, the keys beside the rows
        self.headers: dict[str, int] = {}  # by table whose header was guessed, its line
        self.lists: dict[str, dict[str, int]] = {}  # by file read as one row, the lengths of its lists of objects

    def keys_to_rows(self, document: Row, path: str) -> list[str] | None:
        """None where the object is itself a row."""
        lists = {key: len(value) for key, value in document.items() if _holds_objects(value)}
        keys = _follow(document, self._rows_at) if self._rows_at else None
        if self._rows_at and not keys and self._insist:
            message = f"`rows_at` is {code(self._rows_at)}, but this file has no list there."
            raise Unreadable(message, "Correct `rows_at`, or leave the file out of `files`.", path)
        if not keys and self._guess and len(lists) == 1:
            keys = list(lists)
        if keys:
            self.around[path] = canonical(_without(document, keys))
        elif lists:
            self.lists[path] = lists
        return keys


def _holds_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(own, dict) for own in value)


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


def _without(document: Row, keys: list[str]) -> Row:
    rest = {key: value for key, value in document.items() if key != keys[0]}
    inner = _without(document[keys[0]], keys[1:]) if keys[1:] else {}
    return {**rest, keys[0]: inner} if inner else rest


def in_batches(file: RowFile, records: Sequence[Any], lines: Sequence[int]) -> Iterator[Batch]:
    for start in range(0, len(records), _BATCH):
        yield Batch(file, list(map(bytes, records[start : start + _BATCH])), lines[start : start + _BATCH])
