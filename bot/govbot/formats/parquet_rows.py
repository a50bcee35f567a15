"""Parquet, whose rows become JSON records. Dates and times are ISO text, and bytes are text or their digest."""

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

_STORE_PLAINLY = "Write it without compression and dictionary encoding, or as JSON Lines."
_NOT_JSON = re.compile(r"binary|decimal|date\d|time(stamp|\d)|duration|interval|map<|extension<")


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return f"sha256:{hashlib.sha256(value).hexdigest()}"
    if isinstance(value, Decimal):
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


_encode = json.JSONEncoder(default=_plain, check_circular=False).encode


def read_parquet(file: Input, stream: BinaryIO, _options: ReadOptions) -> Reading:
    return Reading(_batches(file, stream))


def _batches(file: Input, stream: BinaryIO) -> Iterator[Batch]:
    row_file, size = file.row_file(JSON), file.size()
    try:
        table = pyarrow.parquet.ParquetFile(stream if stream.seekable() else pyarrow.py_buffer(stream.read()))
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        refuse_bomb(
            max(table.metadata.num_rows, sum(group.total_byte_size for group in groups)),
            size,
            file.path,
            _STORE_PLAINLY,
        )
        inflated = 0
        for batch in table.iter_batches(batch_size=1024, use_threads=False):
            inflated += batch.nbytes  # the stated size counts a repeated value once
            refuse_bomb(inflated, size, file.path, _STORE_PLAINLY)
            columns = [_values(column) for column in batch.columns]
            rows = list(map(dict, map(zip, repeat(batch.schema.names), zip(*columns, strict=True))))
            records = _records(rows, batch.schema)
            if records:
                yield Batch(row_file, records, [0] * len(records))
    except RecursionError:
        raise Unreadable(*TOO_DEEP, file.path) from None
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, TypeError, OverflowError):
        raise Unreadable("The file is not Parquet that can be read.", "Write it again.", file.path) from None


def _records(rows: list[Any], schema: Any) -> list[bytes]:
    kinds = " ".join(str(field.type) for field in schema)
    if _NOT_JSON.search(kinds):
        return [_encode(row).encode() for row in rows]
    records = list(map(msgspec.json.encode, rows))
    if not re.search("float|double", kinds):
        return records
    # msgspec writes NaN as null.
    return [_encode(row).encode() if b"null" in own else own for own, row in zip(records, rows, strict=True)]


def _values(column: Any) -> list[Any]:
    kind = _within_python(column.type)
    if kind != column.type:
        column = column.cast(kind)
    values: list[Any] = column.to_pylist(maps_as_pydicts="strict") if "map<" in str(kind) else column.to_pylist()
    return values


def _within_python(kind: Any) -> Any:
    """The type with nanoseconds as text, since Python's times stop at microseconds."""
    if getattr(kind, "unit", None) == "ns":
        return pyarrow.string()
    if "[ns" not in str(kind):
        return kind
    if types.is_struct(kind):
        return pyarrow.struct([field.with_type(_within_python(field.type)) for field in kind])
    if types.is_map(kind):
        return pyarrow.map_(_within_python(kind.key_type), _within_python(kind.item_type))
    return pyarrow.large_list(_within_python(kind.value_type))
