from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code

_EXACT = (
    "Remove the text from the training files, or replace the row if a model was trained on it. In `.govbot.yml`, "
    "`existing_gaps: warn` makes a warning of a leak that the base has too, and a waiver lifts any leak."
)
_BETWEEN_SPLITS = (
    "Keep each example in one split: leave these rows out, or remove them from the other one. If the overlap is meant, "
    "add a waiver to `.govbot.yml`."
)
_NEAR = "Compare the two texts. If one is a copy of the other, remove it from the training files or replace the row."


def check(case: Case) -> Iterator[Finding]:
    for (part, other), rows in case.trust.new_split_leaks.items():
        defect = f"a text or file that this change puts in {code(part)} although {code(other)} has it"
        yield RULE.fault_finding("error", rows, defect, _BETWEEN_SPLITS)
    for padded in case.trust.padded_leaks:
        defect = (
            f"a text of {code(padded.other)} among other words, out of {padded.new_rows:,} that this change puts in "
            f"{code(padded.split)}, which is too many for chance"
        )
        yield RULE.fault_finding("error", padded.rows, defect, _BETWEEN_SPLITS)
    for leak in case.trust.leaks:
        where = f"the held-out files, {'at' if leak.rows.rows == 1 else 'the first at'} {code(leak.found_in)}"
        if leak.upstream:
            yield RULE.fault_finding(
                "error", leak.rows, f"a text that the base branch added, and is in {where}", _EXACT
            )
        elif leak.kind == "near":
            yield RULE.fault_finding("warning", leak.rows, f"a text that is nearly in {where}", _NEAR)
        else:
            existing = leak.kind == "existing"
            yield RULE.fault_finding("error", leak.rows, f"a text that is in {where}", _EXACT, existing=existing)


RULE = Rule(
    id="contamination",
    checks={Case: check},
    order=290,
    summary="No row's text is in the files that the dataset is held out from, or leaks between its splits.",
    finds=(
        ("a row's text is in `held_out_from`", "error"),
        ("it nearly is", "warning"),
        ("the change puts the `text` of an evaluation part in a training part, or the reverse", "error"),
        ("it does so with more words around the texts, far more often than the base's rows show", "error"),
    ),
    example="A batch of support tickets is added to `training/`, and 25 of them are already test rows.",
    remedy="Remove the text from the training files; if a model was already trained on it, replace the row. "
    "With `existing_gaps: warn`, a leak that the base has too only warns. Or add a waiver.",
    spares_existing_gaps=True,
    rerun_on="rows",
)
