"""The base's results, and how the head's differ from them."""

from collections.abc import Mapping

from msgspec import Struct

from govbot_rules.facts.scores import MetricScores, Scores, SliceKey, Sums

UNSCORED = "unscored"  # the verb for rows that the base's results score, and the head's do not


class Effects(Struct, frozen=True):
    """The steps from the base's mean to the head's, in points and in the order in which they are taken."""

    removed: float
    model: float
    edited: float
    added: float


class Shift(Struct, frozen=True):
    """How the scores moved in some unchanged rows that both versions score."""

    gains: Sums  # of each row's change for the better, whichever way the metric points
    gained: int
    lost: int

    @property
    def points_lost(self) -> float:
        return -100 * self.gains.total / self.gains.n


class Paired(Struct, frozen=True):
    """One metric's shift, overall and, if it has thresholds, in each of the head's slices."""

    overall: Shift
    slices: Mapping[SliceKey, Shift]


class Touched(Struct, frozen=True):
    """The base's scores for some rows that the change touches."""

    verbs: tuple[str, ...]  # what it did to them: "removed", "edited", "moved" or "unscored"
    sums: Sums
    p: float  # the chance that as many rows, drawn at random, score as badly


class Baseline(Struct, frozen=True, kw_only=True):
    """The base's scores. The mappings by metric are empty for a finished report, which has no scores of rows."""

    origin: str = ""  # in words, as for the head's results
    scores: Scores
    successors: Mapping[SliceKey, SliceKey]  # the head's name for each slice, on the axes that the head has too
    effects: Mapping[str, Effects]
    paired: Mapping[str, Paired]
    touched: Mapping[str, tuple[Touched, ...]]
    # The base's scores in the head's groups, less removed and unscored rows. Only where some touched rows stand out.
    rearranged: Mapping[str, MetricScores]
    thinned: Mapping[str, MetricScores]  # the same in the base's groups, if the head lacks one of its axes
    without_added: Mapping[str, MetricScores] = {}  # the head's scores less the added rows, if those are not few
