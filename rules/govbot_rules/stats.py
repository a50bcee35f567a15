"""Intervals, one-sided tests and corrections for many tests."""

import math
from collections.abc import Sequence
from functools import lru_cache

from govbot_rules.scores import Sums

_Z = 1.959963984540054  # the normal distribution's 97.5th percentile


# Thousands of small slices have few different counts.
@lru_cache(maxsize=4096)
def wilson(own: Sums) -> tuple[float, float]:
    n, share = own.n, own.total / own.n
    middle, scale = share + _Z**2 / (2 * n), 1 + _Z**2 / n
    half = _Z * math.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2))
    return max(0.0, (middle - half) / scale), min(1.0, (middle + half) / scale)


def student(own: Sums) -> tuple[float, float] | None:
    from scipy.special import stdtrit

    if own.n < 2:
        return None
    mean, half = own.total / own.n, float(stdtrit(own.n - 1, 0.975)) * math.sqrt(_variance_of_mean(own))
    return mean - half, mean + half


def _variance_of_mean(own: Sums) -> float:
    spread = own.squares - own.total**2 / own.n
    # What is left of equal values is rounding error.
    return spread / (own.n - 1) / own.n if spread > 1e-12 * max(own.squares, 1e-3) else 0.0


@lru_cache(maxsize=4096)
def fisher(own: Sums, rest: Sums, *, lower: bool) -> float:
    """Fisher's exact test: the chance of so few ones (if `lower`), or so many, were the two sets alike."""
    ones, others = round(own.total), round(rest.total)
    if not lower:
        ones, others = own.n - ones, rest.n - others
    if ones * rest.n > others * own.n:
        # Summing the far tail instead keeps the terms shrinking.
        return 1.0 - _tail(own.n - ones - 1, own.n, rest.n - others + 1, rest.n)
    return _tail(ones, own.n, others, rest.n)


def _tail(ones: int, n: int, others: int, m: int) -> float:
    """The hypergeometric chance of `ones` or fewer among n, with ones + others among n + m."""
    if ones < 0 or others > m:
        return 0.0
    term = total = math.exp(_log_choose(n, ones) + _log_choose(m, others) - _log_choose(n + m, ones + others))
    while term > total * 1e-17:
        term *= ones * (m - others) / ((n - ones + 1) * (others + 1))
        ones, others, total = ones - 1, others + 1, total + term
    return min(1.0, total)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def welch(own: Sums, rest: Sums, *, lower: bool) -> float | None:
    """Welch's test: the chance of so low a mean (if `lower`), or so high a one, were the two sets alike."""
    from scipy.special import stdtr

    if min(own.n, rest.n) < 2:
        return None
    difference = (own.total / own.n - rest.total / rest.n) * (1 if lower else -1)
    ours, theirs = _variance_of_mean(own), _variance_of_mean(rest)
    if not ours + theirs:
        return 0.0 if difference < -1e-9 else 1.0
    freedom = (ours + theirs) ** 2 / (ours**2 / (own.n - 1) + theirs**2 / (rest.n - 1))
    return float(stdtr(freedom, difference / math.sqrt(ours + theirs)))


def adjusted(p_values: Sequence[float], correction: str) -> list[float]:
    tests = len(p_values)
    if correction == "bonferroni":
        return [min(1.0, tests * p) for p in p_values]
    result, floor = [1.0] * tests, 0.0
    for rank, index in enumerate(sorted(range(tests), key=p_values.__getitem__)):
        result[index] = floor = max(floor, min(1.0, (tests - rank) * p_values[index]))
    return result
