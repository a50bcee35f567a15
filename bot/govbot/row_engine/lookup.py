"""Finds the row that each result or rating is for: by id and, where ids repeat across parts, by part."""

import sys
from array import array
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch
from govbot.formats.json_skim import skim
from govbot.formats.values import as_ids, as_texts
from govbot.row_engine.count import Census
from govbot.row_engine.row_ids import PackedIds, RowIds, hashes_of
from govbot_rules.core.text import code, some

_AMBIGUOUS = -1  # in place of a position, for an id that several parts have


class Keys(NamedTuple):
    """The id, and perhaps the part, that each record in a batch gives for its row."""

    ids: PackedIds
    hashes: "array[int]"
    parts: list[str] | None


def keys_of(batch: Batch, id_fields: Sequence[str]) -> Keys:
    """The records' keys. A column `path` or `part` may stand for the id field `$path` or `$part`."""
    table = skim(batch).table
    columns = [table.column(name) or table.column(name.removeprefix("$")) for name in id_fields]
    ids, parts = as_ids([column or [None] * len(batch) for column in columns]), table.column("part")
    return Keys(PackedIds.of(batch, ids), hashes_of(ids), list(map(sys.intern, as_texts(parts))) if parts else None)


class RowLookup:
    """Looks up rows for the batches of one stream of records. `what` names them in a message, such as "results"."""

    def __init__(self, census: Census, what: str, keys: RowIds | None = None) -> None:
        """`keys` stand in for the ids of rows that have none."""
        self._census, self._what, self._ids = census, what, keys or census.ids
        self._expected = 0  # where the next record's row is, if the records follow the rows' order

    def of(self, keys: Keys) -> Sequence[int | None]:
        """The position of each record's row, or None if the dataset has no such row."""
        positions: Sequence[int | None] = self._in_order(keys) or list(map(self._in_any_part.get, keys.ids.unpacked()))
        self._expected = (positions[-1] or 0) + 1
        has_parts = len(self._census.rows) > 1
        if has_parts and keys.parts:
            by_part = self._ids.index.positions
            named = zip(keys.parts, keys.ids.unpacked(), positions, strict=True)
            positions = [by_part[part].get(row_id) if part in by_part else found for part, row_id, found in named]
        if has_parts and _AMBIGUOUS in positions:
            place = keys.ids.where.place(positions.index(_AMBIGUOUS))
            fix = f"Give the {self._what} a `part` column, with one of {some(map(code, self._census.rows))}."
            raise Unreadable("This id is in several parts of the dataset.", fix, place.path, place.line)
        return positions

    def _in_order(self, keys: Keys) -> range | None:
        """The positions, if the records follow the rows' order. Comparing hashes is far cheaper than lookups."""
        known, start, stop = self._ids, self._expected, self._expected + len(keys.hashes)
        return range(start, stop) if known.are_distinct and known.hashes[start:stop] == keys.hashes else None

    @cached_property
    def _in_any_part(self) -> Mapping[str, int]:
        first, *others = self._ids.index.positions.values() or [{}]
        merged = dict(first) if others else first
        for in_part in others:
            merged |= in_part | dict.fromkeys(in_part.keys() & merged.keys(), _AMBIGUOUS)
        return merged
