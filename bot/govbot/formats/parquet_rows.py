"""Reads Parquet. Rows become JSON records, with dates and times as ISO text, and bytes as text or their digest."""

import datetime
import hashlib
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import repeat
from typing import Any, BinaryIO

import msgspec
import pyarrow
import pyarrow.parquet
from pyarrow import types

from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch
from govbot.formats.json_rows import JSON, TOO_DEEP
from govbot.formats.reading import Input, Reading, ReadOptions
from govbot.formats.streams import refuse_bomb

_BOMB_REMEDY = "Write it without compression and dictionary encoding, or as JSON Lines."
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
    return Reading(_batches(file, stream))


def _batches(file: Input, stream: BinaryIO) -> Iterator[Batch]:
    row_file, size = file.row_file(JSON), file.size()
    try:
        table = pyarrow.parquet.ParquetFile(stream if stream.seekable() else pyarrow.py_buffer(stream.read()))
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        stated_size = max(table.metadata.num_rows, sum(group.total_byte_size for group in groups))
        refuse_bomb(stated_size, size, file.path, _BOMB_REMEDY)
        inflated = 0
        for batch in table.iter_batches(batch_size=1024, use_threads=False):
            inflated += batch.nbytes  # the stated size counts a repeated value once
            refuse_bomb(inflated, size, file.path, _BOMB_REMEDY)
            columns = [_values(column) for column in batch.columns]
            rows = list(map(dict, map(zip, repeat(batch.schema.names), zip(*columns, strict=True))))
            records = _records(rows, batch.schema)
            if records:
                yield Batch(row_file, records, [0] * len(records))
    except RecursionError:
        raise Unreadable(*TOO_DEEP, file.path) from None
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, TypeError, OverflowError):
        raise Unreadable("The file is not Parquet, or is damaged.", "Write it again.", file.path) from None


def _records(rows: list[Any], schema: Any) -> list[bytes]:
    """Each row as JSON, written by msgspec where it can be, and by the slower `json` module otherwise."""
    type_names = " ".join(str(field.type) for field in schema)
    if _NON_JSON_TYPE.search(type_names):
        return [_encode(row).encode() for row in rows]
    records = list(map(msgspec.json.encode, rows))
    if not re.search("float|double", type_names):
        return records
    # msgspec writes NaN as null.
    pairs = zip(records, rows, strict=True)
    return [_encode(row).encode() if b"null" in record else record for record, row in pairs]


def _values(column: Any) -> list[Any]:
    arrow_type = _without_nanoseconds(column.type)
    if arrow_type != column.type:
        column = column.cast(arrow_type)
    values: list[Any] = column.to_pylist(maps_as_pydicts="strict") if "map<" in str(arrow_type) else column.to_pylist()
    return values


def _without_nanoseconds(arrow_type: Any) -> Any:
    """The type with nanoseconds as text, since Python's times stop at microseconds."""
    if getattr(arrow_type, "unit", None) == "ns":
        return pyarrow.string()
    if "[ns" not in str(arrow_type):
        return arrow_type
    if types.is_struct(arrow_type):
        return pyarrow.struct([field.with_type(_without_nanoseconds(field.type)) for field in arrow_type])
    if types.is_map(arrow_type):
        return pyarrow.map_(_without_nanoseconds(arrow_type.key_type), _without_nanoseconds(arrow_type.item_type))
    return pyarrow.large_list(_without_nanoseconds(arrow_type.value_type))
