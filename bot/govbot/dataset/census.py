"""One pass over rows: their ids, their required fields, and the combination of groups that each is in."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from govbot.dataset.batches import Batch
from govbot.dataset.combinations import Combinations
from govbot.dataset.faults import Faults
from govbot.dataset.formats.json_skim import skim
from govbot.dataset.values import has_value, shown_id
from govbot_rules.manifest import Manifest
from govbot_rules.places import Place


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
        ids = skim(batch).ids(self.id)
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
