from collections.abc import Iterator

from govbot_rules.analysis.comparison import inflations
from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.config.policy import Metric
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, percent
from govbot_rules.facts.baseline import UNSCORED, Touched
from govbot_rules.facts.scores import MetricScores

_REVIEW = "Check that each row was changed for a fault of its own, and not because the model fails it."
_SCORE_THEM = "Evaluate every row, and keep each result, failures included. Or add a waiver to `.govbot.yml`."


def check(case: Case) -> Iterator[Finding]:
    baseline = case.facts.baseline
    if not (baseline and case.base_profile and case.profile):
        return
    for name, touched, cleared in inflations(baseline, case.base_profile, case.profile, case.policy):
        message = _describe(name, case.policy.metrics[name], baseline.scores.metrics[name], touched)
        fix = RULE.remedy if cleared else _REVIEW
        if UNSCORED in touched.verbs:
            fix = _SCORE_THEM if len(touched.verbs) == 1 else f"{fix} Evaluate the unscored rows."
        if not cleared:
            yield RULE.finding("warning", message, fix, subject=name)
        for flag in cleared:
            group = f"{flag.axis}={flag.value}"
            effect = f"That alone clears the failing flag of {code(group)}, which was {flag.reason}."
            yield RULE.finding("error", f"{message} {effect}", fix, subject=f"{group}:{name}")


def _describe(name: str, metric: Metric, scores: MetricScores, touched: Touched) -> str:
    assert scores.overall.sums
    sums, others = touched.sums, scores.overall.sums - touched.sums
    rows, mean, rest = f"{sums.n:,} {' or '.join(touched.verbs)} rows", sums.total / sums.n, others.total / others.n
    if scores.graded:
        return f"In the base's results, the {rows} had {code(name)} {percent(mean)}, and the others {percent(rest)}."
    failures, share = (sums.n - sums.total, 1 - rest) if metric.better == "higher" else (sums.total, rest)
    return (
        f"{round(failures):,} of the {rows} were failures of {code(name)} in the base's results, "
        f"against {percent(share)} of the others."
    )


RULE = Rule(
    id="score-inflation",
    checks={Case: check},
    order=171,
    summary="A change does not raise a score by taking away the rows that the model fails.",
    finds=(
        (
            "three or more rows that are removed, edited, regrouped or left unscored were worse than the others in "
            "the base's results, beyond chance",
            "warning",
        ),
        ("and, by the base's results alone, removing, moving or not scoring them clears a failing flag", "error"),
    ),
    example="A change deletes the 22 rows that the model fails, and the score goes from 95% to 100%.",
    remedy="Put the rows back as they were. If they really are wrong, add a waiver to `.govbot.yml` that says why.",
    judges_results=True,
)
