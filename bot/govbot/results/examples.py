"""Joins per-example results to the dataset's rows."""

import math
from array import array
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, islice, repeat
from typing import Any

from govbot.base.errors import Unreadable
from govbot.results.columns import ScoreColumn
from govbot.results.grouping import Grouping, no_such_field
from govbot.results.metrics import calibration_scores, mean_scores
from govbot.results.mixups import Subjects, refuse_numbering
from govbot.results.parse import BLANK, Page, inputs_of, wanted_by
from govbot.rows.faults import EXAMPLES
from govbot.rows.lookup import Positions
from govbot_rules.config.policy import Metric
from govbot_rules.core.text import code, some
from govbot_rules.facts.scores import MetricScores, Scores, Unscored


def score_examples(pages: Sequence[Page], grouping: Grouping, metrics: Mapping[str, Metric]) -> Scores:
    joiner = _Joiner(grouping, metrics)
    for page in pages:
        joiner.add(page)
    if joiner.unknown and joiner.unknown < joiner.records:
        refuse_numbering(pages, grouping.profile.rows)
    values = joiner.finish()
    scored: dict[str, MetricScores] = {}
    wanted: dict[str, bytes | None] = {}
    for name, metric in metrics.items():
        if all(own in values for own in inputs_of(name, metric)):
            kept = grouping.kept(name, metric)
            columns = [values[own] if kept is None else _only(values[own], kept) for own in inputs_of(name, metric)]
            summed = calibration_scores if metric.calibration else mean_scores
            if own := summed(grouping, grouping.eligible(kept), *columns):
                scored[name] = own
                wanted[name] = kept
    if not scored:
        raise joiner.nothing_scored()
    complete = any(own.overall.scored == grouping.profile.rows for own in scored.values())
    missing = [] if complete else _without_result(list(values.values()), list(wanted.values()))
    unscored, without_result = {}, set(missing)
    for name, found in scored.items():
        if metrics[name].has_thresholds and (rows := found.overall.eligible - found.overall.scored):
            inputs = [values[column] for column in inputs_of(name, metrics[name])]
            lacking = {position for column in inputs for position in _without_result([column], [wanted[name]])}
            partly = sorted(lacking - without_result)
            unscored[name] = Unscored(rows, len(partly), tuple(_shown_rows(grouping, partly[:EXAMPLES])))
    return Scores(
        metrics=scored,
        blank=tuple(name for name in metrics if name in joiner.nulls and name not in scored),
        missing_rows=len(missing),
        missing_ids=tuple(_shown_rows(grouping, missing[:EXAMPLES])),
        unscored=unscored,
        unknown_rows=joiner.unknown,
        unknown_ids=tuple(joiner.unknown_ids),
    )


def _only(values: Sequence[float], kept: bytes) -> Sequence[float]:
    return array("d", [value if keep else BLANK for value, keep in zip(values, kept, strict=True)])


def _without_result(columns: list[Sequence[float]], wanted: list[bytes | None]) -> list[int]:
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
        self._grouping, self._census, self._wanted = grouping, grouping.census, wanted_by(metrics)
        self._columns: dict[str, ScoreColumn] = defaultdict(lambda: ScoreColumn(grouping.profile.rows))
        self._positions = Positions(grouping.census, "results")
        self._seen = bytearray(grouping.profile.rows)
        self._subjects = Subjects(grouping.profile.rows)
        self.unknown, self.records = 0, 0
        self.unknown_ids: list[str] = []
        self.nulls: set[str] = set()

    def add(self, page: Page) -> None:
        positions, scores, where = self._positions.of(page.keys), page.scores, page.keys.ids.where
        self.records += len(positions)
        self._subjects.add(page, positions)
        for index, (message, fix) in page.faults.items():
            if positions[index] is not None:
                place = where.place(index)
                raise Unreadable(message, fix, place.path, place.line)
        if not isinstance(positions, range) and None in positions:
            strangers, ids = [index for index, own in enumerate(positions) if own is None], page.keys.ids.unpacked()
            self.unknown += len(strangers)
            self.unknown_ids += [where.shown(index, ids) for index in strangers[: EXAMPLES - len(self.unknown_ids)]]
            known = [position is not None for position in positions]
            positions = list(compress(positions, known))
            scores = {name: list(compress(own, known)) for name, own in scores.items()}
        if positions:
            self.nulls |= page.nulls
            self._put(positions, scores)  # type: ignore[arg-type]

    def _put(self, positions: Sequence[int], scores: Mapping[str, Sequence[Any]]) -> None:
        if isinstance(positions, range):
            first_time = 1 not in self._seen[positions.start : positions.stop]
            self._seen[positions.start : positions.stop] = b"\1" * len(positions)
        else:
            first_time = len(set(positions)) == len(positions) and not any(map(self._seen.__getitem__, positions))
            deque(map(self._seen.__setitem__, positions, repeat(1)), maxlen=0)
        for name, own in scores.items():
            column, field = self._columns[name], self._wanted[name].equals
            values = self._equal(own, positions, name, field) if field else own
            (column.put if first_time else column.average_in)(positions, values)

    def _equal(self, answers: Sequence[str], positions: Sequence[int], name: str, field: str) -> list[float]:
        if (expected := self._grouping.field(field)) is None:
            raise no_such_field(name, "equals", field)
        pairs = zip(answers, map(expected.__getitem__, positions), strict=True)
        return [own == right if own and right else BLANK for own, right in pairs]

    def finish(self) -> dict[str, Sequence[float]]:
        columns = {name: column.values for name, column in self._columns.items()}
        for values in columns.values():
            for later, first in self._census.ids.twins:
                values[later] = values[first]
        return dict(columns)

    def nothing_scored(self) -> Unreadable:
        if self.unknown == self.records:
            fix = f"Give each result the {some(map(code, self._census.id))} of its row."
            return Unreadable("No result has the id of a row of the dataset.", fix)
        columns = some(islice((code(metric.column or name) for name, metric in self._wanted.items()), 8), 8)
        fix = "Rename the results' columns, or list yours under `metrics` in `.govbot.yml`."
        return Unreadable(f"The results have no score for any metric. The policy looks for {columns}.", fix)
