"""Joins per-example results to the dataset's rows."""

import math
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice, repeat

from govbot.dataset.batches import Batch
from govbot.dataset.faults import EXAMPLES
from govbot.dataset.positions import Positions
from govbot.dataset.results.columns import BLANK, ScoreColumn
from govbot.dataset.results.grouping import Grouping, no_such_field
from govbot.dataset.results.metrics import calibration_scores, mean_scores
from govbot.errors import Unreadable
from govbot_rules.policy import Metric
from govbot_rules.scores import MetricScores, Scores
from govbot_rules.text import code, some


def score_examples(batches: Iterable[Batch], grouping: Grouping, metrics: Mapping[str, Metric]) -> Scores:
    if not grouping.census.id:
        raise Unreadable("Results join the rows by id, and the dataset has none.", "Set `id` in `dataset.yml`.")
    joiner = _Joiner(grouping, metrics)
    for batch in batches:
        joiner.add(batch)
    values = joiner.finish()
    scored: dict[str, MetricScores] = {}
    wanted: list[bytes | None] = []
    for name, metric in metrics.items():
        if all(own in values for own in _inputs(name, metric)):
            kept = grouping.kept(name, metric)
            columns = [values[own] if kept is None else _only(values[own], kept) for own in _inputs(name, metric)]
            summed = calibration_scores if metric.calibration else mean_scores
            if own := summed(grouping, grouping.eligible(kept), *columns):
                scored[name] = own
                wanted.append(kept)
    if not scored:
        raise joiner.nothing_scored()
    complete = any(own.overall.scored == grouping.profile.rows for own in scored.values())
    missing = [] if complete else _without_result(list(values.values()), wanted)
    return Scores(
        metrics=scored,
        blank=tuple(name for name in metrics if name in joiner.nulls and name not in scored),
        missing_rows=len(missing),
        missing_ids=tuple(_shown_rows(grouping, missing[:EXAMPLES])),
        unknown_rows=joiner.unknown,
        unknown_ids=tuple(joiner.unknown_ids),
    )


def _inputs(name: str, metric: Metric) -> tuple[str, ...]:
    """Names of metrics, or of plain columns."""
    return (metric.calibration.confidence, metric.calibration.correct) if metric.calibration else (name,)


def _only(values: Sequence[float], kept: bytes) -> Sequence[float]:
    return array("d", [value if keep else BLANK for value, keep in zip(values, kept, strict=True)])


def _without_result(columns: list["array[float]"], wanted: list[bytes | None]) -> list[int]:
    missing = list(compress(range(len(columns[0])), map(math.isnan, columns[0])))
    for column in columns[1:]:
        missing = [position for position in missing if math.isnan(column[position])]
    return [position for position in missing if any(kept is None or kept[position] for kept in wanted)]


def _shown_rows(grouping: Grouping, positions: list[int]) -> Iterator[str]:
    start = 0
    for batch in grouping.source.batches() if positions else ():
        if here := [position - start for position in positions if 0 <= position - start < len(batch)]:
            ids = batch.ids(grouping.census.id)
            yield from (batch.shown(index, ids) for index in here)
        start += len(batch)
        if start > positions[-1]:
            return


class _Joiner:
    def __init__(self, grouping: Grouping, metrics: Mapping[str, Metric]) -> None:
        self._grouping, self._census = grouping, grouping.census
        plain = {name: metric for name, metric in metrics.items() if not metric.calibration}
        inputs = [own for name, metric in metrics.items() for own in _inputs(name, metric)]
        self._wanted = {name: plain.get(name) or Metric.model_construct() for name in inputs}
        self._columns: dict[str, ScoreColumn] = {}
        self._positions = Positions(grouping.census, "results")
        self._seen = bytearray(grouping.profile.rows)
        self.unknown, self.records = 0, 0
        self.unknown_ids: list[str] = []
        self.nulls: set[str] = set()  # those whose first value is null

    def add(self, batch: Batch) -> None:
        self.records += len(batch)
        positions, ids = self._positions.of(batch)
        if not isinstance(positions, range) and None in positions:
            strangers = [index for index, position in enumerate(positions) if position is None]
            self.unknown += len(strangers)
            self.unknown_ids += [batch.shown(index, ids) for index in strangers[: EXAMPLES - len(self.unknown_ids)]]
            known = [position is not None for position in positions]
            batch = Batch(batch.file, list(compress(batch.records, known)), list(compress(batch.lines, known)))
            positions = list(compress(positions, known))
        if positions:
            self._put(batch, positions)  # type: ignore[arg-type]

    def _put(self, batch: Batch, positions: Sequence[int]) -> None:
        if isinstance(positions, range):
            first_time = 1 not in self._seen[positions.start : positions.stop]
            self._seen[positions.start : positions.stop] = b"\1" * len(positions)
        else:
            first_time = len(set(positions)) == len(positions) and not any(map(self._seen.__getitem__, positions))
            deque(map(self._seen.__setitem__, positions, repeat(1)), maxlen=0)
        for name, metric in self._wanted.items():
            if values := batch.column(metric.column or name):
                if values[0] is None:
                    self.nulls.add(name)
                column = self._columns.get(name) or self._start(name, metric)
                (column.put if first_time else column.average_in)(positions, column.scores(batch, values, positions))

    def _start(self, name: str, metric: Metric) -> ScoreColumn:
        expected = self._grouping.field(metric.equals) if metric.equals else None
        if metric.equals and expected is None:
            raise no_such_field(name, "equals", metric.equals)
        column = self._columns[name] = ScoreColumn(metric.column or name, metric, len(self._seen), expected)
        return column

    def finish(self) -> dict[str, "array[float]"]:
        for column in self._columns.values():
            for later, first in self._census.ids.twins:
                column.values[later] = column.values[first]
        return {name: column.values for name, column in self._columns.items()}

    def nothing_scored(self) -> Unreadable:
        if self.unknown == self.records:
            fix = f"Give each result the {some(map(code, self._census.id))} of its row."
            return Unreadable("No result has the id of a row of the dataset.", fix)
        columns = some(islice((code(metric.column or name) for name, metric in self._wanted.items()), 8), 8)
        fix = "Rename the results' columns, or list yours under `metrics` in `.govbot.yml`."
        return Unreadable(f"The results have no score for any metric. The policy looks for {columns}.", fix)
