"""Parses JSON records by column, and leaves nested lists and objects unparsed until they are used.

Counting needs a few flat fields of each row, and on nested rows this takes half the time of a full parse.
"""

from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import compress, count
from operator import ne
from typing import Any

import msgspec

from govbot.formats.batches import BadRecord, Batch, LazyColumn, RowRef, Table
from govbot.formats.json_rows import JSON, REFUSED, load_json, refuse_past_limits
from govbot.formats.values import Row, as_texts, differ
from govbot_rules.config.manifest import PART, PATH

_FEWEST_RECORDS = 16  # for fewer, building a decoder costs more than it saves
_MOST_FIELDS = 200
_decode = msgspec.json.Decoder().decode


class _RawColumn(LazyColumn):
    def __init__(self, raw: Sequence[msgspec.Raw]) -> None:
        self._raw = raw

    def as_keys(self) -> Sequence[Hashable]:
        return list(map(msgspec.json.encode, self._raw))

    def __len__(self) -> int:
        return len(self._raw)

    def __getitem__(self, index: Any) -> Any:
        return self._values[index] if isinstance(index, slice) else load_json(bytes(self._raw[index]))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    @cached_property
    def _values(self) -> list[Any]:
        values: list[Any] = load_json(b"[%b]" % b",".join(self._raw))
        return values


class ColumnTable(Table):
    """Records with their columns at hand, holding exactly the values that they parse to. Rows are parsed as JSON."""

    def __init__(self, columns: Mapping[str, Sequence[Any]], records: Sequence[bytes]) -> None:
        self._columns, self._records = columns, records

    def __len__(self) -> int:
        return len(self._records)

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        return JSON.parse(self._records).rows

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(self._columns)

    def exactly(self, name: str) -> Sequence[Any]:
        return self._columns[name]


def _skimmed_table(records: Sequence[bytes], first: Row) -> ColumnTable:
    """The records by the fields of the `first` row. Those in which it has a list or an object are parsed on use."""
    nested = frozenset(name for name, value in first.items() if isinstance(value, list | dict))
    columns = zip(first, _columns(records, _decoder(tuple(first), nested, b"null")), strict=True)
    return ColumnTable({name: _RawColumn(column) if name in nested else column for name, column in columns}, records)


def row_struct(names: Sequence[str], unparsed: Container[str] = (), absent: bytes = b"") -> type[msgspec.Struct]:
    """A struct for rows with only these fields. Raises `ValueError` for a name with a quote.

    A field that is left `unparsed` is given as `absent` where a row lacks it.
    """
    attributes = {f"field{index}": name for index, name in enumerate(names)}
    fields = [
        (attribute, msgspec.Raw, msgspec.Raw(absent)) if name in unparsed else (attribute, Any, None)
        for attribute, name in attributes.items()
    ]
    return msgspec.defstruct("Row", fields, rename=attributes, forbid_unknown_fields=True, gc=False)


@lru_cache(maxsize=32)
def _decoder(names: tuple[str, ...], unparsed: frozenset[str], absent: bytes) -> Callable[[bytes], Any]:
    return msgspec.json.Decoder(row_struct(names, unparsed, absent)).decode


def _columns(records: Sequence[bytes], decode: Callable[[bytes], Any]) -> list[tuple[Any, ...]]:
    return list(zip(*map(msgspec.structs.astuple, map(decode, records)), strict=True))


def bare_ids(batch: Batch, fields: Sequence[str]) -> list[str]:
    """The batch's ids, parsing no other field where it can. For a caller that needs nothing else of the rows."""
    return as_texts(bare_values(batch, fields[0])) if len(fields) == 1 else skim(batch).ids(fields)


def bare_values(batch: Batch, field: str) -> Sequence[Any]:
    """One field's values, parsing no other field where it can. A fault elsewhere in a record may go unseen."""
    if batch.file.codec is JSON and "table" not in vars(batch) and field not in (PATH, PART):
        with suppress(*REFUSED, ValueError):
            return [parsed.value for parsed in map(_field_decoder(field), batch.records)]
    return skim(batch).values(field)


@lru_cache(maxsize=32)
def _field_decoder(name: str) -> Callable[[bytes], Any]:
    """A decoder that refuses a row without a text, number or boolean there: another spelling may have one."""
    struct = msgspec.defstruct("Field", [("value", str | int | float | bool)], rename={"value": name}, gc=False)
    return msgspec.json.Decoder(struct).decode


def edits_by_field(pairs: Sequence[tuple[RowRef, RowRef]], fields: Sequence[str]) -> dict[str, list[int]] | None:
    """For each field, the indices of the pairs whose rows differ in it. Values that both write alike stay unparsed.

    None unless the rows are plain JSON, have no other fields than these, and are worth reading by column.
    """
    are_json = all(old.file.codec is new.file.codec is JSON for old, new in pairs)
    if are_json and len(pairs) >= _FEWEST_RECORDS and len(fields) <= _MOST_FIELDS:
        with suppress(*REFUSED, ValueError):
            decode = _decoder(tuple(fields), frozenset(fields), b"")
            before, after = (_columns([pair[side].record for pair in pairs], decode) for side in (0, 1))
            return dict(zip(fields, map(_differing, before, after), strict=True))
    return None


def _differing(old: Sequence[msgspec.Raw], new: Sequence[msgspec.Raw]) -> list[int]:
    """The indices at which two columns' values differ. An empty one stands for a field that the row lacks."""
    rewritten = compress(count(), map(ne, old, new))
    return [i for i in rewritten if not (old[i] and new[i]) or differ(_decode(old[i]), _decode(new[i]))]


def skimmed(records: Sequence[bytes]) -> Table | None:
    """The records parsed by column. None if they are few, if one is faulty or has a field that the first lacks."""
    if len(records) >= _FEWEST_RECORDS:
        with suppress(*REFUSED, ValueError, BadRecord):
            refuse_past_limits(records)
            first = msgspec.json.decode(records[0], type=dict[str, Any])
            if not all(map(bytes.isascii, records)):
                b"".join(records).decode()  # what is not parsed must be UTF-8 all the same
            if len(first) <= _MOST_FIELDS:
                return _skimmed_table(records, first)
    return None


def skim(batch: Batch) -> Batch:
    """The same batch, parsed by column where it can be. For a caller that needs a few columns, not whole rows."""
    if batch.file.codec is JSON and "table" not in vars(batch) and (table := skimmed(batch.records)):
        batch.table = table
    return batch
