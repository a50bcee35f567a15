"""The slice report: each slice's metrics, and the flags that they raise."""

from functools import cache

from govbot_rules.analysis.evidence import evidence_of
from govbot_rules.config.policy import Metric, Policy
from govbot_rules.core.text import figure, percent
from govbot_rules.core.thresholds import exceeds, reaches
from govbot_rules.facts.dataset import Profile
from govbot_rules.facts.scores import Score, Scores
from govbot_rules.report import Evidence, Family, Flag, FlagLevel, Slice, SliceReport


def gap(metric: Metric, value: float, reference: float) -> float:
    """How many points worse than the reference a value is."""
    return 100 * (reference - value if metric.better == "higher" else value - reference)


def is_confirmed(evidence: Evidence | None, policy: Policy) -> bool | None:
    """None where there was no test."""
    if evidence is None or evidence.p_adjusted is None:
        return None
    return not exceeds(evidence.p_adjusted, policy.slices.alpha)


def slice_report(scores: Scores, profile: Profile, policy: Policy, version: str | None, *, stale: bool) -> SliceReport:
    aggregate = {name: own.overall.value for name, own in scores.metrics.items() if own.overall.value is not None}
    evidence, tests = evidence_of(scores.metrics, policy)
    slices, flags = [], []

    @cache  # thousands of small slices have few different scores
    def raised_by(name: str, own: Score) -> tuple[FlagLevel, str] | None:
        return _raised(policy.metrics[name], own, scores.metrics[name].overall)

    for axis in profile.axes.values():
        for group, n in axis.counts.items():
            if not n:
                continue
            key = axis.name, group
            found = {name: scores.metrics[name].slices[key] for name in aggregate}
            values = {
                name: own.value
                for name, own in found.items()
                if own.value is not None and own.scored >= policy.slices.min_n
            }
            slices.append(
                Slice(
                    axis=axis.name,
                    value=group,
                    n=n,
                    metrics=values,
                    delta_vs_aggregate={name: round(value - aggregate[name], 12) for name, value in values.items()},
                    scored={name: own.scored for name, own in found.items()},
                    insufficient_sample=tuple(name for name in found if name not in values),
                    evidence={name: evidence[key, name] for name in values if (key, name) in evidence},
                )
            )
            for name in values:
                if raised := raised_by(name, found[name]):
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


def _raised(metric: Metric, own: Score, overall: Score) -> tuple[FlagLevel, str] | None:
    assert own.value is not None and overall.value is not None
    if reason := _reached(metric, own.value, overall.value, "the aggregate's", metric.fail_gap, metric.fail_ratio):
        return "failing", reason
    if reason := _reached(metric, own.value, overall.value, "the aggregate's", metric.warn_gap, metric.warn_ratio):
        return "warning", reason
    # A large group drags the aggregate with it.
    if own.rest is not None and 2 * own.scored >= overall.scored:
        if reason := _reached(metric, own.value, own.rest, "the remaining rows'", metric.fail_gap, metric.fail_ratio):
            return "warning", reason
        if metric.fail_ratio and not exceeds(own.rest, 0) and exceeds(own.value, 0):
            return "warning", f"{percent(own.value)}, while the remaining rows have none"
    return None


def _reached(
    metric: Metric, value: float, reference: float, whose: str, points: float | None, ratio: float | None
) -> str | None:
    worse = gap(metric, value, reference)
    if points and reaches(worse, points):
        how, threshold = f"{figure(worse, 1)} points worse than", points
    elif ratio and exceeds(reference, 0) and reaches(value / reference, ratio):
        how, threshold = f"{figure(value / reference, 1)} times", ratio
    else:
        return None
    return f"{percent(value)}, {how} {whose} {percent(reference)} (threshold: {figure(threshold)})"
