"""One score for each row of the dataset, by the row's position. NaN is a blank."""

import math
from array import array
from collections import deque
from collections.abc import MutableSequence, Sequence
from functools import cached_property
from typing import Any

from govbot.results.parse import BLANK


class ScoreColumn:
    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._flags: bytearray | None = bytearray()  # while every row so far has 0 or 1, which sum fastest as bytes

    @property
    def values(self) -> MutableSequence[Any]:
        return self._flags if self._flags and len(self._flags) == self._rows else self._numbers

    @cached_property
    def _numbers(self) -> "array[float]":
        numbers, self._flags = array("d", iter(self._flags or ())), None
        return numbers + array("d", [BLANK]) * (self._rows - len(numbers))

    @cached_property
    def _repeats(self) -> "array[int]":
        """How many more scores each mean is of."""
        return array("I", [0]) * self._rows

    def put(self, positions: Sequence[int], scores: Sequence[float]) -> None:
        """For rows that have no result yet."""
        if not isinstance(positions, range):
            deque(map(self._numbers.__setitem__, positions, scores), maxlen=0)
        elif isinstance(scores, bytes) and self._flags is not None and positions.start == len(self._flags):
            self._flags += scores
        else:
            numbers = scores if isinstance(scores, array) else array("d", list(scores))
            self._numbers[positions.start : positions.stop] = numbers

    def average_in(self, positions: Sequence[int], scores: Sequence[float]) -> None:
        values, repeats = self._numbers, self._repeats
        for position, score in zip(positions, scores, strict=True):
            if math.isnan(values[position]):
                values[position] = score
            elif not math.isnan(score):
                repeats[position] += 1
                values[position] += (score - values[position]) / (repeats[position] + 1)
