"""Gives the rows below a `key=value/` folder that field, as Hive, Spark and pandas lay out a partitioned table."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

from govbot.formats.batches import Batch, Codec, Record, Table
from govbot.formats.registry import format_of
from govbot.formats.values import Row, has_value

_FOLDER = re.compile(r"(?:^|(?<=/))([^/=]+)=([^/]*)/")
_NULL = "__HIVE_DEFAULT_PARTITION__"
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_BOOLEANS = {"true": True, "false": False}


class _PartitionTable(Table):
    """A table with its folders' fields. A value that a row holds itself comes first."""

    def __init__(self, table: Table, given: Row) -> None:
        self._table, self._given = table, given

    def __len__(self) -> int:
        return len(self._table)

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        given = self._given.items()
        return [row | {key: value for key, value in given if not has_value(row.get(key))} for row in self._table.rows]

    @cached_property
    def fields(self) -> frozenset[str]:
        return self._table.fields.union(self._given)

    def exactly(self, name: str) -> Sequence[Any]:
        if name not in self._table.fields:
            return [self._given[name]] * len(self)
        return super().exactly(name) if name in self._given else self._table.exactly(name)


class PartitionCodec(NamedTuple):
    """A file's codec with its folders' fields, so that a record which moves to another folder does not cancel."""

    codec: Codec
    given: tuple[tuple[str, str], ...]
    typed: bool  # the file's columns have types, which a folder's name cannot state

    def parse(self, records: Sequence[Record]) -> Table:
        return _PartitionTable(self.codec.parse(records), {key: self._value(text) for key, text in self.given})

    def _value(self, text: str) -> str | int | None:
        if text == _NULL:
            return None
        if not self.typed:
            return text
        return int(text) if _WHOLE_NUMBER.fullmatch(text) else _BOOLEANS.get(text.lower(), text)


def with_partition_fields(batches: Iterator[Batch], name: str) -> Iterator[Batch]:
    """The batches of the file that has this name in its dataset, with the fields that its folders give."""
    if "=" not in name or not (folders := _FOLDER.findall(name)):
        return batches
    given = tuple((unquote(key), unquote(value)) for key, value in folders)
    file_format = format_of(name)
    typed = bool(file_format and file_format.binary and not file_format.tabular)
    return (
        Batch(batch.file._replace(codec=PartitionCodec(batch.file.codec, given, typed)), batch.records, batch.lines)
        for batch in batches
    )
