"""Tells whether a pull request still makes the change that was reviewed, although its base may have moved on.

Each test takes four versions. The change is the same if the head is what merging the reviewed commit with today's base
gives. Whatever cannot be read or merged counts as different.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.dataset.versions import DatasetRows, read_rows
from govbot.formats.batches import RowRef, rebatch, rows_of
from govbot.formats.registry import compression_of
from govbot.formats.values import Row, canonical, canonicals, differ
from govbot.repo.trees import Tree
from govbot.row_engine.diff.part_diff import RowChanges
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PART, PATH

T = TypeVar("T")
U = TypeVar("U")

_WORD = re.compile(r"[\w\x80-\xff]+|.", re.DOTALL)
_MOST_COMPARISONS = 10**9  # aligning two sequences takes a bit of memory for each pair of items
_YAML_COMMENT = re.compile(rb"(?<!\S)#.*")


class Four(NamedTuple, Generic[T]):
    """Something in the reviewed commit and in its merge base, and in today's head and merge base."""

    old_base: T
    reviewed: T
    base: T
    head: T

    def map(self, function: Callable[[T], U]) -> "Four[U]":
        return Four(*map(function, self))


class File(NamedTuple):
    """A path in a tree, which may lack it."""

    tree: Tree
    path: str

    def equals(self, other: "File") -> bool:
        return self.tree.same_as(self.path, other.tree, other.path)


def is_plain_merge(file: Four[File]) -> bool:
    """Whether at most one side changed the file, or both alike, and the head has that version."""
    if file.reviewed.equals(file.old_base):
        return file.head.equals(file.base)
    return file.head.equals(file.reviewed) and (file.base.equals(file.old_base) or file.base.equals(file.reviewed))


def same_file_change(file: Four[File]) -> bool:
    """Whether the head makes the reviewed change to a file."""
    if is_plain_merge(file):
        return True
    if file.old_base.equals(file.base) or file.old_base.equals(file.reviewed):
        return False
    if not all(path in tree for tree, path in file):
        return False
    try:
        return _same_text_change(file.map(lambda side: side.tree.read(side.path, limits.CARD).decode("latin-1")))
    except Unreadable:
        return False


def same_lines_change(lines: Four[list[str]]) -> bool:
    """`_same_text_change`, for lines without their endings."""
    return _same_text_change(lines.map(lambda side: "".join(f"{line}\n" for line in side)))


def _same_text_change(texts: Four[str]) -> bool:
    """Whether the head is the merge of both sides' edits, line by line or else word by word."""
    return _is_merge(texts.map(lambda text: text.splitlines(True))) or _is_merge(texts.map(_WORD.findall))


def _is_merge(pieces: Four[list[str]]) -> bool:
    """What both sides add in one place may be in either order."""
    if len(pieces.old_base) * max(map(len, pieces)) > _MOST_COMPARISONS:
        return False
    ours, theirs = (_edits(pieces.old_base, side) for side in (pieces.reviewed, pieces.base))
    return any(_apply(pieces.old_base, edits) == pieces.head for edits in (theirs + ours, ours + theirs))


_Edit = tuple[int, int, tuple[str, ...]]  # the start and end of a run of pieces, and those that replace it


def _edits(old: list[str], new: list[str]) -> list[_Edit]:
    from rapidfuzz.distance import Indel

    edits: list[_Edit] = []
    start = new_start = 0
    for kept in Indel.opcodes(old, new).as_matching_blocks():  # the last one is empty, and at the end
        if (start, new_start) != (kept.a, kept.b):
            edits.append((start, kept.a, tuple(new[new_start : kept.b])))
        start, new_start = kept.a + kept.size, kept.b + kept.size
    return edits


def _apply(pieces: list[str], edits: Iterable[_Edit]) -> list[str] | None:
    """The pieces after the edits, or None if two of those overlap."""
    merged: list[str] = []
    done = 0
    for start, end, replacement in sorted(dict.fromkeys(edits), key=lambda edit: edit[:2]):
        if start < done:
            return None
        merged += [*pieces[done:start], *replacement]
        done = end
    return [*merged, *pieces[done:]]


def row_files(folders: Four[Folder]) -> set[str]:
    """The names of the files that hold rows in every version that has them."""
    rows, others = set[str](), set[str]()
    for folder in folders:
        try:
            layout = folder.source().layout
        except Unreadable:
            return set()
        rows.update(layout.rows, layout.joined)
        others.update(set(folder.names).difference(layout.rows, layout.joined))
    return rows - others


def same_rows_change(folders: Four[Folder], names: Iterable[str]) -> bool:
    """Whether the same rows are added, removed and edited, to the same values. `names` are the files in doubt.

    A part of the reviewed change may be missing if the base has since made it too.
    """
    old_base, reviewed, base, head = folders
    readings = [read_rows(*pair) for pair in ((old_base, reviewed), (old_base, base), (base, head))]
    if not all(reading.comparison for reading in readings):
        return False
    names, origins = list(names), _Origins(readings[1])
    then, upstream, now = (
        _row_changes(reading, origins, from_old_base=reading is not readings[2]) + _other_changes(reading, names)
        for reading in readings
    )
    return now <= then and then - now <= upstream


def _parts(reading: DatasetRows) -> Sequence[RowChanges]:
    assert reading.comparison
    return reading.comparison.changes


def _rows(refs: Sequence[RowRef], reading: DatasetRows) -> Iterator[Row]:
    """The records as rows, with their file and part where those give a row a meaning."""
    uses_path = any(side.manifest.uses(PATH) for side in (reading.base, reading.head) if side)
    for ref, row in zip(refs, rows_of(rebatch(refs)), strict=True):
        yield {**row, PATH: uses_path and ref.file.name, PART: ref.file.part}


def _pairs(part: RowChanges, reading: DatasetRows) -> Iterator[tuple[Row, Row]]:
    before, after = (_rows([pair[side] for pair in part.modified], reading) for side in (0, 1))
    return zip(before, after, strict=True)


class _Origins:
    """Names a row of either base by its content in the old one, since an id may be missing or repeated."""

    def __init__(self, upstream: DatasetRows) -> None:
        self._one_sided = {field for part in _parts(upstream) for field in part.ignored}
        self._earlier = {
            self._content(new): self._content(old) for part in _parts(upstream) for old, new in _pairs(part, upstream)
        }

    def _content(self, row: Row) -> bytes:
        return canonical({field: value for field, value in row.items() if field not in self._one_sided})

    def name(self, row: Row, from_old_base: bool) -> bytes:
        content = self._content(row)
        return content if from_old_base else self._earlier.get(content, content)


def _row_changes(reading: DatasetRows, origins: _Origins, *, from_old_base: bool) -> Counter[Hashable]:
    """Each added row, removed row and edited cell, each field that is added or dropped, and each renamed part."""
    assert reading.comparison
    changes = Counter[Hashable](("renamed", *names) for names in reading.comparison.diff.parts_renamed.items())
    for part in _parts(reading):
        changes.update(("field", part.part, field) for field in part.ignored)
        changes.update(("added", part.part, canonical(row)) for row in _rows(part.added, reading))
        changes.update(("removed", part.part, origins.name(row, from_old_base)) for row in _rows(part.removed, reading))
        for old, new in _pairs(part, reading):
            name = origins.name(old, from_old_base)
            changes.update(("edited", part.part, name, *cell) for cell in _edited_cells(old, new))
        # A row that only gains a new field is not among the edited ones.
        for row in _rows(part.written, reading) if part.ignored else ():
            if gained := {field: row[field] for field in part.ignored if field in row}:
                rest = {field: value for field, value in row.items() if field not in gained}
                changes["gained", part.part, origins.name(rest, from_old_base), canonical(gained)] += 1
    return changes


def _edited_cells(old: Row, new: Row, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], bytes | None]]:
    """The path of each value that differs, and the new value; None if it is gone."""
    for field in old.keys() | new.keys():
        if isinstance(old.get(field), dict) and isinstance(new.get(field), dict):
            yield from _edited_cells(old[field], new[field], (*path, field))
        elif field not in new:
            yield (*path, field), None
        elif field not in old or differ(old[field], new[field]):
            yield (*path, field), canonical(new[field])


def _other_changes(reading: DatasetRows, names: Sequence[str]) -> Counter[Hashable]:
    """What the files of rows gain and lose besides rows."""
    assert reading.base and reading.head
    old, new = (Counter(_beside_rows(source, names)) for source in (reading.base, reading.head))
    return Counter[Hashable]([*(("-", text) for text in (old - new).elements()), *(new - old).elements()])


def _beside_rows(source: Source, names: Iterable[str]) -> Iterator[bytes]:
    """What the files hold that is in no row: an object's other keys, the lines above a header, and comments."""
    for name in names:
        if (path := source.path(name)) not in source.tree:
            continue
        next(source.read(name), None)
        structure = source.structure(name)
        yield from filter(None, [structure.metadata])
        yield from (row for listed in structure.left_out or () for row in canonicals(listed.rows))
        if not compression_of(name):
            with source.tree.open(path) as stream:
                yield from islice(stream, (structure.guessed_header or 1) - 1)
                if name.lower().endswith((".yml", ".yaml")):
                    yield from _YAML_COMMENT.findall(stream.read())
