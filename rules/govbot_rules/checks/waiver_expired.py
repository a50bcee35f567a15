from collections.abc import Iterator

from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.places import POLICY_FILE
from govbot_rules.core.text import code
from govbot_rules.facts.repository import RepositoryFacts


def check(facts: RepositoryFacts) -> Iterator[Finding]:
    for waiver in facts.expired_waivers:
        about = "".join(f" for {code(name)}" for name in (waiver.subject, waiver.dataset) if name)
        message = f"The waiver of {code(waiver.rule)}{about} expired on {waiver.expires}."
        yield RULE.finding("warning", message, "Remove it, or give it a new day and reason.", path=POLICY_FILE)


RULE = Rule(
    id="waiver-expired",
    checks={RepositoryFacts: check},
    order=230,
    summary="No waiver is past its last day.",
    finds=(("a waiver for a dataset that is checked has expired, and so does nothing", "warning"),),
    example="A waiver of `pairwise-minimum` has `expires: 2026-06-30`, and it is July.",
    remedy="Remove the waiver, or give it a new day and reason.",
)
