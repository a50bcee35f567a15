"""Sums a value of each row by slice: first by combination of groups, of which there are few, and then by slice."""

from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count
from math import fsum
from operator import and_
from typing import NamedTuple

from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch, RowRef, rebatch
from govbot.row_engine.count import Counted
from govbot.row_engine.observers import FieldColumns
from govbot.row_engine.row_ids import RowIds
from govbot.row_engine.source import Source
from govbot_rules.config.policy import Metric
from govbot_rules.core.text import code, fold
from govbot_rules.facts.dataset import AxisFacts
from govbot_rules.facts.scores import SliceKey

_WIDE = 50  # groups, from which an axis is summed apart from the others


class Summed(NamedTuple):
    """A sum over all rows, and over each slice."""

    overall: float
    slices: dict[SliceKey, float]  # each slice that has rows

    def of(self, key: SliceKey | None) -> float:
        """A slice's sum or, for None, that of all rows."""
        return self.slices[key] if key else self.overall


class Combinations:
    """The distinct combinations of groups on some axes, numbered. `of_row` has each row's number."""

    def __init__(self, axes: Sequence[AxisFacts], counted: Counted) -> None:
        combinations: Iterable[tuple[tuple[str, ...], ...]] = zip(*(axis.column for axis in axes), strict=True)
        self.of_row = counted.census.combination_of
        self.count = len(counted.profile.sizes)
        if len(axes) < len(counted.profile.axes):
            numbers: dict[tuple[tuple[str, ...], ...], int] = {}
            new_number = [numbers.setdefault(combination, len(numbers)) for combination in combinations]
            combinations, self.of_row = numbers, array("I", map(new_number.__getitem__, self.of_row))
            self.count = len(numbers)
        self._members: dict[SliceKey, list[int]] = {}
        for axis, column in zip(axes, zip(*combinations, strict=True), strict=False):
            members: dict[str, list[int]] = {group: [] for group, n in axis.counts.items() if n}
            for number, groups in enumerate(column):
                for group in groups:
                    members[group].append(number)
            self._members.update({(axis.name, group): found for group, found in members.items()})

    def totals(self, values: Sequence[float]) -> list[float]:
        """Each combination's sum of the rows' `values`."""
        totals = [0.0] * self.count
        for combination, value in zip(self.of_row, values, strict=True):
            totals[combination] += value
        return totals

    def summed(self, totals: Sequence[float]) -> Summed:
        slices = {key: sum(map(totals.__getitem__, numbers)) for key, numbers in self._members.items()}
        return Summed(fsum(totals), slices)


class MetricFields(FieldColumns):
    """The observer that keeps the dataset's fields that metrics name in `where` and `equals`."""

    def __init__(self, metrics: Iterable[Metric]) -> None:
        super().__init__(field for metric in metrics for field in (*metric.where, metric.equals) if field)


class Grouping:
    """One version's rows, grouped into slices. `counted` must have been read with a `MetricFields` observer."""

    def __init__(self, source: Source, counted: Counted) -> None:
        self.source, self.census, self.profile, self._counted = source, counted.census, counted.profile, counted

    @cached_property
    def keys(self) -> RowIds:
        """What results know each row by: its id or, without one, its `text`. Raises if two rows have one text."""
        if self.census.id or not self.source.result_key:
            return self.census.ids
        texts = RowIds(declared=False)
        for batch in self.source.batches():
            texts.add(batch, batch.ids(self.source.result_key))
        if repeats := texts.repeats:
            later, first = map(texts.place, repeats[0])
            message = f"The rows have no id, so results join them by `text`, but {code(later)} repeats {code(first)}."
            fix = "Remove one of them, add a field that tells them apart to `text`, or set `id` in `dataset.yml`."
            raise Unreadable(message, fix)  # a place here would be taken for one in the results
        return texts

    @cached_property
    def _combinations(self) -> list[Combinations]:
        """Those of the narrow axes, and those of the wide ones. Together they would be far too many."""
        narrow = [axis for axis in self.profile.axes.values() if len(axis.counts) < _WIDE]
        wide = [axis for axis in self.profile.axes.values() if len(axis.counts) >= _WIDE]
        return [Combinations(axes, self._counted) for axes in ([narrow, wide] if narrow and wide else [narrow or wide])]

    @cached_property
    def rows(self) -> Summed:
        sizes = {(axis.name, group): n for axis in self.profile.axes.values() for group, n in axis.counts.items() if n}
        return Summed(self.profile.rows, dict(sizes))

    def tallied(self, tally: Callable[[Combinations], list[list[float]]]) -> list[Summed]:
        """The sums by slice of each list that `tally` returns. Such a list has one total for each combination."""
        found = [list(map(combinations.summed, tally(combinations))) for combinations in self._combinations]
        return [Summed(sums[0].overall, sums[0].slices | sums[-1].slices) for sums in zip(*found, strict=True)]

    def summed(self, values: Sequence[float]) -> Summed:
        return self.tallied(lambda combinations: [combinations.totals(values)])[0]

    def summed_at(self, positions: Sequence[int], values: Sequence[float] | None = None) -> Summed:
        """The sums of the `values` of only these rows or, without values, their numbers."""

        def tally(combinations: Combinations) -> list[list[float]]:
            totals, numbers = [0.0] * combinations.count, map(combinations.of_row.__getitem__, positions)
            for number, value in Counter(numbers).items() if values is None else zip(numbers, values, strict=True):
                totals[number] += value
            return [totals]

        return self.tallied(tally)[0]

    def field(self, name: str) -> list[str] | None:
        """A field of the dataset as text, for each row; None if no row has it."""
        texts = self._counted.observers[MetricFields].columns[name]
        return texts if any(texts) else None

    def kept(self, name: str, metric: Metric) -> bytes | None:
        """For each row, whether the metric's `where` keeps it; None if it has no `where`."""
        kept = None
        for field, wanted in metric.where.items():
            matches = bytes(self._matching(field, set(wanted), name))
            kept = matches if kept is None else bytes(map(and_, kept, matches))
        return kept

    def _matching(self, field: str, wanted: set[str], metric: str) -> Iterator[bool]:
        if texts := self.field(field):
            return map(wanted.__contains__, texts)
        if axis := self.profile.axes.get(field):
            folded = set(map(fold, wanted))
            fits = [not folded.isdisjoint(map(fold, groups)) for groups in axis.column]
            return map(fits.__getitem__, self.census.combination_of)
        raise no_such_field(metric, "where", field)

    def positions_of(self, refs: Sequence[RowRef]) -> list[int]:
        """The positions of these rows, in order."""
        wanted = {place for batch in rebatch(refs) for place in places_of(batch, batch.ids(self.census.id))}
        lines, positions, start = {ref.line for ref in refs}, list[int](), 0
        for batch, ids in self.census.ids.by_batch():
            if not lines.isdisjoint(batch.lines):
                positions += compress(count(start), map(wanted.__contains__, places_of(batch, ids)))
            start += len(ids)
        return positions

    def rows_but(self, positions: Sequence[int]) -> Summed:
        """How many rows are at none of these positions."""
        if not positions:
            return self.rows
        left_out = self.summed_at(positions)
        slices = {key: n - left_out.slices[key] for key, n in self.rows.slices.items()}
        return Summed(self.rows.overall - left_out.overall, slices)

    def eligible(self, kept: bytes | None) -> Summed:
        """How many rows a mask from `kept` keeps."""
        return self.rows if kept is None else self.summed(kept)


def no_such_field(metric: str, key: str, field: str) -> Unreadable:
    message = f"{code(key)} of the metric {code(metric)} names {code(field)}, which no row of the dataset has."
    return Unreadable(message, "Correct it in `.govbot.yml`; `overrides` can give this dataset separate `metrics`.")


def places_of(batch: Batch, ids: Sequence[str]) -> list[Hashable]:
    """What tells each row from the others in its version: its file, line and id."""
    return [(file.path, file.key, line, id_) for file, line, id_ in zip(batch.files, batch.lines, ids, strict=True)]
