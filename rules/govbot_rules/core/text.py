"""How text is compared, and how text from a repository is put into a message."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

LONGEST_NAME = 64

_WORD = re.compile(r"[^\W_]+")
_SIGNS_AS_SPACES = "".join(char if char.isalnum() else " " for char in map(chr, range(128)))
# The scripts that are written without spaces: Thai, Lao, Myanmar, Khmer, the Tai scripts, kana, Han, Yi and Javanese.
_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u1950-\u19df\u1a20-\u1aaf\u3005-\u3007\u3040-\u312f\u31f0-\u31ff"
    r"\u3400-\u9fff\ua000-\ua48f\ua980-\ua9df\uf900-\ufaff\U00020000-\U000323af"
)
_MAYBE_IRREGULAR = re.compile(r"[^\w\x00-\xff\u2000-\u206f]|[^\x00-\u0dff\u1e00-\u206f]")  # a mark, or such a script
_OTHER_WIDTH = re.compile(r"[\uff01-\uffee]+")
SENTENCE_WORDS = 4  # a text of fewer is a name or a label
_EMAIL_ADDRESS = re.compile(r"[^\s@]@[\w-]+\.[^\W\d_]|[^\s@]@[\w-]+\.[\w.-]*\.[^\W\d_]")


def fold(text: str) -> str:
    """The text in the form that names are compared in: trimmed, NFC and case-folded, with I, İ, ı and i as one."""
    if text.isascii():
        return text.strip().lower()
    folded = unicodedata.normalize("NFC", text.strip()).casefold()
    return unicodedata.normalize("NFC", folded.replace("i\u0307", "i").replace("ı", "i"))


fold_name = lru_cache(maxsize=1 << 16)(fold)


def fold_names(*names: str) -> tuple[str, ...]:
    """The names as a key that ignores letter case."""
    return tuple(map(fold_name, names))


@lru_cache(maxsize=1 << 16)
def field_key(name: str) -> str:
    """The form that field names are compared in, so that `label_accuracy` equals a spreadsheet's `Label Accuracy`."""
    return re.sub(r"[\s-]", "_", fold(name))


def new_name(field: str, renamed: Mapping[str, str]) -> str:
    """A field's dotted path after these renames, of the field itself or of an object that holds it."""
    for old in sorted(renamed, key=len, reverse=True):
        if f"{field_key(field)}.".startswith(f"{field_key(old)}."):
            return ".".join([renamed[old], *field.split(".")[old.count(".") + 1 :]])
    return field


def words(text: str) -> list[str]:
    """The case-folded runs of letters and digits. In Chinese and other scripts without spaces, each letter is one."""
    folded = fold(text)
    if folded.isascii():  # several times faster than the pattern
        return folded.translate(_SIGNS_AS_SPACES).split()
    if not _MAYBE_IRREGULAR.search(folded):
        return _WORD.findall(folded)
    return _word_in_any_script().findall(usual_width(folded))


def usual_width(text: str) -> str:
    """The text with full-width letters, digits and signs as ASCII, and half-width kana as ordinary kana."""
    return _OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)


def is_unspaced(word: str) -> bool:
    """Whether one of `words` is a single letter of a script without spaces, which says less than a whole word."""
    return not word.isascii() and _unspaced_letter().match(word) is not None


@cache
def _unspaced_letter() -> re.Pattern[str]:
    return re.compile(rf"[{_UNSPACED}](?<=[^\W\d])")


@cache
def _word_in_any_script() -> re.Pattern[str]:
    """A pattern for words that keeps combining marks: in Hindi or Thai, they tell words apart."""
    marks = "".join(char for char in map(chr, range(0x300, 0x3100)) if unicodedata.category(char).startswith("M"))
    spaced = rf"[^\W_{_UNSPACED}]"
    return re.compile(rf"{spaced}++(?:[{marks}]++{spaced}*+)*+|\d++|[^\W_][{marks}]*+")


def is_private(text: str) -> bool:
    """Whether a name or value is long or has an e-mail address. It may then be row content, and is not shown."""
    return len(text) > LONGEST_NAME or ("@" in text and _EMAIL_ADDRESS.search(text) is not None)


def inert(text: str) -> str:
    """The text on one line, with control characters and workflow commands made harmless."""
    if not text.isprintable():
        text = spelled_out(re.sub(r"\s", " ", text))
    return text.replace("##[", "## [")


def spelled_out(text: str, keep: str = "") -> str:
    """The text with each invisible character as its escape sequence, except those to `keep`."""
    return text if text.isprintable() else "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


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
