"""Reads CSV and TSV. Records are cut out as bytes, so the base's unchanged ones need never be parsed."""

import csv
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from io import BytesIO
from itertools import chain, compress, repeat
from typing import Any, BinaryIO, NamedTuple

from govbot.base import limits
from govbot.base.conflict_markers import OPENING, UNRESOLVED
from govbot.base.errors import Unreadable
from govbot.formats.batches import BadRecord, Batch, Table
from govbot.formats.csv_header import UNNAMED, Header, field_names, find_header
from govbot.formats.csv_quotes import SwallowedRows
from govbot.formats.csv_records import columns_if_well_quoted, records_in, well_formed
from govbot.formats.json_skim import ColumnTable
from govbot.formats.reading import Input, Reading, ReadOptions, Structure
from govbot.formats.streams import NOT_UTF8, SET_ENCODING, decoded, text_chunks
from govbot.formats.values import Row
from govbot_rules.core.text import field_key

_ANY_FIELD_SIZE = 2**31 - 1  # `records_in` enforces govbot's limit, with a message that names the line
_SAMPLE_LINES = 200
_PADDING = b' \t\n"'


class _CellTable(ColumnTable):
    """Parsed CSV records, kept as columns of text. A row has no field for a blank cell."""

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        names, records = tuple(self._columns), zip(*self._columns.values(), strict=True)
        return [dict(compress(zip(names, cells, strict=True), map(str.strip, cells))) for cells in records]

    def hashable(self, column: Sequence[Any]) -> Sequence[Hashable]:
        return column


class CsvCodec(NamedTuple):
    """Parses the records under one header. Files with other headers have unequal codecs."""

    names: tuple[str, ...]
    separator: str
    spaced: bool
    index_columns: int = 0  # so many of the first columns are only row numbers, which are no fields

    def cells(self, records: Sequence[bytes]) -> list[list[str]]:
        separator, content = self.separator.encode(), b"".join(records)
        if b'"' in content and (slip := _slip_pattern(separator)).search(content):
            records = [
                well_formed(record, separator, len(self.names)) if slip.search(record) else record for record in records
            ]
        return list(csv.reader(map(bytes.decode, records), delimiter=self.separator, skipinitialspace=self.spaced))

    def has_text(self, record: bytes) -> bool:
        """Whether any of the record's cells is not blank."""
        rest = record.lstrip(self.separator.encode() + _PADDING)
        return bool(rest) or any(map(str.strip, self.cells([record])[0]))

    def parse(self, records: Sequence[bytes]) -> Table:
        width = len(self.names)
        try:
            is_usual = width > 1 and not self.spaced
            columns = is_usual and columns_if_well_quoted(records, self.separator.encode(), width)
            named = list(zip(self.names, columns or self.columns(records), strict=False))
            return _CellTable(dict(named[self.index_columns :]), records)
        except UnicodeDecodeError:
            index = next(at for at, record in enumerate(records) if record.decode(errors="ignore").encode() != record)
            raise BadRecord(index, NOT_UTF8, SET_ENCODING) from None

    @property
    def _named_width(self) -> int:
        """The columns up to the last named one. A long record that fills a later one was shifted by a separator."""
        return max((n for n, name in enumerate(self.names, 1) if not name.startswith(UNNAMED)), default=len(self.names))

    def columns(self, records: Sequence[bytes]) -> Sequence[Sequence[str]]:
        """The cells by column, however they are quoted. A short record is filled with blanks."""
        cells, width = self.cells(records), len(self.names)
        if width == 1 or set(map(len, cells)) != {width}:
            for index, row in enumerate(cells):
                if records[index].startswith(OPENING):
                    raise BadRecord(index, *UNRESOLVED)
                if len(row) > width and any(map(str.strip, row[self._named_width :])):
                    message = f"This record has {len(row)} cells, but the header has {width}."
                    raise BadRecord(index, message, "Put quotes around each cell that holds the separator.")
                row[width:] = []
                row.extend([""] * (width - len(row)))
        return list(zip(*cells, strict=True))


def _slip_pattern(separator: bytes) -> re.Pattern[bytes]:
    """A regular expression for a quote that the `csv` module may misread."""
    return re.compile(
        b'"' if separator == b"\t" else rb'(?m)(?:^|%b)[ \t]+"|"[ \t]+(?:$|%b)' % ((re.escape(separator),) * 2)
    )


def codec_for(header: Header, file: Input, options: ReadOptions) -> CsvCodec:
    """The codec of the records below a header. A dataset's row numbers are left out, unless they are its id."""
    names = field_names(
        [cell.strip().strip('"') if header.spaced or cell.startswith(' "') else cell for cell in header.cells]
    )
    is_id = any(field_key(name) in map(field_key, options.id or ()) for name in names[: header.index_columns])
    return CsvCodec(names, header.separator, header.spaced, header.index_columns if file.name and not is_id else 0)


def read_csv(file: Input, stream: BinaryIO, options: ReadOptions, usual_separator: str = ",") -> Reading:
    chunks = text_chunks(stream, file.path, options.encoding)
    csv.field_size_limit(_ANY_FIELD_SIZE)  # set on each read, because the public API restores it
    start = _sample(chunks)
    header = find_header(start.decode(errors="replace"), usual_separator, options.header)
    if header is None:
        return Reading(iter(()))
    decoded(b"".join(BytesIO(start).readlines()[: header.end]), file.path)  # refuses a header that is not UTF-8
    if start.lstrip().startswith(b"```"):
        raise Unreadable("The table is inside a Markdown code fence.", "Remove the fence.", file.path, 1)
    structure = Structure(guessed_header=header.end if header.is_a_guess else None, headers=[header])
    codec = codec_for(header, file, options)
    swallowed = SwallowedRows(start.split(b"\n", header.end)[-1], header.separator, len(codec.names))
    return Reading(_batches(file, chain([start], chunks), header, codec, swallowed), structure)


def read_tsv(file: Input, stream: BinaryIO, options: ReadOptions) -> Reading:
    return read_csv(file, stream, options, "\t")


def _batches(
    file: Input, chunks: Iterator[bytes], header: Header, codec: CsvCodec, swallowed: SwallowedRows
) -> Iterator[Batch]:
    """The records below the header, without the blank ones."""
    row_file, separator = file.row_file(codec), header.separator.encode()
    for records, lines in records_in(chunks, separator, file.path, spaced=header.spaced, width=len(codec.names)):
        if lines[0] <= header.end or not all(map(bytes.lstrip, records, repeat(separator + _PADDING))):
            keep = [line > header.end and codec.has_text(record) for record, line in zip(records, lines, strict=True)]
            records, lines = list(compress(records, keep)), list(compress(lines, keep))
        if records and (line := swallowed.first_among(records, lines)):
            message = "A quote that opens in this record closes in a later row, so it would swallow rows."
            fix = (
                "Put quotes around each of the two cells, and write a quote inside one twice. "
                "If it is all one cell, put a space on each side of its first line break."
            )
            raise Unreadable(message, fix, file.path, line)
        if records:
            yield Batch(row_file, records, lines)


def _sample(chunks: Iterator[bytes]) -> bytes:
    """The first chunks, taken until they hold enough lines to find the header in."""
    held, lines, size = [], 0, 0
    for chunk in chunks:
        held.append(chunk)
        if chunk.strip(b',;|\t \n"'):
            lines, size = lines + chunk.count(b"\n"), size + len(chunk)
        if lines >= _SAMPLE_LINES or size > limits.MIB:
            break
    return b"".join(held)
