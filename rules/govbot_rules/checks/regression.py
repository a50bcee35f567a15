from collections.abc import Iterator

from govbot_rules.analysis.comparison import regressions
from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, count, figure


def check(case: Case) -> Iterator[Finding]:
    baseline = case.facts.baseline
    for metric, key, shift, threshold in regressions(baseline, case.policy) if baseline else ():
        group = "=".join(key) if key else None
        yield RULE.finding(
            "warning",
            f"{code(metric)}{f' for {code(group)}' if group else ''} is {figure(shift.points_lost, 1)} points worse "
            f"than in the base (threshold: {figure(threshold)}): of {count(shift.gains.n, 'unchanged row')}, "
            f"{shift.lost:,} score worse and {shift.gained:,} better. That is beyond chance.",
            RULE.remedy,
            subject=f"{group}:{metric}" if group else metric,
            path=case.facts.results.path,
        )


RULE = Rule(
    id="regression",
    checks={Case: check},
    order=172,
    summary="The model does no worse than in the base's results, on the rows that did not change.",
    finds=(
        (
            "the aggregate or a slice is `warn_gap` points worse than in the base (5, if unset), beyond chance",
            "warning",
        ),
    ),
    example="A new prompt takes `label_accuracy` from 95% to 52% in every slice, so that no slice is flagged.",
    remedy="Find out what changed in the model, the prompt or the grader. If the fall is accepted, add a waiver to "
    "`.govbot.yml`.",
    headline="{n} scores are worse than in the base.",
    judges_results=True,
)
