"""Normalised texts: a text's case-folded words and operators, one space apart. Texts match when these are equal."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from govbot.formats.batches import Batch
from govbot.formats.values import as_text
from govbot_rules.core.text import fold, is_unspaced, usual_width, words

SHORTEST_ASKED = 3  # words; a shorter text, such as "Thank you", is in others by chance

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
_SIGN = r"\xa0\xa3\xa5\xb1\xd7\xf7\u2013\u20a0-\u20c0\u2200-\u22ff\u3000"
_BEYOND_ASCII = re.compile(rf"([{_SIGN}])|(?<![a-z0-9])[a-z0-9]*+[^\x00-\x7f{_SIGN}][^\x00-/:-`{{-\x7f{_SIGN}]*+")

# Marks in a column that is normalised as one text. Each counts as a space.
_BETWEEN = "\x01"  # stands between the values
_IRREGULAR = "\x02"  # replaces a character whose spelling depends on its neighbours
_ADDED_SPACE = "\x03"  # parts words, but would mislead the search for operators
_MOST_RESPELLED = 32  # characters; each takes a pass over the column
_SAMPLE = 2000  # characters
_HAN_OR_KANA = re.compile(r"[\u3041-\u3096\u30a1-\u30fa\u30fc\u4e00-\u9fff]")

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
            rb"(?<=[-*/&])" + _AFTER_TERM + rb"(?:(?<=\*)\*|(?<=/)/)?" + _BEFORE_TERM,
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
    """`normalise` for a whole column, which is quicker for text in Latin letters, Chinese or Japanese."""
    texts = whole_texts(column)
    respelled = _respelled(_BETWEEN.join(texts))
    contents = respelled.encode().split(_BETWEEN.encode()) if respelled else []
    if not contents or len(contents) != len(texts):
        return list(map(normalise, texts))
    irregular, added_space, rows = ord(_IRREGULAR), ord(_ADDED_SPACE), []
    for text, content in zip(texts, contents, strict=True):
        spaced = content.translate(_SIGNS_AS_ZERO)
        if irregular in content or (0 in spaced and added_space in content):
            rows.append(normalise(text))
        else:
            rows.append(_with_operators(content, spaced) if 0 in spaced else spaced)
    joined = b"\xff".join(rows)  # that byte is never in UTF-8
    # Double spaces are far fewer than words.
    single_spaced = b" ".join(filter(None, map(bytes.strip, joined.split(b"  "))))
    return list(map(bytes.strip, single_spaced.split(b"\xff")))


def _respelled(text: str) -> str | None:
    """The text with each character beyond ASCII in its `_spelling`. None where that would save no time."""
    if text.isascii():
        return text
    sample = text[:_SAMPLE]
    if len(sample.encode(errors="replace")) > 1.2 * len(sample):
        return text.translate(_SPELLINGS) if _HAN_OR_KANA.search(sample) else None
    beyond_ascii = text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")
    changed = [char for char in set(beyond_ascii) if _SPELLINGS[ord(char)] != char]
    if len(changed) > _MOST_RESPELLED:
        return None
    for char in changed:
        text = text.replace(char, _SPELLINGS[ord(char)])
    return text


def _spelling(char: str) -> str:
    """What a character is written as before its text is split into words."""
    if _HAN_OR_KANA.match(char):
        return _ADDED_SPACE + char + _ADDED_SPACE
    if "\uff01" <= char <= "\uff5e" and not char.isalnum():  # full-width punctuation
        return _ADDED_SPACE + usual_width(char)
    folded = fold(char) or " "
    # A letter without case may be composed with the one before it, as in Korean, and a Thai digit parts words.
    if unicodedata.category(char) in ("Lo", "Nd", "Cs") or None in map(_replacement, char + folded):
        return _IRREGULAR
    return _with_words_apart(folded).decode()


class _Spellings(dict[int, str]):
    """A table for `str.translate`, which is filled as characters are met."""

    def __missing__(self, point: int) -> str:
        return self.setdefault(point, _spelling(chr(point)))


_SPELLINGS = _Spellings({point: chr(point) for point in _ASCII})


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
    """A sign in ASCII. One of mathematics or money that ASCII lacks, such as √ or €, is a word; others are spaces."""
    is_word = char in "±£¥" or "\u20a0" <= char <= "\u20c0" or "\u2200" <= char <= "\u22ff"
    return _ASCII_SIGNS.get(char) or (f" {char} " if is_word else " ")


def _split_run(run: re.Match[str]) -> str:
    return _sign(run[1]) if run[1] else " ".join(words(run[0])) or " "


def whole_text(value: object) -> str:
    """All the text in a value, which may be a list or an object such as a chat."""
    return value if isinstance(value, str) else " ".join(_texts_inside(value))


def whole_texts(column: Iterable[object]) -> list[str]:
    return [value if type(value) is str else whole_text(value) for value in column]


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


def asked_texts(batch: Batch, fields: Sequence[str]) -> list[bytes]:
    """Each row's normalised text without a chat's system prompt and replies. Empty if the batch has no chats."""
    columns = [batch.values(name) for name in fields if not name.lower().startswith("system")]
    if len(columns) == len(fields) and list not in map(type, chain(*columns)):
        return []
    return list(map(row_text, zip(*(normalise_all(list(map(_user_turns, column))) for column in columns), strict=True)))


def _user_turns(value: object) -> object:
    """What the user says in a chat. Any other value is returned as it is."""
    turns = [turn for turn in value if isinstance(turn, dict)] if isinstance(value, list) else []
    by_user = (turn for turn in turns if turn.get("role", turn.get("from")) in ("user", "human"))
    said = [turn.get("content", turn.get("value")) for turn in by_user]
    return said if any(said) else value
