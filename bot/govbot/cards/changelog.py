"""Parses changelog entries: bullets that start with a version, or Keep a Changelog's sections."""

import re
from collections.abc import Callable, Iterator, Sequence

from govbot.cards.markdown import Block
from govbot_rules.core.dates import DAY, day_in
from govbot_rules.core.places import Place
from govbot_rules.core.text import fold
from govbot_rules.core.versions import VERSION, version_in
from govbot_rules.facts.cards import Entry

_LEADING_VERSION = re.compile(
    rf"\[?(?:(?:version|sürüm) |[\w.-]{{1,80}}[-_ ](?=v))?v?({VERSION.pattern})\]?", re.IGNORECASE
)
REASON_LABEL = re.compile(r"\b(?:reason|gerekçe|neden) ?:", re.IGNORECASE)
_PUNCTUATION = " \n:,()[]-–—"


def starts_with_version(block: Block) -> bool:
    found = _LEADING_VERSION.match(block.text)
    return found is not None and version_in(found[1]) is not None


def entries_in(blocks: Sequence[Block], path: str, in_changelog: Callable[[Block], bool]) -> Iterator[Entry]:
    """The entries among the blocks. A heading may start one anywhere; text only where `in_changelog` is true."""
    index = 0
    while index < len(blocks):
        first, index = blocks[index], index + 1
        if starts_with_version(first) and (first.level or (first.kind == "text" and in_changelog(first))):
            start = index
            while index < len(blocks) and _continues(first, blocks[index]):
                index += 1
            yield _entry(first, blocks[start:index], path)


def _continues(first: Block, block: Block) -> bool:
    """Whether `block` still belongs to the entry that `first` starts."""
    if first.level:
        return not block.level or (block.level > first.level and not starts_with_version(block))
    if first.items:
        return first.items[-1] in block.items
    return bool(block.items) and not starts_with_version(block)


def _reason(blocks: Sequence[Block]) -> str:
    """The entry's text after each "Reason:" label."""
    reasons = []
    for index, block in enumerate(blocks):
        for text in REASON_LABEL.split(fold(block.text))[1:]:
            # A label with nothing after it has its reason below, in a nested list or in the next paragraph.
            below = [after for after in blocks[index + 1 : index + 2] if after.items[: len(block.items)] == block.items]
            reasons += [text, *(after.text for after in below if not text.strip() and not after.level)]
    return " ".join(reasons)


def _entry(first: Block, rest: Sequence[Block], path: str) -> Entry:
    start = _LEADING_VERSION.match(first.text)
    assert start
    text = first.text[start.end() :].lstrip(_PUNCTUATION)
    dated = DAY.match(text)
    day = day_in(dated[0]) if dated else None
    body = [block for block in (first, *rest) if not block.level]
    texts = [
        text[dated.end() if dated else 0 :].lstrip(_PUNCTUATION),
        *(block.text for block in rest if not block.level),
    ]
    summary = " ".join(" ".join(texts).split())
    links = [link for block in body for link in block.links if summary and link not in summary]
    return Entry(
        version=start[1],
        day=day,
        summary=" ".join([summary, *(f"<{link}>" for link in links)]),
        reason=_reason([first, *rest]),
        place=Place(path, first.line),
        end=rest[-1].end if rest else first.end,
        is_section=bool(first.level),
    )
