"""Sums over slices, by way of sums over combinations of groups."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import and_

from govbot.dataset.compare import Counted
from govbot.dataset.source import Source
from govbot.dataset.values import as_texts
from govbot.errors import Unreadable
from govbot_rules.policy import Metric
from govbot_rules.scores import SliceKey
from govbot_rules.text import code, fold


class Grouping:
    def __init__(self, source: Source, counted: Counted) -> None:
        self.source, self.census, self.profile = source, counted.census, counted.profile
        self._fields: dict[str, list[str] | None] = {}

    @cached_property
    def members(self) -> dict[SliceKey, list[int]]:
        """The combinations in each slice that has rows."""
        members = {}
        for axis in self.profile.axes.values():
            own: dict[str, list[int]] = {group: [] for group, n in axis.counts.items() if n}
            for number, groups in enumerate(axis.column):
                for group in groups:
                    own[group].append(number)
            members.update({(axis.name, group): numbers for group, numbers in own.items()})
        return members

    def by_slice(self, by_combination: Sequence[float]) -> dict[SliceKey, float]:
        if by_combination is self.profile.sizes:
            return {(axis, group): self.profile.axes[axis].counts[group] for axis, group in self.members}
        packed = array("d", by_combination)  # stays in the processor's cache
        return {key: sum(map(packed.__getitem__, numbers)) for key, numbers in self.members.items()}

    def totals(self, values: Sequence[float]) -> list[float]:
        """The sum over each combination of one value for each row."""
        totals = [0.0] * len(self.profile.sizes)
        for number, value in zip(self.census.combination_of, values, strict=True):
            totals[number] += value
        return totals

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
