"""Finds rows that share a text, and whether their labels agree."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress, count

from msgspec.structs import replace

from govbot.base.parallel import SharedMap
from govbot.formats.batches import Batch
from govbot.formats.values import as_texts
from govbot.row_engine.faults import Faults
from govbot.row_engine.names import purpose_of
from govbot.row_engine.row_ids import RowIds, repeats_in
from govbot.row_engine.source import Source
from govbot.trust.classes import ClassNames
from govbot.trust.texts import normalise_all, row_text, whole_texts
from govbot_rules.core.text import code, some
from govbot_rules.facts.faults import FaultKey, FaultKind
from govbot_rules.facts.trust import Overlap, Trust

_COPY: FaultKey = ("copy", "", "")
_CONFLICT: FaultKey = ("conflicting-copy", "", "")
_SPLIT_LEAK: FaultKind = "split-leak"
_NO_TEXT = hash(b"")

Holders = Counter[tuple[int, str]]  # rows, by the hash of their text and by their part


class Duplicates:
    """The observer of the `text` fields. It keeps only a 64-bit hash of each text, so a million fit in memory."""

    def __init__(self, source: Source) -> None:
        self._fields = source.manifest.text or ()
        self._absent_fields: list[str] | None = None  # None until there is a row
        self._hashes = SharedMap(_hashes_of)  # by batch
        self._names = {label: ClassNames() for label in source.manifest.labels}
        self._classes: dict[str, list[list[str]]] = {label: [] for label in self._names}  # by label, then by batch

    def observe(self, batch: Batch) -> None:
        unseen = dict.fromkeys(self._fields) if self._absent_fields is None else self._absent_fields
        self._absent_fields = [field for field in unseen if batch.column(field) is None]
        self._hashes.add([whole_texts(batch.values(field)) for field in self._fields])
        for label, names in self._names.items():
            self._classes[label].append(names.of(as_texts(batch.values(label)), batch.place))

    def holders(self, ids: RowIds, texts: set[int]) -> Holders:
        """The observed rows that have one of these texts."""
        batches = zip(ids.places, self._hashes.results(), strict=True)
        return Counter(
            (text, batch.file.part) for batch, found in batches for text in filter(texts.__contains__, found)
        )

    def added_to(self, trust: Trust, ids: RowIds, notes: list[str]) -> Trust:
        """`trust` with the duplicates that were observed. `ids` are those of the same pass."""
        hashes, copies = self._hashes.results(), _Copies()
        repeated = set(repeats_in(array("q", b"".join(hashes)))) - {_NO_TEXT}
        for (batch, row_ids), texts, *classes in zip(ids.by_batch(), hashes, *self._classes.values(), strict=True):
            if indices := list(compress(count(), map(repeated.__contains__, texts))):
                copies.add(batch, row_ids, {index: texts[index] for index in indices}, classes)
        found = copies.faults.get(_COPY)
        unlabelled = [
            label
            for label, classes in self._classes.items()
            if not any(compress(chain(*classes), map(_NO_TEXT.__ne__, chain(*hashes))))
        ]
        if found and unlabelled:
            notes.append(f"No row has the label {some(map(code, unlabelled))}, so copies were not compared on it.")
        duplicates = found.rows if found else 0
        return replace(
            trust,
            absent_text=tuple(self._absent_fields or ()),
            overlap=Overlap(contaminated=None, near=None, duplicates=duplicates, conflicting=len(copies.conflicting)),
            copies=found,
            split_leaks={key[1:]: fault for key, fault in copies.faults.items() if key[0] == _SPLIT_LEAK},
            conflicts=copies.faults.get(_CONFLICT),
        )


def _hashes_of(columns: list[list[str]]) -> "array[int]":
    """The hash of each row's normalised text. A forked process hashes as its parent does."""
    return array("q", map(hash, map(row_text, zip(*map(normalise_all, columns), strict=True))))


class _Copies:
    """The faults of the rows whose text repeats, which are added in order."""

    def __init__(self) -> None:
        self.faults = Faults()
        self.conflicting: set[int] = set()
        self._part_of: dict[int, str] = {}  # the part that each text is first seen in
        self._first_class: dict[tuple[int, int], str] = {}  # by the label's number and the text

    def add(self, batch: Batch, ids: list[str], texts: dict[int, int], classes: Sequence[list[str]]) -> None:
        """Adds the batch's rows that have `texts`, by their index. `classes` has a column for each label."""
        copies, part, from_part = [], batch.file.part, dict[str, list[int]]()
        for index, text in texts.items():
            if text in self._part_of:
                copies.append(index)
                from_part.setdefault(self._part_of[text], []).append(index)
            else:
                self._part_of[text] = part
        self.faults.add_rows(_COPY, batch, copies, ids)
        self.faults.add_rows(_CONFLICT, batch, list(self._new_conflicts(texts, classes)), ids)
        for earlier, indices in from_part.items():
            if earlier != part and any("train" in purpose_of(name) for name in (earlier, part)):
                self.faults.add_rows((_SPLIT_LEAK, part, earlier), batch, indices, ids)

    def _new_conflicts(self, texts: dict[int, int], classes: Sequence[list[str]]) -> Iterator[int]:
        """The rows that are the first to disagree with an earlier row of the same text."""
        for label, answers in enumerate(classes):
            for index, text in texts.items():
                answer = answers[index]
                differs = answer and self._first_class.setdefault((label, text), answer) != answer
                if differs and text not in self.conflicting:
                    self.conflicting.add(text)
                    yield index
