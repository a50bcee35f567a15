import re
from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.facts.cards import Entry, says_something


def check(case: Case) -> Iterator[Finding]:
    bump, number = case.bump, case.facts.pull_request
    if bump.required == "none" and bump.declared in (None, "none"):
        return
    if case.facts.head and case.facts.head.has_unreadable_card:
        return
    version = case.card and case.card.version
    complete = [entry for entry in case.new_entries if _is_dated(entry) and says_something(entry.summary)]
    if not complete:
        fix = (
            f"Run `govbot fix`, or add `- v{bump.next_version or version} (YYYY-MM-DD): what changed` to the changelog."
        )
        if case.new_entries:
            entry = case.new_entries[0]
            message = f"The entry for {version} has no {'summary' if _is_dated(entry) else 'date that can be read'}."
            yield RULE.finding("error", message, fix, path=entry.place.path, line=entry.place.line)
        else:
            section = case.card and case.card.sections.get("changelog")
            message = f"The changelog has no new entry for {bump.next_version or version}."
            yield RULE.finding("error", message, fix, path=case.card_path, line=section.line if section else None)
    elif number and not any(links(entry, number) for entry in complete):
        place, fix = complete[0].place, f"Run `govbot fix --pr {number}`, or add `(#{number})` to it."
        yield RULE.finding(
            "warning", "The entry does not link this pull request.", fix, path=place.path, line=place.line
        )


def _is_dated(entry: Entry) -> bool:
    return bool(entry.day or entry.is_changeset)


def links(entry: Entry, number: int) -> bool:
    """Whether the entry links the pull request with this number."""
    return re.search(rf"(#|/pull/|GH-){number}(?!\d)", entry.summary) is not None


RULE = Rule(
    id="changelog-entry",
    checks={Case: check},
    order=70,
    summary="A new version has a changelog entry with a date and a summary.",
    finds=(
        (
            "a bump is required or declared, and no new or reworded entry has the head's version, a date and a summary",
            "error",
        ),
        ("the pull request is known, and the entry does not link it", "warning"),
    ),
    example="The version goes to 0.4.0, and the changelog still ends at 0.3.0.",
    remedy="`govbot fix --pr N` writes `- v0.4.0 (2027-01-15): what changed (#N)`, from the diff.",
)
