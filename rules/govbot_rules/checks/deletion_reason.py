from collections.abc import Iterator

from govbot_rules.cards import Entry, says_something
from govbot_rules.case import Case
from govbot_rules.findings import Finding, Rule
from govbot_rules.text import count

RULE = Rule(
    id="deletion-reason",
    summary="A change that removes rows says why.",
    finds=(("rows were removed, and the new entry has no text after `Reason:`, `Gerekçe:` or `Neden:`", "error"),),
    example='Twelve rows are deleted, and the entry says only "Cleaned up".',
    remedy='`govbot fix --reason "why they had to go"` adds it. govbot never makes a reason up.',
)


def check(case: Case) -> Iterator[Finding]:
    removed = case.facts.diff.removed if case.facts.diff else 0
    if removed and not any(map(gives_reason, case.new_entries)):
        place = case.new_entries[0].place if case.new_entries else None
        yield RULE.finding(
            "error",
            f"The changelog gives no reason for removing {count(removed, 'row')}.",
            'Run `govbot fix --reason "why"`, or add `Reason: why` to the new entry.',
            path=place.path if place else case.card_path,
            line=place.line if place else None,
        )


def gives_reason(entry: Entry) -> bool:
    return says_something(entry.reason)
