"""Normalised texts: a text's case-folded words, with one space between them. Texts match when these are equal."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from govbot.formats.batches import Batch
from govbot.formats.values import as_text
from govbot_rules.core.text import fold, words

_ASCII = bytes(range(128))
# Lowers ASCII letters, turns ASCII punctuation into spaces, and leaves the bytes of other characters alone.
_WORD_BYTES = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in _ASCII).lower() + bytes(range(128, 256))
_NOT_IN_A_WORD = re.compile(r"\W")


def normalise(value: object) -> bytes:
    """The value's `words`, joined by spaces. Splitting bytes gives the same result as that regex, and far faster."""
    text = value if isinstance(value, str) else " ".join(_texts_inside(value))
    if text.isascii():
        return b" ".join(text.encode().translate(_WORD_BYTES).split())
    content = fold(text).encode(errors="replace")
    for symbol in set(_NOT_IN_A_WORD.findall(content.translate(None, _ASCII).decode())):
        if unicodedata.category(symbol).startswith("M"):  # a combining mark may belong to the word before it
            return " ".join(words(text)).encode()
        content = content.replace(symbol.encode(), b" ")
    return b" ".join(content.translate(_WORD_BYTES).split())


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
    return list(zip(*(map(normalise, batch.values(name)) for name in fields), strict=True))


def row_text(fields: Sequence[bytes]) -> bytes:
    """A row's whole text: its normalised fields, one after the other."""
    return b" ".join(filter(None, fields))
