"""Rows that share a text, and whether their labels agree."""

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.rows.count import Census
from govbot.rows.faults import Faults
from govbot.rows.source import Source
from govbot.trust.classes import Classes
from govbot.trust.wording import whole, wordings
from govbot_rules.core.filenames import MANIFEST_FILE
from govbot_rules.core.text import code, some
from govbot_rules.facts.dataset import FaultKey
from govbot_rules.facts.trust import Overlap, Trust

_COPY: FaultKey = ("copy", "", "")
_CONFLICT: FaultKey = ("conflicting-copy", "", "")


def with_duplicates(trust: Trust, source: Source, census: Census, notes: list[str]) -> Trust:
    fields, labels = source.manifest.text or (), source.manifest.labels
    # Texts are known by their 64-bit hashes, so that a million long ones fit in memory.
    seen, conflicting, faults = set[int](), set[int](), Faults()
    classes = {name: Classes() for name in labels}
    first_labels: dict[str, dict[int, str]] = {name: {} for name in labels}
    unseen = dict.fromkeys(fields)
    for batch in source.batches():
        unseen = {name: None for name in unseen if batch.column(name) is None}
        keys = {index: hash(text) for index, text in enumerate(map(whole, wordings(batch, fields))) if text}
        copies, conflicts = [], []
        for index, key in keys.items():
            if key in seen:
                copies.append(index)
            seen.add(key)
        for name, first in first_labels.items():
            answers = classes[name].of(batch, name) or ()
            for index, key in keys.items() if answers else ():
                if (own := answers[index]) and first.setdefault(key, own) != own and key not in conflicting:
                    conflicting.add(key)
                    conflicts.append(index)
        if copies:
            ids = batch.ids(census.id)
            faults.add_rows(_COPY, batch, copies, ids)
            faults.add_rows(_CONFLICT, batch, conflicts, ids)
    if unseen and census.rows.total():
        message = f"`text` names {some(map(code, unseen))}, which no row has."
        raise Unreadable(message, "Name the fields that hold the rows' text.", source.path(MANIFEST_FILE))
    repeated = faults.get(_COPY)
    if repeated and (absent := [name for name, first in first_labels.items() if not first]):
        notes.append(f"No row has the label {some(map(code, absent))}, so copies were not compared on it.")
    duplicates = repeated.rows if repeated else 0
    overlap = Overlap(contaminated=None, near=None, duplicates=duplicates, conflicting=len(conflicting))
    return replace(trust, overlap=overlap, copies=repeated, conflicts=faults.get(_CONFLICT))
