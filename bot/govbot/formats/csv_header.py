"""Finds a table's separator and its header, which may stand below title rows."""

import csv
import re
from collections import Counter
from io import StringIO
from typing import NamedTuple

from govbot_rules.core.text import field_key, words

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 60
_MOST_TITLES = 12
_IDENTIFIER = re.compile(r"[a-z][a-z\d_]*")
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]+%?")


class Header(NamedTuple):
    separator: str
    cells: list[str]
    end: int  # its last line
    titles: int = 0  # rows above it that are not empty
    spaced: bool = False  # a space follows each separator, as people type it
    fit: float = 1.0  # the share of the rows from it on that have as many cells

    @property
    def is_a_guess(self) -> bool:
        return self.titles > 0 and not _names_an_id(self.cells)


class _Line(NamedTuple):
    cells: list[str]
    filled: int
    end: int
    after_gap: bool


def find_header(sample: str, usual: str) -> Header | None:
    """`usual` is the separator that the file's name suggests. None if every row is empty."""
    if not sample.strip(_SEPARATORS + ' \n"'):
        return None
    stated = re.match(r'"?sep=([^\s"]|\t)"?\n', sample)
    separators = [stated[1]] if stated else sorted(_SEPARATORS, key=lambda own: own != usual)
    readings = [_lines(sample, separator) for separator in separators if separator in sample]
    headers = [found for separator, lines in readings if (found := _header_among(lines, separator))]
    headers = [header for header in headers if not any(_is_data_under(header, other) for other in headers)]
    if headers:
        return max(headers, key=lambda header: (header.fit, -header.titles, len(header.cells)))
    lines = _lines(sample, usual)[1]
    return Header(usual, lines[0].cells, lines[0].end) if lines else None


def _is_data_under(header: Header, other: Header) -> bool:
    """Whether this "header" is a row of the table that another separator finds above it."""
    return other.end < header.end and other.fit >= 0.5 and any(other.separator in cell for cell in header.cells)


def _lines(sample: str, separator: str) -> tuple[str, list[_Line]]:
    reader, lines, after_gap = csv.reader(StringIO(sample, newline="\n"), delimiter=separator), [], False
    for cells in reader:
        filled = sum(bool(cell.strip()) for cell in cells)
        if filled:
            lines.append(_Line(cells, filled, reader.line_num, after_gap))
        after_gap = not filled
        if len(lines) == _SAMPLE_ROWS:
            break
    return separator, lines


def _header_among(lines: list[_Line], separator: str) -> Header | None:
    if not lines:
        return None
    titles = _titles_in(lines)
    header, table = lines[titles], lines[titles:]
    fit = sum(len(line.cells) == len(header.cells) for line in table) / len(table)
    if len(header.cells) < 2:
        return None
    spaced = len(table) > 1 and all(cell[:1] in " " for line in table for cell in line.cells[1:2])
    spaced = spaced and all(cell.startswith(" ") for cell in header.cells[1:])
    return Header(separator, header.cells, header.end, titles, spaced, fit)


def _titles_in(lines: list[_Line]) -> int:
    for n, line in enumerate(lines[:_MOST_TITLES]):
        names = [cell.strip() for cell in line.cells if cell.strip()]
        if len(line.cells) > 1 and _names_an_id(line.cells) and all(own.filled < line.filled for own in lines[:n]):
            return n
        # A program's names for columns, however few are named.
        if (
            n == 0
            and all(map(_IDENTIFIER.fullmatch, names))
            and all(len(own.cells) <= len(line.cells) for own in lines)
        ):
            return 0
    return next((n for n in range(min(_MOST_TITLES, len(lines) - 1), 0, -1) if _are_titles(lines, n)), 0)


def _names_an_id(cells: list[str]) -> bool:
    return not {"id", "scenario_id"}.isdisjoint(map(field_key, cells))


def _is_like(line: _Line, other: _Line) -> bool:
    ours, theirs = (set(words(" ".join(own.cells))) for own in (line, other))
    return 2 * len(ours & theirs) >= len(ours | theirs)


def _are_titles(lines: list[_Line], n: int) -> bool:
    """Whether the first n rows are titles. In doubt they are not: a wrong header is loud, a lost row is silent."""
    header, table = lines[n], lines[n:]
    width = len(header.cells)
    names = [cell.strip() for cell in header.cells if cell.strip()]
    if header.filled < 2 or all(map(_NUMBER.fullmatch, names)):
        return False
    padded = all(len(line.cells) == width for line in lines[:n])
    # Rows of a one-column file can hold the separator too, but rarely all of them equally often.
    regular = Counter(len(line.cells) for line in table)[width] >= max(2, 0.75 * len(table))
    if not (padded or regular) or any(_is_like(header, other) for other in table[1:2]):
        return False
    set_apart = header.after_gap and not any(map(_NUMBER.fullmatch, names))
    for line in lines[:n]:
        lone = line.filled == 1 and (bool(line.cells[0].strip()) or width > 2)
        remark = line.cells[0].startswith("#") and len(line.cells) < width
        short = line.filled < header.filled and set_apart and (2 * line.filled <= width + 1 or len(line.cells) < width)
        worded = any(" " in cell.strip() for cell in line.cells)
        sparse = (
            2 * line.filled < header.filled + worded and (padded or n > 1) and not any(map(_NUMBER.fullmatch, names))
        )
        if not (lone or remark or short or sparse):
            return False
    return True


def field_names(cells: list[str]) -> tuple[str, ...]:
    """Unnamed and repeated columns are numbered among their like, so that moving other columns changes nothing."""
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for cell in cells:
        name = wanted = cell.strip() or "(unnamed)"
        while name in names:
            copies[wanted] += 1
            name = f"{wanted} ({copies[wanted] + 1})"
        names[name] = None
    return tuple(names)
