"""The datasets that a change concerns through their `held_out_from` files, and the trees in which to read those."""

from collections.abc import Container, Iterator, Mapping, Sequence
from posixpath import basename

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.dataset.discovery import holder
from govbot.dataset.folder import Folder
from govbot.repo.overlay import Overlay
from govbot.repo.trees import Tree
from govbot_rules.core.filenames import MANIFEST_FILE, is_versioned, may_quote_rows
from govbot_rules.core.globs import selects


def may_be_held_out(path: str) -> bool:
    return is_versioned(basename(path)) or may_quote_rows(basename(path))


def held_out_changed(tree: Tree, datasets: Mapping[str, Folder], changed: Sequence[str]) -> Iterator[Folder]:
    """Those of the tree's `datasets` whose `held_out_from` files changed."""
    data = list(filter(may_be_held_out, changed))
    declaring = [own for own in datasets.values() if data and own.has_manifest]
    tree.prefetch(own.at(MANIFEST_FILE) for own in declaring)
    for folder in declaring:
        try:
            # Parsing hundreds of manifests would be most of the run.
            mentions = b"held_out_from" in tree.read(folder.at(MANIFEST_FILE), limits.SETTINGS_FILE).replace(b"\0", b"")
        except Unreadable:
            continue
        if (
            mentions
            and (manifest := folder.valid_manifest)
            and any(selects(manifest.held_out_from, path) for path in data)
        ):
            yield folder


def with_news(tree: Tree, tip: Tree, news: Sequence[str], changed: Sequence[str], outside: Container[str] = ()) -> Tree:
    """With the base branch's `news`, but for the files that are `changed` or in the folders `outside`."""
    taken = {path for path in set(news).difference(changed) if holder(path, outside) is None}
    return Overlay(tree, tip, taken) if taken else tree
