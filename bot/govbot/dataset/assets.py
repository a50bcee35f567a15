"""Assets, the versioned files that are not rows: which of them hold unreadable data, and how they changed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from posixpath import basename
from typing import Literal

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.filenames import is_dvc_pointer, is_unread_format
from govbot.formats.row_lists import RowList
from govbot.formats.streams import text_of
from govbot.formats.values import canonicals
from govbot.formats.yaml_values import load_documents
from govbot.repo.trees import Tree
from govbot.row_engine.source import Source
from govbot_rules.core.globs import selects
from govbot_rules.facts.dataset import AssetChanges, Profile, UnreadChange

_TELLING_LINE = 20  # bytes


def unread_files(source: Source, profile: Profile | None) -> tuple[str, ...]:
    """The files that may hold rows which govbot cannot read. If no row was read, that is every unclaimed file."""
    has_rows = profile.rows if profile else source.layout.rows
    return tuple(
        name
        for name in source.layout.unclaimed
        if not has_rows or is_unread_format(name) or source.tree.is_submodule(source.path(name))
    )


def asset_changes(base: Source, head: Source, unread: Collection[str]) -> AssetChanges:
    """The removed assets, and the changes to unread data.

    `unread` names the unread files of both sides, so that a change cannot exempt a file that it edits.
    """
    old, new = ({*side.layout.assets, *side.layout.unclaimed} for side in (base, head))
    gone = [name for name in sorted({*base.layout.assets, *unread}) if head.path(name) not in head.tree]
    arrived = [head.path(name) for name in sorted({*new, *head.layout.rows} - old - {*base.layout.rows})]
    moved = moved_files(base.tree, list(map(base.path, gone)), head.tree, arrived)
    changes = []
    for name in sorted(unread):
        before, after = base.path(name), head.path(name)
        if before not in base.tree:
            changes.append(UnreadChange(name, "added"))
        elif after not in head.tree:
            changes.append(UnreadChange(name, "moved" if before in moved else "removed"))
        elif not head.tree.same_as(after, base.tree, before):
            sizes = _data_size(base.tree, before), _data_size(head.tree, after)
            changes.append(UnreadChange(name, "shrunk" if sizes[1] < sizes[0] else "edited", sizes))
    removed = (name for name in gone if name not in unread and base.path(name) not in moved)
    return AssetChanges(removed=tuple(removed), unread=(*changes, *_left_out_changes(base, head)))


def _left_out_changes(base: Source, head: Source) -> Iterator[UnreadChange]:
    """Changes to the lists of rows that `rows_at` leaves out. They count as unread data, named `FILE#KEY`."""
    for name in head.layout.rows:
        in_base, in_head = base.structure(name), head.structure(name)
        if in_base.left_out is None or in_head.left_out is None:
            continue
        old, new = _rows_by_key(in_base.left_out), _rows_by_key(in_head.left_out)
        for key in sorted({*old, *new} - {*in_head.list_keys, *in_base.list_keys}):
            before, after = old.get(key, []), new.get(key, [])
            if before != after:
                sizes = sum(map(len, before)), sum(map(len, after))
                how: Literal["shrunk", "edited"] = "shrunk" if len(after) < len(before) else "edited"
                yield UnreadChange(f"{name}#{key}", "added" if not before else how if after else "removed", sizes)


def _rows_by_key(lists: Sequence[RowList]) -> dict[str, list[bytes]]:
    rows = defaultdict[str, list[bytes]](list)
    for listed in lists:
        rows[listed.key] += canonicals(listed.rows)
    return {key: sorted(records) for key, records in rows.items()}


def moved_files(base: Tree, gone: Sequence[str], head: Tree, arrived: Sequence[str]) -> set[str]:
    """The paths in `gone` whose content is now at a path in `arrived`. Each new path accounts for one old path."""
    by_oid, by_size = defaultdict[str, list[str]](list), defaultdict[int, list[str]](list)
    for path in arrived if gone else ():
        if oid := head.oid(path):
            by_oid[oid].append(path)
        else:  # a file that git has not hashed yet
            by_size[_file_size(head, path)].append(path)
    moved = set()
    for path in gone:
        candidates = by_oid[base.oid(path)] or (by_size[_file_size(base, path)] if by_size else [])
        if target := next((candidate for candidate in candidates if head.same_as(candidate, base, path)), None):
            candidates.remove(target)
            moved.add(path)
    return moved


def renamed_files(base: Tree, patterns: Sequence[str], head: Tree) -> list[str]:
    """The new paths of the base's files that `patterns` select, even if edited: they keep their name or first line."""
    gone = [path for path in base.below("") if selects(patterns, path) and path not in head]
    if not gone:
        return []
    names, starts = set(map(basename, gone)), {_first_line(base, path) for path in gone} - {b""}
    arrived = (path for path in head.below("") if path not in base)
    return [path for path in arrived if basename(path) in names or _first_line(head, path) in starts]


def _first_line(tree: Tree, path: str) -> bytes:
    """A file's first line, if it is long enough to tell the file from others. Else nothing."""
    with suppress(Unreadable):
        if _file_size(tree, path):
            with tree.open(path) as stream:
                line = stream.readline(1000)
            return line if len(line) > _TELLING_LINE else b""
    return b""


def _file_size(tree: Tree, path: str) -> int:
    return 0 if tree.is_submodule(path) or tree.is_link(path) else tree.size(path)


def _data_size(tree: Tree, path: str) -> int:
    """The bytes that a file holds, or that a DVC pointer states; 0 where it states none."""
    if not is_dvc_pointer(path):
        return _file_size(tree, path)
    try:
        documents = load_documents(text_of(tree.read(path, limits.SETTINGS_FILE), path), path)
        return sum(int(output.get("size", 0)) for output in documents[0]["outs"])
    except (Unreadable, LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return 0
