from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code


def check(case: Case) -> Iterator[Finding]:
    tag, head = case.facts.tag, case.facts.head
    if tag and head and tag.fingerprint != case.facts.fingerprint:
        message = f"The tag {code(tag.name)} is at {code(tag.commit[:8])}, where the rows differ from these."
        yield RULE.finding("error", message, RULE.remedy, subject=tag.name, path=case.card_path)


RULE = Rule(
    id="release-tag",
    checks={Case: check},
    order=245,
    summary="The current version has the rows that its tag has. Only `govbot audit` checks this.",
    finds=(("the tag of the card's version is at other rows", "error"),),
    example="Rows were pushed to the default branch with no new version, after `golden-v0.3.0` was tagged.",
    remedy="Give these rows a new version in the card. If the tag itself is wrong, delete it and run `govbot tag`.",
)
