"""The ids of one version's rows. A row's position is its place in the order of reading."""

import marshal
from array import array
from bisect import bisect
from functools import cached_property
from itertools import count

from govbot.dataset.batches import Batch
from govbot.dataset.faults import Faults


class RowIds:
    """An index would be most of a large check's memory, so the ids stay packed until something needs one."""

    def __init__(self, *, declared: bool) -> None:
        self._declared = declared
        self._packed: list[tuple[Batch, bytes]] = []
        self._starts: list[int] = []
        self._hashes = array("q")

    def add(self, batch: Batch, ids: list[str]) -> None:
        self._packed.append((Batch(batch.file, (), batch.lines), marshal.dumps(ids, 2)))
        self._starts.append(len(self._hashes))
        self._hashes.fromlist(list(map(hash, ids)))

    def between(self, start: int, stop: int) -> list[str]:
        first, last = bisect(self._starts, start) - 1, bisect(self._starts, stop - 1)
        ids: list[str] = []
        for _, packed in self._packed[first:last]:
            ids += marshal.loads(packed)
        return ids[start - self._starts[first] : stop - self._starts[first]] if ids else []

    @cached_property
    def are_distinct(self) -> bool:
        """True only if every row has an id, and no other row of any part has the same."""
        hashes = set(self._hashes)
        return len(hashes) == len(self._hashes) and hash("") not in hashes

    @cached_property
    def index(self) -> "IdIndex":
        index = IdIndex()
        for (batch, packed), start in zip(self._packed, self._starts, strict=True):
            index.add(batch, marshal.loads(packed), start)
        return index

    @property
    def twins(self) -> list[tuple[int, int]]:
        return [] if self.are_distinct else self.index.twins

    @property
    def faults(self) -> Faults:
        if self.are_distinct:
            return Faults()
        faults = Faults(self.index.repeated)
        for part, missing in self.index.missing.items():
            # An id that nobody declared is not asked of a part in which no row has it.
            for key, fault in missing.items() if self._declared or self.index.positions[part] else ():
                faults.add(key, fault.rows, fault.first, fault.ids)
        return faults


class IdIndex:
    def __init__(self) -> None:
        self.positions: dict[str, dict[str, int]] = {}  # by part, then by id: the first row that has it
        self.twins: list[tuple[int, int]] = []  # a later row with the same id, and that first one
        self.repeated = Faults()
        self.missing: dict[str, Faults] = {}  # by part

    def add(self, batch: Batch, ids: list[str], start: int) -> None:
        known = self.positions.setdefault(batch.file.part, {})
        before = len(known)
        firsts = list(map(known.setdefault, ids, count(start)))
        if known.pop("", None) is not None:
            missing = self.missing.setdefault(batch.file.part, Faults())
            missing.add_rows(("missing-id", "", ""), batch, [i for i, own in enumerate(ids) if not own], ids)
        if len(known) - before < len(ids):
            repeats = [i for i, first in enumerate(firsts) if first != start + i and ids[i]]
            self.twins += [(start + i, firsts[i]) for i in repeats]
            self.repeated.add_rows(("repeated-id", "", ""), batch, repeats, ids)
