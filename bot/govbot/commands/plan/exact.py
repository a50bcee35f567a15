"""The whole problem at once: a variable for each combination of groups."""

import math
from collections import Counter, defaultdict
from itertools import combinations, product

from govbot.commands.plan.constraints import Constraints, Kind
from govbot.commands.plan.solver import Model, total_of
from govbot_rules.analysis.cells import counted_groups
from govbot_rules.facts.dataset import AxisFacts

_FEW_KINDS, _MOST_KINDS = 500, 10_000


def _kinds(needs: Constraints) -> int:
    sizes = [(axis, len(counted_groups(axis))) for axis in needs.axes]
    return math.prod((2**n - 1 if axis.multi else n) + needs.may_be_blank(axis) for axis, n in sizes)


def is_small(needs: Constraints) -> bool:
    """Whether this model is likely to be the quickest way to the best plan."""
    return _kinds(needs) <= _FEW_KINDS


def fewest(needs: Constraints, low: int, high: int, deadline: float) -> tuple[Counter[Kind] | None, bool]:
    """The best rows found with a total in this range, and whether it is proven that none are better."""
    if _kinds(needs) > _MOST_KINDS:
        return None, False
    model = Model()
    total, _, added = needs.constrain(model, low, high)
    kinds = {kind: model.variable(0, high) for kind in product(*(_choices(needs, axis) for axis in needs.axes))}
    model.require({**total_of(kinds.values()), total: -1}, 0, 0)
    for number, own in enumerate(added):
        model.require({**total_of(kinds[kind] for kind in kinds if kind[number]), own.valued: -1}, 0, 0)
        members = _by_cell(kinds, (number,))
        for group, variable in own.groups.items():
            model.require({**total_of(members[group,]), variable: -1}, 0, 0)
    for axes, cells in needs.shortfalls.items():
        members = _by_cell(kinds, axes)
        for cell, n in cells.items():
            model.require(total_of(members[cell]), n)
    values, proven = model.minimise(deadline)
    return +Counter({kind: values[variable] for kind, variable in kinds.items()}) if values else None, proven


def _choices(needs: Constraints, axis: AxisFacts) -> list[tuple[str, ...]]:
    groups = counted_groups(axis)
    sizes = range(0 if needs.may_be_blank(axis) else 1, (len(groups) if axis.multi else 1) + 1)
    return [own for size in sizes for own in combinations(groups, size)]


def _by_cell(kinds: dict[Kind, int], axes: tuple[int, ...]) -> dict[tuple[str, ...], list[int]]:
    members = defaultdict(list)
    for kind, variable in kinds.items():
        for cell in product(*(kind[number] for number in axes)):
            members[cell].append(variable)
    return members
