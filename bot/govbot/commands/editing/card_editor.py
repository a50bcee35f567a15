"""A card and the changelog beside it, open for editing."""

import re
from collections.abc import Iterator, Sequence

from govbot.base.errors import CannotRun
from govbot.cards.card import BETWEEN_FIELDS, parse_card
from govbot.commands.editing.card_text import field_line, section_lines
from govbot.commands.editing.draft import Draft
from govbot.dataset.folder import Folder
from govbot.rows.layout import card_name, changelog_name
from govbot_rules.config.policy import Policy
from govbot_rules.core.text import code, words
from govbot_rules.facts.cards import FIELDS, SECTIONS, Card

_UNSEEN = re.compile(r"<!--.*?(-->|$)|(?<=\])\([^()]*\)|</?(b|i|em|strong|code|li|p|br|h\d)\s*/?>")
_LABEL = re.compile(r"\W*(?:\d+[.)] )?([^:|]*)[:|]")
_VALUE = re.compile(r"[*_\0]*(?:(?<!\|)\s*\|)?(?:\s*(?=[^\s|])|\s?)([^|]*?)[\s\0]*(\||$)")
_FRONT_MATTER_ENDS = ("---", "...")


def visible(line: str) -> str:
    """The line with its comments, tags and links' addresses blanked, so that positions stay."""
    return _UNSEEN.sub(lambda found: "\0" * len(found[0]), line)


def _labels(line: str) -> Iterator[re.Match[str]]:
    starts = [0, *(between.end() for between in BETWEEN_FIELDS.finditer(line))]
    return filter(None, (_LABEL.match(line, start) for start in starts))


def is_placeholder(text: str) -> bool:
    return re.fullmatch(r"\s*(\\?<[^<>]*>|TODO|TBD|[-–—?]*)\s*", text, re.IGNORECASE) is not None


class CardEditor:
    def __init__(self, draft: Draft, folder: Folder, policy: Policy) -> None:
        name, log = card_name(folder.names), changelog_name(folder.names)
        assert name
        self.main = draft.document(folder.at(name))
        self.log = draft.document(folder.at(log)) if log else None
        self.documents = {own.path: own for own in (self.main, self.log) if own is not None}
        self._parsed: tuple[list[str], Card] | None = None
        self.language: str = policy.language if "language" in policy.model_fields_set else self._own_language()

    @property
    def texts(self) -> list[str]:
        return [own.text for own in self.documents.values()]

    @property
    def card(self) -> Card:
        """What the files say now."""
        texts = self.texts
        if not self._parsed or self._parsed[0] != texts:
            log = None if self.log is None else (texts[1], self.log.path)
            self._parsed = texts, parse_card(texts[0], self.main.path, log)
        return self._parsed[1]

    def _own_language(self) -> str:
        parts = [(FIELDS[key], own.line) for key, own in self.card.fields.items()]
        parts += [(SECTIONS[key], own.line) for key, own in self.card.sections.items()]
        turkish = sum(words(names[1])[-1] in words(self.main[line]) for names, line in parts)
        return "tr" if 2 * turkish > len(parts) else "en"

    def value_of(self, key: str, line: int) -> tuple[int, tuple[int, int]]:
        """The line and the span of a field's value. `line` is where the card says that the field is."""
        names = [words(name) for name in FIELDS[key]]
        # A comment of several lines above it, in the same paragraph, puts the field further down.
        labels = ((own, at) for own in range(line, len(self.main) + 1) for at in _labels(visible(self.main[own])))
        line, start = next(((own, at.end()) for own, at in labels if words(at[1]) in names), (line, 0))
        seen = visible(self.main[line])
        end = following.start() if (following := BETWEEN_FIELDS.search(seen, start)) else len(seen)
        found = _VALUE.match(seen, start, end)
        assert found
        if not found[1].strip() and self.card.fields[key].text:  # the value is on a line below
            line = next((own for own in range(line + 1, len(self.main) + 1) if self.main[own].strip()), line)
            found = re.match(r"\s*(?:[-*+] )?(.*?)\s*$", self.main[line])
            assert found
        return line, found.span(1)

    def set_value(self, line: int, span: tuple[int, int], text: str) -> None:
        before = "" if self.main[line][: span[0]].endswith((" ", "\t")) else " "
        after = " " if self.main[line][span[1] :].startswith(("|", "#")) else ""
        self.main.splice(line, span, f"{before}{text}{after}")

    def add_field(self, key: str, value: str) -> None:
        line, fields = field_line(key, value, self.language), self.card.fields
        first_section = min((own.line for own in self.card.sections.values()), default=len(self.main) + 1)
        bullets = {own: at.line for own, at in fields.items() if re.match(r"[-*+] ", self.main[at.line])}
        order = list(FIELDS)
        later = [at for own, at in bullets.items() if at < first_section and order.index(own) > order.index(key)]
        earlier = [at for at in bullets.values() if at < first_section]
        if not earlier:
            self.main.insert_block(self._top(first_section), [line])
            return
        after = min(later) - 1 if later else max(earlier)
        while not later and self.main[after + 1].startswith((" ", "\t")):
            after += 1
        self.main.insert(after, [self.main[earlier[0]][0] + line[1:]])

    def _top(self, first_section: int) -> int:
        """The last line of the front matter and the title."""
        lines, top = [line.rstrip() for line in self.main.lines], 0
        if lines[:1] == ["---"]:
            top = next((n for n, line in enumerate(lines[1:], 2) if line in _FRONT_MATTER_ENDS), 0)
        first = next((n for n in range(top + 1, first_section) if lines[n - 1]), top)
        if first > top and re.fullmatch(r"=+", self.main[first + 1].strip()):
            return first + 1
        return first if self.main[first].startswith("#") else top

    def add_section(self, key: str, body: Sequence[str]) -> None:
        """In its usual place among those that the card has, and at their depth."""
        sections, order = self.card.sections, list(SECTIONS)
        later = [own.line for name, own in sections.items() if order.index(name) > order.index(key)]
        beside = min(later, default=max((own.line for own in sections.values()), default=0))
        depth = re.match(r"#+ ", self.main[beside])
        heading, *rest = section_lines(key, "\n".join(body), self.language)
        lines = [heading.replace("## ", depth[0], 1) if depth else heading, *(rest if body else ())]
        self.main.insert_block(beside - 1 if later else len(self.main), lines)
        if key not in self.card.sections:
            raise self.beyond_repair("What govbot adds to it would not be seen.")

    def beyond_repair(self, why: str) -> CannotRun:
        return CannotRun(
            f"govbot cannot edit {code(self.main.path)}, and changed no file. {why} "
            "Look for a comment or a code block that is never closed, or correct it by hand."
        )

    def end_of(self, key: str) -> int:
        """A section's last line that is not blank."""
        section = self.card.sections[key]
        return next(own for own in range(section.end, 0, -1) if self.main[own].strip())
