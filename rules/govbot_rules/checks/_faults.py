"""The finding for rows that share a defect."""

from govbot_rules.checks import EXISTING
from govbot_rules.core.findings import Finding, Level, Rule
from govbot_rules.core.text import code, count, some
from govbot_rules.facts.dataset import Fault


def fault_finding(
    rule: Rule, level: Level, fault: Fault, what: str, fix: str, *, existing: bool, subject: str | None = None
) -> Finding:
    """`what` follows "3 rows with"."""
    ids = f" ({some(map(code, fault.ids), 3, fault.rows)})" if fault.ids else ""
    message = f"{count(fault.rows, 'row')} with {what}{ids}.{EXISTING if existing else ''}"
    place = fault.first
    return rule.finding(level, message, fix, subject=subject, path=place.path, line=place.line, lowered=existing)
