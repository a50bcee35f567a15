"""The ids of one version's rows. A row's position is its index in the order of reading, across all files."""

import marshal
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count, groupby
from operator import itemgetter
from struct import pack
from typing import Any, NamedTuple, TypeVar

from govbot.formats.batches import Batch
from govbot.formats.row_lists import MANY_ROWS
from govbot.row_engine.faults import Faults
from govbot_rules.core.places import Place

_WORTH_NUMPY = 500_000  # hashes; with fewer, importing NumPy takes longer than it saves
_FORGOTTEN_SHARE = 0.02

_Column = TypeVar("_Column", list[Any], "array[int]")


class PackedIds(NamedTuple):
    """One batch's ids as a single bytes object, which takes far less memory than a list of strings."""

    where: Batch  # the file and lines, without the records
    content: bytes

    @classmethod
    def of(cls, batch: Batch, ids: list[str]) -> "PackedIds":
        # Later versions of marshal's format spend time looking for repeated objects.
        return cls(batch.without_records(), marshal.dumps(ids, 2))

    def unpacked(self) -> list[str]:
        ids: list[str] = marshal.loads(self.content)
        return ids


def is_optional_id(lacking: int, rows: int) -> bool:
    """Whether so many rows lack an id field that their authors do not ask for it. A few only forgot it."""
    return lacking > max(MANY_ROWS, _FORGOTTEN_SHARE * rows)


def hashes_of(ids: list[str]) -> "array[int]":
    return array("q", pack(f"{len(ids)}q", *map(hash, ids)))


def repeats_in(hashes: "array[int]") -> list[int]:
    """Each hash, once for every time that it occurs after its first, in any order."""
    if len(hashes) < _WORTH_NUMPY:
        return [value for value, times in Counter(hashes).items() if times > 1 for _ in range(times - 1)]
    import numpy

    ordered = numpy.sort(hashes)
    return list(ordered[1:][ordered[1:] == ordered[:-1]].tolist())


class RowIds:
    """Each row's id and place. An index would be most of a large check's memory, so it is built only on demand."""

    def __init__(self, *, has_id: bool = True, declared: bool) -> None:
        """`declared` says that the manifest names the id, so every row must have it."""
        self._has_id, self._declared = has_id, declared
        self._packed: list[PackedIds] = []
        self.hashes = array("q")  # by position; empty if the dataset has no id

    def add(self, batch: Batch, ids: list[str]) -> None:
        self._packed.append(PackedIds.of(batch, ids))
        if self._has_id:
            self.hashes += hashes_of(ids)

    def by_batch(self) -> Iterator[tuple[Batch, list[str]]]:
        """Each batch's file and lines, with its ids."""
        return ((packed.where, packed.unpacked()) for packed in self._packed)

    @property
    def places(self) -> list[Batch]:
        """Each batch's file and lines."""
        return [packed.where for packed in self._packed]

    def place(self, position: int) -> Place:
        packed, index = self._locate(position)
        return packed.where.place(index)

    def shown(self, position: int) -> str:
        """How a message names the row: by its id, or else by its place."""
        packed, index = self._locate(position)
        return packed.where.shown(index, packed.unpacked())

    def _locate(self, position: int) -> tuple[PackedIds, int]:
        for packed in self._packed:
            if position < len(packed.where.lines):
                return packed, position
            position -= len(packed.where.lines)
        raise IndexError(position)

    @cached_property
    def are_distinct(self) -> bool:
        """Whether no id is blank or repeated, even across parts. A hash collision only costs building the index."""
        return not repeats_in(self.hashes + hashes_of([""]))

    @cached_property
    def index(self) -> "IdIndex":
        index = IdIndex()
        for packed in self._packed:
            index.add(packed.where, packed.unpacked())
        return index

    @property
    def repeats(self) -> list[tuple[int, int]]:
        """For each row that repeats an id: its position, and that of the first row with the id."""
        return [] if self.are_distinct else self.index.repeats

    @property
    def faults(self) -> Faults:
        """The rows whose id is repeated or missing."""
        if self.are_distinct:
            return Faults()
        faults = Faults(self.index.repeated)
        for part, missing in self.index.missing.items():
            # A default id is optional in a part where no row has it.
            if self._declared or self.index.positions[part]:
                for key, fault in missing.items():
                    faults.add(key, fault.rows, fault.first, fault.ids)
        return faults


def splice(column: _Column, spans: Iterable[range]) -> _Column:
    """These spans of a column, one after the other."""
    spliced = column[:0]
    for span in spans:
        spliced += column[span.start : span.stop]
    return spliced


class SplicedIds(RowIds):
    """Spans of two sets of ids that are laid end to end. The ids in the spans must be distinct."""

    are_distinct = True

    def __init__(self, first: RowIds, second: RowIds, spans: Sequence[range]) -> None:
        self._sources, self._spans = (first, second), spans
        self.hashes = splice(first.hashes + second.hashes, spans)

    @cached_property
    def _packed(self) -> list[PackedIds]:  # type: ignore[override]
        """Built only if an id is shown or looked up."""
        batches = (batch for source in self._sources for batch in source.by_batch())
        rows = [row for where, ids in batches for row in zip(where.files, where.lines, ids, strict=True)]
        packed = []
        for file, same_file in groupby(splice(rows, self._spans), key=itemgetter(0)):
            _, lines, ids = zip(*same_file, strict=True)
            packed.append(PackedIds.of(Batch(file, (), lines), list(ids)))
        return packed


class IdIndex:
    """Finds rows by id, and records the ids that are missing or repeated within a part."""

    def __init__(self) -> None:
        self.positions: dict[str, dict[str, int]] = {}  # by part, then by id: the first row that has it
        self.repeats: list[tuple[int, int]] = []
        self.repeated = Faults()
        self.missing: dict[str, Faults] = {}  # by part
        self._rows = 0

    def add(self, batch: Batch, ids: list[str]) -> None:
        known, start = self.positions.setdefault(batch.file.part, {}), self._rows
        self._rows += len(ids)
        known_before = len(known)
        firsts = list(map(known.setdefault, ids, count(start)))
        if known.pop("", None) is not None:
            blank = [index for index, row_id in enumerate(ids) if not row_id]
            self.missing.setdefault(batch.file.part, Faults()).add_rows(("missing-id", "", ""), batch, blank, ids)
        if len(known) - known_before < len(ids):
            repeats = [index for index, first in enumerate(firsts) if first != start + index and ids[index]]
            self.repeats += [(start + index, firsts[index]) for index in repeats]
            self.repeated.add_rows(("repeated-id", "", ""), batch, repeats, ids)
