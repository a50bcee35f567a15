from collections.abc import Iterator

from govbot_rules.analysis.slices import gap
from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, percent
from govbot_rules.core.thresholds import exceeds


def check(case: Case) -> Iterator[Finding]:
    report = case.slice_report
    if report is None:
        return
    by_slice = [(f"{scores.axis}={scores.value}", scores.metrics) for scores in report.slices]
    for name, metrics in ("", report.aggregate), *by_slice:
        for metric, value in metrics.items():
            limit = case.policy.metrics[metric].limit
            if limit is not None and exceeds(gap(case.policy.metrics[metric], value, limit), 0):
                yield RULE.finding(
                    "warning",
                    f"{code(metric)} {f'for {code(name)}' if name else 'overall'} is {percent(value)}; "
                    f"the limit is {percent(limit)}.",
                    "Improve the model there, or change the metric's `limit` in `.govbot.yml`.",
                    subject=f"{name}:{metric}" if name else None,
                    path=case.facts.results.path,
                    lowered=report.stale,
                )


RULE = Rule(
    id="slice-limit",
    checks={Case: check},
    order=180,
    summary="No slice, and not the aggregate, is worse than a metric's `limit`.",
    finds=(("a slice or the aggregate is worse than the metric's `limit`", "warning"),),
    example="`direction_accuracy` is 80% for `region=East`, and its limit is 85% (`limit: 0.85`).",
    remedy="Improve the model there, or change the metric's `limit`.",
    headline="{n} scores are past their metric's limit.",
    judges_results=True,
)
