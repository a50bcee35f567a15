"""Whether results leave out a slice or score it with another model, as opposed to treating all rows alike."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from govbot_rules.analysis.slices import is_failing
from govbot_rules.analysis.stats import fisher
from govbot_rules.config.policy import Metric
from govbot_rules.facts.dataset import Profile
from govbot_rules.facts.scores import MetricScores, MixedModels, Score, SliceKey, Sums

_FEWEST_LACKING = 5  # rows
_OTHERS_HAVE = 90  # percent
CHANCE = 0.001  # that an even sample, or an even mix of models, looks uneven in one direction
_UNLIKE_SIZES = 1.25  # the ratio of two groups' rows
_MIX_DIFFERS = 0.1  # between a model's shares of a slice and of the other rows

_Share = tuple[int, int]  # so many of so many rows


class Lopsided(NamedTuple):
    """A slice in which too many rows lack a metric."""

    key: SliceKey
    lacking: int
    rows: int  # those that `where` keeps


def lacking_in(score: Score, min_n: int) -> int:
    """How many of a slice's rows have no score: all of them, if a finished report leaves out the slice's value."""
    return max(0, score.eligible - (0 if score.value is None and score.scored >= min_n else score.scored))


def _slices_that_lack(scores: MetricScores, min_n: int) -> Iterator[Lopsided]:
    for key, score in scores.slices.items():
        if (lacking := lacking_in(score, min_n)) >= max(min_n, _FEWEST_LACKING):
            yield Lopsided(key, lacking, score.eligible)


def mostly_left_out(scores: MetricScores, unscored: int, profile: Profile, min_n: int) -> Iterator[Lopsided]:
    """The slices in which most rows lack a metric that nearly all other rows have.

    `unscored` is the number of rows in the whole dataset that lack it.
    """

    def others_have_it(slices: Sequence[Lopsided]) -> bool:
        others = scores.overall.eligible - sum(found.rows for found in slices)
        others_lacking = unscored - sum(found.lacking for found in slices)
        return others > 0 and 0 <= 100 * others_lacking <= (100 - _OTHERS_HAVE) * others

    by_axis: dict[str, list[Lopsided]] = {}
    for found in _slices_that_lack(scores, min_n):
        if 2 * found.lacking > found.rows:
            by_axis.setdefault(found.key[0], []).append(found)
    for axis, slices in by_axis.items():
        # Judge them together too, or each would count among the other's "other rows" and hide it.
        minority = not profile.axes[axis].multi and 2 * sum(found.rows for found in slices) < scores.overall.eligible
        together = minority and others_have_it(slices)
        yield from (found for found in slices if together or others_have_it([found]))


def thinned_out(scores: MetricScores, metric: Metric, unscored: int, min_n: int) -> Iterator[Lopsided]:
    """The slices with fewer scores than the other rows, beyond chance and by enough to hide a failing flag.

    That is what is left when the lines of a slice's failures are dropped.
    """
    overall, worst, best = scores.overall, float(metric.better == "lower"), float(metric.better == "higher")
    if overall.value is None or _is_balanced_sample(scores):
        return

    def coverage(key: SliceKey) -> tuple[_Share, _Share]:
        score = scores.slices[key]
        lacking, others = lacking_in(score, min_n), overall.eligible - score.eligible
        return (score.eligible - lacking, score.eligible), (min(others, max(0, others - unscored + lacking)), others)

    @cache
    def favours_a_slice(axis: str) -> bool:
        """Where most slices of an axis are thinned out, only the remaining ones stand out."""
        shares = (coverage(key) for key in scores.slices if key[0] == axis)
        return any(_is_smaller(rest, share, len(scores.slices)) for share, rest in shares)

    for found in _slices_that_lack(scores, min_n):
        (scored, rows), (others_scored, others) = share, rest = coverage(found.key)
        value = scores.slices[found.key].value
        shortfall = rows * others_scored / others - scored if others else 0
        if shortfall <= 0 or found.key in scores.omitted:
            continue
        # A run may give up on some of a slice's rows. Dropping failures shows in that none is left.
        model_is_perfect = overall.value == best and unscored == found.lacking
        if 2 * found.lacking <= rows and (value != best or model_is_perfect):
            continue
        shown = value if value is not None and scored >= min_n else overall.value
        if is_failing(metric, shown, overall.value):
            continue
        at_worst = ((value or 0) * scored + worst * shortfall) / (scored + shortfall)
        aggregate = (overall.value * overall.scored + worst * shortfall) / (overall.scored + shortfall)
        is_uneven = _is_smaller(share, rest, len(scores.slices)) or (
            not scores.omitted and favours_a_slice(found.key[0])
        )
        if is_uneven and is_failing(metric, at_worst, aggregate):
            yield found


def _is_balanced_sample(scores: MetricScores) -> bool:
    """Whether some axis was sampled to one number of rows from groups of unlike sizes, or all of a smaller one."""
    by_axis: dict[str, list[Score]] = {}
    for (axis, _), score in scores.slices.items():
        by_axis.setdefault(axis, []).append(score)
    for groups in by_axis.values():
        size = max(score.scored for score in groups)
        sampled = [score for score in groups if score.scored < score.eligible]
        if size and len(sampled) > 1 and all(score.scored == size for score in sampled):
            # Groups of about one size lose the same number of rows by chance.
            rows = [score.eligible for score in groups if score.scored == size]
            if max(rows) >= _UNLIKE_SIZES * min(rows):
                return True
    return False


def unreported(scores: MetricScores, metric: Metric, profile: Profile, min_n: int) -> Iterator[SliceKey]:
    """The slices that a finished report omits, unless its other figures show that they raise no failing flag."""
    overall, best = scores.overall, float(metric.better == "higher")
    if overall.value is None or not scores.omitted:
        return
    # The failures in the aggregate, less those that an axis's reported slices account for.
    failures = dict.fromkeys(profile.axes, abs(best - overall.value) * overall.scored)
    for (axis, _), score in scores.slices.items():
        if score.value is not None and not profile.axes[axis].multi:
            failures[axis] -= abs(best - score.value) * score.scored
    for key, score in scores.slices.items():
        if key in scores.omitted and score.eligible >= max(min_n, 1):
            failed = min(1.0, max(0.0, failures[key[0]]) / score.eligible)
            if metric.calibration:  # errors of different slices can cancel out in the aggregate
                failed = 1.0
            if is_failing(metric, abs(best - failed), overall.value):
                yield key


def slices_of_other_models(mix: MixedModels) -> Iterator[SliceKey]:
    """The slices in which the commonest model's share differs from that in the other rows, beyond chance."""
    for key, share in mix.slices.items():
        rest = mix.overall[0] - share[0], mix.overall[1] - share[1]
        differs = share[1] and rest[1] and abs(share[0] / share[1] - rest[0] / rest[1]) >= _MIX_DIFFERS
        if differs and (_is_smaller(share, rest, len(mix.slices)) or _is_smaller(rest, share, len(mix.slices))):
            yield key


def _is_smaller(share: _Share, other: _Share, tests: int) -> bool:
    """Whether a share is smaller than another beyond chance, among so many tests."""
    first, second = (Sums(rows, some, some) for some, rows in (share, other))
    return bool(first.n and second.n) and tests * fisher(first, second, lower=True) <= CHANCE
