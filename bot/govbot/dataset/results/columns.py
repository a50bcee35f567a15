"""One score for each row of the dataset, by the row's position. NaN is a blank."""

import math
import re
from array import array
from collections import deque
from collections.abc import Sequence
from struct import pack
from typing import Any

from govbot.dataset.batches import Batch
from govbot.dataset.values import as_texts
from govbot.errors import Unreadable
from govbot_rules.policy import Metric
from govbot_rules.text import code, figure

BLANK = math.nan

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_WORDS = {"": BLANK, "true": 1.0, "false": 0.0}


class ScoreColumn:
    def __init__(self, name: str, metric: Metric, rows: int, expected: Sequence[str] | None) -> None:
        """`expected` is the dataset's field that the metric's `equals` names."""
        self.name, self._metric, self._expected = name, metric, expected
        self.values = array("d", [BLANK]) * rows
        self._repeats: array[int] | None = None  # how many more scores each mean is of

    def scores(self, batch: Batch, column: Sequence[Any], positions: Sequence[int]) -> Sequence[float]:
        if self._expected is not None:
            expected = map(self._expected.__getitem__, positions)
            return [
                own == right if own and right else BLANK for own, right in zip(as_texts(column), expected, strict=True)
            ]
        if self._metric.among is not None:
            among = set(self._metric.among)
            return [own in among if own else BLANK for own in as_texts(column)]
        low, high = self._metric.scale or (0, 1)
        try:
            distinct = set(column)
            plain = set(map(type, distinct)) <= {int, float, bool} and low <= min(distinct) and max(distinct) <= high
        except TypeError:
            plain = False
        if not plain:
            texts = as_texts(column)
            numbers = {text: self._number(text, batch, texts, low, high) for text in dict.fromkeys(texts)}
            column = list(map(numbers.__getitem__, texts))
        return [(own - low) / (high - low) for own in column] if self._metric.scale else column

    def _number(self, text: str, batch: Batch, texts: list[str], low: float, high: float) -> float:
        number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else _WORDS.get(text.lower(), math.inf)
        if math.isinf(number):
            message = f"A value of {code(self.name)} is not a finite number."
            fix = "Write a number, true or false, or leave it blank. A metric scores text with `equals` or `in`."
        elif number < low or number > high:
            message = f"A value of {code(self.name)} is outside {figure(low)} to {figure(high)}."
            fix = "Give the metric the range of its values in `.govbot.yml`, such as `scale: [0, 100]`."
        else:
            return number
        place = batch.place(texts.index(text))
        raise Unreadable(message, fix, place.path, place.line)

    def put(self, positions: Sequence[int], scores: Sequence[float]) -> None:
        """For rows that have no result yet."""
        if isinstance(positions, range):
            self.values[positions.start : positions.stop] = array("d", pack(f"{len(scores)}d", *scores))
        else:
            deque(map(self.values.__setitem__, positions, scores), maxlen=0)

    def average_in(self, positions: Sequence[int], scores: Sequence[float]) -> None:
        values = self.values
        repeats = self._repeats = self._repeats or array("I", [0]) * len(values)
        for position, score in zip(positions, scores, strict=True):
            if math.isnan(values[position]):
                values[position] = score
            elif not math.isnan(score):
                repeats[position] += 1
                values[position] += (score - values[position]) / (repeats[position] + 1)
