"""A metric's value over all rows and over each slice."""

from array import array
from collections.abc import Sequence
from functools import cache
from itertools import compress, filterfalse
from math import floor, isnan
from operator import eq, mul, sub

from govbot.results.grouping import Combinations, Grouping, Summed
from govbot_rules.facts.scores import MetricScores, Score, Sums

_BINS = 10


def mean_scores(grouping: Grouping, eligible: Summed, values: Sequence[float]) -> MetricScores | None:
    """The mean of the rows' `values`, overall and by slice, blanks aside; None if all are blank."""
    n, total, scores = grouping.rows, grouping.summed(values), values
    if isnan(total.overall):
        n = grouping.summed(present := _present(values))
        scores = array("d", compress(values, present))
        total = grouping.summed(values := _zeroed(values, present))
    if not n.overall:
        return None
    binary = {0.0, 1.0}.issuperset(values)
    squares = total if binary else grouping.summed(array("d", map(mul, values, values)))
    overall = Sums(round(n.overall), total.overall, squares.overall)

    @cache  # thousands of small slices have few different sums
    def score(sums: Sums, eligible: float) -> Score:
        return Score(_mean(sums), sums.n, round(eligible), sums, _mean(overall - sums))

    slices = {
        key: score(Sums(round(size), total.slices[key], squares.slices[key]), eligible.slices[key])
        for key, size in n.slices.items()
    }
    return MetricScores(score(overall, eligible.overall), slices, () if binary else scores)


def _present(values: Sequence[float]) -> bytes:
    return bytes(map(eq, values, values))  # only NaN differs from itself


def _zeroed(values: Sequence[float], present: bytes) -> Sequence[float]:
    return array("d", (value if there else 0.0 for value, there in zip(values, present, strict=True)))


def _mean(sums: Sums) -> float | None:
    return round(sums.total / sums.n, 12) + 0.0 if sums.n else None


def calibration_scores(
    grouping: Grouping, eligible: Summed, confidence: Sequence[float], correct: Sequence[float]
) -> MetricScores | None:
    """The expected calibration error, overall and by slice, in ten bins of confidence; None if all rows are blank."""
    n = grouping.rows
    if isnan(sum(confidence) + sum(correct)):
        present = _present(array("d", map(sub, confidence, correct)))
        n, confidence, correct = grouping.summed(present), _zeroed(confidence, present), _zeroed(correct, present)
    if not n.overall:
        return None

    def tally(combinations: Combinations) -> list[list[float]]:
        bins = [[0.0] * combinations.count for _ in range(_BINS)]
        closed, scale = [*bins, bins[-1]], float(_BINS)  # a confidence of 1 is in the last bin
        for combination, confident, right in zip(combinations.of_row, confidence, correct, strict=True):
            closed[floor(confident * scale + 1e-9)][combination] += confident - right
        return bins

    overall, by_bin = zip(*grouping.tallied(tally), strict=True)

    def score(excesses: Sequence[float], size: float, eligible: float) -> Score:
        rest = _error(list(map(sub, overall, excesses)), round(n.overall - size))
        return Score(_error(excesses, round(size)), round(size), round(eligible), rest=rest)

    slices = {
        key: score([excess[key] for excess in by_bin], size, eligible.slices[key]) for key, size in n.slices.items()
    }
    return MetricScores(score(overall, n.overall, eligible.overall), slices, excesses=overall)


def tally_of(inputs: Sequence[Sequence[float]], positions: Sequence[int]) -> list[float]:
    """What these rows add to a metric: how many are scored, and then their sum or, for calibration, each bin's."""
    scores, *correct = (list(map(column.__getitem__, positions)) for column in inputs)
    if not correct:
        scores = list(filterfalse(isnan, scores))
        return [len(scores), sum(scores)]
    tally = [0.0] * (1 + _BINS)
    for confident, right in zip(scores, *correct, strict=True):
        if not isnan(confident - right):
            tally[0] += 1
            tally[min(1 + floor(confident * _BINS + 1e-9), _BINS)] += confident - right
    return tally


def whole_tally(scores: MetricScores) -> list[float]:
    """`tally_of` all rows."""
    return [scores.overall.scored, *([scores.overall.sums.total] if scores.overall.sums else scores.excesses)]


def value_of(tally: Sequence[float]) -> float | None:
    """A tally's mean or calibration error. A mean is the case of one bin, since no score is negative."""
    return _error(tally[1:], round(tally[0]))


def _error(excesses: Sequence[float], n: int) -> float | None:
    """The calibration error of `n` rows, from each bin's sum of confidence minus correctness."""
    return round(sum(map(abs, excesses)) / n, 12) if n else None
