from collections.abc import Iterator

from msgspec.structs import replace

from govbot_rules.case import Case
from govbot_rules.checks import Rule, examples
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, count


def check(case: Case) -> Iterator[Finding]:
    trust, diff = case.trust, case.facts.diff
    added, leaks = diff.copies if diff else None, trust.split_leaks
    for (part, other), rows in leaks.items():
        fix = "Keep each text in one split."
        found = RULE.fault_finding("warning", rows, f"the same text in {code(part)} as a row in {code(other)}", fix)
        yield replace(found, message=f"{found.message} That is a leak between splits.")
    if added:
        fix = "Remove each copy, or rewrite it as a new example. A copy counts towards no minimum, cell or target."
        defect = "the same content as another row, apart from the id or a mark such as `(1)`"
        yield RULE.fault_finding("warning", added, defect, fix)
    if diff and diff.placeholders:
        fix = "Write a real example in each, or remove it. A placeholder counts towards no minimum, cell or target."
        yield RULE.fault_finding("warning", diff.placeholders, "a placeholder such as `TODO` for a text", fix)
    if diff and diff.conflicting and not trust.conflicts:
        fix = "If a merge kept both versions of a row, make them one row with the right label."
        defect = "the same text as another row, or nearly, under another label"
        yield RULE.fault_finding("warning", diff.conflicting, defect, fix)
    reported = max(added.rows if added else 0, sum(rows.rows for rows in leaks.values()))
    if trust.copies and (trust.copies.rows > reported or trust.conflicts):
        found = RULE.fault_finding("warning", trust.copies, "the text of an earlier row", RULE.remedy)
        if conflicts := trust.conflicts:
            ids = examples(conflicts.ids, conflicts.rows)
            texts = count(conflicts.rows, "text has", "texts have")
            found = replace(found, message=f"{found.message} {texts} conflicting labels{ids}.")
        yield found


RULE = Rule(
    id="duplicate-rows",
    checks={Case: check},
    order=300,
    summary="No two rows have the same text, and no added row copies another.",
    finds=(
        ("rows share a `text`; says so when their labels conflict", "warning"),
        ("a `text` is both in a training part and in another: a leak between splits", "warning"),
        ("an added row copies another but for its id, with or without `text`; it closes no gap", "warning"),
        ("an added row's text is a placeholder, such as `TODO 3` or lorem ipsum; it closes no gap", "warning"),
        ("an added row without an id has nearly its neighbour's text under another label", "warning"),
    ),
    example="“Where is my card?” is labelled `card_arrival` in one row, and “where is my card” `lost_card` in another.",
    remedy="Keep one row for each text, with the right label. If the rows differ in a field that matters, add it "
    "to `text` in `dataset.yml`. Replace a copy with a new example.",
    rerun_on="ratings and texts",
)
