"""Runs the rules, and applies the policy's levels and waivers to what they find."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from fnmatch import fnmatchcase

from msgspec.structs import replace

from govbot_rules.case import Case
from govbot_rules.checks import module_of
from govbot_rules.findings import UNWAIVABLE, Finding
from govbot_rules.policy import RULE_IDS, Policy, Waiver
from govbot_rules.text import code, fold

# These look beyond one dataset's facts, and are called by whoever has what they need.
_OTHERS = {
    "ungoverned-file",
    "approvals",
    "codeowners-coverage",
    "codeowners-approval",
    "policy-change",
    "waiver-expired",
}
# These judge counts of rows, of which a dataset that is all unread data has none.
_COUNTING = {"representation", "minimums", "pairwise-minimum"}


def findings_of(case: Case) -> Iterator[Finding]:
    """A removed dataset gets only the review rules."""
    # A change that leaves no readable row, where there were some, still answers for the gaps.
    had_rows = case.base_profile and case.base_profile.rows
    skipped = _OTHERS | _COUNTING if case.facts.head and case.facts.head.is_unread and not had_rows else _OTHERS
    for rule in RULE_IDS if case.facts.head else ():
        if rule not in skipped:
            yield from module_of(rule).check(case)


def settle(
    findings: Iterable[Finding], policy: Policy, names: Sequence[str], today: date, folder: str | None = None
) -> Iterator[Finding]:
    """`names` are the dataset's name, then any other that a waiver may know it by; none outside a dataset."""
    waivers = [waiver for waiver in policy.waivers if waiver.expires >= today and covers(waiver, names)]
    dataset, place = (names[0], folder or ".") if names else (None, None)
    for finding in findings:
        level, message = finding.level, finding.message
        chosen = policy.rules.get(finding.rule)
        if chosen == "off":
            continue
        if chosen and not finding.lowered:
            level = chosen
        if waivers and (waiver := next((waiver for waiver in waivers if _waives(waiver, finding)), None)):
            level, message = "notice", f"{message} Waived until {waiver.expires}: {code(waiver.reason.strip())}"
        yield replace(finding, level=level, message=message, dataset=dataset, folder=place)


def covers(waiver: Waiver, names: Sequence[str]) -> bool:
    return waiver.dataset is None or any(_fits(waiver.dataset, name) for name in names or [""])


def _waives(waiver: Waiver, finding: Finding) -> bool:
    if waiver.rule not in (finding.rule, finding.cause) or finding.rule in UNWAIVABLE:
        return False
    return waiver.subject is None or _fits(fold(waiver.subject), fold(finding.subject or finding.path or ""))


def _fits(pattern: str, text: str) -> bool:
    return pattern == text or fnmatchcase(text, pattern)
