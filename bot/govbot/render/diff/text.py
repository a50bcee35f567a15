"""Changed rows for a terminal. `[-old-]` and `{+new+}` mark words, so that nothing depends on colour."""

from collections.abc import Iterator, Sequence

from msgspec import UNSET

from govbot.commands.diff import CellChange, DatasetChanges, RowChange
from govbot.formats.values import canonical
from govbot.render.diff.edits import entries, headline, name_of, other_changes, shortened, word_runs
from govbot.render.terminal import paint, plain, wrapped
from govbot_rules.core.places import Place
from govbot_rules.core.text import code, count, inert, some, spelled_out
from govbot_rules.facts.dataset import LabelMove

_MARKS = {"modified": ("~", "yellow"), "removed": ("-", "red"), "added": ("+", "green")}
_SHORT = 40  # characters, up to which a text is shown whole on both sides
_LONGEST = 240  # characters of a value
_CONTEXT = 50  # unchanged characters beside a change
_CELLS = 30  # fields of a row, and changes within a text
_NAMES = 10  # of rows with one edit, and of rows with one change of label


def lines(datasets: Sequence[DatasetChanges], limit: int | None, *, full: bool) -> Iterator[str]:
    """Each dataset's label changes, then up to `limit` entries of each kind. `full` cuts no value short."""
    for index, dataset in enumerate(datasets):
        yield from [""] if index else ()
        yield f"{paint(plain(dataset.label), bold=True)}: {headline(dataset)}"
        for reason in other_changes(dataset):
            yield from wrapped(reason.message, f"  {paint(reason.bump.ljust(5), 'cyan')}  ")
        yield from _label_changes(dataset.label_changes, limit)
        for kind, (mark, colour) in _MARKS.items():
            shown, more = entries(dataset, kind, limit)
            for rows in shown:
                first = rows[0]
                where = paint(plain(str(Place(first.path, first.line))), dim=True)
                name = f"{_cut(inert(first.id), full)}  " if first.id else ""
                yield from ("", f"{paint(f'{mark} {name}', colour, bold=True)}{where}", *fields(first, full))
                if others := rows[1:]:
                    yield from wrapped(
                        f"The same edit in {count(len(others), 'more row')}: {names(others, limit)}", "  "
                    )
            yield from ("", more) if more else ()


def names(rows: Sequence[RowChange], limit: int | None) -> str:
    """The first few rows' names or, with no limit, all."""
    return some((code(name_of(row)) for row in rows), _NAMES if limit else len(rows))


def _label_changes(moves: Sequence[LabelMove], limit: int | None) -> Iterator[str]:
    yield from ("", paint("Label changes:", bold=True)) if moves else ()
    for move in moves[:limit]:
        old, new = ("(long or private)" if value is None else _as_json(value) for value in (move.old, move.new))
        change = f"{plain(move.field)}: {paint(old, 'red')} → {paint(new, 'green')}"
        yield f"  {change} in {count(move.n, 'row')}: {some(map(inert, move.rows), _NAMES if limit else move.n)}"
    if limit and len(moves) > limit:
        yield f"  … and {len(moves) - limit:,} more"


def fields(row: RowChange, full: bool) -> Iterator[str]:
    """An indented line for each changed value, or for each field of an added or removed row."""
    values = [(cell.path, _change(cell, full)) for cell in row.cells]
    values += [(name, _value(value, full)) for name, value in (row.row or {}).items()]
    for name, text in values if full else values[:_CELLS]:
        yield f"    {plain(_cut(name, full) + ':')} {text}"
    if not full and len(values) > _CELLS:
        yield f"    … and {count(len(values) - _CELLS, 'more field')}. `--full` shows all."


def _cut(text: str, full: bool) -> str:
    return text if full or len(text) <= _LONGEST else f"{text[:_LONGEST]}… ({len(text):,} characters)"


def _as_json(value: object) -> str:
    """A value as JSON, so that `1`, `1.0` and `"1"` look different, with invisible characters escaped."""
    return inert(spelled_out(canonical(value).decode()))


def _value(value: object, full: bool) -> str:
    return "(absent)" if value is UNSET else _cut(_as_json(value), full)


def _change(cell: CellChange, full: bool) -> str:
    old, new = cell.old, cell.new
    if cell.file_changed:
        return f"{_value(new, full)} {paint('(the file changed)', 'yellow')}"
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > _SHORT:
        return f'"{"".join(_word_diff(old, new, full))}"'
    return f"{paint(_value(old, full), 'red')} → {paint(_value(new, full), 'green')}"


def _word_diff(old: str, new: str, full: bool) -> Iterator[str]:
    runs = word_runs(old, new)
    for index, (before, after) in enumerate(runs if full else shortened(runs, _CONTEXT)):
        if not full and index == 2 * _CELLS:
            yield "… (more changes; `--full` shows all)"
            return
        removed, added = _as_json(before)[1:-1], _as_json(after)[1:-1]
        if before != after:
            yield paint(f"[-{_cut(removed, full)}-]", "red", bold=True) if removed else ""
            yield paint(f"{{+{_cut(added, full)}+}}", "green", bold=True) if added else ""
        else:
            yield added
