"""Tells a CSV cell of several lines from rows that two stray quotes have joined, which is valid CSV too."""

import csv
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from io import StringIO
from itertools import compress, count, islice, repeat
from operator import contains, ne, sub

_SAMPLE = 200  # records
_MOST_LABELS = 20
_HABIT = 3  # records
_CODE = re.compile(rb'[0-9a-f-]{16,}|([^\s"]{0,63}[^\s"\d])\d+')  # a hash, or an id such as `case-12` with its prefix
_NUMBER = re.compile(r"[-+]?[\d.,]+")


class SwallowedRows:
    """Finds a record whose lines each look like a row of the table.

    Separators alone prove nothing, since prose has commas. The lines must also each start with an id, or end with a
    label, or have cells like those of the other rows. `start` is the table's opening text, below its header.
    """

    def __init__(self, start: bytes, separator: str, width: int) -> None:
        self._start, self._separator, self._width = start, separator.encode(), width
        self._cut = re.compile(re.escape(self._separator) + b"(?! )")  # one before a space is a comma of prose

    def first_among(self, records: Sequence[bytes], lines: Sequence[int]) -> int | None:
        """The line of the first such record. `lines` has the line that each starts on."""
        are_one_line_each = lines[-1] - lines[0] < len(records) and records[-1].count(b"\n") < 2
        if self._width < 2 or are_one_line_each or self._quotes_rows:
            return None
        # Few records span lines, and their separators and the pattern spare most of those a closer look.
        long = [*compress(count(), map(ne, map(sub, lines[1:], lines), repeat(1))), len(records) - 1]
        long = [index for index in long if records[index].count(self._separator) >= 2 * (self._width - 1)]
        suspects = compress(long, map(self._suspect.fullmatch, map(records.__getitem__, long)))
        return next((lines[index] for index in suspects if self._are_rows(records[index])), None)

    @cached_property
    def _suspect(self) -> re.Pattern[bytes]:
        """Matches lines that each have all the separators, with a sign of a row beside the first line break."""
        separator = re.escape(self._separator)
        signs = [rb"(?<=%b\n)" % re.escape(label) for label in self._labels]
        signs.append(rb"\n*+[^\s%b]++(?<=[0-9a-f])%b" % (separator, separator))
        signs.append(rb"\n*+[^\n]*?%b" % self._cut.pattern)
        line = rb"(?:[^%b\n]*+%b){%d}[^\n]*+\n++" % (separator, separator, self._width - 1)
        return re.compile(rb"(?=[^\n]*+\n(?:%b))(?:%b){2,}+" % (b"|".join(signs), line))

    def _are_rows(self, record: bytes) -> bool:
        lines = list(filter(None, record.split(b"\n")))
        # Where long cells are usual, two lines that look like rows are more likely chance than a slip.
        return (len(lines) > 2 or not self._has_long_cells) and self._look_like_rows(lines)

    def _look_like_rows(self, lines: Sequence[bytes]) -> bool:
        rows = [line.split(self._separator) for line in lines]
        return (
            _are_ids([row[0] for row in rows])
            or self._labels.issuperset(row[-1] for row in rows)
            or self._fit_the_columns(lines)
        )

    def _fit_the_columns(self, lines: Sequence[bytes]) -> bool:
        """Whether each line has a cell for each column, like those that the rows of one line have there."""
        if len(self._plain_rows) < _HABIT:
            return False
        rows = []
        for line in lines:
            unquoted = re.sub(rb'"[^"]*"', lambda quoted: quoted[0].replace(self._separator, b" "), line)
            cells = [cell.decode(errors="replace") for cell in self._cut.split(unquoted.replace(b'"', b""))]
            if len(cells) != self._width or not all(map(contains, self._shapes, map(_shape, cells))):
                return False
            rows.append(cells)
        if len(lines) > 2 or self._width > 2:
            return True
        # One comma between two texts is too little to go by, unless other rows have these very values.
        known = zip(*self._plain_rows, strict=True)
        return any(set(cells) <= set(values) for cells, values in zip(zip(*rows, strict=True), known, strict=True))

    @cached_property
    def _plain_rows(self) -> list[list[str]]:
        return [row for row in self._sample if len(row) == self._width and "\n" not in "".join(row)]

    @cached_property
    def _shapes(self) -> list[set[str]]:
        """Those that each column's cells have."""
        return [set(map(_shape, column)) - {"fragment"} for column in zip(*self._plain_rows, strict=True)]

    @cached_property
    def _sample(self) -> list[list[str]]:
        rows: list[list[str]] = []
        reader = csv.reader(StringIO(self._start.decode(errors="replace")), delimiter=self._separator.decode())
        with suppress(csv.Error):
            rows.extend(islice(filter(None, reader), _SAMPLE))
        return rows

    @cached_property
    def _has_long_cells(self) -> bool:
        """Whether cells of several lines are this table's habit."""
        return self._is_habit("\n" in "".join(row) for row in self._sample)

    @cached_property
    def _quotes_rows(self) -> bool:
        """Whether cells whose lines look like rows are this table's habit, as in prompts with examples."""
        lines = (self._separator.join(map(str.encode, row)).strip().split(b"\n") for row in self._sample)
        return self._has_long_cells and self._is_habit(len(each) > 1 and self._look_like_rows(each) for each in lines)

    def _is_habit(self, does: Iterable[bool]) -> bool:
        return sum(does) >= max(_HABIT, len(self._sample) / 4)

    @cached_property
    def _labels(self) -> set[bytes]:
        """The values of the last column, if they are few and recur."""
        column = [row[-1].encode() for row in self._sample if len(row) == self._width and row[-1].strip()]
        return set(column) if len(set(column)) <= min(_MOST_LABELS, len(column) / 2) else set()


def _shape(cell: str) -> str:
    """A cell's rough kind. A `fragment` is what cutting prose or code at a comma leaves."""
    if not cell:
        return "blank"
    if cell[0].isspace() or any(cell.count(left) != cell.count(right) for left, right in ("()", "[]", "{}")):
        return "fragment"
    if _NUMBER.fullmatch(cell):
        return "number"
    return f"{'capital' if cell[0].isupper() else 'plain'} {'phrase' if ' ' in cell else 'word'}"


def _are_ids(cells: Sequence[bytes]) -> bool:
    """Whether the cells count up one by one, or are distinct codes of one kind."""
    if all(cell.isdigit() and len(cell) < 20 for cell in cells):
        return all(int(cell) == number for number, cell in enumerate(cells, int(cells[0])))
    codes = [code for code in map(_CODE.fullmatch, set(cells)) if code]
    return len(codes) == len(cells) and len({code[1] for code in codes}) == 1
