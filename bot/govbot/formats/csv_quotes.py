"""Tells a CSV cell of several lines from rows that two stray quotes have joined, which is valid CSV too."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from io import StringIO
from itertools import compress, count, islice, repeat
from operator import ne, sub

_SAMPLE = 200  # records
_MOST_LABELS = 20
_HABIT = 3  # records of several lines
_CODE = re.compile(rb'[0-9a-f-]{16,}|([^\s"]{0,63}[^\s"\d])\d+')  # a hash, or an id such as `case-12` with its prefix


class JoinedRows:
    """Finds a record whose lines each have all the separators, and each start with an id or end with a label.

    Separators alone prove nothing, since prose has commas. `start` is the table's opening text, below its header.
    """

    def __init__(self, start: bytes, separator: str, width: int) -> None:
        self._start, self._separator, self._width = start, separator.encode(), width

    def first_among(self, records: Sequence[bytes], lines: Sequence[int]) -> int | None:
        """The line of the first such record. `lines` has the line that each starts on."""
        are_one_line_each = lines[-1] - lines[0] < len(records) and records[-1].count(b"\n") < 2
        if self._width < 2 or are_one_line_each or self._has_long_cells:
            return None
        # Few records span lines, and the pattern spares most of those a closer look.
        long = [*compress(count(), map(ne, map(sub, lines[1:], lines), repeat(1))), len(records) - 1]
        suspects = compress(long, map(self._suspect.fullmatch, map(records.__getitem__, long)))
        return next((lines[index] for index in suspects if self._are_rows(records[index])), None)

    @cached_property
    def _suspect(self) -> re.Pattern[bytes]:
        """Matches lines that each have all the separators, with a label or an id beside the first line break."""
        separator = re.escape(self._separator)
        signs = [rb"(?<=%b\n)" % re.escape(label) for label in self._labels]
        signs.append(rb"\n*+[^\s%b]++(?<=[0-9a-f])%b" % (separator, separator))
        line = rb"(?:[^%b\n]*+%b){%d}[^\n]*+\n++" % (separator, separator, self._width - 1)
        return re.compile(rb"(?=[^\n]*+\n(?:%b))(?:%b){2,}+" % (b"|".join(signs), line))

    def _are_rows(self, record: bytes) -> bool:
        rows = [line.split(self._separator) for line in record.split(b"\n") if line]
        return _are_ids([row[0] for row in rows]) or self._labels.issuperset(row[-1] for row in rows)

    @cached_property
    def _sample(self) -> list[list[str]]:
        rows: list[list[str]] = []
        reader = csv.reader(StringIO(self._start.decode(errors="replace")), delimiter=self._separator.decode())
        with suppress(csv.Error):
            rows.extend(islice(filter(None, reader), _SAMPLE))
        return rows

    @cached_property
    def _has_long_cells(self) -> bool:
        """Whether cells of several lines are this table's habit. They may then quote tables of their own."""
        return sum("\n" in "".join(row) for row in self._sample) >= max(_HABIT, len(self._sample) / 4)

    @cached_property
    def _labels(self) -> set[bytes]:
        """The values of the last column, if they are few and recur."""
        column = [row[-1].encode() for row in self._sample if len(row) == self._width and row[-1].strip()]
        return set(column) if len(set(column)) <= min(_MOST_LABELS, len(column) / 2) else set()


def _are_ids(cells: Sequence[bytes]) -> bool:
    """Whether the cells count up one by one, or are distinct codes of one kind."""
    if all(cell.isdigit() and len(cell) < 20 for cell in cells):
        return all(int(cell) == number for number, cell in enumerate(cells, int(cells[0])))
    codes = [code for code in map(_CODE.fullmatch, set(cells)) if code]
    return len(codes) == len(cells) and len({code[1] for code in codes}) == 1
