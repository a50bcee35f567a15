from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code

_EXACT = (
    "Remove the text from the training files, or replace the row if a model was trained on it. In `.govbot.yml`, "
    "`existing_gaps: warn` makes a warning of a leak that the base has too, and a waiver lifts any leak."
)
_NEAR = "Compare the two texts. If one is a copy of the other, remove it from the training files or replace the row."


def check(case: Case) -> Iterator[Finding]:
    for leak in case.trust.leaks:
        where = f"the held-out files, {'at' if leak.rows.rows == 1 else 'the first at'} {code(leak.found_in)}"
        if leak.kind == "near":
            yield RULE.fault_finding("warning", leak.rows, f"a text that is nearly in {where}", _NEAR)
        else:
            existing = leak.kind == "existing"
            yield RULE.fault_finding("error", leak.rows, f"a text that is in {where}", _EXACT, existing=existing)


RULE = Rule(
    id="contamination",
    checks={Case: check},
    order=290,
    summary="No row's text is in the files that the dataset is held out from.",
    finds=(("a row's text is in `held_out_from`", "error"), ("it nearly is", "warning")),
    example="A batch of support tickets is added to `training/`, and 25 of them are already test rows.",
    remedy="Remove the text from the training files; if a model was already trained on it, replace the row. "
    "With `existing_gaps: warn`, a leak that the base has too only warns. Or add a waiver.",
    spares_existing_gaps=True,
    rerun_on="rows",
)
