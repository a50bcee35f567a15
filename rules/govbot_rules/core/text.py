"""How text is compared, and how text from a repository is put into a message."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

LONGEST_NAME = 64

_WORD = re.compile(r"[^\W_]+")
_MAYBE_A_MARK = re.compile(r"[^\w\x00-\xff\u2000-\u206f]")
_ADDRESS = re.compile(r"[^\s@]@[\w-]+\.[^\W\d_]|[^\s@]@[\w-]+\.[\w.-]*\.[^\W\d_]")


def fold(text: str) -> str:
    """Trimmed, NFC and case-folded, with the four Turkish and English forms of I as one letter."""
    if text.isascii():
        return text.strip().lower()
    folded = unicodedata.normalize("NFC", text.strip()).casefold()
    return unicodedata.normalize("NFC", folded.replace("i\u0307", "i").replace("ı", "i"))


fold_name = lru_cache(maxsize=1 << 16)(fold)


@lru_cache(maxsize=1 << 16)
def field_key(name: str) -> str:
    """Under which `label_accuracy` is also the spreadsheet's `Label Accuracy`."""
    return re.sub(r"[\s-]", "_", fold(name))


def words(text: str) -> list[str]:
    """The case-folded runs of letters and digits."""
    folded = fold(text)
    return (_WORD if folded.isascii() or not _MAYBE_A_MARK.search(folded) else _word_with_marks()).findall(folded)


@cache
def _word_with_marks() -> re.Pattern[str]:
    """In Hindi or Thai, a vowel sign or a tone mark is what tells two words apart."""
    marks = "".join(own for own in map(chr, range(0x300, 0x3100)) if unicodedata.category(own).startswith("M"))
    return re.compile(rf"[^\W_]++(?:[{marks}]++[^\W_]*+)*+")


def is_private(text: str) -> bool:
    """Whether an id, a field name or an undeclared value may be row content, and must be shown as its place."""
    return len(text) > LONGEST_NAME or _ADDRESS.search(text) is not None


def inert(text: str) -> str:
    """One line that no terminal and no workflow runner obeys."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)
    return text.replace("##[", "## [")


def code(text: object) -> str:
    """Text from the repository, marked as such.

    A message is plain text with such spans. They hold no backtick, so a renderer finds them by splitting on it.
    """
    return "`" + (inert(str(text)).replace("`", "'") or " ") + "`"


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def some(items: Iterable[str], most: int = 5, total: int | None = None, joiner: str = ", ") -> str:
    """The first few of a list, and how many more there are."""
    listed = list(items)
    shown = listed[:most]
    more = (len(listed) if total is None else total) - len(shown)
    return joiner.join(shown) + (f"{joiner.strip(', ')} and {more:,} more" if more > 0 else "")


def percent(value: float) -> str:
    """A metric's value, from 0 to 1."""
    return f"{100 * value:.1f}%"


def figure(value: float, digits: int = 2) -> str:
    """A number without trailing zeros."""
    return f"{round(value, digits) + 0.0:.12g}"
