"""The summary that `fix` writes in a changelog entry, such as "200 → 199 rows: 1 removed." It never quotes a row.

Summaries use a fixed set of phrases, so `fix` can tell one that it wrote from a person's. Existing cards hold these
phrases, so one may be added here but never changed.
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
    "part-renamed": ("part renamed", "bölüm yeniden adlandırıldı"),
    "part-removed": ("part dropped", "bölüm kaldırıldı"),
    "axis-added": ("new axis", "yeni eksen"),
    "axis-removed": ("axis dropped", "eksen kaldırıldı"),
    "group-added": ("new group", "yeni grup"),
    "group-removed": ("group emptied", "grup boşaldı"),
    "group-lost": ("group lost", "grup kaybedildi"),
    "many-labels-changed": ("labels changed", "etiketler değişti"),
    "content-removed": ("content removed", "içerik silindi"),
    "values-damaged": ("values garbled or moved", "değerler bozuldu veya kaydı"),
    "id-changed": ("id changed", "kimlik alanı değişti"),
    "manifest-added": ("manifest added", "manifest eklendi"),
    "manifest-changed": ("manifest changed", "manifest değişti"),
    "unread-data-changed": ("unread data changed", "okunmayan veri değişti"),
    "assets-removed": ("file removed", "dosya silindi"),
    "other-file-changed": ("file changed", "dosya değişti"),
    "nothing": ("none changed", "değişiklik yok"),
}
_MAX_NAMES = 4
_SPAN = r"`[^`]*`"
_NAME = rf"(?:{_SPAN}|…)"
_PHRASE = "|".join(phrase for translations in _WORDS.values() for phrase in translations)
_CLAUSE = rf"(?:\d+ )?(?:{_PHRASE})(?: \({_NAME}(?:, {_NAME})*\))?"
_UNCOUNTED = "Rows not counted", "Satırlar sayılmadı"
_SIZE = rf"(?:(?:\d+ → )?\d+ (?:rows?|satır)|{'|'.join(_UNCOUNTED)})"
GENERATED_SUMMARY = re.compile(rf"(?<![\w→] )(?<!\w){_SIZE}: {_CLAUSE}(?:; {_CLAUSE})*\.(?!\S)")


def summary_of(case: Case, language: str) -> str:
    """One sentence with the number of rows and what changed, in English or Turkish."""
    assert case.profile
    rows, before, turkish = case.profile.rows, case.base_profile, language == "tr"
    if case.facts.base and case.facts.base.is_unread:
        before = None
    size = f"{before.rows} → {rows}" if before and before.rows != rows else str(rows)
    changes = list(_changes(case)) or [("nothing", 0, ())]
    clauses = [f"{n or ''} {_WORDS[key][turkish]}{_name_list(names)}".lstrip() for key, n, names in changes]
    if case.facts.head and case.facts.head.is_unread:
        return f"{_UNCOUNTED[turkish]}: {'; '.join(clauses)}."
    return f"{size} {'satır' if turkish else 'row' if size == '1' else 'rows'}: {'; '.join(clauses)}."


def _changes(case: Case) -> Iterator[tuple[str, int, Iterable[str]]]:
    """Each change as a key of `_WORDS`, a count of rows (0 for none), and the names that it concerns."""
    diff, mentioned = case.facts.diff, set[str]()
    if not (case.base_card and case.base_card.baseline):
        yield "first", 0, ()
    if diff:
        for key in "added", "removed", "modified":
            if n := getattr(diff, key):
                yield key, n, [name for part in diff.parts for name in part.fields_modified if key == "modified"]
        for key in "added", "removed":
            if names := [name for part in diff.parts for name in getattr(part, f"fields_{key}")]:
                mentioned.update(names)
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
            if names := [name for name in reason.names if name not in mentioned]:
                yield reason.kind, 0, names
        elif reason.kind == "group-lost":
            mentioned.update(reason.names)
            yield reason.kind, 0, reason.names
        elif reason.kind == "group-removed" and mentioned.issuperset(reason.names):
            continue
        elif reason.kind in _WORDS:
            yield reason.kind, 0, reason.names


def _name_list(names: Iterable[str]) -> str:
    # A name such as "Reason: x" or "#12" must not pass for a deletion's reason or a link.
    shown = list(dict.fromkeys("…" if re.search("[:#…]", name) else code(name) for name in names))
    return f" ({', '.join(shown[:_MAX_NAMES] + ['…'] * (len(shown) > _MAX_NAMES))})" if shown else ""
