"""Finds the datasets of a commit, and which of the base's each of the head's is a version of."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from posixpath import basename, dirname

from govbot.dataset.folder import Folder
from govbot.dataset.versions import read_rows
from govbot.repo.trees import Tree
from govbot_rules.core.filenames import MANIFEST_FILE, is_data
from govbot_rules.core.globs import selects

Globs = Sequence[Sequence[str]]  # a folder is a dataset if any of these lists selects it

_VERSIONED = re.compile(r"(?:^|[-_. ])v(\d{1,9}(?:[._]\d{1,9})*)$", re.IGNORECASE)


def is_selected(globs: Globs, path: str) -> bool:
    return any(selects(patterns, path) for patterns in globs)


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold a path, innermost first, down to the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def find_datasets(tree: Tree, globs: Globs) -> dict[str, Folder]:
    parents = {path.rpartition("/")[0] for path in tree.entries}
    folders = parents.union(*map(ancestors, parents))
    found: dict[str, Folder] = {}
    inner: dict[str, list[str]] = {}
    for path in sorted((path for path in folders if is_selected(globs, path)), reverse=True):
        folder = Folder(tree, path, inner.get(path, ()))
        if _is_dataset(folder):
            found[path] = folder
            for outer in ancestors(path):
                inner.setdefault(outer, []).append(path)
    return dict(reversed(found.items()))


def _is_dataset(folder: Folder) -> bool:
    if any(name.lower() == "card.md" or name == MANIFEST_FILE or is_data(name) for name in folder.each_name()):
        return True
    return folder.readable_card is not None and folder.readable_card.is_card


def folder_in(tree: Tree, path: str, globs: Globs) -> Folder | None:
    """It counts as a dataset even before the policy named it."""
    return find_datasets(tree, [*globs, [path or "."]]).get(path) if tree.below(path) else None


def dataset_name(folder: str, root_name: str) -> str:
    return basename(folder) or root_name


def holder(path: str, datasets: Container[str]) -> str | None:
    return next((folder for folder in ancestors(path) if folder in datasets), None)


def changed_folders(changed: Iterable[str], *sides: Mapping[str, Folder]) -> dict[str, list[str]]:
    """Each dataset's changed files."""
    found: dict[str, list[str]] = {}
    for path in changed:
        for folder in {holder(path, datasets) for datasets in sides}:
            if folder is not None:
                found.setdefault(folder, []).append(path)
    return found


def pair_datasets(
    base: Mapping[str, Folder], head: Mapping[str, Folder], touched: Iterable[str]
) -> list[tuple[Folder | None, Folder | None]]:
    touched = sorted(touched)
    vanished = {path: base[path] for path in touched if path not in head}
    new = [path for path in touched if path not in base]
    origins = {path: base[path] for path in touched if path in base}
    names = Counter(map(basename, [*vanished, *new]))

    def is_the_right_namesake(old: Folder, new: Folder) -> bool:
        return names[basename(new.path)] > 2 and _has_its_name(old, new) and _has_half_its_rows(old, new)

    for is_renamed in is_the_right_namesake, _has_its_name, _has_half_its_rows:
        for path in new:
            if path in origins or (is_renamed is _has_half_its_rows and _latest_sibling(path, base)):
                continue
            if (old := next((old for old in vanished if is_renamed(vanished[old], head[path])), None)) is not None:
                origins[path] = vanished.pop(old)
    for path in new:
        if path not in origins and (sibling := _latest_sibling(path, base)):
            origins[path] = base[sibling]
            vanished.pop(sibling, None)
    return [(origins.get(path), head.get(path)) for path in touched if path in head or path in vanished]


def _has_its_name(old: Folder, new: Folder) -> bool:
    return basename(old.path) == basename(new.path)


def _has_half_its_rows(old: Folder, new: Folder) -> bool:
    reading = read_rows(old, new)
    if not (reading.comparison and reading.counted):
        return False
    diff, rows = reading.comparison.diff, reading.comparison.base.rows
    fields = set().union(*reading.counted.census.fields.values())
    lost, gained = (
        set().union(*(getattr(part, key) for part in diff.parts)) for key in ("fields_removed", "fields_added")
    )
    # Rows are compared on the fields that both have, and sharing a mere id does not make them the same rows.
    shared = len(fields - gained)
    return rows > 0 and 2 * (rows - diff.removed - diff.modified) >= rows and shared > len(lost) - (shared > 1)


def _latest_sibling(path: str, base: Iterable[str]) -> str | None:
    stem, version = _split(path)
    siblings = [(own[1], other) for other in base if (own := _split(other))[0] == stem and (own[1] or version)]
    return max(siblings)[1] if siblings else None


def _split(path: str) -> tuple[tuple[str, str], tuple[int, ...]]:
    name = basename(path)
    suffix = _VERSIONED.search(name)
    if suffix is None:
        return (dirname(path), name), ()
    return (dirname(path), name[: suffix.start()]), tuple(map(int, re.split("[._]", suffix[1])))
