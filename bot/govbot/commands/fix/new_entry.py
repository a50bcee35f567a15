"""Starts a changelog entry in the style of the latest one, with the notes that waited under Unreleased."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from textwrap import dedent

from msgspec import Struct

from govbot.base.errors import Unreadable
from govbot.cards.changelog import RELEASED, UNRELEASED, unreleased_in
from govbot.cards.markdown import Block, blocks_of
from govbot.commands.editing.card_editor import CardEditor, visible
from govbot.commands.editing.document import Document, TableLine
from govbot.commands.fix.compare_links import moved_links
from govbot.commands.fix.fields import format_date_like
from govbot_rules.core.dates import DAY
from govbot_rules.core.versions import DATE_LIKE, VERSION, is_above, precedence, step
from govbot_rules.facts.cards import Entry

_NO_NOTE = re.compile(r"(?i)\W*(?:nothing|none|n/a|no (?:\w+ )?changes|full changelog|$)")
UNDERLINE = re.compile(r"\s*(-+|=+)\s*")
_BULLET = re.compile(r"[\s>]*([-*+]|\d+[.)]) +")
_AFTER_VERSION = re.compile(r"\]?\0*[*_`]*")


class FixOptions(Struct, frozen=True):
    """What the changelog entry needs that the diff cannot tell."""

    day: date
    reason: str | None = None
    pull_request: int | None = None


class Release(FixOptions, frozen=True, kw_only=True):
    """All that the entry must say."""

    version: str
    summary: str


def latest_of(entries: Iterable[Entry]) -> Entry | None:
    return max(entries, key=lambda entry: precedence(entry.version), default=None)


def start_entry(editor: CardEditor, release: Release, base_text: str) -> tuple[Document, int]:
    """Adds a line with the version and date, formatted like the latest entry. Returns its file and line."""
    entries = editor.card.entries
    latest = latest_of(entries)
    default = editor.main if editor.changelog is None else editor.changelog
    document = editor.documents[latest.place.path] if latest else default
    siblings = [entry for entry in entries if entry.place.path == document.path]
    ascending = bool(siblings) and is_above(siblings[-1].version, siblings[0].version)
    if latest and latest.columns:
        line = _line_above_entry(editor, document, siblings, ascending=ascending) + 1
        _insert_row(document, line, latest, release)
        return document, line
    bullet = _BULLET.match(document[latest.line]) if latest else None
    unreleased, notes = _unreleased(editor, document)
    as_heading = latest.is_section if latest else unreleased.level if unreleased else document is editor.changelog
    if as_heading:
        lines = _heading(document, siblings, release, unreleased.level if unreleased else 0)
    else:
        lines = [f"{bullet[0] if bullet else '- '}v{release.version} ({release.day})"]
    if not latest and document is editor.main:
        editor.add_section("changelog")
    if not as_heading and unreleased and (waiting := _take_notes(document, unreleased, notes)):
        document, line = start_entry(editor, release, base_text)  # again, since the lines have moved
        document[line] += f": {release.summary}"
        indent = " " * len(bullet[0] if bullet else "- ")
        document.insert(line, [indent + text for text in waiting])
        return document, line
    if as_heading and unreleased and unreleased.level and notes:  # they become the version's entry
        after = unreleased.end
        if ascending:
            document.insert_block(notes[-1].end, document.lines[unreleased.line - 1 : unreleased.end])
            document.remove(range(unreleased.line, unreleased.end + 1))
            after = unreleased.line - 1
        if all(document[note.line] in base_text for note in notes):  # none is about this change
            lines += ["", f"- {release.summary}"]
    else:
        after = _line_above_entry(editor, document, siblings, ascending=ascending)
    if bullet and not as_heading:
        document.insert(after, lines)
    else:
        document.insert_block(after, lines)
    return document, document.lines.index(lines[0], after) + 1


def _line_above_entry(editor: CardEditor, document: Document, siblings: Sequence[Entry], *, ascending: bool) -> int:
    """The line below which a new entry goes: next to the latest of its `siblings`, or else at the changelog's end."""
    if ascending:
        return siblings[-1].end
    if siblings:
        above = siblings[0].line - 1
        return above - 1 if document[above].startswith("<a ") else above  # the anchor of the heading below
    last = editor.end_of("changelog") if document is editor.main else len(document)
    while re.match(r"\[[^\]]+\]: |$", document[last]) and last > 1:  # link definitions stay last
        last -= 1
    return last


def _insert_row(document: Document, line: int, latest: Entry, release: Release) -> None:
    """Adds a table's row with only the release's version and date, written as the latest row has its own."""
    old = TableLine(document, latest.line)
    margin, cells = re.split(r"(?=[^\s>])\|?", document[latest.line], maxsplit=1)
    blank = re.sub(r"\\\||[^|]", lambda found: " " * len(found[0]), cells)
    document.insert(line - 1, [f"{margin}|{blank}"])
    row, column = TableLine(document, line), latest.columns["version"]
    marks = re.match(r"([*_`]*)\[?(v?)", old[column])
    assert marks
    row[column] = f"{marks[1]}{marks[2]}{release.version}{marks[1][::-1]}"
    if "date" in latest.columns and (day := DAY.search(old[latest.columns["date"]])):
        row[latest.columns["date"]] = format_date_like(day[0], release.day)
    document[line] = document[line].rstrip()


def _take_notes(document: Document, label: Block, notes: Sequence[Block]) -> list[str]:
    """Removes the notes that wait under Unreleased, and returns them as a list. A bullet goes with its notes."""
    numbers = sorted({line for note in notes for line in range(note.line, note.end + 1)})
    if label.level:
        starts = {note.line for note in notes if not note.items}
        taken = dedent("\n".join(("- " if line in starts else "") + document[line] for line in numbers)).splitlines()
    else:
        marker = _BULLET.match(document[label.line])
        text = " ".join(document[line].strip() for line in range(label.line, label.end + 1))
        named = marker and UNRELEASED.match(text.replace("_", "*"))
        if not (marker and named):
            return []
        inline = re.sub(r"^[\])*_:]*(?: *[-–—:] )?", "", text[named.end() :]).strip()
        taken = [] if _NO_NOTE.match(inline) else [f"{marker[1]} {inline}"]
        taken += dedent("\n".join(document[line] for line in numbers)).splitlines()
        numbers = [*range(label.line, label.end + 1), *numbers]
    for line in reversed(numbers if taken else []):
        del document[line]
        if not (document[line - 1].strip() or document[line].strip()) and line <= len(document):
            del document[line]
    return [text for text in taken if text.strip()]


def _unreleased(editor: CardEditor, document: Document) -> tuple[Block | None, list[Block]]:
    """The Unreleased heading or bullet, and the notes that wait under it."""
    blocks = list(blocks_of(document.text))
    if document is editor.main:  # elsewhere in the card, "Next release: ..." is a plan
        section = editor.card.sections.get("changelog")
        lines = range(section.line, section.end + 1) if section else ()
        blocks = [block for block in blocks if block.level or block.line in lines or not UNRELEASED.match(block.text)]
    heading, below = unreleased_in(blocks)
    return heading, [block for block in below if block.kind == "text" and not _NO_NOTE.match(block.text)]


def _heading(document: Document, siblings: Sequence[Entry], release: Release, usual_level: int) -> list[str]:
    """The release's heading in the style of the latest one, if any: its name, markup, link and form of date."""
    latest = latest_of(siblings)
    if not latest or latest.version not in visible(document[latest.line]):
        level = document[latest.line][:6].count("#") if latest else 0
        return [f"{'#' * (level or usual_level or 2)} [{release.version}] - {release.day}"]
    line, version, end = locate_heading(document, latest)
    template, seen = document[line], visible(document[line])
    before, closing = template[: version.start()], template[version.end() : end]
    if latest.version not in closing:  # a link that is not made from the version cannot be carried on
        closing = re.sub(r"\(.*\)", "", closing)
    closing = moved_links(closing, latest.version, release.version)
    is_undated = (latest.is_changeset and not latest.day) or DAY.fullmatch(release.version)
    dated = "" if is_undated else f" - {release.day}"
    if day := DAY.search(before):
        before, dated = before.replace(day[0], format_date_like(day[0], release.day)), ""
    elif (day := DAY.search(seen, end)) and re.fullmatch(rf"\W*{RELEASED}?[\W_]*", seen[end : day.start()]):
        marks = re.match(r"[)\]*_]*", template[day.end() :])
        dated = template[end : day.start()] + format_date_like(day[0], release.day) + (marks[0] if marks else "")
    before = re.sub(r"<a .*?</a> ?", "", before)
    heading = before + release.version + closing + dated + ("</small>" if "<small>" in before else "")
    # conventional-changelog gives patch releases a deeper heading than others.
    alike = [entry for entry in siblings if entry.version.endswith(".0") == release.version.endswith(".0")]
    model = latest_of(alike) or latest
    if depth := re.match("#+", document[model.line]):
        heading = re.sub("^#+", depth[0], heading)
    lines = [heading]
    if not template.lstrip().startswith("#") and UNDERLINE.fullmatch(document[line + 1]):
        lines.append(document[line + 1].strip()[0] * len(heading))
    if latest.is_changeset:
        lines += ["", f"### {step(latest.version, release.version).replace('none', 'patch').title()} Changes"]
    return lines


def locate_heading(document: Document, entry: Entry) -> tuple[int, re.Match[str], int]:
    """The entry's first line, the version in it, and the column where the version's markup ends."""
    line = entry.line
    seen = visible(document[line])
    versions = [*VERSION.finditer(seen), *DATE_LIKE.finditer(seen)]
    version = next((found for found in versions if found[0] == entry.version), VERSION.search(seen))
    closing = version and _AFTER_VERSION.match(seen, version.end())
    if not (version and closing):  # as in `v1\.0\.0`, or in a block of HTML
        message = "govbot cannot edit this changelog entry, and changed no file."
        raise Unreadable(message, "Write its version as plain Markdown on this line.", document.path, line)
    return line, version, closing.end()
