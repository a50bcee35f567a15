"""Records travel in batches, as bytes, and are parsed only when someone asks for their fields."""

from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import compress, count, groupby, repeat
from operator import attrgetter, is_not
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from govbot.base.errors import Unreadable
from govbot.formats.values import Row, as_ids, canonicals, shown_id
from govbot_rules.config.manifest import PART, PATH
from govbot_rules.core.places import Place
from govbot_rules.core.text import field_key

Record = Any  # a row before it is parsed: bytes, or a pair of them for a joined row
PARSED_AT_ONCE = 400  # few enough to stay in the processor's cache


class BadRecord(Exception):
    """A record that does not parse. `index` is its position among the records that were parsed together."""

    def __init__(self, index: int, message: str, fix: str, error: type[Unreadable] = Unreadable) -> None:
        super().__init__(message)
        self.index, self.message, self.fix = index, message, fix
        self.error = error  # what to raise once the file and line are known


class LazyColumn(Sequence[Any]):
    """A column whose values are parsed only when they are used."""

    @abstractmethod
    def as_keys(self) -> Sequence[Hashable]:
        """The unparsed values, as keys that are equal only where the values are."""


class Table:
    """Parsed records, which can be read by row or by column."""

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
        """The values of the top-level field that is spelled exactly so. It must be one of `fields`."""
        return list(map(dict.get, self.rows, repeat(name)))

    def column(self, name: str) -> Sequence[Any] | None:
        """A field's values, found whatever its letter case, by name or by dotted path. None if no row has it."""
        spellings = _spellings(self.fields).get(field_key(name), ())
        columns = [self.exactly(spelling) for spelling in sorted(spellings, key=name.__ne__)]
        if nested := self._nested(name):
            columns.append(nested)
        return reduce(_filled_in, columns) if columns else None

    def _nested(self, name: str) -> Sequence[Any] | None:
        outer, dot, inner = name.partition(".")
        values = self.column(outer) if dot else None
        return values and Table([value if isinstance(value, dict) else {} for value in values]).column(inner)


def _filled_in(values: Sequence[Any], fallbacks: Sequence[Any]) -> Sequence[Any]:
    return [fallback if value is None else value for value, fallback in zip(values, fallbacks, strict=True)]


@lru_cache(maxsize=64)
def _spellings(fields: frozenset[str]) -> dict[str, list[str]]:
    """The field names, grouped by `field_key`."""
    spellings: dict[str, list[str]] = {}
    for name in sorted(fields):
        spellings.setdefault(field_key(name), []).append(name)
    return spellings


class Codec(Hashable, Protocol):
    """How a file's records become rows. Equal records under equal codecs are equal rows."""

    def parse(self, records: Sequence[Record]) -> Table: ...


class RowFile(NamedTuple):
    """The file that records come from, with the codec that parses them."""

    path: str
    codec: Codec
    name: str = ""  # its path inside the dataset's folder
    part: str = ""
    key: str = ""  # in a file that is one object, the key of the list that holds these rows
    sheet: str = ""  # that key, if it names one of a workbook's several sheets


class Batch:
    """Records of one file, with the line that each starts on. Lines are 0 in a format that has none.

    An observer may be given the records of several small files at once. `files` then has each record's file, and
    `file` tells only their codec and part.
    """

    def __init__(
        self, file: RowFile, records: Sequence[Record], lines: Sequence[int], files: Sequence[RowFile] = ()
    ) -> None:
        self.file, self.records, self.lines, self._files = file, records, lines, files

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def table(self) -> Table:
        try:
            return self.file.codec.parse(self.records)
        except BadRecord as bad:
            place = self.place(bad.index)
            raise bad.error(bad.message, bad.fix, place.path, place.line) from None

    @property
    def files(self) -> Sequence[RowFile]:
        """Each record's file."""
        return self._files or [self.file] * len(self.lines)

    def file_at(self, index: int) -> RowFile:
        return self._files[index] if self._files else self.file

    def spans(self) -> list[tuple[RowFile, int, int]]:
        """Each file, with the indices at which its records start and end."""
        files = self._files
        starts = [0, *compress(count(1), map(is_not, files, files[1:]))]
        return list(zip(map(self.file_at, starts), starts, [*starts[1:], len(self.lines)], strict=True))

    def only(self, indices: Collection[int]) -> "Batch":
        """The records at these indices."""
        records, lines = [self.records[index] for index in indices], [self.lines[index] for index in indices]
        return Batch(self.file, records, lines, self._files and [self._files[index] for index in indices])

    def without_records(self) -> "Batch":
        """Only the places of the records."""
        return Batch(self.file, (), self.lines, self._files)

    def place(self, index: int) -> Place:
        return Place(self.file_at(index).path, self.lines[index] or None, self.file_at(index).sheet)

    def column(self, name: str) -> Sequence[Any] | None:
        """As `Table.column`, but it also knows the pseudo-fields for the file's path and part."""
        if name in (PATH, PART):
            return [file.name for file in self.files] if name == PATH else [self.file.part] * len(self)
        return self.table.column(name)

    def values(self, name: str) -> Sequence[Any]:
        """A field's values, which are all None if no row has it."""
        return self.column(name) or [None] * len(self)

    def ids(self, fields: Sequence[str]) -> list[str]:
        """Each row's id, made from these fields. It is empty for a row that has none."""
        return as_ids([self.values(name) for name in fields]) if fields else [""] * len(self)

    def shown(self, index: int, ids: Sequence[str]) -> str:
        """How a report names the row at `index`: by its id, or by its place."""
        return shown_id(ids[index], self.place(index))


class RowRef(Struct, frozen=True, gc=False):
    """One record, kept apart from its batch, with its file and line. A struct is quicker to make than a named tuple."""

    file: RowFile
    line: int  # 0 in a format without lines
    record: Record

    @property
    def place(self) -> Place:
        return Place(self.file.path, self.line or None, self.file.sheet)


Edit = tuple[RowRef, RowRef]  # one row's record in the base, and in the head


def old_and_new(edits: Sequence[Edit]) -> tuple[list[RowRef], list[RowRef]]:
    return [old for old, _ in edits], [new for _, new in edits]


def edited_rows(edits: Sequence[Edit]) -> Iterator[tuple[Row, Row]]:
    """Each edit's old and new row, parsed."""
    old, new = old_and_new(edits)
    return zip(rows_of(rebatch(old)), rows_of(rebatch(new)), strict=True)


def rebatch(refs: Sequence[RowRef]) -> Iterator[Batch]:
    """The records as batches again, in the same order, so that they can be parsed."""
    for start in range(0, len(refs), PARSED_AT_ONCE):
        for file, same_file in groupby(refs[start : start + PARSED_AT_ONCE], key=attrgetter("file")):
            run = list(same_file)
            yield Batch(file, [ref.record for ref in run], [ref.line for ref in run])


def rows_of(batches: Iterable[Batch]) -> Iterator[Row]:
    for batch in batches:
        yield from batch.table.rows
