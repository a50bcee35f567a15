"""The three worst slices."""

from collections.abc import Iterable
from heapq import nsmallest

from govbot_rules.analysis.slices import gap, is_confirmed
from govbot_rules.config.policy import Metric, Policy
from govbot_rules.core.thresholds import settled
from govbot_rules.report import Group, Slice, SliceReport, WorstSlice

_SHOWN = 3
_FLAG_ORDER = {"failing": 0, "warning": 1, None: 2}


def worst_slices(report: SliceReport | None, groups: Iterable[Group], policy: Policy) -> tuple[WorstSlice, ...]:
    return (report and _by_results(report, policy)) or _by_representation(groups)


def _badness(metric: Metric, value: float, aggregate: float) -> float:
    if metric.fail_ratio:
        return (value / aggregate - 1) / (metric.fail_ratio - 1) if aggregate else 0.0
    return gap(metric, value, aggregate) / (metric.fail_gap or 10)


def _by_results(report: SliceReport, policy: Policy) -> tuple[WorstSlice, ...]:
    flags = {(flag.axis, flag.value, flag.metric): flag.level for flag in report.disparate_impact_flags}

    def rank(own: Slice, name: str) -> tuple[int, float]:
        badness = _badness(policy.metrics[name], own.metrics[name], report.aggregate[name])
        return _FLAG_ORDER[flags.get((own.axis, own.value, name))], -settled(badness)

    worst = [(own, min(own.metrics, key=lambda name: rank(own, name))) for own in report.slices if own.metrics]
    return tuple(
        WorstSlice(
            axis=own.axis,
            value=own.value,
            n=own.n,
            metric=name,
            scored=own.scored[name],
            score=own.metrics[name],
            gap=settled(gap(policy.metrics[name], own.metrics[name], report.aggregate[name])),
            flag=flags.get((own.axis, own.value, name)),
            interval=own.evidence[name].interval if name in own.evidence else None,
            beyond_chance=is_confirmed(own.evidence.get(name), policy),
        )
        for own, name in nsmallest(_SHOWN, worst, key=lambda it: (rank(*it), -it[0].n, it[0].axis, it[0].value))
    )


def _by_representation(groups: Iterable[Group]) -> tuple[WorstSlice, ...]:
    def rank(group: Group) -> tuple[int, float, str, str]:
        if group.deviation is None:
            return 1, group.n, group.axis, group.value
        deviation = settled(group.deviation)
        return 0 if deviation < 0 else 2, deviation, group.axis, group.value

    return tuple(
        WorstSlice(axis=g.axis, value=g.value, n=g.n, metric=None) for g in nsmallest(_SHOWN, groups, key=rank)
    )
