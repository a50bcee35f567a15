"""Looks for a dataset's texts in held-out files, for exact and for near matches."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import compress

from govbot.base.errors import NotAnObject, Unreadable
from govbot.base.progress import advance
from govbot.formats.batches import Batch
from govbot.formats.values import Row, has_value, scalars
from govbot.row_engine.source import Source
from govbot.trust.corpus import held_out_records
from govbot.trust.near import NearIndex
from govbot.trust.texts import SHORTEST_ASKED, normalise, normalised_fields, row_text
from govbot_rules.core.places import Place


def _is_plain_text(value: object) -> bool:
    return has_value(value) and not isinstance(value, list | dict)


class CorpusSearch:
    """A search for `texts`, which maps each row's normalised text to its normalised fields.

    A chat is a near match too where only what its user `asked` is found.
    """

    def __init__(self, source: Source, texts: Mapping[bytes, Collection[bytes]], asked: Mapping[bytes, bytes]) -> None:
        self._source, self._texts, self._fields = source, texts, source.manifest.text or ()
        chats = [
            text for text in texts if asked.get(text, text) != text and asked[text].count(b" ") >= SHORTEST_ASKED - 1
        ]
        self._numbered = [*texts, *chats]
        self._index = NearIndex([*texts, *map(asked.__getitem__, chats)])
        self._by_longest_field: dict[bytes, list[bytes]] = defaultdict(list)  # only the texts of several fields
        for text, fields in texts.items():
            if sum(map(bool, fields)) > 1:
                self._by_longest_field[max(fields, key=len)].append(text)
        # Where each text was first found.
        self.exact: dict[bytes, Place] = {}
        self.near: dict[bytes, Place] = {}
        self.files_with_leaks: set[str] = set()  # exact ones
        self.files_without_fields: list[str] = []  # those that lack a field of `text`
        self.found_any_text = False

    def search_file(self, path: str) -> None:
        # `encoding` describes the dataset's files. The corpus may share it, but UTF-8 read that way matches nothing.
        encoding = self._source.manifest.encoding
        if encoding != "utf-8":
            with suppress(Unreadable):
                return self._search_as(path, "utf-8")
        try:
            return self._search_as(path, encoding)
        except Unreadable as error:
            fix = "Make each text an object." if isinstance(error, NotAnObject) else error.problem.fix
            raise error.with_fix(f"{fix} Or leave the file out of `held_out_from` with a `!` pattern.") from None

    def _search_as(self, path: str, encoding: str) -> None:
        absent_fields = set(self._fields)
        for batch in held_out_records(self._source, path, encoding):
            advance(len(batch))
            absent_fields = {name for name in absent_fields if batch.column(name) is None}
            candidates, indices = self._candidates_in(batch)
            # A table without a header has its first record there, and a mapping may have texts as keys.
            for text in self._texts.keys() & map(normalise, batch.table.fields if absent_fields else ()):
                if b" " in text:
                    self._record_exact(text, Place(path))
            self.found_any_text |= bool(candidates)
            for at in compress(range(len(candidates)), map(self._texts.__contains__, candidates)):
                self._record_exact(candidates[at], batch.place(indices[at]))
            for at, number in self._index.matches(candidates):
                self.near.setdefault(self._numbered[number], batch.place(indices[at]))
        if absent_fields:
            self.files_without_fields.append(path)

    def _candidates_in(self, batch: Batch) -> tuple[list[bytes], list[int]]:
        """The texts to compare with the rows', and the index of the record that each is in."""
        candidates, indices = [], []
        columns = map(batch.values, self._fields)
        other_shape = {index for column in columns for index, value in enumerate(column) if not _is_plain_text(value)}
        for index, fields in enumerate(normalised_fields(batch, self._fields)):
            if text := row_text(fields):
                candidates.append(text)
                indices.append(index)
            if index in other_shape:
                candidates += self._search_values(batch.table.rows[index], batch.place(index))
                indices += [index] * (len(candidates) - len(indices))
        return candidates, indices

    def _search_values(self, record: Row, place: Place) -> list[bytes]:
        """The candidates in a record of another shape, such as a chat, where any value may be a row's text.

        A text of several fields is matched here: exactly if the record has all of them, nearly if it has the longest.
        """
        values = list(scalars(record))
        normalised = list(map(normalise, values))
        if texts := [text for field in normalised for text in self._by_longest_field.get(field, ())]:
            present = {b"", *normalised}
            for text in texts:
                if present.issuperset(self._texts[text]):
                    self._record_exact(text, place)
                else:
                    self.near.setdefault(text, place)
        strings = [text for text, value in zip(normalised, values, strict=True) if text and isinstance(value, str)]
        whole_lists = (normalise(value) for value in record.values() if isinstance(value, list))
        return strings + [text for text in whole_lists if text in self._texts]

    def _record_exact(self, text: bytes, place: Place) -> None:
        self.exact.setdefault(text, place)
        self.files_with_leaks.add(place.path)
