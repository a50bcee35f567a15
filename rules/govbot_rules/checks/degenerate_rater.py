from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code
from govbot_rules.facts.trust import STUCK_RUN


def check(case: Case) -> Iterator[Finding]:
    for run in case.trust.runs:
        message = (
            f"{code(run.rater)} rates {code(run.label)} as {code(run.answer)} for {run.rows:,} rows running, "
            f"while the others vary; {STUCK_RUN} or more suggest that it is stuck."
        )
        yield RULE.finding("warning", message, RULE.remedy, path=run.start.path, line=run.start.line)


RULE = Rule(
    id="degenerate-rater",
    checks={Case: check},
    order=270,
    summary="No machine rater is stuck on one answer.",
    finds=(
        (f"a machine rater gives one answer for {STUCK_RUN} or more rows running while the others vary", "warning"),
    ),
    example="The judge's API began to time out, and the script wrote its default, `pass`, for every later row.",
    remedy="Look for errors that were saved as a default answer, and rate those rows again. "
    "Leave a rating blank where the rater failed.",
    rerun_on="ratings and texts",
)
