"""Finds the dataset's row for each record of another file, by id and, where ids repeat, by part."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from govbot.dataset.batches import Batch
from govbot.dataset.census import Census
from govbot.dataset.formats.json_skim import skim
from govbot.dataset.values import as_ids, as_texts
from govbot.errors import Unreadable
from govbot_rules.text import code, some

_AMBIGUOUS = -1


class Positions:
    def __init__(self, census: Census, what: str) -> None:
        """`what` names the records in a message, such as "results"."""
        self._census, self._what = census, what
        self._expected = 0  # the row after that of the last record

    def of(self, batch: Batch) -> tuple[Sequence[int | None], list[str]]:
        """Each record's row, or None if the dataset has none, and its id."""
        table = skim(batch).table
        columns = [table.column(name) or table.column(name.removeprefix("$")) for name in self._census.id]
        ids = as_ids([column or [None] * len(batch) for column in columns])
        positions: Sequence[int | None] = self._in_order(ids) or list(map(self._anywhere.get, ids))
        self._expected = (positions[-1] or 0) + 1
        has_parts = len(self._census.rows) > 1
        if has_parts and (parts := table.column("part")):
            by_part = self._census.ids.index.positions
            named = zip(as_texts(parts), ids, positions, strict=True)
            positions = [by_part[part].get(own) if part in by_part else found for part, own, found in named]
        if has_parts and _AMBIGUOUS in positions:
            place = batch.place(positions.index(_AMBIGUOUS))
            fix = f"Give the {self._what} a `part` column, with one of {some(map(code, self._census.rows))}."
            raise Unreadable("This id is in several parts of the dataset.", fix, place.path, place.line)
        return positions, ids

    def _in_order(self, ids: list[str]) -> range | None:
        """Records usually follow the rows, and comparing ids is far cheaper than looking each up."""
        known, following = self._census.ids, range(self._expected, self._expected + len(ids))
        return following if known.are_distinct and known.between(following.start, following.stop) == ids else None

    @cached_property
    def _anywhere(self) -> Mapping[str, int]:
        first, *others = self._census.ids.index.positions.values() or [{}]
        merged = dict(first) if others else first
        for own in others:
            merged |= own | dict.fromkeys(own.keys() & merged.keys(), _AMBIGUOUS)
        return merged
