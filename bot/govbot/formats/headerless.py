"""Tells a table's first row of data from a header, by comparing each of its cells with the column below."""

import re
from collections.abc import Sequence
from itertools import pairwise, starmap

from govbot.formats.row_lists import default_id
from govbot_rules.core.text import SENTENCE_WORDS

_NUMBER = re.compile(r"[-+]?[\d.,:/ -]*\d[\d.,:/ TZ+-]*(?:[eE][-+]?\d+)?%?")
_NAME = re.compile(r"[^\W\d][\w.-]*(?: [\w.()-]+)?")
_SENTENCE_IN_ONE_WORD = 12  # characters, in a script without spaces
_USUAL_NAMES = {
    *("text", "label", "question", "answer", "prompt", "input", "output", "query", "sentence", "category", "name"),
    *("response", "expected", "target", "source", "soru", "cevap", "metin", "etiket"),
}


def is_data_row(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool | None:
    """Whether the first row's cells are like the values below them, and not their names. None if nothing shows."""
    cells = [cell.strip() for cell in first]
    rows = [[cell.strip() for cell in row] for row in below if row != first]  # joined files repeat their header
    if default_id(cells) or _counts_up(cells):
        return False
    columns = [
        (cell, column)
        for at, cell in enumerate(cells)
        if cell and (column := [row[at] for row in rows if at < len(row) and row[at]])
    ]
    verdicts = set(starmap(_is_value, columns))
    if verdicts >= {True, False}:  # a rare label looks like a name, but no name is a sentence like those below it
        return any(starmap(_ends_like_the_rest, columns))
    return True if True in verdicts else False if False in verdicts or not columns else None


def _ends_like_the_rest(cell: str, column: Sequence[str]) -> bool:
    """Whether the cell is a sentence that ends with the same mark as most of its column."""
    alike = sum(text[-1] == cell[-1] for text in column)
    return _is_sentence(cell) and cell[-1] in ".?!。？！" and alike > 0.75 * len(column)


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether the row names its columns by number, as pandas does with `0,1,2`, or by year."""
    years = [int(cell) for cell in cells if re.fullmatch(r"(19|20)\d\d", cell)]
    numbered = [cell for cell in cells if cell] == list(map(str, range(sum(map(bool, cells)))))
    return (numbered and len(cells) > 1) or (len(years) > 1 and all(b == a + 1 for a, b in pairwise(years)))


def _is_value(cell: str, column: Sequence[str]) -> bool | None:
    """True if the cell is like the column's values, False if it is their name, and None if it could be either."""
    if cell in column:
        return True
    if all(map(_NUMBER.fullmatch, column)):
        return bool(_NUMBER.fullmatch(cell))
    if any(map(str.isdigit, cell)) and _shape(cell) in map(_shape, column):
        return True
    if cell.lower() in _USUAL_NAMES:
        return False
    sentences = sum(map(_is_sentence, column)) / len(column)
    if _is_sentence(cell):
        return True if sentences >= 0.5 else False if len(column) >= 5 * len(set(column)) else None
    is_unlike = (
        sentences == 1 or len(column) >= 5 * len(set(column)) or len(set(map(_shape, column))) == 1 < len(set(column))
    )
    return False if is_unlike and _NAME.fullmatch(cell) else None


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def _is_sentence(text: str) -> bool:
    return len(text.split()) >= SENTENCE_WORDS or (len(text) >= _SENTENCE_IN_ONE_WORD and max(text) >= "\u3000")
