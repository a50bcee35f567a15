"""The little row content that a report may show: common values of labels, and the rows that the policy asks for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from govbot.dataset.versions import DatasetRows
from govbot.formats.batches import Batch, rebatch, rows_of
from govbot.formats.json_skim import bare_values
from govbot.formats.values import Row, as_text, as_texts
from govbot.row_engine.diff.part_diff import changed_fields
from govbot.trust.personal import has_personal_data
from govbot_rules.facts.dataset import LabelMove, ShownRow

_COMMON = 5  # a value that this many rows hold is a class, and not one row's content


def label_moves(reading: DatasetRows) -> tuple[LabelMove, ...]:
    """The label changes of all parts, commonest first. Values that may not be named are None, and grouped as one."""
    if not (reading.comparison and reading.head and reading.counted):
        return ()
    changes = [change for part in reading.comparison.diff.parts for change in part.label_changes]
    values: dict[str, set[str]] = {}
    for change in changes:
        values.setdefault(change.field, set()).update(filter(None, (change.old, change.new)))
    all_axes = reading.counted.profile.axes
    axes = {change.field: all_axes[change.field] for change in changes if change.is_axis and change.field in all_axes}
    # The written rows are at hand, and often settle a value. For the others git must give the files again.
    written = reading.comparison.written
    wanted = {(name, value) for name, found in values.items() if name not in axes for value in found}
    common = _common_values(rebatch(written), wanted)
    if len(written) < reading.counted.profile.rows:
        common |= _common_values(reading.head.batches(parsed=False), wanted - common)
    for name, axis in axes.items():
        for value in values[name]:
            if all(axis.counts.get(group, 0) >= _COMMON for group in (value.split(", ") if axis.multi else [value])):
                common.add((name, value))
    named = {(name, value) for name, value in common if not has_personal_data({name: value})}

    def if_named(field: str, value: str | None) -> str | None:
        return value if not value or (field, value) in named else None

    return grouped_moves(
        (change.field, if_named(change.field, change.old), if_named(change.field, change.new), change.rows)
        for change in changes
    )


def grouped_moves(changes: Iterable[tuple[str, str | None, str | None, Iterable[str]]]) -> tuple[LabelMove, ...]:
    """One move for each field, old value and new value, with all of its rows; commonest first."""
    rows: dict[tuple[str, str | None, str | None], list[str]] = {}
    for field, old, new, names in changes:
        rows.setdefault((field, old, new), []).extend(names)
    moves = (LabelMove(*key, n=len(ids), rows=tuple(ids)) for key, ids in rows.items())
    return tuple(sorted(moves, key=lambda move: -move.n))


def _common_values(batches: Iterable[Batch], wanted: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
    """The fields and values, of those wanted, that enough rows hold. Reading stops once all are settled."""
    pending = defaultdict[str, set[str]](set)
    for name, value in wanted:
        pending[name].add(value)
    counts = {name: Counter[str]() for name in pending}
    for batch in batches if pending else ():
        for name, values in pending.items():
            found = Counter(filter(values.__contains__, as_texts(bare_values(batch, name))))
            counts[name].update(found)
            values.difference_update(value for value in found if counts[name][value] >= _COMMON)
        if not any(pending.values()):
            break
    return {(name, value) for name, held in counts.items() for value, n in held.items() if n >= _COMMON}


def shown_rows(reading: DatasetRows, most: int, *, is_new: bool) -> tuple[ShownRow, ...]:
    """Up to `most` edited or added rows as the head has them, leaving out any with personal data."""
    rows = (
        ShownRow(name, {field: as_text(value) for field, value in row.items()}, edited)
        for name, row, edited in _written_rows(reading, is_new)
        if not has_personal_data(row)
    )
    return tuple(islice(rows, most))


def _written_rows(reading: DatasetRows, is_new: bool) -> Iterator[tuple[str, Row, tuple[str, ...] | None]]:
    """Each edited row's name, content and edited fields; then the added rows, which have None for the last."""

    def named(batches: Iterator[Batch]) -> Iterator[tuple[str, Row]]:
        for batch in batches:
            ids = batch.ids(reading.head.id if reading.head else ())
            yield from ((batch.shown(index, ids), row) for index, row in enumerate(batch.table.rows))

    parts = reading.comparison.changes if reading.comparison else ()
    for part in parts:
        before, after = (rebatch([pair[side] for pair in part.modified]) for side in (0, 1))
        for old, (name, new) in zip(rows_of(before), named(after), strict=True):
            yield name, new, tuple(field for field in changed_fields(old, new, part.ignored) if field in new)
    added = reading.head.batches() if is_new and reading.head else rebatch([r for part in parts for r in part.added])
    yield from ((name, row, None) for name, row in named(added))
