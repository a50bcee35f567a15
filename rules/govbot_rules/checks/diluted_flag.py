from collections.abc import Iterator

from govbot_rules.analysis.comparison import diluted_flags
from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code


def check(case: Case) -> Iterator[Finding]:
    baseline, scores = case.facts.baseline, case.facts.results.scores
    if not (baseline and scores and case.base_profile and case.profile):
        return
    for flag in diluted_flags(baseline, case.base_profile, case.profile, scores, case.policy):
        group = f"{flag.axis}={flag.value}"
        message = (
            f"Only the added rows clear the base's failing flag of {code(group)}. "
            f"On the other rows, its {code(flag.metric)} is still {flag.reason}."
        )
        yield RULE.finding("warning", message, RULE.remedy, subject=f"{group}:{flag.metric}")


RULE = Rule(
    id="diluted-flag",
    checks={Case: check},
    order=173,
    summary="A slice does not stop failing just because easy rows were added.",
    finds=(("a slice fails in the base's results, and in the head's too but for three or more added rows", "warning"),),
    example="`region=west` scores 60% on its 40 rows. A change adds 200 trivial ones, and it scores 93%.",
    remedy="Check that the added rows are as hard as the others. If they are, the flag may have been chance.",
    judges_results=True,
)
