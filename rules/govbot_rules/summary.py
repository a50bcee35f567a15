"""One dataset's entry in the report."""

from collections import Counter

from govbot_rules.case import Case
from govbot_rules.kinds import Bump
from govbot_rules.policy import Reviews
from govbot_rules.ranking import worst_slices
from govbot_rules.report import Approvals, DatasetReport, FieldChanges, RowCounts, Versions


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
