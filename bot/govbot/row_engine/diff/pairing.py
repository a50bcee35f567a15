"""Decides which row of the head is which row of the base."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Hashable, Iterator, Sequence
from hashlib import blake2b
from itertools import chain

from govbot.formats.batches import RowRef, rebatch, rows_of
from govbot.formats.values import Row, canonical, words_in
from govbot_rules.core.thresholds import reaches

MOST_ALIKE_ROWS = 2000  # with more unpaired rows on either side, none are paired by similarity


class Pairing:
    """Pairs rows by id; and rows without one by equal content, then by similar words.

    Rows are named by their index in `base` and `head`, and compared on all but the `ignored` fields.
    """

    def __init__(self, base: Sequence[RowRef], head: Sequence[RowRef], ignored: Collection[str]) -> None:
        self._sides, self._ignored = (base, head), ignored
        self.pairs: list[tuple[int, int]] = []  # the pairs that may differ

    def pair(self, base_ids: Sequence[str], head_ids: Sequence[str], similar: float) -> tuple[list[int], list[int]]:
        """Fills `pairs`, and returns the unpaired rows: the removed and the added. `similar` is a percentage."""
        old, new = ([i for i, row_id in enumerate(ids) if row_id] for ids in (base_ids, head_ids))
        if len(set(base_ids) - {""}) < len(old) or len(set(head_ids) - {""}) < len(new):
            # Where an id repeats, its unchanged rows must pair first.
            old, new = self._pair_equal(old, new, (base_ids, head_ids))
        old, new = pair_by_key(old, new, [base_ids[i] for i in old], [head_ids[i] for i in new], self.pairs)
        old_without_id, new_without_id = (
            [i for i, row_id in enumerate(ids) if not row_id] for ids in (base_ids, head_ids)
        )
        if not old_without_id:
            return old, sorted(new + new_without_id)
        # A row that had no id may have been given one.
        old_without_id, new = self._pair_equal(old_without_id, sorted(new + new_without_id), None)
        if similar < 100 and max(len(old_without_id), len(new)) <= MOST_ALIKE_ROWS:
            old_without_id, new = self._pair_similar(old_without_id, new, similar / 100)
        return sorted(old + old_without_id), new

    def _rows(self, side: int, indices: Sequence[int]) -> Iterator[Row]:
        rows = rows_of(rebatch([self._sides[side][i] for i in indices]))
        ignored = self._ignored
        return ({name: row[name] for name in row if name not in ignored} for row in rows) if ignored else rows

    def _pair_equal(
        self, old: list[int], new: list[int], ids: tuple[Sequence[str], Sequence[str]] | None
    ) -> tuple[list[int], list[int]]:
        """The rows that are left once those with equal content, and equal `ids` if given, have paired."""
        if not old or not new:
            return old, new
        keys: list[Sequence[Hashable]] = []
        for side, indices in enumerate((old, new)):
            digests = [blake2b(canonical(row), digest_size=16).digest() for row in self._rows(side, indices)]
            keys.append(list(zip([ids[side][i] for i in indices], digests, strict=True)) if ids else digests)
        return pair_by_key(old, new, keys[0], keys[1], pairs=[])

    def _pair_similar(self, old: list[int], new: list[int], least: float) -> tuple[list[int], list[int]]:
        """The rows that are left once those with similar words have paired, the most similar first."""
        if not old or not new:
            return old, new
        before = [set(words_in(row)) for row in self._rows(0, old)]
        after = [set(words_in(row)) for row in self._rows(1, new)]
        left_old, left_new = dict(enumerate(old)), dict(enumerate(new))
        for _, i, j in sorted(_similar_pairs(before, after, least)):
            if i in left_old and j in left_new:
                self.pairs.append((left_old.pop(i), left_new.pop(j)))
        return list(left_old.values()), list(left_new.values())


def pair_by_key(
    old: list[int],
    new: list[int],
    old_keys: Sequence[Hashable],
    new_keys: Sequence[Hashable],
    pairs: list[tuple[int, int]],
) -> tuple[list[int], list[int]]:
    """Adds the rows with equal keys to `pairs`, in file order, and returns each side's other rows."""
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


def _similar_pairs(before: list[set[str]], after: list[set[str]], least: float) -> Iterator[tuple[float, int, int]]:
    """The pairs of word sets whose Jaccard index reaches `least`. The index is negated, so the best sorts first."""
    frequency = Counter(chain(*before, *after))

    def rarest(words: set[str]) -> list[str]:
        # Prefix filtering: two sets that are similar enough must share one of these words.
        needed = math.ceil(least * len(words) - 1e-9)
        return sorted(words, key=lambda word: (frequency[word], word))[: len(words) - needed + 1]

    rows_with_word = defaultdict(list)
    for i, words in enumerate(before):
        for word in rarest(words):
            rows_with_word[word].append(i)
    for j, words in enumerate(after):
        for i in set().union(*(rows_with_word[word] for word in rarest(words))):
            shared = len(words & before[i])
            index = shared / (len(words) + len(before[i]) - shared)
            if reaches(index, least):
                yield -index, i, j
