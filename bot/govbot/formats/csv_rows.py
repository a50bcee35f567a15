"""CSV and TSV. Records are cut out as bytes, so that those which cancel are never parsed."""

import csv
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from io import BytesIO
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.batches import BadRecord, Batch, RowFile, Table
from govbot.formats.csv_columns import regular_columns
from govbot.formats.csv_header import field_names, find_header
from govbot.formats.csv_records import records_in
from govbot.formats.streams import NOT_UTF8, SET_ENCODING, decoded
from govbot.formats.values import Row

_SAMPLE_LINES = 200
_PADDING = b' \t\n"'


class CellTable(Table):
    def __init__(self, names: tuple[str, ...], columns: Sequence[Sequence[str]]) -> None:
        self._names, self._columns = names, columns

    def __len__(self) -> int:
        return len(self._columns[0])

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        names, records = self._names, zip(*self._columns, strict=True)
        return [dict(compress(zip(names, cells, strict=True), map(str.strip, cells))) for cells in records]

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(self._names)

    def hashable(self, column: Sequence[Any]) -> Sequence[Hashable]:
        return column

    def exactly(self, name: str) -> Sequence[Any]:
        return self._columns[self._names.index(name)]


class CsvCodec(NamedTuple):
    names: tuple[str, ...]
    separator: str
    spaced: bool

    def cells(self, records: Sequence[bytes]) -> list[list[str]]:
        return list(csv.reader(map(bytes.decode, records), delimiter=self.separator, skipinitialspace=self.spaced))

    def has_text(self, record: bytes) -> bool:
        rest = record.lstrip(self.separator.encode() + _PADDING)
        return bool(rest) or any(map(str.strip, self.cells([record])[0]))

    def parse(self, records: Sequence[bytes]) -> Table:
        regular = None if self.spaced else regular_columns(records, self.separator, len(self.names))
        return CellTable(self.names, regular or self._columns(records))

    def _columns(self, records: Sequence[bytes]) -> Sequence[Sequence[str]]:
        try:
            cells = self.cells(records)
        except UnicodeDecodeError as error:
            raise BadRecord(records.index(error.object), NOT_UTF8, SET_ENCODING) from None
        width = len(self.names)
        if width == 1 or set(map(len, cells)) != {width}:
            for index, own in enumerate(cells):
                if records[index].startswith(b"<<<<<<< "):
                    raise BadRecord(index, "This line is a merge conflict's marker.", "Resolve the conflict.")
                if len(own) > width:
                    message = f"This record has {len(own)} cells, but the header has {width}."
                    raise BadRecord(index, message, "Put quotes around each cell that holds the separator.")
                own.extend([""] * (width - len(own)))
        return list(zip(*cells, strict=True))


def csv_batches(
    chunks: Iterator[bytes], file: RowFile, usual_separator: str, guessed: dict[str, int]
) -> Iterator[Batch]:
    """`guessed` gains the header's line, if rows above it were taken for titles."""
    csv.field_size_limit(limits.RECORD)  # set on each read, because the public API restores it
    start = _sample(chunks)
    header = find_header(start.decode(errors="replace"), usual_separator)
    if header is None:
        return
    decoded(b"".join(BytesIO(start).readlines()[: header.end]), file.path)
    if start.lstrip().startswith(b"```"):
        raise Unreadable("The table is inside a Markdown code fence.", "Remove the fence.", file.path, 1)
    cells = [cell.strip().strip('"') for cell in header.cells] if header.spaced else header.cells
    codec = CsvCodec(field_names(cells), header.separator, header.spaced)
    file = file._replace(codec=codec)
    separator = header.separator.encode()
    if header.is_a_guess:
        guessed[file.path] = header.end
    for records, lines in records_in(chain([start], chunks), separator, file.path, spaced=header.spaced):
        if lines[0] <= header.end or not all(map(bytes.lstrip, records, repeat(separator + _PADDING))):
            keep = [line > header.end and codec.has_text(own) for own, line in zip(records, lines, strict=True)]
            records, lines = list(compress(records, keep)), list(compress(lines, keep))
        if records:
            yield Batch(file, records, lines)


def _sample(chunks: Iterator[bytes]) -> bytes:
    held, lines, size = [], 0, 0
    for chunk in chunks:
        held.append(chunk)
        if chunk.strip(b',;|\t \n"'):
            lines, size = lines + chunk.count(b"\n"), size + len(chunk)
        if lines >= _SAMPLE_LINES or size > limits.MIB:
            break
    return b"".join(held)
