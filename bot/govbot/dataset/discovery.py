"""Finds the datasets of a commit, and pairs each of the head's with its earlier version at the base."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from itertools import pairwise
from posixpath import basename, dirname

from govbot.dataset.folder import Folder
from govbot.formats.filenames import is_data
from govbot.repo.trees import Tree
from govbot_rules.core.globs import selects
from govbot_rules.core.places import MANIFEST_FILE, ancestors

Globs = Sequence[Sequence[str]]  # a folder is a dataset if any of these lists selects it

_VERSION_SUFFIX = re.compile(r"(?:^|[-_. ])v(\d{1,9}(?:[._]\d{1,9})*)$", re.IGNORECASE)


def is_selected(globs: Globs, path: str) -> bool:
    return any(selects(patterns, path) for patterns in globs)


def selected_folders(folders: Iterable[str], globs: Globs) -> list[str]:
    """Those of the folders that the globs select, inner ones first."""
    return sorted((path for path in folders if is_selected(globs, path)), reverse=True)


def find_datasets(tree: Tree, globs: Globs) -> dict[str, Folder]:
    """The folders that the globs select and that hold a card, a manifest or data, by path."""
    return datasets_among(selected_folders(tree.entries.folders(), globs), tree)


def datasets_among(selected: Iterable[str], tree: Tree) -> dict[str, Folder]:
    """The datasets among the `selected_folders`, which the tree need not all have."""
    found: dict[str, Folder] = {}
    inner: dict[str, list[str]] = {}
    for path in selected:
        folder = Folder(tree, path, inner.get(path, ()))
        if _is_dataset(folder):
            found[path] = folder
            for outer in ancestors(path):
                inner.setdefault(outer, []).append(path)
    return dict(reversed(found.items()))


def _is_dataset(folder: Folder) -> bool:
    def marks_a_dataset(name: str) -> bool:
        return name.lower() == "card.md" or is_data(name.removesuffix(".dvc"))

    if folder.at(MANIFEST_FILE) in folder.tree.entries or any(map(marks_a_dataset, folder.each_name())):
        return True
    return bool(folder.readable_card and folder.readable_card.is_card)


def dataset_at(tree: Tree, path: str, globs: Globs) -> Folder | None:
    """The dataset at `path`, whether or not the globs select it."""
    parents = {file.rpartition("/")[0] for file in tree.below(path)}
    inside = (folder for folder in parents.union(*map(ancestors, parents)) if len(folder) >= len(path))
    return datasets_among(selected_folders(inside, [*globs, [path or "."]]), tree).get(path)


def containing_dataset(path: str, datasets: Container[str]) -> str | None:
    """The innermost of the folders `datasets` that contains the path."""
    return next((folder for folder in ancestors(path) if folder in datasets), None)


def changed_folders(changed: Collection[str], *sides: Mapping[str, Folder]) -> dict[str, list[str]]:
    """Maps the folder of each changed dataset to its changed files, with its assets that are kept elsewhere."""
    found: dict[str, list[str]] = {}
    for path in changed:
        for folder in {containing_dataset(path, datasets) for datasets in sides}:
            if folder is not None:
                found.setdefault(folder, []).append(path)
    for datasets in sides if changed else ():
        with_manifest = [dataset for dataset in datasets.values() if dataset.has_manifest]
        if with_manifest:
            with_manifest[0].tree.prefetch(dataset.at(MANIFEST_FILE) for dataset in with_manifest)
        for dataset in with_manifest:
            if outside := dataset.outside_assets(changed):
                found[dataset.path] = sorted({*found.get(dataset.path, ()), *outside})
    for lock in (path for path in changed if basename(path) == "dvc.lock"):
        from govbot.dataset.dvc_locks import locks_above, output_changes

        for base, head in pairwise(sides):
            for folder in base.keys() & head.keys():
                if lock in locks_above(head[folder]) and any(output_changes(base[folder], head[folder])):
                    found[folder] = sorted({*found.get(folder, ()), lock})
    return found


def pair_datasets(
    base: Mapping[str, Folder], head: Mapping[str, Folder], touched: Iterable[str]
) -> list[tuple[Folder | None, Folder | None]]:
    """The base and head of each touched dataset. A new one has no base, and a removed one no head.

    A new folder continues a removed one that has its name or half of its rows. Failing that, it continues the
    latest sibling with a version suffix, as `golden-v2` continues `golden-v1`.
    """
    touched = sorted(touched)
    vanished = {path: base[path] for path in touched if path not in head}
    new = [path for path in touched if path not in base]
    origins = {path: base[path] for path in touched if path in base}
    if vanished and new:
        origins |= _take_renamed(vanished, {path: head[path] for path in new}, base)
    for path in new:
        if path not in origins and (sibling := _latest_sibling(path, base)):
            origins[path] = base[sibling]
            vanished.pop(sibling, None)
    return [(origins.get(path), head.get(path)) for path in touched if path in head or path in vanished]


def _take_renamed(vanished: dict[str, Folder], new: Mapping[str, Folder], base: Collection[str]) -> dict[str, Folder]:
    """Takes out of `vanished` the folders that `new` ones continue, and returns them by their new paths."""
    from govbot.dataset.overlap import Overlaps, keeps_half_the_rows

    keeps_half = Overlaps().keeps_half_the_rows if len(vanished) * len(new) > 2 else keeps_half_the_rows
    names, found = Counter(map(basename, [*vanished, *new])), dict[str, Folder]()

    def same_name_and_rows(old: Folder, new: Folder) -> bool:
        """Decides between several folders of one name."""
        return names[basename(new.path)] > 2 and _same_name(old, new) and keeps_half(old, new)

    for is_renamed in same_name_and_rows, _same_name, keeps_half:
        for path, folder in new.items():
            if path in found or (is_renamed is keeps_half and _latest_sibling(path, base)):
                continue
            if old := next((old for old in vanished.values() if is_renamed(old, folder)), None):
                found[path] = vanished.pop(old.path)
    return found


def _same_name(old: Folder, new: Folder) -> bool:
    return basename(old.path) == basename(new.path)


def _latest_sibling(path: str, base: Iterable[str]) -> str | None:
    """The folder in `base` with the highest version among those that differ from `path` only in a version suffix."""
    stem, version = split_version(path)
    siblings = []
    for other in base:
        other_stem, other_version = split_version(other)
        if other_stem == stem and (other_version or version):
            siblings.append((other_version, other))
    return max(siblings)[1] if siblings else None


def split_version(path: str) -> tuple[tuple[str, str], tuple[int, ...]]:
    """For `evals/golden-v1.2`: `(("evals", "golden"), (1, 2))`."""
    name = basename(path)
    suffix = _VERSION_SUFFIX.search(name)
    if suffix is None:
        return (dirname(path), name), ()
    return (dirname(path), name[: suffix.start()]), tuple(map(int, re.split("[._]", suffix[1])))
