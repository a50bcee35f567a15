"""One pass over the rows, to learn what each field is like."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from govbot.formats.batches import Batch
from govbot.formats.values import KINDS, Row, as_texts, has_value, words_in
from govbot.rows.count import lacking
from govbot_rules.core.text import is_private

_MOST_FIELDS = 300
_MOST_VALUES = 1000
_SAMPLE = 200  # rows of each batch that are looked at for fields, and values kept of each field
_DEPTH = 3


class Column:
    def __init__(self, name: str) -> None:
        self.name = name
        self.valued = 0
        self.sample: list[Any] = []
        self.values: Counter[str] | None = Counter()  # None once there are too many for an axis

    def add(self, values: Sequence[Any]) -> None:
        self.valued += len(values) - len(lacking(values))
        self.sample += islice(filter(has_value, values), _SAMPLE - len(self.sample))
        if self.values is not None:
            self.values.update(filter(None, as_texts(values)))
            if len(self.values) > _MOST_VALUES:
                self.values = None

    @property
    def kinds(self) -> set[str]:
        return {KINDS[type(value)] for value in self.sample}

    @property
    def words(self) -> float:
        """In an average value, numbers aside."""
        return sum(not word.isdigit() for value in self.sample for word in words_in(value)) / (len(self.sample) or 1)

    @property
    def name_words(self) -> list[str]:
        return words_in(re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", self.name.rpartition(".")[2]))


class Survey:
    def __init__(self, batches: Iterable[Batch]) -> None:
        self.rows = 0
        self.columns: dict[str, Column] = {}  # nested ones by dotted path
        for batch in batches:
            self.rows += len(batch)
            for name in dict.fromkeys(path for row in batch.table.rows[:_SAMPLE] for path in _paths(row, _DEPTH)):
                if name not in self.columns and len(self.columns) < _MOST_FIELDS:
                    self.columns[name] = Column(name)
            for name, column in self.columns.items():
                column.add(batch.column(name) or ())


def _paths(row: Row, depth: int) -> Iterator[str]:
    for name, value in row.items():
        if is_private(name) or not name.strip():
            continue
        if isinstance(value, dict) and depth > 1:
            yield from (f"{name}.{inner}" for inner in _paths(value, depth - 1))
        else:
            yield name
