"""Looks for a dataset's texts in held-out files."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import compress

from govbot.base.errors import Unreadable
from govbot.base.progress import advance
from govbot.formats.batches import Batch
from govbot.formats.json_rows import NOT_ROWS
from govbot.formats.values import Row, has_value, scalars
from govbot.rows.source import Source
from govbot.trust.corpus import records_in
from govbot.trust.near import NearIndex
from govbot.trust.wording import whole, wording, wordings
from govbot_rules.core.places import Place

Texts = Mapping[bytes, Collection[bytes]]  # each text, with the wordings of its fields


def _is_plain_text(value: object) -> bool:
    return has_value(value) and not isinstance(value, list | dict)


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
                self._last_try(path, last)
        return self

    def _last_try(self, path: str, encoding: str) -> None:
        try:
            self._file(path, encoding)
        except Unreadable as error:
            fix = error.problem.fix.replace(NOT_ROWS, "Make each text an object.")
            raise error.with_fix(f"{fix} Or leave the file out of `held_out_from` with a `!` pattern.") from None

    def _file(self, path: str, encoding: str) -> None:
        unseen = set(self._fields)
        for batch in records_in(self._source, path, encoding):
            advance(len(batch))
            unseen = {name for name in unseen if batch.column(name) is None}
            others, indices = self._texts_in(batch)
            # A table without a header has its first record there, and a mapping may have texts as keys.
            for text in self._texts.keys() & map(wording, batch.table.fields if unseen else ()):
                if b" " in text:
                    self._note_exact(text, Place(path))
            self.compared |= bool(others)
            for at in compress(range(len(others)), map(self._texts.__contains__, others)):
                self._note_exact(others[at], batch.place(indices[at]))
            for at, number in self._index.matches(others):
                self.near.setdefault(self._numbered[number], batch.place(indices[at]))
        if unseen:
            self.unlike.append(path)

    def _texts_in(self, batch: Batch) -> tuple[list[bytes], list[int]]:
        """The texts to compare, and the record that each is in."""
        others, indices = [], []
        columns = map(batch.values, self._fields)
        other_shapes = {index for column in columns for index, own in enumerate(column) if not _is_plain_text(own)}
        for index, fields in enumerate(wordings(batch, self._fields)):
            if text := whole(fields):
                others.append(text)
                indices.append(index)
            if index in other_shapes:
                others += self._values_in(batch.table.rows[index], batch.place(index))
                indices += [index] * (len(others) - len(indices))
        return others, indices

    def _values_in(self, record: Row, place: Place) -> list[bytes]:
        """In a record of another shape, such as a chat, any value may be a row's text, or one of its fields."""
        values = list(scalars(record))
        found = list(map(wording, values))
        if texts := [text for own in found for text in self._by_longest_field.get(own, ())]:
            present = {b"", *found}
            for text in texts:
                if present.issuperset(self._texts[text]):
                    self._note_exact(text, place)
                else:
                    self.near.setdefault(text, place)
        texts = [own for own, value in zip(found, values, strict=True) if own and isinstance(value, str)]
        return texts + [
            own for value in record.values() if isinstance(value, list) and (own := wording(value)) in self._texts
        ]

    def _note_exact(self, text: bytes, place: Place) -> None:
        self.exact.setdefault(text, place)
        self.leaking.add(place.path)
