"""Assets, the versioned files that are not rows: which of them hold unreadable data, and how they changed."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from posixpath import basename
from typing import Literal

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats import Input, ReadOptions, read_batches
from govbot.formats.batches import rows_of
from govbot.formats.filenames import (
    is_dvc_pointer,
    is_of_unknown_kind,
    is_tool_metadata,
    is_unread_format,
    may_list_records,
)
from govbot.formats.registry import Rank, is_document, rank_of
from govbot.formats.row_lists import (
    MANY_ROWS,
    MANY_VALUES,
    RowList,
    collection_sizes,
    default_id,
    holds_objects,
    is_keyed_rows,
    large_collections,
)
from govbot.formats.values import Row, canonical, canonicals
from govbot.repo.trees import Tree
from govbot.row_engine.diff.schema import value_at
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH
from govbot_rules.core.globs import selects
from govbot_rules.facts.dataset import AssetChanges, Diff, Profile, UnreadChange

_FEW_LINES = 10
_BINARY_PROBE = 8000  # bytes in which a zero marks a file as binary, as for git
_FEW_OBJECTS = 2  # so many files of one object each are no dataset of one row to a file
_TELLING_LINE = 20  # bytes


def unread_files(source: Source, profile: Profile | None) -> tuple[str, ...]:
    """The files that may hold rows which govbot cannot read. If no row was read, that is every unclaimed file."""
    has_rows = profile.rows and not _is_only_metadata(source, profile) if profile else source.layout.rows
    return tuple(
        name
        for name in source.layout.unclaimed
        if (not has_rows or is_unread_format(name) or source.tree.is_submodule(source.path(name)))
        and not (is_dvc_pointer(name) and source.tree.dvc_files(source.path(name)) is not None)
    )


def displaced_files(base: Source, head: Source, diff: Diff) -> list[str]:
    """The files whose rows count as removed only because a file of a usual format has come beside them.

    An export, such as `rows.csv` of `rows.xlsx`, is meant to take its source's place.
    """
    if head.manifest.files is not None or not diff.removed:
        return []
    exported = {basename(name).partition(".")[0] for name in head.layout.rows}
    displaced = sorted(set(base.layout.rows).intersection(head.layout.unclaimed))
    is_mostly_gone = 2 * diff.removed > sum(part.base for part in diff.parts)
    return [
        name
        for name in (displaced if is_mostly_gone else ())
        if rank_of(name) is Rank.FALLBACK and basename(name).partition(".")[0] not in exported
    ]


def _is_only_metadata(source: Source, profile: Profile) -> bool:
    """Whether the only rows are one or two stray objects, such as a `metadata.json` beside the real data."""
    names = source.layout.rows
    has_lists = any(structure.list_keys for structure in source.structures.values())
    is_one_each = profile.rows == len(names) <= _FEW_OBJECTS and all(map(is_document, names)) and not has_lists
    return is_one_each and not default_id(profile.id)


def _changed_records(base: Source, head: Source) -> Iterator[str]:
    """The changed files that have no use in the manifest, but whose content shows them to hold records."""
    for name in sorted({*base.layout.unclaimed, *head.layout.unclaimed}):
        if not (may_list_records(name) or rank_of(name) is Rank.USUAL or is_of_unknown_kind(name)):
            continue
        if head.tree.same_as(head.path(name), base.tree, base.path(name)):
            continue
        if may_list_records(name):
            # Such a file may be a prompt, so only a cut counts. One that is now read as rows has lost nothing.
            before, after = _line_count(base, name), _line_count(head, name)
            if name in base.layout.unclaimed and before - after > max(_FEW_LINES, before // 10):
                yield name
        elif is_of_unknown_kind(name):
            if name in base.layout.unclaimed and _is_mostly_cut(base, head, name):
                yield name
        elif all(name in side.layout.unclaimed for side in (base, head) if side.path(name) in side.tree) and any(
            _holds_records(side, name) for side in (base, head)
        ):
            yield name


def _is_mostly_cut(base: Source, head: Source, name: str) -> bool:
    """Whether a long text file stays, but loses most of its lines and of its bytes."""
    old, new = base.path(name), head.path(name)
    if new not in head.tree or 2 * _file_size(head.tree, new) >= _file_size(base.tree, old):
        return False
    with suppress(Unreadable), base.tree.open(old) as stream:
        if b"\0" in stream.read(_BINARY_PROBE):
            return False
    before, after = _line_count(base, name), _line_count(head, name)
    return before - after > max(MANY_VALUES, after)


def _line_count(source: Source, name: str) -> int:
    path = source.path(name)
    with suppress(Unreadable):
        if path in source.tree and _file_size(source.tree, path):
            with source.tree.open(path) as stream:
                return sum(chunk.count(b"\n") for chunk in iter(partial(stream.read, limits.MIB), b""))
    return 0


def _holds_records(source: Source, name: str) -> bool:
    """Whether a file in a format of rows has many, or is an object with a large collection in it."""
    path = source.path(name)
    if path not in source.tree or not _file_size(source.tree, path) or is_tool_metadata(name, source.layout.unclaimed):
        return False
    try:
        batches = read_batches(Input.in_tree(source.tree, path), ReadOptions(encoding=source.manifest.encoding))
        rows = list(islice(rows_of(batches), MANY_VALUES + 1))
    except Unreadable:
        return _line_count(source, name) > MANY_VALUES and not is_document(name)
    if len(rows) == 1:
        return is_keyed_rows(rows[0]) or any(size > MANY_VALUES for size in large_collections(rows[0]).values())
    return len(rows) > MANY_VALUES


def asset_changes(base: Source, head: Source, unread: Collection[str]) -> AssetChanges:
    """The removed assets, and the changes to unread data.

    `unread` names the unread files of both sides, so that a change cannot exempt a file that it edits.
    """
    unread = {*unread, *_changed_records(base, head)}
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
    return AssetChanges(
        removed=tuple(removed),
        unread=(
            *changes,
            *_left_out_changes(base, head),
            *_cuts_beside_rows(base, head),
            *_cuts_inside_objects(base, head),
        ),
    )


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


def _cuts_beside_rows(base: Source, head: Source) -> Iterator[UnreadChange]:
    """The large collections beside a file's lists of rows that shrink, such as a list of texts or rows keyed by id."""
    for name in head.layout.rows:
        in_base, in_head = base.structure(name), head.structure(name)
        if not (in_base.metadata and in_head.metadata) or in_base.metadata == in_head.metadata:
            continue
        old, new = json.loads(in_base.metadata), json.loads(in_head.metadata)
        compared = {*in_base.list_keys, *in_head.list_keys, *(listed.key for listed in in_base.left_out or ())}
        keys = [key for key in large_collections(old) if key not in compared]
        yield from _cuts(name, keys, old, new, (len(in_base.metadata), len(in_head.metadata)))


def _cuts_inside_objects(base: Source, head: Source) -> Iterator[UnreadChange]:
    """The lists of plain values that shrink in a file which is read as one row, but has no id and may hold many.

    Such are `{"easy": [TEXTS], "hard": [TEXTS]}` and a table stored by column. Where many files are one row each, only
    a long list of sentences counts, since a row may list its keywords or tokens.
    """
    try:
        if not set(base.id) <= {PATH}:
            return
    except Unreadable:  # the base's first rows, from which the id is guessed
        return
    are_few = len(base.layout.rows) <= _FEW_OBJECTS and all(
        base.structure(name).is_one_row for name in base.layout.rows
    )
    for name in head.layout.rows:
        if not (base.structure(name).is_one_row and head.structure(name).is_one_row):
            continue
        if head.tree.same_as(head.path(name), base.tree, base.path(name)):
            continue
        old, new = (next(rows_of(side.read(name)), {}) for side in (base, head))
        keys = []
        for key, size in collection_sizes(old):
            items = value_at(old, tuple(key.split(".")))
            if not isinstance(items, list) or size < MANY_ROWS or holds_objects(items):
                continue
            if are_few or (size > MANY_VALUES and len(canonical(items)) > _TELLING_LINE * size):
                keys.append(key)
        yield from _cuts(name, keys, old, new, (len(canonical(old)), len(canonical(new))))


def _cuts(name: str, keys: Sequence[str], old: Row, new: Row, sizes: tuple[int, int]) -> Iterator[UnreadChange]:
    """Those of an object's collections under `keys` that shrink or go. One that is only renamed does neither."""
    before, after = dict(collection_sizes(old)), dict(collection_sizes(new))
    renamed = {size for key, size in after.items() if key not in before}
    for key in keys:
        # What is left of rows keyed by id may be too few to look like a collection.
        rest = value_at(new, tuple(key.split(".")))
        left = after.get(key, len(rest) if isinstance(rest, dict) else 0)
        if left < before[key] and (left or before[key] not in renamed):
            yield UnreadChange(f"{name}#{key}", "shrunk" if left else "removed", sizes)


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
    output = tree.dvc_output(path)
    return output.size if output else 0
