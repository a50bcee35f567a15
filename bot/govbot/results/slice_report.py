"""Reads a finished `slice-report.json`. Only its figures are used, and they must fit the rows; flags are recomputed."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from govbot.base.errors import Unreadable
from govbot.formats.values import Row
from govbot.results.grouping import Grouping
from govbot.row_engine.fingerprint import fingerprint_of
from govbot_rules.analysis.completeness import lacking_in
from govbot_rules.config.policy import Metric, Policy
from govbot_rules.config.settings import Text
from govbot_rules.core.text import code, fold_names, is_private, percent, some
from govbot_rules.core.thresholds import exceeds
from govbot_rules.core.versions import version_in
from govbot_rules.facts.dataset import Profile
from govbot_rules.facts.scores import MetricScores, Score, Scores, SliceKey, Unscored

_REWRITE = "Write it again with `govbot slices --results PATH`, or supply per-example results."

_Value = Annotated[float, Field(allow_inf_nan=False)] | None


class _Slice(BaseModel):
    axis: Text
    value: Text
    n: int
    metrics: dict[str, _Value]
    scored: dict[str, Annotated[int, Field(ge=0)]] = {}


class _Report(BaseModel):
    dataset_version: Text | None
    fingerprint: Text | None = None
    run_id: Text | None = None
    aggregate: dict[str, _Value]
    slices: list[_Slice]
    rows_without_result: Annotated[int, Field(ge=0)] | None = None


class ForOtherVersion(Unreadable):
    """The slice report says that it is for another version of the dataset."""

    def __init__(self, claimed: str | None, expected: str | None) -> None:
        super().__init__(f"The slice report is for {_shown(claimed or 'no version')}, not for {expected}.", _REWRITE)
        self.version = version_in(claimed or "") or "no version"


def score_slice_report(
    document: Row, grouping: Grouping, version: str | None, policy: Policy, *, renumbered: bool = False
) -> Scores:
    """The scores that the report gives. Raises `Unreadable` if it is invalid, or for another version or other rows."""
    try:
        report = _Report.model_validate(document)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        key = ".".join(map(str, first["loc"]))
        raise Unreadable(f"The slice report is invalid at {_shown(key)}: {first['msg'].lower()}.", _REWRITE) from None
    if version_in(report.dataset_version or "") != version and not renumbered:
        raise ForOtherVersion(report.dataset_version, version)
    if report.fingerprint and report.fingerprint != (actual := fingerprint_of(grouping.source)):
        claimed = code(report.fingerprint[:19])
        message = f"The slice report is for other rows: its fingerprint starts {claimed}, and theirs `{actual[:19]}`."
        raise Unreadable(message, _REWRITE)
    metrics, profile = policy.metrics, grouping.profile
    slices = _match_slices(report, profile)
    scored = {
        name: _metric_scores(name, metric, aggregate, slices, grouping, policy.slices.min_n)
        for name, metric in metrics.items()
        if (aggregate := report.aggregate.get(name)) is not None
    }
    for name, metric in metrics.items():
        by_slice = (entry.metrics.get(name) is not None for entry in slices.values())
        if metric.has_thresholds and name not in scored and any(by_slice):
            raise Unreadable(f"The slice report has {code(name)} for slices, but not in `aggregate`.", _REWRITE)
    if not scored:
        raise Unreadable(f"The slice report has none of the policy's metrics: {some(map(code, metrics))}.", _REWRITE)
    lacking = {name: _count_unscored(name, scored[name], slices, profile, policy.slices.min_n) for name in scored}
    missing = min(lacking.values()) if report.rows_without_result is None else report.rows_without_result
    unscored = {
        name: Unscored(rows, max(0, rows - missing))
        for name, rows in lacking.items()
        if rows and metrics[name].has_thresholds
    }
    run_id = None if is_private(report.run_id or "") else report.run_id
    return Scores(metrics=scored, missing_rows=missing, unscored=unscored, run_id=run_id)


def _shown(text: str) -> str:
    return "a name that is not shown" if is_private(text) else code(text)


def _count_unscored(
    name: str, scores: MetricScores, listed: Mapping[SliceKey, _Slice], profile: Profile, min_n: int
) -> int:
    """How many rows lack the metric, by the axis that shows the most. Axes that the report leaves out are skipped."""
    by_axis: Counter[str] = Counter()
    reported_axes = {axis for (axis, _), score in scores.slices.items() if score.value is not None}
    for key, score in scores.slices.items():
        has_count = key in listed and name in listed[key].scored
        # A slice that is too small to be judged need not be listed.
        if has_count or (key[0] in reported_axes and score.eligible >= min_n):
            axis, lacking = key[0], lacking_in(score, min_n)
            by_axis[axis] = max(by_axis[axis], lacking) if profile.axes[axis].multi else by_axis[axis] + lacking
    return max(by_axis.values(), default=0)


def _match_slices(report: _Report, profile: Profile) -> dict[SliceKey, _Slice]:
    """The report's slices under the dataset's spelling of their names. Each must have the dataset's row count."""
    known = {
        fold_names(name, group): (axis.name, group)
        for axis in profile.axes.values()
        for name in (axis.title or axis.name, axis.name)
        for group in axis.counts
    }
    slices: dict[SliceKey, _Slice] = {}
    for entry in report.slices:
        key, name = known.get(fold_names(entry.axis, entry.value)), _shown(f"{entry.axis}={entry.value}")
        rows = profile.axes[key[0]].counts[key[1]] if key else 0
        claimed = max([rows, *entry.scored.values()]) if entry.n == rows else entry.n
        if claimed != rows:
            raise Unreadable(f"The slice report gives {name} {claimed:,} rows, but it has {rows:,}.", _REWRITE)
        if key and slices.setdefault(key, entry) is not entry:
            raise Unreadable(f"The slice report lists {name} twice.", _REWRITE)
    return slices


def _metric_scores(
    name: str, metric: Metric, aggregate: float, listed: Mapping[SliceKey, _Slice], grouping: Grouping, min_n: int
) -> MetricScores:
    """One metric's scores. On each axis that puts every row in one group, the slices must average to the aggregate."""
    eligible = grouping.eligible(grouping.kept(name, metric))
    rows = {key: round(n) for key, n in eligible.slices.items()}
    values = {key: listed[key].metrics.get(name) if key in listed else None for key in rows}
    if any(value is not None and not 0 <= value <= 1 for value in (aggregate, *values.values())):
        fix = "Write values on a `scale` of 0 to 1."
        raise Unreadable(f"The slice report has a value of {code(name)} outside 0 to 1.", fix)
    counts = dict.fromkeys(rows, 0)
    for key in rows.keys() & listed.keys():
        counts[key] = listed[key].scored.get(name, 0 if values[key] is None else rows[key])
    examples = round(eligible.overall)
    for axis in grouping.profile.axes.values():
        keys = [key for key in rows if key[0] == axis.name]
        one_group_per_row = axis.valued == sum(axis.counts.values()) == grouping.profile.rows
        if one_group_per_row and all(values[key] is not None for key in keys):
            examples = sum(counts[key] for key in keys)
            mean = sum((values[key] or 0) * counts[key] for key in keys) / examples if examples else aggregate
            if not metric.calibration and exceeds(100 * abs(mean - aggregate), 1):
                message = (
                    f"The slice report's aggregate of {code(name)} is {percent(aggregate)}, "
                    f"but its slices of {code(axis.name)} average {percent(mean)}."
                )
                raise Unreadable(message, _REWRITE)

    def mean_of_rest(value: float | None, n: int) -> float | None:
        if value is None or n >= examples or metric.calibration:
            return None
        return min(1.0, max(0.0, (aggregate * examples - value * n) / (examples - n)))

    slices = {key: Score(values[key], n, rows[key], rest=mean_of_rest(values[key], n)) for key, n in counts.items()}
    too_few = {key for key in rows.keys() & listed.keys() if listed[key].scored.get(name, min_n) < min_n}
    omitted = frozenset(key for key, value in values.items() if value is None and key not in too_few)
    return MetricScores(Score(aggregate, examples, round(eligible.overall)), slices, omitted=omitted)
