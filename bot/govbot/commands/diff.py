"""`govbot diff`: the changed rows, cell by cell. This is row content, which a report never shows."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from govbot.commands.dataset_choice import require_readable
from govbot.formats.batches import Batch, RowRef, rebatch
from govbot.formats.values import Row, differ, id_text
from govbot.pipeline.check import Examined, Request, examine
from govbot.repo.repository import Repository
from govbot.row_engine.combinations import Combinations
from govbot.row_engine.diff.part_diff import RowChanges, changed_fields
from govbot.trust.shown import grouped_moves
from govbot_rules.config.manifest import PATH
from govbot_rules.core.text import field_key
from govbot_rules.facts.dataset import LabelChange, LabelMove
from govbot_rules.report import Reason

_POSITION = re.compile(r"\[\d+\]")


class CellChange(Struct, frozen=True, omit_defaults=True):
    """One value that differs between the two versions of a row."""

    path: str  # such as `traits.openness` or `turns[2].text`
    old: Any = UNSET  # unset where that version lacks it
    new: Any = UNSET
    file_changed: bool = False  # the value is the same, but the media file that it names is not


class RowChange(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An added, removed or edited row, and where it is."""

    id: str | None
    part: str | None
    path: str
    line: int | None
    row: Row | None = None  # if it was added or removed
    cells: tuple[CellChange, ...] = ()  # if it was edited
    relabelled: bool = False  # the edit replaced a label or a group
    unchanged: Row | None = None  # an edited row's other fields; only `with_context`
    groups: tuple[str, ...] = ()  # each `axis=group` that it was or is in; only `with_context`


class DatasetChanges(Struct, frozen=True, kw_only=True):
    """One dataset's changed rows, and the reasons for its bump."""

    name: str
    label: str  # the name, or the path if another dataset has that name too
    path: str
    reasons: tuple[Reason, ...]
    counts: dict[str, int]  # of all changed rows; the lists may hold fewer
    matching: dict[str, int]  # of those that have the id and the field that were asked for
    label_changes: tuple[LabelMove, ...]
    modified: list[RowChange]  # those with a replaced label first
    removed: list[RowChange]
    added: list[RowChange]


class Selection(Struct, frozen=True, kw_only=True):
    """Which changed rows to give, and how much about each."""

    row_id: str | None = None
    field: str | None = None
    limit: int | None = None  # on the rows of each kind
    every_edit: bool = False  # the limit spares edited rows, which the caller will group
    with_context: bool = False

    def has_field(self, path: str) -> bool:
        """Whether `field` names the value at `path` or one that holds it: `tags.age` answers to `tags` and `age`."""
        if self.field is None:
            return True
        wanted = re.escape(field_key(self.field))
        return any(re.search(rf"(^|\.){wanted}($|[.\[])", field_key(name)) for name in (path, _POSITION.sub("", path)))


def diff(
    repository: Repository,
    dataset: str | None,
    selection: Selection,
    *,
    base: str | None = None,
    head: str | None = None,
) -> list[DatasetChanges]:
    """The changed rows of the named dataset, or of every dataset that differs from the base."""
    examination = examine(repository, Request(base=base, head=head, rows_only=True), keep_rows=True)
    changed = [examined for examined in examination.datasets if examined.changed]
    if dataset is not None:
        # `named` knows only the head's datasets, and this one may have been renamed or deleted.
        folders = [examined.path for examined in changed if dataset.strip("/") in examined.names]
        folders = folders or examination.scope.folders_named(dataset)
        changed = [examined for examined in changed if examined.path in folders]
    for examined in changed:
        if examined.case.facts.head and not examined.case.profile:
            require_readable(examined.case.facts.head)
    return [_changes_of(examined, examination.scope.label_of(examined.path), selection) for examined in changed]


def _changes_of(dataset: Examined, label: str, selection: Selection) -> DatasetChanges:
    reading = dataset.reading
    assert reading
    source = reading.head or reading.base
    reader = _RowReader(selection, Combinations(source.manifest) if source and selection.with_context else None)
    counts = dict.fromkeys(["modified", "removed", "added"], 0)
    found: dict[str, Iterable[RowChange]] = dict.fromkeys(counts, ())
    labels: list[LabelChange] = []
    if comparison := reading.comparison or reading.partial:
        parts, edited = comparison.changes, list[RowChange]()
        counts = {kind: getattr(comparison.diff, kind) for kind in counts}
        for part, part_diff in zip(parts, comparison.diff.parts, strict=True):
            changes = [change for change in part_diff.label_changes if selection.has_field(change.field)]
            edited += reader.edited_rows(part, {name for change in changes for name in change.rows})
            labels += changes
        found["modified"] = sorted(edited, key=lambda row: not row.relabelled)
        found["removed"] = (row for part in parts for row in reader.whole_rows(rebatch(part.removed), part.id))
        found["added"] = (row for part in parts for row in reader.whole_rows(rebatch(part.added), part.id))
        if reading.partial:  # a row that looks new may be one of the base's unreadable rows
            counts["added"], found["added"] = 0, ()
    elif reading.head and reading.counted and not dataset.base:
        counts["added"] = reading.counted.profile.rows
        found["added"] = reader.whole_rows(reading.head.batches(), reading.head.id)
    elif reading.base and reading.base_profile and not dataset.head:
        counts["removed"] = reading.base_profile.rows
        found["removed"] = reader.whole_rows(reading.base.batches(), reading.base.id)
    matching, lists = dict(counts), {}
    for kind, rows in found.items():
        rest = iter(rows)
        lists[kind] = list(islice(rest, None if kind == "modified" and selection.every_edit else selection.limit))
        if (selection.row_id, selection.field) != (None, None):
            matching[kind] = len(lists[kind]) + sum(1 for _ in rest)
    return DatasetChanges(
        name=dataset.names[0],
        label=label,
        path=dataset.path or ".",
        reasons=dataset.case.bump.reasons,
        counts=counts,
        matching=matching,
        label_changes=_moves(labels) if selection.row_id is None else (),
        **lists,
    )


def _moves(changes: Iterable[LabelChange]) -> tuple[LabelMove, ...]:
    return grouped_moves((change.field, change.old, change.new, change.rows) for change in changes)


class _RowReader:
    """Turns the records that differ into the `RowChange`s that a selection asks for."""

    def __init__(self, selection: Selection, combinations: Combinations | None) -> None:
        self._selection, self._combinations = selection, combinations

    def whole_rows(self, batches: Iterable[Batch], id_fields: Sequence[str]) -> Iterator[RowChange]:
        selection = self._selection
        for change, _, row in self._located(batches, id_fields):
            kept = row if selection.field is None else {name: row[name] for name in filter(selection.has_field, row)}
            if selection.row_id in (None, change.id) and (kept or not row):
                yield replace(change, row=kept)

    def edited_rows(self, part: RowChanges, relabelled: Container[str]) -> Iterator[RowChange]:
        """`relabelled` are the rows with a replaced label, as a report names them."""
        selection = self._selection
        before, after = (self._located(rebatch([pair[side] for pair in part.modified]), part.id) for side in (0, 1))
        for (was, ref), (earlier, _, old), (change, shown, new) in zip(part.modified, before, after, strict=True):
            if selection.row_id not in (None, change.id):
                continue
            names = changed_fields(old, new, part.ignored)
            cells = [c for name in names for c in _changed_cells(name, old.get(name, UNSET), new.get(name, UNSET))]
            if part.is_moved((was, ref)):
                cells.append(CellChange(PATH, was.file.name, ref.file.name))
            if kept := tuple(
                cell for cell in (*cells, *_replaced_files(part, ref, names)) if selection.has_field(cell.path)
            ):
                change = replace(change, cells=kept, relabelled=shown in relabelled)
                if selection.with_context:
                    rest = {name: value for name, value in new.items() if name not in names and name not in part.id}
                    groups = tuple(dict.fromkeys(change.groups + earlier.groups))
                    change = replace(change, unchanged=rest, groups=groups)
                yield change

    def _located(self, batches: Iterable[Batch], id_fields: Sequence[str]) -> Iterator[tuple[RowChange, str, Row]]:
        """Each row, after a `RowChange` that says only where it is, and its name in a report."""
        for batch in batches:
            file, ids = batch.file, batch.ids(id_fields)
            for index, (row, groups) in enumerate(zip(batch.table.rows, self._groups(batch, ids), strict=True)):
                row_id, line = id_text(ids[index]) or None, batch.lines[index] or None
                change = RowChange(id=row_id, part=file.part or None, path=file.path, line=line, groups=groups)
                yield change, batch.shown(index, ids), row

    def _groups(self, batch: Batch, ids: Sequence[str]) -> list[tuple[str, ...]]:
        if not self._combinations:
            return [()] * len(batch)
        numbers, axes = self._combinations.of(batch, ids), self._combinations.columns().items()
        return [tuple(f"{axis}={group}" for axis, column in axes for group in column[number]) for number in numbers]


def _replaced_files(part: RowChanges, ref: RowRef, edited: Container[str]) -> Iterator[CellChange]:
    """A change for each field of the row that names the same media file as before, with other content."""
    for name in part.replaced_media.get(ref, ()) if part.replaced_media else ():
        if name not in edited:
            (value,) = next(rebatch([ref])).values(name)
            yield CellChange(name, value, value, file_changed=True)


def _changed_cells(path: str, old: Any, new: Any) -> Iterator[CellChange]:
    """The innermost values that differ, looking inside objects and lists."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _changed_cells(f"{path}.{name}", old.get(name, UNSET), new.get(name, UNSET))
    elif isinstance(old, list) and isinstance(new, list):
        # An item put in or taken out must not make every later one look edited.
        while len(old) != len(new) and old and new and not differ(old[-1], new[-1]):
            old, new = old[:-1], new[:-1]
        for index, (old_item, new_item) in enumerate(zip_longest(old, new, fillvalue=UNSET)):
            yield from _changed_cells(f"{path}[{index}]", old_item, new_item)
    elif old is UNSET or new is UNSET or differ(old, new):
        yield CellChange(path, old, new)
