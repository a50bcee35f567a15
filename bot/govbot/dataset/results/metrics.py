"""A metric's value over all rows and over each slice."""

import math
from collections.abc import Sequence
from operator import mul, sub

from govbot.dataset.results.grouping import Grouping
from govbot_rules.scores import MetricScores, Score, Sums

_BINS = 10


def mean_scores(grouping: Grouping, eligible: Sequence[float], values: Sequence[float]) -> MetricScores | None:
    sizes: Sequence[float] = grouping.profile.sizes
    totals = grouping.totals(values)
    if math.isnan(sum(totals)):
        sizes = grouping.totals([value == value for value in values])
        values = [value if value == value else 0.0 for value in values]
        totals = grouping.totals(values)
    binary = {0.0, 1.0}.issuperset(values)
    squares = totals if binary else grouping.totals(list(map(mul, values, values)))
    overall = Sums(round(sum(sizes)), math.fsum(totals), math.fsum(squares))
    if not overall.n:
        return None

    def score(own: Sums, eligible: float) -> Score:
        return Score(_mean(own), own.n, round(eligible), own, _mean(overall - own))

    n, total, rows = map(grouping.by_slice, (sizes, totals, eligible))
    square = total if binary else grouping.by_slice(squares)
    slices = {key: score(Sums(round(n[key]), total[key], square[key]), rows[key]) for key in n}
    return MetricScores(score(overall, sum(eligible)), slices, binary)


def _mean(sums: Sums) -> float | None:
    return round(sums.total / sums.n, 12) + 0.0 if sums.n else None


def calibration_scores(
    grouping: Grouping, eligible: Sequence[float], confidence: Sequence[float], correct: Sequence[float]
) -> MetricScores | None:
    """The expected calibration error: each bin's excess of confidence over correctness, summed, over the examples."""
    sizes = [0] * len(grouping.profile.sizes)
    bins = [[0.0] * len(sizes) for _ in range(_BINS)]
    closed = [*bins, bins[-1]]  # a confidence of 1 is in the last bin
    for number, sure, excess in zip(
        grouping.census.combination_of, confidence, map(sub, confidence, correct), strict=True
    ):
        if excess == excess:
            sizes[number] += 1
            closed[int(sure * _BINS + 1e-9)][number] += excess
    examples, overall = sum(sizes), list(map(sum, bins))
    if not examples:
        return None

    def score(excesses: Sequence[float], n: int, eligible: float) -> Score:
        return Score(
            _error(excesses, n), n, round(eligible), rest=_error(list(map(sub, overall, excesses)), examples - n)
        )

    n, rows, *by_bin = map(grouping.by_slice, (sizes, eligible, *bins))
    slices = {key: score([own[key] for own in by_bin], round(n[key]), rows[key]) for key in n}
    return MetricScores(score(overall, examples, sum(eligible)), slices)


def _error(excesses: Sequence[float], n: int) -> float | None:
    return round(sum(map(abs, excesses)) / n, 12) if n else None
