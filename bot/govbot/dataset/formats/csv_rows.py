"""CSV and TSV. Records are cut out as bytes, so that those which cancel are never parsed."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from io import BytesIO
from itertools import accumulate, chain, compress, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from govbot import limits
from govbot.dataset.batches import BadRecord, Batch, RowFile, Table
from govbot.dataset.formats.csv_header import field_names, find_header
from govbot.dataset.streams import NOT_UTF8, SET_ENCODING, decoded, too_long
from govbot.dataset.values import Row
from govbot.errors import Unreadable

csv.field_size_limit(limits.RECORD)

_SAMPLE_LINES = 200


class CellTable(Table):
    def __init__(self, names: tuple[str, ...], cells: list[list[str]]) -> None:
        self._names, self._cells = names, cells

    def __len__(self) -> int:
        return len(self._cells)

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        names = self._names
        return [dict(compress(zip(names, cells, strict=True), map(str.strip, cells))) for cells in self._cells]

    @cached_property
    def fields(self) -> Collection[str]:
        return self._names

    def exactly(self, name: str) -> Sequence[Any]:
        return list(map(itemgetter(self._names.index(name)), self._cells))


class CsvCodec(NamedTuple):
    names: tuple[str, ...]
    separator: str

    def parse(self, records: Sequence[bytes]) -> Table:
        try:
            cells = list(csv.reader(map(bytes.decode, records), delimiter=self.separator))
        except UnicodeDecodeError as error:
            raise BadRecord(records.index(error.object), NOT_UTF8, SET_ENCODING) from None
        width = len(self.names)
        if set(map(len, cells)) != {width}:
            for index, own in enumerate(cells):
                if len(own) > width:
                    message = f"This record has {len(own)} cells, but the header has {width}."
                    raise BadRecord(index, message, "Put quotes around each cell that holds the separator.")
                own.extend([""] * (width - len(own)))
        return CellTable(self.names, cells)


def csv_batches(chunks: Iterator[bytes], file: RowFile, usual_separator: str) -> Iterator[Batch]:
    start = _sample(chunks)
    header = find_header(start.decode(errors="replace"), usual_separator)
    if header is None:
        return
    decoded(b"".join(BytesIO(start).readlines()[: header.end]), file.path)
    file = file._replace(codec=CsvCodec(field_names(header.cells), header.separator))
    separator = header.separator.encode()
    for records, lines in _records(chain([start], chunks), separator, file.path):
        if lines[0] <= header.end or not all(map(bytes.lstrip, records, repeat(separator + b' \t\n"'))):
            keep = [line > header.end and _has_text(own, separator) for own, line in zip(records, lines, strict=True)]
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


def _has_text(record: bytes, separator: bytes) -> bool:
    if record.lstrip(separator + b' \t\n"'):
        return True
    return any(map(str.strip, next(csv.reader([record.decode()], delimiter=separator.decode()))))


def _record_pattern(separator: bytes) -> bytes:
    at_cell_start, at_cell_end = rb"(?<![^%b\n])" % re.escape(separator), rb"(?=[%b\n])" % re.escape(separator)
    quoted = rb'"[^"]*+(?:""[^"]*+)*+"' + at_cell_end
    # Text may follow a closing quote only on one line: across lines it is the sign of a lost quote.
    quoted_then_text = rb'"[^"\n]*+(?:""[^"\n]*+)*+"'
    inside_a_cell = rb'(?<=[^%b\n])"' % re.escape(separator)
    return rb'[^"\n]*+(?:(?:%b(?:%b|%b)|%b)[^"\n]*+)*+\n' % (at_cell_start, quoted, quoted_then_text, inside_a_cell)


def _records(chunks: Iterable[bytes], separator: bytes, path: str) -> Iterator[tuple[list[bytes], Sequence[int]]]:
    """Whole records, and the line that each starts on."""
    record = re.compile(_record_pattern(separator))
    record_or_rest = re.compile(record.pattern + rb"|(?s:.+)")
    line, rest, tried = 1, [b""], 0
    for chunk in chain(chunks, [b""]):
        rest.append(chunk)
        # Waiting until a long record has doubled keeps the work linear.
        if chunk and sum(map(len, rest)) < 2 * tried:
            continue
        content = b"".join(rest)
        quoted = b'"' in content
        records = record_or_rest.findall(content) if quoted else BytesIO(content).readlines()
        rest = [records.pop() if quoted and not record.fullmatch(records[-1]) else b""]
        tried = len(rest[0])
        spanned = content.count(b"\n", 0, len(content) - tried) if quoted else len(records)
        if spanned > len(records):
            yield records, list(accumulate(map(bytes.count, records[:-1], repeat(b"\n")), initial=line))
        elif records:
            yield records, range(line, line + spanned)
        line += spanned
        if tried > limits.RECORD:
            raise too_long("A record, or a quote that is left open,", limits.RECORD, path, line)
    if tried:
        message = "A quote that opens in this record is not closed at the end of its cell, so it would swallow rows."
        raise Unreadable(message, "Close it, and write a quote inside a quoted cell twice.", path, line)
