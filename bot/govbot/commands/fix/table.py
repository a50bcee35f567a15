"""Brings the Representation table up to date. A cell that is still right is not touched."""

import re
from collections.abc import Sequence

from govbot.commands.editing.card_editor import CardEditor
from govbot.commands.editing.card_text import PROMPTS, escaped, table
from govbot.commands.fix.numbers import Style
from govbot_rules.analysis.figures import (
    COLUMNS,
    figures_of,
    is_all_figures,
    is_figure,
    own_rows,
    rows_by_group,
    shows,
    stale_rows,
    whole_number,
)
from govbot_rules.facts.cards import TableRow
from govbot_rules.facts.dataset import Profile
from govbot_rules.report import Group

_RULER = re.compile(r"\s*\|?(\s*:?-+:?\s*\|){5,}\s*:?-+:?\s*\|?\s*")


class _Line:
    """A table's row as it is written."""

    def __init__(self, text: str) -> None:
        self._pieces = re.split(r"(?<!\\)\|", text)
        self._first = 0 if self._pieces[0].strip(" \t>") else 1

    def __getitem__(self, index: int) -> str:
        return "".join(self._pieces[self._first + index : self._first + index + 1]).strip()

    def __setitem__(self, index: int, text: str) -> None:
        at = self._first + index
        while at >= len(self._pieces):  # a row may have fewer cells than the header
            self._pieces.append("")
        old = self._pieces[at]
        left, right = len(old) - len(old.lstrip()), len(old) - len(old.rstrip())
        if not old.strip():
            left, right = 1, max(1, len(old) - 1)
        # Padding takes up the change in length, so that aligned columns stay aligned.
        grown = left + len(text) + right - len(old)
        if left > 1 and left >= right:
            left = max(1, left - grown)
        elif right > 1:
            right = max(1, right - grown)
        self._pieces[at] = " " * left + text + " " * right

    def clear_notes(self) -> None:
        for index in range(2 + len(COLUMNS), len(self._pieces)):
            if self[index]:
                self[index] = ""

    def __str__(self) -> str:
        return "|".join(self._pieces)


def set_table(files: CardEditor, profile: Profile, groups: Sequence[Group], examples_before: int | None) -> None:
    rows = own_rows(files.card.table, profile)
    if not rows:
        _add_table(files, table(groups, files.language))
        return
    style = Style((cell for row in rows for cell in (row.cells[2], *row.cells[4:6])), files.language)
    found, unknown = rows_by_group(rows, profile)
    for group in groups:
        for row in found.get((group.axis, group.value), ()):
            files.main[row.line] = str(_with_figures(_Line(files.main[row.line]), row, group, style))
    listed = {row.line for own in (*found.values(), unknown) for row in own}
    for total in rows:
        if total.line not in listed and profile.rows != examples_before == whole_number(total.cells[3]) is not None:
            line = _Line(files.main[total.line])
            line[3] = style.rewritten(line[3], "rows", profile.rows)
            files.main[total.line] = str(line)
    _add_rows(files, profile, groups, style)


def _with_figures(line: _Line, row: TableRow, group: Group, style: Style) -> _Line:
    for index, (column, value) in enumerate(zip(COLUMNS, figures_of(group), strict=True), 2):
        if value is not None and not shows(row.cells[index], value):
            line[index] = style.rewritten(line[index], column, value)
    return line


def _add_table(files: CardEditor, lines: list[str]) -> None:
    section = files.card.sections.get("representation")
    if not lines:
        return
    if section is None:
        files.add_section("representation", lines)
        return
    body = range(section.line + 1, section.end + 1)
    ruler = next((own for own in body if _RULER.fullmatch(files.main[own]) and "|" not in files.main[own + 1]), None)
    prompt = next((own for own in body if files.main[own] in PROMPTS["representation"]), None)
    if ruler:
        files.main.insert(ruler, lines[2:])
    elif prompt:
        del files.main[prompt]
        files.main.insert_block(prompt - 1, lines)
    else:
        files.main.insert_block(files.end_of("representation"), lines)


def _add_rows(files: CardEditor, profile: Profile, groups: Sequence[Group], style: Style) -> None:
    """Each after the last row of its axis, and written like that row."""
    rows = own_rows(files.card.table, profile)
    found, unknown = rows_by_group(rows, profile)
    unknown = list(filter(is_all_figures, unknown))  # a person's words are no model
    by_axis: dict[str, list[TableRow]] = {}
    for (axis, _), own in found.items():
        by_axis.setdefault(axis, []).extend(own)
    last = max((row for own in (*found.values(), unknown) for row in own), key=lambda row: row.line, default=rows[-1])
    added: dict[int, list[str]] = {}
    for group in sorted(groups, key=lambda own: own.axis not in by_axis):
        if group.target is not None and (group.axis, group.value) not in found:
            model = max(by_axis.get(group.axis, [last]), key=lambda row: row.line)
            line = _with_figures(_Line(files.main[model.line]), model, group, style)
            line[1] = escaped(group.value)
            line.clear_notes()
            if group.axis not in by_axis:
                line[0] = escaped(group.axis)
            added.setdefault(model.line, []).append(str(line))
    for after in sorted(added, reverse=True):
        files.main.insert(after, added[after])


def drop_stale_rows(files: CardEditor, profile: Profile, base: Profile | None) -> list[str]:
    """Returns the groups whose lines it removed. A line with a person's words stays, and counts no rows."""
    rows = own_rows(files.card.table, profile)
    by_line, gone = {row.line: row for row in rows}, []
    for row in stale_rows(rows, profile, base):
        if is_all_figures(row):
            gone.append(row.line)
            continue
        line = _Line(files.main[row.line])
        for index, value in (3, "0"), (4, "0"), (5, ""):
            if is_figure(row.cells[index]):
                line[index] = value
        files.main[row.line] = str(line)
    for number in gone:
        # An axis is often named only on its first row.
        if (below := by_line.get(number + 1)) and not below.cells[0] and (axis := _Line(files.main[number])[0]):
            line = _Line(files.main[number + 1])
            line[0] = axis
            files.main[number + 1] = str(line)
    for number in reversed(gone):
        del files.main[number]
    return [by_line[number].cells[1] for number in gone]
