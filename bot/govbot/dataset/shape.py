"""Which fields a set of rows has, how often with a value, and of what kinds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from govbot.dataset.census import lacking
from govbot.dataset.values import KINDS, Row, has_value
from govbot_rules.facts import Kind

FieldPath = tuple[str, ...]


class Shape:
    def __init__(self) -> None:
        self.rows = 0
        self.kinds: dict[str, set[Kind]] = defaultdict(set)  # by top-level field
        self.valued: Counter[FieldPath] = Counter()  # every path that some row has, even with no value

    def add(self, rows: Sequence[Row]) -> None:
        self.rows += len(rows)
        pending: list[tuple[FieldPath, Sequence[Row]]] = [((), rows)]
        while pending:
            parent, objects = pending.pop()
            alike: dict[tuple[str, ...], list[Row]] = defaultdict(list)
            for row in objects:
                alike[tuple(row)].append(row)
            for names, own in alike.items():
                for name, column in zip(names, zip(*map(dict.values, own), strict=True), strict=True):
                    if nested := self._add_column((*parent, name), column):
                        pending.append(((*parent, name), nested))

    def _add_column(self, path: FieldPath, column: Sequence[Any]) -> list[Row]:
        blank = lacking(column)
        self.valued[path] += len(column) - len(blank)
        types = set(map(type, filter(has_value, column) if blank else column))
        if len(path) == 1:
            self.kinds[path[0]].update(KINDS[own] for own in types)
        return [value for value in column if type(value) is dict] if dict in types else []

    def __add__(self, other: "Shape") -> "Shape":
        both = Shape()
        for shape in self, other:
            both.rows += shape.rows
            both.valued.update(shape.valued)
            for name, kinds in shape.kinds.items():
                both.kinds[name] |= kinds
        return both

    @property
    def always(self) -> set[FieldPath]:
        """The paths that have a value in every row."""
        return {path for path, n in self.valued.items() if n == self.rows}


def outermost(paths: set[FieldPath]) -> list[FieldPath]:
    return sorted(path for path in paths if not any(path[:n] in paths for n in range(1, len(path))))


def value_at(row: Any, path: FieldPath, absent: object = None) -> Any:
    for name in path:
        if not isinstance(row, dict) or name not in row:
            return absent
        row = row[name]
    return row
