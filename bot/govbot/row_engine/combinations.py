"""Numbers the combinations of groups that rows are in, such as (language: en, channel: chat)."""

from collections.abc import Hashable, Sequence
from itertools import compress, count, islice, repeat
from operator import is_
from typing import Any

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch
from govbot.formats.values import shown_id
from govbot.row_engine.tags import TAGS_FIELD, Tag, TagReader
from govbot_rules.config.manifest import Manifest
from govbot_rules.core.places import Place
from govbot_rules.core.text import fold

_CACHE_SIZE = 200_000  # raw spellings of combinations

_Origin = tuple[str | None, str]  # an axis (None for any), and the field that it is read from


class Combinations:
    """Gives each combination of tags a number. Rows are many and combinations few, so later sums run over these."""

    def __init__(self, manifest: Manifest) -> None:
        self.axes = manifest.axes
        self.numbers: dict[tuple[Tag, ...], int] = {}
        self._first_rows: list[tuple[str, int, str]] = []  # by number: the path, line and id of the first row
        self._reader = TagReader(manifest.axes)
        # By the origins that a batch has, then by a row's raw values in them: the number of its combination.
        self._cache: dict[tuple[_Origin, ...], dict[Hashable, int]] = {}
        self._columns: dict[str, list[tuple[str, ...]]] = {}  # by spelling of an axis
        self._folded_columns: dict[str, list[tuple[str, ...]]] = {}  # the same lists, by folded name
        self._singletons: dict[str, tuple[str]] = {}  # shared, since later sums hash them again and again
        self._in_columns = 0  # how many combinations the columns cover
        axes = (manifest.axes or {}).items()
        # In order of precedence: an axis's `field`, `slice_tags`, then a field named like the axis.
        self._origins: list[_Origin] = [(name, axis.field) for name, axis in axes if axis.field]
        self._origins += [(None, manifest.tags_field or TAGS_FIELD), *((name, name) for name, _ in axes)]

    @property
    def fields(self) -> list[str]:
        """The fields that groups are read from."""
        return [field for _, field in self._origins]

    def of(self, batch: Batch, ids: Sequence[str]) -> list[int]:
        """The number of each row's combination. Tags are parsed only for raw values that are new."""
        found = {origin: column for origin in self._origins if (column := batch.column(origin[1]))}
        columns = list(found.values())
        tokens = list(map(batch.table.hashable, columns)) or [[None] * len(batch)]
        keys: Sequence[Hashable] = tokens[0] if len(tokens) == 1 else list(zip(*tokens, strict=True))
        known = self._cache.setdefault(tuple(found), {})
        numbers: list[Any] = list(map(known.get, keys))
        if None in numbers:
            if len(known) > _CACHE_SIZE:
                known.clear()
            if 4 * numbers.count(None) > len(numbers):
                columns = list(map(list, columns))  # a lazy column is parsed faster whole
            axes = [axis for axis, _ in found]
            for index in compress(count(), map(is_, numbers, repeat(None))):
                if (number := known.get(keys[index])) is None:
                    tags = self._tags(axes, [column[index] for column in columns])
                    number = known[keys[index]] = self.numbers.setdefault(tags, len(self._first_rows))
                    if number == len(self._first_rows):
                        self._first_rows.append((batch.file_at(index).path, batch.lines[index], ids[index]))
                numbers[index] = number
        return numbers

    def first_row(self, number: int) -> tuple[Place, str]:
        """The place of the first row in a combination, and how a message names that row."""
        path, line, row_id = self._first_rows[number]
        place = Place(path, line or None)
        return place, shown_id(row_id, place)

    def columns(self) -> dict[str, list[tuple[str, ...]]]:
        """For each spelling of an axis, its values in each combination."""
        total, singletons = len(self.numbers), self._singletons
        for column in self._folded_columns.values():
            column += [()] * (total - len(column))
        for number, tags in islice(enumerate(self.numbers), self._in_columns, None):
            for axis, value in tags:
                column = self._columns.get(axis) or self._new_column(axis, number)
                column[number] += singletons.get(value) or singletons.setdefault(value, (value,))
        self._in_columns = total
        return self._columns

    def _new_column(self, axis: str, number: int) -> list[tuple[str, ...]]:
        if len(self._folded_columns) == limits.AXES:
            place, fix = self.first_row(number)[0], "Declare the axes that matter under `axes`."
            raise Unreadable(f"The tags name more axes than the limit of {limits.AXES:,}.", fix, place.path, place.line)
        return self._columns.setdefault(axis, self._folded_columns.setdefault(fold(axis), [()] * len(self.numbers)))

    def _tags(self, axes: Sequence[str | None], values: list[Any]) -> tuple[Tag, ...]:
        """One row's tags, from its value in each origin. The first origin that gives an axis a value wins."""
        if axes == [None]:
            return tuple(self._reader.tags(values[0]))
        tags: list[Tag] = []
        for axis, value in zip(axes, values, strict=True):
            more = self._reader.tags(value) if axis is None else self._reader.of_axis(axis, value)
            settled = dict(tags)
            tags += [tag for tag in more if tag[0] not in settled] if settled else more
        return tuple(tags)
