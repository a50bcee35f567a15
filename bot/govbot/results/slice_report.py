"""A finished `slice-report.json`. Its numbers must fit the head's rows, and nothing else in it is believed."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from govbot.base.errors import Unreadable
from govbot.formats.values import Row
from govbot.results.grouping import Grouping
from govbot_rules.analysis.cells import folded
from govbot_rules.analysis.completeness import lacking_in
from govbot_rules.config.policy import Metric
from govbot_rules.config.settings import Text
from govbot_rules.core.text import code, figure, is_private, some
from govbot_rules.core.thresholds import exceeds
from govbot_rules.facts.dataset import Profile
from govbot_rules.facts.scores import MetricScores, Score, Scores, SliceKey, Unscored

_REWRITE = "Write it again with `govbot slices --results PATH`, or supply per-example results."

Value = Annotated[float, Field(allow_inf_nan=False)] | None


class FinishedSlice(BaseModel):
    axis: Text
    value: Text
    n: int
    metrics: dict[str, Value]
    scored: dict[str, Annotated[int, Field(ge=0)]] = {}


class FinishedReport(BaseModel):
    dataset_version: Text | None
    run_id: Text | None = None
    aggregate: dict[str, Value]
    slices: list[FinishedSlice]
    rows_without_result: Annotated[int, Field(ge=0)] | None = None


def parse_finished(document: Row) -> FinishedReport:
    try:
        return FinishedReport.model_validate(document)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        key = ".".join(map(str, first["loc"]))
        raise Unreadable(f"The slice report is invalid at {_shown(key)}: {first['msg'].lower()}.", _REWRITE) from None


def _shown(text: str) -> str:
    return "a name that is not shown" if is_private(text) else code(text)


def other_version(claimed: str | None, version: str | None) -> Unreadable:
    return Unreadable(f"The slice report is for {_shown(claimed or 'no version')}, not for {version}.", _REWRITE)


def score_finished(report: FinishedReport, grouping: Grouping, metrics: Mapping[str, Metric], min_n: int) -> Scores:
    slices = _matched(report, grouping.profile)
    scored = {
        name: _metric(name, metric, aggregate, slices, grouping)
        for name, metric in metrics.items()
        if (aggregate := report.aggregate.get(name)) is not None
    }
    if not scored:
        raise Unreadable(f"The slice report has none of the policy's metrics: {some(map(code, metrics))}.", _REWRITE)
    counted = {name: _unscored(name, found, slices, grouping.profile, min_n) for name, found in scored.items()}
    missing = report.rows_without_result
    if missing is None:
        missing = min(counted.values())
    unscored = {
        name: Unscored(rows, max(0, rows - missing))
        for name, rows in counted.items()
        if rows and metrics[name].has_thresholds
    }
    run_id = None if is_private(report.run_id or "") else report.run_id
    return Scores(metrics=scored, missing_rows=missing, unscored=unscored, run_id=run_id)


def _unscored(
    name: str, scores: MetricScores, given: Mapping[SliceKey, FinishedSlice], profile: Profile, min_n: int
) -> int:
    """The most rows that lack a score in the slices of one axis. An axis that has no value at all says nothing."""
    short: Counter[str] = Counter()
    reported = {axis for (axis, _), score in scores.slices.items() if score.value is not None}
    for key, score in scores.slices.items():
        counted = key in given and name in given[key].scored
        # A slice that is too small to be judged need not be listed.
        if counted or (key[0] in reported and score.eligible >= min_n):
            axis, lacking = key[0], lacking_in(score, min_n)
            short[axis] = max(short[axis], lacking) if profile.axes[axis].multi else short[axis] + lacking
    return max(short.values(), default=0)


def _matched(report: FinishedReport, profile: Profile) -> dict[SliceKey, FinishedSlice]:
    known = {
        folded(name, group): (axis.name, group)
        for axis in profile.axes.values()
        for name in (axis.title or axis.name, axis.name)
        for group in axis.counts
    }
    slices: dict[SliceKey, FinishedSlice] = {}
    for own in report.slices:
        key, name = known.get(folded(own.axis, own.value)), _shown(f"{own.axis}={own.value}")
        rows = profile.axes[key[0]].counts[key[1]] if key else 0
        if own.n != rows or any(n > rows for n in own.scored.values()):
            claimed = max(own.n, *own.scored.values(), 0) if own.n == rows else own.n
            raise Unreadable(f"The slice report gives {name} {claimed:,} rows, but it has {rows:,}.", _REWRITE)
        if key and slices.setdefault(key, own) is not own:
            raise Unreadable(f"The slice report lists {name} twice.", _REWRITE)
    return slices


def _metric(
    name: str, metric: Metric, aggregate: float, given: Mapping[SliceKey, FinishedSlice], grouping: Grouping
) -> MetricScores:
    eligible = grouping.eligible(grouping.kept(name, metric))
    rows = {key: round(n) for key, n in eligible.slices.items()}
    values = {key: given[key].metrics.get(name) if key in given else None for key in rows}
    if any(value is not None and not 0 <= value <= 1 for value in (aggregate, *values.values())):
        raise Unreadable(
            f"The slice report has a value of {code(name)} outside 0 to 1.", "Write values on a `scale` of 0 to 1."
        )
    counts = {
        key: given[key].scored.get(name, 0 if values[key] is None else rows[key]) if key in given else 0 for key in rows
    }
    examples = round(eligible.overall)
    for axis in grouping.profile.axes.values():
        own = [(values[key], counts[key]) for key in rows if key[0] == axis.name]
        if axis.valued == sum(axis.counts.values()) == grouping.profile.rows and all(v is not None for v, _ in own):
            examples = sum(n for _, n in own)
            mean = sum((value or 0) * n for value, n in own) / examples if examples else aggregate
            if not metric.calibration and exceeds(100 * abs(mean - aggregate), 1):
                message = (
                    f"The slice report's aggregate of {code(name)} is {figure(aggregate, 3)}, "
                    f"but its slices of {code(axis.name)} average {figure(mean, 3)}."
                )
                raise Unreadable(message, _REWRITE)

    def rest(value: float | None, n: int) -> float | None:
        if value is None or n >= examples or metric.calibration:
            return None
        return min(1.0, max(0.0, (aggregate * examples - value * n) / (examples - n)))

    slices = {key: Score(values[key], counts[key], rows[key], rest=rest(values[key], counts[key])) for key in rows}
    return MetricScores(Score(aggregate, examples, round(eligible.overall)), slices)
