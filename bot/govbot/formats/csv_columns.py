"""The columns of a regular table, by a few splits of its whole text. The slower `csv` module reads any other."""

import re
from collections.abc import Sequence

_CELL_END, _RECORD_END = "\x1f", "\x1e"


def regular_columns(records: Sequence[bytes], separator: str, width: int) -> list[list[str]] | None:
    """None unless every record has `width` cells, and every quote is around a whole cell or doubled inside one."""
    try:
        content = b"".join(records).decode()
    except UnicodeDecodeError:
        return None
    pieces = content.split('"')
    outside, bounds = '"'.join(pieces[::2]), re.escape(separator) + '\n"'
    if width < 2 or _CELL_END in content or _RECORD_END in content:
        return None
    if re.search(rf'"(?:(?<=[^{bounds}]")|[^{bounds}])', outside):
        return None
    marked = outside.replace(separator, _CELL_END).replace("\n", _CELL_END + _RECORD_END + _CELL_END).split('"')
    # Where nothing stands between two quoted pieces, the quote was doubled.
    pieces[::2] = [marked[0], *(own or '"' for own in marked[1:])] if '""' in outside else marked
    cells = "".join(pieces).split(_CELL_END)[:-1]
    if len(cells) != len(records) * (width + 1) or cells[width :: width + 1].count(_RECORD_END) != len(records):
        return None
    return [cells[column :: width + 1] for column in range(width)]
