"""A text's wording: its case-folded words, with one space between them. Texts are equal when their wordings are."""

from collections.abc import Iterator, Sequence

from govbot.formats.batches import Batch
from govbot.formats.values import as_text
from govbot_rules.core.text import words

_PLAIN = bytes(ord(chr(own).lower()) if own < 128 and chr(own).isalnum() else 32 for own in range(256))


def wording(value: object) -> bytes:
    text = value if isinstance(value, str) else " ".join(_said(value))
    # The first gives what the second would, five times as fast.
    return b" ".join(text.encode().translate(_PLAIN).split()) if text.isascii() else " ".join(words(text)).encode()


def _said(value: object) -> Iterator[str]:
    """The texts inside a value, whatever the order of its keys. Who speaks in a chat is no part of what is said."""
    pending = [value]
    while pending:
        own = pending.pop()
        if isinstance(own, dict):
            pending += (own[key] for key in sorted(own, reverse=True) if key != "role" or "content" not in own)
        elif isinstance(own, list):
            pending += reversed(own)
        else:
            yield as_text(own)


def wordings(batch: Batch, fields: Sequence[str]) -> list[tuple[bytes, ...]]:
    """For each row, the wording of each of the fields."""
    return list(zip(*(map(wording, batch.values(name)) for name in fields), strict=True))


def whole(fields: Sequence[bytes]) -> bytes:
    """A row's text is its fields, one after the other."""
    return b" ".join(filter(None, fields))
