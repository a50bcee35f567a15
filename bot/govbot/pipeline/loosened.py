"""Finds the checks that a change removes from a dataset's manifest or relaxes, for the `manifest-loosened` rule."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from govbot.base.errors import Unreadable
from govbot.dataset.assets import renamed_files
from govbot.dataset.folder import Folder
from govbot.dataset.versions import DatasetRows
from govbot.repo.trees import Tree
from govbot.row_engine.media import media_fields
from govbot.row_engine.source import Source
from govbot.row_engine.tags import TAGS_FIELD
from govbot_rules.analysis.loosening import loosened_axes, loosened_fields
from govbot_rules.config.manifest import Axis, Manifest
from govbot_rules.config.policy import Policy
from govbot_rules.core.globs import selects
from govbot_rules.core.text import code, count, field_key, some
from govbot_rules.facts.dataset import Loosened, Loosening, Profile, Retrial


def find_loosened(
    base: Folder, tip: Tree | None, reading: DatasetRows, policy: Policy, merged: Callable[[Tree], Tree]
) -> Loosened:
    """What the head's manifest checks less than the merge base's, and what the stricter manifests would have found.

    Rows are read again only if the change loosens a check, or the base branch's `tip` has changed the manifest.
    """
    old, new = reading.base, reading.head
    if not (new and reading.counted):
        return Loosened()
    latest = base if tip is None or tip is base.tree else base.within(tip)
    if not (latest.names and latest.valid_manifest) or latest.valid_manifest == base.valid_manifest:
        latest = base
    if latest.valid_manifest in (None, new.manifest):
        return Loosened()
    head_axes = _axes(new.manifest, reading.counted.profile)

    @cache
    def is_dropped(field: str) -> bool:
        """Whether the change removes the field from the rows, in which case its checks may go too."""
        return not _has_field(new, field) and (old is None or _has_field(old, field))

    def loosened_since(folder: Folder) -> list[Loosening]:
        manifest = folder.valid_manifest or new.manifest
        return [
            *loosened_fields(manifest, new.manifest, is_dropped),
            *loosened_axes(_axes(manifest, reading.base_profile), head_axes, partial(_has_field, new)),
            *_loosened_id(manifest, old, new),
            *_loosened_tags(manifest, new),
            *_loosened_default_media(manifest, new),
            *_loosened_held_out(manifest, folder.tree, new, merged),
        ]

    def retrial_under(folder: Folder) -> Retrial | None:
        from govbot.pipeline.retrial import run_retrial

        try:
            return (
                run_retrial(_strict_source(folder, new.manifest), reading, policy, is_dropped, merged) if old else None
            )
        except Unreadable:  # an unreadable base must not block the change that repairs it
            return None

    by_change = loosened_since(base)
    if latest is not base:
        # What the base branch has loosened too is no longer this change's doing.
        still_checked = {loosening.key for loosening in loosened_since(latest)}
        by_change = [loosening for loosening in by_change if loosening.key in still_checked]
    return Loosened(
        by_change=(*by_change, *_loosened_selection(reading)) if base.has_manifest else (),
        at_merge_base=retrial_under(base) if by_change else None,
        at_tip=None if latest is base else retrial_under(latest),
    )


def _loosened_default_media(old: Manifest, new: Source) -> Iterator[Loosening]:
    """`file_name`, if the rows have it, and `media` now leaves it out."""
    if old.media is None and new.manifest.media is not None:
        defaults = {field for name in new.layout.rows for field in media_fields(None, name)}
        for field in defaults.difference(new.manifest.media):
            if _has_field(new, field):
                yield Loosening("media", f"`media` no longer has {code(field)}")


def _loosened_tags(old: Manifest, new: Source) -> Iterator[Loosening]:
    """The field of tags, if the rows still have it, and `tags_field` now names another."""
    was, now = (manifest.tags_field or TAGS_FIELD for manifest in (old, new.manifest))
    if field_key(was) != field_key(now) and _has_field(new, was):
        yield Loosening("tags_field", f"tags are now read from {code(now)}, though the rows still have {code(was)}")


def _has_field(source: Source, field: str) -> bool:
    return any(batch.column(field) is not None for batch in source.batches())


def _axes(manifest: Manifest, profile: Profile | None) -> dict[str, Axis]:
    """The declared axes, or else those that were found in the rows' tags."""
    if manifest.axes is not None or profile is None:
        return manifest.axes or {}
    return {name: Axis.parse({"optional": True, "pairwise": not axis.stray}) for name, axis in profile.axes.items()}


def _strict_source(folder: Folder, head: Manifest) -> Source:
    """The folder's rows under its own manifest. If it has none, the head's is borrowed, but only to find the rows."""
    if folder.has_manifest:
        return folder.source()
    layout = {key: getattr(head, key) for key in ("files", "id", "encoding", "header", "parts", "rows_at", "join")}
    return folder.source(folder.manifest.model_copy(update=layout))


def _loosened_id(old: Manifest, base: Source | None, new: Source) -> Iterator[Loosening]:
    """An id that the manifest gives up, though the rows still have its fields."""
    before = base.id if old.id is None and base else old.id
    if before and new.manifest.id == () and all(_has_field(new, field) for field in before):
        yield Loosening("id", f"`id` no longer has {some(map(code, before))}, so ids may be missing or repeated")


def _loosened_held_out(old: Manifest, base: Tree, new: Source, merged: Callable[[Tree], Tree]) -> Iterator[Loosening]:
    """The files that `held_out_from` no longer selects. A pattern that only follows moved files loosens nothing."""
    before, after = old.held_out_from, new.manifest.held_out_from
    if before and not after:
        yield Loosening("held_out_from", f"`held_out_from` is gone ({some(map(code, before), 3)})")
    elif before and before != after:
        head = merged(new.tree)
        held_out = [path for path in head.below("") if selects(before, path)]
        held_out += renamed_files(merged(base), before, head)
        if paths := [path for path in held_out if not selects(after, path)]:
            yield Loosening("held_out_from", f"`held_out_from` no longer matches {some(map(code, paths), 3)}")


def _is_list_gone(rows_at: str | None, new: Source) -> bool:
    """Whether no file has a list at the base's `rows_at` any more, as after a rename."""
    manifest = new.manifest.model_copy(update={"rows_at": rows_at})
    source = Source(new.tree, new.folder, manifest, new.layout, borrowed=True)
    for name in new.layout.rows:
        next(source.read(name), None)
    return all(structure.lacks_rows_at for structure in source.structures.values())


def _loosened_selection(reading: DatasetRows) -> Iterator[Loosening]:
    """The files and rows that are still in the folder, but that the manifest now leaves out."""
    old, new = reading.base, reading.head
    if not (old and new and reading.comparison) or old.manifest == new.manifest:
        return
    rows = {*new.layout.rows, *new.layout.joined}
    for key, role, before, after in (
        ("files", "read as rows", {*old.layout.rows, *old.layout.joined}, rows),
        ("assets", "versioned", set(old.layout.assets), rows.union(new.layout.assets)),
    ):
        if names := sorted(name for name in before - after if new.path(name) in new.tree):
            yield Loosening(key, f"{some(map(code, names), 3)} {'are' if names[1:] else 'is'} no longer {role}")
    diff, rows_at = reading.comparison.diff, new.manifest.rows_at
    is_moved = rows_at != old.manifest.rows_at and old.file_metadata != new.file_metadata
    if rows_at and is_moved and diff.removed and not _is_list_gone(old.manifest.rows_at, new):
        yield Loosening(
            "rows_at", f"`rows_at` is now {code(rows_at)}, which leaves out {count(diff.removed, 'row')} of the base"
        )
