"""Finds rows that share a text, and whether their labels agree."""

import re

from msgspec.structs import replace

from govbot.formats.batches import Batch
from govbot.formats.values import as_texts
from govbot.row_engine.faults import Faults
from govbot.row_engine.source import Source
from govbot.trust.classes import ClassNames
from govbot.trust.texts import normalised_fields, row_text
from govbot_rules.core.text import code, some
from govbot_rules.facts.faults import FaultKey, FaultKind
from govbot_rules.facts.trust import Overlap, Trust

_COPY: FaultKey = ("copy", "", "")
_CONFLICT: FaultKey = ("conflicting-copy", "", "")
_SPLIT_LEAK: FaultKind = "split-leak"
_TRAINING = re.compile(r"(?i)(?<![a-z])train")


class Duplicates:
    """The observer of the `text` fields. It keeps only a 64-bit hash of each text, so a million fit in memory."""

    def __init__(self, source: Source) -> None:
        self._source, self._fields = source, source.manifest.text or ()
        self._absent_fields: list[str] | None = None  # None until there is a row
        self._part_of: dict[int, str] = {}  # the part that each text is first seen in
        self._conflicting: set[int] = set()
        self._classes = {label: ClassNames() for label in source.manifest.labels}
        self._first_class: dict[str, dict[int, str]] = {label: {} for label in self._classes}  # by label, then by text
        self._faults = Faults()

    def observe(self, batch: Batch) -> None:
        unseen = dict.fromkeys(self._fields) if self._absent_fields is None else self._absent_fields
        self._absent_fields = [field for field in unseen if batch.column(field) is None]
        texts = map(row_text, normalised_fields(batch, self._fields))
        hashes = {index: hash(text) for index, text in enumerate(texts) if text}
        copies, part, from_part = [], batch.file.part, dict[str, list[int]]()
        for index, text_hash in hashes.items():
            if text_hash in self._part_of:
                copies.append(index)
                from_part.setdefault(self._part_of[text_hash], []).append(index)
            else:
                self._part_of[text_hash] = part
        conflicts = [index for label in self._classes for index in self._new_conflicts(batch, label, hashes)]
        if copies:
            ids = batch.ids(self._source.id)
            self._faults.add_rows(_COPY, batch, copies, ids)
            self._faults.add_rows(_CONFLICT, batch, conflicts, ids)
            for earlier, indices in from_part.items():
                if earlier != part and any(_TRAINING.search(name) for name in (earlier, part)):
                    self._faults.add_rows((_SPLIT_LEAK, part, earlier), batch, indices, ids)

    def _new_conflicts(self, batch: Batch, label: str, hashes: dict[int, int]) -> list[int]:
        """The rows that are the first to disagree with an earlier row of the same text."""
        classes = self._classes[label].of(as_texts(batch.values(label)), batch.place)
        first_class, conflicts = self._first_class[label], []
        for index, text_hash in hashes.items():
            answer = classes[index]
            if answer and first_class.setdefault(text_hash, answer) != answer and text_hash not in self._conflicting:
                self._conflicting.add(text_hash)
                conflicts.append(index)
        return conflicts

    def added_to(self, trust: Trust, notes: list[str]) -> Trust:
        """`trust` with the duplicates that were observed."""
        trust = replace(trust, absent_text=tuple(self._absent_fields or ()))
        copies = self._faults.get(_COPY)
        if copies and (absent := [label for label, classes in self._first_class.items() if not classes]):
            notes.append(f"No row has the label {some(map(code, absent))}, so copies were not compared on it.")
        duplicates = copies.rows if copies else 0
        overlap = Overlap(contaminated=None, near=None, duplicates=duplicates, conflicting=len(self._conflicting))
        leaks = {key[1:]: fault for key, fault in self._faults.items() if key[0] == _SPLIT_LEAK}
        return replace(trust, overlap=overlap, copies=copies, split_leaks=leaks, conflicts=self._faults.get(_CONFLICT))
