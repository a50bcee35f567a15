"""Streams two versions side by side, and drops the records that both have, without parsing them.

Two records that are equal byte for byte are twins, and cancel. A record whose twin has not come yet waits in a pool.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, compress, count, islice
from operator import attrgetter, indexOf, ne

from msgspec import Struct

from govbot.formats.batches import Batch, Record, RowFile, RowRef


class _Waiting(Struct, gc=False):
    """A record in a pool."""

    ref: RowRef
    position: int  # in its part
    earlier: "_Waiting | None"  # an equal record that waits too


_Pool = dict[Record, _Waiting]
_PoolKey = tuple[str, Hashable, Hashable]  # a part, a codec and a context: records cancel only within one
Route = tuple[str, str, bool]  # a row's file in the base and in the head, and whether its line may differ

SAMPLE = 200  # cancelled records that are kept for each part
_MOST_AHEAD = 1000  # batches
_STRIDE = 128  # records compared at once
_LOOK_AHEAD = 4  # records tried when the sides look for a common one to go on from


class Leftovers:
    """By part: the records that only the base has, those that only the head has, and a few of those that both have."""

    def __init__(self, *, follows_rows: bool = False) -> None:
        self.follows_rows = follows_rows
        self.routes = Counter[Route]()  # of the records that cancelled, if it follows rows
        self.base: dict[str, list[RowRef]] = defaultdict(list)
        self.head: dict[str, list[RowRef]] = defaultdict(list)
        self.shared: dict[str, list[RowRef]] = defaultdict(list)
        # For each record of `base` and of `head`, its position among those of its part that were streamed.
        self.base_positions: dict[str, list[int]] = defaultdict(list)
        self.head_positions: dict[str, list[int]] = defaultdict(list)

    def sample(self, part: str, batch: Batch, shared: Iterable[int]) -> None:
        """Keeps the batch's records at the `shared` indices, until the part's sample is full."""
        found = self.shared[part]
        if len(found) < SAMPLE:
            found += [RowRef(batch.file, batch.lines[i], batch.records[i]) for i in islice(shared, SAMPLE - len(found))]


def route(old: RowFile, old_line: int, new: RowFile, new_line: int) -> Route:
    return old.name, new.name, old_line <= 1 or old_line != new_line  # all rows may be on one line, or on none


class _Side:
    """One version: its current batch, the index reached in it, and the records that wait for a twin."""

    def __init__(
        self, batches: Iterator[tuple[str, Batch]], context: Callable[[RowFile], Hashable], *, is_base: bool
    ) -> None:
        self._batches, self._context, self._is_base = batches, context, is_base
        self.pools: dict[_PoolKey, _Pool] = defaultdict(dict)
        self.at = self.end = 0
        self._streamed = Counter[str]()  # records by part, with the current batch's

    def has_more(self) -> bool:
        """Whether a record is left. Moves on to the next batch once the current one is used up."""
        while self.at == self.end and (found := next(self._batches, None)):
            self.part, self.batch = found
            self.pool_key = self.part, self.batch.file.codec, self._context(self.batch.file)
            self.records, self.at, self.end = self.batch.records, 0, len(self.batch)
            self._streamed[self.part] += self.end
        return self.at < self.end

    def cancel_or_pool(self, until: int, other: "_Side", leftovers: Leftovers) -> bool:
        """Cancels each record before `until` against the other side's pool, or pools it. True if most cancelled."""
        mine, theirs = self.pools[self.pool_key], other.pools[self.pool_key]
        file, take, earlier, above = self.batch.file, theirs.pop, mine.get, self._streamed[self.part] - self.end
        start, twinned = self.at, []
        for index, record, line in zip(count(start), self.records[start:until], self.batch.lines[start:until]):
            twin = take(record, None)
            if twin is None:
                mine[record] = _Waiting(RowRef(file, line, record), above + index, earlier(record))
                continue
            twinned.append(index)
            if leftovers.follows_rows:
                there = twin.ref.file, twin.ref.line
                ends = (file, line, *there) if self._is_base else (*there, file, line)
                leftovers.routes[route(*ends)] += 1
            if twin.earlier:
                theirs[record] = twin.earlier
        leftovers.sample(self.part, self.batch, twinned)
        self.at = until
        return 2 * len(twinned) > until - start

    def move_unmatched_to(self, found: dict[str, list[RowRef]], positions: dict[str, list[int]]) -> None:
        """Empties the pools into `found` and `positions`, by part and in file order."""
        by_part: dict[str, list[_Waiting]] = defaultdict(list)
        for (part, _, _), pool in self.pools.items():
            records = list(pool.values())
            pool.clear()
            while records:
                by_part[part] += records
                records = [waiting.earlier for waiting in records if waiting.earlier]
        for part, records in by_part.items():
            records.sort(key=attrgetter("position"))
            found[part] = [waiting.ref for waiting in records]
            positions[part] = [waiting.position for waiting in records]


def cancel(
    base: Iterator[tuple[str, Batch]],
    head: Iterator[tuple[str, Batch]],
    context: Callable[[RowFile], Hashable],
    leftovers: Leftovers,
) -> None:
    """Fills `leftovers` from two versions' batches, each of which comes with its part.

    Records cancel only if their parts, their codecs and their files' `context` are equal.
    """
    old, new = _Side(base, context, is_base=True), _Side(head, context, is_base=False)
    behind, ahead = old, new
    while old.has_more() & new.has_more():  # `&`, since each side must move on to its next batch
        # Most changes keep the rows' order, and comparing records is far cheaper than hashing them.
        if old.pool_key == new.pool_key and (common := _next_common(old, new)):
            for side, other, until in (old, new, common[0]), (new, old, common[1]):
                if until > side.at:
                    side.cancel_or_pool(until, other, leftovers)
            _skip_equal(old, new, leftovers)
        elif not behind.cancel_or_pool(behind.end, ahead, leftovers):
            behind, ahead = ahead, behind
    for side, other in (old, new), (new, old):
        while side.has_more():
            side.cancel_or_pool(side.end, other, leftovers)
    old.move_unmatched_to(leftovers.base, leftovers.base_positions)
    new.move_unmatched_to(leftovers.head, leftovers.head_positions)


def run_ahead(side: Iterator[tuple[str, Batch]], is_waiting: Callable[[], bool]) -> Iterator[tuple[str, Batch]]:
    """The same batches, of which some are taken now: for as long as the other side has none to give."""
    taken: deque[tuple[str, Batch]] = deque()
    while len(taken) < _MOST_AHEAD and is_waiting() and (found := next(side, None)):
        part, batch = found
        taken.append((part, Batch(batch.file, batch.records, batch.lines)))  # without what was parsed
    return chain((taken.popleft() for _ in range(len(taken))), side)


def _next_common(old: _Side, new: _Side) -> tuple[int, int] | None:
    """The indices in both current batches of a record that they share, and that is among the next few of either."""
    near = range(min(_LOOK_AHEAD, old.end - old.at, new.end - new.at))
    for step in near:
        if old.records[old.at + step] == new.records[new.at + step]:
            return old.at + step, new.at + step
    for step in near:
        # `list.index` would spend longer on writing a missing record into its error than on the search.
        with suppress(ValueError):
            return old.at + indexOf(old.records[old.at :], new.records[new.at + step]), new.at + step
        with suppress(ValueError):
            return old.at + step, new.at + indexOf(new.records[new.at :], old.records[old.at + step])
    return None


def _skip_equal(old: _Side, new: _Side, leftovers: Leftovers) -> None:
    """Advances both sides for as long as their records are equal."""
    start, equal = new.at, _STRIDE
    while equal == _STRIDE:
        ours, theirs = old.records[old.at : old.at + _STRIDE], new.records[new.at : new.at + _STRIDE]
        equal = next(compress(count(), map(ne, ours, theirs)), min(len(ours), len(theirs)))
        old.at += equal
        new.at += equal
    leftovers.sample(new.part, new.batch, range(start, new.at))
    if leftovers.follows_rows and new.at > start:
        ends = old.batch.file, old.batch.lines[old.at - 1], new.batch.file, new.batch.lines[new.at - 1]
        leftovers.routes[route(*ends)] += new.at - start
