"""Solves the whole problem in one model, with a variable for each combination of groups."""

import math
from collections import Counter, defaultdict
from itertools import combinations, product

from govbot.commands.plan.constraints import Combination, Constraints
from govbot.commands.plan.solver import Model, total_of
from govbot_rules.analysis.cells import counted_groups
from govbot_rules.facts.dataset import AxisFacts

_FEW_COMBINATIONS, _MAX_COMBINATIONS = 500, 10_000


def _count_combinations(constraints: Constraints) -> int:
    sizes = [(axis, len(counted_groups(axis))) for axis in constraints.axes]
    return math.prod((2**n - 1 if axis.multi else n) + constraints.may_be_blank(axis) for axis, n in sizes)


def is_small(constraints: Constraints) -> bool:
    """Whether this model is likely to be the quickest way to the best plan."""
    return _count_combinations(constraints) <= _FEW_COMBINATIONS


def solve_exactly(
    constraints: Constraints, low: int, high: int, deadline: float
) -> tuple[Counter[Combination] | None, bool]:
    """The fewest rows found, between `low` and `high`, and whether it is proven that no fewer will do."""
    if _count_combinations(constraints) > _MAX_COMBINATIONS:
        return None, False
    model = Model()
    total, _, added = constraints.constrain(model, low, high)
    choices = [_choices(constraints, axis) for axis in constraints.axes]
    variables = {combination: model.variable(0, high) for combination in product(*choices)}
    model.require({**total_of(variables.values()), total: -1}, 0, 0)
    for number, axis_variables in enumerate(added):
        with_a_group = [variable for combination, variable in variables.items() if combination[number]]
        model.require({**total_of(with_a_group), axis_variables.valued: -1}, 0, 0)
        members = _by_cell(variables, (number,))
        for group, variable in axis_variables.groups.items():
            model.require({**total_of(members[group,]), variable: -1}, 0, 0)
    for axes, cells in constraints.shortfalls.items():
        members = _by_cell(variables, axes)
        for cell, n in cells.items():
            model.require(total_of(members[cell]), n)
    values, proven = model.minimise(deadline)
    if not values:
        return None, proven
    return +Counter({combination: values[variable] for combination, variable in variables.items()}), proven


def _choices(constraints: Constraints, axis: AxisFacts) -> list[tuple[str, ...]]:
    """Every set of groups that one new row could have on this axis."""
    groups = counted_groups(axis)
    sizes = range(0 if constraints.may_be_blank(axis) else 1, (len(groups) if axis.multi else 1) + 1)
    return [choice for size in sizes for choice in combinations(groups, size)]


def _by_cell(variables: dict[Combination, int], axes: tuple[int, ...]) -> dict[tuple[str, ...], list[int]]:
    """For each cell of these axes, the variables of the combinations that fall in it."""
    members = defaultdict(list)
    for combination, variable in variables.items():
        for cell in product(*(combination[number] for number in axes)):
            members[cell].append(variable)
    return members
