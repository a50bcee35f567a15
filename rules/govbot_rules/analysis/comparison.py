"""Scores against the base's: each metric's move, regressions, inflated scores, and the flags that the base had too."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import asdict, replace

from govbot_rules.analysis import stats
from govbot_rules.analysis.ranking import badness
from govbot_rules.analysis.slices import gap, slice_report
from govbot_rules.config.policy import Policy
from govbot_rules.core.thresholds import exceeds, reaches
from govbot_rules.facts.baseline import Baseline, Shift, Touched
from govbot_rules.facts.dataset import Profile
from govbot_rules.facts.scores import Scores, SliceKey
from govbot_rules.report import Flag, MetricMove, ScoreComparison, WorstSlice

DEFAULT_GAP = 5  # points, for a metric without `warn_gap`


class Regression(NamedTuple):
    """A metric that fell on the unchanged rows: in one slice or, if `key` is None, overall."""

    metric: str
    key: SliceKey | None
    shift: Shift
    threshold: float


class Inflation(NamedTuple):
    """Touched rows that were worse than the others, and the base's failing flags that go with them."""

    metric: str
    touched: Touched
    cleared: list[Flag]


def score_comparison(baseline: Baseline, scores: Scores) -> ScoreComparison | None:
    """The move of each metric that both versions have; None if they share none."""
    moves = {}
    for name, head in scores.metrics.items():
        base = baseline.scores.metrics.get(name)
        if base and base.overall.value is not None and head.overall.value is not None:
            split = asdict(baseline.effects[name]) if name in baseline.effects else {}
            if paired := baseline.paired.get(name):  # not for calibration, which scores no single row
                split |= {"gained": paired.overall.gained, "lost": paired.overall.lost}
            moves[name] = MetricMove(base=base.overall.value, head=head.overall.value, **split)
    return ScoreComparison(moves) if moves else None


def regressions(baseline: Baseline, policy: Policy) -> list[Regression]:
    """The falls that reach the threshold and are beyond chance. Only sizes decide which tests are in the family."""
    family = []
    for name, paired in baseline.paired.items():
        metric, rows = policy.metrics[name], paired.overall.gains.n
        if metric.has_thresholds and rows:
            threshold = metric.warn_gap or DEFAULT_GAP
            family.append(Regression(name, None, paired.overall, threshold))
            family += [
                Regression(name, key, shift, threshold)
                for key, shift in paired.slices.items()
                if policy.slices.min_n <= shift.gains.n < rows
            ]
    p_values = stats.adjusted(
        [stats.sign_flip(tested.shift.gains, tested.shift.gained, tested.shift.lost) for tested in family],
        policy.slices.correction,
    )
    found = [
        tested
        for tested, p in zip(family, p_values, strict=True)
        if reaches(tested.shift.points_lost, tested.threshold) and not exceeds(p, policy.slices.alpha)
    ]
    return sorted(found, key=lambda fall: (fall.key is not None, -fall.shift.points_lost))


def inflations(baseline: Baseline, base: Profile, head: Profile, policy: Policy) -> Iterator[Inflation]:
    """For each metric, the touched rows that stand out most, if that is beyond chance for all the tests together."""
    family = [(name, touched) for name, found in baseline.touched.items() for touched in found]
    p_values = stats.adjusted([touched.p for _, touched in family], policy.slices.correction)
    worst: dict[str, Touched] = {}
    for (name, touched), p in sorted(zip(family, p_values, strict=True), key=lambda test: test[0][1].p):
        if not exceeds(p, policy.slices.alpha):
            worst.setdefault(name, touched)
    if not worst:
        return
    # With every metric, so that all reports correct for the same family of tests.
    in_head_groups = _failing(Scores(metrics=baseline.rearranged), head, policy)
    in_base_groups = _failing(Scores(metrics=baseline.thinned), base, policy)
    cleared = [
        flag
        for (key, metric), flag in _failing(baseline.scores, base, policy).items()
        if (baseline.successors.get(key, key), metric)
        not in (in_head_groups if key in baseline.successors else in_base_groups)
    ]
    for name, touched in worst.items():
        yield Inflation(name, touched, [flag for flag in cleared if flag.metric == name])


def diluted_flags(baseline: Baseline, base: Profile, head: Profile, scores: Scores, policy: Policy) -> list[Flag]:
    """The base's failing flags that the head's `scores` lack, but would have without the added rows."""
    failed = _failing(baseline.scores, base, policy) if baseline.without_added else {}
    cleared = {(baseline.successors.get(key), metric) for key, metric in failed}
    if cleared:
        cleared -= _failing(scores, head, policy).keys()
    undiluted = _failing(Scores(metrics=baseline.without_added), head, policy) if cleared else {}
    return [flag for key, flag in undiluted.items() if key in cleared]


def _failing(scores: Scores, profile: Profile, policy: Policy) -> Mapping[tuple[SliceKey, str], Flag]:
    flags = slice_report(scores, profile, policy, None, stale=False).disparate_impact_flags
    return {((flag.axis, flag.value), flag.metric): flag for flag in flags if flag.level == "failing"}


def unanswered_flags(baseline: Baseline, base: Profile, scores: Scores | None, policy: Policy) -> list[Flag]:
    """The base's failing flags for which the head lacks the metric, or has too few of the slice's scores to judge."""

    def is_unanswered(metric: str, key: SliceKey) -> bool:
        if not scores or metric not in scores.metrics:
            return True
        score = scores.metrics[metric].slices.get(key)
        return score is not None and score.scored < policy.slices.min_n <= score.eligible

    unanswered = {
        (key, metric)
        for metric in baseline.scores.metrics
        for key, successor in baseline.successors.items()
        if is_unanswered(metric, successor)
    }
    failing = _failing(baseline.scores, base, policy) if unanswered else {}
    return [flag for key, flag in failing.items() if key in unanswered]


def existing_flags(
    baseline: Baseline, base: Profile, scores: Scores, flags: tuple[Flag, ...], policy: Policy
) -> set[Flag]:
    """Those of the head's `flags` that the base's results had, at least as deep.

    A flag is no deeper where only the other slices improved, although its gap to the aggregate has then grown.
    """
    had, existing = _base_flags(baseline, base, policy) if flags else {}, set()
    for flag in flags:
        old = had.get(((flag.axis, flag.value), flag.metric))
        if old is None or (old.level, flag.level) == ("warning", "failing"):
            continue
        metric = policy.metrics[flag.metric]
        before, after = _value_and_aggregate(baseline.scores, old), _value_and_aggregate(scores, flag)
        fell = exceeds(gap(metric, after[0], before[0]), 0)
        if not (fell and exceeds(badness(metric, *after), badness(metric, *before))):
            existing.add(flag)
    return existing


def with_base_score(baseline: Baseline, worst: WorstSlice) -> WorstSlice:
    scores = baseline.scores.metrics.get(worst.metric or "")
    key = next((key for key, successor in baseline.successors.items() if successor == (worst.axis, worst.value)), None)
    return replace(worst, base=scores.slices[key].value) if scores and key else worst


def _value_and_aggregate(scores: Scores, flag: Flag) -> tuple[float, float]:
    metric = scores.metrics[flag.metric]
    return metric.slices[flag.axis, flag.value].value or 0.0, metric.overall.value or 0.0


def _base_flags(baseline: Baseline, base: Profile, policy: Policy) -> Mapping[tuple[SliceKey, str], Flag]:
    """The base's flags on the axes that the head still has, by the head's name for the slice and the metric."""
    flags = slice_report(baseline.scores, base, policy, None, stale=False).disparate_impact_flags
    return {(key, flag.metric): flag for flag in flags if (key := baseline.successors.get((flag.axis, flag.value)))}
