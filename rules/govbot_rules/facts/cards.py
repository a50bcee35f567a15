"""What a dataset's card and changelog say. Lines count from 1."""

import re
from collections.abc import Mapping
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from govbot_rules.core.places import Place
from govbot_rules.core.text import words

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
    def is_card(self) -> bool:
        """Whether the file is a dataset card. A README may be about something else."""
        is_marked = self.is_on_hub or any(stated.where != "title" for stated in self.versions)
        return self.path.lower().endswith("card.md") or is_marked or len(self.fields) + len(self.sections) >= 3

    def entries_since(self, base: "Card | None") -> list[Entry]:
        """The changelog entries that are new or reworded since the base's card.

        A reason that waited under the base's Unreleased is left out, since it explains an earlier change.
        """
        known = {(entry.version, entry.summary) for entry in base.entries} if base else set()
        entries = [entry for entry in self.entries if (entry.version, entry.summary) not in known]
        for reason in base.waiting_reasons if base else ():
            entries = [replace(entry, reason=entry.reason.replace(reason, "", 1)) for entry in entries]
        return entries


def says_something(text: str) -> bool:
    """Whether there are words, other than a placeholder or a pull request's number."""
    return bool(_words_said(text))


def is_reason(text: str) -> bool:
    """Whether the text is a real reason, and not a placeholder such as `why` that was copied from a remedy."""
    return not _PLACEHOLDER_WORDS.issuperset(_words_said(text))


def _words_said(text: str) -> list[str]:
    return words(re.sub(r"<[^<>]*>|#\d+|\b(?i:todo|tbd|fixme)\b", "", text))
