"""Brings the Representation table up to date. A cell that is still right is not touched."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

from govbot.commands.editing.card_editor import CardEditor
from govbot.commands.editing.card_text import PROMPTS, escape_markdown, representation_table
from govbot.commands.editing.document import TableLine
from govbot.commands.fix.fields import format_count_like
from govbot_rules.analysis.figures import (
    COLUMNS,
    WHOLE_NUMBER,
    figures_of,
    is_all_figures,
    is_figure,
    representation_rows,
    rows_by_group,
    shows,
    stale_rows,
    whole_number,
)
from govbot_rules.core.text import figure
from govbot_rules.facts.cards import TableRow
from govbot_rules.facts.dataset import Profile
from govbot_rules.report import Group

_HEADER_SEPARATOR = re.compile(r"\s*\|?(\s*:?-+:?\s*\|){5,}\s*:?-+:?\s*\|?\s*")
_SIGNED = re.compile(
    r"(?:(?P<sign>[-−–+±])\s*)?(?P<percent>%\s*(?=[\d.,]))?(?:\d+|(?=[.,]\d))(?:[.,](?P<decimals>\d+))?"
)


class _NumberStyle:
    """How one table writes its numbers: the decimal mark, the minus sign, and whether it uses a plus sign."""

    def __init__(self, cells: Iterable[str], language: str) -> None:
        text = " ".join(cells)
        decimal = re.search(r"\d([.,])\d", text)
        self._point = decimal[1] if decimal else "," if language == "tr" else "."
        self._minus = "−" if "−" in text else "-"
        self._plus = "+" if "+" in text or not re.search(r"[-−–]\s*%?\d", text) else ""

    def rewritten(self, cell: str, column: str, value: float) -> str:
        """The cell's text with a new value. Its `%`, its emphasis and its precision stay."""
        if column == "rows":
            count = WHOLE_NUMBER.search(cell)
            return cell.replace(count[0], format_count_like(count, int(value)), 1) if count else str(value)
        found = _SIGNED.search(cell) or _SIGNED.search(cell := "0" if column == "target" else "0.0")
        assert found
        digits = len(found["decimals"] or "")
        if column == "target":
            digits = max(digits, len(figure(value, 4).partition(".")[2]))
        number = f"{abs(value):.{digits}f}"
        sign = self._minus if value < 0 and float(number) else self._plus if column == "difference" else ""
        written = f"{sign}{found['percent'] or ''}{number.replace('.', self._point)}"
        return cell[: found.start()] + written + cell[found.end() :]


def set_table(editor: CardEditor, profile: Profile, groups: Sequence[Group], examples_before: int | None) -> None:
    """Corrects each group's figures and the total, and adds the rows, or the whole table, that are missing.

    `examples_before` is the card's old `Examples`. A row that is no group's and shows that count is the total.
    """
    rows = representation_rows(editor.card.table, profile)
    if not rows:
        if lines := representation_table(groups, editor.language):
            _add_table(editor, lines)
        return
    style = _NumberStyle((cell for row in rows for cell in (row.cells[2], *row.cells[4:6])), editor.language)
    found, unknown = rows_by_group(rows, profile)
    for group in groups:
        for row in found.get((group.axis, group.value), ()):
            _set_figures(TableLine(editor.main, row.line), row, group, style)
    listed = {row.line for row in chain(*found.values(), unknown)}
    for total in rows:
        shows_old_count = examples_before is not None and whole_number(total.cells[3]) == examples_before
        if total.line not in listed and shows_old_count and profile.rows != examples_before:
            line = TableLine(editor.main, total.line)
            line[3] = style.rewritten(line[3], "rows", profile.rows)
    _add_rows(editor, profile, groups, style)


def _set_figures(line: TableLine, row: TableRow, group: Group, style: _NumberStyle) -> None:
    for index, (column, value) in enumerate(zip(COLUMNS, figures_of(group), strict=True), 2):
        if value is not None and not shows(row.cells[index], value):
            line[index] = style.rewritten(line[index], column, value)


def _add_table(editor: CardEditor, lines: list[str]) -> None:
    """Puts the table under an empty header, in place of the placeholder, or at the section's end."""
    card, section = editor.main, editor.card.sections.get("representation")
    if section is None:
        editor.add_section("representation", lines)
        return
    body = range(section.line + 1, section.end + 1)
    if empty := [line for line in body if _HEADER_SEPARATOR.fullmatch(card[line]) and "|" not in card[line + 1]]:
        card.insert(empty[0], lines[2:])
    elif prompts := [line for line in body if card[line] in PROMPTS["representation"]]:
        del card[prompts[0]]
        card.insert_block(prompts[0] - 1, lines)
    else:
        card.insert_block(editor.end_of("representation"), lines)


def _add_rows(editor: CardEditor, profile: Profile, groups: Sequence[Group], style: _NumberStyle) -> None:
    """Adds each missing group below the last row of its axis, formatted like that row."""
    rows = representation_rows(editor.card.table, profile)
    found, unknown = rows_by_group(rows, profile)
    axis_of = {row: axis for (axis, _), group_rows in found.items() for row in group_rows}
    last_of_axis = {axis_of[row]: row for row in rows if row in axis_of}
    # A row with prose in it makes a bad template.
    last = max([*axis_of, *filter(is_all_figures, unknown)], key=lambda row: row.line, default=rows[-1])
    missing = [group for group in groups if group.target is not None and (group.axis, group.value) not in found]
    missing.sort(key=lambda group: (last_of_axis.get(group.axis, last).line, group.axis not in last_of_axis))
    for group in reversed(missing):  # from the bottom, so that the line numbers stay true
        template = last_of_axis.get(group.axis, last)
        editor.main.insert(template.line, [editor.main[template.line]])
        line = TableLine(editor.main, template.line + 1)
        _set_figures(line, template, group, style)
        line[1] = escape_markdown(group.value)
        for index in range(2 + len(COLUMNS), len(line)):  # the columns that an author added
            if line[index]:
                line[index] = ""
        if group.axis not in last_of_axis:
            line[0] = escape_markdown(group.axis)


def drop_stale_rows(editor: CardEditor, profile: Profile, base: Profile | None) -> list[str]:
    """Removes the rows of groups that no longer exist, and returns their names. A row with prose is zeroed instead."""
    rows = representation_rows(editor.card.table, profile)
    by_line, gone = {row.line: row for row in rows}, []
    for row in stale_rows(rows, profile, base):
        if is_all_figures(row):
            gone.append(row.line)
            continue
        for index, value in (3, "0"), (4, "0"), (5, ""):
            if is_figure(row.cells[index]):
                TableLine(editor.main, row.line)[index] = value
    for number in gone:
        # An axis is often named only on its first row.
        if (below := by_line.get(number + 1)) and not below.cells[0] and (axis := TableLine(editor.main, number)[0]):
            TableLine(editor.main, number + 1)[0] = axis
    editor.main.remove(gone)
    return [by_line[number].cells[1] for number in gone]
