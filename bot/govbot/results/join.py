"""Joins per-example results to a version's rows by id, which gives each score a column in the rows' order."""

import math
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, repeat
from typing import Any

from govbot.base.errors import Unreadable
from govbot.results.grouping import Grouping, no_such_field
from govbot.results.models import MODEL_NAMES
from govbot.results.parse import BLANK, ScoreBatch, scores_to_read
from govbot.row_engine.faults import EXAMPLES
from govbot.row_engine.lookup import RowLookup
from govbot_rules.config.policy import Metric
from govbot_rules.core.text import code, some
from govbot_rules.facts.scores import MixedModels

FEWEST_TOUCHED = 3  # rows; fewer are an ordinary correction


class JoinedResults:
    """Results matched to rows. Several results for one row are averaged."""

    def __init__(self, batches: Sequence[ScoreBatch], grouping: Grouping, metrics: Mapping[str, Metric]) -> None:
        self.unknown = 0  # results whose id no row has
        self.unknown_ids: list[str] = []  # a few of them, safe to show
        rows = grouping.profile.rows
        self._grouping, self._metrics, self._wanted = grouping, metrics, scores_to_read(metrics)
        self._columns: dict[str, _ScoreColumn] = defaultdict(lambda: _ScoreColumn(rows))
        self._models: dict[str, list[str]] = defaultdict(lambda: [""] * rows)  # by column, each row's first value
        self._first_batch: dict[str, dict[int, ScoreBatch]] = defaultdict(dict)  # by score, the one that gave a row's
        self._has_result = bytearray(rows)
        lookup = RowLookup(grouping.census, "results", grouping.keys)
        has_several_series = len({batch.series for batch in batches}) > 1
        for batch in batches:
            positions = lookup.of(batch.keys)
            self._refuse_mixed_models(batch, positions)
            if has_several_series:
                self._refuse_mixed_series(batch, positions)
            self._add(batch, positions)
        if 1 not in self._has_result:
            fix = f"Give each result the {some(map(code, grouping.source.result_key))} of its row."
            raise Unreadable(
                f"No result has the {'id' if grouping.census.id else 'text'} of a row of the dataset.", fix
            )
        if self.unknown:
            _refuse_row_numbers_as_ids(batches, rows)

    def columns(self) -> dict[str, Sequence[float]]:
        """Each score's value for every row. Rows that share an id share their scores."""
        columns = {name: column.values for name, column in self._columns.items()}
        for values in columns.values():
            for later, first in self._grouping.census.ids.repeats:
                values[later] = values[first]
        return dict(columns)

    def retried_failures(self) -> dict[str, Mapping[int, float]]:
        """For each metric that repeats improved, the repeated rows' first scores, if only poor rows have repeats.

        A row is poor if it first did worse than the other rows on this metric, or on any that has thresholds.
        """
        poor: dict[str, set[int]] = {}
        improved = {}
        for name, column in self._columns.items():
            if len(firsts := column.firsts) < FEWEST_TOUCHED or name not in self._metrics:
                continue
            if others := [value for row, value in enumerate(column.values) if row not in firsts and value == value]:
                sign, mean = 1 if self._metrics[name].better == "higher" else -1, sum(others) / len(others)
                poor[name] = {row for row, first in firsts.items() if sign * first < sign * mean}
                if sum(sign * (column.values[row] - first) for row, first in firsts.items()) > 0:
                    improved[name] = firsts
        failed = {row for name, rows in poor.items() if self._metrics[name].has_thresholds for row in rows}
        return {name: firsts for name, firsts in improved.items() if firsts.keys() <= failed | poor[name]}

    def mixed_models(self) -> Iterator[MixedModels]:
        """Each column by which some rows' results are of another model than the rest."""
        for column, names in self._models.items():
            if len(distinct := set(names) - {""}) < 2:
                continue
            is_name = column in MODEL_NAMES or (column == "system" and not any(" " in name for name in distinct))
            # Results often repeat their row's fields, and those say who wrote the row, not what was evaluated.
            if is_name and not any(batch.column(column) for batch in self._grouping.source.batches()):
                commonest = Counter(filter(None, names)).most_common(1)[0][0]
                main = self._grouping.summed(bytes(map(commonest.__eq__, names)))
                named = self._grouping.summed(bytes(map(bool, names)))
                slices = {key: (round(main.slices[key]), round(n)) for key, n in named.slices.items()}
                yield MixedModels(column, (round(main.overall), round(named.overall)), slices)

    def _add(self, batch: ScoreBatch, positions: Sequence[int | None]) -> None:
        """`positions` has each record's row, or None where no row has its id."""
        scores, where = batch.scores, batch.keys.ids.where
        for index, (message, fix) in batch.bad_values.items():
            if positions[index] is not None:
                place = where.place(index)
                raise Unreadable(message, fix, place.path, place.line)
        if not isinstance(positions, range) and None in positions:
            unmatched = [index for index, position in enumerate(positions) if position is None]
            ids = batch.keys.ids.unpacked() if self._grouping.census.id else [""] * len(positions)  # hides texts
            self.unknown += len(unmatched)
            self.unknown_ids += [where.shown(index, ids) for index in unmatched[: EXAMPLES - len(self.unknown_ids)]]
            matched = [position is not None for position in positions]
            positions = list(compress(positions, matched))
            scores = {name: list(compress(values, matched)) for name, values in scores.items()}
        if positions:
            self._store(positions, scores)  # type: ignore[arg-type]

    def _store(self, positions: Sequence[int], scores: Mapping[str, Sequence[Any]]) -> None:
        seen = self._has_result
        if isinstance(positions, range):
            all_new = 1 not in seen[positions.start : positions.stop]
            seen[positions.start : positions.stop] = b"\1" * len(positions)
        else:
            all_new = len(set(positions)) == len(positions) and not any(map(seen.__getitem__, positions))
            deque(map(seen.__setitem__, positions, repeat(1)), maxlen=0)
        for name, values in scores.items():
            column, field = self._columns[name], self._wanted[name].equals
            numbers = self._grade(values, positions, name, field) if field else values
            (column.put if all_new else column.average_in)(positions, numbers)

    def _grade(self, answers: Sequence[str], positions: Sequence[int], metric: str, field: str) -> list[float]:
        """Whether each answer equals its row's `field`; blank where either is empty."""
        if (expected := self._grouping.field(field)) is None:
            raise no_such_field(metric, "equals", field)
        pairs = zip(answers, map(expected.__getitem__, positions), strict=True)
        return [answer == right if answer and right else BLANK for answer, right in pairs]

    def _refuse_mixed_models(self, batch: ScoreBatch, positions: Sequence[int | None]) -> None:
        """Raises if one row has results from two models, since their average would describe neither."""
        for column, names in batch.models.items():
            first = self._models[column]
            if isinstance(positions, range) and not any(first[positions.start : positions.stop]):
                first[positions.start : positions.stop] = names
                continue
            for index, (position, name) in enumerate(zip(positions, names, strict=True)):
                if position is None or not name:
                    continue
                if first[position] not in ("", name):
                    place = batch.keys.ids.where.place(index)
                    message = f"Results for one row differ in {code(column)}, so they cannot be averaged."
                    raise Unreadable(message, f"Supply the results of one {code(column)} only.", place.path, place.line)
                first[position] = name

    def _refuse_mixed_series(self, batch: ScoreBatch, positions: Sequence[int | None]) -> None:
        """Raises if one row has a score from two files that nothing shows to be runs of one model."""
        for name, values in batch.scores.items():
            for position, value in zip(positions, values, strict=True):
                if position is None or value == "" or value != value:
                    continue
                first = self._first_batch[name].setdefault(position, batch)
                if first.series != batch.series and not (first.names_model and batch.names_model):
                    message = (
                        f"{code(first.origin)} and {code(batch.origin)} score the same rows on {code(name)}, "
                        "and may be of different models, so they cannot be averaged."
                    )
                    fix = (
                        "Supply the results of one model only. If these are repeated runs of one, number them, "
                        "as in `run-1.jsonl` and `run-2.jsonl`, or give both the same `model` column."
                    )
                    raise Unreadable(message, fix)


def _refuse_row_numbers_as_ids(batches: Iterable[ScoreBatch], rows: int) -> None:
    """Raises if the results' ids only number the rows, since any that match a row then do so by luck."""
    ids = {id_ for batch in batches for id_ in batch.keys.ids.unpacked()}
    start = 0 if "0" in ids else 1
    if len(ids) == rows > 1 and all(str(number) in ids for number in range(start, start + rows)):
        message = f"The results' ids count from {start} to {start + rows - 1:,}, and the dataset's ids do not."
        raise Unreadable(message, "Give each result its row's id, not its position, and evaluate these rows again.")


class _ScoreColumn:
    """One score for each row, blank until the row has a result."""

    def __init__(self, rows: int) -> None:
        self.values = array("d", [BLANK]) * rows
        self._repeats = array("I", [0]) * rows  # how many scores after the first are in each row's average
        self.firsts: dict[int, float] = {}  # the first score of each row that has several

    def put(self, positions: Sequence[int], scores: Sequence[float]) -> None:
        """Stores the scores of rows that have no result yet."""
        if isinstance(positions, range):
            self.values[positions.start : positions.stop] = array("d", scores)
        else:
            deque(map(self.values.__setitem__, positions, scores), maxlen=0)

    def average_in(self, positions: Sequence[int], scores: Sequence[float]) -> None:
        values, repeats = self.values, self._repeats
        for position, score in zip(positions, scores, strict=True):
            if math.isnan(values[position]):
                values[position] = score
            elif not math.isnan(score):
                self.firsts.setdefault(position, values[position])
                repeats[position] += 1
                values[position] += (score - values[position]) / (repeats[position] + 1)
