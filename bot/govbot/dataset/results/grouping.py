"""Sums over slices, by way of sums over kinds of rows."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from math import fsum
from operator import and_
from typing import NamedTuple

from govbot.dataset.compare import Counted
from govbot.dataset.source import Source
from govbot.dataset.values import as_texts
from govbot.errors import Unreadable
from govbot_rules.cells import is_wide
from govbot_rules.facts import AxisFacts
from govbot_rules.policy import Metric
from govbot_rules.scores import SliceKey
from govbot_rules.text import code, fold

# Given each row's kind and the number of kinds, it makes some lists of one total for each kind.
Tally = Callable[[Sequence[int], int], list[list[float]]]


class Summed(NamedTuple):
    overall: float
    slices: dict[SliceKey, float]  # each slice that has rows


def _added_up(values: Iterable[float], kinds: Sequence[int], size: int) -> list[float]:
    totals = [0.0] * size
    for kind, value in zip(kinds, values, strict=True):
        totals[kind] += value
    return totals


class _Kinds:
    """The kinds of rows that some axes tell apart."""

    def __init__(self, axes: Sequence[AxisFacts], counted: Counted) -> None:
        kinds: Iterable[tuple[tuple[str, ...], ...]] = zip(*(axis.column for axis in axes), strict=True)
        self.of_row, self.size = counted.census.combination_of, len(counted.profile.sizes)
        if len(axes) < len(counted.profile.axes):
            numbers: dict[tuple[tuple[str, ...], ...], int] = {}
            kind_of = [numbers.setdefault(kind, len(numbers)) for kind in kinds]
            kinds, self.of_row, self.size = numbers, array("I", map(kind_of.__getitem__, self.of_row)), len(numbers)
        self._members: dict[SliceKey, list[int]] = {}
        for axis, column in zip(axes, zip(*kinds, strict=True), strict=False):
            own: dict[str, list[int]] = {group: [] for group, n in axis.counts.items() if n}
            for number, groups in enumerate(column):
                for group in groups:
                    own[group].append(number)
            self._members.update({(axis.name, group): found for group, found in own.items()})

    def summed(self, totals: Sequence[float]) -> Summed:
        return Summed(fsum(totals), {key: sum(map(totals.__getitem__, own)) for key, own in self._members.items()})


class Grouping:
    def __init__(self, source: Source, counted: Counted) -> None:
        self.source, self.census, self.profile, self._counted = source, counted.census, counted.profile, counted
        self._fields: dict[str, list[str] | None] = {}

    @cached_property
    def _kinds(self) -> list[_Kinds]:
        """An axis of many groups multiplies the kinds, so the other axes are summed without it."""
        apart = ([axis for axis in self.profile.axes.values() if is_wide(axis) == wide] for wide in (False, True))
        return [_Kinds(axes, self._counted) for axes in list(filter(None, apart)) or [[]]]

    @cached_property
    def rows(self) -> Summed:
        axes = self.profile.axes.values()
        return Summed(self.profile.rows, {(own.name, group): n for own in axes for group, n in own.counts.items() if n})

    def tallied(self, tally: Tally) -> list[Summed]:
        found = [list(map(kinds.summed, tally(kinds.of_row, kinds.size))) for kinds in self._kinds]
        return [Summed(own[0].overall, own[0].slices | own[-1].slices) for own in zip(*found, strict=True)]

    def summed(self, values: Sequence[float]) -> Summed:
        """`values` has one for each row."""
        return self.tallied(lambda kinds, size: [_added_up(values, kinds, size)])[0]

    def field(self, name: str) -> list[str] | None:
        """A field of the dataset as text, for each row; None if no row has it."""
        if name not in self._fields:
            texts: list[str] = []
            shared: dict[str, str] = {}
            for batch in self.source.batches():
                own = as_texts(batch.values(name))
                texts += map(shared.setdefault, own, own)
            self._fields[name] = texts if any(texts) else None
        return self._fields[name]

    def kept(self, name: str, metric: Metric) -> bytes | None:
        """For each row, whether the metric's `where` keeps it; None if it has no `where`."""
        kept = None
        for field, wanted in metric.where.items():
            own = bytes(self._matching(field, set(wanted), name))
            kept = own if kept is None else bytes(map(and_, kept, own))
        return kept

    def _matching(self, field: str, wanted: set[str], metric: str) -> Iterator[bool]:
        if texts := self.field(field):
            return map(wanted.__contains__, texts)
        if axis := self.profile.axes.get(field):
            folded = set(map(fold, wanted))
            fits = [not folded.isdisjoint(map(fold, groups)) for groups in axis.column]
            return map(fits.__getitem__, self.census.combination_of)
        raise no_such_field(metric, "where", field)

    def eligible(self, kept: bytes | None) -> Summed:
        return self.rows if kept is None else self.summed(kept)


def no_such_field(metric: str, key: str, field: str) -> Unreadable:
    message = f"{code(key)} of the metric {code(metric)} names {code(field)}, which no row of the dataset has."
    return Unreadable(message, "Correct it in `.govbot.yml`; `overrides` can give this dataset its own `metrics`.")
