"""The slice report: each slice's metrics, their intervals and p-values, and the flags that they raise."""

from collections.abc import Callable, Mapping
from functools import cache, partial

from msgspec.structs import replace

from govbot_rules.analysis import stats
from govbot_rules.config.policy import Metric, Policy
from govbot_rules.core.text import figure, percent
from govbot_rules.core.thresholds import exceeds, reaches
from govbot_rules.facts.dataset import Profile
from govbot_rules.facts.scores import MetricScores, Score, Scores, SliceKey, Sums
from govbot_rules.report import Evidence, Family, Flag, FlagLevel, Slice, SliceReport


def gap(metric: Metric, value: float, reference: float) -> float:
    """How many points worse than the reference a value is."""
    return 100 * (reference - value if metric.better == "higher" else value - reference)


def is_confirmed(evidence: Evidence | None, policy: Policy) -> bool | None:
    """Whether a gap is too large to be chance, or None if it was not tested."""
    if evidence is None or evidence.p_adjusted is None:
        return None
    return not exceeds(evidence.p_adjusted, policy.slices.alpha)


def slice_report(scores: Scores, profile: Profile, policy: Policy, version: str | None, *, stale: bool) -> SliceReport:
    overall = {name: metric.overall for name, metric in scores.metrics.items()}
    aggregate = {name: score.value for name, score in overall.items() if score.value is not None}
    evidence, tests = _evidence_of(scores.metrics, policy)
    slices, flags = [], []

    @cache  # thousands of small slices have few different scores
    def flag_for(name: str, score: Score) -> tuple[FlagLevel, str] | None:
        return _flag_for(policy.metrics[name], score, overall[name])

    for axis in profile.axes.values():
        for group, n in axis.counts.items():
            if not n:
                continue
            key = axis.name, group
            found = {name: scores.metrics[name].slices[key] for name in aggregate}
            values = {
                name: score.value
                for name, score in found.items()
                if score.value is not None and score.scored >= policy.slices.min_n
            }
            slices.append(
                Slice(
                    axis=axis.name,
                    value=group,
                    n=n,
                    metrics=values,
                    delta_vs_aggregate={name: round(value - aggregate[name], 12) for name, value in values.items()},
                    scored={name: score.scored for name, score in found.items()},
                    insufficient_sample=tuple(name for name in found if name not in values),
                    evidence={name: evidence[key, name] for name in values if (key, name) in evidence},
                )
            )
            for name in values:
                if raised := flag_for(name, found[name]):
                    flags.append(_flag(key, name, *raised, is_confirmed(evidence.get((key, name)), policy), policy))
    return SliceReport(
        dataset_version=version,
        run_id=scores.run_id,
        aggregate=aggregate,
        family=Family(tests=tests, alpha=policy.slices.alpha, correction=policy.slices.correction),
        skipped_metrics=tuple(name for name in policy.metrics if name not in aggregate),
        stale=stale,
        rows_without_result=scores.missing_rows,
        slices=tuple(slices),
        disparate_impact_flags=tuple(flags),
    )


def _evidence_of(
    metrics: Mapping[str, MetricScores], policy: Policy
) -> tuple[dict[tuple[SliceKey, str], Evidence], int]:
    """The evidence for each slice and metric, and the size of the family of tests."""
    evidence: dict[tuple[SliceKey, str], Evidence] = {}
    family: dict[tuple[SliceKey, str], float] = {}
    for name, scores in metrics.items():
        metric, overall = policy.metrics[name], scores.overall.sums
        test = significance_test(scores, lower=metric.better == "higher") if metric.has_thresholds else None
        for key, score in scores.slices.items():
            if overall and score.sums and score.scored >= policy.slices.min_n:
                p = None
                # Only the policy and the sizes decide what is in the family, never a score.
                if test and score.sums.n < overall.n:
                    p = family[key, name] = test(score.sums)
                evidence[key, name] = Evidence(interval=stats.wilson(score.sums), p=p)
    for tested, p_adjusted in zip(family, stats.adjusted([*family.values()], policy.slices.correction), strict=True):
        evidence[tested] = replace(evidence[tested], p_adjusted=p_adjusted)
    return evidence, len(family)


def significance_test(scores: MetricScores, *, lower: bool) -> Callable[[Sums], float] | None:
    """The function from a slice's sums to its p-value. None without per-example scores, which cannot be tested."""
    overall = scores.overall.sums
    if overall is None:
        return None
    if not scores.graded:
        return lambda sums: stats.fisher(sums, overall - sums, lower=lower)
    from govbot_rules.analysis.permutation import PermutationTest  # it loads NumPy

    return cache(PermutationTest(scores.graded, lower=lower).p_value)


def _flag(
    key: tuple[str, str], metric: str, level: FlagLevel, reason: str, confirmed: bool | None, policy: Policy
) -> Flag:
    gated = policy.slices.gate == "significant" and confirmed is False
    return Flag(
        axis=key[0],
        value=key[1],
        metric=metric,
        reason=reason,
        level="warning" if gated else level,
        confirmed=bool(confirmed),
        tested=confirmed is not None,
    )


def is_failing(metric: Metric, value: float, aggregate: float) -> bool:
    """Whether a slice with this value would raise a failing flag."""
    return bool(_gap_in_words(metric, value, aggregate, "", metric.fail_gap, metric.fail_ratio))


def _flag_for(metric: Metric, score: Score, overall: Score) -> tuple[FlagLevel, str] | None:
    """The level and reason of the flag that a slice's score raises, if any."""
    assert score.value is not None and overall.value is not None
    describe = partial(_gap_in_words, metric, score.value)
    if reason := describe(overall.value, "the aggregate's", metric.fail_gap, metric.fail_ratio):
        return "failing", reason
    if reason := describe(overall.value, "the aggregate's", metric.warn_gap, metric.warn_ratio):
        return "warning", reason
    # A group with half of the rows drags the aggregate with it, so it is compared with the remaining rows too.
    if score.rest is not None and 2 * score.scored >= overall.scored:
        if reason := describe(score.rest, "the remaining rows'", metric.fail_gap, metric.fail_ratio):
            return "warning", reason
        if metric.fail_ratio and not exceeds(score.rest, 0) and exceeds(score.value, 0):
            return "warning", f"{percent(score.value)}, while the remaining rows have none"
    return None


def _gap_in_words(
    metric: Metric, value: float, reference: float, whose: str, points: float | None, ratio: float | None
) -> str | None:
    """A description of the gap, if it reaches the threshold in `points` or the `ratio`."""
    worse = gap(metric, value, reference)
    if points and reaches(worse, points):
        how, threshold = f"{figure(worse, 1)} points worse than", points
    elif ratio and exceeds(reference, 0) and reaches(value / reference, ratio):
        how, threshold = f"{figure(value / reference, 1)} times", ratio
    else:
        return None
    return f"{percent(value)}, {how} {whose} {percent(reference)} (threshold: {figure(threshold)})"
