"""Merges a card or a changelog. Both sides' words stay, and the branch's entries move above the base's."""

import re
from collections.abc import Hashable, Sequence
from operator import itemgetter
from typing import NamedTuple

from govbot.cards.card import front_matter, parse_card
from govbot.cards.changelog import entries_in
from govbot.cards.markdown import blocks_of
from govbot.commands.fix.compare_links import DEFINITION, moved_links
from govbot.commands.fix.merge.text import Clashing, Sides, hunks, merge_passage, merge_words
from govbot.commands.fix.summary import GENERATED_SUMMARY
from govbot.dataset.hugging_face import STATED_SIZE
from govbot.formats.streams import text_of
from govbot_rules.core.versions import DATE_LIKE, VERSION, bumped, is_above, precedence, step
from govbot_rules.facts.cards import Card, Entry, says_something

_FIGURE = re.compile(
    rb"( *(?:[-+]|\xe2\x88\x92|\xc2\xb1)?(?:%b(?:--[\w.]+)?|\d(?:[\d.,-]*\d)?) *)" % VERSION.pattern.encode()
)


class History(NamedTuple):
    """What the merge of a changelog needs to know about the whole dataset."""

    cards: Sides[Card | None]
    changes_data: bool  # the branch still changes something that the base has not
    unreleased: Sides[frozenset[str]]  # in a rebase, the versions that the branch's earlier commits wrote


class _Page:
    """One version of the file. An edit replaces items of `lines`, so that line numbers stay true."""

    def __init__(self, text: bytes, path: str, *, is_card: bool, date_like: bool) -> None:
        self.lines, parsed = text.splitlines(keepends=True), text_of(text, path)
        self.derived: set[int] = set()  # the indices of the lines whose figures `fix` sets
        if is_card:
            card = parse_card(parsed, path)
            fields = [card.fields[key] for key in ("version", "date", "examples") if key in card.fields]
            lines = [*(part.line for part in fields), *(part.line for part in (*card.versions, *card.version_copies))]
            self.derived = {line - 1 for line in (*lines, *(row.line for row in card.table))}
            front = front_matter(parsed).split("\n")
            self.derived.update(index for index, line in enumerate(front) if STATED_SIZE.match(line))
            self.entries = list(card.entries)
        else:
            self.entries = list(entries_in(blocks_of(parsed), path, date_like=date_like))
        definitions = ((index, DEFINITION.match(line)) for index, line in enumerate(parsed.split("\n")))
        self.links = {found[1].lower(): index for index, found in definitions if found}  # each version's, by line
        if "unreleased" in self.links:
            self.derived.add(self.links["unreleased"])

    def span(self, entry: Entry) -> range:
        end = min(entry.end, len(self.lines))
        while not self.lines[end - 1].strip():
            end -= 1
        return range(entry.line - 1, end)

    def text(self, entry: Entry) -> bytes:
        return b"".join(self.lines[index] for index in self.span(entry))

    def replace(self, entry: Entry, text: bytes) -> None:
        span = self.span(entry)
        self.lines[span.start : span.stop] = [text, *[b""] * (len(span) - 1)]

    def remove(self, entry: Entry) -> None:
        span = self.span(entry)
        self.replace(entry, b"")
        if span.start and self.lines[span.start - 1].isspace() and not b"".join(self.lines[span.stop :][:1]).strip():
            self.lines[span.start - 1] = b""

    def keyed(self) -> list[tuple[bytes, Hashable]]:
        """Each line, with a key that leaves out the figures that `fix` sets."""
        return [
            (line, tuple(_FIGURE.split(line)[::2]) if index in self.derived else line)
            for index, text in enumerate(self.lines)
            for line in text.splitlines(keepends=True)
        ]


def merge_card(
    texts: Sides[bytes], path: str, history: History, newline: bytes, *, is_card: bool
) -> tuple[bytes, bool]:
    """The merged text, and whether a clash is marked in it. Its figures are either side's, until `fix` sets them."""
    date_like = any(card and DATE_LIKE.fullmatch(card.version or "") for card in history.cards)
    pages = texts.map(lambda text: _Page(text, path, is_card=is_card, date_like=date_like))
    _move_entries(pages, history, newline)
    merged = []
    for piece in hunks(pages.map(_Page.keyed), key=itemgetter(1)):
        lines = piece.map(lambda side: [line for line, _ in side])
        keys = piece.map(lambda side: [key for _, key in side])
        if keys.ancestor == keys.base == keys.branch:
            figures = zip(*lines.map(lambda side: _FIGURE.split(b"".join(side))), strict=True)
            merged.append((b"".join(Sides(*values).pick() for values in figures), False))
        elif not keys.diverge:
            merged.append((b"".join(lines.branch if keys.base == keys.ancestor else lines.base), False))
        else:
            figured = {key for key in keys.base if isinstance(key, tuple) and not keys.ancestor}
            branch = [line for line, key in piece.branch if key not in figured]
            merged.append(merge_passage(lines._replace(branch=branch), newline))
    return b"".join(text for text, _ in merged), any(clashed for _, clashed in merged)


def _version_of(card: Card | None) -> str | None:
    versions = [card.version, *(entry.version for entry in card.entries)] if card else []
    return max(filter(None, versions), key=precedence, default=None)


def _in_order(entries: Sequence[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: precedence(entry.version))


def _move_entries(pages: Sides[_Page], history: History, newline: bytes) -> None:
    """Takes the branch's new entries out of its page, and puts them, renumbered, above the base's."""
    ancestor, base, branch = pages
    was, latest = _version_of(history.cards.ancestor), _version_of(history.cards.base)
    known = {entry.version for entry in ancestor.entries}
    new = _in_order([entry for entry in branch.entries if entry.version not in known])
    new = [entry for entry in new if not was or is_above(entry.version, was)]
    earlier = _in_order([entry for entry in ancestor.entries if entry.version in history.unreleased.ancestor])[-1:]
    replayed = _in_order([entry for entry in base.entries if entry.version in history.unreleased.base])[-1:]
    if earlier and replayed:
        if same := [entry for entry in branch.entries if entry.version == earlier[0].version] or new:
            _follow_replayed(pages, Sides(earlier[0], replayed[0], same[0]))
            new = [entry for entry in new if entry is not same[0]]
    elif replayed and new and not says_something(GENERATED_SUMMARY.sub("", replayed[0].summary)):
        # `fix` wrote this entry for an earlier commit of the rebase, and now the branch's own arrives.
        base.remove(replayed[0])
        base.entries.remove(replayed[0])
        latest = _in_order(base.entries)[-1].version if base.entries else was
    landed = {entry.summary for entry in base.entries if entry.version not in known}
    for entry in new:
        text, has_landed = branch.text(entry), entry.summary in landed
        if base.links and entry.version.lower() in branch.links:  # `fix` links it again, under its new number
            branch.lines[branch.links[entry.version.lower()]] = b""
        if has_landed and (entry is not new[-1] or not history.changes_data):
            branch.remove(entry)
        else:
            previous, latest = latest, _next_version(was, entry.version, latest, history)
            _put_on_top(pages, entry, _renumbered(text, entry.version, latest, previous), newline)
        was = entry.version


def _renumbered(text: bytes, old: str, new: str, previous: str | None) -> bytes:
    """An entry's text under a new version, with its heading's link to match."""
    heading, newline, notes = text.partition(b"\n")
    linked = moved_links(heading.decode("latin-1"), old, new, previous).encode("latin-1")
    return linked.replace(old.encode(), new.encode(), 1) + newline + notes


def _follow_replayed(pages: Sides[_Page], entries: Sides[Entry]) -> None:
    """Applies a later commit's edit of the branch's entry to that entry as it has been renumbered."""
    texts = Sides(*(page.text(entry) for page, entry in zip(pages, entries, strict=True)))
    if texts.branch == texts.ancestor:
        return
    version = max(entries.base.version, entries.branch.version, key=precedence).encode()
    pairs = zip(texts, entries, strict=True)
    renumbered = Sides(*(text.replace(entry.version.encode(), version, 1) for text, entry in pairs))
    try:
        merged = merge_words(renumbered)
    except Clashing:  # the replayed entry differs only in what `fix` derives
        merged = renumbered.branch
    pages.base.replace(entries.base, merged)
    pages.branch.replace(entries.branch, texts.ancestor)


def _next_version(was: str | None, wanted: str, latest: str | None, history: History) -> str:
    """The version above `latest` by the step that the branch took, from `was` to `wanted`."""
    if not latest or latest == was:
        return wanted
    calendar = bool(history.cards.base and history.cards.base.has_calendar_version)
    return bumped(latest, step(was or latest, wanted), calendar=calendar)


def _put_on_top(pages: Sides[_Page], entry: Entry, text: bytes, newline: bytes) -> None:
    base, branch = pages.base, pages.branch
    if not base.entries:
        branch.replace(entry, text)
        return
    listed = max(base.entries, branch.entries, key=len)
    span = branch.span(entry)
    is_spaced = entry.is_section or (branch.lines[span.start - 1] + b"".join(branch.lines[span.stop :][:1])).isspace()
    gap = newline * ((is_spaced and len(branch.entries) > 1) or entry.is_section)
    branch.remove(entry)
    if is_above(listed[-1].version, listed[0].version):
        base.lines[base.span(base.entries[-1])[-1]] += gap + text
    else:
        top = base.span(base.entries[0]).start
        base.lines[top] = text + gap + base.lines[top]
