"""JSON records parsed for their columns: lists and objects stay as they are written until someone asks for them."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from govbot.formats.batches import BadRecord, Batch, LazyColumn, Table
from govbot.formats.json_rows import JSON, REFUSED, load_json, refuse_past_limits
from govbot.formats.values import Row, as_texts
from govbot_rules.config.manifest import PART, PATH

_WORTH_IT = 16  # records
_MOST_FIELDS = 200
_NULL = msgspec.Raw(b"null")


class _Written(LazyColumn):
    def __init__(self, written: Sequence[msgspec.Raw]) -> None:
        self._written = written

    def as_keys(self) -> Sequence[Hashable]:
        return list(map(msgspec.json.encode, self._written))

    def __len__(self) -> int:
        return len(self._written)

    def __getitem__(self, index: Any) -> Any:
        return self._values[index] if isinstance(index, slice) else load_json(bytes(self._written[index]))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    @cached_property
    def _values(self) -> list[Any]:
        values: list[Any] = load_json(b"[%b]" % b",".join(self._written))
        return values


class _Skimmed(Table):
    def __init__(self, records: Sequence[bytes], nested: dict[str, bool]) -> None:
        self._records, self._raw, self._names = records, nested, list(nested)
        structs = map(_decoder(tuple(nested.items())), records)
        self._columns = list(zip(*map(msgspec.structs.astuple, structs), strict=True))

    def __len__(self) -> int:
        return len(self._records)

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        return JSON.parse(self._records).rows

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(self._names)

    def exactly(self, name: str) -> Sequence[Any]:
        column = self._columns[self._names.index(name)]
        return _Written(column) if self._raw[name] else column


@lru_cache(maxsize=32)
def _decoder(nested: tuple[tuple[str, bool], ...]) -> Callable[[bytes], Any]:
    fields = [
        (f"field{n}", msgspec.Raw, _NULL) if raw else (f"field{n}", Any, None) for n, (_, raw) in enumerate(nested)
    ]
    names = {f"field{n}": name for n, (name, _) in enumerate(nested)}
    struct = msgspec.defstruct("Row", fields, rename=names, forbid_unknown_fields=True, gc=False)
    return msgspec.json.Decoder(struct).decode


def bare_ids(batch: Batch, fields: Sequence[str]) -> list[str]:
    """For a reader that wants nothing else of these records."""
    if batch.file.codec is JSON and "table" not in vars(batch) and len(fields) == 1 and fields[0] not in (PATH, PART):
        with suppress(*REFUSED, ValueError):
            ids = as_texts([own.value for own in map(_field_decoder(fields[0]), batch.records)])
            if all(ids):
                return ids
    return skim(batch).ids(fields)


@lru_cache(maxsize=32)
def _field_decoder(name: str) -> Callable[[bytes], Any]:
    struct = msgspec.defstruct("Field", [("value", str | int)], rename={"value": name}, gc=False)
    return msgspec.json.Decoder(struct).decode


def skimmed(records: Sequence[bytes]) -> Table | None:
    """None unless the first record has all the fields that any has, and nothing is amiss."""
    if len(records) >= _WORTH_IT:
        with suppress(*REFUSED, ValueError, BadRecord):
            refuse_past_limits(records)
            first = msgspec.json.decode(records[0], type=dict[str, Any])
            if not all(map(bytes.isascii, records)):
                b"".join(records).decode()  # what is not parsed must be UTF-8 all the same
            if len(first) <= _MOST_FIELDS:
                return _Skimmed(records, {name: isinstance(value, list | dict) for name, value in first.items()})
    return None


def skim(batch: Batch) -> Batch:
    """For a reader that wants a few columns, not whole rows."""
    if batch.file.codec is JSON and "table" not in vars(batch) and (table := skimmed(batch.records)):
        batch.table = table
    return batch
