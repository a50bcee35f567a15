"""Tells whether a new folder has the rows of a removed one, and so is that dataset under another name."""

from functools import cache
from itertools import repeat
from typing import NamedTuple

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.dataset.versions import read_rows
from govbot.formats.values import canonicals


def keeps_half_the_rows(old: Folder, new: Folder) -> bool:
    reading = read_rows(old, new)
    if not (reading.comparison and reading.counted):
        return False
    diff, rows = reading.comparison.diff, reading.comparison.base.rows
    fields = set().union(*reading.counted.census.fields.values())
    lost, gained = (
        set().union(*(getattr(part, key) for part in diff.parts)) for key in ("fields_removed", "fields_added")
    )
    # Rows are compared on the fields that both have, so most fields must be shared, and more than just an id.
    shared = len(fields - gained)
    return rows > 0 and 2 * (rows - diff.removed - diff.modified) >= rows and shared > len(lost) - (shared > 1)


class _Values(NamedTuple):
    """A dataset's fields and, for those that every row has, a hash of each row's value."""

    fields: set[str]
    hashes: dict[str, list[int]]


def _values_of(folder: Folder) -> _Values | None:
    """None if the rows cannot be read, or DVC may lend them from the other version."""
    if folder.dvc_pointers:
        return None
    fields, hashes, rows = set[str](), dict[str, list[int]](), 0
    try:
        for batch in folder.source().batches():
            table, rows = batch.table, rows + len(batch)
            fields |= table.fields
            for name in table.fields:
                if all(map(dict.__contains__, table.rows, repeat(name))):
                    hashes.setdefault(name, []).extend(map(hash, canonicals(table.exactly(name))))
    except Unreadable:
        return None
    return _Values(fields, {name: column for name, column in hashes.items() if len(column) == rows})


class Overlaps:
    """`keeps_half_the_rows` for many pairs. Each folder is read once to rule out most pairs, which are not compared."""

    def __init__(self) -> None:
        self._values = cache(_values_of)
        self._distinct = cache(lambda folder, name: frozenset(self._values(folder).hashes[name]))  # type: ignore[union-attr]

    def keeps_half_the_rows(self, old: Folder, new: Folder) -> bool:
        return not self._rules_out(old, new) and keeps_half_the_rows(old, new)

    def _rules_out(self, old: Folder, new: Folder) -> bool:
        """Whether no field is shared, or most rows lost their value of one that all rows of both have."""
        if new.has_manifest and not old.has_manifest:  # the old rows are then read by the new manifest
            return False
        before, after = self._values(old), self._values(new)
        if before is None or after is None:
            return False
        return before.fields.isdisjoint(after.fields) or any(
            2 * sum(map(self._distinct(new, name).__contains__, column)) < len(column)
            for name, column in before.hashes.items()
            if name in after.hashes
        )
