"""Changed rows for a terminal. `[-old-]` and `{+new+}` mark words, so that nothing depends on colour."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile

from msgspec import UNSET

from govbot.commands.diff import CellChange, DatasetChanges, RowChange
from govbot.formats.values import canonical
from govbot.render.terminal import paint, plain, wrapped
from govbot_rules.core.places import Place
from govbot_rules.core.text import count, inert

_MARKS = {"modified": ("~", "edited", "yellow"), "removed": ("-", "removed", "red"), "added": ("+", "added", "green")}
_SHORT = 40  # characters, up to which a text is shown whole on both sides
_LONGEST = 240  # characters of a value
_CONTEXT = 50  # unchanged characters beside a change
_CELLS = 30  # fields of a row, and changes within a text
_MOST_TOKENS = 4000  # matching is quadratic at worst
_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)


def lines(dataset: DatasetChanges, *, full: bool, filtered: bool) -> Iterator[str]:
    """One dataset's changed rows. `full` cuts nothing short; `filtered` leaves out the count of rows not shown."""
    counts = ", ".join(f"{n:,} {_MARKS[kind][1]}" for kind, n in dataset.counts.items() if n)
    unread = any(reason.kind == "unread-data-changed" for reason in dataset.reasons)
    same = "no row that govbot can read differs" if unread else "no row differs"
    yield f"{paint(plain(dataset.name), bold=True)}: {counts or same}"
    for reason in dataset.reasons:
        if "rows-" not in reason.kind:
            yield from wrapped(reason.message, f"  {paint(reason.bump.ljust(5), 'cyan')}  ")
    for kind, (mark, verb, colour) in _MARKS.items():
        rows: list[RowChange] = getattr(dataset, kind)
        for row in rows:
            where = plain(str(Place(row.path, row.line)))
            name = f"{_cut(inert(row.id), full)}  " if row.id else ""
            yield from ("", f"{paint(f'{mark} {name}', colour, bold=True)}{paint(where, dim=True)}")
            yield from _fields(row, full)
        if not filtered and (more := dataset.counts[kind] - len(rows)):
            yield from ("", f"… and {count(more, f'more {verb} row')}. `--limit 0` shows all, and `--id` one.")


def _fields(row: RowChange, full: bool) -> Iterator[str]:
    fields = [(cell.path, _change(cell, full)) for cell in row.cells]
    fields += [(name, _value(value, full)) for name, value in (row.row or {}).items()]
    for name, text in fields if full else fields[:_CELLS]:
        yield f"    {plain(_cut(name, full) + ':')} {text}"
    if not full and len(fields) > _CELLS:
        yield f"    … and {count(len(fields) - _CELLS, 'more field')}. `--full` shows all."


def _cut(text: str, full: bool) -> str:
    return text if full or len(text) <= _LONGEST else f"{text[:_LONGEST]}… ({len(text):,} characters)"


def _as_json(value: object) -> str:
    """A value as JSON, so that `1`, `1.0` and `"1"` look different, with invisible characters escaped."""
    text = canonical(value).decode()
    return inert(text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text))


def _value(value: object, full: bool) -> str:
    return "(absent)" if value is UNSET else _cut(_as_json(value), full)


def _change(cell: CellChange, full: bool) -> str:
    old, new = cell.old, cell.new
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > _SHORT:
        return f'"{"".join(_word_diff(old, new, full))}"'
    return f"{paint(_value(old, full), 'red')} → {paint(_value(new, full), 'green')}"


def _word_diff(old: str, new: str, full: bool) -> Iterator[str]:
    runs = list(_runs(_TOKEN.findall(old), _TOKEN.findall(new)))
    for index, (before, after) in enumerate(runs):
        if not full and index == 2 * _CELLS:
            yield "… (more changes; `--full` shows all)"
            return
        removed, added = _as_json(before)[1:-1], _as_json(after)[1:-1]
        if before != after:
            yield paint(f"[-{_cut(removed, full)}-]", "red", bold=True) if removed else ""
            yield paint(f"{{+{_cut(added, full)}+}}", "green", bold=True) if added else ""
        elif full or len(added) <= 2 * _CONTEXT:
            yield added
        else:
            yield f"{added[:_CONTEXT] if index else ''}…{added[-_CONTEXT:] if index < len(runs) - 1 else ''}"


def _common_prefix(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """The two token lists cut into pairs of old and new text, which are alternately equal and different."""
    start = _common_prefix(old, new)
    end = _common_prefix(old[start:][::-1], new[start:][::-1])
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    middle = [("".join(before), "".join(after))]
    if max(len(before), len(after)) <= _MOST_TOKENS:
        steps = SequenceMatcher(str.isspace, before, after).get_opcodes()
        middle = [("".join(before[i:j]), "".join(after[k:m])) for _, i, j, k, m in steps]
    head, tail = "".join(old[:start]), "".join(old[len(old) - end :])
    return (run for run in [(head, head), *middle, (tail, tail)] if any(run))
