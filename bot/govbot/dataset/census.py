"""One pass over rows: their ids, their required fields, and the combination of groups that each is in."""

from array import array
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import Any

from govbot.dataset.batches import Batch
from govbot.dataset.faults import Faults
from govbot.dataset.tags import TAGS_FIELD, Tag, TagReader
from govbot.dataset.values import has_value, shown_id
from govbot_rules.manifest import Manifest
from govbot_rules.places import Place

_REMEMBERED = 200_000  # spellings of combinations


class Combinations:
    """Numbers each combination of tags. Rows are many and combinations few, so the rest of the work is on these."""

    def __init__(self, manifest: Manifest) -> None:
        self.axes = manifest.axes
        self.numbers: dict[tuple[Tag, ...], int] = {}
        self.firsts: list[tuple[Place, str]] = []  # the first row of each, and its id
        self._reader = TagReader(manifest.axes)
        self._spellings: dict[tuple[tuple[str | None, str], ...], dict[Hashable, int]] = {}
        axes = (manifest.axes or {}).items()
        # In order of precedence: an axis (None for any) and the field that it is read from.
        self._origins = [(name, axis.field) for name, axis in axes if axis.field]
        self._origins += [(None, TAGS_FIELD), *((name, name) for name, _ in axes)]  # type: ignore[list-item]

    def of(self, batch: Batch, ids: Sequence[str]) -> list[int]:
        found = {origin: column for origin in self._origins if (column := batch.column(origin[1]))}
        columns = list(found.values())
        tokens = list(map(batch.table.hashable, columns)) or [[None] * len(batch)]
        keys: Sequence[Hashable] = tokens[0] if len(tokens) == 1 else list(zip(*tokens, strict=True))
        known = self._spellings.setdefault(tuple(found), {})
        numbers: list[Any] = list(map(known.get, keys))
        if None in numbers:
            if len(known) > _REMEMBERED:
                known.clear()
            axes = [axis for axis, _ in found]
            for index in [index for index, number in enumerate(numbers) if number is None]:
                if keys[index] not in known:
                    tags = self._tags(axes, [column[index] for column in columns])
                    if tags not in self.numbers:
                        self.firsts.append((batch.place(index), ids[index]))
                    known[keys[index]] = self.numbers.setdefault(tags, len(self.numbers))
                numbers[index] = known[keys[index]]
        return numbers

    def _tags(self, axes: Sequence[str | None], values: list[Any]) -> tuple[Tag, ...]:
        tags: list[Tag] = []
        for axis, value in zip(axes, values, strict=True):
            more = self._reader.tags(value) if axis is None else self._reader.of_axis(axis, value)
            settled = dict(tags)
            tags += [tag for tag in more if tag[0] not in settled] if settled else more
        return tuple(tags)


class Census:
    """A row's position is its place in the order of reading."""

    def __init__(self, manifest: Manifest, id_fields: Sequence[str], combinations: Combinations | None = None) -> None:
        self.manifest, self.id = manifest, tuple(id_fields)
        self.combinations = combinations or Combinations(manifest)
        self.combination_of = array("I")  # by position
        self.positions: dict[str, dict[str, int]] = {}  # by part, then by id: the first row that has it
        self.twins: list[tuple[int, int]] = []  # a later row with the same id, and that first one
        self.rows: Counter[str] = Counter()  # by part
        self.fields: dict[str, set[str]] = {}  # by file
        self._faults = Faults()
        self._missing_ids: dict[str, Faults] = {}  # by part

    @property
    def faults(self) -> Faults:
        faults = Faults(self._faults)
        for part, missing in self._missing_ids.items():
            # An id that nobody declared is not asked of a part in which no row has it.
            for key, fault in missing.items() if self.manifest.id or self.positions[part] else ():
                faults.add(key, fault.rows, fault.first, fault.ids)
        return faults

    def add(self, batch: Batch) -> None:
        ids = batch.ids(self.id)
        if self.id:
            self._add_ids(batch, ids)
        for name in self.manifest.required:
            self._faults.add_rows(("missing-field", name, ""), batch, lacking(batch.values(name)), ids)
        self.combination_of.fromlist(self.combinations.of(batch, ids))
        self.rows[batch.file.part] += len(batch)
        self.fields.setdefault(batch.file.name, set()).update(batch.table.fields)

    def add_all(self, batches: Iterable[Batch]) -> "Census":
        for batch in batches:
            self.add(batch)
        return self

    def _add_ids(self, batch: Batch, ids: list[str]) -> None:
        known, start = self.positions.setdefault(batch.file.part, {}), len(self.combination_of)
        before = len(known)
        firsts = list(map(known.setdefault, ids, count(start)))
        if known.pop("", None) is not None:
            missing = self._missing_ids.setdefault(batch.file.part, Faults())
            missing.add_rows(("missing-id", "", ""), batch, [i for i, own in enumerate(ids) if not own], ids)
        if len(known) - before < len(ids):
            repeats = [i for i, first in enumerate(firsts) if first != start + i and ids[i]]
            self.twins += [(start + i, firsts[i]) for i in repeats]
            self._faults.add_rows(("repeated-id", "", ""), batch, repeats, ids)

    def sizes(self) -> Counter[int]:
        return Counter(self.combination_of)

    def first_row(self, combination: int) -> tuple[Place, str]:
        place, row_id = self.combinations.firsts[combination]
        return place, shown_id(row_id, place)


def lacking(column: Sequence[Any]) -> list[int]:
    """The rows that have no value."""
    try:
        complete = all(map(str.strip, column))
    except TypeError:
        complete = set(map(type, column)).isdisjoint((str, type(None)))
    if complete:
        return []
    return [index for index, value in enumerate(column) if not has_value(value)]
