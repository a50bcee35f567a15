"""The three worst slices."""

from collections.abc import Iterable
from heapq import nsmallest

from govbot_rules.analysis.slices import gap, is_confirmed
from govbot_rules.config.policy import Metric, Policy
from govbot_rules.core.thresholds import without_float_error
from govbot_rules.report import Group, Slice, SliceReport, WorstSlice

_SHOWN = 3
_FLAG_ORDER = {"failing": 0, "warning": 1, None: 2}


def worst_slices(report: SliceReport | None, groups: Iterable[Group], policy: Policy) -> tuple[WorstSlice, ...]:
    """The worst slices by their scores or, without results, by representation."""
    return (report and _by_results(report, policy)) or _by_representation(groups)


def badness(metric: Metric, value: float, aggregate: float) -> float:
    """How far a value is towards failing, where 1 fails. This puts gaps and ratios on one scale."""
    if metric.fail_ratio:
        return (value / aggregate - 1) / (metric.fail_ratio - 1) if aggregate else 0.0
    return gap(metric, value, aggregate) / (metric.fail_gap or 10)


def _by_results(report: SliceReport, policy: Policy) -> tuple[WorstSlice, ...]:
    flags = {(flag.axis, flag.value, flag.metric): flag.level for flag in report.disparate_impact_flags}

    def rank(scores: Slice, name: str) -> tuple[int, float]:
        towards_failing = badness(policy.metrics[name], scores.metrics[name], report.aggregate[name])
        return _FLAG_ORDER[flags.get((scores.axis, scores.value, name))], -without_float_error(towards_failing)

    def order(entry: tuple[Slice, str]) -> tuple[object, ...]:
        scores, name = entry
        return rank(scores, name), -scores.n, scores.axis, scores.value

    worst = [
        (scores, min(scores.metrics, key=lambda name: rank(scores, name))) for scores in report.slices if scores.metrics
    ]
    return tuple(
        WorstSlice(
            axis=scores.axis,
            value=scores.value,
            n=scores.n,
            metric=name,
            scored=scores.scored[name],
            score=scores.metrics[name],
            gap=without_float_error(gap(policy.metrics[name], scores.metrics[name], report.aggregate[name])),
            flag=flags.get((scores.axis, scores.value, name)),
            interval=scores.evidence[name].interval if name in scores.evidence else None,
            beyond_chance=is_confirmed(scores.evidence.get(name), policy),
        )
        for scores, name in nsmallest(_SHOWN, worst, key=order)
    )


def _by_representation(groups: Iterable[Group]) -> tuple[WorstSlice, ...]:
    """The groups furthest under their targets, then the smallest of those without a target, then the rest."""

    def rank(group: Group) -> tuple[int, float, str, str]:
        if group.deviation is None:
            return 1, group.n, group.axis, group.value
        deviation = without_float_error(group.deviation)
        return 0 if deviation < 0 else 2, deviation, group.axis, group.value

    worst = nsmallest(_SHOWN, groups, key=rank)
    return tuple(WorstSlice(axis=group.axis, value=group.value, n=group.n, metric=None) for group in worst)
