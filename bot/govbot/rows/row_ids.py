"""The ids of one version's rows. A row's position is its place in the order of reading."""

import marshal
from array import array
from functools import cached_property
from itertools import count
from struct import pack
from typing import NamedTuple

from govbot.formats.batches import Batch
from govbot.rows.faults import Faults

_WORTH_NUMPY = 500_000  # ids


class PackedIds(NamedTuple):
    where: Batch  # without its records
    content: bytes

    @classmethod
    def of(cls, batch: Batch, ids: list[str]) -> "PackedIds":
        return cls(Batch(batch.file, (), batch.lines), marshal.dumps(ids, 2))  # later versions look for repeats

    def unpacked(self) -> list[str]:
        ids: list[str] = marshal.loads(self.content)
        return ids


def hashes_of(ids: list[str]) -> "array[int]":
    return array("q", pack(f"{len(ids)}q", *map(hash, ids)))


class RowIds:
    """An index would be most of a large check's memory, so the ids stay packed until something needs one."""

    def __init__(self, *, declared: bool) -> None:
        self._declared = declared
        self._packed: list[PackedIds] = []
        self.hashes = array("q")  # by position

    def add(self, batch: Batch, ids: list[str]) -> None:
        self._packed.append(PackedIds.of(batch, ids))
        self.hashes += hashes_of(ids)

    @cached_property
    def are_distinct(self) -> bool:
        """True only if every row has an id, and no other row of any part has the same."""
        hashes = self.hashes + hashes_of([""])
        if len(hashes) < _WORTH_NUMPY:
            return len(set(hashes)) == len(hashes)
        import numpy

        return bool(numpy.diff(numpy.sort(hashes)).all())

    @cached_property
    def index(self) -> "IdIndex":
        index = IdIndex()
        for packed in self._packed:
            index.add(packed.where, packed.unpacked())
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
        self._rows = 0
        self.missing: dict[str, Faults] = {}  # by part

    def add(self, batch: Batch, ids: list[str]) -> None:
        known, start = self.positions.setdefault(batch.file.part, {}), self._rows
        self._rows += len(ids)
        before = len(known)
        firsts = list(map(known.setdefault, ids, count(start)))
        if known.pop("", None) is not None:
            missing = self.missing.setdefault(batch.file.part, Faults())
            missing.add_rows(("missing-id", "", ""), batch, [i for i, own in enumerate(ids) if not own], ids)
        if len(known) - before < len(ids):
            repeats = [i for i, first in enumerate(firsts) if first != start + i and ids[i]]
            self.twins += [(start + i, firsts[i]) for i in repeats]
            self.repeated.add_rows(("repeated-id", "", ""), batch, repeats, ids)
