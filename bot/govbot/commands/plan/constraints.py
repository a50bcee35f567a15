"""What the added rows must achieve, as constraints on how many of them each group gets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from itertools import combinations
from typing import NamedTuple

from msgspec.structs import replace

from govbot.commands.plan.solver import Model, total_of
from govbot_rules.analysis.cells import counted_groups, thin_cells
from govbot_rules.config.policy import Policy
from govbot_rules.core.thresholds import exceeds
from govbot_rules.facts.dataset import AxisFacts, Profile

MAX_ROWS = 10_000_000

Combination = tuple[tuple[str, ...], ...]  # a new row's groups on each axis: none, one, or several if it is `multi`
Cells = Counter[tuple[str, ...]]  # how many rows each cell lacks
Shortfalls = Mapping[tuple[int, ...], Cells]  # by the indexes of the axes that form the cells


class AxisVariables(NamedTuple):
    """The model's variables for one axis."""

    valued: int  # how many new rows have a group on this axis
    groups: dict[str, int]  # how many are in each group


class Constraints:
    """What the policy asks of the rows to add. An axis is known by its index in `axes`."""

    def __init__(self, profile: Profile, policy: Policy, optional: Collection[str]) -> None:
        self.profile, self._policy = profile, policy
        self.rows, self.minimums = profile.rows, policy.minimums
        self.tolerance = min(policy.representation.warn, policy.representation.document)
        self.axes = [axis for axis in profile.axes.values() if counted_groups(axis)]
        # An axis with no group to fill meets the minimum as it is.
        self.full_axes = min(policy.minimums.axes, len(profile.axes)) - (len(profile.axes) - len(self.axes))
        index = {axis.name: number for number, axis in enumerate(self.axes)}
        shortfalls: dict[tuple[int, ...], Cells] = defaultdict(Counter)
        for cell in thin_cells(profile, policy.pairwise) or ():
            shortfalls[tuple(index[name] for name in cell.groups)][*cell.groups.values()] = policy.pairwise.min - cell.n
        # A thin cell of three axes also needs rows in its pairs, and a pair in its groups. Recording that lets an
        # axis be assigned before the axes that it is crossed with.
        for size in 3, 2:
            for axes in [crossed for crossed in shortfalls if len(crossed) == size]:
                for kept in combinations(axes, size - 1):
                    shortfalls[kept] |= self._implied(axes, shortfalls[axes], kept)
        self._least = [shortfalls.pop((number,), Counter()) for number in range(len(self.axes))]
        self.shortfalls: Shortfalls = dict(shortfalls)
        self._optional = optional

    def after(self, rows: Counter[Combination]) -> "Constraints":
        """The constraints that remain once these rows are added."""
        axes = {
            name: replace(axis, column=[*axis.column, *[()] * len(rows)]) for name, axis in self.profile.axes.items()
        }
        for number, axis in enumerate(self.axes):
            counts = Counter(axis.counts)
            for combination, n in rows.items():
                counts.update(dict.fromkeys(combination[number], n))
            valued = axis.valued + sum(n for combination, n in rows.items() if combination[number])
            column = [*axis.column, *(combination[number] for combination in rows)]
            axes[axis.name] = replace(axis, counts=counts, valued=valued, column=column)
        sizes = [*self.profile.sizes, *rows.values()]
        return Constraints(replace(self.profile, rows=sum(sizes), axes=axes, sizes=sizes), self._policy, self._optional)

    def may_be_blank(self, axis: AxisFacts) -> bool:
        """Whether to consider new rows with no group on this axis. On other axes, a group can only help."""
        return axis.stray or (axis.name in self._optional and bool(axis.targets))

    def _implied(self, axes: tuple[int, ...], cells: Mapping[tuple[str, ...], int], kept: tuple[int, ...]) -> Cells:
        """The rows that the cells of the `kept` axes need, for `cells` to be filled.

        One row can fill several cells only along a `multi` axis.
        """
        kept_positions = [axes.index(number) for number in kept]
        multi_positions = [position for position, number in enumerate(axes) if self.axes[number].multi]
        apart: Cells = Counter()
        for cell, n in cells.items():
            apart[tuple(cell[i] for i in (*kept_positions, *multi_positions))] += n
        least: Cells = Counter()
        for cell, n in apart.items():
            least[cell[: len(kept)]] = max(least[cell[: len(kept)]], n)
        return least

    def constrain_axis(self, model: Model, number: int, total: int, full: int) -> AxisVariables:
        """Adds one axis's variables, minimums and targets to the model.

        `total` is the variable for all new rows. The variable `full` is 1 if every group must reach `minimums.group`.
        """
        axis = self.axes[number]
        # With no row on the axis, every share is 0.
        empty = not axis.valued and any(exceeds(target, self.tolerance) for target in axis.targets.values())
        valued = model.variable(int(empty))
        groups = {group: model.variable(self._least[number][group,]) for group in counted_groups(axis)}
        model.require({total: 1, valued: -1}, 0, MAX_ROWS if self.may_be_blank(axis) else 0)
        self.distribute(model, axis, valued, groups.values())
        if axis.stray:  # keep it under half of the rows, or it would start to form cells
            model.require({valued: 2, total: -1}, high=self.rows - 2 * axis.valued - 1)
        for group, added in groups.items():
            n, target = axis.counts[group], axis.targets.get(group)
            if n < self.minimums.group:
                model.require({added: 1, full: n - self.minimums.group}, 0)
            if target is not None:
                low, high = target - self.tolerance, target + self.tolerance
                model.require({added: 100, valued: -low}, low=low * axis.valued - 100 * n)
                model.require({added: 100, valued: -high}, high=high * axis.valued - 100 * n)
        return AxisVariables(valued, groups)

    @staticmethod
    def distribute(model: Model, axis: AxisFacts, rows: int, groups: Collection[int]) -> None:
        """Requires each of `rows` to be in exactly one of `groups`, or in at least one on a `multi` axis."""
        model.require({**total_of(groups), rows: -1}, 0, MAX_ROWS * len(groups) if axis.multi else 0)
        for group in groups if axis.multi else ():
            model.require({rows: 1, group: -1}, 0)

    def constrain(self, model: Model, low: int, high: int) -> tuple[int, list[int], list[AxisVariables]]:
        """Adds every axis, for `low` to `high` new rows. Returns the total, each `full`, and each axis's variables."""
        total = model.variable(max(low, self.minimums.rows - self.rows), high, cost=1)
        full = [model.variable(0, 1) for _ in self.axes]
        model.require(total_of(full), self.full_axes)
        variables = [self.constrain_axis(model, number, total, is_full) for number, is_full in enumerate(full)]
        return total, full, variables
