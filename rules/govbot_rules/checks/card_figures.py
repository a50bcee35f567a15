from collections.abc import Iterator

from govbot_rules.analysis.figures import (
    COLUMNS,
    figures_of,
    representation_rows,
    rows_by_group,
    shows,
    stale_rows,
    whole_number,
)
from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, figure, some
from govbot_rules.facts.cards import Card


def check(case: Case) -> Iterator[Finding]:
    head, card, profile = case.facts.head, case.card, case.profile
    if not (head and card and profile) or head.is_unread:
        return

    def finding(message: str, line: int | None, path: str = card.path) -> Finding:
        return RULE.finding(case.strict_level, message, "Run `govbot fix`.", subject=path, path=path, line=line)

    for size in head.splits:
        if size.is_stale:
            message = f"`dataset_info` gives {code(size.split)} {size.stated:,} examples, but it has {size.rows:,}."
            yield finding(message, size.place.line, size.place.path)
    examples = card.fields.get("examples")
    stated = stated_examples(card)
    if examples and examples.text and stated != profile.rows and not counts_unread_rows(case):
        said = "no number of examples" if stated is None else f"{stated:,} examples"
        yield finding(f"The card gives {said}, but the dataset has {profile.rows:,}.", examples.line)
    expected = [group for group in case.groups if group.target is not None]
    table = representation_rows(card.table, profile)
    section = card.sections.get("representation")
    if expected and not table:
        yield finding(
            "There are targets, but the card has no Representation table of six columns.",
            section.line if section else None,
        )
        return
    found, stale_lines = rows_by_group(table, profile)[0], stale_rows(table, profile, case.base_profile)
    wrong = [(row.line, f"line {row.line} is for a group that the dataset lacks") for row in stale_lines]
    for group in case.groups:
        name = code(f"{group.axis}={group.value}")
        if group.target is not None and (group.axis, group.value) not in found:
            wrong.append((table[-1].line, f"{name} has no line"))
        for row in found.get((group.axis, group.value), ()):
            cells = zip(COLUMNS, row.cells[2:], figures_of(group), strict=False)
            stale = [
                f"{column} {figure(value)}"
                for column, cell, value in cells
                if value is not None and not shows(cell, value)
            ]
            if stale:
                wrong.append((row.line, f"{name} should have {', '.join(stale)}"))
    if wrong:
        yield finding(
            f"The Representation table is out of date: {some((fault for _, fault in wrong), 2, joiner='; ')}.",
            wrong[0][0],
        )


def counts_unread_rows(case: Case) -> bool:
    """Whether Examples includes rows that govbot cannot read, so that only a person can say what it should be."""
    head, profile = case.facts.head, case.profile
    if not (head and head.unread and profile):
        return False
    before = case.base_profile.rows if case.base_profile else 0
    # If the base's card counted only readable rows, as for a CSV file beside its source workbook, so does this one.
    counted_readable_rows = stated_examples(case.base_card) == before and not case.facts.asset_changes.unread
    return head.is_unread or (
        not counted_readable_rows and (stated_examples(case.card) or 0) > max(profile.rows, before)
    )


def stated_examples(card: Card | None) -> int | None:
    return whole_number(card.fields["examples"].text) if card and "examples" in card.fields else None


RULE = Rule(
    id="card-figures",
    checks={Case: check},
    order=110,
    summary="The card's figures are those of the rows.",
    finds=(
        ("Examples or the Representation table disagrees with the rows, or there are targets and no table", "strict"),
        ("a split's `num_examples`, in Hugging Face front matter, disagrees with the rows", "strict"),
    ),
    example="Twelve rows are deleted, and the card still says `Examples: 300`.",
    remedy="`govbot fix` rewrites the figures.",
)
