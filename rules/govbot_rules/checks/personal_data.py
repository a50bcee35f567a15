from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding


def check(case: Case) -> Iterator[Finding]:
    for kind, rows in case.trust.personal.items():
        what = f"{'an' if kind[0] in 'eI' else 'a'} {kind}"
        yield RULE.fault_finding("warning", rows, what, RULE.remedy)


RULE = Rule(
    id="personal-data",
    checks={Case: check},
    order=310,
    summary="No added or edited row holds a person's contact, bank or identity details.",
    finds=(
        (
            "an added or edited row holds an e-mail address, phone number, IBAN, card number "
            "or Turkish identity number",
            "warning",
        ),
    ),
    example="A transcript was copied from production with the caller's phone number in it.",
    remedy="Replace it with a placeholder, and rewrite the commits that hold it, since git keeps them. "
    "If it is made up, add a waiver to `.govbot.yml`.",
)
