"""Reads a card, in English or Turkish."""

import re
from collections.abc import Iterator, Sequence

from govbot.base.errors import Unreadable
from govbot.cards.changelog import entries_in, starts_with_version
from govbot.cards.markdown import Block, blocks_of
from govbot_rules.core.text import words
from govbot_rules.core.versions import version_in, version_in_title
from govbot_rules.facts.cards import FIELDS, SECTIONS, Card, Section, Stated, StatedVersion, TableRow

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)??(---|\.\.\.)[ \t]*\n", re.DOTALL)
_CONFLICT = re.compile("^<{7} ", re.MULTILINE)
_VERSION_KEY = re.compile(r"^version[ \t]*:([^#\n]*)", re.MULTILINE | re.IGNORECASE)
_PLACEHOLDER = re.compile(r"<[^\W\d_][^<>=]{0,300}(?<!\s)>")
BETWEEN_FIELDS = re.compile(r" [·•] (?=[^:·•]{1,40}:)")
_FIELD_KEYS = {" ".join(words(name)): key for key, names in FIELDS.items() for name in names}
_SECTION_KEYS = {" ".join(words(name)): key for key, names in SECTIONS.items() for name in names}


def parse_card(text: str, path: str, changelog: tuple[str, str] | None = None) -> Card:
    """`changelog` is the text and the path of the CHANGELOG.md beside it."""
    for content, file in filter(None, [(text, path), changelog]):
        if (marker := _CONFLICT.search(content)) and "\n>>>>>>> " in content:
            line = content.count("\n", 0, marker.start()) + 1
            raise Unreadable("This line is a merge conflict's marker.", "Resolve the conflict.", file, line)
    front = _FRONT_MATTER.match(text)
    blocks = list(blocks_of("\n" * front[0].count("\n") + text[front.end() :] if front else text))
    title = _title(blocks)
    sections, contents = _sections([block for block in blocks if block is not title], text.count("\n"))
    inside = {block.line for own in contents.values() for block in own}
    bullets = {block.line for block in contents.get("changelog", ())}
    entries = list(entries_in([own for own in blocks if own is not title], path, lambda block: block.line in bullets))
    inside.update(line for entry in entries for line in range(entry.place.line or 0, entry.end + 1))
    if changelog:
        entries += entries_in(list(blocks_of(changelog[0])), changelog[1], lambda _: True)
    fields = list(_fields([block for block in blocks if block.line not in inside]))
    preamble = next((block.line for block in blocks if block.level and block is not title), len(text))
    return Card(
        path=path,
        versions=tuple(_versions(title, [own for key, own in fields if key == "version"], preamble, front)),
        fields=dict(reversed(fields)),
        sections=sections,
        table=tuple(TableRow(own.cells, own.line) for own in contents.get("representation", ()) if len(own.cells) >= 6),
        limitations=tuple(_passages(contents.get("limitations", ()))),
        entries=tuple(entries),
        placeholders=tuple(
            Stated(found[0], block.line + block.prose.count("\n", 0, found.start()))
            for block in blocks
            for found in _PLACEHOLDER.finditer(block.prose)
        ),
    )


def _title(blocks: Sequence[Block]) -> Block | None:
    first = next((block for block in blocks if block.level), None)
    if first is None or _section_key(first, exactly=True):
        return None
    return first if first.level == 1 or words(first.text)[:2] == ["dataset", "card"] else None


def _section_key(heading: Block, *, exactly: bool) -> str | None:
    text = re.sub(r"^((\d+|[ivx]+|[a-z]) )+", "", " ".join(words(heading.text)))
    if exactly:
        return _SECTION_KEYS.get(text)
    return next((key for name, key in _SECTION_KEYS.items() if f" {name} " in f" {text} "), None)


def _sections(blocks: Sequence[Block], last_line: int) -> tuple[dict[str, Section], dict[str, Sequence[Block]]]:
    headings = [index for index, block in enumerate(blocks) if block.level]
    starts: dict[str, int] = {}
    for exactly in True, False:
        for index in headings:
            if index not in starts.values() and (key := _section_key(blocks[index], exactly=exactly)):
                starts.setdefault(key, index)
    sections, contents = {}, {}
    for key, start in starts.items():
        ends = (
            index
            for index in headings
            if index > start
            and (
                blocks[index].level <= blocks[start].level
                or (index in starts.values() and _section_key(blocks[index], exactly=True))
            )
            and not (key == "changelog" and starts_with_version(blocks[index]))
        )
        end = next(ends, len(blocks))
        contents[key] = blocks[start + 1 : end]
        empty = not any(block.kind == "code" or (block.text and not block.level) for block in contents[key])
        sections[key] = Section(blocks[start].line, blocks[end].line - 1 if end < len(blocks) else last_line, empty)
    return sections, contents


def _fields(blocks: Sequence[Block]) -> Iterator[tuple[str, Stated]]:
    for index, block in enumerate(blocks):
        lines = (
            block.text.split("\n")
            if block.kind == "text"
            else [": ".join(block.cells)]
            if len(block.cells) == 2
            else []
        )
        for offset, field in ((n, own) for n, line in enumerate(lines) for own in BETWEEN_FIELDS.split(line)):
            name, colon, value = field.partition(":")
            if colon and (key := _FIELD_KEYS.get(" ".join(words(name)))):
                if not value.strip() and block.items:  # the value is on the next line, or is a list below
                    below = [own.text for own in blocks[index + 1 : index + 2] if block.items[-1] in own.items]
                    value = " ".join([*lines[offset + 1 :], *below])
                yield key, Stated(value.strip(), block.line + offset)


def _versions(
    title: Block | None, fields: Sequence[Stated], preamble: int, front: re.Match[str] | None
) -> Iterator[StatedVersion]:
    # Below the first heading, a "Version:" is more likely a model's or a tool's.
    for own in [own for own in fields if own.line < preamble] or fields[:1]:
        if own.text:
            yield StatedVersion("Version field", version_in(own.text), own.line)
    if title and (version := version_in_title(title.text)):
        yield StatedVersion("title", version[0], title.line)
    if front and (found := _VERSION_KEY.search(front[0])):
        yield StatedVersion("front matter", version_in(found[1]), front[0].count("\n", 0, found.start()) + 1)


def _passages(blocks: Sequence[Block]) -> Iterator[str]:
    """Each paragraph, and each bullet together with the bullets that it stands under."""
    bullets: dict[tuple[int, ...], str] = {}
    for block in blocks:
        if block.items:
            bullets[block.items] = f"{bullets.get(block.items, '')}\n{block.text}"
        elif not block.level:
            yield block.text
    for items in bullets:
        yield "".join(bullets.get(items[:depth], "") for depth in range(1, len(items) + 1))
