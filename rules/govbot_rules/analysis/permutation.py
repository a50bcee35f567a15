"""The permutation test for graded scores: how often as many rows, drawn at random, score as badly as a slice.

It assumes nothing about how scores are distributed. The draws are seeded, and made from the sorted scores, so a p-value
depends on neither the run nor the order of the rows.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy
from numpy.typing import NDArray

from govbot_rules.analysis.stats import wilson
from govbot_rules.facts.scores import Sums

Numbers = NDArray[numpy.float64]

_SHUFFLED = 4_000_000  # scores, in all shuffles together
_MOST_SHUFFLES = 10_000
_MOST_DRAWS = 50_000  # for one size of slice
_LARGEST_DRAWN = 1000  # rows; a larger slice would get too few draws
_FEW_HITS = 10  # with fewer, the draws cannot tell how small p is
_LEVELS = 1024  # of scores, in the saddlepoint approximation
_TIE = 1e-7  # sums that differ by less differ by rounding


class PermutationTest:
    """One metric's test. Its slices share the shuffles."""

    def __init__(self, scores: Sequence[float], *, lower: bool) -> None:
        """`lower` says that a low score is the bad one."""
        self._sign = -1 if lower else 1
        losses = numpy.sort(self._sign * numpy.asarray(scores, float))
        self._mean = float(losses.mean())
        self._losses: Numbers = losses - self._mean  # high is bad, and they sum to 0
        self._range = float(losses[-1] - losses[0])
        self._draws: dict[int, Numbers] = {}

    def p_value(self, sums: Sums) -> float:
        """The one-sided p-value of the slice with these sums. The slice must not be all of the rows."""
        if self._range < _TIE:
            return 1.0
        loss, rest = self._sign * sums.total - sums.n * self._mean, len(self._losses) - sums.n
        if min(sums.n, rest) > _LARGEST_DRAWN:
            return self._saddlepoint(sums.n, loss)
        # Drawing the other rows is drawing the slice, with the opposite sum.
        draws = self._sums_of(sums.n) if sums.n <= rest else -self._sums_of(rest)[::-1]
        hits = len(draws) - int(numpy.searchsorted(draws, loss - _TIE))
        # Take the interval's upper limit: every run uses the same draws, so their error would never average out.
        p = wilson(Sums(len(draws), hits, hits))[1]
        return p if hits >= _FEW_HITS else min(p, self._saddlepoint(sums.n, loss))

    @cached_property
    def _running_sums(self) -> Numbers:
        shuffled = self._losses[_shuffles(len(self._losses))]
        return shuffled.cumsum(axis=1, out=shuffled)

    def _sums_of(self, n: int) -> Numbers:
        """The sorted sums of many draws of n rows. Each shuffle is cut into draws that share no row."""
        if n not in self._draws:
            ends = self._running_sums[:, n - 1 :: n][:, : _MOST_DRAWS // len(self._running_sums)]
            self._draws[n] = numpy.sort(numpy.diff(ends, prepend=0.0), axis=None)
        return self._draws[n]

    @cached_property
    def _levels(self) -> tuple[Numbers, Numbers]:
        """The mean loss in each narrow band, in units of the range, and how many rows the band has."""
        scaled = self._losses / self._range
        bands = ((scaled - scaled[0]) * _LEVELS).astype(int)
        counts, totals = numpy.bincount(bands).astype(float), numpy.bincount(bands, scaled)
        return totals[counts > 0] / counts[counts > 0], counts[counts > 0]

    def _saddlepoint(self, n: int, loss: float) -> float:
        """Skovgaard's approximation (1987) of the p-value. Unlike the normal one, it holds far into the tail.

        The slice is credited half of the scores' range. That is the continuity correction for scores of two values,
        and errs towards a larger p for all others.
        """
        levels, counts = self._levels
        rows = len(self._losses)
        among_worst = numpy.clip(n - (rows - counts.cumsum()), 0, counts)
        target = min(loss / self._range, float(among_worst @ levels)) - 0.5
        among_best = numpy.clip(n - (counts.cumsum() - counts), 0, counts)
        if target < among_best @ levels + 0.25:  # the approximation breaks down at the least sum that n rows can have
            return 1.0
        # Each row is drawn with log-odds `intercept + slope * level`. Newton's method finds the two at which the
        # expected number of rows is n, and their expected sum the target.
        design, wanted = numpy.stack([numpy.ones_like(levels), levels]), numpy.array([n, target])

        def cost(tilt: Numbers) -> float:
            return float(counts @ numpy.logaddexp(0, tilt @ design) - tilt @ wanted)

        tilt = numpy.array([math.log(n / (rows - n)), 0.0])
        at_start = lowest = cost(tilt)
        for _ in range(100):
            drawn = (1 + numpy.tanh(tilt @ design / 2)) / 2
            curvature = design * (counts * drawn * (1 - drawn)) @ design.T
            gradient = design @ (counts * drawn) - wanted
            step = numpy.linalg.lstsq(curvature, gradient, rcond=None)[0]
            if step @ gradient < 1e-8:
                break
            while (reached := cost(tilt - step)) > lowest:
                step /= 2
            tilt, lowest = tilt - step, reached
        deviate = math.copysign(math.sqrt(2 * (at_start - lowest)), tilt[1])
        if abs(deviate) > 0.05:  # nearer the middle, the correction is 0 over 0
            standardised = tilt[1] * math.sqrt(max(numpy.linalg.det(curvature), 1e-300) * rows / (n * (rows - n)))
            deviate += math.log(standardised / deviate) / deviate
        return math.erfc(deviate / math.sqrt(2)) / 2


@lru_cache(maxsize=1)  # a dataset's metrics mostly score the same number of rows
def _shuffles(rows: int) -> NDArray[numpy.int32]:
    random = numpy.random.RandomState(0)  # unlike `Generator`, it is the same in every release of NumPy
    shuffles = min(_MOST_SHUFFLES, math.ceil(_SHUFFLED / rows))
    return numpy.array([random.permutation(rows) for _ in range(shuffles)], numpy.int32)
