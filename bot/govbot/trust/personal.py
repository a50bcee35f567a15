"""Scans rows for personal data. Records are searched as bytes, and only those with a candidate are parsed."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from govbot.formats.batches import Batch
from govbot.formats.values import as_text, canonical, scalars, shown_id
from govbot.rows.faults import EXAMPLES
from govbot.trust.identifiers import Candidate, candidates, is_valid
from govbot_rules.core.places import Place
from govbot_rules.facts.dataset import Fault
from govbot_rules.facts.trust import PersonalKind

# One number in ten passes a card's checksum by chance, and one in a hundred an identity number's. So where this many
# in a field fail, and most do, the field holds amounts or order numbers, and a pass counts only beside a cue.
_FAILURES = 20
_CUES: dict[PersonalKind, str] = {
    "card number": r"card|kart|visa|amex|\bcc\b",
    "Turkish identity number": r"\bt\.?c\b|tckn|tcno|kimlik|identity|national|citizen",
}

_Found = tuple[int, Place, str]  # a row's place among those scanned, its place in its file, and its id


def personal_data(
    batches: Iterable[Batch], fields: Sequence[str] | None, id_fields: Sequence[str]
) -> dict[PersonalKind, Fault]:
    """`fields` are those to scan; without them, all text is."""
    sure: dict[PersonalKind, set[_Found]] = defaultdict(set)
    unsure: dict[tuple[PersonalKind, str], set[_Found]] = defaultdict(set)
    failed: Counter[tuple[PersonalKind, str]] = Counter()
    scanned = 0
    for batch in filter(None, map(_suspects, batches)):
        ids = batch.ids(id_fields)
        for field, found in _candidates_in(batch, fields):
            if is_valid(found):
                rows = unsure[found.kind, field] if _may_be_chance(found, field) else sure[found.kind]
                rows.add((scanned + found.item, batch.place(found.item), ids[found.item]))
            else:
                failed[found.kind, field] += 1
        scanned += len(batch)
    for (kind, field), rows in unsure.items():
        if failed[kind, field] < max(_FAILURES, 2 * len(rows)):
            sure[kind] |= rows
    return {kind: _fault(sorted(rows)) for kind, rows in sorted(sure.items())}


def _suspects(batch: Batch) -> Batch:
    records = batch.records
    # A joined record is a pair, and an escape can spell any character.
    if not isinstance(records[0], bytes):
        records = list(map(canonical, batch.table.rows))
    elif b"\\" in (content := b"".join(records)) and b"\\u" in content:
        records = list(records)
        items = [item for item, record in enumerate(records) if b"\\u" in record]
        for item, row in zip(items, _only(batch, items).table.rows, strict=True):
            records[item] = canonical(row)
    return _only(batch, dict.fromkeys(found.item for found in candidates(records)))


def _only(batch: Batch, items: Collection[int]) -> Batch:
    return Batch(batch.file, [batch.records[item] for item in items], [batch.lines[item] for item in items])


def _candidates_in(batch: Batch, fields: Sequence[str] | None) -> Iterator[tuple[str, Candidate]]:
    for field in fields or batch.table.fields:
        values = batch.values(field) if fields else batch.table.exactly(field)
        for found in candidates([_text(value, numbers=bool(fields)).encode(errors="replace") for value in values]):
            yield field, found


def _text(value: Any, *, numbers: bool) -> str:
    if isinstance(value, str):
        return value
    return "\n".join(as_text(own) for own in scalars(value) if numbers or isinstance(own, str))


def _may_be_chance(found: Candidate, field: str) -> bool:
    context = f"{field.replace('_', ' ')} {found.before.decode(errors='ignore')}"
    return found.kind in _CUES and not re.search(_CUES[found.kind], context, re.IGNORECASE)


def _fault(rows: list[_Found]) -> Fault:
    return Fault(len(rows), rows[0][1], tuple(_shown(row_id, place) for _, place, row_id in rows[:EXAMPLES]))


def _shown(row_id: str, place: Place) -> str:
    """The id may be the very number that was found."""
    # Without letters, so that it is also found in `user_12345678950`.
    texts = [own.encode(errors="replace") for own in (row_id, re.sub(r"\D", " ", row_id))]
    return str(place) if any(candidates(texts)) else shown_id(row_id, place)
