"""Looks for a dataset's texts in held-out files."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from govbot.dataset.batches import Batch
from govbot.dataset.source import Source
from govbot.dataset.trust.corpus import records_in
from govbot.dataset.trust.near import NearIndex
from govbot.dataset.trust.wording import whole, wording, wordings
from govbot.dataset.values import Row, scalars
from govbot.errors import Unreadable
from govbot.progress import advance
from govbot_rules.places import Place

Texts = Mapping[bytes, Collection[bytes]]  # each text, with the wordings of its fields


class Search:
    def __init__(self, source: Source, texts: Texts) -> None:
        self._source, self._texts, self._fields = source, texts, source.manifest.text or ()
        self._numbered = list(texts)
        self._index = NearIndex(self._numbered)
        self._by_longest_field: dict[bytes, list[bytes]] = defaultdict(list)
        for text, fields in texts.items():
            if sum(map(bool, fields)) > 1:
                self._by_longest_field[max(fields, key=len)].append(text)
        # Where each text was first found.
        self.exact: dict[bytes, Place] = {}
        self.near: dict[bytes, Place] = {}
        self.leaking: set[str] = set()  # the files that hold one exactly
        self.unlike: list[str] = []  # the files that lack one of the fields
        self.compared = False  # whether any file had any text

    def through(self, paths: Iterable[str]) -> "Search":
        # `encoding` describes the dataset's files. The corpus may share it, but UTF-8 read that way matches nothing.
        *likelier, last = dict.fromkeys(["utf-8", self._source.manifest.encoding])
        for path in paths:
            for encoding in likelier:
                with suppress(Unreadable):
                    self._file(path, encoding)
                    break
            else:
                self._file(path, last)
        return self

    def _file(self, path: str, encoding: str) -> None:
        unseen = set(self._fields)
        for batch in records_in(self._source, path, encoding):
            advance(len(batch))
            unseen = {name for name in unseen if batch.column(name) is None}
            columns = [batch.values(name) for name in self._fields]
            for index, fields in enumerate(wordings(batch, self._fields)):
                if text := whole(fields):
                    self._compare(text, batch, index)
                if not all(fields) and any(column[index] is None for column in columns):
                    self._compare_values(batch.table.rows[index], batch, index)
        if unseen:
            self.unlike.append(path)

    def _compare(self, other: bytes, batch: Batch, index: int) -> None:
        self.compared = True
        if other in self._texts:
            self._note_exact(other, batch.place(index))
        for number in self._index.matches(other):
            self.near.setdefault(self._numbered[number], batch.place(index))

    def _compare_values(self, record: Row, batch: Batch, index: int) -> None:
        """In a record of another shape, such as a chat, any value may be a row's text or one of its fields."""
        values = [(wording(own), isinstance(own, str)) for own in scalars(record)]
        found = {other for other, _ in values}
        for other in [other for other, is_text in values if other and is_text]:
            self._compare(other, batch, index)
            for text in self._by_longest_field.get(other, ()):
                if found.issuperset(filter(None, self._texts[text])):
                    self._note_exact(text, batch.place(index))
                else:
                    self.near.setdefault(text, batch.place(index))

    def _note_exact(self, text: bytes, place: Place) -> None:
        self.exact.setdefault(text, place)
        self.leaking.add(place.path)
