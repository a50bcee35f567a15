"""Evaluation results, summed by slice."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from govbot_rules.core.places import Problem

SliceKey = tuple[str, str]  # an axis and one of its groups


class Sums(Struct, frozen=True):
    """The count, sum and sum of squares of some scores, which give their mean, interval and test."""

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
    """One metric, overall and in each slice."""

    overall: Score
    slices: Mapping[SliceKey, Score]
    graded: Sequence[float] = ()  # every score, unless all are 0 or 1
    excesses: Sequence[float] = ()  # for calibration: each bin's sum of confidence minus correctness
    omitted: frozenset[SliceKey] = frozenset()  # those without a value in a finished report, though not for few scores


class Unscored(Struct, frozen=True):
    """The rows that lack one metric, of those that its `where` keeps."""

    rows: int
    partly: int  # those of them that do have a result
    ids: tuple[str, ...] = ()  # a few of the latter, safe to show


class MixedModels(Struct, frozen=True):
    """Different rows have results of different models. A pair counts the commonest model's rows, and any model's."""

    column: str
    overall: tuple[int, int]
    slices: Mapping[SliceKey, tuple[int, int]]


class Scores(Struct, frozen=True, kw_only=True):
    """The results, joined to the rows and summed for each metric."""

    metrics: Mapping[str, MetricScores]
    blank: tuple[str, ...] = ()  # metrics whose column holds only nulls, as when a judge failed
    run_id: str | None = None
    missing_rows: int = 0  # dataset rows without a result
    missing_ids: tuple[str, ...] = ()  # a few, safe to show
    unscored: Mapping[str, Unscored] = {}  # for each metric that has thresholds, if some row lacks it
    unknown_rows: int = 0  # results for ids that the dataset lacks
    unknown_ids: tuple[str, ...] = ()
    mixed_models: tuple[MixedModels, ...] = ()
    retried: Mapping[str, int] = {}  # by metric, the rows that were run again, if only poor scores were
    without_retries: Mapping[str, MetricScores] = {}  # those metrics, by each row's first score


class Outdated(Struct, frozen=True):
    """The branch changed rows after it committed their results."""

    commit: str  # the last that changed the results
    rows: int  # added, removed or edited since
    unknown: int  # those of them that the results cannot know: the added ones and, without an id, the edited ones


class Results(Struct, frozen=True, kw_only=True):
    """The results that were found for a dataset, or why they cannot be used. With no `origin`, there were none."""

    origin: str | None = None  # in words, such as "the committed `results.jsonl`"
    paths: tuple[str, ...] = ()  # in the repository, if they are committed
    stale: bool = False
    outdated: Outdated | None = None
    scores: Scores | None = None
    without_copies: Scores | None = None  # only if the change adds copies of other rows
    problem: Problem | None = None
    other_version: str | None = None  # a stale report's version, for which it was ignored
    deleted: tuple[str, ...] = ()  # committed results that the change deletes

    @property
    def path(self) -> str | None:
        return self.paths[0] if self.paths else None
