"""Finds the rows whose text is in the held-out files, and tells new leaks from those that the base already had."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.formats.batches import Batch
from govbot.repo.trees import Tree
from govbot.row_engine.faults import EXAMPLES
from govbot.row_engine.observers import observe_all
from govbot.row_engine.row_ids import PackedIds
from govbot.row_engine.source import Source
from govbot.trust.corpus import corpus_paths, narrowly_missed_paths, refuse_unmatched_patterns
from govbot.trust.search import CorpusSearch
from govbot.trust.texts import asked_texts, normalised_fields, row_text
from govbot_rules.core.places import MANIFEST_FILE, Place
from govbot_rules.core.text import code, some
from govbot_rules.facts.faults import Fault
from govbot_rules.facts.trust import Leak, LeakKind, Trust


class RowTexts:
    """The observer that keeps each row's normalised text, or only the texts that are `among` some."""

    def __init__(self, source: Source, among: Container[bytes] | None = None) -> None:
        self._source, self._among = source, among
        self.by_path: dict[str, dict[bytes, tuple[bytes, ...]]] = defaultdict(dict)  # each text, with its fields
        self.batches: list[tuple[PackedIds, list[bytes]]] = []  # each row's id and text; not kept with `among`
        self.asked: dict[bytes, bytes] = {}  # for a chat's text, that of its user's turns

    def observe(self, batch: Batch) -> None:
        rows = normalised_fields(batch, self._source.manifest.text or ())
        texts = list(map(row_text, rows))
        for file, text, fields in zip(batch.files, texts, rows, strict=True):
            if text and (self._among is None or text in self._among):
                self.by_path[file.path][text] = fields
        if self._among is None:
            self.batches.append((PackedIds.of(batch, batch.ids(self._source.id)), texts))
            self.asked.update(zip(texts, asked_texts(batch, self._source.manifest.text or ()), strict=False))


def find_leaks(
    head: Source,
    texts: RowTexts,
    base: Source | None,
    notes: list[str],
    *,
    all_existing: bool,
    changed_since: Source | None = None,
) -> tuple[Leak, ...]:
    """The leaks among the head's `texts`. An exact one is new, unless `base` has it too or `all_existing` is set.

    Files that the patterns narrowly miss are searched too, if they have `changed_since` that version.
    """
    paths = corpus_paths(head)
    refuse_unmatched_patterns(head, paths)
    missed = narrowly_missed_paths(head, changed_since) if changed_since else []
    matches = _Matches(head, texts, paths, missed)
    if changed_since and (exports := _exports(changed_since, matches.files_with_leaks.intersection(missed))):
        missed = [path for path in missed if path not in exports]
        matches = _Matches(head, texts, paths, missed)
    for state, named in (
        ("was searched only because it changed", set(missed) - matches.unread),
        ("cannot be read, so it was not searched", matches.unread),
    ):
        if named:
            notes.append(
                f"`held_out_from` narrowly misses {some(map(code, sorted(named)), 3)}, which {state}. "
                "If it is training data, add a pattern for it; if not, a `!` pattern."
            )
    if not any(search.found_any_text for search in matches.searches):
        message = f"The files that `held_out_from` matches hold no text to compare ({some(map(code, paths), 3)})."
        raise Unreadable(message, "Correct or remove the pattern.", head.path(MANIFEST_FILE))
    if other_shape := [path for search in matches.searches for path in search.files_without_fields]:
        notes.append(
            f"Not every field of `text` is in {some(map(code, other_shape), 3)}, "
            "so each value in those records was compared with the rows."
        )
    existing = matches.exact if all_existing else _leaked_in_base(base, matches) if base else set()
    return _leaks_among(texts, matches, existing)


def _exports(base: Source, paths: Collection[str]) -> set[str]:
    """The files that already held most of the base's rows, and so are copies of the dataset, not training data."""
    if not (paths := [path for path in paths if path in base.tree]):
        return set()
    texts = observe_all(RowTexts(base), base.batches())
    total = len(set().union(*texts.by_path.values()))
    return {path for path in paths if 2 * len(_Matches(base, texts, (), [path]).exact) > total}


def find_upstream_leaks(head: Source, base: Source, latest: Folder, merged: Tree) -> tuple[Leak, ...]:
    """The leaks that only the merge would make: the base branch's `latest` rows in files that the change edits."""
    own_rows = set(map(head.path, head.layout.rows))
    edited = [path for path in corpus_paths(head) if path not in own_rows and not head.tree.same_as(path, base.tree)]
    if not (edited and latest.names and latest.valid_manifest and latest.valid_manifest.text):
        return ()
    try:
        source = latest.source()
        if all(source.has_same(name, base) for name in source.layout.rows):
            return ()
        texts = observe_all(RowTexts(source), source.batches())
        known = observe_all(RowTexts(source), chain(base.batches(), head.batches()))
    except Unreadable:  # the base branch's fault is not this change's
        return ()
    known_texts = set().union(*known.by_path.values())
    for path, in_file in texts.by_path.items():
        texts.by_path[path] = {text: fields for text, fields in in_file.items() if text not in known_texts}
    matches = _Matches(source.within(merged), texts, edited)
    leaks = _leaks_among(texts, matches, _leaked_in_base(source, matches))
    return tuple(replace(leak, upstream=True) for leak in leaks if leak.kind == "new")


def _leaks_among(texts: RowTexts, matches: "_Matches", existing: Container[bytes]) -> tuple[Leak, ...]:
    leaks: dict[LeakKind, Leak] = {}
    for packed, row_texts in texts.batches:
        found = [
            hit for file, *span in packed.where.spans() for hit in matches.among(row_texts, range(*span), file.path)
        ]
        ids = packed.unpacked() if found else []
        for index, is_exact, found_in in found:
            kind: LeakKind = "near" if not is_exact else "existing" if row_texts[index] in existing else "new"
            leak = leaks.get(kind) or Leak(kind=kind, rows=Fault(0, packed.where.place(index)), found_in=found_in)
            examples = (*leak.rows.ids, packed.where.shown(index, ids))[:EXAMPLES]
            leaks[kind] = replace(leak, rows=Fault(leak.rows.rows + 1, leak.rows.first, examples))
    return tuple(leaks.values())


def with_leaks(trust: Trust, leaks: tuple[Leak, ...]) -> Trust:
    """`trust` with these leaks, and with their totals in its overlap."""
    assert trust.overlap
    near = sum(leak.rows.rows for leak in leaks if leak.kind == "near")
    exact = sum(leak.rows.rows for leak in leaks) - near
    return replace(trust, leaks=leaks, overlap=replace(trust.overlap, contaminated=exact, near=near))


class _Matches:
    """Where one version's texts occur in the held-out files at `paths`, and in those `missed` that can be read."""

    def __init__(self, source: Source, texts: RowTexts, paths: Sequence[str], missed: Sequence[str] = ()) -> None:
        self.source, self.paths, self._texts = source, paths, texts
        self._missed, self.unread = set(missed), set[str]()
        # Some of the dataset's own files may be held out, such as its train split. Their rows are sought in the rest
        # of the corpus, never among themselves, and the dataset's other rows are sought in them.
        row_paths = list(map(source.path, source.layout.rows))
        self._held_out_rows = set(paths).intersection(row_paths)
        self.searches = [
            self._search(row_paths, [path for path in (*paths, *missed) if path not in self._held_out_rows])
        ]
        if self._held_out_rows:
            other_rows = [path for path in row_paths if path not in self._held_out_rows]
            self.searches.append(self._search(other_rows, sorted(self._held_out_rows)))
        self.exact = {text for search in self.searches for text in search.exact}
        self.files_with_leaks = {path for search in self.searches for path in search.files_with_leaks}

    def _search(self, row_paths: Sequence[str], corpus: Collection[str]) -> CorpusSearch:
        texts: dict[bytes, tuple[bytes, ...]] = {}
        for path in row_paths if corpus else ():
            texts |= self._texts.by_path[path]
        search = CorpusSearch(self.source, texts, self._texts.asked)
        for path in corpus:
            try:
                search.search_file(path)
            except Unreadable:
                if path not in self._missed:
                    raise
                self.unread.add(path)
        return search

    def among(self, texts: Sequence[bytes], indices: range, path: str) -> Iterator[tuple[int, bool, Place]]:
        """For each found text at `indices`, the rows of `path`: its index, whether it is exact, and where it is."""
        searches = self.searches[:1] if path in self._held_out_rows else self.searches
        tables = [(True, search.exact) for search in searches] + [(False, search.near) for search in searches]
        for index in indices:
            text = texts[index]
            for is_exact, places in tables:
                if text in places:
                    yield index, is_exact, places[text]
                    break


def _leaked_in_base(base: Source, head: _Matches) -> set[bytes]:
    """Of the texts that the head leaks, those that are both in the base's rows and in the base's held-out files."""
    if not head.exact:
        return set()
    # An unchanged held-out file that holds none of the head's texts need not be searched again.
    clean = set(head.paths if base.manifest.text == head.source.manifest.text else ())
    clean.difference_update(map(base.path, base.layout.rows), head.files_with_leaks)
    paths = [path for path in corpus_paths(base) if not (path in clean and head.source.tree.same_as(path, base.tree))]
    try:
        return _Matches(base, observe_all(RowTexts(base, among=head.exact), base.batches()), paths).exact
    except Unreadable:
        return set()
