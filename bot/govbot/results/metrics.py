"""A metric's value over all rows and over each slice."""

from array import array
from collections.abc import Collection, Sequence
from functools import cache
from itertools import compress, count, filterfalse
from math import floor, isnan
from operator import mul, sub

from govbot.results.grouping import Combinations, Grouping, Summed
from govbot_rules.facts.scores import MetricScores, Score, Sums

_BINS = 10


def mean_scores(grouping: Grouping, eligible: Summed, values: Sequence[float]) -> MetricScores | None:
    """The mean of the rows' `values`, overall and by slice, blanks aside; None if all are blank."""
    blanks = blank_positions(values)
    n = grouping.rows_but(blanks)
    if not n.overall:
        return None
    scores, values = values, with_value_at(blanks, 0.0, values)
    total, binary = grouping.summed(values), {0.0, 1.0}.issuperset(values)
    if blanks and not binary:
        scores = array("d", filterfalse(isnan, scores))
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


def blank_positions(values: Sequence[float]) -> list[int]:
    """The positions of the rows that have no score."""
    return list(compress(count(), map(isnan, values))) if isnan(sum(values)) else []


def with_value_at(positions: Collection[int], value: float, values: Sequence[float]) -> Sequence[float]:
    """The values, with `value` in place of those at these positions."""
    if not positions:
        return values
    changed = array("d", values)
    for position in positions:
        changed[position] = value
    return changed


def _mean(sums: Sums) -> float | None:
    return round(sums.total / sums.n, 12) + 0.0 if sums.n else None


def calibration_scores(
    grouping: Grouping, eligible: Summed, confidence: Sequence[float], correct: Sequence[float]
) -> MetricScores | None:
    """The expected calibration error, overall and by slice, in ten bins of confidence; None if all rows are blank."""
    blanks = list({*blank_positions(confidence), *blank_positions(correct)})
    n = grouping.rows_but(blanks)
    if not n.overall:
        return None
    confidence, correct = with_value_at(blanks, 0.0, confidence), with_value_at(blanks, 0.0, correct)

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
