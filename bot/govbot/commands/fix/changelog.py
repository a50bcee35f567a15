"""Finds the change's changelog entry, and sets its version, date, summary, reason and link."""

import re

from govbot.cards.changelog import CHANGESET_GROUP, REASON_LABEL
from govbot.cards.markdown import blocks_of
from govbot.commands.editing.card_editor import CardEditor, is_placeholder, visible
from govbot.commands.editing.card_text import escape_markdown
from govbot.commands.editing.document import Document, TableLine
from govbot.commands.fix.compare_links import closed_comparison, moved_links, set_links
from govbot.commands.fix.fields import format_date_like
from govbot.commands.fix.new_entry import UNDERLINE, Release, latest_of, locate_heading, start_entry
from govbot.commands.fix.summary import GENERATED_SUMMARY
from govbot.dataset.folder import Folder
from govbot_rules.checks.changelog_entry import links
from govbot_rules.core.dates import DAY
from govbot_rules.core.text import inert, words
from govbot_rules.core.versions import is_above, precedence
from govbot_rules.facts.cards import Card, Entry, is_reason, says_something

_REASON = {"en": "Reason:", "tr": "Gerekçe:"}
_FURTHER_REASON = {"en": "Also:", "tr": "Ayrıca:"}
_CHANGESET_HEADING = re.compile(f"#+ {CHANGESET_GROUP.pattern}")
_DATE_PLACEHOLDER = re.compile(r"YYYY-MM-DD|\bDATE\b|\\?<date>|\bTBD\b|\bunreleased\b", re.IGNORECASE)
_REASON_PLACEHOLDER = re.compile(
    REASON_LABEL.pattern + r"[*_]* *(\\?<[^<>]*>|[^\W\d]+(?:(?::? |/)[^\W\d]+)*)", re.IGNORECASE
)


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
    return latest_of(new)


def set_entry(editor: CardEditor, release: Release, entry: Entry | None, base: Folder | None) -> None:
    """Completes `entry`, or starts a new one."""
    base_text = "".join(map(base.text, filter(None, base.card_names))) if base and base.readable_card else ""
    has_only_old_notes = False
    if entry:
        document, line = editor.documents[entry.place.path], entry.line
        has_only_old_notes = entry.is_unreleased and all(document[number] in base_text for number in entry.lines)
    else:
        document, line = start_entry(editor, release, base_text)

    def current() -> Entry | None:
        """The entry as it reads after the edits so far."""
        by_place = {(parsed.place.path, parsed.line): parsed for parsed in reversed(editor.card.entries)}
        return by_place.get((document.path, line))

    old, previous = entry.version if entry else release.version, _previous(editor.card, entry, release.version)
    if entry := current():
        set_heading = _set_row_heading if entry.columns else _set_heading
        set_heading(document, entry, release, renewed=_set_summary(document, entry, release.summary))
        if old != release.version:
            document[line] = moved_links(document[line], old, release.version, previous)
    if (entry := current()) and (has_only_old_notes or not says_something(REASON_LABEL.split(entry.summary)[0])):
        _add_summary(document, entry, release.summary)
    if release.reason and (entry := current()) and not is_reason(entry.reason):
        _replace_reason_placeholder(document, entry, release.reason)
    if release.reason and (entry := current()) and not _has_reason(entry, release.reason):
        label = _reason_label(document, entry, base_text, editor.language)
        _append(document, entry, label + escape_markdown(release.reason.strip()))
    if release.pull_request and (entry := current()) and not links(entry, release.pull_request):
        _append(document, entry, f"(#{release.pull_request})")
    if (entry := current()) and entry.is_section:
        for number in range(line, entry.end + 1):
            document[number] = closed_comparison(document[number], old, release.version, previous)
        set_links(document, old, release.version, previous)


def _previous(card: Card, entry: Entry | None, version: str) -> str | None:
    """The highest version below `version` that has an entry, other than `entry`."""
    others = (other.version for other in card.entries if not entry or other.place != entry.place)
    earlier = (other for other in others if is_above(version, other))
    return max(earlier, key=precedence, default=None)


def _replace_reason_placeholder(document: Document, entry: Entry, reason: str) -> None:
    """Puts the reason where the entry has a placeholder for one."""
    for line in entry.lines:
        if found := _REASON_PLACEHOLDER.search(visible(document[line])):
            document.splice(line, found.span(1), escape_markdown(reason.strip()))
            return


def _has_reason(entry: Entry, reason: str) -> bool:
    given = " ".join(words(" ".join(REASON_LABEL.split(entry.summary)[1:])))
    return f" {' '.join(words(inert(reason)))} " in f" {given} "


def _reason_label(document: Document, entry: Entry, base_text: str, language: str) -> str:
    """What goes before a new reason: `Reason: `, `Also: ` if the change gave one, or nothing after a bare label."""
    # A note that waited under Unreleased has a reason of its own.
    lines = (document[line].lstrip(" -*+") for line in entry.lines)
    has_one = is_reason(entry.reason) and any(REASON_LABEL.search(text) and text not in base_text for text in lines)
    label = (_FURTHER_REASON if has_one else _REASON)[language]
    return f"{label} " if REASON_LABEL.split(entry.summary)[-1] else ""


def _set_summary(document: Document, entry: Entry, summary: str) -> bool:
    """Replaces a summary that `fix` wrote earlier, never a person's. Returns whether the text changed."""
    for line in entry.lines:
        if found := GENERATED_SUMMARY.search(document[line]):
            summary = _in_cell(summary) if entry.columns else summary
            document.splice(line, found.span(), summary)
            return found[0] != summary
    return False


def _set_heading(document: Document, entry: Entry, release: Release, *, renewed: bool) -> None:
    """Sets the entry's version. Sets its date too if it has none, or if its summary was `renewed`."""
    line, version, end = locate_heading(document, entry)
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


def _set_row_heading(document: Document, entry: Entry, release: Release, *, renewed: bool) -> None:
    """What `_set_heading` does, in a table. Without a column for it, the date follows the version."""
    row, column = TableLine(document, entry.line), entry.columns["version"]
    row[column] = row[column].replace(entry.version, release.version, 1)
    if renewed or not entry.day:
        column = entry.columns.get("date", column)
        if written := DAY.search(row[column]) or _DATE_PLACEHOLDER.search(row[column]):
            row[column] = row[column].replace(written[0], format_date_like(written[0], release.day), 1)
        else:
            row[column] = f"{row[column]} ({release.day})" if words(row[column]) else str(release.day)


def _in_cell(text: str) -> str:
    return re.sub(r"(?<!\\)\|", r"\\|", text)


def _add_to_cell(document: Document, entry: Entry, kind: str, text: str, *, first: bool = False) -> None:
    """Adds text to a cell of the entry's row, in place of a dash or a placeholder."""
    row, column = TableLine(document, entry.line), entry.columns[kind]
    kept = [row[column]] if words(row[column]) and not is_placeholder(row[column].replace("\\<", "<")) else []
    row[column] = " ".join([_in_cell(text), *kept] if first else [*kept, _in_cell(text)])


def _add_summary(document: Document, entry: Entry, summary: str) -> None:
    if entry.columns:
        _add_to_cell(document, entry, "summary", summary, first=True)
        return
    line, _, end = locate_heading(document, entry)
    if entry.is_section:
        below = (
            2 if _CHANGESET_HEADING.match(document[line + 2]) else 1 if UNDERLINE.fullmatch(document[line + 1]) else 0
        )
        document.insert_block(line + below, [f"- {summary}"])
        return
    day = DAY.search(visible(document[line]), end)
    gap = re.compile(r"([)\]*_]*):?(?: *\\?<[^<>!:]*>)?").match(document[line], day.end() if day else end)
    assert gap
    document.splice(line, (gap.end(1), gap.end()), f": {summary}")


def _append(document: Document, entry: Entry, text: str) -> None:
    """Appends text to the summary that `fix` wrote, or else to the entry's last paragraph or bullet."""
    if entry.columns:
        label = REASON_LABEL.match(text) if "reason" in entry.columns else None
        _add_to_cell(document, entry, "reason" if label else "summary", text[label.end() :].strip() if label else text)
        return
    blocks = [block for block in blocks_of(document.text) if block.line in entry.lines and block.kind == "text"]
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
