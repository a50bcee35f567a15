"""A card and the changelog beside it, open for editing."""

import re
from collections.abc import Iterator, Sequence

from govbot.base.errors import CannotRun
from govbot.cards.card import BETWEEN_FIELDS, front_matter, parse_card
from govbot.commands.editing.card_text import field_line, section_lines
from govbot.commands.editing.document import Document
from govbot.dataset.folder import Folder
from govbot_rules.config.policy import Policy
from govbot_rules.core.text import code, words
from govbot_rules.facts.cards import FIELDS, SECTIONS, Card

_HIDDEN_MARKUP = re.compile(r"<!--.*?(-->|$)|(?<=\])\([^()]*\)|</?(b|i|em|strong|code|li|p|br|h\d)\s*/?>")
_LABEL = re.compile(r"\W*(?:\d+[.)] )?([^:|]*)[:|]")
_VALUE = re.compile(r"[*_\0]*(?:(?<!\|)\s*\|)?(?:\s*(?=[^\s|])|\s?)([^|]*?)[\s\0]*(\||$)")


def visible(line: str) -> str:
    """The line with its comments, HTML tags and link addresses replaced by NULs, so that columns do not shift."""
    return _HIDDEN_MARKUP.sub(lambda found: "\0" * len(found[0]), line)


def _labels(line: str) -> Iterator[re.Match[str]]:
    """Each `Label:` in a line, which may hold several fields."""
    starts = [0, *(between.end() for between in BETWEEN_FIELDS.finditer(line))]
    return filter(None, (_LABEL.match(line, start) for start in starts))


def is_placeholder(text: str) -> bool:
    return re.fullmatch(r"\s*(\\?<[^<>]*>|TODO|TBD|[-–—?]*)\s*", text, re.IGNORECASE) is not None


class CannotEdit(CannotRun):
    """An edit to a card did not have its effect."""


class CardEditor:
    """Edits a dataset's card (`main`) and its `CHANGELOG.md` (`changelog`, if it has one) in place."""

    def __init__(self, folder: Folder, policy: Policy) -> None:
        name, changelog = folder.card_names
        assert name
        self.main = Document.in_tree(folder.tree, folder.at(name))
        self.changelog = Document.in_tree(folder.tree, folder.at(changelog)) if changelog else None
        self.documents = {document.path: document for document in (self.main, self.changelog) if document is not None}
        self.language: str = policy.language if "language" in policy.model_fields_set else self._detect_language()

    @property
    def texts(self) -> list[str]:
        return [document.text for document in self.documents.values()]

    @property
    def card(self) -> Card:
        """The card as it reads now. `parse_card` remembers its last answers, so only an edit costs a parse."""
        log = None if self.changelog is None else (self.changelog.text, self.changelog.path)
        return parse_card(self.main.text, self.main.path, log)

    def _detect_language(self) -> str:
        """Turkish if most of the card's labels and headings are, else English."""
        parts = [(FIELDS[key], part.line) for key, part in self.card.fields.items()]
        parts += [(SECTIONS[key], part.line) for key, part in self.card.sections.items()]
        turkish = sum(words(names[1])[-1] in words(self.main[line]) for names, line in parts)
        return "tr" if 2 * turkish > len(parts) else "en"

    def locate_value(self, key: str, line: int) -> tuple[int, tuple[int, int]]:
        """The line and columns of a field's value. `line` is where the parser found the field."""
        names = [words(name) for name in FIELDS[key]]
        # A comment of several lines above it, in the same paragraph, puts the field further down.
        below = range(line, len(self.main) + 1)
        labels = ((number, label) for number in below for label in _labels(visible(self.main[number])))
        line, start = next(((number, label.end()) for number, label in labels if words(label[1]) in names), (line, 0))
        text = visible(self.main[line])
        end = following.start() if (following := BETWEEN_FIELDS.search(text, start)) else len(text)
        found = _VALUE.match(text, start, end)
        assert found
        if not found[1].strip() and self.card.fields[key].text:  # the value is on a line below
            line = next((number for number in range(line + 1, len(self.main) + 1) if self.main[number].strip()), line)
            found = re.match(r"\s*(?:[-*+] )?(.*?)\s*$", self.main[line])
            assert found
        return line, found.span(1)

    def set_value(self, line: int, span: tuple[int, int], text: str) -> None:
        """Replaces a field's value, keeping a space between it and its neighbours."""
        before = "" if self.main[line][: span[0]].endswith((" ", "\t")) else " "
        after = " " if self.main[line][span[1] :].startswith(("|", "#")) else ""
        self.main.splice(line, span, f"{before}{text}{after}")

    def add_field(self, key: str, value: str) -> None:
        """Adds a field in its usual place among the card's bullets, or below the title if there are none."""
        line, fields = field_line(key, value, self.language), self.card.fields
        first_section = min((section.line for section in self.card.sections.values()), default=len(self.main) + 1)
        above = {name: field.line for name, field in fields.items() if field.line < first_section}
        bullets = {name: number for name, number in above.items() if re.match(r"[-*+] ", self.main[number])}
        order = list(FIELDS)
        later = [number for name, number in bullets.items() if order.index(name) > order.index(key)]
        if not bullets:
            self.main.insert_block(self._end_of_title(first_section), [line])
            return
        after = min(later) - 1 if later else max(bullets.values())
        while not later and self.main[after + 1].startswith((" ", "\t")):
            after += 1
        marker = self.main[next(iter(bullets.values()))][0]
        self.main.insert(after, [marker + line[1:]])

    def _end_of_title(self, first_section: int) -> int:
        """The last line of the front matter and the title."""
        top = front_matter(self.main.text).count("\n")
        first = next((line for line in range(top + 1, first_section) if self.main[line].strip()), top)
        if first > top and re.fullmatch(r"=+", self.main[first + 1].strip()):
            return first + 1
        return first if self.main[first].startswith("#") else top

    def add_section(self, key: str, body: Sequence[str] = ()) -> None:
        """Adds a section that the card lacks, in its usual place and with a heading of its neighbour's level."""
        sections, order = self.card.sections, list(SECTIONS)
        if key in sections:
            return
        later = [section.line for name, section in sections.items() if order.index(name) > order.index(key)]
        neighbour = min(later, default=max((section.line for section in sections.values()), default=0))
        depth = re.match(r"#+ ", self.main[neighbour])
        heading, *rest = section_lines(key, "\n".join(body), self.language)
        lines = [heading.replace("## ", depth[0], 1) if depth else heading, *(rest if body else ())]
        self.main.insert_block(neighbour - 1 if later else len(self.main), lines)
        if key not in self.card.sections:
            raise self.cannot_edit("The section that govbot added would be hidden.")

    def cannot_edit(self, why: str) -> CannotEdit:
        """The error to raise when an edit did not have its effect."""
        return CannotEdit(
            f"govbot cannot edit {code(self.main.path)}, and changed no file. {why} "
            "Look for a comment or a code block that is never closed, or correct it by hand."
        )

    def end_of(self, key: str) -> int:
        """A section's last line that is not blank."""
        section = self.card.sections[key]
        return next(number for number in range(section.end, 0, -1) if self.main[number].strip())
