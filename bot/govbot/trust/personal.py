"""Scans rows for personal data. Records are searched as bytes, and only those with a candidate are parsed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from govbot.formats.batches import Batch
from govbot.formats.values import Row, as_text, canonical, scalars, shown_id
from govbot.row_engine.faults import EXAMPLES
from govbot.trust.identifiers import Candidate, candidates, is_valid
from govbot_rules.core.places import Place
from govbot_rules.facts.faults import Fault
from govbot_rules.facts.trust import PersonalKind

# One number in ten passes a card's checksum by chance, and one in a hundred an identity number's. So where this many
# in a field fail, and most do, the field holds amounts or order numbers, and a pass counts only beside a cue.
_MIN_FAILURES = 20
_CUES: dict[PersonalKind, str] = {
    "card number": r"card|kart|visa|amex|\bcc\b",
    "Turkish identity number": r"\bt\.?c\b|tckn|tcno|kimlik|identity|national|citizen",
}

_Hit = tuple[int, Place, str]  # a row's position, for sorting; its place; and its id


class PersonalData:
    """The observer that scans `fields`, or without them all text, for personal data."""

    def __init__(self, fields: Sequence[str] | None, id_fields: Sequence[str]) -> None:
        self._fields, self._id_fields = fields, id_fields
        self._certain: dict[PersonalKind, set[_Hit]] = defaultdict(set)
        # By kind and field: the numbers that may be valid by chance, and how many were invalid.
        self._doubtful: dict[tuple[PersonalKind, str], set[_Hit]] = defaultdict(set)
        self._invalid: Counter[tuple[PersonalKind, str]] = Counter()
        self._scanned = 0

    def observe(self, batch: Batch) -> None:
        batch = _rows_with_candidates(batch)
        if not batch:
            return
        ids = batch.ids(self._id_fields)
        for field, candidate in _candidates_in(batch, self._fields):
            kind, index = candidate.kind, candidate.item
            if is_valid(candidate):
                hits = self._doubtful[kind, field] if _may_be_chance(candidate, field) else self._certain[kind]
                hits.add((self._scanned + index, batch.place(index), ids[index]))
            else:
                self._invalid[kind, field] += 1
        self._scanned += len(batch)

    def faults(self) -> dict[PersonalKind, Fault]:
        """The rows that hold each kind of personal data."""
        by_kind = dict(self._certain)
        for (kind, field), hits in self._doubtful.items():
            if self._invalid[kind, field] < max(_MIN_FAILURES, 2 * len(hits)):
                by_kind[kind] = by_kind.get(kind, set()) | hits
        return {kind: _as_fault(sorted(hits)) for kind, hits in sorted(by_kind.items())}


def has_personal_data(row: Row) -> bool:
    """Whether any field or field name holds personal data. A checksum alone is enough here, since it only hides."""
    texts = [canonical(row), *(as_text(scalar).encode(errors="replace") for scalar in scalars(row))]
    return any(map(is_valid, candidates(texts)))


def _rows_with_candidates(batch: Batch) -> Batch:
    records = batch.records
    # Two kinds of record are parsed and written out first: a joined one, and one whose `\u` escapes may hide a match.
    if not isinstance(records[0], bytes):
        records = list(map(canonical, batch.table.rows))
    elif b"\\" in (content := b"".join(records)) and b"\\u" in content:
        records = list(records)
        items = [item for item, record in enumerate(records) if b"\\u" in record]
        for item, row in zip(items, batch.only(items).table.rows, strict=True):
            records[item] = canonical(row)
    return batch.only(dict.fromkeys(candidate.item for candidate in candidates(records)))


def _candidates_in(batch: Batch, fields: Sequence[str] | None) -> Iterator[tuple[str, Candidate]]:
    for field in fields or batch.table.fields:
        values = batch.values(field) if fields else batch.table.exactly(field)
        texts = [_searchable_text(value, numbers=bool(fields)).encode(errors="replace") for value in values]
        yield from ((field, candidate) for candidate in candidates(texts))


def _searchable_text(value: Any, *, numbers: bool) -> str:
    if isinstance(value, str):
        return value
    return "\n".join(as_text(scalar) for scalar in scalars(value) if numbers or isinstance(scalar, str))


def _may_be_chance(candidate: Candidate, field: str) -> bool:
    """Whether only a checksum speaks for a number: no cue is in the field's name or in the words before it."""
    context = f"{field.replace('_', ' ')} {candidate.before.decode(errors='ignore')}"
    return candidate.kind in _CUES and not re.search(_CUES[candidate.kind], context, re.IGNORECASE)


def _as_fault(rows: list[_Hit]) -> Fault:
    return Fault(len(rows), rows[0][1], tuple(_shown(row_id, place) for _, place, row_id in rows[:EXAMPLES]))


def _shown(row_id: str, place: Place) -> str:
    """The row's id, or its place if the id itself looks like personal data."""
    # The id is also searched without its letters, to find the number in `user_12345678950`.
    texts = [text.encode(errors="replace") for text in (row_id, re.sub(r"\D", " ", row_id))]
    return str(place) if any(candidates(texts)) else shown_id(row_id, place)
