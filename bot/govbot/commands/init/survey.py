"""One pass over the rows, to learn what each field is like."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from govbot.formats.batches import Batch
from govbot.formats.row_lists import serial_keys
from govbot.formats.values import KINDS, Row, as_texts, has_value, words_in
from govbot.row_engine.count import rows_without_value
from govbot_rules.core.text import is_private

_MAX_FIELDS = 300
_MAX_DISTINCT_VALUES = 1000
_SAMPLE = 200  # rows of each batch that are looked at for fields, and values kept of each field
_DEPTH = 3
_TEXT_START = 2000  # characters


class Column:
    """What has been seen of one field: a sample of its values, and how often each occurs."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.filled = 0  # rows that have a value
        self.sample: list[Any] = []
        self.values: Counter[str] | None = Counter()  # None once there are too many for an axis

    def add(self, values: Sequence[Any]) -> None:
        self.filled += len(values) - len(rows_without_value(values))
        self.sample += islice(filter(has_value, values), _SAMPLE - len(self.sample))
        if self.values is not None:
            self.values.update(filter(None, as_texts(values)))
            if len(self.values) > _MAX_DISTINCT_VALUES:
                self.values = None

    @property
    def kinds(self) -> set[str]:
        return {KINDS[type(value)] for value in self.sample}

    @property
    def mean_words(self) -> float:
        """The average number of words in a value, not counting numbers. A long text counts by its start."""
        starts = (value[:_TEXT_START] if isinstance(value, str) else value for value in self.sample)
        return sum(not word.isdigit() for start in starts for word in words_in(start)) / (len(self.sample) or 1)

    @property
    def name_words(self) -> list[str]:
        """The words of the field's name: `meta.raterId` gives `rater` and `id`."""
        return words_in(re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", self.name.rpartition(".")[2]))


class Survey:
    """The number of rows, and a `Column` for each field."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self.rows = 0
        self.columns: dict[str, Column] = {}  # nested ones by dotted path
        for batch in batches:
            self.rows += len(batch)
            for name in _field_paths(batch.table.rows[:_SAMPLE], _DEPTH):
                if name not in self.columns and len(self.columns) < _MAX_FIELDS:
                    self.columns[name] = Column(name)
            for name, column in self.columns.items():
                column.add(batch.column(name) or ())


def _field_paths(rows: Sequence[Row], depth: int) -> Iterator[str]:
    names = dict.fromkeys(chain(*rows))
    entries = serial_keys(names)
    for name in names:
        if is_private(name) or not name.strip():
            continue
        values = [row[name] for row in rows if name in row]
        objects = [value for value in values if isinstance(value, dict)] if depth > 1 else []
        if name in entries and (objects or depth < _DEPTH):
            continue
        if len(objects) < len(values):
            yield name
        yield from (f"{name}.{inner}" for inner in _field_paths(objects, depth - 1))
