"""Scores results on one version of a dataset. It does not matter which version, or where the files came from."""

import math
from array import array
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from govbot.base.errors import Unreadable
from govbot.formats.batches import RowRef
from govbot.results.files import ResultFiles
from govbot.results.grouping import Grouping
from govbot.results.join import JoinedResults
from govbot.results.metrics import blank_positions, calibration_scores, mean_scores, with_value_at
from govbot.results.parse import BLANK, ScoreBatch, inputs_of, scores_to_read
from govbot.row_engine.faults import EXAMPLES
from govbot_rules.config.policy import Metric, Policy
from govbot_rules.core.text import code, some
from govbot_rules.facts.scores import MetricScores, Scores, Unscored


class VersionScores(NamedTuple):
    """A version's scores: summed by slice and, unless they come from a finished slice report, row by row."""

    summed: Scores
    # For each metric, the columns of `inputs_of`, in the rows' order. NaN is no result, or a row that `where` drops.
    inputs: Mapping[str, Sequence[Sequence[float]]] = {}
    first_tries: Mapping[str, Sequence[float]] = {}  # a metric's column without repeats, if only poor scores have any

    @property
    def mixed_models(self) -> str | None:
        """A column that names more than one model."""
        return next((mix.column for mix in self.summed.mixed_models), None)

    @property
    def by_row(self) -> dict[str, Sequence[float]]:
        """The column of each metric that scores single rows, as calibration does not."""
        return {name: columns[0] for name, columns in self.inputs.items() if len(columns) == 1}


def score_version(rows: Grouping, version: str | None, files: ResultFiles, policy: Policy) -> VersionScores:
    """Scores `files` on the `rows` of the version numbered `version`. Raises `Unreadable` if they do not fit it."""
    content = files.read(rows.source, policy.metrics)
    if isinstance(content, dict):
        from govbot.results.slice_report import score_slice_report

        return VersionScores(score_slice_report(content, rows, version, policy, renumbered=files.renumbered))
    return _score_examples(content, rows, policy.metrics)


def _score_examples(batches: Sequence[ScoreBatch], rows: Grouping, metrics: Mapping[str, Metric]) -> VersionScores:
    joined = JoinedResults(batches, rows, metrics)
    columns = joined.columns()
    scored: dict[str, MetricScores] = {}
    blank = []
    inputs_by_metric: dict[str, Sequence[Sequence[float]]] = {}
    masks: dict[str, bytes | None] = {}  # for each scored metric, the rows that its `where` keeps
    for name, metric in metrics.items():
        if not columns.keys() >= set(inputs_of(name, metric)):
            continue
        mask = rows.kept(name, metric)
        inputs = [apply_mask(columns[score], mask) for score in inputs_of(name, metric)]
        summarise = calibration_scores if metric.calibration else mean_scores
        eligible = rows.eligible(mask)
        if scores := summarise(rows, eligible, *inputs):
            scored[name], masks[name], inputs_by_metric[name] = scores, mask, inputs
        elif eligible.overall:
            blank.append(name)
    if not scored:
        wanted = some((code(metric.column or name) for name, metric in scores_to_read(metrics).items()), 8)
        fix = "Rename the results' columns, or list yours under `metrics` in `.govbot.yml`."
        raise Unreadable(f"The results have no score for any metric. The policy looks for {wanted}.", fix)

    complete = any(scores.overall.scored == rows.profile.rows for scores in scored.values())
    without_result = [] if complete else _blank_rows(list(columns.values()), masks.values())
    unscored = {}
    for name, scores in scored.items():
        if metrics[name].has_thresholds and (lacking := scores.overall.eligible - scores.overall.scored):
            inputs = [columns[score] for score in inputs_of(name, metrics[name])]
            positions = {position for column in inputs for position in _blank_rows([column], [masks[name]])}
            partly = sorted(positions.difference(without_result))
            unscored[name] = Unscored(lacking, len(partly), tuple(map(rows.census.ids.shown, partly[:EXAMPLES])))
    retried, first_tries, without_retries = {}, {}, {}
    for name, firsts in joined.retried_failures().items():
        if name in scored and not metrics[name].calibration:
            column = array("d", columns[name])
            for position, first in firsts.items():
                column[position] = first
            retried[name], first_tries[name] = len(firsts), apply_mask(column, masks[name])
            without_retries[name] = mean_scores(rows, rows.eligible(masks[name]), first_tries[name]) or scored[name]
    summed = Scores(
        metrics=scored,
        blank=tuple(blank),
        missing_rows=len(without_result),
        missing_ids=tuple(map(rows.census.ids.shown, without_result[:EXAMPLES])),
        unscored=unscored,
        unknown_rows=joined.unknown,
        unknown_ids=tuple(joined.unknown_ids),
        mixed_models=tuple(joined.mixed_models()),
        retried=retried,
        without_retries=without_retries,
    )
    return VersionScores(summed, inputs_by_metric, first_tries)


def scores_without(scores: VersionScores, rows: Grouping, left_out: Sequence[RowRef]) -> Scores:
    """The metrics that score single rows, as they would be without some of the rows."""
    positions = rows.positions_of(left_out)
    eligible = rows.rows_but(positions)
    means = {
        name: mean_scores(rows, eligible, with_value_at(positions, BLANK, column))
        for name, column in scores.by_row.items()
    }
    return Scores(metrics={name: metric for name, metric in means.items() if metric})


def apply_mask(scores: Sequence[float], mask: bytes | None) -> Sequence[float]:
    if mask is None:
        return scores
    return array("d", [score if keep else BLANK for score, keep in zip(scores, mask, strict=True)])


def _blank_rows(columns: list[Sequence[float]], masks: Collection[bytes | None]) -> list[int]:
    """The positions of the rows that are blank in every column, and that at least one mask keeps."""
    blank = blank_positions(columns[0])
    for column in columns[1:]:
        blank = [position for position in blank if math.isnan(column[position])]
    return [position for position in blank if any(mask is None or mask[position] for mask in masks)]
