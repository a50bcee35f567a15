"""Compares the head with what is readable of a broken base, so that a repair cannot hide other changes."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import compress

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.formats.batches import BadRecord, Batch
from govbot.row_engine.compare import Comparison, compare
from govbot.row_engine.source import Source


def compare_readable(readings: Iterable[Source], head: Source, labels: Collection[str]) -> Comparison | None:
    """The head compared with the base's readable records, using the first of the `readings` that has any."""
    for base in readings:
        with suppress(Unreadable):
            comparison = compare(_ReadableRecords(base), head, labels=labels)
            if comparison.base.rows:
                return _without_repairs(comparison)
    return None


def _without_repairs(comparison: Comparison) -> Comparison:
    """The comparison without losses that may be the repair itself: a mended row, or a part with no readable row."""
    parts, changes = [], []
    for part, rows in zip(comparison.diff.parts, comparison.changes, strict=True):
        # Without an id, a mended row looks like one removed and one added.
        removed = part.removed if rows.id else max(0, part.removed - part.added)
        parts.append(replace(part, removed=removed, removed_ids=part.removed_ids[:removed]))
        changes.append(replace(rows, removed=rows.removed[:removed]))
    gone = tuple(part.name for part in parts if part.base and part.name in comparison.diff.parts_removed)
    return replace(
        comparison, diff=replace(comparison.diff, parts=tuple(parts), parts_removed=gone), changes=tuple(changes)
    )


class _ReadableRecords(Source):
    """A source without the records that do not parse, and without the rest of a file from where it breaks off."""

    def __init__(self, source: Source) -> None:
        vars(self).update(vars(source))

    def read(self, name: str) -> Iterator[Batch]:
        # Caching reads a whole file first, so one fault would lose all of it. Every file is streamed instead.
        self._room = -1
        with suppress(Unreadable):
            yield from filter(len, map(_readable, super().read(name)))


def _readable(batch: Batch) -> Batch:
    """The batch without the records that do not parse."""
    with suppress(Unreadable):
        if len(batch.table):
            return batch
    parses = [_parses(batch, record) for record in batch.records]
    return Batch(batch.file, list(compress(batch.records, parses)), list(compress(batch.lines, parses)))


def _parses(batch: Batch, record: object) -> bool:
    try:
        batch.file.codec.parse([record])
    except BadRecord:
        return False
    return True
