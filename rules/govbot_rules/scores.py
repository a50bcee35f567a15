"""Evaluation results, summed by slice."""

from collections.abc import Mapping

from msgspec import Struct

from govbot_rules.places import Problem

SliceKey = tuple[str, str]  # an axis and one of its groups


class Sums(Struct, frozen=True):
    """Enough about a set of scores to give their mean, interval and test."""

    n: int
    total: float
    squares: float

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(self.n - other.n, self.total - other.total, self.squares - other.squares)


class Score(Struct, frozen=True):
    """One metric over one set of rows."""

    value: float | None
    scored: int  # the examples that have the metric
    eligible: int  # the rows that `where` keeps
    sums: Sums | None = None  # None for calibration and in a finished report, which cannot be tested
    rest: float | None = None  # the metric over the remaining rows


class MetricScores(Struct, frozen=True):
    overall: Score
    slices: Mapping[SliceKey, Score]
    binary: bool = False  # every score is 0 or 1


class Scores(Struct, frozen=True, kw_only=True):
    metrics: Mapping[str, MetricScores]
    blank: tuple[str, ...] = ()  # metrics whose column holds only nulls, as when a judge failed
    run_id: str | None = None
    missing_rows: int = 0  # dataset rows without a result
    missing_ids: tuple[str, ...] = ()  # a few, safe to show
    unknown_rows: int = 0  # results for ids that the dataset lacks
    unknown_ids: tuple[str, ...] = ()


class Results(Struct, frozen=True, kw_only=True):
    """What became of the search for results. With no `origin`, there were none."""

    origin: str | None = None  # in words, such as "the committed `results.jsonl`"
    path: str | None = None  # in the repository, if they are committed
    stale: bool = False
    scores: Scores | None = None
    problem: Problem | None = None
    other_version: str | None = None  # a stale report's version, for which it was ignored
    deleted: tuple[str, ...] = ()  # committed results that the change deletes
