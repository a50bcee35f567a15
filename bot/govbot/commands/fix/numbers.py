"""Writes a number the way that the one before it was written."""

import re
from collections.abc import Iterable

from govbot_rules.analysis.figures import WHOLE_NUMBER
from govbot_rules.core.text import figure

_SIGNED = re.compile(
    r"(?:(?P<sign>[-−–+±])\s*)?(?P<percent>%\s*(?=[\d.,]))?(?:\d+|(?=[.,]\d))(?:[.,](?P<decimals>\d+))?"
)


def whole_like(written: re.Match[str], n: int) -> str:
    """`written` is a match of WHOLE_NUMBER."""
    return f"{n:,}".replace(",", written[1] or "")


class Style:
    """What the figures of one table have in common."""

    def __init__(self, cells: Iterable[str], language: str) -> None:
        text = " ".join(cells)
        decimal = re.search(r"\d([.,])\d", text)
        self._point = decimal[1] if decimal else "," if language == "tr" else "."
        self._minus = "−" if "−" in text else "-"
        self._plus = "+" if "+" in text or not re.search(r"[-−–]\s*%?\d", text) else ""

    def rewritten(self, cell: str, column: str, value: float) -> str:
        """The cell with this value. Its `%`, its emphasis and its precision stay."""
        if column == "rows":
            count = WHOLE_NUMBER.search(cell)
            return cell[: count.start()] + whole_like(count, int(value)) + cell[count.end() :] if count else str(value)
        found = _SIGNED.search(cell) or _SIGNED.search(cell := "0" if column == "target" else "0.0")
        assert found
        digits = len(found["decimals"] or "")
        if column == "target":
            digits = max(digits, len(figure(value, 4).partition(".")[2]))
        number = f"{abs(value):.{digits}f}"
        sign = self._minus if value < 0 and float(number) else self._plus if column == "difference" else ""
        written = f"{sign}{found['percent'] or ''}{number.replace('.', self._point)}"
        return cell[: found.start()] + written + cell[found.end() :]
