"""Merges three versions of each dataset's files. It reads trees, and knows no working tree and no index.

    merged = merge_datasets(Sides(ancestor, base, branch), conflicted)

Once `merged.files` are in place and nothing clashes, an ordinary `fix` sets the card's version and figures.
"""

from collections.abc import Collection, Mapping
from copy import copy
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.commands.fix.merge.card import History, merge_card
from govbot.commands.fix.merge.row_text import RowText
from govbot.commands.fix.merge.rows import RowId, RowMerge, RowRules
from govbot.commands.fix.merge.spelling import Spelling, as_utf8, spelled_alike
from govbot.commands.fix.merge.text import Clashing, Sides
from govbot.dataset.discovery import containing_dataset, find_datasets
from govbot.dataset.folder import Folder
from govbot.formats import Input, ReadOptions
from govbot.formats.registry import compression_of, format_of
from govbot.repo.trees import Tree
from govbot.row_engine.layout import card_name, changelog_name
from govbot.row_engine.source import Source
from govbot.scope.policy import policy_at
from govbot_rules.config.policy import Policy
from govbot_rules.core.places import MANIFEST_FILE, in_folder

__all__ = ["Clash", "Merged", "Sides", "merge_datasets", "with_stages"]


class Clash(Struct, frozen=True):
    """Something that only a person can merge. `what` names rows by id, and never quotes one."""

    path: str
    what: str


class Merged(Struct):
    """The outcome of a merge. Paths start at the repository's root."""

    files: dict[str, bytes] = {}  # each merged file's content, never an LFS pointer; one with a clash has markers
    clashes: list[Clash] = []  # a path that is here and not in `files` could not be rewritten
    outside: list[str] = []  # conflicted paths that are in no dataset


def with_stages(trees: Sides[Tree], stages: Mapping[str, Sides[str | None]]) -> Sides[Tree]:
    """The trees with git's three versions of each conflicted path, as "MODE blob OID". These follow renames."""
    copies = trees.map(copy)
    for side, tree in enumerate(copies):
        tree.entries = tree.entries.edited({path: versions[side] for path, versions in stages.items()})
    return copies


def merge_datasets(
    trees: Sides[Tree],
    conflicted: Collection[str],
    *,
    settled: Collection[str] = (),
    rebase: tuple[Tree, Tree] | None = None,
) -> Merged:
    """Merges the datasets' files that git left `conflicted`, and those that both sides changed and git merged.

    git merges lines, so a clean merge may still hold one new id twice. Every other file is right as git has it.
    The `settled` paths are left alone. In a `rebase`, give the commits that the branch stood on and is moved to.
    """
    policies = [found for tree in trees[1:] if isinstance(found := policy_at(tree), Policy)] or [Policy.parse({})]
    if not all(isinstance(policy_at(tree), Policy) for tree in trees[1:]):
        policies.append(Policy.parse({}))
    datasets = trees.map(lambda tree: find_datasets(tree, [policy.datasets for policy in policies]))
    everywhere = {**datasets.ancestor, **datasets.branch, **datasets.base}
    changed = [set(tree.changed_since(trees.ancestor)) for tree in trees[1:]]
    by_dataset: dict[str | None, list[str]] = {}
    for path in sorted({*conflicted, *changed[0], *changed[1]}):
        by_dataset.setdefault(containing_dataset(path, everywhere), []).append(path)
    merged = Merged(outside=[path for path in by_dataset.pop(None, ()) if path in conflicted])
    for folder, paths in by_dataset.items():
        assert folder is not None
        if not (set(conflicted).isdisjoint(paths) and any(side.isdisjoint(paths) for side in changed)):
            folders = trees.map(everywhere[folder].within)
            _DatasetMerge(folders, paths, conflicted, rebase, merged).run(settled)
    return merged


class _DatasetMerge:
    """Merges one dataset's files into `merged`. `paths` are those that either side changed."""

    def __init__(
        self,
        folders: Sides[Folder],
        paths: list[str],
        conflicted: Collection[str],
        rebase: tuple[Tree, Tree] | None,
        merged: Merged,
    ) -> None:
        self._folders, self._paths, self._conflicted = folders, paths, conflicted
        self._rebase, self._merged = rebase, merged
        self._trees = folders.map(lambda folder: folder.tree)
        self._prefix = in_folder(folders.base.path, "")
        self._new_ids: dict[str, Sides[set[RowId]]] = {}
        names = {*folders.base.names, *folders.branch.names}
        self._card, self._changelog = (
            name and self._prefix + name for name in (card_name(names), changelog_name(names))
        )

    def run(self, settled: Collection[str]) -> None:
        shared = [path for path in self._paths if path in self._conflicted or self._is_changed_by_both(path)]
        for tree in self._trees:
            tree.prefetch(path for path in shared if path in tree)
        # The card comes last, since its entries depend on what is left of the branch's change.
        for path in sorted(set(shared) - set(settled), key=lambda path: (path in (self._card, self._changelog), path)):
            self._merge(path)
        self._mark_ids_taken_in_other_files(settled)

    def _entries(self, path: str) -> Sides[str | None]:
        return self._trees.map(lambda tree: tree.entries.get(path))

    def _is_changed_by_both(self, path: str) -> bool:
        entries = self._entries(path)
        is_card = path in (self._card, self._changelog)  # two entries may read the same, and be for two changes
        return all(entries) and (entries.diverge or (is_card and entries.ancestor not in entries[1:]))

    def _merge(self, path: str, taken: Collection[RowId] = ()) -> None:
        self._merged.clashes[:] = [clash for clash in self._merged.clashes if clash.path != path]
        try:
            if not (taken or all(self._entries(path)[1:])):
                raise Clashing("one side changed it, and the other removed or moved it")
            text, spelling, clashes = self._merged_text(path, taken)
            if not (clashes and compression_of(path)):
                ended = spelling._replace(ends_in_newline=True) if clashes else spelling
                self._merged.files[path] = ended.stored(text, path)
        except (Clashing, Unreadable) as error:
            cause = str(error) if isinstance(error, Clashing) else f"one version is unreadable: {error.problem.message}"
            clashes = [f"govbot cannot merge this file: {cause.rstrip('.')}"] if path in self._conflicted else []
        self._merged.clashes += [Clash(path, what) for what in clashes]

    def _texts(self, path: str, encodings: Sides[str]) -> tuple[Sides[bytes], Spelling]:
        versions: list[tuple[bytes, Spelling] | None] = []
        for tree, encoding in zip(self._trees, encodings, strict=True):
            if path in tree:
                with tree.open(path) as stream:
                    versions.append(as_utf8(stream.read(), path, encoding))
            else:
                versions.append(None)
        present = next(filter(None, versions))
        return spelled_alike(Sides(*(version or (b"", present[1]) for version in versions)))

    def _merged_text(self, path: str, taken: Collection[RowId]) -> tuple[bytes, Spelling, list[str]]:
        name = path.removeprefix(self._prefix)
        if path in (self._card, self._changelog):
            texts, spelling = self._texts(path, Sides("utf-8", "utf-8", "utf-8"))
            text, clashed = merge_card(texts, path, self._history, spelling.newline, is_card=path == self._card)
            return text, spelling, ["both sides reworded the same passage"] * clashed
        if name == MANIFEST_FILE:
            texts, spelling = self._texts(path, Sides("utf-8", "utf-8", "utf-8"))
            file = Input.in_tree(self._trees.base, path)
            versions = texts.map(lambda text: RowText(text, file, ReadOptions(), spelling.newline))
            merge = RowMerge(versions, RowRules(id=(), lists_are_sets=True), spelling.newline)
            return merge.text, spelling, [f"it {what.partition('` ')[2]}" for what in merge.clashes]
        merge, spelling = self._merge_rows(path, taken)
        if merge.is_one_row and merge.clashes and not (taken or path in self._conflicted):
            raise Clashing("git has merged the edits to different lines of a long value")  # which then stands
        return merge.text, spelling, merge.clashes

    @cached_property
    def _sources(self) -> Sides[Source]:
        """Each side's rows, as its own manifest lays them out."""
        known = [next(folder.sources_as_base(self._folders.base), None) for folder in self._folders]
        if not (fallback := known[1] or known[2]):
            raise Clashing("the dataset's manifest is unreadable")
        return Sides(*(source or fallback for source in known))

    def _merge_rows(self, path: str, taken: Collection[RowId] = ()) -> tuple[RowMerge, Spelling]:
        name, sources, file_format = path.removeprefix(self._prefix), self._sources, format_of(path, prose=True)
        layouts = [source.layout for source in sources[1:]]
        is_rows = any(name in layout.rows for layout in layouts)
        has_ids = is_rows or any(name in layout.joined for layout in layouts)
        if not (has_ids or any(name in layout.ratings for layout in layouts)):
            raise Clashing("it holds no rows, and both sides changed the same part of it")
        if not file_format or file_format.binary:
            raise Clashing("it is not text. Take one side's file, and repeat the other's change in it")
        texts, spelling = self._texts(path, sources.map(lambda source: source.manifest.encoding))
        versions = []
        for text, source in zip(texts, sources, strict=True):
            file, options = source.input_for(name)
            versions.append(RowText(text, file, replace(options, encoding="utf-8"), spelling.newline))
        manifests = sources.map(lambda source: source.manifest)
        rules = RowRules(
            id=manifests.map(lambda manifest: manifest.id).pick() if has_ids else (),
            pair_similar=manifests.map(lambda manifest: manifest.pair_similar).pick() if has_ids else 100,
            taken=taken,
        )
        merge = RowMerge(Sides(*versions), rules, spelling.newline)
        if is_rows:
            self._new_ids[path] = merge.new_ids
        return merge, spelling

    def _mark_ids_taken_in_other_files(self, settled: Collection[str]) -> None:
        """Marks the branch's new rows whose ids the base gave to new rows of another file."""
        try:
            rows = {self._prefix + name for source in self._sources[1:] for name in source.layout.rows}
        except Clashing:
            return
        entries = {path: self._entries(path) for path in self._paths if path in rows}
        by_base, by_branch = (
            [path for path, entry in entries.items() if entry[side] and entry[side] != entry.ancestor]
            for side in (1, 2)
        )
        if not (by_base and by_branch) or len({*by_base, *by_branch}) < 2 or rows.intersection(settled):
            return
        for path in {*by_base, *by_branch} - self._new_ids.keys():
            try:
                self._merge_rows(path)
            except (Clashing, Unreadable):
                continue
        added = {path: ids for path, ids in self._new_ids.items() if ids.base}
        for path, ids in list(self._new_ids.items()):
            taken = {
                row_id for other, theirs in added.items() if other != path for row_id in theirs.base & ids.branch
            } - ids.base
            if taken:
                self._merge(path, taken)

    @cached_property
    def _history(self) -> History:
        cards = self._folders.map(lambda folder: folder.readable_card)
        changes_data = any(map(self._branch_changes, set(self._paths) - {self._card, self._changelog}))
        unreleased = [frozenset[str]()] * 3
        for side, tree in enumerate(self._rebase or ()):
            if card := cards[side]:
                entries = card.entries_since(self._folders.base.within(tree).readable_card)
                unreleased[side] = frozenset(entry.version for entry in entries)
        return History(cards, changes_data, Sides(*unreleased))

    def _branch_changes(self, path: str) -> bool:
        """Whether the merged file differs from the base's."""
        entries = self._entries(path)
        if path in self._merged.files and entries.base:
            content, base = self._merged.files[path], self._trees.base
            return len(content) != base.size(path) or content != base.read(path, len(content))
        return entries.branch not in (entries.ancestor, entries.base)
