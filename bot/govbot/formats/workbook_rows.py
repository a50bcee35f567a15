"""Reads `.xlsx` and `.ods`. Each sheet becomes CSV records, so a table saved as a workbook is no change."""

import datetime
import re
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from itertools import chain, compress, count
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch
from govbot.formats.csv_header import Header, header_among
from govbot.formats.csv_rows import codec_for
from govbot.formats.documents import in_batches
from govbot.formats.reading import Input, Reading, ReadOptions, Structure
from govbot.formats.row_lists import INPUTS, MANY_ROWS, default_id, key_of, list_part
from govbot.formats.streams import raw_chunks, whole
from govbot.formats.values import canonical
from govbot.formats.workbook_checks import checked_parts
from govbot.formats.workbook_styles import restyled
from govbot_rules.core.text import field_key

_HELPER_ROWS = 100
_HELPER_CELL = 120  # characters; longer texts are examples, such as the articles on a sheet named `Summary`
_HELPER_NAME = re.compile(
    r"((data|label|column|field|lookup|drop_?down)_)?(summary|total|count|stat|statistic|pivot(_?table)?|overview|legend|key|codebook|dictionary|glossary|list"
    r"|lookup|drop_?down|option|read_?me|about|changelog)s?_?\d*"
)
_UNNAMED = re.compile(r"Sheet ?\d*")


def _number(value: float) -> str:
    """A number to 15 digits, which is what spreadsheets keep: `0.1 + 0.2` is `0.3`, and `7.0` is `7`."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{value:.15G}"


def _moment(value: datetime.datetime) -> str:
    return value.isoformat(" ").removesuffix(" 00:00:00")


def _duration(value: datetime.timedelta) -> str:
    hours, rest = divmod(abs(value), datetime.timedelta(hours=1))
    return f"{'-' if value.days < 0 else ''}{hours:02}{str(rest)[1:]}"


_AS_TEXT: dict[type, Callable[[Any], str]] = {
    str: lambda text: text.replace("\r\n", "\n").replace("\r", "\n"),
    float: _number,
    bool: lambda value: "TRUE" if value else "FALSE",
    datetime.datetime: _moment,
    datetime.timedelta: _duration,
    CellError: lambda error: error.value,
}


def _as_texts(column: Sequence[Any]) -> Sequence[str]:
    if set(map(type, column)) == {str} and "\r" not in "".join(column):
        return column
    return [_AS_TEXT.get(type(value), str)(value) for value in column]


class _Sheet(NamedTuple):
    """A sheet that has rows."""

    key: str  # its name, safe to show in a report
    header: Header
    rows: list[Sequence[str]]  # those below the header
    first_row: int  # the number of the first of them


def read_workbook(file: Input, stream: BinaryIO, options: ReadOptions) -> Reading:
    sheets = [
        _Sheet(key_of((name,)), header, cells[header.end :], first_row + header.end)
        for name, cells, first_row in _cells_by_sheet(file, stream)
        if (header := header_among(cells, options.header))
        and any(map(str.strip, chain.from_iterable(cells[header.end :])))
    ]
    notes = [sheet for sheet in sheets if _is_notes(sheet, sheets) or _is_helper(sheet, sheets)]
    sheets = [sheet for sheet in sheets if sheet not in notes]
    structure = Structure(
        metadata=canonical({sheet.key: [sheet.header.cells, *sheet.rows] for sheet in notes}),
        list_keys=[sheet.key for sheet in sheets],
        guessed_header=next((sheet.first_row - 1 for sheet in sheets if sheet.header.is_a_guess), None),
        headers=[sheet.header for sheet in sheets],
    )
    return Reading(_batches(file, sheets, options), structure)


def _is_notes(sheet: _Sheet, sheets: Sequence[_Sheet]) -> bool:
    """Whether the sheet is a few lines in one column, such as instructions, beside tables without that column."""
    wider = [other.header.cells for other in sheets if len(other.header.cells) > 1]
    if len(sheet.header.cells) > 1 or not wider or any(sheet.header.cells[0] in names for names in wider):
        return False
    return sum(bool(row[0].strip()) for row in sheet.rows) <= MANY_ROWS


def _is_helper(sheet: _Sheet, sheets: Sequence[_Sheet]) -> bool:
    """Whether the sheet is a small summary, legend or list of choices, beside a larger table of examples.

    It has no column that could hold an example. Its name must say what it is, or else it must be a narrow sheet that
    nobody has named, with no column of that table: a small benchmark of another shape is still rows.
    """
    main = max(sheets, key=lambda other: len(other.rows))
    if len(sheet.rows) > min(_HELPER_ROWS, len(main.rows) // 2):
        return False
    if 2 * sum(max(map(len, row)) > _HELPER_CELL for row in sheet.rows) > len(sheet.rows):
        return False
    names = set(map(field_key, filter(None, sheet.header.cells)))
    shared = [at for at, name in enumerate(main.header.cells) if field_key(name) in names]
    if (
        default_id(names)
        or names & INPUTS
        or any(2 * len({row[at] for row in main.rows}) > len(main.rows) for at in shared)
    ):
        return False
    is_aside = sheet is not sheets[0] and not shared and len(names) <= 2 and _UNNAMED.fullmatch(sheet.key)
    return bool(is_aside or _HELPER_NAME.fullmatch(field_key(sheet.key)))


def _cells_by_sheet(file: Input, stream: BinaryIO) -> Iterator[tuple[str, list[Sequence[str]], int]]:
    """Each sheet that has cells: its name, its rows of text from the first filled one, and that row's number."""
    content = BytesIO(whole(raw_chunks(stream), limits.WORKBOOK, file.path))
    fix = "Save it again, without a password."
    damaged = Unreadable("The file is not a workbook, or is damaged or encrypted.", fix, file.path)
    parts = checked_parts(content, file.path, damaged)
    if changed := restyled(parts):
        with ZipFile(content := BytesIO(), "w") as archive:
            for name, xml in (parts | changed).items():
                archive.writestr(name, xml)
    del parts, changed
    content.seek(0)
    try:
        with CalamineWorkbook.from_filelike(content) as workbook:
            for about in workbook.sheets_metadata:
                if about.typ != SheetTypeEnum.WorkSheet:
                    continue
                if (sheet := workbook.get_sheet_by_name(about.name, load_merged_cells=False)).start:
                    columns = zip(*sheet.to_python(preserve_errors=True), strict=True)
                    yield about.name, list(zip(*map(_as_texts, columns), strict=True)), sheet.start[0] + 1
    except (CalamineError, OSError, ValueError, OverflowError):
        raise damaged from None


def _batches(file: Input, sheets: Sequence[_Sheet], options: ReadOptions) -> Iterator[Batch]:
    """The rows that are not blank, each with its number in its sheet. Of several sheets, each is a part."""
    for sheet in sheets:
        part, name = (list_part(file.part, sheet.key), sheet.key) if len(sheets) > 1 else (file.part, "")
        row_file = file.row_file(codec_for(sheet.header, file, options))._replace(key=sheet.key, part=part, sheet=name)
        filled = list(map(str.strip, map("".join, sheet.rows)))
        columns = map(_quoted, zip(*compress(sheet.rows, filled), strict=True))
        records = [f"{line}\n".encode() for line in map(",".join, zip(*columns, strict=True))]
        yield from in_batches(row_file, records, list(compress(count(sheet.first_row), filled)))


def _quoted(column: Sequence[str]) -> Sequence[str]:
    """A column's cells as the `csv` module writes them, but faster."""
    return [
        '"' + cell.replace('"', '""') + '"' if "," in cell or '"' in cell or "\n" in cell else cell for cell in column
    ]
