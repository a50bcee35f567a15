from collections.abc import Iterator

from msgspec.structs import replace

from govbot_rules.case import Case
from govbot_rules.checks._faults import fault_finding
from govbot_rules.findings import Finding, Rule
from govbot_rules.text import code, count, some

RULE = Rule(
    id="duplicate-rows",
    summary="No two rows have the same text.",
    finds=(("rows share a text; says so when their labels conflict", "warning"),),
    example="“Where is my card?” is labelled `card_arrival` in one row, and “where is my card” `lost_card` in another.",
    remedy="Keep one row for each text, with the right label. If the rows differ in a field that matters, add it "
    "to `text` in `dataset.yml`.",
)


def check(case: Case) -> Iterator[Finding]:
    trust = case.facts.trust
    if trust and trust.copies:
        found = fault_finding(RULE, "warning", trust.copies, "the text of an earlier row", RULE.remedy, existing=False)
        if conflicts := trust.conflicts:
            ids = some(map(code, conflicts.ids), 3, conflicts.rows)
            texts = count(conflicts.rows, "text has", "texts have")
            found = replace(found, message=f"{found.message} {texts} conflicting labels ({ids}).")
        yield found
