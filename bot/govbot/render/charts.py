"""The geometry of the audit page's charts of scores over the versions."""

from collections.abc import Sequence
from math import ceil, floor
from typing import NamedTuple

from govbot.commands.log.scores import Point

_MOST_LABELS = 10


class Dot(NamedTuple):
    x: float
    y: float
    point: Point
    labelled: bool  # not all are, where labels would overlap


class Chart:
    """One metric's line. Its scale spans the values, in round steps."""

    WIDTH, HEIGHT = 900, 180
    LEFT, TOP, BOTTOM = 44, 22, 154  # the edges of the plot

    def __init__(self, metric: str, points: Sequence[Point]) -> None:
        self.metric = metric
        values = {
            index: 100 * point.aggregate[metric] for index, point in enumerate(points) if metric in point.aggregate
        }
        least, most = min(values.values()), max(values.values())
        step = next(step for step in (2, 5, 10, 25) if most - least <= 4 * step)
        self._low = min(floor(least / step) * step, 100 - step)
        self._high = max(ceil(most / step) * step, self._low + step)
        self.grid = [(self._y(level), level) for level in range(self._low, self._high + 1, step)]
        width, stride = (self.WIDTH - self.LEFT) / len(points), ceil(len(points) / _MOST_LABELS)
        self.dots = [
            Dot(
                round(self.LEFT + (index + 0.5) * width, 1),
                self._y(value),
                points[index],
                not (len(points) - 1 - index) % stride,
            )
            for index, value in values.items()
        ]

    def _y(self, value: float) -> float:
        return round(self.BOTTOM - (self.BOTTOM - self.TOP) * (value - self._low) / (self._high - self._low), 1)


def charts_of(points: Sequence[Point]) -> list[Chart]:
    return [Chart(metric, points) for metric in dict.fromkeys(name for point in points for name in point.aggregate)]
