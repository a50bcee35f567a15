"""The combinations of groups that rows are in."""

from collections.abc import Hashable, Sequence
from itertools import compress, count, islice, repeat
from operator import is_
from typing import Any

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch
from govbot.formats.values import shown_id
from govbot.rows.tags import TAGS_FIELD, Tag, TagReader
from govbot_rules.config.manifest import Manifest
from govbot_rules.core.places import Place
from govbot_rules.core.text import fold

_REMEMBERED = 200_000  # spellings of combinations


class Combinations:
    """Numbers each combination of tags. Rows are many and combinations few, so the rest of the work is on these."""

    def __init__(self, manifest: Manifest) -> None:
        self.axes = manifest.axes
        self.numbers: dict[tuple[Tag, ...], int] = {}
        self.firsts: list[tuple[str, int, str]] = []  # the path, line and id of the first row of each
        self._reader = TagReader(manifest.axes)
        self._spellings: dict[tuple[tuple[str | None, str], ...], dict[Hashable, int]] = {}
        self._columns: dict[str, list[tuple[str, ...]]] = {}
        self._folded: dict[str, list[tuple[str, ...]]] = {}  # the same lists, one for all spellings of an axis
        self._alone: dict[str, tuple[str]] = {}  # shared, since later passes hash them again and again
        self._laid_out = 0
        axes = (manifest.axes or {}).items()
        # In order of precedence: an axis (None for any) and the field that it is read from.
        self._origins = [(name, axis.field) for name, axis in axes if axis.field]
        self._origins += [(None, TAGS_FIELD), *((name, name) for name, _ in axes)]  # type: ignore[list-item]

    @property
    def fields(self) -> list[str]:
        """The fields that groups are read from."""
        return [field for _, field in self._origins]

    def of(self, batch: Batch, ids: Sequence[str]) -> list[int]:
        found = {origin: column for origin in self._origins if (column := batch.column(origin[1]))}
        columns = list(found.values())
        tokens = list(map(batch.table.hashable, columns)) or [[None] * len(batch)]
        keys: Sequence[Hashable] = tokens[0] if len(tokens) == 1 else list(zip(*tokens, strict=True))
        known = self._spellings.setdefault(tuple(found), {})
        numbers: list[Any] = list(map(known.get, keys))
        if None in numbers:
            if len(known) > _REMEMBERED:
                known.clear()
            axes = [axis for axis, _ in found]
            for index in compress(count(), map(is_, numbers, repeat(None))):
                if (number := known.get(keys[index])) is None:
                    tags = self._tags(axes, [column[index] for column in columns])
                    number = known[keys[index]] = self.numbers.setdefault(tags, len(self.firsts))
                    if number == len(self.firsts):
                        self.firsts.append((batch.file.path, batch.lines[index], ids[index]))
                numbers[index] = number
        return numbers

    def first_row(self, number: int) -> tuple[Place, str]:
        """The first row that is in a combination, and how to show it."""
        path, line, row_id = self.firsts[number]
        place = Place(path, line or None)
        return place, shown_id(row_id, place)

    def columns(self) -> dict[str, list[tuple[str, ...]]]:
        """For each spelling of an axis, its values in each combination."""
        total, alone = len(self.numbers), self._alone
        for column in self._folded.values():
            column += [()] * (total - len(column))
        for number, tags in islice(enumerate(self.numbers), self._laid_out, None):
            for axis, value in tags:
                column = self._columns.get(axis) or self._new_column(axis, number)
                column[number] += alone.get(value) or alone.setdefault(value, (value,))
        self._laid_out = total
        return self._columns

    def _new_column(self, axis: str, number: int) -> list[tuple[str, ...]]:
        if len(self._folded) == limits.AXES:
            place, fix = self.first_row(number)[0], "Declare the axes that matter under `axes`."
            raise Unreadable(f"The tags name over the limit of {limits.AXES:,} axes.", fix, place.path, place.line)
        return self._columns.setdefault(axis, self._folded.setdefault(fold(axis), [()] * len(self.numbers)))

    def _tags(self, axes: Sequence[str | None], values: list[Any]) -> tuple[Tag, ...]:
        if axes == [None]:
            return tuple(self._reader.tags(values[0]))
        tags: list[Tag] = []
        for axis, value in zip(axes, values, strict=True):
            more = self._reader.tags(value) if axis is None else self._reader.of_axis(axis, value)
            settled = dict(tags)
            tags += [tag for tag in more if tag[0] not in settled] if settled else more
        return tuple(tags)
