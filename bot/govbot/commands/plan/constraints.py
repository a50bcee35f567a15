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

MOST_ROWS = 10_000_000

Kind = tuple[tuple[str, ...], ...]  # a new row's groups on each axis: none, one, or several if it is `multi`
Cells = Counter[tuple[str, ...]]  # the rows that each lacks
Shortfalls = Mapping[tuple[int, ...], Cells]  # by axes


class Added(NamedTuple):
    """An axis's variables."""

    valued: int  # the new rows that have a group
    groups: dict[str, int]


class Constraints:
    """Axes are named by their index in `axes`."""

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
        # What triples ask of pairs, and pairs of groups, lets an axis be placed before those that it is crossed with.
        for size in 3, 2:
            for axes in [own for own in shortfalls if len(own) == size]:
                for kept in combinations(axes, size - 1):
                    shortfalls[kept] |= self._implied(axes, shortfalls[axes], kept)
        self._least = [shortfalls.pop((number,), Counter()) for number in range(len(self.axes))]
        self.shortfalls: Shortfalls = dict(shortfalls)
        self._optional = optional

    def after(self, rows: Counter[Kind]) -> "Constraints":
        """What is still needed once these rows are in."""
        axes = {
            name: replace(axis, column=[*axis.column, *[()] * len(rows)]) for name, axis in self.profile.axes.items()
        }
        for number, axis in enumerate(self.axes):
            counts = Counter(axis.counts)
            for kind, n in rows.items():
                counts.update(dict.fromkeys(kind[number], n))
            valued = axis.valued + sum(n for kind, n in rows.items() if kind[number])
            column = [*axis.column, *(kind[number] for kind in rows)]
            axes[axis.name] = replace(axis, counts=counts, valued=valued, column=column)
        sizes = [*self.profile.sizes, *rows.values()]
        return Constraints(replace(self.profile, rows=sum(sizes), axes=axes, sizes=sizes), self._policy, self._optional)

    def may_be_blank(self, axis: AxisFacts) -> bool:
        """Elsewhere, giving a row a group can only help."""
        return axis.stray or (axis.name in self._optional and bool(axis.targets))

    def _implied(self, axes: tuple[int, ...], cells: Mapping[tuple[str, ...], int], kept: tuple[int, ...]) -> Cells:
        """The rows that cells of fewer axes need for these. One row can fill several only along a `multi` axis."""
        at, shared = [axes.index(own) for own in kept], [i for i, own in enumerate(axes) if self.axes[own].multi]
        apart: Cells = Counter()
        for cell, n in cells.items():
            apart[tuple(cell[i] for i in (*at, *shared))] += n
        least: Cells = Counter()
        for cell, n in apart.items():
            least[cell[: len(kept)]] = max(least[cell[: len(kept)]], n)
        return least

    def constrain_axis(self, model: Model, number: int, total: int, full: int) -> Added:
        """`total` is the variable for all new rows, and `full` is 1 if every group must reach `minimums.group`."""
        axis = self.axes[number]
        # With no row on the axis, every share is 0.
        empty = not axis.valued and any(exceeds(target, self.tolerance) for target in axis.targets.values())
        valued = model.variable(int(empty))
        groups = {group: model.variable(self._least[number][group,]) for group in counted_groups(axis)}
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
