"""Whether results leave out a slice, as opposed to sampling the rows evenly."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from govbot_rules.analysis.stats import fisher
from govbot_rules.core.thresholds import reaches
from govbot_rules.facts.dataset import Profile
from govbot_rules.facts.scores import MetricScores, Score, SliceKey, Sums

_FEWEST_LACKING = 5  # rows
_OTHERS_HAVE = 90  # percent
_FAR_BELOW = 20  # points
_CHANCE = 0.001  # that an even sample is taken for lopsided


class Lopsided(NamedTuple):
    """A slice in which most rows lack a metric."""

    key: SliceKey
    lacking: int
    rows: int  # those that `where` keeps


def lacking_in(score: Score, min_n: int) -> int:
    """How many of a slice's rows have no score: all of them, if a finished report leaves out the slice's value."""
    return max(0, score.eligible - (0 if score.value is None and score.scored >= min_n else score.scored))


def lopsided_slices(scores: MetricScores, unscored: int, profile: Profile, min_n: int) -> Iterator[Lopsided]:
    """The slices in which most rows lack a metric that the other rows have.

    Either nearly all of those have it, or most do and the slice is far below them, beyond chance. The latter is
    what is left when the lines of failures are dropped.

    `unscored` is the number of rows in the whole dataset that lack it.
    """

    def others_have_it(slices: Sequence[Lopsided]) -> bool:
        others = scores.overall.eligible - sum(found.rows for found in slices)
        others_lacking = unscored - sum(found.lacking for found in slices)
        if not 0 <= 2 * others_lacking < others:
            return False
        if 100 * others_lacking <= (100 - _OTHERS_HAVE) * others:
            return True
        rows, others_scored = sum(found.rows for found in slices), others - others_lacking
        scored = rows - sum(found.lacking for found in slices)
        p = fisher(Sums(rows, scored, scored), Sums(others, others_scored, others_scored), lower=True)
        return reaches(100 * (others_scored / others - scored / rows), _FAR_BELOW) and p * len(scores.slices) <= _CHANCE

    by_axis: dict[str, list[Lopsided]] = {}
    for key, score in scores.slices.items():
        lacking = lacking_in(score, min_n)
        if 2 * lacking > score.eligible and lacking >= max(min_n, _FEWEST_LACKING):
            by_axis.setdefault(key[0], []).append(Lopsided(key, lacking, score.eligible))
    for axis, slices in by_axis.items():
        # Judge them together too, or each would count among the other's "other rows" and hide it.
        minority = not profile.axes[axis].multi and 2 * sum(found.rows for found in slices) < scores.overall.eligible
        together = minority and others_have_it(slices)
        yield from (found for found in slices if together or others_have_it([found]))
