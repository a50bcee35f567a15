"""Merges three versions of each dataset's files. It reads trees, and knows no working tree and no index.

    merged = merge_datasets(Sides(ancestor, base, branch), conflicted)

Once `merged.files` are in place and nothing clashes, an ordinary `fix` sets the card's version and figures.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.commands.fix.merge.card import History, merge_card
from govbot.commands.fix.merge.row_text import RowText
from govbot.commands.fix.merge.rows import Contested, RowId, RowKey, RowMerge, RowRules
from govbot.commands.fix.merge.spelling import Spelling, as_utf8, spelled_alike
from govbot.commands.fix.merge.text import BASE, BRANCH, Clashing, Sides
from govbot.dataset.discovery import containing_dataset, find_datasets
from govbot.dataset.folder import Folder
from govbot.formats import Input, ReadOptions
from govbot.formats.filenames import is_dvc_pointer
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
    policies = [found if isinstance(found := policy_at(tree), Policy) else Policy.parse({}) for tree in trees[1:]]
    datasets = trees.map(lambda tree: find_datasets(tree, [policy.datasets for policy in policies]))
    everywhere = {**datasets.ancestor, **datasets.branch, **datasets.base}
    changed = [set(tree.changed_since(trees.ancestor)) for tree in trees[1:]]
    by_dataset: dict[str | None, list[str]] = {}
    for path in sorted({*conflicted, *changed[0], *changed[1]}):
        by_dataset.setdefault(containing_dataset(path, everywhere), []).append(path)
    merged = Merged(outside=[path for path in by_dataset.pop(None, ()) if path in conflicted])
    for folder, paths in by_dataset.items():
        assert folder is not None
        if any(path in conflicted for path in paths) or all(side.intersection(paths) for side in changed):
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
        self._row_merges: dict[str, RowMerge] = {}
        names = {*folders.base.names, *folders.branch.names}
        self._card, self._changelog = (
            name and self._prefix + name for name in (card_name(names), changelog_name(names))
        )

    def run(self, settled: Collection[str]) -> None:
        shared = [path for path in self._paths if path in self._conflicted or self._is_changed_by_both(path)]
        for tree in self._trees:
            tree.prefetch(path for path in shared if path in tree)
        unsettled = set(shared) - set(settled)
        cards = unsettled & {self._card, self._changelog}
        for path in sorted(unsettled - cards):
            self._merge(path)
        self._merge_across_files(settled)
        for path in sorted(cards):  # last, since their entries depend on what is left of the branch's change
            self._merge(path)

    def _entries(self, path: str) -> Sides[str | None]:
        return self._trees.map(lambda tree: tree.entries.get(path))

    def _is_changed_by_both(self, path: str) -> bool:
        entries = self._entries(path)
        is_card = path in (self._card, self._changelog)  # two entries may read the same, and be for two changes
        return all(entries) and (entries.diverge or (is_card and entries.ancestor not in entries[1:]))

    def _merge(self, path: str, across: RowRules | None = None) -> None:
        """`across` has what the dataset's other files say of this one's rows."""
        self._merged.clashes[:] = [clash for clash in self._merged.clashes if clash.path != path]
        try:
            if not (across or all(self._entries(path)[1:])):
                raise Clashing("one side changed it, and the other removed or moved it")
            text, spelling, clashes = self._merged_text(path, across)
            if not (clashes and compression_of(path)):
                ended = spelling._replace(ends_in_newline=True) if clashes else spelling
                self._merged.files[path] = ended.stored(text, path)
        except (Clashing, Unreadable) as error:
            cause = str(error) if isinstance(error, Clashing) else f"one version is unreadable: {error.problem.message}"
            needs_merging = across or path in self._conflicted  # otherwise git's own merge stands
            clashes = [f"govbot cannot merge this file: {cause.rstrip('.')}"] if needs_merging else []
        self._merged.clashes += [Clash(path, what) for what in clashes]

    def _texts(self, path: str, encodings: Sequence[str] = ("utf-8",) * 3) -> tuple[Sides[bytes], Spelling]:
        """The file's three versions as UTF-8, empty where it is absent, and how to store the merged one."""
        versions: list[tuple[bytes, Spelling] | None] = []
        for tree, encoding in zip(self._trees, encodings, strict=True):
            if path in tree:
                with tree.open(path) as stream:
                    versions.append(as_utf8(stream.read(), path, encoding))
            else:
                versions.append(None)
        present = next(filter(None, versions))
        return spelled_alike(Sides(*(version or (b"", present[1]) for version in versions)))

    def _merged_text(self, path: str, across: RowRules | None) -> tuple[bytes, Spelling, list[str]]:
        if path in (self._card, self._changelog):
            texts, spelling = self._texts(path)
            text, clashed = merge_card(texts, path, self._history, spelling.newline, is_card=path == self._card)
            return text, spelling, ["both sides reworded the same passage"] * clashed
        if path == self._prefix + MANIFEST_FILE:
            texts, spelling = self._texts(path)
            file = Input.in_tree(self._trees.base, path)
            versions = texts.map(lambda text: RowText(text, file, ReadOptions(), spelling.newline))
            merge = RowMerge(versions, RowRules(id=(), is_manifest=True), spelling.newline)
            return merge.text, spelling, merge.clashes
        merge, spelling = self._merge_rows(path, across)
        if merge.is_one_row and merge.clashes and not (across or path in self._conflicted):
            raise Clashing("git has merged the edits to different lines of a long value")  # which then stands
        return merge.text, spelling, merge.clashes

    @cached_property
    def _sources(self) -> Sides[Source]:
        """Each side's rows, as its own manifest lays them out."""
        known = [next(folder.sources_as_base(self._folders.base), None) for folder in self._folders]
        if not (fallback := known[BASE] or known[BRANCH]):
            raise Clashing("the dataset's manifest is unreadable")
        return Sides(*(source or fallback for source in known))

    def _merge_rows(self, path: str, across: RowRules | None = None) -> tuple[RowMerge, Spelling]:
        name, sources, file_format = path.removeprefix(self._prefix), self._sources, format_of(path, prose=True)
        layouts = [source.layout for source in sources[1:]]
        is_rows = any(name in layout.rows for layout in layouts)
        has_ids = is_rows or any(name in layout.joined for layout in layouts)
        if is_dvc_pointer(name):
            raise Clashing(
                "both sides changed the data that DVC tracks. Take one side's pointer, run `dvc checkout`, repeat the "
                "other's change in the data, and run `dvc add`"
            )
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
        rules = replace(
            across or RowRules(),
            id=manifests.map(lambda manifest: manifest.id).pick() if has_ids else (),
            pair_similar=manifests.map(lambda manifest: manifest.pair_similar).pick() if has_ids else 100,
        )
        merge = RowMerge(Sides(*versions), rules, spelling.newline)
        if is_rows:
            self._row_merges[path] = merge
        return merge, spelling

    def _merge_across_files(self, settled: Collection[str]) -> None:
        """Follows the rows that one side moved to another file, and marks new ids that two files have."""
        try:
            rows = {self._prefix + name for source in self._sources[1:] for name in source.layout.rows}
        except Clashing:
            return
        entries = {path: self._entries(path) for path in self._paths if path in rows}
        by_base, by_branch = (
            [path for path, entry in entries.items() if entry[side] and entry[side] != entry.ancestor]
            for side in (BASE, BRANCH)
        )
        if not (by_base and by_branch) or len({*by_base, *by_branch}) < 2 or rows.intersection(settled):
            return
        for path in {*by_base, *by_branch} - self._row_merges.keys():
            with suppress(Clashing, Unreadable):
                self._merge_rows(path)
        merges, moved = dict(self._row_merges), self._moved_rows(entries)
        taken: dict[str, set[RowId]] = {}
        for path, merge in merges.items():
            elsewhere = (other.new_ids.base & merge.new_ids.branch for other in merges.values() if other is not merge)
            taken[path] = set[RowId]().union(*elsewhere) - merge.new_ids.base
            if taken[path]:
                self._merge(path, RowRules(taken=taken[path]))
        files, clashes = dict(self._merged.files), list(self._merged.clashes)  # to go back to
        for path, merge in merges.items():
            if any(key in merge.added or (key in merge.contested and all(entries[path])) for key in moved):
                self._merged.files.pop(path, None)
                self._merge(path, RowRules(taken=taken[path], moved=moved))
                if path not in self._merged.files:  # the other side's edit must then stay in the file that it was in
                    clashes += [clash for clash in self._merged.clashes if clash.path == path and clash not in clashes]
                    self._merged.files, self._merged.clashes = files, clashes
                    return

    def _moved_rows(self, entries: Mapping[str, Sides[str | None]]) -> dict[RowKey, list[Contested]]:
        """The rows that one side moved to another file of their part, while the other edited or removed them."""
        kept = {entry.ancestor for entry in entries.values() if all(entry)}
        # git may have merged a renamed file by itself. Merging its new name again would lose the other side's change.
        has_rename = any(entry.diverge and entry.ancestor not in {None, *kept} for entry in entries.values())
        contested, added = defaultdict[RowKey, list[Contested]](list), defaultdict[RowKey, list[int]](list)
        for path, merge in self._row_merges.items():
            for key, rows in merge.contested.items() if all(entries[path]) else ():
                contested[key] += rows
            for key, copies in merge.added.items() if entries[path].ancestor or not has_rename else ():
                added[key].append(copies)
        return {
            key: rows
            for key, rows in contested.items()
            if len(added[key]) == 1 and added[key][0] >= len(rows)
            if key[0] == BRANCH or not added[BRANCH, *key[1:]]  # if both sides moved it, it stays where the base put it
        }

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
