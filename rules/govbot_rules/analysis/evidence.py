"""Each slice's confidence interval, and the p-value of its gap."""

from collections.abc import Callable, Mapping
from functools import cache

from msgspec.structs import replace

from govbot_rules.analysis import stats
from govbot_rules.config.policy import Policy
from govbot_rules.facts.scores import MetricScores, SliceKey, Sums
from govbot_rules.report import Evidence


def evidence_of(
    metrics: Mapping[str, MetricScores], policy: Policy
) -> tuple[dict[tuple[SliceKey, str], Evidence], int]:
    """The evidence for each slice and metric, and the size of the family of tests."""
    evidence: dict[tuple[SliceKey, str], Evidence] = {}
    family: dict[tuple[SliceKey, str], float] = {}
    for name, scores in metrics.items():
        metric, overall = policy.metrics[name], scores.overall.sums
        test = _test_of(scores, lower=metric.better == "higher") if metric.has_thresholds else None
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


def _test_of(scores: MetricScores, *, lower: bool) -> Callable[[Sums], float] | None:
    """The function from a slice's sums to its p-value. None without per-example scores, which cannot be tested."""
    overall = scores.overall.sums
    if overall is None:
        return None
    if not scores.graded:
        return lambda sums: stats.fisher(sums, overall - sums, lower=lower)
    from govbot_rules.analysis.permutation import PermutationTest  # it loads NumPy

    return cache(PermutationTest(scores.graded, lower=lower).p_value)
