from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, percent
from govbot_rules.core.thresholds import reaches

_SATURATED = 0.98


def check(case: Case) -> Iterator[Finding]:
    report = case.slice_report
    if report is None:
        return
    for name, value in report.aggregate.items():
        metric = case.policy.metrics[name]
        if metric.better == "higher" and metric.has_thresholds and reaches(value, _SATURATED):
            message = (
                f"{code(name)} is {percent(value)} overall{' in the stale results' if report.stale else ''}. "
                f"At {_SATURATED:.0%} or more, the dataset no longer tells models apart."
            )
            yield RULE.finding("notice", message, RULE.remedy, path=case.facts.results.path, lowered=report.stale)


RULE = Rule(
    id="saturation",
    checks={Case: check},
    order=320,
    summary="The dataset is still hard enough to tell models apart.",
    finds=((f"the aggregate of a higher-is-better metric that has thresholds is {_SATURATED:.0%} or more", "notice"),),
    example="`label_accuracy` is 99%, so a better model could not score noticeably higher.",
    remedy="Add harder rows, such as those that the model gets wrong in use.",
    judges_results=True,
)
