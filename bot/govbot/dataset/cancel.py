"""Streams two versions side by side and drops the records that both have, byte for byte, without parsing them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from govbot.dataset.batches import Batch, Record, RowFile, RowRef

# Where a waiting record came from, and the chain of its earlier copies: (file, line, arrival, earlier or None).
_Waiting = tuple[RowFile, int, int, Any]
_Pool = dict[Record, _Waiting]

SAMPLE = 200


class Leftovers:
    """By part: the records that only the base has, those that only the head has, and a few of those that both have."""

    def __init__(self) -> None:
        self.base: dict[str, list[RowRef]] = defaultdict(list)
        self.head: dict[str, list[RowRef]] = defaultdict(list)
        self.shared: dict[str, list[RowRef]] = defaultdict(list)

    def sample(self, part: str, batch: Batch, among: _Pool | None = None) -> None:
        room = SAMPLE - len(self.shared[part])
        if room > 0:
            # Each record once: its copies may not all be shared.
            found = {own: i for i, own in enumerate(batch.records) if among is None or own in among}
            self.shared[part] += [RowRef(batch.file, batch.lines[i], own) for own, i in list(found.items())[:room]]


def cancel(
    base: Iterator[tuple[str, Batch]],
    head: Iterator[tuple[str, Batch]],
    context: Callable[[RowFile], Hashable],
    leftovers: Leftovers,
) -> None:
    """Each side gives its batches with their part. Records cancel only within one part, codec and `context`."""
    pools: dict[tuple[str, Hashable, Hashable], tuple[_Pool, _Pool]] = defaultdict(lambda: ({}, {}))
    streams, waiting, arrived = {0: base, 1: head}, [0, 0], [0, 0]
    while streams:
        # The side with fewer records waiting is behind; reading it next keeps the pools small.
        side = min(streams, key=waiting.__getitem__)
        part, batch = next(streams[side], ("", None))
        if batch is None:
            del streams[side]
            continue
        both = pools[part, batch.file.codec, context(batch.file)]
        mine, theirs = both[side], both[1 - side]
        leftovers.sample(part, batch, theirs)
        kept = _pour(batch, mine, theirs, arrived[side])
        waiting[side] += kept
        waiting[1 - side] -= len(batch) - kept
        arrived[side] += len(batch)
    for side, found in enumerate((leftovers.base, leftovers.head)):
        by_part: dict[str, list[tuple[int, RowRef]]] = defaultdict(list)
        for (part, _, _), both in pools.items():
            by_part[part] += _drain(both[side])
        for part, refs in by_part.items():
            refs.sort()
            found[part] = [ref for _, ref in refs]


def _pour(batch: Batch, mine: _Pool, theirs: _Pool, arrival: int) -> int:
    """Returns how many records found no twin."""
    file, take, earlier, kept = batch.file, theirs.pop, mine.get, 0
    for record, line in zip(batch.records, batch.lines, strict=True):
        twin = take(record, None)
        if twin is None:
            mine[record] = file, line, arrival + kept, earlier(record)
            kept += 1
        elif twin[3]:
            theirs[record] = twin[3]
    return kept


def _drain(pool: _Pool) -> Iterator[tuple[int, RowRef]]:
    while pool:
        record, waiting = pool.popitem()
        while waiting:
            file, line, arrival, waiting = waiting
            yield arrival, RowRef(file, line, record)
