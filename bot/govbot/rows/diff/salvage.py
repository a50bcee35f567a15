"""What can still be read of a base that has faults, so that a repair cannot hide what else it does."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import compress

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.formats.batches import BadRecord, Batch
from govbot.rows.diff.compare import Comparison, compare
from govbot.rows.source import Source


def compare_readable(readings: Iterable[Source], head: Source, labels: Collection[str]) -> Comparison | None:
    """The head against the base's readable records, by the first way of reading the base that finds some."""
    for base in readings:
        with suppress(Unreadable):
            found = compare(_ReadableRecords(base), head, labels=labels)
            if found.base.rows:
                return _certain(found)
    return None


def _certain(found: Comparison) -> Comparison:
    """Without the losses that may be the repair itself: a part that had no readable row, or a row that was mended."""
    parts, changes = [], []
    for part, rows in zip(found.diff.parts, found.changes, strict=True):
        # Without an id, a mended row looks like one removed and one added.
        removed = part.removed if rows.id else max(0, part.removed - part.added)
        parts.append(replace(part, removed=removed, removed_ids=part.removed_ids[:removed]))
        changes.append(replace(rows, removed=rows.removed[:removed]))
    gone = tuple(part.name for part in parts if part.base and part.name in found.diff.parts_removed)
    return replace(found, diff=replace(found.diff, parts=tuple(parts), parts_removed=gone), changes=tuple(changes))


class _ReadableRecords(Source):
    """A source without the records that do not parse, and without the rest of a file from where it breaks off."""

    def __init__(self, source: Source) -> None:
        vars(self).update(vars(source))

    def read(self, name: str) -> Iterator[Batch]:
        # The batches that are kept would go with the first fault, so every file is streamed.
        self._room = -1
        with suppress(Unreadable):
            yield from filter(len, map(_readable, super().read(name)))


def _readable(batch: Batch) -> Batch:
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
