"""Writes the change's changelog entry, or updates the one that it already has."""

import re
from collections.abc import Sequence
from datetime import date
from textwrap import dedent

from msgspec import Struct

from govbot.cards.changelog import CHANGESET_GROUP, REASON_LABEL, RELEASED, UNRELEASED, unreleased_in
from govbot.cards.markdown import Block, blocks_of
from govbot.commands.editing.card_editor import CardEditor, visible
from govbot.commands.editing.card_text import escape_markdown
from govbot.commands.editing.document import Document
from govbot.commands.fix.compare_links import closed_comparison, moved_links, set_links
from govbot.commands.fix.fields import format_date_like
from govbot.commands.fix.summary import GENERATED_SUMMARY
from govbot_rules.checks.changelog_entry import links
from govbot_rules.core.dates import DAY
from govbot_rules.core.text import inert, words
from govbot_rules.core.versions import DATE_LIKE, VERSION, is_above, precedence, step
from govbot_rules.facts.cards import Card, Entry, is_reason, says_something

_REASON = {"en": "Reason:", "tr": "Gerekçe:"}
_FURTHER_REASON = {"en": "Also:", "tr": "Ayrıca:"}
_NO_NOTE = re.compile(r"(?i)\W*(?:nothing|none|n/a|no (?:\w+ )?changes|full changelog|$)")
_UNDERLINE = re.compile(r"\s*(-+|=+)\s*")
_CHANGESET_HEADING = re.compile(f"#+ {CHANGESET_GROUP.pattern}")
_DATE_PLACEHOLDER = re.compile(r"YYYY-MM-DD|\bDATE\b|\\?<date>|\bTBD\b|\bunreleased\b", re.IGNORECASE)
_REASON_PLACEHOLDER = re.compile(
    REASON_LABEL.pattern + r"[*_]* *(\\?<[^<>]*>|[^\W\d]+(?:(?::? |/)[^\W\d]+)*)", re.IGNORECASE
)
_BULLET = re.compile(r"[\s>]*([-*+]|\d+[.)]) +")
_AFTER_VERSION = re.compile(r"\]?\0*[*_`]*")


class Release(Struct, frozen=True, kw_only=True):
    """What the entry must say."""

    version: str
    day: date
    summary: str
    reason: str | None
    pull_request: int | None


def entry_for_change(card: Card, base: Card | None) -> Entry | None:
    """The entry that this change added, whether a person or `fix` wrote it."""
    new = card.entries_since(base)
    if base and base.version:
        # An extra entry with the base's version belongs to this change. An old entry that was reworded does not.
        had, has = (sum(entry.version == base.version for entry in side.entries) for side in (base, card))
        repeated = base.version if has > had > 0 else None
        new += [entry for entry in card.entries if entry.is_unreleased]
        new = [entry for entry in new if is_above(entry.version, base.version) or entry.version == repeated]
    else:
        # In a new card, even old entries are new. The latest is this change's, unless the card states a higher
        # version and `fix` did not write the entry.
        stated = {statement.version for statement in card.versions}
        latest = max((entry.version for entry in card.entries), key=precedence, default="")
        is_current = bool(latest) and not any(version and is_above(version, latest) for version in stated)
        new = [
            entry for entry in new if entry.version == latest and (is_current or GENERATED_SUMMARY.match(entry.summary))
        ]
    return max(new, key=lambda entry: precedence(entry.version), default=None)


def set_entry(editor: CardEditor, release: Release, entry: Entry | None, base_text: str) -> None:
    """Completes `entry`, or starts a new one. `base_text` is the text of the base's card and changelog."""
    has_only_old_notes = False
    if entry:
        document, line = editor.documents[entry.place.path], entry.place.line or 0
        written = document.lines[line - 1 : entry.end]
        has_only_old_notes = entry.is_unreleased and all(text in base_text for text in written)
    else:
        document, line = _start_entry(editor, release, base_text)

    def current() -> Entry | None:
        """The entry as it reads after the edits so far."""
        by_place = {(parsed.place.path, parsed.place.line): parsed for parsed in reversed(editor.card.entries)}
        return by_place.get((document.path, line))

    old, previous = entry.version if entry else release.version, _previous(editor.card, entry, release.version)
    if entry := current():
        _set_heading(document, entry, release, renewed=_set_summary(document, entry, release.summary))
        if old != release.version:
            document[line] = moved_links(document[line], old, release.version, previous or old)
    if (entry := current()) and (has_only_old_notes or not says_something(REASON_LABEL.split(entry.summary)[0])):
        _add_summary(document, entry, release.summary)
    if release.reason and (entry := current()) and not is_reason(entry.reason):
        _replace_reason_placeholder(document, entry, release.reason)
    if release.reason and (entry := current()) and not _has_reason(entry, release.reason):
        lines = document.lines[line - 1 : entry.end]  # a note that waited under Unreleased has its own reason
        is_labelled = any(REASON_LABEL.search(text) and text.lstrip(" -*+") not in base_text for text in lines)
        labels = _FURTHER_REASON if is_labelled and is_reason(entry.reason) else _REASON
        label = f"{labels[editor.language]} " if REASON_LABEL.split(entry.summary)[-1] else ""
        _append(document, entry, label + escape_markdown(release.reason.strip()))
    if release.pull_request and (entry := current()) and not links(entry, release.pull_request):
        _append(document, entry, f"(#{release.pull_request})")
    if (entry := current()) and entry.is_section:
        for number in range(line, entry.end + 1):
            document[number] = closed_comparison(document[number], old, release.version, previous or old)
        set_links(document, old, release.version, previous)


def _previous(card: Card, entry: Entry | None, version: str) -> str | None:
    """The highest version below `version` that has an entry, other than `entry`."""
    others = (other.version for other in card.entries if not entry or other.place != entry.place)
    earlier = (other for other in others if is_above(version, other))
    return max(earlier, key=precedence, default=None)


def _replace_reason_placeholder(document: Document, entry: Entry, reason: str) -> None:
    """Puts the reason where the entry has a placeholder for one."""
    for line in range(entry.place.line or 0, entry.end + 1):
        if found := _REASON_PLACEHOLDER.search(visible(document[line])):
            document.splice(line, found.span(1), escape_markdown(reason.strip()))
            return


def _has_reason(entry: Entry, reason: str) -> bool:
    given = " ".join(words(" ".join(REASON_LABEL.split(entry.summary)[1:])))
    return f" {' '.join(words(inert(reason)))} " in f" {given} "


def _set_summary(document: Document, entry: Entry, summary: str) -> bool:
    """Replaces a summary that `fix` wrote earlier, never a person's. Returns whether the text changed."""
    for line in range(entry.place.line or 0, entry.end + 1):
        if found := GENERATED_SUMMARY.search(document[line]):
            document.splice(line, found.span(), summary)
            return found[0] != summary
    return False


def _locate_heading(document: Document, entry: Entry) -> tuple[int, re.Match[str], int]:
    """The entry's first line, the version in it, and the column where the version's markup ends."""
    line = entry.place.line or 0
    seen = visible(document[line])
    versions = [*VERSION.finditer(seen), *DATE_LIKE.finditer(seen)]
    version = next((found for found in versions if found[0] == entry.version), VERSION.search(seen))
    closing = version and _AFTER_VERSION.match(seen, version.end())
    assert version and closing
    return line, version, closing.end()


def _set_heading(document: Document, entry: Entry, release: Release, *, renewed: bool) -> None:
    """Sets the entry's version. Sets its date too if it has none, or if its summary was `renewed`."""
    line, version, end = _locate_heading(document, entry)
    seen = visible(document[line])
    start = len(seen) - len(seen[end:].lstrip(" :,([-–—/|*_"))
    written = DAY.match(seen, start) or _DATE_PLACEHOLDER.match(seen, start)
    if entry.is_section:
        written = written or DAY.search(seen, end) or DAY.search(seen, 0, version.start())
    edits = [(version.span(), release.version)]
    if written and (renewed or not entry.day):
        edits.append((written.span(), format_date_like(written[0], release.day)))
    elif not (entry.day or entry.is_changeset):
        edits.append(((end, end), f" - {release.day}" if entry.is_section else f" ({release.day})"))
    for span, text in sorted(edits, reverse=True):
        document.splice(line, span, text)


def _add_summary(document: Document, entry: Entry, summary: str) -> None:
    line, _, end = _locate_heading(document, entry)
    if entry.is_section:
        grouped = _CHANGESET_HEADING.match(document[line + 2])
        document.insert_block(
            line + (2 if grouped else bool(_UNDERLINE.fullmatch(document[line + 1]))), [f"- {summary}"]
        )
        return
    day = DAY.search(visible(document[line]), end)
    gap = re.compile(r"([)\]*_]*):?(?: *\\?<[^<>!:]*>)?").match(document[line], day.end() if day else end)
    assert gap
    document.splice(line, (gap.end(1), gap.end()), f": {summary}")


def _append(document: Document, entry: Entry, text: str) -> None:
    """Appends text to the summary that `fix` wrote, or else to the entry's last paragraph or bullet."""
    lines = range(entry.place.line or 0, entry.end + 1)
    blocks = [block for block in blocks_of(document.text) if block.line in lines and block.kind == "text"]
    if not blocks:
        document.insert_block(entry.end, [f"- {text}"])
        return
    generated = [block for block in blocks if GENERATED_SUMMARY.search(document[block.line])]
    has_reason = [block for block in blocks if REASON_LABEL.search(block.text)]
    is_further = text.startswith(tuple(_FURTHER_REASON.values()))
    line = ((is_further and has_reason) or generated or blocks)[-1].end
    end = len(document[line].rstrip())
    stop = "." if is_further and document[line][:end][-1:].isalnum() else ""
    document.splice(line, (end, end), f"{stop} {text}")


def _start_entry(editor: CardEditor, release: Release, base_text: str) -> tuple[Document, int]:
    """Adds a line with the version and date, formatted like the latest entry. Returns its file and line."""
    entries = editor.card.entries
    latest = max(entries, key=lambda entry: precedence(entry.version), default=None)
    default = editor.main if editor.changelog is None else editor.changelog
    document = editor.documents[latest.place.path] if latest else default
    siblings = [entry for entry in entries if entry.place.path == document.path]
    ascending = bool(siblings) and is_above(siblings[-1].version, siblings[0].version)
    template = document[latest.place.line or 0] if latest else ""
    bullet = _BULLET.match(template)
    unreleased, notes = _unreleased(editor, document)
    as_heading = latest.is_section if latest else unreleased.level if unreleased else document is editor.changelog
    if latest and as_heading:
        lines = _heading_like(document, latest, siblings, release)
    elif as_heading:
        lines = [f"{'#' * (unreleased.level if unreleased else 2)} [{release.version}] - {release.day}"]
    else:
        lines = [f"{bullet[0] if bullet else '- '}v{release.version} ({release.day})"]
    if not latest and document is editor.main and "changelog" not in editor.card.sections:
        editor.add_section("changelog", [])
    if not as_heading and unreleased and (waiting := _take_notes(document, unreleased, notes)):
        document, line = _start_entry(editor, release, base_text)
        document[line] += f": {release.summary}"
        indent = " " * len(bullet[0] if bullet else "- ")
        document.insert(line, [indent + text for text in waiting])
        return document, line
    if as_heading and unreleased and unreleased.level and notes:  # they become the version's entry
        after = unreleased.end
        if ascending:
            heading = document.lines[unreleased.line - 1 : unreleased.end]
            document.insert_block(notes[-1].end, heading)
            for _ in heading:
                del document[unreleased.line]
            after = unreleased.line - 1
        if all(document[note.line] in base_text for note in notes):  # none is about this change
            lines += ["", f"- {release.summary}"]
    elif siblings:
        after = siblings[-1].end if ascending else (siblings[0].place.line or 1) - 1
        after -= not ascending and document[after].startswith("<a ")  # the anchor of the heading below
    else:
        after = editor.end_of("changelog") if document is editor.main else len(document)
        while re.match(r"\[[^\]]+\]: |$", document[after]) and after > 1:  # link definitions stay last
            after -= 1
    if bullet and not as_heading:
        document.insert(after, lines)
    else:
        document.insert_block(after, lines)
    return document, document.lines.index(lines[0], after) + 1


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


def _heading_like(document: Document, latest: Entry, siblings: Sequence[Entry], release: Release) -> list[str]:
    """The release's heading in the style of the latest one: its name, markup, link and form of date."""
    line, version, end = _locate_heading(document, latest)
    template, seen = document[line], visible(document[line])
    before, closing = template[: version.start()], template[version.end() : end]
    if latest.version not in closing:  # a link that is not made from the version cannot be carried on
        closing = re.sub(r"\(.*\)", "", closing)
    closing = moved_links(closing, latest.version, release.version, latest.version)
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
    model = max(alike, key=lambda entry: precedence(entry.version), default=latest)
    if depth := re.match("#+", document[model.place.line or 0]):
        heading = re.sub("^#+", depth[0], heading)
    lines = [heading]
    if not template.lstrip().startswith("#") and _UNDERLINE.fullmatch(document[line + 1]):
        lines.append(document[line + 1].strip()[0] * len(heading))
    if latest.is_changeset:
        lines += ["", f"### {step(latest.version, release.version).replace('none', 'patch').title()} Changes"]
    return lines
