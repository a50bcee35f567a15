"""Data that is not read as rows: the files that hold some, and the changes to it that a diff of rows would miss."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from posixpath import splitext
from typing import Literal

from govbot.base.errors import CannotRun, Unreadable
from govbot.formats import Input, ReadOptions, Structure, read_batches
from govbot.formats.batches import rows_of
from govbot.formats.filenames import (
    is_data,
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
    collections_in,
    default_id,
    holds_objects,
    is_keyed_rows,
    large_collections,
)
from govbot.formats.streams import raw_chunks
from govbot.formats.values import Row, canonical, canonicals
from govbot.repo import dvc
from govbot.repo.moves import file_size
from govbot.row_engine.diff.schema import value_at
from govbot.row_engine.harms.case_lists import count_cases, count_values
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH
from govbot_rules.core.text import code, field_key, some
from govbot_rules.facts.dataset import Profile, UnreadChange

_FEW_LINES = 10
_BINARY_PROBE = 8000  # bytes in which a zero marks a file as binary, as for git
_FEW_OBJECTS = 2  # so many files of one object each are no dataset of one row to a file
_SENTENCE = 20  # bytes; shorter items are keywords or tokens


def unread_files(source: Source, profile: Profile | None) -> tuple[str, ...]:
    """The files that may hold rows which govbot cannot read. If no row was read, that is every unclaimed file."""
    has_rows = profile.rows and not _is_only_metadata(source, profile) if profile else source.layout.rows
    return tuple(
        name
        for name in source.layout.unclaimed
        if (not has_rows or is_unread_format(name) or source.tree.is_submodule(source.path(name)))
        and not (is_dvc_pointer(name) and source.tree.dvc_files(source.path(name)) is not None)
    )


def _is_only_metadata(source: Source, profile: Profile) -> bool:
    """Whether the only rows are one or two stray objects, such as a `metadata.json` beside the real data."""
    names = source.layout.rows
    has_lists = any(structure.list_keys for structure in source.structures.values())
    is_one_each = profile.rows == len(names) <= _FEW_OBJECTS and all(map(is_document, names)) and not has_lists
    return is_one_each and not default_id(profile.id)


def missing_rows(source: Source, profile: Profile) -> list[str]:
    """The unread files that are likely to hold rows: DVC data that is not at hand, or all of the data."""
    return [name for name in unread_files(source, profile) if not profile.rows or _points_at_rows(name)]


def require_all_rows(source: Source, profile: Profile) -> None:
    """Raises `CannotRun` if there are `missing_rows`, for a command whose answer would be wrong without them."""
    if unread := missing_rows(source, profile):
        fix = "If DVC tracks it, run `dvc fetch --all-commits`; otherwise read it with its own tool."
        raise CannotRun(f"govbot cannot read the data in {some(map(code, unread))}. {fix}")


def _points_at_rows(name: str) -> bool:
    """Whether this is DVC's pointer to a file of rows, or to a folder that may hold some."""
    target = name.removesuffix(dvc.SUFFIX)
    return target != name and (is_data(target) or not splitext(target)[1])


def changed_record_files(base: Source, head: Source) -> Iterator[str]:
    """The changed files that have no use in the manifest, but whose content shows them to hold records."""
    for name in {*base.layout.unclaimed, *head.layout.unclaimed}:
        if may_list_records(name) or is_of_unknown_kind(name):
            # Such a file may be a prompt, so only a cut counts. One that is now read as rows has lost nothing.
            is_cut = _loses_many_lines if may_list_records(name) else _loses_most_lines
            if name in base.layout.unclaimed and not head.has_same(name, base) and is_cut(base, head, name):
                yield name
        elif rank_of(name) is Rank.USUAL and not head.has_same(name, base):
            sides = [side for side in (base, head) if side.path(name) in side.tree]
            if all(name in side.layout.unclaimed for side in sides) and any(
                _holds_records(side, name) for side in sides
            ):
                yield name


def _loses_many_lines(base: Source, head: Source, name: str) -> bool:
    before, after = _line_count(base, name), _line_count(head, name)
    return before - after > max(_FEW_LINES, before // 10)


def _loses_most_lines(base: Source, head: Source, name: str) -> bool:
    """Whether a long text file stays, but loses most of its lines and of its bytes."""
    old, new = base.path(name), head.path(name)
    if new not in head.tree or 2 * file_size(head.tree, new) >= file_size(base.tree, old):
        return False
    with suppress(Unreadable), base.tree.open(old) as stream:
        if b"\0" in stream.read(_BINARY_PROBE):
            return False
    before, after = _line_count(base, name), _line_count(head, name)
    return before - after > max(MANY_VALUES, after)


def _line_count(source: Source, name: str) -> int:
    if source.path(name) in source.tree:
        with suppress(Unreadable), source.tree.open(source.path(name)) as stream:
            return sum(chunk.count(b"\n") for chunk in raw_chunks(stream))
    return 0


def _holds_records(source: Source, name: str) -> bool:
    """Whether a file in a format of rows has many, or several that have the fields which the dataset requires."""
    if is_tool_metadata(name, source.layout.unclaimed):
        return False
    try:
        file, options = Input.in_tree(source.tree, source.path(name)), ReadOptions(encoding=source.manifest.encoding)
        rows = list(islice(rows_of(read_batches(file, options)), MANY_VALUES + 1))
    except Unreadable:
        return _line_count(source, name) > MANY_VALUES and not is_document(name)
    lists = list(collections_in(rows[0]).values()) if len(rows) == 1 else [rows]
    if any(len(items) > MANY_VALUES for items in lists) or (len(rows) == 1 and is_keyed_rows(rows[0])):
        return True
    if len(rows) == 1 and count_cases(rows[0]) > MANY_VALUES:
        return True
    required = {field_key(field.partition(".")[0]) for field in source.manifest.required}
    records = (item for items in lists for item in items if isinstance(item, dict))
    return bool(required) and sum(required <= set(map(field_key, record)) for record in records) > 1


def cut_side_files(base: Source, head: Source, unread: Collection[str]) -> Iterator[UnreadChange]:
    """The data files that `files` leaves out, and that lose values. Too few to be `unread`, they may still be cases.

    Where a person chose the files, and no guess did, only cases count.
    """
    count = count_values if base.manifest.guessed else count_cases
    for name in sorted(set(base.layout.unclaimed).intersection(head.layout.unclaimed).difference(unread)):
        if (
            rank_of(name) is not Rank.USUAL
            or head.has_same(name, base)
            or is_tool_metadata(name, head.layout.unclaimed)
        ):
            continue
        if _total(count, head, name) < _total(count, base, name):
            old, new = (file_size(side.tree, side.path(name)) for side in (base, head))
            yield UnreadChange(name, "shrunk", (old, new))


def _total(count: Callable[[Row], int], source: Source, name: str) -> int:
    """The sum of `count` over a file's rows. 0 if it cannot be read."""
    file, options = Input.in_tree(source.tree, source.path(name)), ReadOptions(encoding=source.manifest.encoding)
    with suppress(Unreadable):
        return sum(map(count, rows_of(read_batches(file, options))))
    return 0


def changes_inside_row_files(base: Source, head: Source) -> Iterator[UnreadChange]:
    """The changes to collections that are in a file of rows but are not its rows. Each is named `FILE#KEY`."""
    for find in _left_out_changes, _cuts_beside_rows:
        for name in head.layout.rows:
            yield from find(name, base.structure(name), head.structure(name))
    yield from _cuts_inside_objects(base, head)


def _left_out_changes(name: str, base: Structure, head: Structure) -> Iterator[UnreadChange]:
    """Changes to the lists of rows that `rows_at` leaves out."""
    if base.left_out is None or head.left_out is None:
        return
    old, new = _rows_by_key(base.left_out), _rows_by_key(head.left_out)
    for key in sorted({*old, *new} - {*head.list_keys, *base.list_keys}):
        before, after = sorted(old[key]), sorted(new[key])
        if before != after:
            sizes = sum(map(len, before)), sum(map(len, after))
            how: Literal["shrunk", "edited"] = "shrunk" if len(after) < len(before) else "edited"
            yield UnreadChange(f"{name}#{key}", "added" if not before else how if after else "removed", sizes)


def _rows_by_key(lists: Sequence[RowList]) -> defaultdict[str, list[bytes]]:
    rows = defaultdict[str, list[bytes]](list)
    for listed in lists:
        rows[listed.key] += canonicals(listed.rows)
    return rows


def _cuts_beside_rows(name: str, base: Structure, head: Structure) -> Iterator[UnreadChange]:
    """The large collections beside a file's lists of rows that shrink, such as a list of texts or rows keyed by id."""
    if base.metadata and head.metadata and base.metadata != head.metadata:
        old, new = json.loads(base.metadata), json.loads(head.metadata)
        compared = {*base.list_keys, *head.list_keys, *(listed.key for listed in base.left_out or ())}
        keys = [key for key in large_collections(old) if key not in compared]
        yield from _cuts(name, keys, old, new, (len(base.metadata), len(head.metadata)))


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
        if base.structure(name).is_one_row and head.structure(name).is_one_row and not head.has_same(name, base):
            old, new = (next(rows_of(side.read(name)), {}) for side in (base, head))
            keys = [
                key
                for key, items in collections_in(old).items()
                if isinstance(items, list) and len(items) >= MANY_ROWS and not holds_objects(items)
                if are_few or (len(items) > MANY_VALUES and len(canonical(items)) > _SENTENCE * len(items))
            ]
            yield from _cuts(name, keys, old, new, (len(canonical(old)), len(canonical(new))))


def _cuts(name: str, keys: Iterable[str], old: Row, new: Row, sizes: tuple[int, int]) -> Iterator[UnreadChange]:
    """Those of an object's collections under `keys` that shrink or go. One that is only renamed does neither."""
    before, after = collections_in(old), collections_in(new)
    renamed = {len(items) for key, items in after.items() if key not in before}
    for key in keys:
        # What is left of rows keyed by id may be too few to look like a collection.
        rest = after.get(key) or value_at(new, tuple(key.split(".")))
        had, left = len(before[key]), len(rest) if isinstance(rest, list | dict) else 0
        if left < had and (left or had not in renamed):
            yield UnreadChange(f"{name}#{key}", "shrunk" if left else "removed", sizes)
