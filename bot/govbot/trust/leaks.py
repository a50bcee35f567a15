"""Which rows are in the files that the dataset is held out from, and which of them already were in the base."""

from collections.abc import Collection, Container, Iterator, Sequence

from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch
from govbot.rows.faults import EXAMPLES
from govbot.rows.source import Source
from govbot.trust.corpus import corpus_of, refuse_unmatched
from govbot.trust.search import Search
from govbot.trust.wording import whole, wordings
from govbot_rules.core.filenames import MANIFEST_FILE
from govbot_rules.core.places import Place
from govbot_rules.core.text import code, some
from govbot_rules.facts.dataset import Fault
from govbot_rules.facts.trust import Leak, LeakKind


def leaks_of(head: Source, base: Source | None, notes: list[str], *, all_existing: bool) -> tuple[Leak, ...]:
    """Only with a `base` are existing leaks told from new ones."""
    paths = corpus_of(head)
    refuse_unmatched(head, paths)
    hits = _Hits(head, paths)
    if not any(search.compared for search in hits.searches):
        message = f"The files that `held_out_from` matches hold no text to compare ({some(map(code, paths), 3)})."
        raise Unreadable(message, "Correct or remove the pattern.", head.path(MANIFEST_FILE))
    if unlike := [path for search in hits.searches for path in search.unlike]:
        notes.append(
            f"Not every field of `text` is in {some(map(code, unlike), 3)}, "
            "so each value in those records was compared with the rows."
        )
    existing = hits.leaked if all_existing else _leaked_in_base(base, hits) if base else set()
    found: dict[LeakKind, Leak] = {}
    for batch, ids, index, text, exact, where in hits.rows():
        kind: LeakKind = "near" if not exact else "existing" if text in existing else "new"
        leak = found.get(kind) or Leak(kind=kind, rows=Fault(0, batch.place(index)), found_in=where)
        rows = Fault(leak.rows.rows + 1, leak.rows.first, (*leak.rows.ids, batch.shown(index, ids))[:EXAMPLES])
        found[kind] = Leak(kind=kind, rows=rows, found_in=leak.found_in)
    return tuple(found.values())


class _Hits:
    """One version's texts, or those of them that are `among` some, sought in these files."""

    def __init__(self, source: Source, paths: Sequence[str], among: Container[bytes] | None = None) -> None:
        self.source, self.paths, self._among = source, paths, among
        # Rows that are part of the corpus are compared with the rest of it, never with each other.
        rows = source.layout.rows
        self._inside = set(paths).intersection(map(source.path, rows))
        self.searches = [self._search(rows, [path for path in paths if path not in self._inside])]
        if self._inside:
            others = [name for name in rows if source.path(name) not in self._inside]
            self.searches.append(self._search(others, sorted(self._inside)))
        self.leaked = {text for search in self.searches for text in search.exact}

    def _search(self, names: Sequence[str], paths: Collection[str]) -> Search:
        source, among = self.source, self._among
        batches = source.batches(names) if paths else ()
        rows = (fields for batch in batches for fields in wordings(batch, source.manifest.text or ()))
        texts = {text: fields for fields in rows if (text := whole(fields)) and (among is None or text in among)}
        return Search(source, texts).through(paths)

    def rows(self) -> Iterator[tuple[Batch, list[str], int, bytes, bool, Place]]:
        """Each row that was found: its batch with the ids, its index, its text, whether exactly, and where."""
        source = self.source
        for batch in source.batches() if self.leaked or any(search.near for search in self.searches) else ():
            searches, ids = (
                self.searches[:1] if batch.file.path in self._inside else self.searches,
                batch.ids(source.id),
            )
            for index, text in enumerate(map(whole, wordings(batch, source.manifest.text or ()))):
                exact = next((own.exact[text] for own in searches if text in own.exact), None)
                if where := exact or next((own.near[text] for own in searches if text in own.near), None):
                    yield batch, ids, index, text, exact is not None, where


def _leaked_in_base(base: Source, head: _Hits) -> set[bytes]:
    """Of the texts that the head leaks, those that both the base's rows and the base's corpus have."""
    if not head.leaked:
        return set()
    clean = set(head.paths).difference(*(search.leaking for search in head.searches))
    clean = clean if base.manifest.text == head.source.manifest.text else set()
    own_rows = set(map(base.path, base.layout.rows))
    paths = [
        path
        for path in corpus_of(base)
        if path in own_rows or not (path in clean and head.source.tree.same_as(path, base.tree))
    ]
    try:
        return _Hits(base, paths, head.leaked).leaked
    except Unreadable:
        return set()
