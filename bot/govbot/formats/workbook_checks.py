"""Refuses a workbook before it is parsed, if it would exhaust memory or has formulas whose results were never saved.

The parser holds a sheet as a full rectangle of copied values, so a small file can stand for a huge one.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import repeat
from typing import IO

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.archives import zip_members
from govbot.formats.streams import raw_chunks, refuse_bomb, too_long
from govbot_rules.core.text import code

_AS_CSV = "Export it as CSV."
# In `.xlsx`. A cell that closes itself holds only a style.
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,10})["'][^>]*+(?<!/)>""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^>]*+>\s*<(?:\w+:)?v>(\d{1,10})""")
_FAR_CELL = re.compile(rb"""r=["'][A-Za-z](?:[A-Za-z]|\d{6})""")  # past column `Z` or row 99,999
_WITHOUT_RESULT = re.compile(
    rb"<(?:\w+:)?c\s(?![^>]*t=.str)([^>]*+)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*+>[^<]*+<[^>]*+>)\s*"
    rb"(?:<(?:\w+:)?v\s*(?:/>|></(?:\w+:)?v>)\s*)?</(?:\w+:)?c>"
)
# In `.ods`.
_ROW = re.compile(rb"<table:table-row[\s>/]")
_CELL = re.compile(rb"<table:(?:covered-)?table-cell(?=[\s>/])")
_REPEATED = re.compile(rb"""[^>]*?-repeated=["'](\d{1,18})""")
# A repeat, unless it only pads a row with empty cells.
_REPEAT = re.compile(rb"""-repeated=(?!["']\d+["']/></table:table-row>)""")
_SPACES = re.compile(rb""":c=["'](\d{1,18})""")


def checked_parts(content: IO[bytes], path: str, damaged: Unreadable) -> dict[str, bytes]:
    """The files in a workbook's archive. Raises `Unreadable` for one past a limit, or with an uncalculated formula."""
    size, members = content.seek(0, 2), zip_members(content, damaged)
    inflated = sum(member.size() for member in members)
    refuse_bomb(inflated, size, path, _AS_CSV)
    if inflated > limits.WORKBOOK:
        raise too_long("The workbook's content", limits.WORKBOOK, path)
    parts = {}
    for member in members:
        with member.open() as stream:
            parts[member.path] = b"".join(raw_chunks(stream))
    shared = next((xml for name, xml in parts.items() if name.lower().endswith("sharedstrings.xml")), b"")
    lengths = list(map(len, shared.split(b"si>")[1::2]))
    sheets = [xml for name, xml in parts.items() if name != "content.xml" and b"sheetData" in xml]
    extents = [_xlsx_extent(xml, lengths, path) for xml in sheets]
    extents += _ods_extents(parts.get("content.xml", b""))
    if sum(cells for cells, _ in extents) > limits.WORKBOOK_CELLS:
        message = f"The sheets span over {limits.WORKBOOK_CELLS:,} cells, which is the limit."
        raise Unreadable(message, "Clear stray cells far from the table, or export it as CSV.", path)
    refuse_bomb(sum(text for _, text in extents), size, path, _AS_CSV)
    return parts


def _xlsx_extent(xml: bytes, shared_lengths: list[int], path: str) -> tuple[int, int]:
    """The cells that a sheet spans, and the bytes of shared text in them. Each is 0 where it cannot be large."""
    if b"f>" in xml and (formula := _WITHOUT_RESULT.search(xml)):
        cell = _FILLED_CELL.search(b" " + formula[1] + b">")
        message = f"The formula in {code((cell[1] + cell[2]).decode()) if cell else 'a cell'} has no saved result."
        fix = "Open the workbook in a spreadsheet program and save it, or write values instead of formulas."
        raise Unreadable(message, fix, path, int(cell[2]) if cell else None)
    cells = _FILLED_CELL.findall(xml) if _FAR_CELL.search(xml) else []
    columns, rows = ({cell[at] for cell in cells} for at in (0, 1))
    width = max(map(_column_number, columns), default=0)
    uses = (
        Counter(map(int, _SHARED_TEXT.findall(xml)))
        if max(shared_lengths, default=0) * xml.count(b"v>") > limits.INFLATED_FREELY
        else {}
    )
    text = sum(shared_lengths[index] * times for index, times in uses.items() if index < len(shared_lengths))
    return width * max(map(int, rows), default=0), text


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _ods_extents(xml: bytes) -> Iterator[tuple[int, int]]:
    """For each sheet, the cells that it spans and the bytes in them, with repeated rows and cells written out."""
    for sheet in xml.split(b"</table:table>"):
        last_value = sheet.rfind(b":value")
        end = sheet.find(b"</table:table-row>", last_value) if last_value >= 0 else 0
        rows = _ROW.split(sheet[:end])[1:]
        height, width, text = len(rows), max(map(bytes.count, rows, repeat(b"<table:")), default=0), 0
        for row in filter(_REPEAT.search, rows):
            repeats, (filled, length) = _repeats(row), _ods_row(row)
            height, width, text = height + repeats - 1, max(width, filled), text + repeats * length
        yield height * width, text + sum(map(int, _SPACES.findall(sheet)))


def _ods_row(row: bytes) -> tuple[int, int]:
    """The columns up to a row's last filled cell, and the bytes in its filled cells."""
    columns = filled = length = 0
    for cell in _CELL.split(row)[1:]:
        repeats = _repeats(cell)
        columns += repeats
        if b":value" in cell:
            filled, length = columns, length + repeats * len(cell)
    return filled, length


def _repeats(element: bytes) -> int:
    """How many rows or cells an element stands for, given its text from its attributes on."""
    found = _REPEATED.match(element)
    return int(found[1]) if found else 1
