"""Writes the change's changelog entry, or updates the one that it already has."""

import re
from collections.abc import Sequence
from datetime import date

from msgspec import Struct
from semver import Version

from govbot.cards.changelog import REASON_LABEL
from govbot.cards.markdown import blocks_of
from govbot.commands.editing.card_editor import CardEditor, visible
from govbot.commands.editing.card_text import escape_markdown
from govbot.commands.editing.document import Document
from govbot.commands.fix.fields import format_date_like
from govbot.commands.fix.summary import GENERATED_SUMMARY
from govbot_rules.checks.changelog_entry import links
from govbot_rules.core.dates import DAY
from govbot_rules.core.text import inert, words
from govbot_rules.core.versions import VERSION, is_above
from govbot_rules.facts.cards import Card, Entry, is_reason, says_something

_REASON = {"en": "Reason:", "tr": "Gerekçe:"}
_FURTHER_REASON = {"en": "Also:", "tr": "Ayrıca:"}
_UNRELEASED = re.compile(r"(#+) \[?(unreleased|yay[ıi][nm]lanma\w+)\b", re.IGNORECASE)
_DATE_PLACEHOLDER = re.compile(r"YYYY-MM-DD|\bDATE\b|\\?<date>|\bTBD\b|\bunreleased\b", re.IGNORECASE)
_REASON_PLACEHOLDER = re.compile(
    REASON_LABEL.pattern + r"[*_]* *(\\?<[^<>]*>|[^\W\d]+(?:(?::? |/)[^\W\d]+)*)", re.IGNORECASE
)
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
        new = [entry for entry in new if is_above(entry.version, base.version) or entry.version == repeated]
    else:
        # In a new card, even old entries are new. The latest is this change's, unless the card states a higher
        # version and `fix` did not write the entry.
        stated = {statement.version for statement in card.versions}
        latest = max((entry.version for entry in card.entries), key=Version.parse, default="")
        is_current = bool(latest) and not any(version and is_above(version, latest) for version in stated)
        new = [
            entry for entry in new if entry.version == latest and (is_current or GENERATED_SUMMARY.match(entry.summary))
        ]
    return max(new, key=lambda entry: Version.parse(entry.version), default=None)


def set_entry(editor: CardEditor, release: Release, entry: Entry | None, base_text: str) -> None:
    """Completes `entry`, or starts a new one. `base_text` is the text of the base's card and changelog."""
    if entry:
        document, line = editor.documents[entry.place.path], entry.place.line or 0
    else:
        document, line = _start_entry(editor, release, base_text)

    def current() -> Entry | None:
        """The entry as it reads after the edits so far."""
        by_place = {(parsed.place.path, parsed.place.line): parsed for parsed in reversed(editor.card.entries)}
        return by_place.get((document.path, line))

    if entry := current():
        _set_heading(document, entry, release, renewed=_set_summary(document, entry, release.summary))
    if (entry := current()) and not says_something(REASON_LABEL.split(entry.summary)[0]):
        _add_summary(document, entry, release.summary)
    if release.reason and (entry := current()) and not is_reason(entry.reason):
        _replace_reason_placeholder(document, entry, release.reason)
    if release.reason and (entry := current()) and not _has_reason(entry, release.reason):
        labels = _FURTHER_REASON if is_reason(entry.reason) else _REASON
        label = f"{labels[editor.language]} " if REASON_LABEL.split(entry.summary)[-1] else ""
        _append(document, entry, label + escape_markdown(release.reason.strip()))
    if release.pull_request and (entry := current()) and not links(entry, release.pull_request):
        _append(document, entry, f"(#{release.pull_request})")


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
    version = VERSION.search(seen)
    closing = version and _AFTER_VERSION.match(seen, version.end())
    assert version and closing
    return line, version, closing.end()


def _set_heading(document: Document, entry: Entry, release: Release, *, renewed: bool) -> None:
    """Sets the entry's version. Sets its date too if it has none, or if its summary was `renewed`."""
    line, version, end = _locate_heading(document, entry)
    seen = visible(document[line])
    start = len(seen) - len(seen[end:].lstrip(" :,([-–—*_"))
    written = DAY.match(seen, start) or _DATE_PLACEHOLDER.match(seen, start)
    if written and (renewed or not entry.day):
        document.splice(line, written.span(), format_date_like(written[0], release.day))
    elif not entry.day:
        document.splice(line, (end, end), f" - {release.day}" if entry.is_section else f" ({release.day})")
    document.splice(line, version.span(), release.version)


def _add_summary(document: Document, entry: Entry, summary: str) -> None:
    line, _, end = _locate_heading(document, entry)
    if entry.is_section:
        document.insert_block(line + bool(re.fullmatch(r"\s*(-+|=+)\s*", document[line + 1])), [f"- {summary}"])
        return
    day = DAY.search(visible(document[line]), end)
    gap = re.compile(r"([)\]*_]*):?(?: *\\?<[^<>!:]*>)?").match(document[line], day.end() if day else end)
    assert gap
    document.splice(line, (gap.end(1), gap.end()), f": {summary}")


def _append(document: Document, entry: Entry, text: str) -> None:
    """Appends text to the entry's last paragraph or bullet."""
    lines = range(entry.place.line or 0, entry.end + 1)
    blocks = [block for block in blocks_of(document.text) if block.line in lines and block.kind == "text"]
    if not blocks:
        document.insert_block(entry.end, [f"- {text}"])
        return
    line = blocks[-1].end
    end = len(document[line].rstrip())
    document.splice(line, (end, end), f" {text}")


def _start_entry(editor: CardEditor, release: Release, base_text: str) -> tuple[Document, int]:
    """Adds a line with the version and date, formatted like the latest entry. Returns its file and line."""
    entries = editor.card.entries
    latest = max(entries, key=lambda entry: Version.parse(entry.version), default=None)
    default = editor.main if editor.changelog is None else editor.changelog
    document = editor.documents[latest.place.path] if latest else default
    siblings = [entry for entry in entries if entry.place.path == document.path]
    ascending = bool(siblings) and is_above(siblings[-1].version, siblings[0].version)
    template = document[latest.place.line or 0] if latest else ""
    bullet = re.match(r"[\s>]*([-*+]|\d+[.)]) +", template)
    unreleased_line = next((n for n, line in enumerate(document.lines, 1) if _UNRELEASED.match(line)), 0)
    as_heading = latest.is_section if latest else unreleased_line or document is editor.changelog
    if as_heading:
        depth = re.match("#+", template or document[unreleased_line])
        name = f"v{release.version}" if latest and f"v{latest.version}" in template else release.version
        if "[" in template or not latest:
            name = f"[{name}]"
        first = f"{depth[0] if depth else '##'} {name} - {release.day}"
    else:
        first = f"{bullet[0] if bullet else '- '}v{release.version} ({release.day})"
    if not latest and document is editor.main and "changelog" not in editor.card.sections:
        editor.add_section("changelog", [])
    if siblings:
        after = siblings[-1].end if ascending else (siblings[0].place.line or 1) - 1
    else:
        after = editor.end_of("changelog") if document is editor.main else len(document)
    if as_heading and unreleased_line and _has_new_notes(document.lines[unreleased_line:after], base_text):
        after = unreleased_line  # what this change wrote under Unreleased becomes the version's entry
    if bullet and not as_heading:
        document.insert(after, [first])
    else:
        document.insert_block(after, [first])
    return document, document.lines.index(first, after) + 1


def _has_new_notes(lines: Sequence[str], base_text: str) -> bool:
    """Whether the lines hold a bullet that the base did not have."""
    return any(re.match(r"\s*[-*+] ", line) and line not in base_text for line in lines)
