"""Edits that look like a tool's accident."""

from collections.abc import Iterator

from govbot_rules.analysis.bump import describe_damage, describe_exchange
from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, count


def check(case: Case) -> Iterator[Finding]:
    diff = case.facts.diff
    for damage in diff.damage if diff else ():
        if damage.harm == "swallowed":
            yield RULE.finding(
                "error",
                f"Two stray quotes have put {count(damage.rows, 'row')} inside the cell {code(damage.field)} "
                f"at {code(damage.place)}.",
                "Put quotes around each of the two cells, and write a quote inside one twice. "
                "If it is all one cell, start each of its later lines with a space.",
                subject=damage.field,
            )
        else:
            message = f"The field {describe_damage(damage)}, as at {code(damage.place)}."
            yield RULE.finding("warning", message, RULE.remedy, subject=damage.field)
    if diff and (files := diff.media.exchanged):
        yield RULE.finding("warning", f"The content of {describe_exchange(files)}.", RULE.remedy, subject=files[0])
    faults = case.facts.merge_faults
    for path in faults.marked:
        message = f"{code(path)} has gained a merge conflict's markers."
        yield RULE.finding("warning", message, "Resolve the conflict.", subject=path, path=path)
    if faults.undoing:
        yield RULE.finding(
            "warning",
            f"The merge {code(faults.undoing[:7])} kept only this branch's rows, so the change undoes edits "
            "that the base branch has released.",
            "Restore those rows, which `govbot diff` shows among yours. `govbot fix` can resolve such conflicts.",
        )


RULE = Rule(
    id="damaged-values",
    checks={Case: check},
    summary="Edited values look like corrections, and not like a tool's accident.",
    finds=(
        ("a value that an encoding or a spreadsheet garbled, or a text that is cut off within a word", "warning"),
        ("over 10 rows in which a field is moved, swapped, reordered, shortened, emptied or replaced", "warning"),
        ("files that rows exchange, three values that become one filler, or ids that hide a removal", "warning"),
        ("a row of the base that stray quotes have put inside a cell of a table", "error"),
        ("a merge that dropped the base branch's edits of rows, or left its markers in a text file", "warning"),
    ),
    example="A spreadsheet sorts one column without the others.",
    remedy="Look at the rows with `govbot diff`. Restore them, or if the edits are meant, say so in the changelog.",
)
