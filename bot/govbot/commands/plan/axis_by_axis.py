"""Gives a fixed number of new rows their groups, one axis at a time."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise, product

from govbot.base.errors import CannotRun
from govbot.commands.plan.constraints import Added, Constraints, Kind
from govbot.commands.plan.solver import Model, total_of
from govbot_rules.core.text import code
from govbot_rules.facts.dataset import AxisFacts

_MOST_VARIABLES = 200_000
_ROUNDS = 3
# All preferences together weigh less than this, and so less than one row missing from a cell.
_PREFERENCES = 0.2


def attempts(
    needs: Constraints, total: int, full: Sequence[int], deadline: float, patience: float
) -> Iterator[tuple[Counter[Kind], int]]:
    """Rows that meet each axis's own limits, and how many their cells still lack.

    After the first, each attempt places one axis again. `patience` is the seconds to spend on an axis.
    """
    axes = needs.axes
    order = sorted(range(len(axes)), key=lambda own: (axes[own].multi, -len(axes[own].counts)))
    rows: Counter[Kind] | None = Counter({((),) * len(axes): total})
    placed: set[int] = set()
    if rows and not axes:
        yield rows, 0
    for number in order * _ROUNDS:
        if time.monotonic() > deadline:
            return
        placed.add(number)
        assert rows
        rows = _place(needs, _without(rows, number), number, placed, full[number], deadline, patience)
        if rows is None:
            return
        if len(placed) == len(axes):
            yield rows, _lacking(needs, rows)


def _without(rows: Counter[Kind], number: int) -> Counter[Kind]:
    rest: Counter[Kind] = Counter()
    for kind, n in rows.items():
        rest[*kind[:number], (), *kind[number + 1 :]] += n
    return rest


def _lacking(needs: Constraints, rows: Counter[Kind]) -> int:
    lacking = 0
    for axes, cells in needs.shortfalls.items():
        left = Counter(cells)
        for kind, n in rows.items():
            left.subtract(dict.fromkeys(product(*(kind[own] for own in axes)), n))
        lacking += (+left).total()
    return lacking


def _place(
    needs: Constraints, rows: Counter[Kind], number: int, placed: set[int], full: int, deadline: float, patience: float
) -> Counter[Kind] | None:
    """Fills as much as it can of the cells that this axis forms with those already placed."""
    model, axis, total = Model(), needs.axes[number], rows.total()
    added = needs.constrain_axis(model, number, model.variable(total, total), model.variable(full, full))
    if len(rows) * len(added.groups) > _MOST_VARIABLES:
        fix = "Give it `pairwise: false`, or merge some of them."
        raise CannotRun(f"The axis {code(axis.name)} has too many groups to plan for. {fix}")
    valued = {kind: model.variable(0, n) for kind, n in rows.items()}
    given = {kind: {group: model.variable(0, n) for group in added.groups} for kind, n in rows.items()}
    model.require({**total_of(valued.values()), added.valued: -1}, 0, 0)
    for kind in rows:
        needs.share_out(model, axis, valued[kind], given[kind].values())
    for group, variable in added.groups.items():
        model.require({**total_of(own[group] for own in given.values()), variable: -1}, 0, 0)
    for axes, cells in needs.shortfalls.items():
        if number in axes and placed.issuperset(axes):
            filling = defaultdict(list)
            for kind, own in given.items():
                for cell in product(*(own if other == number else kind[other] for other in axes)):
                    filling[cell].append(own[cell[axes.index(number)]])
            for cell, n in cells.items():
                model.require(total_of([*filling[cell], model.variable(cost=1)]), n)
    _prefer_balance(model, axis, added, total)
    values = model.minimise(min(deadline, time.monotonic() + patience), gap=_PREFERENCES).values
    values = values or model.minimise(deadline, gap=math.inf).values
    if values is None:
        return None
    found: Counter[Kind] = Counter()
    for kind, size in rows.items():
        counts = {group: values[variable] for group, variable in given[kind].items() if values[variable]}
        for groups, n in _dealt(counts, values[valued[kind]], size):
            found[*kind[:number], groups, *kind[number + 1 :]] += n
    return +found


def _prefer_balance(model: Model, axis: AxisFacts, added: Added, total: int) -> None:
    """Towards the targets, or towards groups of equal size; and no more groups for a row than it needs."""
    weight = _PREFERENCES / (3 * total * len(added.groups))
    for group, variable in added.groups.items():
        share = axis.targets.get(group, 100 / len(added.groups)) / 100
        wanted = min(total, max(0, share * (axis.valued + total) - axis.counts[group]))
        model.require({variable: 1, model.variable(cost=weight, whole=False): 1}, wanted)
        if axis.multi or axis.stray:
            model.require({variable: -1, model.variable(cost=weight / 2 if axis.targets else 2 * weight): 1}, 0)


def _dealt(counts: Mapping[str, int], valued: int, size: int) -> Iterator[tuple[tuple[str, ...], int]]:
    """Deals the groups round the first `valued` rows, like cards."""
    starts = dict(zip(counts, accumulate(counts.values(), initial=0), strict=False))
    cuts = sorted({0, valued, *((starts[group] + n) % valued for group, n in counts.items())})
    for first, end in pairwise(cuts):
        yield tuple(group for group, n in counts.items() if (first - starts[group]) % valued < n), end - first
    yield (), size - valued
