"""Runs the rules, applies the policy's levels and waivers to what they find, and summarises a dataset."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from fnmatch import fnmatchcase
from functools import partial

from msgspec import UNSET
from msgspec.structs import replace

from govbot_rules.analysis.comparison import score_comparison, with_base_score
from govbot_rules.analysis.ranking import worst_slices
from govbot_rules.case import Case
from govbot_rules.checks import Rule, registry
from govbot_rules.config.policy import Policy, Waiver
from govbot_rules.core.findings import BLOCKING, Finding, RuleId
from govbot_rules.core.text import code, fold
from govbot_rules.facts.repository import RepositoryFacts
from govbot_rules.report import Approvals, DatasetReport, FieldChanges, RowCounts, Versions
from govbot_rules.review.cases import DatasetReview, Ownership, PolicyReview


def judge(
    facts: RepositoryFacts | Ownership | DatasetReview | PolicyReview,
    policy: Policy,
    today: date,
    names: Sequence[str] = (),
    folder: str | None = None,
) -> list[Finding]:
    """The findings of every rule that judges this type of facts, after the policy's levels and waivers.

    `names` are the dataset's name, then any other that a waiver may know it by. There are none outside a dataset.
    """
    findings = (finding for rule in rules_for(type(facts)) for finding in rule.checks[type(facts)](facts))
    return list(_apply_policy(findings, policy, today, names, folder))


def judge_dataset(
    case: Case, today: date, names: Sequence[str], *, only: Collection[RuleId] = (), unchanged: bool = False
) -> list[Finding]:
    """As `judge`, for a dataset's content. `only` picks some of the rules.

    An `unchanged` dataset is checked because results were supplied for it. Only the rules that judge results can then
    block, since whoever evaluates a model did not cause its older faults.
    """
    if case.facts.head is None:
        return []
    findings: list[Finding] = []
    for rule in [registry()[rule_id] for rule_id in only] or rules_for(Case):
        if not (case.rows_are_unread and rule.needs_readable_rows):
            found = rule.checks[Case](case)
            findings += map(_as_warning, found) if unchanged and not rule.judges_results else found
    return list(_apply_policy(findings, case.policy, today, names, case.facts.folder))


def rules_for(scope: type) -> list[Rule]:
    """The rules that judge this type of facts."""
    return [rule for rule in registry().values() if scope in rule.checks]


def _as_warning(finding: Finding) -> Finding:
    return finding if finding.level == "notice" else replace(finding, level="warning", lowered=True)


def _apply_policy(
    findings: Iterable[Finding], policy: Policy, today: date, names: Sequence[str], folder: str | None
) -> Iterator[Finding]:
    """Drops what is `off`, sets the levels that `rules` chooses, makes notices of what is waived, names the dataset."""
    waivers = [waiver for waiver in policy.waivers if waiver.expires >= today and covers(waiver, names)]
    dataset, place = (names[0], folder or ".") if names else (None, None)
    for finding in findings:
        level, message, data = finding.level, finding.message, finding.data
        chosen = policy.rules.get(finding.rule)
        if chosen == "off":
            continue
        if chosen and not finding.lowered:
            level = chosen
        if waivers and (waiver := next((waiver for waiver in waivers if _waives(waiver, finding)), None)):
            caveat = f"Waived until {waiver.expires}: {code(waiver.reason.strip())}"
            until = waiver.expires if level in BLOCKING else None
            data = replace(data, caveats=(*data.caveats, caveat), waived_until=until)
            level, message = "notice", f"{message} {caveat}"
        yield replace(finding, level=level, message=message, data=data, dataset=dataset, folder=place)


def covers(waiver: Waiver, names: Sequence[str]) -> bool:
    """Whether the waiver applies to the dataset that has these names."""
    return waiver.dataset is None or any(_matches(waiver.dataset, name) for name in names or [""])


def _waives(waiver: Waiver, finding: Finding) -> bool:
    if waiver.rule not in (finding.rule, finding.cause) or not registry()[finding.rule].waivable:
        return False
    return waiver.subject is None or _matches(fold(waiver.subject), fold(finding.subject or finding.path or ""))


def _matches(pattern: str, text: str) -> bool:
    return pattern == text or fnmatchcase(text, pattern)


def summarise(case: Case, approvals: Approvals | None) -> DatasetReport:
    """The dataset's part of the report."""
    facts, profile, base, trust = case.facts, case.profile, case.facts.base, case.trust
    axes = profile.axes.values() if profile else ()
    baseline, scores = facts.baseline, facts.results.scores
    worst = worst_slices(case.slice_report, case.groups, case.policy)
    return DatasetReport(
        name=facts.name,
        path=facts.folder or ".",
        compared_with=base.folder or "." if base and base.folder != facts.folder else None,
        version=Versions(base.number if base else None, facts.head.number if facts.head else None),
        bump=case.bump,
        rows=_row_counts(case),
        unread=version.unread if (version := facts.head or base) else (),
        fingerprint=facts.fingerprint,
        fields=_field_changes(case),
        label_changes=facts.label_moves,
        shown_rows=facts.shown_rows or UNSET,
        manifest_changes=facts.manifest_changes,
        representation=case.groups,
        without_value={
            axis.name: profile.rows - axis.valued for axis in axes if profile and axis.valued < profile.rows
        },
        pairwise=case.cells or (),
        worst_slices=tuple(map(partial(with_base_score, baseline), worst)) if baseline else worst,
        results_from=facts.results.origin if case.slice_report else None,
        slice_report=case.slice_report,
        base_results_from=baseline.origin if baseline else None,
        comparison=score_comparison(baseline, scores) if baseline and scores else None,
        agreement=trust.agreement,
        overlap=trust.overlap,
        approvals=approvals,
    )


def _row_counts(case: Case) -> RowCounts:
    facts, diff = case.facts, case.facts.diff
    base, head = (
        0 if side is None else side.profile.rows if side.profile else None for side in (facts.base, facts.head)
    )
    uncompared = (change.name for change in facts.asset_changes.unread if not change.was_read)
    if facts.head and any(name.endswith(".dvc") and name not in facts.head.unread for name in uncompared):
        base = None  # only the head's DVC data is at hand
    if diff:
        return RowCounts(base=base, head=head, added=diff.added, removed=diff.removed, modified=diff.modified)
    if facts.base is None or facts.head is None:
        return RowCounts(base=base, head=head, added=head, removed=base, modified=0)
    return RowCounts(base=base, head=head, added=None, removed=None, modified=None)


def _field_changes(case: Case) -> FieldChanges:
    parts = case.facts.diff.parts if case.facts.diff else ()
    modified: Counter[str] = Counter()
    for part in parts:
        modified.update(part.fields_modified)
    return FieldChanges(
        added=tuple(sorted({name for part in parts for name in part.fields_added})),
        removed=tuple(sorted({name for part in parts for name in part.fields_removed})),
        modified=dict(modified.most_common()),
    )
