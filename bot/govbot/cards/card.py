"""Parses a dataset card, in English or Turkish: its version, fields, sections, table and changelog."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from posixpath import basename, dirname

from govbot.base.conflict_markers import UNRESOLVED, conflict_line
from govbot.base.errors import Unreadable
from govbot.cards.changelog import entries_in, is_entry_heading, waiting_reasons
from govbot.cards.markdown import Block, blocks_of
from govbot.cards.versions import version_copies, version_in_title
from govbot_rules.core.text import words
from govbot_rules.core.versions import DATE_LIKE, completed, is_calendar, version_stated
from govbot_rules.facts.cards import FIELDS, SECTIONS, Card, Entry, Section, Stated, StatedVersion, TableRow

_TABLE_COLUMNS = 6  # of the representation table
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)??(---|\.\.\.)[ \t]*\n", re.DOTALL)
_VERSION_KEY = re.compile(r"^version[ \t]*:([^#\n]*)", re.MULTILINE | re.IGNORECASE)
_PLACEHOLDER = re.compile(r"<[^\W\d_][^<>=]{0,300}(?<!\s)>")
# Several fields may share a line, as in "Version: 1.2.0 · Owner: Ada".
BETWEEN_FIELDS = re.compile(r" [·•] (?=[^:·•]{1,40}:)")
_FIELD_KEYS = {" ".join(words(name)): key for key, names in FIELDS.items() for name in names}
_SECTION_KEYS = {" ".join(words(name)): key for key, names in SECTIONS.items() for name in names}


@lru_cache(maxsize=4)  # in a history, one commit's head is the next one's base
def parse_card(text: str, path: str, changelog: tuple[str, str] | None = None) -> Card:
    """What a card states. `changelog` is the text and the path of the CHANGELOG.md beside it, if there is one."""
    for content, file in filter(None, [(text, path), changelog]):
        if line := conflict_line(content.encode(errors="replace")):
            raise Unreadable(*UNRESOLVED, file, line)
    front, name = front_matter(text), basename(dirname(path))
    blocks = list(blocks_of("\n" * front.count("\n") + text[len(front) :]))
    title = _title(blocks)
    body = [block for block in blocks if block is not title]
    sections, contents = _sections(body, text.count("\n"))
    changelog_lines = {block.line for block in contents.get("changelog", ())}
    labelled = [*(field for key, field in _fields(body) if key == "version"), *_front_version(front)]
    date_like = any(DATE_LIKE.fullmatch(version_stated(field.text) or "") for field in labelled)
    entries = list(entries_in(body, path, lambda block: block.line in changelog_lines, date_like=date_like))
    # Fields are looked for only outside the known sections and the changelog's entries.
    taken = {block.line for content in contents.values() for block in content}
    taken.update(line for entry in entries for line in entry.lines)
    fields = list(_fields([block for block in blocks if block.line not in taken]))
    log = list(blocks_of(changelog[0])) if changelog else []
    if changelog:
        entries += entries_in(log, changelog[1], date_like=date_like)
    first_heading = next((block.line for block in body if block.level), len(text))
    version_fields = [field for key, field in fields if key == "version"]
    table_rows = [block for block in contents.get("representation", ()) if len(block.cells) >= _TABLE_COLUMNS]
    versions = _versions(title, version_fields, first_heading, front, name, entries)
    stated = [place.version for place in versions if place.version]
    if stated and not is_calendar(stated[0]):  # then 2026.01.15 is a date
        entries = [entry for entry in entries if not (is_calendar(entry.version) and entry.version[:4].isdigit())]
    known = [*stated, *(entry.version for entry in entries)]
    return Card(
        path=path,
        versions=tuple(versions),
        version_copies=tuple(version_copies(text, name, front, blocks, known)),
        fields=dict(reversed(fields)),  # the first of each name wins
        sections=sections,
        table=tuple(TableRow(row.cells, row.line) for row in table_rows),
        limitations=tuple(_passages(contents.get("limitations", ()))),
        entries=tuple(entries),
        waiting_reasons=(
            *waiting_reasons(body),
            *waiting_reasons(log),
            *(entry.reason for entry in entries if entry.is_unreleased),
        ),
        placeholders=tuple(
            Stated(found[0], block.line + block.prose.count("\n", 0, found.start()))
            for block in blocks
            for found in _PLACEHOLDER.finditer(block.prose)
        ),
    )


def front_matter(text: str) -> str:
    """The YAML at the top of a Markdown file, with the lines that open and close it. Empty if there is none."""
    found = _FRONT_MATTER.match(text)
    return found[0] if found else ""


def _title(blocks: Sequence[Block]) -> Block | None:
    """The first heading, if it is the card's title and not a section's."""
    first = next((block for block in blocks if block.level), None)
    if first is None or _section_key(first, exactly=True):
        return None
    return first if first.level == 1 or words(first.text)[:2] == ["dataset", "card"] else None


def _section_key(heading: Block, *, exactly: bool) -> str | None:
    """The known section that a heading names, less its numbering. Unless `exactly`, it may have more words."""
    text = re.sub(r"^((\d+|[ivx]+|[a-z]) )+", "", " ".join(words(heading.text)))
    if exactly:
        return _SECTION_KEYS.get(text)
    return next((key for name, key in _SECTION_KEYS.items() if f" {name} " in f" {text} "), None)


def _sections(blocks: Sequence[Block], last_line: int) -> tuple[dict[str, Section], dict[str, Sequence[Block]]]:
    """Each known section, and the blocks in it. A heading that is exactly a section's name is preferred."""
    headings = [index for index, block in enumerate(blocks) if block.level]
    starts: dict[str, int] = {}
    for exactly in True, False:
        for index in headings:
            if index not in starts.values() and (key := _section_key(blocks[index], exactly=exactly)):
                starts.setdefault(key, index)

    def ends_section(key: str, index: int) -> bool:
        heading = blocks[index]
        if key == "changelog" and is_entry_heading(heading):
            return False
        starts_another = index in starts.values() and _section_key(heading, exactly=True) is not None
        return starts_another or heading.level <= blocks[starts[key]].level

    sections, contents = {}, {}
    for key, start in starts.items():
        ends = (index for index in headings if index > start and ends_section(key, index))
        end = next(ends, len(blocks))
        contents[key] = blocks[start + 1 : end]
        empty = not any(block.kind == "code" or (block.text and not block.level) for block in contents[key])
        sections[key] = Section(blocks[start].line, blocks[end].line - 1 if end < len(blocks) else last_line, empty)
    return sections, contents


def _fields(blocks: Sequence[Block]) -> Iterator[tuple[str, Stated]]:
    """Each known field that is written as `Name: value`, or as a table row of two cells."""
    for index, block in enumerate(blocks):
        if block.kind == "text":
            lines = block.text.split("\n")
        elif len(block.cells) == 2:
            lines = [": ".join(block.cells)]
        else:
            continue
        fields = [(offset, field) for offset, line in enumerate(lines) for field in BETWEEN_FIELDS.split(line)]
        for offset, field in fields:
            name, colon, value = field.partition(":")
            if colon and (key := _FIELD_KEYS.get(" ".join(words(name)))):
                if not value.strip() and block.items:  # the value is on the next line, or is a list below
                    below = [after.text for after in blocks[index + 1 : index + 2] if block.items[-1] in after.items]
                    value = " ".join([*lines[offset + 1 :], *below])
                yield key, Stated(value.strip(), block.line + offset)


def _versions(
    title: Block | None,
    fields: Sequence[Stated],
    first_heading: int,
    front: str,
    name: str,
    entries: Sequence[Entry],
) -> list[StatedVersion]:
    """The versions that the card states in its Version fields, its title and its front matter."""
    # Below the first heading, a "Version:" is more likely a model's or a tool's.
    fields = [field for field in fields if field.line < first_heading] or fields[:1]
    in_fields = [_stated_version("Version field", field) for field in fields if field.text]
    in_front = [_stated_version("front matter", field) for field in _front_version(front)]
    stated = next((place.version for place in (*in_fields, *in_front) if place.version), None)
    logged = [entry.version for entry in entries]
    version = title and version_in_title(title.text, name, stated, logged)
    in_title = [StatedVersion("title", version, title.line)] if title and version else []
    return [*in_fields, *in_title, *in_front]


def _front_version(front: str) -> Iterator[Stated]:
    if found := _VERSION_KEY.search(front):
        yield Stated(found[1], front.count("\n", 0, found.start()) + 1)


def _stated_version(where: str, field: Stated) -> StatedVersion:
    version = version_stated(field.text)
    return StatedVersion(where, version, field.line, None if version else completed(field.text))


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
