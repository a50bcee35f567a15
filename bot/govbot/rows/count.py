"""One pass over rows: their ids, their required fields, and the combination of groups that each is in."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from govbot.formats.batches import Batch, RowRef, rebatch
from govbot.formats.json_skim import skim
from govbot.formats.values import has_value
from govbot.rows.combinations import Combinations
from govbot.rows.faults import Faults
from govbot.rows.row_ids import RowIds
from govbot_rules.config.manifest import Manifest
from govbot_rules.facts.dataset import Profile


class Census:
    def __init__(self, manifest: Manifest, id_fields: Sequence[str]) -> None:
        self.manifest, self.id = manifest, tuple(id_fields)
        self.ids = RowIds(declared=bool(manifest.id))
        self.combinations = Combinations(manifest)
        self.combination_of = array("I")  # by position
        self.rows: Counter[str] = Counter()  # by part
        self.fields: dict[str, set[str]] = {}  # by file
        self._faults = Faults()

    @property
    def faults(self) -> Faults:
        return Faults(self._faults | self.ids.faults)

    def add(self, batch: Batch) -> None:
        ids = skim(batch).ids(self.id)
        if self.id:
            self.ids.add(batch, ids)
        for name in self.manifest.required:
            self._faults.add_rows(("missing-field", name, ""), batch, lacking(batch.values(name)), ids)
        self.combination_of.fromlist(self.combinations.of(batch, ids))
        self.rows[batch.file.part] += len(batch)
        self.fields.setdefault(batch.file.name, set()).update(batch.table.fields)

    def add_all(self, batches: Iterable[Batch]) -> "Census":
        for batch in batches:
            self.add(batch)
        return self

    def sizes(self) -> Counter[int]:
        return Counter(self.combination_of)

    def combinations_of(self, refs: Sequence[RowRef]) -> list[int]:
        """The combination of groups that each of these rows is in. They are not counted."""
        return [number for batch in rebatch(refs) for number in self.combinations.of(batch, skim(batch).ids(self.id))]


class Counted(Struct, frozen=True):
    census: Census
    profile: Profile


def lacking(column: Sequence[Any]) -> list[int]:
    """The rows that have no value."""
    try:
        complete = all(map(str.strip, column))
    except TypeError:
        complete = set(map(type, column)).isdisjoint((str, type(None)))
    if complete:
        return []
    return [index for index, value in enumerate(column) if not has_value(value)]
