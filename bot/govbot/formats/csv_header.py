"""Finds a table's separator and its header, which may stand below title rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import NamedTuple

from govbot.formats.headerless import is_data_row
from govbot.formats.row_lists import default_id
from govbot_rules.core.text import field_key, words

UNNAMED = "(unnamed)"

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 60
_MOST_TITLES = 12
_IDENTIFIER = re.compile(r"[a-z][a-z\d_]*")
_TABS_BETWEEN_QUOTES = re.compile(r'("[,;|])\t+(?=")')  # they align cells, and are no separators
_OLD_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_0__")
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]+%?")
_NAME = re.compile(r"[^\W\d][\w.-]*( \w+)?")


class Header(NamedTuple):
    """A table's header row, and how its cells are separated."""

    separator: str
    cells: list[str]
    end: int  # its last line; the rows start below it
    titles: int = 0  # the non-empty rows above it
    spaced: bool = False  # a space follows each separator, as in `id, text`
    fit: float = 1.0  # the share of the table's rows that have as many cells as the header
    is_data: bool | None = False  # its cells look like values, so the table seems to have no header; None in doubt
    index_columns: int = 0  # how many of the first columns are the unnamed row numbers that pandas writes

    @property
    def is_table(self) -> bool:
        """Whether most rows have its several cells. A list of sentences has a comma here and there."""
        return len(self.cells) > 1 and self.fit > 0.5

    @property
    def is_a_guess(self) -> bool:
        """Whether rows were skipped as titles, with no `id` column to confirm the header."""
        return self.titles > 0 and not default_id(self.cells)


class _Row(NamedTuple):
    cells: list[str]
    filled: int  # the cells that are not blank
    end: int  # its last line
    after_gap: bool  # a blank row stands above it

    @property
    def texts(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


def find_header(sample: str, usual_separator: str, names: Sequence[str] | None = None) -> Header | None:
    """The header in a file's first lines, or None if they are all blank.

    The separator that gives the most regular table wins. In a tie, that is the one that the file's name suggests.
    `names` are the columns of a table that has no header.
    """
    sample = _TABS_BETWEEN_QUOTES.sub(r"\1", sample)
    if not sample.strip(_SEPARATORS + ' \n"'):
        return None
    stated = re.match(r'"?sep=([^\s"]|\t)"?\n', sample)  # Excel's way to name the separator
    separators = [stated[1]] if stated else sorted(_SEPARATORS, key=lambda separator: separator != usual_separator)
    if names:
        tables = {separator: _first_rows(sample, separator)[bool(stated) :] for separator in separators}
        best = max(separators, key=lambda separator: sum(len(row.cells) == len(names) for row in tables[separator]))
        widths = [len(row.cells) for row in tables[best]]
        is_regular = 2 * widths.count(len(names)) > len(widths) or max(widths, default=0) <= len(names)
        best = best if len(names) > 1 and is_regular else separators[0]  # else the rows are sentences with commas
        return _given_header(names, best, tables[best], int(bool(stated)))
    headers = [header for separator in separators if separator in sample and (header := _header(sample, separator))]
    headers = [header for header in headers if not any(_is_data_under(header, other, sample) for other in headers)]
    if headers:
        return max(headers, key=lambda header: (header.fit, -header.titles, len(header.cells)))
    rows = _first_rows(sample, usual_separator)
    return _header_at(0, rows, usual_separator) if rows else None


def header_among(cells: Sequence[Sequence[str]], names: Sequence[str] | None) -> Header | None:
    """The header of a sheet's rows, or None if they are all blank. Its `end` counts rows."""
    rows = _filled_rows((list(row), number) for number, row in enumerate(cells, 1))
    if not rows:
        return None
    if names:
        return _given_header(names, ",", rows, 0)._replace(spaced=False)
    return _header_at(_count_titles(rows) if len(rows[0].cells) > 1 else 0, rows, ",")


def _given_header(names: Sequence[str], separator: str, rows: list[_Row], start: int) -> Header:
    """The header that the manifest gives. A first row that has those names, in any order, is the header itself.

    So is a row of names above a regular table with more columns, which `names` could not describe.
    """
    if rows and len(rows[0].cells) > len(names) and all(_NAME.fullmatch(cell.strip()) for cell in rows[0].cells):
        header = _header_at(0, rows, separator)
        if header.is_data is False and header.fit == 1 and rows[1:]:
            return header._replace(spaced=_is_spaced(rows))
    if rows and sorted(map(field_key, rows[0].texts)) == sorted(map(field_key, names)):
        return _header_at(0, rows, separator)._replace(spaced=_is_spaced(rows), is_data=False)
    return Header(separator, list(names), start, spaced=_is_spaced(rows))


def _header_at(titles: int, rows: list[_Row], separator: str) -> Header:
    """The header that stands below this many titles."""
    header, below = rows[titles], [row.cells for row in rows[titles + 1 :]]
    width = len(header.cells)
    fitting = sum(len(cells) >= width and not "".join(cells[width:]).strip() for cells in below)
    indexes = next(at for at in range(width) if at == width - 1 or not _is_index(at, header.cells, below))
    is_data = not indexes and is_data_row(header.cells, below)
    return Header(
        separator, header.cells, header.end, titles, False, (fitting + 1) / (len(below) + 1), is_data, indexes
    )


def _is_index(at: int, names: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether a column is pandas' row numbers. Each time that a table is read and saved, it may gain one more."""
    numbers = ["".join(cells[at : at + 1]) for cells in rows]
    is_unnamed = bool(_OLD_INDEX.fullmatch(names[at])) or not (at or names[at].strip())
    return is_unnamed and all(map(str.isdecimal, numbers)) and len(set(numbers)) > len(numbers) / 2


def _is_spaced(table: list[_Row]) -> bool:
    """Whether a space follows each separator."""
    if len(table) < 2 or len(table[0].cells) < 2:
        return False
    return all(cell[:1] in " " for row in table for cell in row.cells[1:2]) and all(
        cell.startswith(" ") for cell in table[0].cells[1:]
    )


def _is_data_under(header: Header, other: Header, sample: str) -> bool:
    """Whether `header` is really a row of the table that another separator finds above it."""
    if other.end >= header.end or not any(other.separator in cell for cell in header.cells):
        return False
    rows = _first_rows(sample, other.separator)  # they may leave out their last, empty cells
    return other.fit >= 0.5 or 2 * sum(1 < len(row.cells) <= len(other.cells) for row in rows) > len(rows)


def _first_rows(sample: str, separator: str) -> list[_Row]:
    """The sample's first rows that are not blank."""
    reader = csv.reader(StringIO(sample, newline="\n"), delimiter=separator)
    return _filled_rows((cells, reader.line_num) for cells in reader)


def _filled_rows(numbered: Iterable[tuple[list[str], int]]) -> list[_Row]:
    rows, after_gap = [], False
    for cells, end in numbered:
        filled = sum(bool(cell.strip()) for cell in cells)
        if filled:
            rows.append(_Row(cells, filled, end, after_gap))
        after_gap = not filled
        if len(rows) == _SAMPLE_ROWS:
            break
    return rows


def _header(sample: str, separator: str) -> Header | None:
    """The header under this separator. None if it would have only one column."""
    rows = _first_rows(sample, separator)
    if not rows:
        return None
    titles = _count_titles(rows)
    if len(rows[titles].cells) < 2:
        return None
    return _header_at(titles, rows, separator)._replace(spaced=_is_spaced(rows[titles:]))


def _count_titles(rows: list[_Row]) -> int:
    """How many rows stand above the header."""
    first = rows[0]
    if all(map(_IDENTIFIER.fullmatch, first.texts)) and all(len(row.cells) <= len(first.cells) for row in rows):
        return 0  # names such as `user_query` are a header, even if most columns are unnamed
    for index, row in enumerate(rows[:_MOST_TITLES]):
        if len(row.cells) > 1 and default_id(row.cells) and all(above.filled < row.filled for above in rows[:index]):
            return index
    most = min(_MOST_TITLES, len(rows) - 1)
    return next((count for count in range(most, 0, -1) if _are_titles(rows[:count], rows[count:])), 0)


def _share_half_their_words(row: _Row, other: _Row) -> bool:
    ours, theirs = set(words(" ".join(row.cells))), set(words(" ".join(other.cells)))
    return 2 * len(ours & theirs) >= len(ours | theirs)


def _are_titles(above: list[_Row], table: list[_Row]) -> bool:
    """Whether the rows `above` are titles, and `table` starts with the header.

    In doubt they are not: a wrong header gives visible errors, while a row taken for a title is lost silently.
    """
    header, width = table[0], len(table[0].cells)
    numbers = [bool(_NUMBER.fullmatch(text)) for text in header.texts]
    if header.filled < 2 or all(numbers):
        return False
    padded = all(len(row.cells) == width for row in above)
    # Rows of a one-column file can hold the separator too, but rarely all of them equally often.
    regular = sum(len(row.cells) == width for row in table) >= max(2, 0.75 * len(table))
    if not (padded or regular) or any(_share_half_their_words(header, below) for below in table[1:2]):
        return False
    set_apart = header.after_gap and not any(numbers)
    for row in above:
        one_cell = row.filled == 1 and (bool(row.cells[0].strip()) or width > 2)
        comment = row.cells[0].startswith("#") and len(row.cells) < width
        short = row.filled < header.filled and set_apart and (2 * row.filled <= width + 1 or len(row.cells) < width)
        has_phrase = any(" " in text for text in row.texts)
        sparse = 2 * row.filled < header.filled + has_phrase and (padded or len(above) > 1) and not any(numbers)
        if not (one_cell or comment or short or sparse):
            return False
    return True


def field_names(cells: list[str]) -> tuple[str, ...]:
    """A distinct name for each column, such as `note`, `note (2)` and `(unnamed)`.

    Repeats are numbered by occurrence and not by position, so that moving another column renames nothing.
    """
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for cell in cells:
        name = wanted = cell.strip() or UNNAMED
        while name in names:
            copies[wanted] += 1
            name = f"{wanted} ({copies[wanted] + 1})"
        names[name] = None
    return tuple(names)
