"""What can still be read of a base that has faults, so that a repair cannot hide what else it does."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import compress

from govbot.dataset.batches import BadRecord, Batch
from govbot.dataset.source import Source
from govbot.errors import Unreadable


class ReadableRecords(Source):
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
