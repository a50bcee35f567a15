"""Reads a card's figures: its Examples count, and the lines of its Representation table."""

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
_ROW_WORD = re.compile(r"\W*(rows|examples|satır|örnek)", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_TOTALS = {"", "total", "toplam", "all", "sum"}


def number_in(text: str, start: int = 0, end: int | None = None) -> re.Match[str] | None:
    """The number in an Examples field that counts the rows.

    That is the first one before a word such as "rows", or else the first. Of "200 + 40 = 240" it is the result.
    """
    end = len(text) if end is None else end
    if terms := _SUM.match(text, start, end):
        return WHOLE_NUMBER.search(text, terms.end(), end) if terms["equals"] else None
    found = [
        match
        for match in WHOLE_NUMBER.finditer(text, start, end)
        if not text[match.start() - 1 : match.start()].isalpha()
    ]
    parenthesis = text.find("(", start, end)
    counting = (match for match in found if _ROW_WORD.match(text, match.end()) and not 0 <= parenthesis < match.start())
    return next(counting, found[0] if found else None)


def whole_number(text: str) -> int | None:
    """The value of `number_in`."""
    found = number_in(text)
    return int(re.sub(r"\D", "", found[0])) if found else None


def figures_of(group: Group) -> tuple[float | None, int, float, float | None]:
    """The group's value for each of `COLUMNS`."""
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


def representation_rows(table: Sequence[TableRow], profile: Profile) -> list[TableRow]:
    """The rows of those tables in the Representation section that name an axis. Its other tables are left out."""
    names = {fold(name) for axis in profile.axes.values() for name in (axis.name, *_titles(axis))}
    rows = []
    # Within one table, the line number less the index is constant.
    for _, numbered in groupby(enumerate(table), key=lambda entry: entry[1].line - entry[0]):
        one_table = [row for _, row in numbered]
        if any(fold(row.cells[0]) in names for row in one_table):
            rows += one_table
    return rows


def rows_by_group(
    table: Iterable[TableRow], profile: Profile
) -> tuple[dict[tuple[str, str], list[TableRow]], list[TableRow]]:
    """The table's rows for each axis and group, and those that are for no group."""
    axes = {fold(name): axis for axis in profile.axes.values() for name in _titles(axis)}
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
    """Whether a cell has a number and no words."""
    return bool(DECIMAL.search(cell)) and not _LETTER.search(cell)


def is_all_figures(row: TableRow) -> bool:
    """Whether a row looks as `fix` writes them: with a count and a share, and no words after its group."""
    return all(map(is_figure, row.cells[3:5])) and not any(map(_LETTER.search, row.cells[2:]))


def stale_rows(table: Iterable[TableRow], profile: Profile, base: Profile | None) -> list[TableRow]:
    """The rows for groups that do not exist, if they claim a count or are left over from a group of the base.

    Any other such row is taken for a person's note about a planned group, and stays.
    """
    rows = list(table)
    known = {row.line for found in rows_by_group(rows, base)[0].values() for row in found} if base else ()
    return [
        row
        for row in rows_by_group(rows, profile)[1]
        if (is_figure(row.cells[3]) and whole_number(row.cells[3])) or (row.line in known and is_all_figures(row))
    ]


def _titles(axis: AxisFacts) -> list[str]:
    """The ways in which a table may name an axis by its title."""
    return [axis.title, f"{axis.title} ({axis.name})", f"{axis.name} ({axis.title})"] if axis.title else []
