"""Sums over slices, by way of sums over kinds of rows."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from math import fsum
from operator import and_, sub
from typing import NamedTuple

from govbot.base.errors import Unreadable
from govbot.rows.count import Counted
from govbot.rows.observers import FieldColumns
from govbot.rows.source import Source
from govbot_rules.config.policy import Metric
from govbot_rules.core.text import code, fold
from govbot_rules.facts.dataset import AxisFacts
from govbot_rules.facts.scores import SliceKey

_WIDE = 50  # groups
_NEGATED = bytes([1, 0]).ljust(256, b"\0")


class Summed(NamedTuple):
    overall: float
    slices: dict[SliceKey, float]  # each slice that has rows


def _added_up(values: Iterable[float], kinds: Sequence[int], size: int) -> list[float]:
    totals = [0.0] * size
    for kind, value in zip(kinds, values, strict=True):
        totals[kind] += value
    return totals


class Kinds:
    """The kinds of rows that some axes tell apart."""

    def __init__(self, axes: Sequence[AxisFacts], counted: Counted) -> None:
        kinds: Iterable[tuple[tuple[str, ...], ...]] = zip(*(axis.column for axis in axes), strict=True)
        self.of_row = counted.census.combination_of
        self.sizes: Sequence[float] = counted.profile.sizes
        if len(axes) < len(counted.profile.axes):
            numbers: dict[tuple[tuple[str, ...], ...], int] = {}
            kind_of = [numbers.setdefault(kind, len(numbers)) for kind in kinds]
            kinds, self.of_row = numbers, array("I", map(kind_of.__getitem__, self.of_row))
            self.sizes = _added_up(self.sizes, kind_of, len(numbers))
        self._members: dict[SliceKey, list[int]] = {}
        for axis, column in zip(axes, zip(*kinds, strict=True), strict=False):
            own: dict[str, list[int]] = {group: [] for group, n in axis.counts.items() if n}
            for number, groups in enumerate(column):
                for group in groups:
                    own[group].append(number)
            self._members.update({(axis.name, group): found for group, found in own.items()})

    def totals(self, values: Sequence[float]) -> list[float]:
        """`values` has one for each row. As bytes, each is 0 or 1, and only the rarer need be counted."""
        if not isinstance(values, bytes | bytearray):
            return _added_up(values, self.of_row, len(self.sizes))
        mostly_ones = 2 * values.count(1) > len(values)
        rarer = [0.0] * len(self.sizes)
        for kind in compress(self.of_row, values.translate(_NEGATED) if mostly_ones else values):
            rarer[kind] += 1.0
        return list(map(sub, self.sizes, rarer)) if mostly_ones else rarer

    def summed(self, totals: Sequence[float]) -> Summed:
        return Summed(fsum(totals), {key: sum(map(totals.__getitem__, own)) for key, own in self._members.items()})


class MetricFields(FieldColumns):
    """The observer that keeps the dataset's fields that metrics name in `where` and `equals`."""

    def __init__(self, metrics: Iterable[Metric]) -> None:
        super().__init__(field for metric in metrics for field in (*metric.where, metric.equals) if field)


class Grouping:
    def __init__(self, source: Source, counted: Counted) -> None:
        self.source, self.census, self.profile, self._counted = source, counted.census, counted.profile, counted

    @cached_property
    def _kinds(self) -> list[Kinds]:
        """An axis of many groups multiplies the kinds, so the other axes are summed without it."""
        apart = (
            [axis for axis in self.profile.axes.values() if (len(axis.counts) >= _WIDE) == wide]
            for wide in (False, True)
        )
        return [Kinds(axes, self._counted) for axes in list(filter(None, apart)) or [[]]]

    @cached_property
    def rows(self) -> Summed:
        axes = self.profile.axes.values()
        return Summed(self.profile.rows, {(own.name, group): n for own in axes for group, n in own.counts.items() if n})

    def tallied(self, tally: Callable[[Kinds], list[list[float]]]) -> list[Summed]:
        """`tally` makes some lists of one total for each kind."""
        found = [list(map(kinds.summed, tally(kinds))) for kinds in self._kinds]
        return [Summed(own[0].overall, own[0].slices | own[-1].slices) for own in zip(*found, strict=True)]

    def summed(self, values: Sequence[float]) -> Summed:
        return self.tallied(lambda kinds: [kinds.totals(values)])[0]

    def field(self, name: str) -> list[str] | None:
        """A field of the dataset as text, for each row; None if no row has it."""
        texts = self._counted.observers[MetricFields].columns[name]
        return texts if any(texts) else None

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
