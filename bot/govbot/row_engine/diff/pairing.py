"""Decides which row of the head is which row of the base."""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import chain, compress, count, repeat
from operator import not_

from govbot.formats.batches import RowRef, rebatch, rows_of
from govbot.formats.values import Row, canonical
from govbot.row_engine.diff.likeness import edited_pairs
from govbot.row_engine.diff.word_counts import Surroundings


class Pairing:
    """Pairs rows by id; and rows without one by equal content, then by the evidence that `likeness` weighs.

    Rows are named by their index in `base` and `head`, and compared on all but the `ignored` fields. A field
    that is `renamed` is compared under its new name. Without `around`, there are no other rows.
    """

    def __init__(
        self,
        base: Sequence[RowRef],
        head: Sequence[RowRef],
        ignored: Collection[str],
        renamed: Mapping[str, str] | None = None,
        around: Surroundings | None = None,
    ) -> None:
        self._sides, self._renamed = (base, head), renamed or {}
        self._ignored = set(ignored) - {*self._renamed, *self._renamed.values()}
        self._around = around or Surroundings((range(len(base)), range(len(head))))
        self.pairs: list[tuple[int, int]] = []  # the pairs that may differ
        self.equal: list[tuple[int, int]] = []

    def pair(self, base_ids: Sequence[str], head_ids: Sequence[str], similar: float) -> tuple[list[int], list[int]]:
        """Fills `pairs`, and returns the unpaired rows: the removed and the added. `similar` is a percentage."""
        old, new = (list(compress(count(), ids)) for ids in (base_ids, head_ids))
        old_ids, new_ids = list(filter(None, base_ids)), list(filter(None, head_ids))
        index_of = dict(zip(old_ids, old, strict=True))
        if len(index_of) < len(old) or len(set(new_ids)) < len(new):
            # Where an id repeats, its unchanged rows must pair first, and then those in the same file.
            old, new = self._pair_equal(old, new, (base_ids, head_ids))
            old, new = self._pair_within_files(old, new, (base_ids, head_ids))
        else:
            twins = list(map(index_of.pop, new_ids, repeat(-1)))
            self.pairs += [pair for pair in zip(twins, new, strict=True) if pair[0] >= 0]
            old, new = list(index_of.values()), [index for twin, index in zip(twins, new, strict=True) if twin < 0]
        old_without_id, new_without_id = (list(compress(count(), map(not_, ids))) for ids in (base_ids, head_ids))
        if not old_without_id:
            return old, sorted(new + new_without_id)
        # A row that had no id may have been given one.
        old_without_id, new = self._pair_equal(old_without_id, sorted(new + new_without_id), None)
        if similar < 100:
            old_without_id, new = self._pair_similar(old_without_id, new, similar / 100)
        return sorted(old + old_without_id), new

    def _rows(self, side: int, indices: Sequence[int]) -> Iterator[Row]:
        return map(self._compared, self._whole_rows(side, indices))

    def _whole_rows(self, side: int, indices: Sequence[int]) -> Iterator[Row]:
        return rows_of(rebatch([self._sides[side][i] for i in indices]))

    def _compared(self, row: Row) -> Row:
        if not (self._ignored or self._renamed):
            return row
        return {self._renamed.get(name, name): row[name] for name in row if name not in self._ignored}

    def _pair_within_files(
        self, old: list[int], new: list[int], ids: tuple[Sequence[str], Sequence[str]]
    ) -> tuple[list[int], list[int]]:
        """The rows that are left once equal ids have paired: first within a file, then across files."""
        base, head = self._sides
        old_keys, new_keys = (
            [(base[i].file.name, ids[0][i]) for i in old],
            [(head[j].file.name, ids[1][j]) for j in new],
        )
        old, new = pair_by_key(old, new, old_keys, new_keys, self.pairs)
        return pair_by_key(old, new, [ids[0][i] for i in old], [ids[1][j] for j in new], self.pairs)

    def _pair_equal(
        self, old: list[int], new: list[int], ids: tuple[Sequence[str], Sequence[str]] | None
    ) -> tuple[list[int], list[int]]:
        """The rows that are left once those with equal content, and equal `ids` if given, have paired."""
        if not old or not new:
            return old, new
        old_keys, new_keys = (dict(self._content_keys(side, rows, ids)) for side, rows in enumerate((old, new)))
        # Wholly equal rows pair first, as they do when their records cancel.
        old, new = pair_by_key(old, new, old_keys.values(), new_keys.values(), self.equal)
        return pair_by_key(old, new, [old_keys[i][0] for i in old], [new_keys[j][0] for j in new], self.equal)

    def _content_keys(
        self, side: int, indices: list[int], ids: tuple[Sequence[str], Sequence[str]] | None
    ) -> Iterator[tuple[int, tuple[Hashable, bool]]]:
        """Each row's index, with a key for its id and compared fields, and whether those are all of its fields."""
        for index, row in zip(indices, self._whole_rows(side, indices), strict=True):
            digest = blake2b(canonical(self._compared(row)), digest_size=16).digest()
            yield index, ((ids[side][index], digest) if ids else digest, self._ignored.isdisjoint(row))

    def _pair_similar(self, old: list[int], new: list[int], least: float) -> tuple[list[int], list[int]]:
        """The rows that are left once the edited ones have paired."""
        if not old or not new:
            return old, new
        positions, unchanged, read = self._around
        equal = sorted(set(range(len(self._sides[0]))).difference(old))
        around = Surroundings(
            ([positions[0][i] for i in old], [positions[1][j] for j in new]),
            unchanged + len(equal),
            lambda: chain(self._rows(0, equal), map(self._compared, read()) if self._ignored else read()),
        )
        left_old, left_new = dict(enumerate(old)), dict(enumerate(new))
        found = edited_pairs(list(self._rows(0, old)), list(self._rows(1, new)), around, least)
        self.pairs += [(left_old.pop(i), left_new.pop(j)) for i, j in sorted(found)]
        return list(left_old.values()), list(left_new.values())


def pair_by_key(
    old: list[int],
    new: list[int],
    old_keys: Iterable[Hashable],
    new_keys: Iterable[Hashable],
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
