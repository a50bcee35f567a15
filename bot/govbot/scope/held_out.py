"""Finds the datasets whose `held_out_from` files changed, and builds the tree in which to read those files."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from posixpath import basename

from govbot.dataset.discovery import containing_dataset
from govbot.dataset.folder import Folder
from govbot.dataset.near_misses import is_narrowly_missed
from govbot.formats.filenames import is_versioned, may_quote_rows
from govbot.repo.overlay import Overlay
from govbot.repo.trees import Tree
from govbot_rules.core.globs import selects
from govbot_rules.core.places import MANIFEST_FILE


def may_be_held_out(path: str) -> bool:
    """Whether `held_out_from` would search a file of this name."""
    return is_versioned(basename(path)) or may_quote_rows(basename(path))


def datasets_with_changed_held_out(
    tree: Tree, datasets: Mapping[str, Folder], changed: Sequence[str]
) -> Iterator[Folder]:
    """Those of the tree's `datasets` whose `held_out_from` files changed, or files that those narrowly miss."""
    candidates = list(filter(may_be_held_out, changed))
    if not candidates:
        return
    with_manifest = [folder for folder in datasets.values() if folder.has_manifest]
    tree.prefetch(folder.at(MANIFEST_FILE) for folder in with_manifest)
    for folder in with_manifest:
        manifest = folder.manifest_if(re.compile(b"held_out_from"))
        if manifest and any(
            selects(manifest.held_out_from, path) or is_narrowly_missed(manifest.held_out_from, path, folder.path)
            for path in candidates
        ):
            yield folder


def overlay_upstream_changes(
    tree: Tree, tip: Tree, upstream_changes: Sequence[str], changed: Sequence[str], skipped: Container[str] = ()
) -> Tree:
    """The tree, plus the files changed on the base branch since the merge base.

    Files that the head has `changed` too, and those in the `skipped` folders, stay as they are.
    """
    paths = {path for path in set(upstream_changes).difference(changed) if containing_dataset(path, skipped) is None}
    return Overlay(tree, tip, paths) if paths else tree
