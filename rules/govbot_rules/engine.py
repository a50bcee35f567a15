"""Runs the rules, and applies the policy's levels and waivers to what they find."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from fnmatch import fnmatchcase

from msgspec.structs import replace

from govbot_rules.analysis.ranking import worst_slices
from govbot_rules.case import Case
from govbot_rules.checks import module_of
from govbot_rules.config.policy import RULE_IDS, Policy, Reviews, Waiver
from govbot_rules.core.bump_table import Bump
from govbot_rules.core.findings import UNWAIVABLE, Finding
from govbot_rules.core.text import code, fold
from govbot_rules.report import Approvals, DatasetReport, FieldChanges, RowCounts, Versions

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


def approvals_needed(reviews: Reviews, level: Bump) -> Approvals:
    needed, seats = reviews.quorum(level)
    return Approvals(needed=needed, seats={seat: reviews.roles[seat] for seat in seats})


def summarise(case: Case, approvals: Approvals | None) -> DatasetReport:
    facts, profile, base, trust = case.facts, case.profile, case.facts.base, case.facts.trust
    axes = profile.axes.values() if profile else ()
    return DatasetReport(
        name=facts.name,
        path=facts.folder or ".",
        compared_with=base.folder or "." if base and base.folder != facts.folder else None,
        version=Versions(base.number if base else None, facts.head.number if facts.head else None),
        bump=case.bump,
        rows=_rows(case),
        unread=version.unread if (version := facts.head or base) else (),
        fields=_fields(case),
        manifest_changes=facts.manifest_changes,
        representation=case.groups,
        without_value={
            axis.name: profile.rows - axis.valued for axis in axes if profile and axis.valued < profile.rows
        },
        pairwise=case.cells or (),
        worst_slices=worst_slices(case.slice_report, case.groups, case.policy),
        results_from=facts.results.origin if case.slice_report else None,
        slice_report=case.slice_report,
        agreement=trust.agreement if trust else (),
        overlap=trust.overlap if trust else None,
        approvals=approvals,
    )


def _rows(case: Case) -> RowCounts:
    facts, diff = case.facts, case.facts.diff
    base, head = (0 if own is None else own.profile.rows if own.profile else None for own in (facts.base, facts.head))
    if diff:
        return RowCounts(base=base, head=head, added=diff.added, removed=diff.removed, modified=diff.modified)
    if facts.base is None or facts.head is None:
        return RowCounts(base=base, head=head, added=head, removed=base, modified=0)
    return RowCounts(base=base, head=head, added=None, removed=None, modified=None)


def _fields(case: Case) -> FieldChanges:
    parts = case.facts.diff.parts if case.facts.diff else ()
    modified: Counter[str] = Counter()
    for part in parts:
        modified.update(part.fields_modified)
    return FieldChanges(
        added=tuple(sorted({name for part in parts for name in part.fields_added})),
        removed=tuple(sorted({name for part in parts for name in part.fields_removed})),
        modified=dict(modified.most_common()),
    )
