"""Writes the change's changelog entry, or brings the one that it has up to date."""

import re
from collections.abc import Sequence
from datetime import date

from msgspec import Struct
from semver import Version

from govbot.cards.changelog import REASON_LABEL
from govbot.cards.markdown import blocks_of
from govbot.commands.editing.card_editor import CardEditor, visible
from govbot.commands.editing.card_text import escaped
from govbot.commands.editing.document import Document
from govbot.commands.fix.fields import day_like
from govbot.commands.fix.summary import OWN_SUMMARY
from govbot_rules.checks.changelog_entry import links
from govbot_rules.core.dates import DAY
from govbot_rules.core.text import inert, words
from govbot_rules.core.versions import VERSION, is_above
from govbot_rules.facts.cards import Card, Entry, is_reason, says_something

_REASON = {"en": "Reason:", "tr": "Gerekçe:"}
_UNRELEASED = re.compile(r"(#+) \[?(unreleased|yay[ıi][nm]lanma\w+)\b", re.IGNORECASE)
_NO_DAY = re.compile(r"YYYY-MM-DD|\bDATE\b|\\?<date>|\bTBD\b|\bunreleased\b", re.IGNORECASE)
_STAND_IN = re.compile(REASON_LABEL.pattern + r"[*_]* *(\\?<[^<>]*>|[^\W\d]+(?: [^\W\d]+)*)", re.IGNORECASE)
_AFTER_VERSION = re.compile(r"\]?\0*[*_`]*")


class Release(Struct, frozen=True, kw_only=True):
    version: str
    day: date
    summary: str
    reason: str | None
    pull_request: int | None


def unreleased(card: Card, base: Card | None) -> Entry | None:
    """The entry that this change brought, whoever wrote it."""
    new = card.entries_since(base)
    if base and base.version:
        # One more entry under the base's number was written for this change. A reworded one is history.
        had, has = (sum(entry.version == base.version for entry in own.entries) for own in (base, card))
        new = [
            own for own in new if is_above(own.version, base.version) or (own.version == base.version and has > had > 0)
        ]
    else:
        # A card that comes with its past has only new entries. This change's has the card's number, or is `fix`'s.
        stated = {own.version for own in card.versions}
        latest = max((own.version for own in card.entries), key=Version.parse, default="")
        ahead = bool(latest) and not any(own and is_above(own, latest) for own in stated)
        new = [own for own in new if own.version == latest and (ahead or OWN_SUMMARY.match(own.summary))]
    return max(new, key=lambda entry: Version.parse(entry.version), default=None)


def set_entry(files: CardEditor, release: Release, entry: Entry | None, base_text: str) -> None:
    """`base_text` is the base's card and changelog."""
    if entry:
        document, line = files.documents[entry.place.path], entry.place.line or 0
    else:
        document, line = _start_entry(files, release, base_text)

    def current() -> Entry | None:
        return next(
            (own for own in files.card.entries if (own.place.path, own.place.line) == (document.path, line)), None
        )

    if entry := current():
        _set_heading(document, entry, release, renewed=_set_summary(document, entry, release.summary))
    if (entry := current()) and not says_something(REASON_LABEL.split(entry.summary)[0]):
        _add_summary(document, entry, release.summary)
    if release.reason and (entry := current()) and not is_reason(entry.reason):
        _replace_stand_in(document, entry, release.reason)
    if release.reason and (entry := current()) and not _has_reason(entry, release.reason):
        label = f"{_REASON[files.language]} " if REASON_LABEL.split(entry.summary)[-1] else ""
        _append(document, entry, label + escaped(release.reason.strip()))
    if release.pull_request and (entry := current()) and not links(entry, release.pull_request):
        _append(document, entry, f"(#{release.pull_request})")


def _replace_stand_in(document: Document, entry: Entry, reason: str) -> None:
    """Puts the reason where the entry has a placeholder for one."""
    for line in range(entry.place.line or 0, entry.end + 1):
        if found := _STAND_IN.search(visible(document[line])):
            document.splice(line, found.span(1), escaped(reason.strip()))
            return


def _has_reason(entry: Entry, reason: str) -> bool:
    given = " ".join(words(" ".join(REASON_LABEL.split(entry.summary)[1:])))
    return f" {' '.join(words(inert(reason)))} " in f" {given} "


def _set_summary(document: Document, entry: Entry, summary: str) -> bool:
    """Replaces only what `fix` wrote. Says whether that changed anything."""
    for line in range(entry.place.line or 0, entry.end + 1):
        if found := OWN_SUMMARY.search(document[line]):
            document.splice(line, found.span(), summary)
            return found[0] != summary
    return False


def _heading(document: Document, entry: Entry) -> tuple[int, re.Match[str], int]:
    """The entry's first line, its version, and where the version's markup ends."""
    line = entry.place.line or 0
    seen = visible(document[line])
    version = VERSION.search(seen)
    closing = version and _AFTER_VERSION.match(seen, version.end())
    assert version and closing
    return line, version, closing.end()


def _set_heading(document: Document, entry: Entry, release: Release, *, renewed: bool) -> None:
    line, version, end = _heading(document, entry)
    seen = visible(document[line])
    start = len(seen) - len(seen[end:].lstrip(" :,([-–—*_"))
    written = DAY.match(seen, start) or _NO_DAY.match(seen, start)
    if written and (renewed or not entry.day):
        document.splice(line, written.span(), day_like(written[0], release.day))
    elif not entry.day:
        document.splice(line, (end, end), f" - {release.day}" if entry.is_section else f" ({release.day})")
    document.splice(line, version.span(), release.version)


def _add_summary(document: Document, entry: Entry, summary: str) -> None:
    line, _, end = _heading(document, entry)
    if entry.is_section:
        document.insert_block(line + bool(re.fullmatch(r"\s*(-+|=+)\s*", document[line + 1])), [f"- {summary}"])
        return
    day = DAY.search(visible(document[line]), end)
    gap = re.compile(r"([)\]*_]*):?(?: *\\?<[^<>!:]*>)?").match(document[line], day.end() if day else end)
    assert gap
    document.splice(line, (gap.end(1), gap.end()), f": {summary}")


def _append(document: Document, entry: Entry, text: str) -> None:
    """To the entry's last paragraph or bullet."""
    lines = range(entry.place.line or 0, entry.end + 1)
    blocks = [block for block in blocks_of(document.text) if block.line in lines and block.kind == "text"]
    if not blocks:
        document.insert_block(entry.end, [f"- {text}"])
        return
    line = blocks[-1].end
    end = len(document[line].rstrip())
    document.splice(line, (end, end), f" {text}")


def _start_entry(files: CardEditor, release: Release, base_text: str) -> tuple[Document, int]:
    """Adds a version and a date, in the form of the latest entry. Says where."""
    entries = files.card.entries
    latest = max(entries, key=lambda entry: Version.parse(entry.version), default=None)
    document = files.documents[latest.place.path] if latest else files.main if files.log is None else files.log
    beside = [entry for entry in entries if entry.place.path == document.path]
    ascending = bool(beside) and is_above(beside[-1].version, beside[0].version)
    model = document[latest.place.line or 0] if latest else ""
    bullet = re.match(r"[\s>]*([-*+]|\d+[.)]) +", model)
    upcoming = next((n for n, line in enumerate(document.lines, 1) if _UNRELEASED.match(line)), 0)
    if latest.is_section if latest else upcoming or document is files.log:
        depth = re.match("#+", model or document[upcoming])
        name = f"v{release.version}" if latest and f"v{latest.version}" in model else release.version
        first = f"{depth[0] if depth else '##'} {f'[{name}]' if '[' in model or not latest else name} - {release.day}"
    else:
        first = f"{bullet[0] if bullet else '- '}v{release.version} ({release.day})"
    if not latest and document is files.main and "changelog" not in files.card.sections:
        files.add_section("changelog", [])
    if beside:
        after = beside[-1].end if ascending else (beside[0].place.line or 1) - 1
    else:
        after = files.end_of("changelog") if document is files.main else len(document)
    if first.startswith("#") and upcoming and _has_new_notes(document.lines[upcoming:after], base_text):
        after = upcoming  # what this change wrote under Unreleased becomes the version's entry
    if bullet and not first.startswith("#"):
        document.insert(after, [first])
    else:
        document.insert_block(after, [first])
    return document, document.lines.index(first, after) + 1


def _has_new_notes(lines: Sequence[str], base_text: str) -> bool:
    return any(re.match(r"\s*[-*+] ", line) and line not in base_text for line in lines)
