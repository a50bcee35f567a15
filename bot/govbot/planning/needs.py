"""What the added rows must achieve, as constraints on how many of them each group gets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from govbot.planning.solver import Model, total_of
from govbot_rules.cells import counted_groups
from govbot_rules.facts import AxisFacts, Profile
from govbot_rules.policy import Policy
from govbot_rules.report import Cell
from govbot_rules.thresholds import exceeds

MOST_ROWS = 10_000_000

Kind = tuple[tuple[str, ...], ...]  # a new row's groups on each axis: none, one, or several if it is `multi`
Shortfalls = Mapping[tuple[int, ...], Mapping[tuple[str, ...], int]]  # by axes, then by cell: the rows that it lacks


class Added(NamedTuple):
    """An axis's variables."""

    valued: int  # the new rows that have a group
    groups: dict[str, int]


class Needs:
    """Axes are named by their index in `axes`."""

    def __init__(self, profile: Profile, policy: Policy, cells: Sequence[Cell], optional: Collection[str]) -> None:
        self.rows, self.minimums = profile.rows, policy.minimums
        self.tolerance = min(policy.representation.warn, policy.representation.document)
        self.axes = [axis for axis in profile.axes.values() if counted_groups(axis)]
        # An axis with no group to fill meets the minimum as it is.
        self.full_axes = min(policy.minimums.axes, len(profile.axes)) - (len(profile.axes) - len(self.axes))
        index = {axis.name: number for number, axis in enumerate(self.axes)}
        shortfalls: dict[tuple[int, ...], dict[tuple[str, ...], int]] = defaultdict(dict)
        for cell in cells:
            shortfalls[tuple(index[name] for name in cell.groups)][*cell.groups.values()] = policy.pairwise.min - cell.n
        self.shortfalls: Shortfalls = dict(shortfalls)
        self._optional = optional
        self._least = [self._for_cells(number) for number in range(len(self.axes))]

    def may_be_blank(self, axis: AxisFacts) -> bool:
        """Elsewhere, giving a row a group can only help."""
        return axis.stray or (axis.name in self._optional and bool(axis.targets))

    def _for_cells(self, number: int) -> Counter[str]:
        """The fewest rows that each group needs for its cells. One row can fill several only along a `multi` axis."""
        least: Counter[str] = Counter()
        for axes, cells in self.shortfalls.items():
            if number in axes:
                apart: Counter[tuple[str, ...]] = Counter()
                for cell, n in cells.items():
                    shared = (group for own, group in zip(axes, cell, strict=True) if self.axes[own].multi)
                    apart[cell[axes.index(number)], *shared] += n
                for (group, *_), n in apart.items():
                    least[group] = max(least[group], n)
        return least

    def constrain_axis(self, model: Model, number: int, total: int, full: int) -> Added:
        """`total` is the variable for all new rows, and `full` is 1 if every group must reach `minimums.group`."""
        axis = self.axes[number]
        # With no row on the axis, every share is 0.
        empty = not axis.valued and any(exceeds(target, self.tolerance) for target in axis.targets.values())
        valued = model.variable(int(empty))
        groups = {group: model.variable(self._least[number][group]) for group in counted_groups(axis)}
        model.require({total: 1, valued: -1}, 0, MOST_ROWS if self.may_be_blank(axis) else 0)
        self.share_out(model, axis, valued, groups.values())
        if axis.stray:  # on half of the rows, it would gain cells
            model.require({valued: 2, total: -1}, high=self.rows - 2 * axis.valued - 1)
        for group, added in groups.items():
            n, target = axis.counts[group], axis.targets.get(group)
            if n < self.minimums.group:
                model.require({added: 1, full: n - self.minimums.group}, 0)
            if target is not None:
                low, high = target - self.tolerance, target + self.tolerance
                model.require({added: 100, valued: -low}, low=low * axis.valued - 100 * n)
                model.require({added: 100, valued: -high}, high=high * axis.valued - 100 * n)
        return Added(valued, groups)

    @staticmethod
    def share_out(model: Model, axis: AxisFacts, rows: int, groups: Collection[int]) -> None:
        """Each of these rows is in one group, or on a `multi` axis in at least one."""
        model.require({**total_of(groups), rows: -1}, 0, MOST_ROWS * len(groups) if axis.multi else 0)
        for group in groups if axis.multi else ():
            model.require({rows: 1, group: -1}, 0)

    def constrain(self, model: Model, low: int, high: int) -> tuple[int, list[int], list[Added]]:
        """Returns the variable for the total, which is the cost, and each axis's `full` and others."""
        total = model.variable(max(low, self.minimums.rows - self.rows), high, cost=1)
        full = [model.variable(0, 1) for _ in self.axes]
        model.require(total_of(full), self.full_axes)
        return total, full, [self.constrain_axis(model, number, total, own) for number, own in enumerate(full)]
