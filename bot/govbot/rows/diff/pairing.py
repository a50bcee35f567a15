"""Decides which row of the head is which row of the base."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Hashable, Iterator, Sequence
from hashlib import blake2b
from itertools import chain

from govbot.formats.batches import RowRef, rebatch, rows_of
from govbot.formats.values import Row, canonical, words_in
from govbot_rules.core.thresholds import reaches

MOST_ALIKE_ROWS = 2000


class Pairing:
    """Rows are named by their index in `base` and `head`. They are compared on all but the `ignored` fields."""

    def __init__(self, base: Sequence[RowRef], head: Sequence[RowRef], ignored: Collection[str]) -> None:
        self._sides, self._ignored = (base, head), ignored
        self.pairs: list[tuple[int, int]] = []
        self.equal: list[tuple[int, int]] = []  # pairs that are known to be equal, and are not in `pairs`

    def pair(self, base_ids: Sequence[str], head_ids: Sequence[str], similar: float) -> tuple[list[int], list[int]]:
        """Returns the rows that are left: the removed and the added."""
        old, new = ([i for i, own in enumerate(ids) if own] for ids in (base_ids, head_ids))
        if len(set(base_ids) - {""}) < len(old) or len(set(head_ids) - {""}) < len(new):
            old, new = self._pair_equal(old, new, (base_ids, head_ids))
        old, new = _pair_by_key(old, new, [base_ids[i] for i in old], [head_ids[i] for i in new], self.pairs)
        old_keyless, new_keyless = ([i for i, own in enumerate(ids) if not own] for ids in (base_ids, head_ids))
        if not old_keyless:
            return old, sorted(new + new_keyless)
        # A row that had no id may have been given one.
        old_keyless, new = self._pair_equal(old_keyless, sorted(new + new_keyless), None)
        if similar < 100 and max(len(old_keyless), len(new)) <= MOST_ALIKE_ROWS:
            old_keyless, new = self._pair_alike(old_keyless, new, similar / 100)
        return sorted(old + old_keyless), new

    def _rows(self, side: int, indices: Sequence[int]) -> Iterator[Row]:
        rows = rows_of(rebatch([self._sides[side][i] for i in indices]))
        ignored = self._ignored
        return ({name: row[name] for name in row if name not in ignored} for row in rows) if ignored else rows

    def _pair_equal(
        self, old: list[int], new: list[int], ids: tuple[Sequence[str], Sequence[str]] | None
    ) -> tuple[list[int], list[int]]:
        if not old or not new:
            return old, new
        keys: list[Sequence[Hashable]] = []
        for side, indices in enumerate((old, new)):
            digests = [blake2b(canonical(row), digest_size=16).digest() for row in self._rows(side, indices)]
            keys.append(list(zip([ids[side][i] for i in indices], digests, strict=True)) if ids else digests)
        return _pair_by_key(old, new, keys[0], keys[1], self.equal)

    def _pair_alike(self, old: list[int], new: list[int], least: float) -> tuple[list[int], list[int]]:
        if not old or not new:
            return old, new
        before, after = ([set(words_in(row)) for row in self._rows(side, own)] for side, own in enumerate((old, new)))
        left_old, left_new = dict(enumerate(old)), dict(enumerate(new))
        for _, i, j in sorted(_alike(before, after, least)):
            if i in left_old and j in left_new:
                self.pairs.append((left_old.pop(i), left_new.pop(j)))
        return list(left_old.values()), list(left_new.values())


def _pair_by_key(
    old: list[int],
    new: list[int],
    old_keys: Sequence[Hashable],
    new_keys: Sequence[Hashable],
    pairs: list[tuple[int, int]],
) -> tuple[list[int], list[int]]:
    """Rows that share a key pair in file order."""
    # Most keys are unique, and a queue for each would be most of the cost.
    first: dict[Hashable, int] = {}
    later: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, key in zip(old, old_keys, strict=True):
        if first.setdefault(key, index) != index:
            later[key].append(index)
    added = []
    for index, key in zip(new, new_keys, strict=True):
        twin = first.pop(key, None)
        if twin is None:
            added.append(index)
            continue
        pairs.append((twin, index))
        if later.get(key):
            first[key] = later[key].popleft()
    return sorted(chain(first.values(), *later.values())), added


def _alike(before: list[set[str]], after: list[set[str]], least: float) -> Iterator[tuple[float, int, int]]:
    """The pairs whose Jaccard index reaches `least`, with that index negated."""
    rarity = Counter(chain(*before, *after))

    def rarest(own: set[str]) -> list[str]:
        # Two sets that are alike enough must share one of these.
        return sorted(own, key=lambda word: (rarity[word], word))[: len(own) - math.ceil(least * len(own) - 1e-9) + 1]

    holders = defaultdict(list)
    for i, own in enumerate(before):
        for word in rarest(own):
            holders[word].append(i)
    for j, own in enumerate(after):
        for i in set().union(*(holders[word] for word in rarest(own))):
            shared = len(own & before[i])
            index = shared / (len(own) + len(before[i]) - shared)
            if reaches(index, least):
                yield -index, i, j
