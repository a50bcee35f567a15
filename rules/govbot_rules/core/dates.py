"""Reads dates as people write them, in English and Turkish."""

import re
from datetime import date

from govbot_rules.core.text import fold

_MONTHS = (
    "january february march april may june july august september october november december",
    "ocak şubat mart nisan mayis haziran temmuz ağustos eylül ekim kasim aralik",
)
# Each month's number, by its name and by the first three or four letters of it.
_MONTH_NUMBERS = {name[:end]: n for names in _MONTHS for n, name in enumerate(names.split(), 1) for end in (3, 4, None)}

# The four forms: 2027-03-01, 01/03/2027, 1st March 2027 and March 1, 2027.
DAY = re.compile(
    r"(?<![\d.])(?:(?P<y1>\d{4})[-/.](?P<m1>\d\d?)[-/.](?P<d1>\d\d?)"
    r"|(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<y2>\d{4})"
    r"|(?P<d3>\d\d?)(?:st|nd|rd|th)?[ -](?P<m3>[^\W\d_]{3,9})[.,]?[ -](?P<y3>\d{4})"
    r"|\b(?P<m4>[^\W\d_]{3,9})\.? (?P<d4>\d\d?)(?:st|nd|rd|th)?,? (?P<y4>\d{4}))(?!\d)"
)


def last_day(text: str, start: int = 0, end: int | None = None) -> re.Match[str] | None:
    """The last date in `text[start:end]`, which is the one that counts in "created 2024-03-01, updated 2026-12-01"."""
    return max(DAY.finditer(text, start, len(text) if end is None else end), key=re.Match.start, default=None)


def day_in(text: str) -> date | None:
    """The last date in the text. None if there is none, or if it is ambiguous, as 01/02/2027 is."""
    found = last_day(text)
    if not found:
        return None
    if found["mark"]:
        year, day, month = int(found["y2"]), int(found["first"]), int(found["second"])
        if found["mark"] != "." and day != month:
            if max(day, month) <= 12:
                return None
            day, month = max(day, month), min(day, month)
    else:
        year, day = int(found["y1"] or found["y3"] or found["y4"]), int(found["d1"] or found["d3"] or found["d4"])
        month = int(found["m1"]) if found["m1"] else _MONTH_NUMBERS.get(fold(found["m3"] or found["m4"]), 0)
    try:
        return date(year, month, day)
    except ValueError:
        return None
