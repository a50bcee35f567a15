"""Finds a table's separator and its header, which may stand below title rows."""

import csv
import re
from collections import Counter
from io import StringIO
from typing import NamedTuple

from govbot.formats.row_lists import default_id
from govbot_rules.core.text import words

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 60
_MOST_TITLES = 12
_IDENTIFIER = re.compile(r"[a-z][a-z\d_]*")
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]+%?")


class Header(NamedTuple):
    """A table's header row, and how its cells are separated."""

    separator: str
    cells: list[str]
    end: int  # its last line
    titles: int = 0  # the non-empty rows above it
    spaced: bool = False  # a space follows each separator, as in `id, text`
    fit: float = 1.0  # the share of the table's rows that have as many cells as the header

    @property
    def is_a_guess(self) -> bool:
        """Whether rows were skipped as titles, with no `id` column to confirm the header."""
        return self.titles > 0 and not _names_an_id(self.cells)


class _Row(NamedTuple):
    cells: list[str]
    filled: int  # the cells that are not blank
    end: int  # its last line
    after_gap: bool  # a blank row stands above it

    @property
    def texts(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


def find_header(sample: str, usual_separator: str) -> Header | None:
    """The header in a file's first lines, or None if they are all blank.

    The separator that gives the most regular table wins. In a tie, that is the one that the file's name suggests.
    """
    if not sample.strip(_SEPARATORS + ' \n"'):
        return None
    stated = re.match(r'"?sep=([^\s"]|\t)"?\n', sample)  # Excel's way to name the separator
    separators = [stated[1]] if stated else sorted(_SEPARATORS, key=lambda separator: separator != usual_separator)
    headers = [header for separator in separators if separator in sample and (header := _header(sample, separator))]
    headers = [header for header in headers if not any(_is_data_under(header, other) for other in headers)]
    if headers:
        return max(headers, key=lambda header: (header.fit, -header.titles, len(header.cells)))
    rows = _first_rows(sample, usual_separator)
    return Header(usual_separator, rows[0].cells, rows[0].end) if rows else None


def _is_data_under(header: Header, other: Header) -> bool:
    """Whether `header` is really a row of the table that another separator finds above it."""
    return other.end < header.end and other.fit >= 0.5 and any(other.separator in cell for cell in header.cells)


def _first_rows(sample: str, separator: str) -> list[_Row]:
    """The sample's first rows that are not blank."""
    reader, rows, after_gap = csv.reader(StringIO(sample, newline="\n"), delimiter=separator), [], False
    for cells in reader:
        filled = sum(bool(cell.strip()) for cell in cells)
        if filled:
            rows.append(_Row(cells, filled, reader.line_num, after_gap))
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
    header, table = rows[titles], rows[titles:]
    if len(header.cells) < 2:
        return None
    fit = sum(len(row.cells) == len(header.cells) for row in table) / len(table)
    spaced = len(table) > 1 and all(cell[:1] in " " for row in table for cell in row.cells[1:2])
    spaced = spaced and all(cell.startswith(" ") for cell in header.cells[1:])
    return Header(separator, header.cells, header.end, titles, spaced, fit)


def _count_titles(rows: list[_Row]) -> int:
    """How many rows stand above the header."""
    first = rows[0]
    if all(map(_IDENTIFIER.fullmatch, first.texts)) and all(len(row.cells) <= len(first.cells) for row in rows):
        return 0  # names such as `user_query` are a header, even if most columns are unnamed
    for index, row in enumerate(rows[:_MOST_TITLES]):
        if len(row.cells) > 1 and _names_an_id(row.cells) and all(above.filled < row.filled for above in rows[:index]):
            return index
    most = min(_MOST_TITLES, len(rows) - 1)
    return next((count for count in range(most, 0, -1) if _are_titles(rows[:count], rows[count:])), 0)


def _names_an_id(cells: list[str]) -> bool:
    return bool(default_id(cells))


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
        name = wanted = cell.strip() or "(unnamed)"
        while name in names:
            copies[wanted] += 1
            name = f"{wanted} ({copies[wanted] + 1})"
        names[name] = None
    return tuple(names)
