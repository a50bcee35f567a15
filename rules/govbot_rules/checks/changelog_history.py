from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import some


def check(case: Case) -> Iterator[Finding]:
    if not (case.card and case.base_card):
        return
    kept = {(entry.version, entry.day, entry.summary) for entry in case.card.entries}
    unreleased = case.card.version if case.card.version != case.base_card.version else None
    altered = [
        entry.version
        for entry in case.base_card.entries
        if (entry.version, entry.day, entry.summary) not in kept
        and entry.version != unreleased
        and not entry.is_unreleased
    ]
    if altered:
        place = next((entry.place for entry in case.card.entries if entry.version in altered), None)
        yield RULE.finding(
            "warning",
            f"The changelog's entry for {some(dict.fromkeys(altered))} was edited or removed.",
            "Restore it, and put any correction in the new entry.",
            path=place.path if place else case.card_path,
            line=place.line if place else None,
        )


RULE = Rule(
    id="changelog-history",
    checks={Case: check},
    order=80,
    summary="Earlier changelog entries stay as they were.",
    finds=(("an earlier entry was edited or removed", "warning"),),
    example="The entry for 0.2.0, which gave the reason for a deletion, is reworded.",
    remedy="Restore it, and put the correction in the new entry.",
)
