"""The one report from which the text, the comment, the JSON and the HTML page are made."""

from collections.abc import Mapping
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from govbot_rules.config.settings import KeyChange
from govbot_rules.core.bump_table import Bump
from govbot_rules.core.findings import Finding, RuleId, Verdict
from govbot_rules.facts.dataset import LabelMove, ShownRow
from govbot_rules.facts.trust import Agreement, Overlap

FlagLevel = Literal["failing", "warning"]


class Reason(Struct, frozen=True):
    """One kind of change that was found, and the bump that it needs."""

    kind: str
    bump: Bump
    message: str
    names: tuple[str, ...] = ()  # the fields, parts, axes, groups (`axis=group`) or files that changed in this way


class Bumps(Struct, frozen=True, kw_only=True):
    """The bump that the change needs, the one that its version declares, and the higher of them as its `level`."""

    required: Bump
    declared: Bump | None
    level: Bump
    reasons: tuple[Reason, ...]  # the highest bump first
    next_version: str | None  # the lowest version that would do, if the head's does not


class Versions(Struct, frozen=True):
    base: str | None
    head: str | None


class RowCounts(Struct, frozen=True, kw_only=True):
    """The rows on each side, and what changed. A count is None where rows could not be read."""

    base: int | None
    head: int | None
    added: int | None
    removed: int | None
    modified: int | None


class FieldChanges(Struct, frozen=True, kw_only=True):
    """The fields that were added and removed, and in how many rows each other one was edited."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    modified: Mapping[str, int] = {}


class Group(Struct, frozen=True, kw_only=True):
    """One group of an axis. `share` and `target` are percentages, and `deviation` is their difference."""

    axis: str
    value: str
    n: int
    share: float
    target: float | None
    deviation: float | None
    base_n: int | None = None


class Cell(Struct, frozen=True, gc=False):
    """A combination of groups from two or three axes, and its number of rows."""

    groups: Mapping[str, str]  # axes in name order
    n: int


class Evidence(Struct, frozen=True, kw_only=True):
    """A slice's 95% interval for one metric, and its p-value before and after the correction for many tests."""

    interval: tuple[float, float] | None
    p: float | None = None
    p_adjusted: float | None = None


class Slice(Struct, frozen=True, kw_only=True):
    """The scores of one group's rows, by metric."""

    axis: str
    value: str
    n: int
    metrics: Mapping[str, float]
    delta_vs_aggregate: Mapping[str, float]
    scored: Mapping[str, int]
    insufficient_sample: tuple[str, ...]
    evidence: Mapping[str, Evidence]


class Flag(Struct, frozen=True, kw_only=True):
    """A slice that is too far behind on one metric. It is `confirmed` if the gap is too large to be chance."""

    axis: str
    value: str
    metric: str
    reason: str
    level: FlagLevel
    confirmed: bool
    tested: bool


class Family(Struct, frozen=True, kw_only=True):
    """The tests that the p-values were corrected for."""

    tests: int
    alpha: float
    correction: str


class SliceReport(Struct, frozen=True, kw_only=True):
    """Every slice's scores and flags. It is also the format of `slice-report.json`."""

    dataset_version: str | None
    fingerprint: str | None = None  # of the rows that were scored; `govbot slices` sets it
    run_id: str | None
    aggregate: Mapping[str, float]
    family: Family
    skipped_metrics: tuple[str, ...]
    stale: bool
    rows_without_result: int = 0
    slices: tuple[Slice, ...]
    disparate_impact_flags: tuple[Flag, ...]


class WorstSlice(Struct, frozen=True, kw_only=True):
    """One of the three worst slices. Without results they are ranked by representation, and `metric` is None."""

    axis: str
    value: str
    n: int
    metric: str | None
    scored: int | None = None  # the examples that have the metric
    score: float | None = None  # the metric's value in this slice
    gap: float | None = None  # points worse than the aggregate; negative if it is better
    flag: FlagLevel | None = None
    interval: tuple[float, float] | None = None
    beyond_chance: bool | None = None  # None where it was not tested
    base: float | None = None  # its score in the base's results


class MetricMove(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One metric in both versions. The four effects are in points, and sum to the move; they need scores of rows."""

    base: float
    head: float
    removed: float | None = None
    model: float | None = None
    edited: float | None = None
    added: float | None = None
    gained: int | None = None  # the unchanged rows that score better
    lost: int | None = None


class ScoreComparison(Struct, frozen=True):
    """The head's scores against the base's."""

    metrics: Mapping[str, MetricMove]


class Approvals(Struct, frozen=True, kw_only=True):
    """Who must approve. Only `needed` and `seats` are known without the pull request."""

    needed: int
    seats: Mapping[str, tuple[str, ...]]  # each role that has a seat, with its people and teams
    approved_by: tuple[str, ...] | None = None
    empty_seats: tuple[str, ...] | None = None
    ignored: Mapping[str, str] = {}  # a login, and why that approval does not count


class DatasetReport(Struct, frozen=True, kw_only=True):
    """One checked dataset's figures."""

    name: str
    path: str
    compared_with: str | None  # the base's folder, if it is another
    version: Versions
    bump: Bumps
    rows: RowCounts
    unread: tuple[str, ...] = ()  # the files whose rows, if they hold any, are not among those counted
    fingerprint: str | None = None  # only in an audit
    fields: FieldChanges
    label_changes: tuple[LabelMove, ...] = ()
    shown_rows: tuple[ShownRow, ...] | UnsetType = UNSET  # for the comment alone; the JSON leaves it out
    manifest_changes: tuple[KeyChange, ...]
    representation: tuple[Group, ...]
    without_value: Mapping[str, int]  # an axis, and the rows that have no group on it
    pairwise: tuple[Cell, ...]
    worst_slices: tuple[WorstSlice, ...]
    results_from: str | None
    slice_report: SliceReport | None
    base_results_from: str | None = None
    comparison: ScoreComparison | None = None
    agreement: tuple[Agreement, ...]
    overlap: Overlap | None
    approvals: Approvals | None  # None in an audit, and where only a file outside the folder changed


class Report(Struct, frozen=True, kw_only=True):
    """The outcome of a check. It is also the format of `--format json`."""

    schema_version: int = 1
    verdict: Verdict
    not_checked: tuple[RuleId, ...]
    notes: tuple[str, ...]  # hints, written like a finding's message
    cautions: tuple[str, ...] = ()  # what could not be looked at, and might have changed the verdict
    findings: tuple[Finding, ...]  # the most severe first
    datasets: tuple[DatasetReport, ...]
    policy_changes: tuple[KeyChange, ...] = ()
    policy_approvals: Approvals | None = None  # set when the policy or a dataset's owners changed

    @property
    def is_empty(self) -> bool:
        """Whether the change touches nothing that govbot checks."""
        return not (self.datasets or self.policy_changes or self.findings)
