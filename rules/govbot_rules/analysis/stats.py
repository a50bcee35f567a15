"""Intervals, one-sided tests and corrections for many tests."""

import math
from collections.abc import Sequence
from functools import lru_cache

from govbot_rules.facts.scores import Sums

_Z = 1.959963984540054  # the normal distribution's 97.5th percentile


# Thousands of small slices have few different counts.
@lru_cache(maxsize=4096)
def wilson(sums: Sums) -> tuple[float, float]:
    """Wilson's 95% interval, extended to any scores from 0 to 1.

    Each limit is judged by the variance that the scores would have, had enough of them been at that end of the scale to
    move their mean there. So equal scores still leave room, and scores of 0 or 1 get Wilson's own interval.
    """
    mean = min(1.0, max(0.0, sums.total / sums.n))
    variance = min(mean * (1 - mean), max(0.0, sums.squares / sums.n - mean**2))

    def reach(room: float) -> float:
        if not room:
            return 0.0
        weight = _Z**2 / (sums.n + _Z**2)
        shift = weight * (room - variance / room) / 2
        return min(room, shift + math.sqrt(shift**2 + weight * variance))

    return mean - reach(mean), mean + reach(1 - mean)


@lru_cache(maxsize=4096)
def fisher(sums: Sums, rest: Sums, *, lower: bool) -> float:
    """Fisher's exact test: the chance of so few ones (if `lower`), or so many, were the two sets alike."""
    ones, others = round(sums.total), round(rest.total)
    if not lower:
        ones, others = sums.n - ones, rest.n - others
    if ones * rest.n > others * sums.n:
        # Summing the far tail instead keeps the terms shrinking.
        return 1.0 - _tail(sums.n - ones - 1, sums.n, rest.n - others + 1, rest.n)
    return _tail(ones, sums.n, others, rest.n)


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


def sign_flip(gains: Sums, gained: int, lost: int) -> float:
    """The paired test: the chance of so low a sum of gains, were each as likely to have the other sign.

    For gains of 1 or -1, or none but losses, it is the exact sign test (McNemar's). For others it is an upper
    bound that holds whatever their sizes: the lesser of Hoeffding's and Bentkus and Dzindzalieva's (2015).
    """
    if gains.total >= 0 or not lost:
        return 1.0
    changed = gained + lost
    if gains.squares == changed or not gained:
        term = total = math.exp(_log_choose(changed, gained) - changed * math.log(2))
        while term > total * 1e-17:
            term *= gained / (changed - gained + 1)
            gained, total = gained - 1, total + term
        return total
    deviate = -gains.total / math.sqrt(gains.squares)
    return min(math.exp(-(deviate**2) / 2), 3.18 * math.erfc(deviate / math.sqrt(2)) / 2)


def adjusted(p_values: Sequence[float], correction: str) -> list[float]:
    """The p-values after Bonferroni's or Holm's correction."""
    tests = len(p_values)
    if correction == "bonferroni":
        return [min(1.0, tests * p) for p in p_values]
    result, floor = [1.0] * tests, 0.0
    for rank, index in enumerate(sorted(range(tests), key=p_values.__getitem__)):
        result[index] = floor = max(floor, min(1.0, (tests - rank) * p_values[index]))
    return result
