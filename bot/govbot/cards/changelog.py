"""Changelog entries: bullets that start with a version, or Keep a Changelog's sections."""

import re
from collections.abc import Callable, Iterator, Sequence

from govbot.cards.markdown import Block
from govbot_rules.core.dates import DAY, day_in
from govbot_rules.core.places import Place
from govbot_rules.core.text import fold
from govbot_rules.core.versions import VERSION, version_in
from govbot_rules.facts.cards import Entry

_START = re.compile(rf"\[?(?:(?:version|sürüm) |[\w.-]{{1,80}}[-_ ](?=v))?v?({VERSION.pattern})\]?", re.IGNORECASE)
REASON_LABEL = re.compile(r"\b(?:reason|gerekçe|neden) ?:", re.IGNORECASE)
_BETWEEN = " \n:,()[]-–—"


def starts_with_version(block: Block) -> bool:
    found = _START.match(block.text)
    return found is not None and version_in(found[1]) is not None


def entries_in(blocks: Sequence[Block], path: str, holds_bullets: Callable[[Block], bool]) -> Iterator[Entry]:
    index = 0
    while index < len(blocks):
        first, index = blocks[index], index + 1
        if starts_with_version(first) and (first.level or (first.kind == "text" and holds_bullets(first))):
            start = index
            while index < len(blocks) and _continues(first, blocks[index]):
                index += 1
            yield _entry(first, blocks[start:index], path)


def _continues(first: Block, block: Block) -> bool:
    if first.level:
        return not block.level or (block.level > first.level and not starts_with_version(block))
    if first.items:
        return first.items[-1] in block.items
    return bool(block.items) and not starts_with_version(block)


def _reason(blocks: Sequence[Block]) -> str:
    reasons = []
    for index, block in enumerate(blocks):
        for text in REASON_LABEL.split(fold(block.text))[1:]:
            # It may go on below: in a list of its own, or in the next paragraph.
            below = [own for own in blocks[index + 1 : index + 2] if own.items[: len(block.items)] == block.items]
            reasons += [text, *(own.text for own in below if not text.strip() and not own.level)]
    return " ".join(reasons)


def _entry(first: Block, rest: Sequence[Block], path: str) -> Entry:
    start = _START.match(first.text)
    assert start
    text = first.text[start.end() :].lstrip(_BETWEEN)
    dated = DAY.match(text)
    day = day_in(dated[0]) if dated else None
    body = [block for block in (first, *rest) if not block.level]
    texts = [text[dated.end() if dated else 0 :].lstrip(_BETWEEN), *(block.text for block in rest if not block.level)]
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
