"""Reads Parquet and Arrow. Rows become JSON records, with times as ISO text, and bytes as text or their digest."""

import datetime
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, BinaryIO

import msgspec
import pyarrow
from pyarrow import types

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch, RowFile
from govbot.formats.json_rows import JSON, TOO_DEEP
from govbot.formats.json_skim import ColumnTable, row_struct
from govbot.formats.reading import Input, Reading, ReadOptions
from govbot.formats.streams import refuse_bomb

_BOMB_REMEDY = "Write it without compression and dictionary encoding, or as JSON Lines."
_FRAMES = b"\x04\x22\x4d\x18", b"\x28\xb5\x2f\xfd"
_BATCH_ROWS = 1024
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")  # row numbers, which pandas stores once they have gaps
_NON_JSON_TYPE = re.compile(r"binary|decimal|date\d|time(stamp|\d)|duration|interval|map<|extension<")


def _as_json_value(value: object) -> object:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return f"sha256:{hashlib.sha256(value).hexdigest()}"
    if isinstance(value, Decimal):
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


_encode = json.JSONEncoder(default=_as_json_value, check_circular=False).encode


def read_parquet(file: Input, stream: BinaryIO, _options: ReadOptions) -> Reading:
    return Reading(_batches(file, _parquet_tables(file, stream), "Parquet"))


def read_arrow(file: Input, stream: BinaryIO, _options: ReadOptions) -> Reading:
    return Reading(_batches(file, _arrow_tables(file, stream), "Arrow IPC or Feather 2"))


def _parquet_tables(file: Input, stream: BinaryIO) -> Iterator[Any]:
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(stream if stream.seekable() else pyarrow.py_buffer(stream.read()))
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    stated_size = max(table.metadata.num_rows, sum(group.total_byte_size for group in groups))
    refuse_bomb(stated_size, file.size(), file.path, _BOMB_REMEDY)
    yield from table.iter_batches(batch_size=_BATCH_ROWS, use_threads=False)


def _arrow_tables(file: Input, stream: BinaryIO) -> Iterator[Any]:
    """The record batches of Arrow's file format, which is Feather, or of its stream format, which `datasets` saves."""
    content, options = stream.read(), pyarrow.ipc.IpcReadOptions(use_threads=False)
    refuse_bomb(_stated_size(content), len(content), file.path, _BOMB_REMEDY)
    if content.startswith(b"ARROW1"):
        reader = pyarrow.ipc.open_file(content, options=options)
        tables = map(reader.get_batch, range(reader.num_record_batches))
    else:
        tables = pyarrow.ipc.open_stream(content, options=options)
    for table in tables:
        refuse_bomb(max(table.num_rows, table.nbytes), len(content), file.path, _BOMB_REMEDY)
        table.validate(full=True)  # Arrow trusts the offsets in a file
        yield from (table.slice(start, _BATCH_ROWS) for start in range(0, table.num_rows, _BATCH_ROWS))


def _stated_size(content: bytes) -> int:
    """What an Arrow file's compressed buffers inflate to, known before Arrow inflates any.

    Each is an LZ4 or Zstandard frame, at a multiple of 8 bytes, after its size.
    """
    starts = (frame.start() for magic in _FRAMES for frame in re.finditer(re.escape(magic), content))
    sizes = (int.from_bytes(content[start - 8 : start], "little") for start in starts if start % 8 == 0)
    return sum(size for size in sizes if size < 1 << 40)  # a larger number is data that happens to precede those bytes


def _batches(file: Input, tables: Iterable[Any], format_name: str) -> Iterator[Batch]:
    """The tables' rows. Each has its number in the file, from 1, in place of a line."""
    row_file, size, inflated, start = file.row_file(JSON), file.size(), 0, 0
    try:
        for table in tables:
            arrays = list(map(_decoded, table.columns))
            inflated += sum(array.nbytes for array in arrays)  # a stated size counts a repeated value once
            refuse_bomb(inflated, size, file.path, _BOMB_REMEDY)
            columns = _named_range_index(table, start) | {
                name: _values(array)
                for name, array in zip(table.schema.names, arrays, strict=True)
                if not (_PANDAS_INDEX.fullmatch(name) and types.is_integer(array.type))
            }
            if columns and table.num_rows:
                yield _batch(row_file, columns, table.schema, range(start + 1, start + 1 + table.num_rows))
                start += table.num_rows
    except RecursionError:
        raise Unreadable(*TOO_DEEP, file.path) from None
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, TypeError, OverflowError):
        raise Unreadable(f"The file is not {format_name}, or is damaged.", "Write it again.", file.path) from None


def _decoded(array: Any) -> Any:
    return array.dictionary_decode() if types.is_dictionary(array.type) else array


def _named_range_index(table: Any, start: int) -> dict[str, Any]:
    """The column that pandas keeps only in the metadata: an index with a name, whose values are evenly spaced."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and isinstance(index.get("name"), str):
            values = range(index["start"], index["stop"], index["step"])[start : start + table.num_rows]
            return {index["name"]: list(values)} if len(values) == table.num_rows else {}
    return {}


def _batch(file: RowFile, columns: dict[str, list[Any]], schema: Any, lines: range) -> Batch:
    """Each row as JSON, written by msgspec where it can be, and by the slower `json` module otherwise."""
    type_names = " ".join(str(field.type) for field in schema)
    rows = zip(*columns.values(), strict=True)
    if _NON_JSON_TYPE.search(type_names):
        return Batch(file, [_slow_record(columns, row) for row in rows], lines)
    records = list(map(msgspec.json.encode, map(_row_type(tuple(columns)), *columns.values())))
    if re.search("float|double", type_names) and b"null" in b"".join(records):  # msgspec writes NaN as null
        pairs = zip(records, rows, strict=True)
        return Batch(
            file, [_slow_record(columns, row) if b"null" in record else record for record, row in pairs], lines
        )
    batch = Batch(file, records, lines)
    if type_names.count("<") < limits.NESTING and max(map(len, records)) <= limits.RECORD:  # else parsing refuses it
        batch.table = ColumnTable(columns, records)
    return batch


def _slow_record(names: Iterable[str], values: Iterable[Any]) -> bytes:
    return _encode(dict(zip(names, values, strict=True))).encode()


@lru_cache(maxsize=32)
def _row_type(names: tuple[str, ...]) -> Callable[..., object]:
    """What makes a row of its values. A struct is much quicker to make than a dict, but takes no name with a quote."""
    try:
        return row_struct(names)
    except ValueError:
        return lambda *values: dict(zip(names, values, strict=True))


def _values(column: Any) -> list[Any]:
    """A column's values. Times are in microseconds, as Python's are, whatever the file's unit; finer ones are text."""
    if "[ns" in str(column.type):
        try:
            column = column.cast(_without_nanoseconds(column.type, as_text=False))
        except pyarrow.ArrowInvalid:
            if len(column) > 1:
                return [_values(column.take([index]))[0] for index in range(len(column))]
            column = column.cast(_without_nanoseconds(column.type, as_text=True))
    values: list[Any] = column.to_pylist(maps_as_pydicts="strict") if "map<" in str(column.type) else column.to_pylist()
    return values


def _without_nanoseconds(arrow_type: Any, *, as_text: bool) -> Any:
    """The type with text or microseconds in place of nanoseconds."""
    if "[ns" not in str(arrow_type):
        return arrow_type
    inner = partial(_without_nanoseconds, as_text=as_text)
    if types.is_struct(arrow_type):
        return pyarrow.struct([field.with_type(inner(field.type)) for field in arrow_type])
    if types.is_map(arrow_type):
        return pyarrow.map_(inner(arrow_type.key_type), inner(arrow_type.item_type))
    if not hasattr(arrow_type, "unit"):
        return pyarrow.large_list(inner(arrow_type.value_type))
    if as_text:
        return pyarrow.string()
    if types.is_timestamp(arrow_type):
        return pyarrow.timestamp("us", arrow_type.tz)
    return pyarrow.duration("us") if types.is_duration(arrow_type) else pyarrow.time64("us")
