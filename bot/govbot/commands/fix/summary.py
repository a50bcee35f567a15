"""A changelog entry's summary of the diff: counts and names, never a row.

Its wording is closed, so `fix` knows its own summary from a person's without leaving a mark in the card.
Cards keep these words, so a wording may be added here but never changed.
"""

import re
from collections.abc import Iterable, Iterator

from govbot_rules.case import Case
from govbot_rules.core.text import code

# In English, then in Turkish. A count stands before the first three, and names may follow any.
_WORDS = {
    "added": ("added", "eklendi"),
    "removed": ("removed", "silindi"),
    "modified": ("edited", "düzenlendi"),
    "first": ("first version", "ilk sürüm"),
    "base-unreadable": ("unreadable data repaired", "okunamayan veri onarıldı"),
    "fields-added": ("new field", "yeni alan"),
    "fields-removed": ("field dropped", "alan kaldırıldı"),
    "field-type-changed": ("type changed", "tür değişti"),
    "required-field-added": ("now required", "artık zorunlu"),
    "required-field-removed": ("required field dropped", "zorunlu alan kaldırıldı"),
    "part-added": ("new part", "yeni bölüm"),
    "part-removed": ("part dropped", "bölüm kaldırıldı"),
    "axis-added": ("new axis", "yeni eksen"),
    "axis-removed": ("axis dropped", "eksen kaldırıldı"),
    "group-added": ("new group", "yeni grup"),
    "group-removed": ("group emptied", "grup boşaldı"),
    "group-lost": ("group lost", "grup kaybedildi"),
    "many-labels-changed": ("labels changed", "etiketler değişti"),
    "id-changed": ("id changed", "kimlik alanı değişti"),
    "manifest-added": ("manifest added", "manifest eklendi"),
    "manifest-changed": ("manifest changed", "manifest değişti"),
    "unread-data-changed": ("unread data changed", "okunmayan veri değişti"),
    "assets-removed": ("file removed", "dosya silindi"),
    "other-file-changed": ("file changed", "dosya değişti"),
    "nothing": ("none changed", "değişiklik yok"),
}
_NAMED = 4
_SPAN = r"`[^`]*`"
_NAME = rf"(?:{_SPAN}|…)"
_CLAUSE = (
    rf"(?:\d+ )?(?:{'|'.join(wording for both in _WORDS.values() for wording in both)})(?: \({_NAME}(?:, {_NAME})*\))?"
)
_UNCOUNTED = "Rows not counted", "Satırlar sayılmadı"
_SIZE = rf"(?:(?:\d+ → )?\d+ (?:rows?|satır)|{'|'.join(_UNCOUNTED)})"
OWN_SUMMARY = re.compile(rf"(?<![\w→] )(?<!\w){_SIZE}: {_CLAUSE}(?:; {_CLAUSE})*\.(?!\S)")


def summary_of(case: Case, language: str) -> str:
    assert case.profile
    rows, before, turkish = case.profile.rows, case.base_profile, language == "tr"
    if case.facts.base and case.facts.base.is_unread:
        before = None
    size = f"{before.rows} → {rows}" if before and before.rows != rows else str(rows)
    clauses = [
        f"{f'{n} ' if n else ''}{_WORDS[key][turkish]}{_names(names)}"
        for key, n, names in [*_changes(case)] or [("nothing", 0, ())]
    ]
    if case.facts.head and case.facts.head.is_unread:
        return f"{_UNCOUNTED[turkish]}: {'; '.join(clauses)}."
    return f"{size} {'satır' if turkish else 'row' if size == '1' else 'rows'}: {'; '.join(clauses)}."


def _changes(case: Case) -> Iterator[tuple[str, int, Iterable[str]]]:
    diff, told = case.facts.diff, set[str]()
    if not (case.base_card and case.base_card.version):
        yield "first", 0, ()
    if diff:
        for key in "added", "removed", "modified":
            if n := getattr(diff, key):
                yield key, n, [name for part in diff.parts for name in part.fields_modified if key == "modified"]
        for key in "added", "removed":
            if names := [name for part in diff.parts for name in getattr(part, f"fields_{key}")]:
                told.update(names)
                yield f"fields-{key}", 0, names
    elif case.facts.rows_removed:
        yield "removed", case.facts.rows_removed, ()
    for reason in case.bump.reasons:
        if reason.kind == "manifest-changed":
            if case.facts.base and case.facts.base.has_manifest:
                yield reason.kind, 0, [change.key for change in case.facts.manifest_changes]
            else:
                yield "manifest-added", 0, ()
        elif reason.kind in ("required-field-added", "required-field-removed"):
            if names := [name for name in reason.names if name not in told]:
                yield reason.kind, 0, names
        elif reason.kind == "group-lost":
            told.update(reason.names)
            yield reason.kind, 0, reason.names
        elif reason.kind == "group-removed" and told.issuperset(reason.names):
            continue
        elif reason.kind in _WORDS:
            yield reason.kind, 0, reason.names


def _names(names: Iterable[str]) -> str:
    # A name such as "Reason: x" or "#12" must not pass for a deletion's reason or a link.
    shown = list(dict.fromkeys("…" if re.search("[:#…]", name) else code(name) for name in names))
    return f" ({', '.join(shown[:_NAMED] + ['…'] * (len(shown) > _NAMED))})" if shown else ""
