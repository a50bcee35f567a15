"""Narrows the gap between the lower bound and the best plan, until it closes or time runs out."""

import time
from collections import Counter

from govbot.base.errors import CannotRun
from govbot.commands.plan.axis_by_axis import attempts
from govbot.commands.plan.constraints import MAX_ROWS, Combination, Constraints
from govbot.commands.plan.exact import is_small, solve_exactly
from govbot.commands.plan.solver import Model
from govbot_rules.core.text import code, figure

_MAX_TOP_UPS = 50
_REMEDY = "Raise `representation.warn`, change the targets, or remove rows."


def search(constraints: Constraints, seconds: float) -> tuple[Counter[Combination], int]:
    """The smallest set of rows found, and a lower bound on the size of any plan."""
    deadline = time.monotonic() + seconds
    totals = _lowest_total(constraints, 0, deadline)
    if totals is None:
        raise _explain_no_plan(constraints, deadline) or _out_of_time(seconds)
    bound, axis_seconds = totals[0], seconds / (8 * len(constraints.axes) + 8)
    best = _first_plan(constraints, deadline, axis_seconds)
    if best and not is_small(constraints):
        best = _shrink(constraints, best, bound, deadline, 3 * axis_seconds)
    if (best is None or best.total() > bound) and time.monotonic() < deadline:
        better, proven = solve_exactly(constraints, bound, best.total() - 1 if best else MAX_ROWS, deadline)
        best = better or best
        if proven and not best:
            raise CannotRun(f"No plan exists: the cells' minimum and the targets contradict each other. {_REMEDY}")
        bound = best.total() if best and proven else bound
    if not best:
        raise _out_of_time(seconds)
    return best, bound


def _first_plan(constraints: Constraints, deadline: float, axis_seconds: float) -> Counter[Combination] | None:
    """Builds as many rows as the bound allows, then plans again for whatever their cells still lack."""
    plan: Counter[Combination] = Counter()
    for _ in range(_MAX_TOP_UPS):
        totals = _lowest_total(constraints, 0, deadline)
        attempt = totals and next(attempts(constraints, *totals, deadline, axis_seconds), None)
        if not attempt:
            break
        plan += attempt[0]
        if not attempt[1]:
            return plan
        constraints = constraints.after(attempt[0])
    return None


def _shrink(
    constraints: Constraints, best: Counter[Combination], bound: int, deadline: float, axis_seconds: float
) -> Counter[Combination]:
    """A smaller plan than `best`, if bisecting between it and the bound finds one. A miss proves nothing."""
    low = wanted = bound
    while low < best.total() and (now := time.monotonic()) < deadline:
        totals, until = (
            _lowest_total(constraints, wanted, deadline),
            min(deadline, now + max((deadline - now) / 2, 4 * axis_seconds)),
        )
        tries = attempts(constraints, *totals, until, axis_seconds) if totals and totals[0] < best.total() else ()
        if found := next((rows for rows, lacking in tries if not lacking), None):
            best = found
        else:
            low = wanted + 1
        wanted = (low + best.total()) // 2
    return best


def _lowest_total(constraints: Constraints, at_least: int, deadline: float) -> tuple[int, list[int]] | None:
    """The fewest rows that satisfy each axis separately, and for each axis 1 if it is to meet `minimums.group`."""
    model = Model()
    total, full, _ = constraints.constrain(model, at_least, MAX_ROWS)
    values, proven = model.minimise(deadline)
    return (values[total], [values[variable] for variable in full]) if values and proven else None


def _explain_no_plan(constraints: Constraints, deadline: float) -> CannotRun | None:
    """The error that names the axis whose targets cannot be met. None if the search only ran out of time."""
    within = f"within {figure(constraints.tolerance)} points"
    for number, axis in enumerate(constraints.axes):
        model = Model()
        constraints.constrain_axis(model, number, model.variable(0, MAX_ROWS, cost=1), model.variable(0, 0))
        if model.minimise(deadline) == (None, True):
            unwanted = [group for group, target in axis.targets.items() if not target and axis.counts[group]]
            cause = (
                f"{code(unwanted[0])} has rows, and a target of 0"
                if unwanted
                else f"they sum to {figure(sum(axis.targets.values()))}"
            )
            return CannotRun(
                f"No plan exists: adding up to {MAX_ROWS:,} rows cannot bring {code(axis.name)} {within} of its "
                f"targets ({cause}). {_REMEDY}"
            )
    if time.monotonic() < deadline:
        return CannotRun(f"No plan exists: no total up to {MAX_ROWS:,} rows is {within} on every axis. {_REMEDY}")
    return None


def _out_of_time(seconds: float) -> CannotRun:
    return CannotRun(f"No plan was found in {figure(seconds)} s. Raise `--time-limit`.")
