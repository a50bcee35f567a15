"""What a dataset's card and changelog say. Lines count from 1."""

import re
from collections.abc import Mapping
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from govbot_rules.core.dates import day_in
from govbot_rules.core.places import Place
from govbot_rules.core.text import words
from govbot_rules.core.versions import is_above, is_calendar, names_month_of

# Each field and section under its English name, then its Turkish one, then any other spelling.
FIELDS = {
    "version": ("Version", "Sürüm"),
    "date": ("Date", "Tarih"),
    "owners": ("Owners", "Sahibi", "Owner"),
    "purpose": ("Purpose", "Amaç"),
    "examples": ("Examples", "Örnek sayısı"),
    "source": ("Source", "Kaynak", "Sources"),
}
SECTIONS = {
    "use": ("Intended use", "Kullanım amacı", "Intended uses"),
    "structure": ("Example structure", "Örnek yapısı"),
    "representation": ("Representation", "Temsil tablosu"),
    "axes": ("Slice axes", "Slice eksenleri"),
    "limitations": ("Known limitations", "Bilinen sınırlar", "Bilinmeyen sınırlar"),
    "ethics": ("Ethics", "Etik"),
    "changelog": ("Changelog", "Değişiklik logu", "Change log"),
}

# The words of the placeholder reasons in govbot's remedies and templates, such as "why they had to go".
_PLACEHOLDER_WORDS = set(words("why they rows had to go the your reason here explain text pr xxx neden gerekçe"))
_PLACEHOLDER_WORDS |= set(words("n a na no none wip fill in add write this me later yok"))  # as in "TODO: fill in"


class Stated(Struct, frozen=True):
    """Text without its markup, and the line that it starts on."""

    text: str
    line: int


class StatedVersion(Struct, frozen=True):
    """One of the places where a card gives its version."""

    where: str  # "title", "Version field" or "front matter"; of a copy, "badge" or "`dataset_info`"
    version: str | None  # None if the text there is no version
    line: int
    completed: str | None = None  # 2.1.0, if the text there is `v2.1`


class Section(Struct, frozen=True):
    line: int  # of the heading
    end: int  # its last line, subsections included
    empty: bool


class TableRow(Struct, frozen=True):
    cells: tuple[str, ...]
    line: int


class Entry(Struct, frozen=True, kw_only=True):
    """One version's changelog entry."""

    version: str
    day: date | None
    summary: str  # with its continuation lines, and each link's address after the link's text
    reason: str  # what follows `Reason:`, within its own bullet or paragraph
    place: Place
    end: int  # its last line
    is_section: bool  # Keep a Changelog's form, not a bullet
    is_changeset: bool = False  # as the Changesets tool writes it, which is without a date
    is_unreleased: bool = False  # it has that word for a date, as in `## 1.1.0 (unreleased)`
    columns: dict[str, int] = {}  # of a table's row: where its `version` and `summary` are, and any `date` and `reason`

    @property
    def line(self) -> int:
        """Its first line."""
        return self.place.line or 1

    @property
    def lines(self) -> range:
        return range(self.line, self.end + 1)


class Card(Struct, frozen=True, kw_only=True):
    """A parsed card, with its changelog."""

    path: str
    versions: tuple[StatedVersion, ...]
    fields: Mapping[str, Stated]  # by the keys of FIELDS
    sections: Mapping[str, Section]  # by the keys of SECTIONS
    table: tuple[TableRow, ...]  # the body of the Representation table
    limitations: tuple[str, ...]  # each bullet and paragraph
    entries: tuple[Entry, ...]  # the card's, then those of CHANGELOG.md
    placeholders: tuple[Stated, ...]
    is_on_hub: bool = False  # it has the front matter of a Hugging Face dataset card
    waiting_reasons: tuple[str, ...] = ()  # those of the notes under Unreleased
    version_copies: tuple[StatedVersion, ...] = ()  # they should follow the version, and never decide it

    @property
    def version(self) -> str | None:
        return next((stated.version for stated in self.versions if stated.version), None)

    @property
    def baseline(self) -> str | None:
        """The version that a change to this card must rise from, even if it is written short."""
        return self.version or next((stated.completed for stated in self.versions if stated.completed), None)

    @property
    def has_calendar_version(self) -> bool:
        """Whether the version says when it was made. For one such as 26.10.1, only the card's dates can tell."""
        if not self.version:
            return False
        dated = [(entry.day, entry.version) for entry in self.entries]
        dated += [(day_in(self.fields["date"].text), self.version)] if "date" in self.fields else []
        return is_calendar(self.version) or any(day and names_month_of(day, version) for day, version in dated)

    @property
    def is_card(self) -> bool:
        """Whether the file is a dataset card. A README may be about something else."""
        is_marked = self.is_on_hub or any(stated.where != "title" for stated in self.versions)
        return self.path.lower().endswith("card.md") or is_marked or len(self.fields) + len(self.sections) >= 3

    def entries_since(self, base: "Card | None") -> list[Entry]:
        """The changelog entries that are new or reworded since the base's card.

        A reason that explains an earlier change is left out: one that waited under the base's Unreleased, or that of
        a released entry which was only renumbered.
        """
        known = {(entry.version, entry.summary) for entry in base.entries} if base else set()
        entries = [entry for entry in self.entries if (entry.version, entry.summary) not in known]
        renumbered = self.renumbered_entries(base) if base else []
        entries = [replace(entry, reason="") if entry in renumbered else entry for entry in entries]
        for reason in base.waiting_reasons if base else ():
            entries = [replace(entry, reason=entry.reason.replace(reason, "", 1)) for entry in entries]
        return entries

    def renumbered_entries(self, base: "Card") -> list[Entry]:
        """The entries that are a released one with a reason, under a new version. A copy leaves the original there."""
        had, has = ({entry.version for entry in card.entries} for card in (base, self))
        lost = [
            old
            for old in base.entries
            if old.reason and old.version not in has and not old.is_unreleased
            if not (base.version and is_above(old.version, base.version))
        ]
        return [
            entry
            for entry in self.entries
            if entry.version not in had
            if any(entry.summary in (old.summary, old.summary.replace(old.version, entry.version)) for old in lost)
        ]


def says_something(text: str) -> bool:
    """Whether there are words, other than a placeholder or a pull request's number."""
    return bool(_words_said(text))


def is_reason(text: str) -> bool:
    """Whether the text is a real reason, and not a placeholder such as `why` that was copied from a remedy."""
    return not _PLACEHOLDER_WORDS.issuperset(_words_said(text))


def _words_said(text: str) -> list[str]:
    return words(re.sub(r"<[^<>]*>|#\d+|\b(?i:todo|tbd|fixme)\b", "", text))
