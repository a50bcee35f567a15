"""Sums over slices, by way of sums over combinations of groups."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import and_

from govbot.dataset.compare import Counted
from govbot.dataset.source import Source
from govbot.dataset.values import as_texts
from govbot.errors import Unreadable
from govbot_rules.cells import is_wide
from govbot_rules.facts import AxisFacts, Profile
from govbot_rules.policy import Metric
from govbot_rules.scores import SliceKey
from govbot_rules.text import code, fold


def _added_up(numbers: Sequence[int], values: Sequence[float], size: int) -> list[float]:
    totals = [0.0] * size
    for number, value in zip(numbers, values, strict=True):
        totals[number] += value
    return totals


class _SliceSums:
    def __init__(self, axes: Sequence[AxisFacts], profile: Profile) -> None:
        kinds: Iterable[tuple[tuple[str, ...], ...]] = zip(*(axis.column for axis in axes), strict=True)
        self._kind_of: list[int] | None = None  # by combination, where these axes alone tell fewer apart
        if 0 < len(axes) < len(profile.axes):
            numbers: dict[tuple[tuple[str, ...], ...], int] = {}
            self._kind_of = [numbers.setdefault(kind, len(numbers)) for kind in kinds]
            kinds = numbers
        self._members: dict[SliceKey, list[int]] = {}
        for axis, column in zip(axes, zip(*kinds, strict=True), strict=False):
            own: dict[str, list[int]] = {group: [] for group, n in axis.counts.items() if n}
            for number, groups in enumerate(column):
                for group in groups:
                    own[group].append(number)
            self._members.update({(axis.name, group): found for group, found in own.items()})

    def of(self, values: Sequence[float]) -> dict[SliceKey, float]:
        if self._kind_of:
            values = _added_up(self._kind_of, values, len(self._kind_of))
        return {key: sum(map(values.__getitem__, numbers)) for key, numbers in self._members.items()}


class Grouping:
    def __init__(self, source: Source, counted: Counted) -> None:
        self.source, self.census, self.profile = source, counted.census, counted.profile
        self._fields: dict[str, list[str] | None] = {}

    @cached_property
    def _sums(self) -> list["_SliceSums"]:
        """An axis of many groups multiplies the combinations, so the other axes are summed without it."""
        axes = self.profile.axes.values()
        return [_SliceSums([axis for axis in axes if is_wide(axis) == wide], self.profile) for wide in (False, True)]

    def by_slice(self, by_combination: Sequence[float]) -> dict[SliceKey, float]:
        """For each slice that has rows."""
        if by_combination is self.profile.sizes:
            return {
                (axis.name, group): n for axis in self.profile.axes.values() for group, n in axis.counts.items() if n
            }
        narrow, wide = self._sums
        return narrow.of(by_combination) | wide.of(by_combination)

    def totals(self, values: Sequence[float]) -> list[float]:
        """The sum over each combination of one value for each row."""
        return _added_up(self.census.combination_of, values, len(self.profile.sizes))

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

    def eligible(self, kept: bytes | None) -> Sequence[float]:
        return self.profile.sizes if kept is None else self.totals(kept)


def no_such_field(metric: str, key: str, field: str) -> Unreadable:
    message = f"{code(key)} of the metric {code(metric)} names {code(field)}, which no row of the dataset has."
    return Unreadable(message, "Correct it in `.govbot.yml`; `overrides` can give this dataset its own `metrics`.")
