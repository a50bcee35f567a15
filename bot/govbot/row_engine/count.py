"""Counts one version's rows: their ids, their required fields, and the combination of groups that each is in."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from govbot.formats.batches import Batch, RowRef, rebatch
from govbot.formats.json_skim import skim
from govbot.formats.values import has_value
from govbot.row_engine.absences import Absences, Spared
from govbot.row_engine.combinations import Combinations
from govbot.row_engine.faults import Faults
from govbot.row_engine.media import MediaFiles
from govbot.row_engine.observers import ObserverFactory, Observers, no_observers, observe_all
from govbot.row_engine.profile import Masks, build_profile
from govbot.row_engine.row_ids import RowIds
from govbot.row_engine.row_schema import add_schema_faults
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import Manifest
from govbot_rules.facts.dataset import Profile
from govbot_rules.facts.faults import FaultKey

_MISSING_ID: FaultKey = "missing-id", "", ""


class Census:
    """The observer that counts rows. It goes first in a pass, since it parses each batch in the cheapest way."""

    def __init__(self, manifest: Manifest, id_fields: Sequence[str], media: MediaFiles | None = None) -> None:
        self.manifest, self.id = manifest, tuple(id_fields)
        self.ids = RowIds(has_id=bool(id_fields), declared=bool(manifest.id))
        # Which rows may lack a guessed axis depends on their files, which a combination does not know.
        self._guessed_axes = {
            name: axis.model_copy(update={"optional": True})
            for name, axis in (manifest.axes or {}).items()
            if name in manifest.guessed_axes and not axis.optional
        }
        axes = manifest.axes and manifest.axes | self._guessed_axes
        self.combinations = Combinations(manifest.model_copy(update={"axes": axes}))
        self.combination_of = array("I")  # by row position
        self.rows: Counter[str] = Counter()  # by part
        self.fields: dict[str, set[str]] = {}  # by file
        self.rows_by_file: Counter[str] = Counter()
        self._absences, self._schema_faults = Absences(), Faults()
        self._media, self._schema = media, manifest.row_schema

    def observe(self, batch: Batch) -> None:
        ids = (batch if self._schema else skim(batch)).ids(self.id)  # a schema needs whole rows
        self.ids.add(batch, ids)
        if self._schema:
            add_schema_faults(self._schema_faults, self._schema, batch, ids)
        if self._media:
            self._media.observe(batch, ids)
        numbers = self.combinations.of(batch, ids)
        self._absences.add(batch, ids, self.lacking(batch, ids, numbers))
        self.combination_of.fromlist(numbers)
        self.rows[batch.file.part] += len(batch)
        spans = batch.spans()
        for file, start, end in spans:
            self.rows_by_file[file.name] = self.rows_by_file.get(file.name, 0) + end - start
            with_fields = batch.table.rows[start:end] if len(spans) > 1 else [batch.table.fields]
            self.fields.setdefault(file.name, set()).update(*with_fields)

    def lacking(self, batch: Batch, ids: Sequence[str], numbers: Sequence[int] = ()) -> dict[FaultKey, list[int]]:
        """The indices of the rows without each required field, guessed axis and guessed id.

        `numbers` are the rows' combinations, if they are at hand.
        """
        found: dict[FaultKey, list[int]] = {
            ("missing-field", name, ""): rows_without_value(batch.values(name)) for name in self.manifest.required
        }
        if self.manifest.guessed and self.manifest.id:
            found[_MISSING_ID] = [] if all(ids) else rows_without_value(ids)
        if self._guessed_axes:
            numbers = numbers or self.combinations.of(batch, ids)
            columns, distinct = self.combinations.columns(), set(numbers)
            for name in self._guessed_axes:
                blank = {number for number in distinct if name not in columns or not columns[name][number]}
                found["missing-axis", name, ""] = [i for i, n in enumerate(numbers) if n in blank] if blank else []
        return found

    def spared(self) -> Spared:
        """The sets of files that may lack a field, each with the fault that it is spared."""
        return self._absences.spared(self.fields) if self.manifest.guessed else ()

    @property
    def all_fields(self) -> set[str]:
        return set().union(*self.fields.values())

    def profile(self, masks: Masks, other_faults: Faults | None = None, spared: Spared | None = None) -> Profile:
        """The counts by axis and group of the rows that were observed, with their faults.

        Give `spared` if those are only some of a version's rows, which cannot show what a whole file lacks.
        """
        id_faults = self.ids.faults
        if self.manifest.guessed and self.manifest.id:
            id_faults.pop(_MISSING_ID, None)
        absent = self._absences.faults(self.spared() if spared is None else spared)
        faults = Faults(absent | id_faults | (other_faults or {}))
        faults |= self._schema_faults | (self._media.faults if self._media else {})
        return build_profile(self.combinations, self.id, Counter(self.combination_of), faults, masks)

    def profile_with_sizes(self, sizes: Mapping[int, int], masks: Masks) -> Profile:
        """The profile of another version, given how many of its rows are in each of this census's combinations."""
        return build_profile(self.combinations, self.id, sizes, Faults(), masks)

    def combinations_of(self, refs: Sequence[RowRef]) -> list[int]:
        """The number of the combination that each of these rows is in. The rows are not added to the counts."""
        return [number for batch in rebatch(refs) for number in self.combinations.of(batch, skim(batch).ids(self.id))]


class Counted(Struct, frozen=True):
    """What one pass over a version's rows found."""

    census: Census
    profile: Profile
    observers: Observers = Observers()


def count_rows(source: Source, masks: Masks | None = None, observers: ObserverFactory = no_observers) -> Counted:
    """Reads a version, head or base, once: counts its rows and shows them to the observers."""
    census = Census(source.manifest, source.id, MediaFiles(source, source.manifest.media))
    observed = observe_all(Observers(census, *observers(source, has_diff=False)), source.batches())
    if not source.settle_id(census.all_fields):
        return count_rows(source, masks, observers)
    return Counted(census, census.profile(Masks() if masks is None else masks, source.join_faults), observed)


def rows_without_value(column: Sequence[Any]) -> list[int]:
    """The indices of the rows that have no value in this column."""
    try:
        complete = all(map(str.strip, column))
    except TypeError:
        complete = set(map(type, column)).isdisjoint((str, type(None)))
    if complete:
        return []
    return [index for index, value in enumerate(column) if not has_value(value)]
