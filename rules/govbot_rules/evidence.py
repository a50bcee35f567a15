"""How far each slice's score can be trusted."""

from collections.abc import Mapping

from msgspec.structs import replace

from govbot_rules import stats
from govbot_rules.policy import Policy
from govbot_rules.report import Evidence
from govbot_rules.scores import MetricScores, SliceKey


def evidence_of(
    metrics: Mapping[str, MetricScores], policy: Policy
) -> tuple[dict[tuple[SliceKey, str], Evidence], int]:
    """The evidence for each slice and metric, and the size of the family of tests."""
    evidence: dict[tuple[SliceKey, str], Evidence] = {}
    family: list[tuple[SliceKey, str]] = []
    for name, scores in metrics.items():
        metric, overall = policy.metrics[name], scores.overall.sums
        test = stats.fisher if scores.binary else stats.welch
        for key, score in scores.slices.items():
            if overall and score.sums and score.scored >= policy.slices.min_n:
                p, rest = None, overall - score.sums
                # Only the policy and the sizes decide what is in the family, never a score.
                if metric.has_thresholds and rest.n:
                    family.append((key, name))
                    p = test(score.sums, rest, lower=metric.better == "higher")
                interval = stats.wilson(score.sums) if scores.binary else stats.student(score.sums)
                evidence[key, name] = Evidence(interval=interval, p=p)
    p_values = [1.0 if (p := evidence[own].p) is None else p for own in family]
    for own, p_adjusted in zip(family, stats.adjusted(p_values, policy.slices.correction), strict=True):
        if evidence[own].p is not None:
            evidence[own] = replace(evidence[own], p_adjusted=p_adjusted)
    return evidence, len(family)
