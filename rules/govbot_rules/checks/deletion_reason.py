from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.checks.card_figures import stated_examples
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, count, some
from govbot_rules.facts.cards import is_reason
from govbot_rules.facts.dataset import DatasetFacts

_BROKEN_RECORDS = 10  # a repair may drop so many records that did not parse


def check(case: Case) -> Iterator[Finding]:
    if case.facts.head and case.facts.head.has_unreadable_card:
        return
    lost = losses(case.facts)
    if lost and not any(is_reason(entry.reason) for entry in case.new_entries):
        place = case.new_entries[0].place if case.new_entries else None
        message = f"The changelog gives no reason for {some(lost, 3)}."
        fix = 'Run `govbot fix --reason "why"`, or add `Reason: why` to the new entry.'
        if placeholder := next(filter(None, (entry.reason.strip() for entry in case.new_entries)), None):
            message += f" {code(placeholder)} is only a placeholder."
            fix = "Replace it with your own words, or give those to `govbot fix --reason`."
        elif case.card and case.base_card and case.card.renumbered_entries(case.base_card):
            message += " Its entry is a released one with a new number, so that reason is for an earlier change."
            fix = 'Run `govbot fix --reason "why"`, which puts the released entry back and starts a new one.'
        yield RULE.finding(
            "error", message, fix, path=place.path if place else case.card_path, line=place.line if place else None
        )


def losses(facts: DatasetFacts) -> list[str]:
    """What the change does that needs a reason, such as "removing 3 rows"."""
    rows = [f"removing {count(facts.rows_removed, 'row')}"] if facts.rows_removed else []
    if facts.diff and facts.diff.wiped:
        rows.append(f"blanking, commenting out or overwriting the text of {count(facts.diff.wiped, 'row')}")
    if facts.diff and facts.diff.records_dropped:
        rows.append(f"removing {count(facts.diff.records_dropped, 'object')} from lists inside rows")
    if facts.diff and facts.diff.lines_cut:
        rows.append(f"cutting {count(facts.diff.lines_cut, 'line')} from Markdown bodies")
    switched_off = facts.diff.switched_off if facts.diff else {}
    rows += (f"switching {count(n, 'row')} off by {code(field)}" for field, n in switched_off.items())
    if wiped := facts.asset_changes.wiped_media:
        rows.append(f"emptying or overwriting {some(map(code, wiped), 3)}")
    elif facts.diff and facts.diff.media.lost:
        rows.append(f"replacing {count(facts.diff.media.lost, 'media file')} by another row's")
    retired = [move for move in facts.diff.moves if move.how == "retired"] if facts.diff else []
    rows += (
        f"moving {count(move.rows, 'row')} from {code(move.origin)} to {code(move.destination)}" for move in retired
    )
    if missing := _rows_lost_in_repair(facts):
        rows.append(f"having {count(missing, 'row')} fewer than the base's card states")
    return rows + [
        f"shrinking {code(change.name)} from {change.sizes[0]:,} to {change.sizes[1]:,} bytes"
        if change.how == "shrunk"
        else f"removing {code(change.name)}"
        for change in facts.asset_changes.lost
    ]


def _rows_lost_in_repair(facts: DatasetFacts) -> int:
    """Where the base's rows cannot be read, how many of those that its card counts are missing and not yet listed."""
    if not (facts.base and facts.head and facts.head.profile) or facts.base.profile:
        return 0
    missing = (stated_examples(facts.base.card) or 0) - facts.head.profile.rows - facts.rows_removed
    return missing if missing > _BROKEN_RECORDS else 0


RULE = Rule(
    id="deletion-reason",
    checks={Case: check},
    order=90,
    summary="A change that removes rows says why.",
    finds=(
        ("rows were removed, and the new entry has no text after `Reason:`, `Gerekçe:` or `Neden:`", "error"),
        ("the same, where unread data was removed or shrank, or a picture or recording was emptied or broken", "error"),
        ("the same, for `content-removed`, or a repair that leaves fewer rows than the base's card states", "error"),
        ("that text is a placeholder, such as `why`, `TODO` or `<reason>`", "error"),
    ),
    example='Twelve rows are deleted, and the entry says only "Cleaned up".',
    remedy='`govbot fix --reason "they repeat other rows"` adds yours. govbot never makes a reason up.',
)
