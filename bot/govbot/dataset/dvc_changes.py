"""Changes to data that DVC tracks, which ask for the same bump whether or not this machine has the content."""

from collections.abc import Iterator

from msgspec.structs import replace

from govbot.dataset.assets import asset_changes
from govbot.dataset.folder import Folder
from govbot.formats.filenames import is_dvc_pointer
from govbot.repo.overlay import Overlay
from govbot.row_engine.source import Source
from govbot_rules.facts.dataset import UnreadChange


def comparable_base(base: Folder, head: Folder) -> Folder:
    """The base, with the head's data in place of any that DVC tracks and that either version lacks here.

    Otherwise the rows of a version that was not pulled would seem added or removed.
    """
    pointers = {*base.unpulled, *head.unpulled}
    if not pointers:
        return base
    targets = {name.removesuffix(".dvc") for name in pointers}
    files, folders = pointers | targets, tuple(f"{target}/" for target in targets)
    names = [name for side in (base, head) for name in side.each_name() if name in files or name.startswith(folders)]
    return base.within(Overlay(base.tree, head.tree, {base.at(name): head.at(name) for name in names}))


def pointer_changes(base: Folder, head: Folder, source: Source) -> Iterator[UnreadChange]:
    """The DVC pointers whose content changed. `source` is the head's."""
    old = next(base.sources_as_base(head), None) if base.dvc_pointers or head.dvc_pointers else None
    if old is None:
        return
    pointers = set(filter(is_dvc_pointer, (*old.layout.unclaimed, *source.layout.unclaimed)))
    unpulled = {*base.unpulled, *head.unpulled}
    for change in asset_changes(old, source, pointers).unread:
        if change.name in pointers:
            before, after = (side.tree.dvc_output(side.at(change.name)) for side in (base, head))
            if not (before and after and before.md5 == after.md5):
                yield replace(change, was_read=change.name not in unpulled)
