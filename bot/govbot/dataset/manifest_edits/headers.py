"""Edits of `header`, for tables that gain or lose a header line or columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, islice

from govbot.dataset.folder import Folder
from govbot.dataset.manifest_edits.files import gone_and_added, source_with
from govbot.formats.batches import rows_of
from govbot.formats.csv_header import Header, field_names
from govbot.row_engine.source import Source
from govbot_rules.core.text import code, field_key, is_private, some
from govbot_rules.facts.dataset import ManifestEdit

_COLUMN_NAME = re.compile(r"[^\W\d]\S*( \S+){0,3}")
_REGULAR = 0.9  # so many of a table's lines have as many cells as its first, or the first is at fault
_SAMPLE_ROWS = 1000


def new_header(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For tables that now start with the names of their columns, a line that `header` would have read as a row."""
    if not (given := head.manifest.header):
        return
    # Read without `header`, each table's first line is its header.
    old_lines, lines = (list(source_with(folder, header=None).headers()) for folder in (base, head))
    known = {field_names(header.cells) for _, header in old_lines}
    named = [field_names(header.cells) for _, header in lines if _is_names(header)]
    new = {names for names in named if names not in known and list(map(field_key, names)) != [*map(field_key, given)]}
    if len(new) != 1:
        return
    (names,) = new
    in_every_table = named.count(names) == len(lines)
    if in_every_table or len(names) == len(given):
        cause = f"a header line now names the columns {some(map(code, names), 3)}"
        yield ManifestEdit(cause, ("header",), "remove")
        if not in_every_table:
            yield ManifestEdit(cause, ("header",), "add", list(names))


def dropped_header(base: Folder, head: Folder, read: Source | None) -> Iterator[ManifestEdit]:
    """For a table that lost its header line, so that its first row would be taken for the names of its columns."""
    if head.manifest.header or not read:
        return
    bare = {name for name in read.layout.rows if any(line.is_data for line in read.structure(name).headers)}
    old_lines = [(name, line) for name, line in base.source().headers() if not line.is_data] if bare else []
    names = {field_names(line.cells) for _, line in old_lines}
    if len(names) == 1 and not base.manifest.header and (lost := sorted(bare & {name for name, _ in old_lines})):
        (known,) = names
        lines = (line for _, line in read.headers())
        if all(len(line.cells) == len(known) if line.is_data else field_names(line.cells) == known for line in lines):
            yield ManifestEdit(f"{code(lost[0])} lost its header line", ("header",), "add", list(known))


def other_columns(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For tables without a header line that all gained or lost columns. A column's name follows its values."""
    given = head.manifest.header
    if not given or given != base.manifest.header:
        return
    was, now = (
        {len(line.cells) if line.fit > _REGULAR else 0 for _, line in source_with(folder, header=None).headers()}
        for folder in (base, head)
    )
    if len(now) != 1 or (width := min(now)) in (0, len(given), *was):
        return
    numbers = tuple(map(str, range(width)))
    old, new = _values_by_column(base.source(), given), _values_by_column(source_with(head, header=numbers), numbers)
    likeness = {(name, at): len(old[name] & new[at]) / len(old[name] | new[at]) for name in old for at in new}
    named: dict[str, str] = {}
    for name, at in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if likeness[name, at] > 0.5 and at not in named and name not in named.values():
            named[at] = name
    unused = _unused_names(given)
    names = [named.get(at) or next(unused) for at in numbers[: max(map(int, new), default=-1) + 1]]
    if len(named) == min(len(old), len(new)) and names != list(given[: len(names)]):
        yield from _set_header(f"the tables now have {len(names)} columns", names)


def wider_table(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For a new table without a header line that has more columns than `header` names."""
    if not (given := head.manifest.header):
        return
    added = gone_and_added(base, head)[1]
    for name, line in source_with(head, header=None).headers():
        if name in added and line.fit > _REGULAR and len(line.cells) > len(given) and line.is_data is not False:
            names = [*given, *islice(_unused_names(given), len(line.cells) - len(given))]
            yield from _set_header(f"{code(name)} has {len(names)} columns", names)
            return


def _set_header(cause: str, names: list[str]) -> Iterator[ManifestEdit]:
    """The list is written anew, since its order matters."""
    yield ManifestEdit(cause, ("header",), "remove")
    yield ManifestEdit(cause, ("header",), "add", names)


def _unused_names(given: Sequence[str]) -> Iterator[str]:
    return (name for number in count(len(given) + 1) if (name := f"column_{number}") not in given)


def _values_by_column(source: Source, names: Sequence[str]) -> dict[str, set[str]]:
    """The values of each column that has any, in the first rows."""
    rows = list(islice(rows_of(source.batches()), _SAMPLE_ROWS))
    return {name: values for name in names if (values := {row[name] for row in rows if name in row})}


def _is_names(header: Header) -> bool:
    first, *others = (cell.strip() for cell in header.cells)
    cells = [first, *others] if first else others  # pandas gives its index no name
    return not header.is_data and all(_COLUMN_NAME.fullmatch(cell) and not is_private(cell) for cell in cells)
