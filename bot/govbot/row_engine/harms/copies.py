"""Finds the added rows that equal another row in everything but the id, or but the id and a mark such as `(1)`."""

import re
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from hashlib import blake2b
from itertools import chain, compress, count, islice, repeat
from typing import Any

from govbot.formats.batches import Batch, RowRef, rebatch, rows_of
from govbot.formats.json_skim import skim
from govbot.formats.values import Row, canonical, has_value, scalars
from govbot.row_engine.count import Census
from govbot.row_engine.row_ids import repeats_in
from govbot.row_engine.source import Source
from govbot.row_engine.tags import Tag
from govbot_rules.core.text import SENTENCE_WORDS, field_key, fold_names

_Content = tuple[int, Hashable]  # a row's combination of groups, and a digest of its other fields but the id
_NO_TEXT = hash("")
_SAMPLE = 200  # rows
BY_DESIGN = 0.05  # where this share of the rows repeat a text, as in a counterfactual set, another repeat is no copy

_STOPS = " .!?…。"
# What people and programs add to tell a copy from its original: `(1)`, `#2`, `v2`, `_2`, `- copy`, `[variant b]`.
_VERSION = r"(?:copy|dup|duplicate|v|ver|version|variant|alt|rev)[ ._#-]*"
_TAG = rf"[(\[](?:#?\d{{1,3}}|(?:{_VERSION})?[a-z]|{_VERSION}\d*)[)\]]|#\d+|(?<![^\W_])(?:{_VERSION}\d+|copy|dup)\b"
_SUFFIX = re.compile(rf"(?:{_TAG}|(?:(?<=_)|(?<=\D[ -]))\d{{1,3}})$")
_PREFIX = re.compile(rf"(?:copy of |{_TAG}|\d{{1,3}}[.)] )[ :_-]*")
_LONGEST_MARK = 20  # characters
_MOST_MARKS = 3  # on one text
_MOST_ORIGINALS = 16  # that are tried for one row


class CopyFinder:
    """Keeps a hash of one text field of each head row, so that rows are read again only where one may be a copy."""

    def __init__(self, census: Census) -> None:
        self._census = census
        self._field: str | None = None
        self._hashes = array("q")  # one for each row of the head, in order
        self._tags: list[tuple[Tag, ...]] = []  # of each combination
        self._numbers: dict[int, int] = {}
        self._first_with: dict[frozenset[tuple[str, ...]], int] = {}

    def observe(self, batch: Batch) -> None:
        """Hashes a batch of the head. The census must have seen it first."""
        if not self._hashes:
            self._field = self._most_varied_text(batch)
        self._hashes.fromlist(self._hashes_of(batch))

    def _most_varied_text(self, batch: Batch) -> str | None:
        """The text field, other than the id, with the most distinct values in the batch's first rows."""
        ids = set(map(field_key, self._census.id))
        variety = {
            name: len({value for value in column[:_SAMPLE] if type(value) is str})
            for name in sorted(batch.table.fields)
            if field_key(name) not in ids and isinstance((column := batch.table.exactly(name))[0], str)
        }
        return max(variety, key=variety.__getitem__, default=None)

    def _hashes_of(self, batch: Batch) -> list[int]:
        return list(map(hash, self._texts_of(batch)))

    def _texts_of(self, batch: Batch) -> list[str]:
        column = batch.values(self._field) if self._field else [""] * len(batch)
        return [_plain(value) if type(value) is str else "" for value in column]

    def copies(
        self, head: Source, added: Sequence[RowRef], removed: Sequence[RowRef], ignored: Collection[str] = ()
    ) -> list[RowRef]:
        """The added rows that raise the number of equal rows above the base's. A row with a new id is no copy.

        The `ignored` fields tell no rows apart.
        """
        keys = self._keys(added)
        positions = self._positions(set(keys))
        rows_with_key = Counter(map(self._key_at, positions))
        suspects = [ref for ref, key in zip(added, keys, strict=True) if rows_with_key[key] > 1]
        if not suspects:
            return []
        contents = self._contents(suspects, ignored)
        if len(positions) == len(added):  # only added rows are alike
            in_head = Counter(contents)
        else:
            shared = [position for position in positions if rows_with_key[self._key_at(position)] > 1]
            in_head = Counter(self._contents_at(head, shared, ignored))
        in_base = in_head - Counter(contents) + Counter(self._contents(removed, ignored))
        surplus = {content: n - max(in_base[content], 1) for content, n in in_head.items() if content}
        copies = []
        for ref, content in zip(reversed(suspects), reversed(contents), strict=True):
            if content and surplus.get(content, 0) > 0:
                surplus[content] -= 1
                copies.append(ref)
        return copies[::-1]

    def relabelled_copies(self, head: Source, added: Sequence[RowRef], labels: Collection[str]) -> list[RowRef]:
        """The added rows that equal one of the base's in all but the id, the groups and the `labels`."""
        hashes = self._hashes_for(added)
        fresh = Counter(hashes)
        positions = list(compress(count(), map(fresh.__contains__, self._hashes))) if fresh else []
        if len(positions) == len(added):
            return []
        kept = Counter(map(self._hashes.__getitem__, positions)) - fresh
        kept_repeats = sum(value not in fresh for value in repeats_in(self._hashes)) + kept.total() - len(kept)
        if kept_repeats >= BY_DESIGN * (len(self._hashes) - len(added)):
            return []
        suspects = [ref for ref, value in zip(added, hashes, strict=True) if value in kept]
        alike = self._contents_at(head, [at for at in positions if self._hashes[at] in kept], labels)
        contents, in_head = (
            [found and found[1] for found in rows] for rows in (self._contents(suspects, labels), alike)
        )
        originals = Counter(in_head) - Counter(contents)
        return [ref for ref, content in zip(suspects, contents, strict=True) if content and content in originals]

    def marked_copies(
        self,
        head: Source,
        added: Sequence[RowRef],
        removed: Sequence[RowRef],
        ignored: Collection[str],
        *,
        regrouped: bool,
    ) -> list[RowRef]:
        """The added rows that equal another row once a mark is taken off their texts; if `regrouped`, in any group.

        The text without the mark must be a row's, so `Ticket #17` is no copy of `Ticket #16`.
        """
        texts = (text for batch in rebatch(added) for text in self._texts_of(skim(batch)))
        hashes = [(hash(text), *map(hash, _unmarked(text))) for text in texts]
        wanted = set(chain(*hashes))
        rows_with = Counter(filter(wanted.__contains__, self._hashes) if wanted else ())
        suspects = {
            ref: found for ref, found in zip(added, hashes, strict=True) if sum(map(rows_with.__getitem__, found)) > 1
        }
        refs, skipped = list(suspects), self._skipped(ignored)
        originals = {
            ref: [
                (group, self._digest(original))
                for original in islice(_originals(_without(row, skipped)), _MOST_ORIGINALS)
            ]
            for ref, group, row in zip(refs, self._groups_of(refs), rows_of(rebatch(refs)), strict=True)
        }
        if not (refs := [ref for ref in refs if originals[ref]]):
            return []
        wanted = {value for ref in refs for value in suspects[ref]}
        positions = list(compress(count(), map(wanted.__contains__, self._hashes)))

        def key(content: _Content | None) -> Hashable:
            return content[1] if content and regrouped else content

        in_head = set(map(key, self._contents_at(head, positions, ignored)))
        in_base = set(map(key, self._contents(removed, ignored)))  # such a row only has a new id
        return [
            ref
            for ref, content in zip(refs, self._contents(refs, ignored), strict=True)
            if key(content) not in in_base and not in_head.isdisjoint(map(key, originals[ref]))
        ]

    def _keys(self, refs: Sequence[RowRef]) -> list[tuple[int, int]]:
        """Each row's hash and combination of groups. Only rows with equal keys can be copies."""
        return list(zip(self._hashes_for(refs), self._groups_of(refs), strict=True))

    def _hashes_for(self, refs: Sequence[RowRef]) -> list[int]:
        return [value for batch in rebatch(refs) for value in self._hashes_of(skim(batch))]

    def _key_at(self, position: int) -> tuple[int, int]:
        return self._hashes[position], self._unordered(self._census.combination_of[position])

    def _groups_of(self, refs: Sequence[RowRef]) -> list[int]:
        return list(map(self._unordered, self._census.combinations_of(refs)))

    def _unordered(self, combination: int) -> int:
        """One number for all the combinations that have the same groups, in whatever order and letter case."""
        if combination not in self._numbers:
            if combination >= len(self._tags):
                self._tags = list(self._census.combinations.numbers)
            groups = frozenset(fold_names(*tag) for tag in self._tags[combination])
            self._numbers[combination] = self._first_with.setdefault(groups, combination)
        return self._numbers[combination]

    def _positions(self, keys: set[tuple[int, int]]) -> list[int]:
        """The positions in the head of the rows that have one of these keys."""
        hashes = {value for value, _ in keys}
        alike = compress(count(), map(hashes.__contains__, self._hashes)) if keys else ()
        return [position for position in alike if self._key_at(position) in keys]

    def _contents(self, refs: Sequence[RowRef], ignored: Collection[str]) -> list[_Content | None]:
        """What each row is compared by. None for a row that holds nothing but an id and groups."""
        skipped = self._skipped(ignored)
        rests = (_without(row, skipped) for row in rows_of(rebatch(refs)))
        return [
            (combination, self._digest(rest)) if any(map(has_value, scalars(rest))) else None
            for combination, rest in zip(self._groups_of(refs), rests, strict=True)
        ]

    def _contents_at(self, head: Source, positions: Sequence[int], ignored: Collection[str]) -> list[_Content | None]:
        """`_contents` of the head's rows at these positions, which are read again unless their hashed text is all."""
        skipped, keys = self._skipped(ignored), list(map(self._key_at, positions))
        compared = {name for name in self._census.all_fields if field_key(name) not in skipped}
        if compared == {self._field} and all(text != _NO_TEXT for text, _ in keys):
            return [(combination, text) for text, combination in keys]
        return [content for refs in _rows_at(head, positions) for content in self._contents(refs, ignored)]

    def _skipped(self, ignored: Collection[str]) -> frozenset[str]:
        return frozenset(map(field_key, (*self._census.id, *self._census.combinations.fields, *ignored)))

    def _digest(self, row: Row) -> Hashable:
        if row.keys() == {self._field} and type(text := row[self._field or ""]) is str:
            return hash(text)
        return blake2b(canonical(row), digest_size=16).digest()


def _without(row: Row, fields: frozenset[str]) -> Row:
    """The row without its blank values and these fields, which may be dotted paths. Its texts are `_plain`."""
    rest = {}
    for name, value in row.items():
        key = field_key(name)
        if isinstance(value, dict) and (inner := [path for path in fields if path.startswith(f"{key}.")]):
            value = _without(value, frozenset(path.removeprefix(f"{key}.") for path in inner))
        if key not in fields and has_value(value):
            rest[name] = _with_texts(value, lambda text: _plain(text) or text.strip())
    return rest


def _plain(text: str) -> str:
    """The text without its letter case, the spaces around it and its closing punctuation."""
    return text.lower().strip().rstrip(_STOPS)


def _unmarked(text: str) -> list[str]:
    """What is left of a plain text as each mark of a copy is taken off. A short name keeps its number: `Apollo 11`."""
    found: list[str] = []
    while len(found) < _MOST_MARKS:
        suffix = _SUFFIX.search(text, max(len(text) - _LONGEST_MARK, 0))
        if suffix and not (
            suffix[0].isdigit() and text[suffix.start() - 1] == " " and text.count(" ") < SENTENCE_WORDS
        ):
            text = text[: suffix.start()].rstrip(f"{_STOPS}_-")
        elif prefix := _PREFIX.match(text):
            text = text[prefix.end() :]
        else:
            break
        found.append(text)
    return list(filter(None, found))


def _originals(row: Row) -> Iterator[Row]:
    """The rows that this one may be a marked copy of: it without a mark on all its texts, or without those on one."""
    marked = {text: found for text in scalars(row) if type(text) is str and (found := _unmarked(text))}
    at_once = [{text: found[0] for text, found in marked.items()}] if len(marked) > 1 else []
    for new in chain(at_once, ({text: original} for text, found in marked.items() for original in found)):
        yield _with_texts(row, lambda text: new.get(text, text))  # noqa: B023


def _with_texts(value: Any, rewritten: Callable[[str], str]) -> Any:
    """The value with each text in it rewritten, at any depth."""
    if isinstance(value, dict):
        return dict(zip(value, map(_with_texts, value.values(), repeat(rewritten)), strict=True))
    if isinstance(value, list):
        return list(map(_with_texts, value, repeat(rewritten)))
    return rewritten(value) if isinstance(value, str) else value


def _rows_at(source: Source, positions: Sequence[int]) -> Iterator[list[RowRef]]:
    """The records at these ascending positions, a batch at a time. No other record is parsed."""
    start = 0
    for batch in source.batches(parsed=False):
        here = positions[bisect_left(positions, start) : bisect_left(positions, start + len(batch))]
        indices = [position - start for position in here]
        yield [RowRef(batch.file, batch.lines[index], batch.records[index]) for index in indices]
        start += len(batch)
        if start > positions[-1]:
            return
