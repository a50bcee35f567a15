"""Brings the Representation table up to date. A cell that is still right is not touched."""

import re
from collections.abc import Iterable, Sequence

from govbot.commands.editing.card_editor import CardEditor
from govbot.commands.editing.card_text import PROMPTS, escape_markdown, representation_table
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
            return (
                cell[: count.start()] + format_count_like(count, int(value)) + cell[count.end() :]
                if count
                else str(value)
            )
        found = _SIGNED.search(cell) or _SIGNED.search(cell := "0" if column == "target" else "0.0")
        assert found
        digits = len(found["decimals"] or "")
        if column == "target":
            digits = max(digits, len(figure(value, 4).partition(".")[2]))
        number = f"{abs(value):.{digits}f}"
        sign = self._minus if value < 0 and float(number) else self._plus if column == "difference" else ""
        written = f"{sign}{found['percent'] or ''}{number.replace('.', self._point)}"
        return cell[: found.start()] + written + cell[found.end() :]


class TableLine:
    """One line of a Markdown table, whose cells can be read and set by index."""

    def __init__(self, text: str) -> None:
        self._pieces = re.split(r"(?<!\\)\|", text)
        self._first = 0 if self._pieces[0].strip(" \t>") else 1

    def __getitem__(self, index: int) -> str:
        return "".join(self._pieces[self._first + index : self._first + index + 1]).strip()

    def __setitem__(self, index: int, text: str) -> None:
        position = self._first + index
        while position >= len(self._pieces):  # a row may have fewer cells than the header
            self._pieces.append("")
        old = self._pieces[position]
        left, right = len(old) - len(old.lstrip()), len(old) - len(old.rstrip())
        if not old.strip():
            left, right = 1, max(1, len(old) - 1)
        # Padding takes up the change in length, so that aligned columns stay aligned.
        grown = left + len(text) + right - len(old)
        if left > 1 and left >= right:
            left = max(1, left - grown)
        elif right > 1:
            right = max(1, right - grown)
        self._pieces[position] = " " * left + text + " " * right

    def clear_notes(self) -> None:
        """Empties the extra columns that an author added after the standard ones."""
        for index in range(2 + len(COLUMNS), len(self._pieces)):
            if self[index]:
                self[index] = ""

    def __str__(self) -> str:
        return "|".join(self._pieces)


def set_table(editor: CardEditor, profile: Profile, groups: Sequence[Group], examples_before: int | None) -> None:
    """Corrects each group's figures and the total, and adds the rows, or the whole table, that are missing.

    `examples_before` is the card's old `Examples`. A row that is no group's and shows that count is the total.
    """
    rows = representation_rows(editor.card.table, profile)
    if not rows:
        _add_table(editor, representation_table(groups, editor.language))
        return
    style = _NumberStyle((cell for row in rows for cell in (row.cells[2], *row.cells[4:6])), editor.language)
    found, unknown = rows_by_group(rows, profile)
    for group in groups:
        for row in found.get((group.axis, group.value), ()):
            editor.main[row.line] = str(_with_figures(TableLine(editor.main[row.line]), row, group, style))
    listed = {row.line for group_rows in (*found.values(), unknown) for row in group_rows}
    for total in rows:
        shows_old_count = examples_before is not None and whole_number(total.cells[3]) == examples_before
        if total.line not in listed and shows_old_count and profile.rows != examples_before:
            line = TableLine(editor.main[total.line])
            line[3] = style.rewritten(line[3], "rows", profile.rows)
            editor.main[total.line] = str(line)
    _add_rows(editor, profile, groups, style)


def _with_figures(line: TableLine, row: TableRow, group: Group, style: _NumberStyle) -> TableLine:
    for index, (column, value) in enumerate(zip(COLUMNS, figures_of(group), strict=True), 2):
        if value is not None and not shows(row.cells[index], value):
            line[index] = style.rewritten(line[index], column, value)
    return line


def _add_table(editor: CardEditor, lines: list[str]) -> None:
    """Puts the table under an empty header, in place of the placeholder, or at the section's end."""
    section = editor.card.sections.get("representation")
    if not lines:
        return
    if section is None:
        editor.add_section("representation", lines)
        return
    body = range(section.line + 1, section.end + 1)
    separator = next(
        (
            number
            for number in body
            if _HEADER_SEPARATOR.fullmatch(editor.main[number]) and "|" not in editor.main[number + 1]
        ),
        None,
    )
    prompt = next((number for number in body if editor.main[number] in PROMPTS["representation"]), None)
    if separator:
        editor.main.insert(separator, lines[2:])
    elif prompt:
        del editor.main[prompt]
        editor.main.insert_block(prompt - 1, lines)
    else:
        editor.main.insert_block(editor.end_of("representation"), lines)


def _add_rows(editor: CardEditor, profile: Profile, groups: Sequence[Group], style: _NumberStyle) -> None:
    """Adds each missing group below the last row of its axis, formatted like that row."""
    rows = representation_rows(editor.card.table, profile)
    found, unknown = rows_by_group(rows, profile)
    unknown = list(filter(is_all_figures, unknown))  # a row with prose in it makes a bad template
    by_axis: dict[str, list[TableRow]] = {}
    for (axis, _), group_rows in found.items():
        by_axis.setdefault(axis, []).extend(group_rows)
    last = max(
        (row for group_rows in (*found.values(), unknown) for row in group_rows),
        key=lambda row: row.line,
        default=rows[-1],
    )
    added: dict[int, list[str]] = {}
    for group in sorted(groups, key=lambda group: group.axis not in by_axis):
        if group.target is not None and (group.axis, group.value) not in found:
            template = max(by_axis.get(group.axis, [last]), key=lambda row: row.line)
            line = _with_figures(TableLine(editor.main[template.line]), template, group, style)
            line[1] = escape_markdown(group.value)
            line.clear_notes()
            if group.axis not in by_axis:
                line[0] = escape_markdown(group.axis)
            added.setdefault(template.line, []).append(str(line))
    for after in sorted(added, reverse=True):
        editor.main.insert(after, added[after])


def drop_stale_rows(editor: CardEditor, profile: Profile, base: Profile | None) -> list[str]:
    """Removes the rows of groups that no longer exist, and returns their names. A row with prose is zeroed instead."""
    rows = representation_rows(editor.card.table, profile)
    by_line, gone = {row.line: row for row in rows}, []
    for row in stale_rows(rows, profile, base):
        if is_all_figures(row):
            gone.append(row.line)
            continue
        line = TableLine(editor.main[row.line])
        for index, value in (3, "0"), (4, "0"), (5, ""):
            if is_figure(row.cells[index]):
                line[index] = value
        editor.main[row.line] = str(line)
    for number in gone:
        # An axis is often named only on its first row.
        if (below := by_line.get(number + 1)) and not below.cells[0] and (axis := TableLine(editor.main[number])[0]):
            line = TableLine(editor.main[number + 1])
            line[0] = axis
            editor.main[number + 1] = str(line)
    for number in reversed(gone):
        del editor.main[number]
    return [by_line[number].cells[1] for number in gone]
