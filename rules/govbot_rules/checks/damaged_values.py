"""Edits that look like a tool's accident."""

from collections.abc import Iterator

from govbot_rules.analysis.bump import describe_damage
from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code


def check(case: Case) -> Iterator[Finding]:
    for damage in case.facts.diff.damage if case.facts.diff else ():
        message = f"The field {describe_damage(damage)}, as at {code(damage.place)}."
        yield RULE.finding("warning", message, RULE.remedy, subject=damage.field)


RULE = Rule(
    id="damaged-values",
    checks={Case: check},
    summary="Edited values look like corrections, and not like a tool's accident.",
    finds=(
        ("a value that an encoding or a spreadsheet garbled, or a text that is cut off within a word", "warning"),
        ("over 10 rows in which a field is moved, swapped, reordered, shortened, emptied or replaced", "warning"),
    ),
    example="A spreadsheet sorts one column without the others.",
    remedy="Look at the rows with `govbot diff`. Restore them, or if the edits are meant, say so in the changelog.",
)
