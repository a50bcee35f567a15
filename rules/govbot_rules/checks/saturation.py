from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.core.findings import Finding, Rule
from govbot_rules.core.text import code, figure
from govbot_rules.core.thresholds import reaches

_SATURATED = 0.98

RULE = Rule(
    id="saturation",
    summary="The dataset is still hard enough to tell models apart.",
    finds=((f"the aggregate of a higher-is-better metric that has thresholds is {_SATURATED} or more", "notice"),),
    example="`label_accuracy` is 0.99, so a better model could not score noticeably higher.",
    remedy="Add harder rows, such as those that the model gets wrong in use.",
)


def check(case: Case) -> Iterator[Finding]:
    report = case.slice_report
    if report is None:
        return
    for name, value in report.aggregate.items():
        metric = case.policy.metrics[name]
        if metric.better == "higher" and metric.has_thresholds and reaches(value, _SATURATED):
            message = (
                f"{code(name)} is {figure(value, 3)} overall{' in the stale results' if report.stale else ''}. "
                f"At {_SATURATED} or more, the dataset no longer tells models apart."
            )
            yield RULE.finding("notice", message, RULE.remedy, path=case.facts.results.path, lowered=report.stale)
