"""Reads JSON Lines, a JSON array, or one JSON object."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from io import BytesIO
from itertools import chain, compress
from typing import Any, BinaryIO

import msgspec

from govbot.base import limits
from govbot.base.errors import NotAnObject, Unreadable
from govbot.formats.batches import BadRecord, Batch, Codec, RowFile, Table
from govbot.formats.causes import json_remedy
from govbot.formats.documents import TEXT_FIELD as TEXT_FIELD
from govbot.formats.documents import in_batches, is_keyed, keyed_rows, locate_rows, row_files_of
from govbot.formats.reading import Input, Reading, ReadOptions, Structure
from govbot.formats.row_lists import RowList, Steps, without_rows
from govbot.formats.streams import NOT_UTF8, SET_ENCODING, decoded, text_chunks, too_long, whole
from govbot.formats.values import Row, canonical, is_too_deep

# A message and its remedy.
TOO_DEEP = f"Values are nested over the limit of {limits.NESTING} levels.", "Flatten them."
TOO_MANY_DIGITS = f"A number is over the limit of {limits.INTEGER_DIGITS:,} digits.", "Write it as text."


_decode_row = msgspec.json.Decoder(dict[str, Any]).decode
REFUSED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)  # what msgspec raises for bad content
_FIRST_LINE = re.compile(rb"\s*(\S[^\n]*)\s*")
_VALUE_START = re.compile(r"[^\s:]")
_LINES_OF_ITEMS = re.compile(rb'\s*(["[])[^\n]*\n\s*\1')
# Makes every opening bracket `[` and every digit `0`, so that both can be counted without parsing.
_SHAPES = bytes.maketrans(b"{123456789", b"[000000000")
_LONG_NUMBER = b"0" * (limits.INTEGER_DIGITS + 1)


def _exact_float(text: str) -> float | Decimal:
    return value if math.isfinite(value := float(text)) else Decimal(text)


_decode_leniently = json.JSONDecoder(parse_constant=Decimal, parse_float=_exact_float).decode


def load_json(content: bytes) -> Any:
    """Parses JSON, including the NaN and lone surrogates that Python's `json` writes.

    Raises `BadRecord`, whose `index` is here the faulty line, from 0.
    """
    try:
        return msgspec.json.decode(content)
    except REFUSED:
        pass
    try:
        return _decode_leniently(content.decode().lstrip("\ufeff"))
    except UnicodeDecodeError as error:
        raise BadRecord(content.count(b"\n", 0, error.start), NOT_UTF8, SET_ENCODING) from None
    except json.JSONDecodeError as error:
        what = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        line = min(error.lineno - 1, content.rstrip().count(b"\n"))
        fix = json_remedy(error.doc.split("\n", line + 1)[line])
        raise BadRecord(line, f"This is not valid JSON: {what}, at column {error.colno}.", fix) from None
    except RecursionError:
        raise BadRecord(0, *TOO_DEEP) from None
    except (ValueError, ArithmeticError):
        raise BadRecord(0, *TOO_MANY_DIGITS) from None


def load_document(content: bytes, path: str) -> Any:
    """Parses a whole JSON file. Raises `Unreadable`, with the faulty line."""
    try:
        return load_json(content)
    except BadRecord as bad:
        raise Unreadable(bad.message, bad.fix, path, bad.index + 1) from None


def refuse_past_limits(records: Sequence[bytes]) -> None:
    """Raises `BadRecord` for a record past the limit on size, nesting or digits. Few records need parsing for it."""
    if max(map(len, records), default=0) <= 2 * limits.NESTING:
        return
    for index, record in enumerate(records):
        if len(record) > limits.RECORD:
            problem = too_long("A record", limits.RECORD, "").problem
            raise BadRecord(index, problem.message, problem.fix)
        shape = record.translate(_SHAPES)
        if (shape.count(b"[") > limits.NESTING or _LONG_NUMBER in shape) and is_too_deep(_parse_row(index, record)):
            raise BadRecord(index, *TOO_DEEP)


class JsonCodec:
    """Parses records that are each one JSON object. YAML and Parquet rows are turned into such records too."""

    def parse(self, records: Sequence[bytes]) -> Table:
        refuse_past_limits(records)
        try:
            return Table(list(map(_decode_row, records)))
        except REFUSED:
            return Table([_parse_row(index, record) for index, record in enumerate(records)])


class TextItemCodec:
    """Parses the items of a list of texts, each written as JSON."""

    def parse(self, records: Sequence[bytes]) -> Table:
        for index, record in enumerate(records):
            if record.startswith((b"{", b"[")):
                fix = "Make all items texts, or all objects. In YAML, put quotes around a text that has `: `."
                raise BadRecord(index, "This item is not a text, unlike the first in its list.", fix, NotAnObject)
        return _as_texts(records)


class ListItemCodec:
    """Parses the items of a list of lists, each written as JSON."""

    def parse(self, records: Sequence[bytes]) -> Table:
        items = [row[TEXT_FIELD] for row in _as_texts(records).rows]
        for index, item in enumerate(items):
            if not isinstance(item, list):
                fix = "Make all items lists, or all objects."
                raise BadRecord(index, "This item is not a list, unlike the first in its list.", fix, NotAnObject)
        return Table(list(map(_row_of_list, items)))


def _as_texts(records: Sequence[bytes]) -> Table:
    return JSON.parse([b'{"%b":%b}' % (TEXT_FIELD.encode(), record) for record in records])


def _row_of_list(items: list[Any]) -> Row:
    """A list of objects is a conversation or a group of cases. Any other is a record of a table without a header."""
    if items and all(isinstance(item, dict) for item in items):
        return {"messages" if {"role", "from", "speaker"} & items[0].keys() else "cases": items}
    return {f"column_{number}": item for number, item in enumerate(items, 1)}


JSON, TEXT_ITEMS, LIST_ITEMS = JsonCodec(), TextItemCodec(), ListItemCodec()
_ITEM_CODECS: dict[bytes, Codec] = {b'"': TEXT_ITEMS, b"[": LIST_ITEMS}  # by the byte that opens an item


def item_batches(file: RowFile, records: Sequence[Any], lines: Sequence[int]) -> Iterator[Batch]:
    """A list's items, each written as JSON, in batches. The first text, list or object says what they all are."""
    openings = (bytes(record)[:1] for record in records)
    first = next((opening for opening in openings if opening in b'"{['), b"")
    return in_batches(file._replace(codec=_ITEM_CODECS.get(first, file.codec)), records, lines)


def _parse_row(index: int, record: bytes) -> Row:
    try:
        row = load_json(record)
    except BadRecord as bad:
        raise BadRecord(index, bad.message, bad.fix) from None
    if not isinstance(row, dict):
        fix = "If the file holds no rows, list it under `assets` in `dataset.yml`, or leave it out of `files`."
        raise BadRecord(index, "A row must be an object with named fields, and this is not one.", fix, NotAnObject)
    return row


def read_json_lines(file: Input, stream: BinaryIO, options: ReadOptions) -> Reading:
    return _read(file, text_chunks(stream, file.path, options.encoding), options, named_as_lines=True)


def read_json(file: Input, stream: BinaryIO, options: ReadOptions) -> Reading:
    chunks = text_chunks(stream, file.path, options.encoding, limits.JSON_DOCUMENT)
    return _read(file, chunks, options, named_as_lines=False)


def _read(file: Input, chunks: Iterator[bytes], options: ReadOptions, *, named_as_lines: bool) -> Reading:
    """Reads lines or one document, as the first lines show. People save each under the other's suffix."""
    start, has_second_line = _opening(chunks)
    first = _FIRST_LINE.match(start)
    if first is None:
        return Reading(iter(()))
    chunks = chain([start], chunks)
    opens_a_document = first[1].startswith(b"[") or first[1].strip() == b"{"
    if (named_as_lines and not opens_a_document) or (has_second_line and _is_json(first[1])):
        items = _LINES_OF_ITEMS.match(start)
        return Reading(line_batches(chunks, file.row_file(_ITEM_CODECS[items[1]] if items else JSON)))
    return _read_document(whole(chunks, limits.JSON_DOCUMENT, file.path), file, options)


def _opening(chunks: Iterator[bytes]) -> tuple[bytes, bool]:
    """The chunks up to the second line that is not blank, and whether there is one."""
    held, lines = [], 0
    for chunk in chunks:
        held.append(chunk)
        first = None if chunk.isspace() else _FIRST_LINE.match(chunk)
        lines += 0 if first is None else 1 if first.end() == len(chunk) else 2
        if lines > 1:
            break
    return b"".join(held), lines > 1


def _is_json(line: bytes) -> bool:
    try:
        load_json(line)
    except BadRecord:
        return False
    return True


def line_batches(chunks: Iterable[bytes], file: RowFile) -> Iterator[Batch]:
    """Each line that is not blank, as a record."""
    line = 1
    for chunk in chunks:
        records = BytesIO(chunk).readlines()
        lines: Sequence[int] = range(line, line + len(records))
        line += len(records)
        if any(map(bytes.isspace, records)):
            filled = [not record.isspace() for record in records]
            records, lines = list(compress(records, filled)), list(compress(lines, filled))
        if records:
            yield Batch(file, records, lines)


def _read_document(content: bytes, file: Input, options: ReadOptions) -> Reading:
    row_file = file.row_file(JSON)
    opening = len(content) - len(content.lstrip())
    if content[opening] == ord("["):
        return Reading(_list_batches(content, row_file, [RowList("", (), [])]))
    line = content.count(b"\n", 0, opening) + 1
    document = load_document(content, file.path)
    try:
        if isinstance(document, dict) and is_keyed(document, options):
            return keyed_rows(document, _lines_of_keys(decoded(content, file.path), file.path), row_file)
        lists, structure = locate_rows(document, file, options) if isinstance(document, dict) else ([], Structure())
        deepest = max((len(row_list.steps) for row_list in lists), default=0)
        if deepest >= limits.NESTING or (lists and is_too_deep(without_rows(document, lists))):
            raise Unreadable(*TOO_DEEP, file.path, line)
    except RecursionError:
        raise Unreadable(*TOO_DEEP, file.path, line) from None
    batches = _list_batches(content, row_file, lists) if lists else iter([Batch(row_file, [content], [line])])
    return Reading(batches, structure)


def _lines_of_keys(text: str, path: str) -> dict[str, int]:
    """The line of each key of a valid JSON object. Raises for a repeated key, whose earlier row parsers drop."""
    lines: dict[str, int] = {}
    scan, line, counted, end = json.JSONDecoder().raw_decode, 1, 0, text.index("{")
    while (start := text.find('"', end)) >= 0:
        line, counted = line + text.count("\n", counted, start), start
        key, end = scan(text, start)
        if key in lines:
            raise Unreadable(f"This key is also on line {lines[key]}.", "Give each row its own key.", path, line)
        lines[key] = line
        end = scan(text, next(_VALUE_START.finditer(text, end)).start())[1]
    return lines


def _list_batches(content: bytes, file: RowFile, lists: Sequence[RowList]) -> Iterator[Batch]:
    try:
        found = _raw_records(content, lists)
    except REFUSED:
        found = _lenient_records(content, lists, file.path)
    for part, row_list, (records, lines) in zip(row_files_of(file, lists), lists, found, strict=True):
        if row_list.groups:
            records, lines = row_list.rows_among(records), row_list.rows_among(lines)
        yield from item_batches(part, records, lines)


_Records = tuple[Sequence[Any], list[int]]  # a list's records, and the line that each starts on


def _raw_records(content: bytes, lists: Sequence[RowList]) -> list[_Records]:
    """Each list's items as they are written, without parsing them."""
    opened: dict[Steps, tuple[Any, Any]] = {}  # the values and lines of each list or object on the way

    def members(steps: Steps, *, of_list: bool) -> tuple[Any, Any]:
        if steps not in opened:
            written, line = content, 1
            if steps:
                values, lines = members(steps[:-1], of_list=isinstance(steps[-1], int))
                written, line = bytes(values[steps[-1]]), lines[steps[-1]]
            if of_list:
                items = msgspec.json.decode(written, type=list[msgspec.Raw])
                opened[steps] = items, _lines_of(items, written, line)
            else:
                pairs = msgspec.json.decode(written, type=dict[str, msgspec.Raw])
                opened[steps] = pairs, dict(zip(pairs, _lines_of(pairs.values(), written, line), strict=True))
        return opened[steps]

    return [members(row_list.steps, of_list=True) for row_list in lists]


def _lines_of(values: Iterable[Any], written: bytes, line: int) -> list[int]:
    """The line of each raw value in `written`, which is a list or object that starts on `line`."""
    lines, counted, end = [], 0, 0
    for value in values:
        start = written.find(value, end)
        if start >= 0:  # a repeated key puts values out of order
            line += written.count(b"\n", counted, start)
            counted, end = start, start + len(value)
        lines.append(line)
    return lines


def _lenient_records(content: bytes, lists: Sequence[RowList], path: str) -> list[_Records]:
    """Each list's items in a document that msgspec refuses, as it does one with NaN."""
    items = [row_list.items if row_list.steps else load_document(content, path) for row_list in lists]
    # To find the lines, replace what msgspec refuses. That moves no item to another line.
    plain = re.sub(r"NaN|Infinity|\\u(?=[dD][89a-fA-F])", "0", decoded(content, path).lstrip("\ufeff"))
    try:
        lines = [found[1] for found in _raw_records(plain.encode(), lists)]
    except (*REFUSED, KeyError):
        lines = [[0] * len(rows) for rows in items]
    try:
        return [(list(map(canonical, rows)), starts) for rows, starts in zip(items, lines, strict=True)]
    except RecursionError:
        raise Unreadable(*TOO_DEEP, path, 1) from None
