"""Streams two versions side by side and drops the records that both have, byte for byte, without parsing them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from itertools import compress, count, islice
from operator import ne
from typing import Any

from govbot.formats.batches import Batch, Record, RowFile, RowRef

# Where a waiting record came from, and the chain of its earlier copies: (file, line, arrival, earlier or None).
_Waiting = tuple[RowFile, int, int, Any]
_Pool = dict[Record, _Waiting]
_Kind = tuple[str, Hashable, Hashable]  # a part, a codec and a context

SAMPLE = 200
_STRIDE = 128  # records compared at once
_LOOK_AHEAD = 4  # changed records in a row that do not put the sides out of step


class Leftovers:
    """By part: the records that only the base has, those that only the head has, and a few of those that both have."""

    def __init__(self) -> None:
        self.base: dict[str, list[RowRef]] = defaultdict(list)
        self.head: dict[str, list[RowRef]] = defaultdict(list)
        self.shared: dict[str, list[RowRef]] = defaultdict(list)

    def sample(self, part: str, batch: Batch, shared: Iterable[int]) -> None:
        found = self.shared[part]
        if len(found) < SAMPLE:
            found += [RowRef(batch.file, batch.lines[i], batch.records[i]) for i in islice(shared, SAMPLE - len(found))]


class _Side:
    """One version: its current batch, the place in it, and the records that wait for a twin."""

    def __init__(self, batches: Iterator[tuple[str, Batch]], context: Callable[[RowFile], Hashable]) -> None:
        self._batches, self._context = batches, context
        self.pools: dict[_Kind, _Pool] = defaultdict(dict)
        self.at = self.end = self._arrived = 0

    def has_more(self) -> bool:
        while self.at == self.end and (found := next(self._batches, None)):
            self.part, self.batch = found
            self.kind = self.part, self.batch.file.codec, self._context(self.batch.file)
            self.records, self.at, self.end = self.batch.records, 0, len(self.batch)
        return self.at < self.end

    def pour(self, until: int, other: "_Side", leftovers: Leftovers) -> bool:
        """Cancels records against those that wait on the other side. Returns whether most found a twin."""
        mine, theirs = self.pools[self.kind], other.pools[self.kind]
        file, take, earlier, arrival = self.batch.file, theirs.pop, mine.get, self._arrived
        start, twinned = self.at, []
        for index, record, line in zip(count(start), self.records[start:until], self.batch.lines[start:until]):
            twin = take(record, None)
            if twin is None:
                mine[record] = file, line, arrival + index, earlier(record)
                continue
            twinned.append(index)
            if twin[3]:
                theirs[record] = twin[3]
        leftovers.sample(self.part, self.batch, twinned)
        self.at, self._arrived = until, arrival + until
        return 2 * len(twinned) > until - start

    def drain(self, found: dict[str, list[RowRef]]) -> None:
        by_part: dict[str, list[tuple[int, RowRef]]] = defaultdict(list)
        for (part, _, _), pool in self.pools.items():
            while pool:
                record, waiting = pool.popitem()
                while waiting:
                    file, line, arrival, waiting = waiting
                    by_part[part].append((arrival, RowRef(file, line, record)))
        for part, refs in by_part.items():
            refs.sort()
            found[part] = [ref for _, ref in refs]


def cancel(
    base: Iterator[tuple[str, Batch]],
    head: Iterator[tuple[str, Batch]],
    context: Callable[[RowFile], Hashable],
    leftovers: Leftovers,
) -> None:
    """Each side gives its batches with their part. Records cancel only within one part, codec and `context`."""
    old, new = _Side(base, context), _Side(head, context)
    behind, ahead = old, new
    while old.has_more() & new.has_more():
        # Most changes keep the rows' order, and comparing records is far cheaper than hashing them.
        if old.kind == new.kind and (meeting := _meeting(old, new)):
            for side, other, until in (old, new, meeting[0]), (new, old, meeting[1]):
                if until > side.at:
                    side.pour(until, other, leftovers)
            _skip_equal(old, new, leftovers)
        elif not behind.pour(behind.end, ahead, leftovers):
            behind, ahead = ahead, behind
    for side, other in (old, new), (new, old):
        while side.has_more():
            side.pour(side.end, other, leftovers)
    old.drain(leftovers.base)
    new.drain(leftovers.head)


def _meeting(old: _Side, new: _Side) -> tuple[int, int] | None:
    """The places of a record that both current batches have, at or near the place of one of them."""
    near = range(min(_LOOK_AHEAD, old.end - old.at, new.end - new.at))
    for step in near:
        if old.records[old.at + step] == new.records[new.at + step]:
            return old.at + step, new.at + step
    for step in near:
        with suppress(ValueError):
            return old.records.index(new.records[new.at + step], old.at), new.at + step
        with suppress(ValueError):
            return old.at + step, new.records.index(old.records[old.at + step], new.at)
    return None


def _skip_equal(old: _Side, new: _Side, leftovers: Leftovers) -> None:
    start, equal = new.at, _STRIDE
    while equal == _STRIDE:
        ours, theirs = old.records[old.at : old.at + _STRIDE], new.records[new.at : new.at + _STRIDE]
        equal = next(compress(count(), map(ne, ours, theirs)), min(len(ours), len(theirs)))
        old.at += equal
        new.at += equal
    leftovers.sample(new.part, new.batch, range(start, new.at))
