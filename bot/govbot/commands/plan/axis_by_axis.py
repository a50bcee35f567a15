"""Assigns groups to a fixed number of new rows, one axis at a time. This is fast, but may leave cells short."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise, product

from govbot.base.errors import CannotRun
from govbot.commands.plan.constraints import AxisVariables, Combination, Constraints
from govbot.commands.plan.solver import Model, total_of
from govbot_rules.core.text import code
from govbot_rules.facts.dataset import AxisFacts

_MAX_VARIABLES = 200_000
_ROUNDS = 3
# All preferences together weigh less than this, and so less than one row missing from a cell.
_PREFERENCES = 0.2


def attempts(
    constraints: Constraints, total: int, full: Sequence[int], deadline: float, axis_seconds: float
) -> Iterator[tuple[Counter[Combination], int]]:
    """Yields rows that meet each axis's minimums and targets, with the number of rows that cells still lack.

    Each attempt after the first assigns one axis again. `axis_seconds` is the time to spend on one axis.
    """
    axes = constraints.axes
    order = sorted(range(len(axes)), key=lambda number: (axes[number].multi, -len(axes[number].counts)))
    rows: Counter[Combination] | None = Counter({((),) * len(axes): total})
    placed: set[int] = set()
    if rows and not axes:
        yield rows, 0
    for number in order * _ROUNDS:
        if time.monotonic() > deadline:
            return
        placed.add(number)
        assert rows
        cleared = _clear_axis(rows, number)
        rows = _assign_axis(constraints, cleared, number, placed, full[number], deadline, axis_seconds)
        if rows is None:
            return
        if len(placed) == len(axes):
            yield rows, _rows_lacking(constraints, rows)


def _clear_axis(rows: Counter[Combination], number: int) -> Counter[Combination]:
    rest: Counter[Combination] = Counter()
    for combination, n in rows.items():
        rest[*combination[:number], (), *combination[number + 1 :]] += n
    return rest


def _rows_lacking(constraints: Constraints, rows: Counter[Combination]) -> int:
    lacking = 0
    for axes, cells in constraints.shortfalls.items():
        left = Counter(cells)
        for combination, n in rows.items():
            left.subtract(dict.fromkeys(product(*(combination[number] for number in axes)), n))
        lacking += (+left).total()
    return lacking


def _assign_axis(
    constraints: Constraints,
    rows: Counter[Combination],
    number: int,
    placed: set[int],
    full: int,
    deadline: float,
    axis_seconds: float,
) -> Counter[Combination] | None:
    """Gives the rows their groups on axis `number`, to fill the most cells with the axes already `placed`."""
    model, axis, total = Model(), constraints.axes[number], rows.total()
    added = constraints.constrain_axis(model, number, model.variable(total, total), model.variable(full, full))
    if len(rows) * len(added.groups) > _MAX_VARIABLES:
        fix = "Give it `pairwise: false`, or merge some of its groups."
        raise CannotRun(f"The axis {code(axis.name)} has too many groups to plan for. {fix}")
    valued = {combination: model.variable(0, n) for combination, n in rows.items()}
    given = {combination: {group: model.variable(0, n) for group in added.groups} for combination, n in rows.items()}
    model.require({**total_of(valued.values()), added.valued: -1}, 0, 0)
    for combination in rows:
        constraints.distribute(model, axis, valued[combination], given[combination].values())
    for group, variable in added.groups.items():
        model.require({**total_of(by_group[group] for by_group in given.values()), variable: -1}, 0, 0)
    for axes, cells in constraints.shortfalls.items():
        if number in axes and placed.issuperset(axes):
            filling = defaultdict(list)
            for combination, by_group in given.items():
                for cell in product(*(by_group if other == number else combination[other] for other in axes)):
                    filling[cell].append(by_group[cell[axes.index(number)]])
            for cell, n in cells.items():
                model.require(total_of([*filling[cell], model.variable(cost=1)]), n)
    _prefer_balance(model, axis, added, total)
    values = model.minimise(min(deadline, time.monotonic() + axis_seconds), gap=_PREFERENCES).values
    values = values or model.minimise(deadline, gap=math.inf).values
    if values is None:
        return None
    found: Counter[Combination] = Counter()
    for combination, size in rows.items():
        counts = {group: values[variable] for group, variable in given[combination].items() if values[variable]}
        for groups, n in _deal_groups(counts, values[valued[combination]], size):
            found[*combination[:number], groups, *combination[number + 1 :]] += n
    return +found


def _prefer_balance(model: Model, axis: AxisFacts, added: AxisVariables, total: int) -> None:
    """Adds small costs that favour the targets, or equal groups, and as few groups for a row as will do."""
    weight = _PREFERENCES / (3 * total * len(added.groups))
    for group, variable in added.groups.items():
        share = axis.targets.get(group, 100 / len(added.groups)) / 100
        wanted = min(total, max(0, share * (axis.valued + total) - axis.counts[group]))
        model.require({variable: 1, model.variable(cost=weight, whole=False): 1}, wanted)
        if axis.multi or axis.stray:
            model.require({variable: -1, model.variable(cost=weight / 2 if axis.targets else 2 * weight): 1}, 0)


def _deal_groups(counts: Mapping[str, int], valued: int, size: int) -> Iterator[tuple[tuple[str, ...], int]]:
    """Deals the groups round the first `valued` of `size` rows, like cards. Yields each set of groups and its rows."""
    starts = dict(zip(counts, accumulate(counts.values(), initial=0), strict=False))
    cuts = sorted({0, valued, *((starts[group] + n) % valued for group, n in counts.items())})
    for first, end in pairwise(cuts):
        yield tuple(group for group, n in counts.items() if (first - starts[group]) % valued < n), end - first
    yield (), size - valued
