"""Normalised texts: a text's case-folded words and operators, one space apart. Texts match when these are equal."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import repeat

from govbot.formats.batches import Batch
from govbot.formats.values import as_text
from govbot_rules.core.text import fold, is_unspaced, usual_width, words

_ASCII = bytes(range(128))
# Lowers ASCII letters, turns ASCII punctuation into spaces, and leaves the bytes of other characters alone.
_WORD_BYTES = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in _ASCII).lower() + bytes(range(128, 256))
# The same, but a sign that may be an operator becomes a zero byte, which is quick to look for.
_SIGNS_AS_ZERO = bytes(0 if byte in b"+-*/^=<>%&|#" else plain for byte, plain in enumerate(_WORD_BYTES))
# All but the letters of the Latin, Greek, Cyrillic, Hebrew, Arabic and Korean alphabets.
_NOT_A_PLAIN_LETTER = re.compile(
    r"[^\xc0-\xd6\xd8-\xf6\xf8-\u02af\u03ac-\u03ce\u0400-\u0481\u05d0-\u05ea\u0620-\u064a\uac00-\ud7a3]"
)
_ASCII_SIGNS = {"\u00d7": "*", "÷": "/", "\u2212": "-", "\u2013": "-", "≤": "<=", "≥": ">=", "≠": "!="}
# A sign or a space beyond ASCII, or a whole run of letters, digits and marks that is not all ASCII.
_SIGN = r"\xa0\xb1\xd7\xf7\u2013\u2200-\u22ff\u3000"
_BEYOND_ASCII = re.compile(rf"([{_SIGN}])|(?<![a-z0-9])[a-z0-9]*+[^\x00-\x7f{_SIGN}][^\x00-/:-`{{-\x7f{_SIGN}]*+")

# While a column is normalised as one text, these stand between its values, and for a character that has no `_spelling`.
_BETWEEN, _IRREGULAR = "\x01", "\x02"
_MOST_RESPELLED = 32  # each takes a pass over the column

# A sign is an operator only between operands, so hyphens, bullets and Markdown's emphasis stay punctuation. The pattern
# takes the sign first and then looks around it, since `re` seeks a leading set of characters at C speed.
_TERM_END = rb"[\d)\]}%$]|(?<![a-z'\x80-\xff])[a-z]"  # a number, a bracket or a single letter
_AFTER_TERM = rb"(?:(?<=(?:%b).)|(?<=(?:%b)\s[^>])|(?<=(?:%b)  .)|(?<=(?:%b) >))" % ((_TERM_END,) * 4)
_AFTER_WORD = rb"(?:(?<=[\w\x80-\xff].)|(?<=[\w\x80-\xff] .)|%b)" % _AFTER_TERM
_BEFORE_WORD = rb"(?=\s*+(?:[-\w(\[{$\\\x80-\xff]|\.\d))"
_BEFORE_TERM = rb"(?=\s*+-?(?:[\d($]|\.\d|\\[a-z]{2}|[a-z](?![a-z'\x80-\xff])))"
_OPERATOR = re.compile(
    rb"([-+*/^=<>%&|#!()](?!(?<=[-/])[a-z]{2})(?:"
    + rb"|".join(
        [
            rb"(?<=[a-z]\+)\+|(?<=\b[cf]#)|(?<=\d%)",  # C++, C# and 20%
            rb"(?<=[-*/])" + _AFTER_TERM + rb"(?:(?<=\*)\*|(?<=/)/)?" + _BEFORE_TERM,
            rb"(?<=[-+*/^=<>%&|!])" + _AFTER_WORD + rb"(?:(?<=[+^=<>%])[=<>]{0,2}|=+|(?<=[&|])[&|])" + _BEFORE_WORD,
            rb"(?<=[*/])" + _AFTER_WORD + rb"(?:(?<= .)(?= \w)|(?<! .)(?=\d))",  # price * count, and total/2
            rb"(?<=-)(?<![\w-]-)(?=\.?\d)",  # a negative number
            rb"(?<=\))(?=\s*+[*/^]\s*+[\w(])|(?<=[-*/^]\()|(?<=[*/^] \()|(?<=\d - \()",  # brackets that set the order
        ]
    )
    + rb"))",
    re.IGNORECASE,
)


def normalise(value: object) -> bytes:
    """The value's `words` and the operators between them, joined by spaces. It works on bytes, for speed."""
    text = value if isinstance(value, str) else whole_text(value)
    content = text.encode() if text.isascii() else _with_words_apart(fold(text))
    spaced = content.translate(_SIGNS_AS_ZERO)
    return b" ".join((_with_operators(content, spaced) if 0 in spaced else spaced).split())


def normalise_all(column: Sequence[object]) -> list[bytes]:
    """`normalise` for a whole column. Where it is mostly ASCII, this takes half the time."""
    texts = [value if type(value) is str else whole_text(value) for value in column]
    contents = _respelled(texts)
    if contents is None:
        return list(map(normalise, texts))
    spaced, irregular = map(bytes.translate, contents, repeat(_SIGNS_AS_ZERO)), ord(_IRREGULAR)
    joined = b"\xff".join(  # that byte is never in UTF-8
        [
            normalise(text) if irregular in content else _with_operators(content, plain) if 0 in plain else plain
            for text, content, plain in zip(texts, contents, spaced, strict=True)
        ]
    )
    # Double spaces are far fewer than words.
    single_spaced = b" ".join(filter(None, map(bytes.strip, joined.split(b"  "))))
    return list(map(bytes.strip, single_spaced.split(b"\xff")))


def _respelled(texts: Sequence[str]) -> list[bytes] | None:
    """The texts as UTF-8, with each character beyond ASCII in its `_spelling`. None if there are too many such."""
    joined = _BETWEEN.join(texts)
    if not joined.isascii():
        beyond = joined.encode(errors="surrogatepass").translate(None, _ASCII)
        if len(beyond) > len(joined) / 3:
            return None
        changed = [char for char in set(beyond.decode(errors="surrogatepass")) if _spelling(char) != char]
        if len(changed) > _MOST_RESPELLED:
            return None
        for char in changed:
            joined = joined.replace(char, _spelling(char))
    contents = joined.encode().split(_BETWEEN.encode())
    return contents if len(contents) == len(texts) else None


@lru_cache(maxsize=1 << 14)
def _spelling(char: str) -> str:
    """What a character is written as before its text is split, or `_IRREGULAR` if that depends on its neighbours.

    A letter without case may be composed with the one before it, as in Korean.
    """
    folded = fold(char) or " "
    if unicodedata.category(char) in ("Lo", "Cs") or None in map(_replacement, char + folded):
        return _IRREGULAR
    return _with_words_apart(folded).decode()


def _with_operators(content: bytes, spaced: bytes) -> bytes:
    """`spaced` with each zero byte as its operator, or as a space. Most are hyphens, which need no scan of the text."""
    at = -1
    while (at := spaced.find(0, at + 1)) >= 0:
        if _OPERATOR.match(content, at) or content[at - 1] == ord("!"):
            pieces = _OPERATOR.split(content)
            pieces[::2] = [piece.translate(_WORD_BYTES) for piece in pieces[::2]]
            return b" ".join(pieces)
    return spaced.replace(b"\0", b" ")


def _with_words_apart(folded: str) -> bytes:
    """The text as UTF-8 in which only ASCII is left to split: every other character is in a word."""
    content = folded.encode(errors="replace")
    for char in set(_NOT_A_PLAIN_LETTER.findall(content.translate(None, _ASCII).decode())):
        if (replacement := _replacement(char)) is None:
            return _BEYOND_ASCII.sub(_split_run, usual_width(folded)).encode(errors="replace")
        if replacement:
            content = content.replace(char.encode(), replacement)
    return content


@lru_cache(maxsize=1 << 14)
def _replacement(char: str) -> bytes | None:
    """What to write for a character: nothing if it stays, or None if that depends on its neighbours."""
    if is_unspaced(char) or unicodedata.category(char).startswith("M") or usual_width(char) != char:
        return None
    return b"" if char.isalnum() else _sign(char).encode()


def _sign(char: str) -> str:
    """A sign in ASCII. One of mathematics that ASCII lacks, such as √, is a word, and any other is a space."""
    return _ASCII_SIGNS.get(char) or (f" {char} " if char == "±" or "\u2200" <= char <= "\u22ff" else " ")


def _split_run(run: re.Match[str]) -> str:
    return _sign(run[1]) if run[1] else " ".join(words(run[0])) or " "


def whole_text(value: object) -> str:
    """All the text in a value, which may be a list or an object such as a chat."""
    return value if isinstance(value, str) else " ".join(_texts_inside(value))


def _texts_inside(value: object) -> Iterator[str]:
    """The texts inside a list or an object, whatever the order of its keys. A chat message's `role` is left out."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += (item[key] for key in sorted(item, reverse=True) if key != "role" or "content" not in item)
        elif isinstance(item, list):
            pending += reversed(item)
        else:
            yield as_text(item)


def normalised_fields(batch: Batch, fields: Sequence[str]) -> list[tuple[bytes, ...]]:
    """For each row, the normalised text of each of the fields."""
    return list(zip(*(normalise_all(batch.values(name)) for name in fields), strict=True))


def row_text(fields: Sequence[bytes]) -> bytes:
    """A row's whole text: its normalised fields, one after the other."""
    return fields[0] if len(fields) == 1 else b" ".join(filter(None, fields))
