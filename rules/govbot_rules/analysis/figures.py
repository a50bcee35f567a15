"""Numbers as cards write them."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from govbot_rules.core.text import fold, words
from govbot_rules.core.thresholds import exceeds
from govbot_rules.facts.cards import TableRow
from govbot_rules.facts.dataset import AxisFacts, Profile
from govbot_rules.report import Group

COLUMNS = "target", "rows", "share", "difference"

WHOLE_NUMBER = re.compile(r"\d{1,3}(?:([,. '_\u00a0\u202f])\d{3})(?:\1\d{3}){0,4}(?!\d)|\d{1,18}")
DECIMAL = re.compile(r"(?P<sign>[-−–]?)\s*%?\s*(?P<whole>\d{1,9}|(?=[.,]\d))(?:[.,](?P<decimals>\d{1,20}))?")

_SUM = re.compile(r"\D*\d[\d.,]*[^;(,+]*\+\s*\d[^=]*(?P<equals>=)?")
_ROWS = re.compile(r"\W*(rows|examples|satır|örnek)", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_TOTALS = {"", "total", "toplam", "all", "sum"}


def number_in(text: str, start: int = 0, end: int | None = None) -> re.Match[str] | None:
    """The number that counts rows: the first before a word for them, else the first; of a sum, only its result."""
    end = len(text) if end is None else end
    if terms := _SUM.match(text, start, end):
        return WHOLE_NUMBER.search(text, terms.end(), end) if terms["equals"] else None
    found = [
        own for own in WHOLE_NUMBER.finditer(text, start, end) if not text[own.start() - 1 : own.start()].isalpha()
    ]
    aside = text.find("(", start, end)
    counting = (own for own in found if _ROWS.match(text, own.end()) and not 0 <= aside < own.start())
    return next(counting, found[0] if found else None)


def whole_number(text: str) -> int | None:
    found = number_in(text)
    return int(re.sub(r"\D", "", found[0])) if found else None


def figures_of(group: Group) -> tuple[float | None, int, float, float | None]:
    return group.target, group.n, group.share, group.deviation


def shows(cell: str, value: float) -> bool:
    """Whether a cell gives this value, to the precision that it shows. A count is exact."""
    if isinstance(value, int):
        return whole_number(cell) == value
    found = DECIMAL.search(cell)
    if not found:
        return False
    decimals = found["decimals"] or ""
    shown = float(f"{found['whole']}.{decimals}0") * (-1 if found["sign"] else 1)
    return not exceeds(abs(shown - value), 0.5 / 10 ** len(decimals))


def own_rows(table: Sequence[TableRow], profile: Profile) -> list[TableRow]:
    """Without the section's other tables, in which no line names an axis."""
    names = {fold(name) for axis in profile.axes.values() for name in (axis.name, *_spellings(axis))}
    tables = ([row for _, row in own] for _, own in groupby(enumerate(table), key=lambda it: it[1].line - it[0]))
    return [row for own in tables if any(fold(row.cells[0]) in names for row in own) for row in own]


def rows_by_group(
    table: Iterable[TableRow], profile: Profile
) -> tuple[dict[tuple[str, str], list[TableRow]], list[TableRow]]:
    """The table's rows for each axis and group, and those that are for no group."""
    axes = {fold(name): axis for axis in profile.axes.values() for name in _spellings(axis)}
    axes |= {fold(name): axis for name, axis in profile.axes.items()}
    groups = {name: {fold(group): group for group in axis.counts} for name, axis in profile.axes.items()}
    found: dict[tuple[str, str], list[TableRow]] = {}
    unknown, axis = [], None
    for row in table:
        name, group = fold(row.cells[0]), fold(row.cells[1])
        # An axis is often named only on its first row.
        axis = axes.get(name) if name else axis
        if axis and group in groups[axis.name]:
            found.setdefault((axis.name, groups[axis.name][group]), []).append(row)
        elif (
            " ".join(words(group)) not in _TOTALS
            and name not in _TOTALS - {""}
            and (axis or any(map(words, row.cells[2:])))
        ):
            unknown.append(row)
    return found, unknown if any(axis.targets for axis in profile.axes.values()) else []


def is_figure(cell: str) -> bool:
    return bool(DECIMAL.search(cell)) and not _LETTER.search(cell)


def is_all_figures(row: TableRow) -> bool:
    """Whether it has a count and a share, and no words past its group, like the lines that `fix` writes."""
    return all(map(is_figure, row.cells[3:5])) and not any(map(_LETTER.search, row.cells[2:]))


def stale_rows(table: Iterable[TableRow], profile: Profile, base: Profile | None) -> list[TableRow]:
    """The rows for no group that count rows, or are left over from a group of the base. Others are a person's plans."""
    rows = list(table)
    known = {row.line for found in rows_by_group(rows, base)[0].values() for row in found} if base else ()
    return [
        row
        for row in rows_by_group(rows, profile)[1]
        if (is_figure(row.cells[3]) and whole_number(row.cells[3])) or (row.line in known and is_all_figures(row))
    ]


def _spellings(axis: AxisFacts) -> list[str]:
    return [axis.title, f"{axis.title} ({axis.name})", f"{axis.name} ({axis.title})"] if axis.title else []
