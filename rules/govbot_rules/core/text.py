"""How text is compared, and how text from a repository is put into a message."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

LONGEST_NAME = 64

_WORD = re.compile(r"[^\W_]+")
_MAYBE_A_MARK = re.compile(r"[^\w\x00-\xff\u2000-\u206f]")
_EMAIL_ADDRESS = re.compile(r"[^\s@]@[\w-]+\.[^\W\d_]|[^\s@]@[\w-]+\.[\w.-]*\.[^\W\d_]")


def fold(text: str) -> str:
    """The text in the form that names are compared in: trimmed, NFC and case-folded, with I, İ, ı and i as one."""
    if text.isascii():
        return text.strip().lower()
    folded = unicodedata.normalize("NFC", text.strip()).casefold()
    return unicodedata.normalize("NFC", folded.replace("i\u0307", "i").replace("ı", "i"))


fold_name = lru_cache(maxsize=1 << 16)(fold)


@lru_cache(maxsize=1 << 16)
def field_key(name: str) -> str:
    """The form that field names are compared in, so that `label_accuracy` equals a spreadsheet's `Label Accuracy`."""
    return re.sub(r"[\s-]", "_", fold(name))


def words(text: str) -> list[str]:
    """The case-folded runs of letters and digits."""
    folded = fold(text)
    return (_WORD if folded.isascii() or not _MAYBE_A_MARK.search(folded) else _word_with_marks()).findall(folded)


@cache
def _word_with_marks() -> re.Pattern[str]:
    """A pattern for words that keeps combining marks: in Hindi or Thai, they tell words apart."""
    marks = "".join(char for char in map(chr, range(0x300, 0x3100)) if unicodedata.category(char).startswith("M"))
    return re.compile(rf"[^\W_]++(?:[{marks}]++[^\W_]*+)*+")


def is_private(text: str) -> bool:
    """Whether a name or value is long or has an e-mail address. It may then be row content, and is not shown."""
    return len(text) > LONGEST_NAME or _EMAIL_ADDRESS.search(text) is not None


def inert(text: str) -> str:
    """The text on one line, with control characters and workflow commands made harmless."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)
    return text.replace("##[", "## [")


def code(text: object) -> str:
    """Text from the repository as a code span, for use in a message.

    The span holds no backtick, so a renderer finds the spans of a message by splitting on backticks.
    """
    return "`" + (inert(str(text)).replace("`", "'") or " ") + "`"


def count(n: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, such as "1 row" or "1,200 rows"."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def some(items: Iterable[str], most: int = 5, total: int | None = None, joiner: str = ", ") -> str:
    """The first `most` items, as in "a, b and 3 more". Give `total` if `items` is only the start of the list."""
    listed = list(items)
    shown = listed[:most]
    more = (len(listed) if total is None else total) - len(shown)
    return joiner.join(shown) + (f"{joiner.strip(', ')} and {more:,} more" if more > 0 else "")


def percent(value: float) -> str:
    """A fraction as a percentage: 0.917 is "91.7%". Every message shows scores this way."""
    return f"{100 * value:.1f}%"


def figure(value: float, digits: int = 2) -> str:
    """A number without trailing zeros."""
    return f"{round(value, digits) + 0.0:.12g}"
