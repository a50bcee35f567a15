"""Narrows the gap between the lower bound and the best plan, until it closes or time runs out."""

import time
from collections import Counter

from govbot.base.errors import CannotRun
from govbot.commands.plan.axis_by_axis import attempts
from govbot.commands.plan.constraints import MOST_ROWS, Constraints, Kind
from govbot.commands.plan.exact import fewest, is_small
from govbot.commands.plan.solver import Model
from govbot_rules.core.text import code, figure

_TOP_UPS = 50
_WAYS_OUT = "Raise `representation.warn`, change the targets, or remove rows."


class NoPlan(CannotRun):
    """It is proven that adding rows cannot meet the policy."""


def search(needs: Constraints, seconds: float) -> tuple[Counter[Kind], int]:
    """The best rows found, and a total that no plan can be below."""
    deadline = time.monotonic() + seconds
    totals = _totals(needs, 0, deadline)
    if totals is None:
        raise _why_not(needs, deadline) or _out_of_time(seconds)
    bound, patience = totals[0], seconds / (8 * len(needs.axes) + 8)
    best = _first_plan(needs, deadline, patience)
    if best and not is_small(needs):
        best = _shrunk(needs, best, bound, deadline, 3 * patience)
    if (best is None or best.total() > bound) and time.monotonic() < deadline:
        better, proven = fewest(needs, bound, best.total() - 1 if best else MOST_ROWS, deadline)
        best = better or best
        if proven and not best:
            raise NoPlan(f"No plan exists: the cells' minimum and the targets contradict each other. {_WAYS_OUT}")
        bound = best.total() if best and proven else bound
    if not best:
        raise _out_of_time(seconds)
    return best, bound


def _first_plan(needs: Constraints, deadline: float, patience: float) -> Counter[Kind] | None:
    """Builds as many rows as the bound allows, then plans again for whatever their cells still lack."""
    plan: Counter[Kind] = Counter()
    for _ in range(_TOP_UPS):
        totals = _totals(needs, 0, deadline)
        attempt = totals and next(attempts(needs, *totals, deadline, patience), None)
        if not attempt:
            break
        plan += attempt[0]
        if not attempt[1]:
            return plan
        needs = needs.after(attempt[0])
    return None


def _shrunk(needs: Constraints, best: Counter[Kind], bound: int, deadline: float, patience: float) -> Counter[Kind]:
    """Tries the bound, then halves the range. Not finding rows for a total proves nothing, so the bound stays."""
    low = wanted = bound
    while low < best.total() and (now := time.monotonic()) < deadline:
        totals, until = _totals(needs, wanted, deadline), min(deadline, now + max((deadline - now) / 2, 4 * patience))
        tries = attempts(needs, *totals, until, patience) if totals and totals[0] < best.total() else ()
        if found := next((rows for rows, lacking in tries if not lacking), None):
            best = found
        else:
            low = wanted + 1
        wanted = (low + best.total()) // 2
    return best


def _totals(needs: Constraints, at_least: int, deadline: float) -> tuple[int, list[int]] | None:
    """The lowest total that each axis allows by itself, and which axes are to reach `minimums.group`."""
    model = Model()
    total, full, _ = needs.constrain(model, at_least, MOST_ROWS)
    values, proven = model.minimise(deadline)
    return (values[total], [values[own] for own in full]) if values and proven else None


def _why_not(needs: Constraints, deadline: float) -> NoPlan | None:
    within = f"within {figure(needs.tolerance)} points"
    for number, axis in enumerate(needs.axes):
        model = Model()
        needs.constrain_axis(model, number, model.variable(0, MOST_ROWS, cost=1), model.variable(0, 0))
        if model.minimise(deadline) == (None, True):
            unwanted = [group for group, target in axis.targets.items() if not target and axis.counts[group]]
            cause = (
                f"{code(unwanted[0])} has rows, and a target of 0"
                if unwanted
                else f"they sum to {figure(sum(axis.targets.values()))}"
            )
            return NoPlan(
                f"No plan exists: no {MOST_ROWS:,} rows or fewer bring {code(axis.name)} {within} of its targets "
                f"({cause}). {_WAYS_OUT}"
            )
    if time.monotonic() < deadline:
        return NoPlan(f"No plan exists: no total up to {MOST_ROWS:,} rows is {within} on every axis. {_WAYS_OUT}")
    return None


def _out_of_time(seconds: float) -> CannotRun:
    return CannotRun(f"No plan was found in {figure(seconds)} s. Raise `--time-limit`.")
