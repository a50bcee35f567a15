"""JSON Lines, a JSON array, or one JSON object."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from io import BytesIO
from itertools import chain, compress
from typing import Any

import msgspec

from govbot import limits
from govbot.dataset.batches import BadRecord, Batch, RowFile, Table
from govbot.dataset.formats.causes import json_remedy
from govbot.dataset.formats.documents import Nesting, in_batches
from govbot.dataset.streams import NOT_UTF8, SET_ENCODING, decoded, too_long, whole
from govbot.dataset.values import Row, canonical, is_too_deep
from govbot.errors import Unreadable

TOO_DEEP = f"Values are nested over the limit of {limits.NESTING} levels.", "Flatten them."
TOO_MANY_DIGITS = f"A number is over the limit of {limits.INTEGER_DIGITS:,} digits.", "Write it as text."
NOT_ROWS = "If the file holds no rows, list it under `assets` in `dataset.yml`, or leave it out of `files`."

_decode_row = msgspec.json.Decoder(dict[str, Any]).decode
REFUSED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_FIRST_LINE = re.compile(rb"\s*(\S[^\n]*)\s*")
_SHAPES = bytes.maketrans(b"{123456789", b"[000000000")
_LONG_NUMBER = b"0" * (limits.INTEGER_DIGITS + 1)


def _exact_float(text: str) -> float | Decimal:
    return value if math.isfinite(value := float(text)) else Decimal(text)


_lenient = json.JSONDecoder(parse_constant=Decimal, parse_float=_exact_float).decode


def load_json(content: bytes) -> Any:
    """Also takes the NaN and the lone surrogates that Python's `json` writes. `BadRecord.index` is the line, from 0."""
    try:
        return msgspec.json.decode(content)
    except REFUSED:
        pass
    try:
        return _lenient(content.decode().lstrip("\ufeff"))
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
    try:
        return load_json(content)
    except BadRecord as bad:
        raise Unreadable(bad.message, bad.fix, path, bad.index + 1) from None


def refuse_past_limits(records: Sequence[bytes]) -> None:
    """Raises `BadRecord` for one that is too long, too deep or has too long a number. Only suspects are parsed."""
    if max(map(len, records), default=0) <= 2 * limits.NESTING:
        return
    for index, record in enumerate(records):
        if len(record) > limits.RECORD:
            problem = too_long("A record", limits.RECORD, "").problem
            raise BadRecord(index, problem.message, problem.fix)
        shape = record.translate(_SHAPES)
        if (shape.count(b"[") > limits.NESTING or _LONG_NUMBER in shape) and is_too_deep(_row(index, record)):
            raise BadRecord(index, *TOO_DEEP)


class JsonCodec:
    def parse(self, records: Sequence[bytes]) -> Table:
        refuse_past_limits(records)
        try:
            return Table(list(map(_decode_row, records)))
        except REFUSED:
            return Table([_row(index, record) for index, record in enumerate(records)])


JSON = JsonCodec()


def _row(index: int, record: bytes) -> Row:
    try:
        row = load_json(record)
    except BadRecord as bad:
        raise BadRecord(index, bad.message, bad.fix) from None
    if not isinstance(row, dict):
        raise BadRecord(index, "A row must be an object with named fields, and this is not one.", NOT_ROWS)
    return row


def json_batches(chunks: Iterator[bytes], file: RowFile, nesting: Nesting, *, one_per_line: bool) -> Iterator[Batch]:
    start, second_line = _opening(chunks)
    first = _FIRST_LINE.match(start)
    if first is None:
        return
    chunks = chain([start], chunks)
    opens_a_document = first[1].startswith(b"[") or first[1].strip() == b"{"
    if (one_per_line and not opens_a_document) or (second_line and _is_complete(first[1])):
        yield from _line_batches(chunks, file)
    else:
        yield from _document_batches(whole(chunks, limits.JSON_DOCUMENT, file.path), file, nesting)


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


def _is_complete(line: bytes) -> bool:
    try:
        load_json(line)
    except BadRecord:
        return False
    return True


def _line_batches(chunks: Iterable[bytes], file: RowFile) -> Iterator[Batch]:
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


def _document_batches(content: bytes, file: RowFile, nesting: Nesting) -> Iterator[Batch]:
    opening = len(content) - len(content.lstrip())
    keys: list[str] | None = []
    if content[opening] != ord("["):
        document = load_document(content, file.path)
        keys = nesting.keys_to_rows(document, file.path) if isinstance(document, dict) else None
    if keys is None:
        yield Batch(file, [content], [content.count(b"\n", 0, opening) + 1])
        return
    try:
        records, lines = _written_records(content, keys)
    except REFUSED:
        records, lines = _lenient_records(content, keys, file.path)
    yield from in_batches(file, records, lines)


def _written_records(content: bytes, keys: list[str]) -> tuple[Sequence[Any], list[int]]:
    """The list's items as they are written, without parsing them."""
    listed: Any = content
    for key in keys:
        listed = msgspec.json.decode(listed, type=dict[str, msgspec.Raw])[key]
    records = msgspec.json.decode(listed, type=list[msgspec.Raw])
    lines, line, counted = [], 1, 0
    end = content.find(listed) if keys else 0
    for record in records:
        start = content.find(record, end)
        line += content.count(b"\n", counted, start)
        lines.append(line)
        counted, end = start, start + len(record)
    return records, lines


def _lenient_records(content: bytes, keys: list[str], path: str) -> tuple[Sequence[Any], list[int]]:
    """The list's items in a document that msgspec refuses, as it does one with NaN."""
    rows = load_document(content, path)
    for key in keys:
        rows = rows[key]
    # With every such value made a plain one, the items are on the same lines.
    plain = re.sub(r"NaN|Infinity|\\u(?=[dD][89a-fA-F])", "0", decoded(content, path).lstrip("\ufeff"))
    try:
        lines = _written_records(plain.encode(), keys)[1]
    except (*REFUSED, KeyError):
        lines = [0] * len(rows)
    return list(map(canonical, rows)), lines
