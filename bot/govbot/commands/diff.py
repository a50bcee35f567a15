"""`govbot diff`: the changed rows, cell by cell. This is row content, which no other command may show."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

from msgspec import UNSET, Struct

from govbot.commands.dataset_choice import require_readable
from govbot.formats.batches import Batch, rebatch
from govbot.formats.values import Row, differ, id_text
from govbot.pipeline.check import Examined, Request, examine
from govbot.pipeline.results_routing import named
from govbot.repo.repository import Repository
from govbot.row_engine.diff.part_diff import RowChanges, changed_fields
from govbot_rules.report import Reason


class CellChange(Struct, frozen=True):
    """One value that differs between the two versions of a row."""

    path: str  # such as `traits.openness` or `turns[2].text`
    old: Any = UNSET  # unset where that version lacks it
    new: Any = UNSET


class RowChange(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An added, removed or edited row, and where it is."""

    id: str | None
    part: str | None
    path: str
    line: int | None
    row: Row | None = None  # if it was added or removed
    cells: tuple[CellChange, ...] = ()  # if it was edited


class DatasetChanges(Struct, frozen=True, kw_only=True):
    """One dataset's changed rows, and the reasons for its bump."""

    name: str
    path: str
    reasons: tuple[Reason, ...]
    counts: dict[str, int]  # of all changed rows; the lists may hold fewer
    modified: list[RowChange]
    removed: list[RowChange]
    added: list[RowChange]


def diff(
    repository: Repository,
    dataset: str | None = None,
    *,
    base: str | None = None,
    head: str | None = None,
    row_id: str | None = None,
    limit: int | None = None,
) -> list[DatasetChanges]:
    """The changed rows of the named dataset, or of every dataset that differs from the base."""
    examination = examine(repository, Request(base=base, head=head, rows_only=True), keep_rows=True)
    changed = [examined for examined in examination.datasets if examined.changed]
    if dataset is not None:
        # `named` knows only the head's datasets, and this one may have been renamed or deleted.
        folders = [examined.path for examined in changed if dataset.strip("/") in examined.names]
        folders = folders or named(dataset, examination.scope)
        changed = [examined for examined in changed if examined.path in folders]
    for examined in changed:
        if examined.case.facts.head and not examined.case.profile:
            require_readable(examined.case.facts.head)
    return [_changes_of(examined, limit, row_id) for examined in changed]


def _changes_of(dataset: Examined, limit: int | None, row_id: str | None) -> DatasetChanges:
    """Up to `limit` edited, removed and added rows each. With `row_id`, only the rows with that id."""
    reading = dataset.reading
    assert reading
    counts = dict.fromkeys(["modified", "removed", "added"], 0)
    found: dict[str, Iterable[RowChange]] = dict.fromkeys(counts, ())
    if comparison := reading.comparison or reading.partial:
        parts = comparison.changes
        counts = {kind: getattr(comparison.diff, kind) for kind in counts}
        found["modified"] = (row for part in parts for row in _edited_rows(part, row_id))
        found["removed"] = (row for part in parts for row in _whole_rows(rebatch(part.removed), part.id, row_id))
        found["added"] = (row for part in parts for row in _whole_rows(rebatch(part.added), part.id, row_id))
        if reading.partial:  # a row that looks new may be one of the base's unreadable rows
            counts["added"], found["added"] = 0, ()
    elif reading.head and reading.counted and not dataset.base:
        counts["added"] = reading.counted.profile.rows
        found["added"] = _whole_rows(reading.head.batches(), reading.head.id, row_id)
    elif reading.base and reading.base_profile and not dataset.head:
        counts["removed"] = reading.base_profile.rows
        found["removed"] = _whole_rows(reading.base.batches(), reading.base.id, row_id)
    return DatasetChanges(
        name=dataset.names[0],
        path=dataset.path or ".",
        reasons=dataset.case.bump.reasons,
        counts=counts,
        **{kind: list(islice(rows, limit)) for kind, rows in found.items()},
    )


def _with_locations(batches: Iterable[Batch], id_fields: Sequence[str]) -> Iterator[tuple[dict[str, Any], Row]]:
    """Each row, after the fields of a `RowChange` that say where it is."""
    for batch in batches:
        file = batch.file
        for row_id, line, row in zip(batch.ids(id_fields), batch.lines, batch.table.rows, strict=True):
            where = {"id": id_text(row_id) or None, "part": file.part or None, "path": file.path, "line": line or None}
            yield where, row


def _whole_rows(batches: Iterable[Batch], id_fields: Sequence[str], row_id: str | None) -> Iterator[RowChange]:
    for where, row in _with_locations(batches, id_fields):
        if row_id in (None, where["id"]):
            yield RowChange(**where, row=row)


def _edited_rows(part: RowChanges, row_id: str | None) -> Iterator[RowChange]:
    old_rows = _with_locations(rebatch([old for old, _ in part.modified]), part.id)
    new_rows = _with_locations(rebatch([new for _, new in part.modified]), part.id)
    for (_, old), (where, new) in zip(old_rows, new_rows, strict=True):
        if row_id in (None, where["id"]):
            names = changed_fields(old, new, part.ignored)
            cells = (
                cell for name in names for cell in _changed_cells(name, old.get(name, UNSET), new.get(name, UNSET))
            )
            yield RowChange(**where, cells=tuple(cells))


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
