"""Records travel in batches, as bytes, and are parsed only when someone asks for their fields."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, repeat
from operator import itemgetter
from typing import Any, NamedTuple, Protocol

from govbot.base.errors import Unreadable
from govbot.formats.values import Row, as_ids, canonicals, shown_id
from govbot_rules.config.manifest import PART, PATH
from govbot_rules.core.places import Place
from govbot_rules.core.text import field_key

Record = Any  # bytes, or a pair of them for a joined row
_PARSED_AT_ONCE = 2000


class BadRecord(Exception):
    def __init__(self, index: int, message: str, fix: str) -> None:
        super().__init__(message)
        self.index, self.message, self.fix = index, message, fix


class LazyColumn(Sequence[Any]):
    """Values that are parsed when they are looked at."""

    @abstractmethod
    def as_keys(self) -> Sequence[Hashable]: ...


class Table:
    """Parsed records."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(set().union(*self.rows))

    def hashable(self, column: Sequence[Any]) -> Sequence[Hashable]:
        """One of its columns, as keys that are equal only where the values are."""
        if isinstance(column, LazyColumn):
            return column.as_keys()
        if type(column[0]) is str and set(map(type, column)) <= {str, type(None)}:
            return column
        return canonicals(column)

    def exactly(self, name: str) -> Sequence[Any]:
        return list(map(dict.get, self.rows, repeat(name)))

    def column(self, name: str) -> Sequence[Any] | None:
        """A field's values, found whatever its letter case, by name or by dotted path. None if no row has it."""
        spellings = _spellings(self.fields).get(field_key(name))
        if not spellings:
            return self._nested(name)
        if name in spellings[1:]:
            spellings = sorted(spellings, key=lambda own: own != name)
        values = self.exactly(spellings[0])
        for spelling in spellings[1:]:
            values = [other if own is None else own for own, other in zip(values, self.exactly(spelling), strict=True)]
        return values

    def _nested(self, name: str) -> Sequence[Any] | None:
        outer, dot, inner = name.partition(".")
        values = self.column(outer) if dot else None
        return values and Table([value if isinstance(value, dict) else {} for value in values]).column(inner)


@lru_cache(maxsize=64)
def _spellings(fields: frozenset[str]) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in sorted(fields):
        spellings.setdefault(field_key(name), []).append(name)
    return spellings


class Codec(Hashable, Protocol):
    """How a file's records become rows. Equal records under equal codecs are equal rows."""

    def parse(self, records: Sequence[Record]) -> Table: ...


class RowFile(NamedTuple):
    path: str
    codec: Codec
    name: str = ""  # its path inside the dataset's folder
    part: str = ""
    key: str = ""  # of the list that holds the rows, in a file that is an object


class Batch:
    def __init__(self, file: RowFile, records: Sequence[Record], lines: Sequence[int]) -> None:
        self.file, self.records, self.lines = file, records, lines

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def table(self) -> Table:
        try:
            return self.file.codec.parse(self.records)
        except BadRecord as bad:
            raise Unreadable(bad.message, bad.fix, self.file.path, self.lines[bad.index] or None) from None

    def place(self, index: int) -> Place:
        return Place(self.file.path, self.lines[index] or None)

    def column(self, name: str) -> Sequence[Any] | None:
        if name in (PATH, PART):
            return [self.file.name if name == PATH else self.file.part] * len(self)
        return self.table.column(name)

    def values(self, name: str) -> Sequence[Any]:
        return self.column(name) or [None] * len(self)

    def ids(self, fields: Sequence[str]) -> list[str]:
        return as_ids([self.values(name) for name in fields]) if fields else [""] * len(self)

    def shown(self, index: int, ids: Sequence[str]) -> str:
        return shown_id(ids[index], self.place(index))


class RowRef(NamedTuple):
    """A record that was set aside, with where it came from."""

    file: RowFile
    line: int  # 0 in a format without lines
    record: Record

    @property
    def place(self) -> Place:
        return Place(self.file.path, self.line or None)


def rebatch(refs: Sequence[RowRef]) -> Iterator[Batch]:
    for start in range(0, len(refs), _PARSED_AT_ONCE):
        for file, own in groupby(refs[start : start + _PARSED_AT_ONCE], key=itemgetter(0)):
            _, lines, records = zip(*own, strict=True)
            yield Batch(file, records, lines)


def rows_of(batches: Iterable[Batch]) -> Iterator[Row]:
    for batch in batches:
        yield from batch.table.rows
