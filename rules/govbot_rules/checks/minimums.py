from collections.abc import Iterator

from govbot_rules.analysis.cells import counted_groups, without_copies
from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding, FindingData
from govbot_rules.core.text import code, count, some


def check(case: Case) -> Iterator[Finding]:
    if not case.profile:
        return
    profile = without_copies(case.profile)
    limits, rows, axes = case.policy.minimums, profile.rows, profile.axes.values()
    fix = "`govbot plan` gives the fewest rows to add."
    data = FindingData(caveats=case.copies_caveat)
    if rows < limits.rows:
        yield RULE.finding(
            "warning", f"The dataset has {count(rows, 'row')}; the minimum is {limits.rows:,}.", fix, data=data
        )
    thin = [
        (axis.counts[group], axis.name, group)
        for axis in axes
        for group in counted_groups(axis)
        if axis.counts[group] < limits.group
    ]
    full, needed = len(axes) - len({axis for _, axis, _ in thin}), min(limits.axes, len(axes))
    if full < needed:
        smallest = some(
            (f"{code(f'{axis}={group}')} has {n:,}" for n, axis, group in sorted(thin)[:3]), total=len(thin)
        )
        message = (
            f"{count(full, 'axis has', 'axes have')} {count(limits.group, 'row')} in every group, "
            f"and {needed} should: {smallest}."
        )
        yield RULE.finding("warning", message, fix, data=data)


RULE = Rule(
    id="minimums",
    checks={Case: check},
    order=130,
    summary="The dataset, and the groups of enough axes, are large enough to measure.",
    finds=(
        ("fewer than `minimums.rows` rows", "warning"),
        (
            "fewer than `minimums.axes` axes (all, if there are fewer) with `minimums.group` rows in every group",
            "warning",
        ),
    ),
    example="A pilot set has 30 rows.",
    remedy="`govbot plan` gives the fewest rows to add.",
    needs_readable_rows=True,
)
