"""Sets a card's version, date and number of examples, in the format that the card already uses."""

import re
from collections.abc import Iterator
from datetime import date
from posixpath import basename, dirname

from govbot.cards.versions import badges_in
from govbot.commands.editing.card_editor import CardEditor, is_placeholder, visible
from govbot_rules.analysis.figures import number_in, whole_number
from govbot_rules.core.dates import last_day
from govbot_rules.core.text import words
from govbot_rules.core.versions import DATE_LIKE, SHORT_VERSION, VERSION
from govbot_rules.facts.cards import StatedVersion

_LINK_ADDRESS = re.compile(r"[*_`]*\]\([^()]*\)")
_OTHER_VERSION = re.compile(SHORT_VERSION.pattern + r"(?:[-.]?[QHW]\d+)?")  # `2.1`, or `2026.Q4`
_IMAGE = re.compile(r"\[?!\[[^\[\]]*\]\([^()]*\)(?:\]\([^()]*\))?|<img\b[^<>]*>")


def _locate_version(editor: CardEditor, stated: StatedVersion) -> tuple[int, tuple[int, int]]:
    """The line and columns of a version in the card's title, front matter or `Version` field."""
    text = editor.main[stated.line]
    if stated.where == "title":
        name, title = words(basename(dirname(editor.main.path))), visible(text)
        spans = [match.span() for match in VERSION.finditer(title) if match[0] == stated.version]
        # Another product may be at the same version.
        after_name = [span for span in spans if set(name) & set(words(title[: span[0]]))]
        return stated.line, (after_name or spans or [(0, 0)])[0]
    if stated.where == "front matter":
        found = re.match(r"[^:]*:[ \t]?(.*?)\s*(#|$)", text)
        assert found
        return stated.line, found.span(1)
    return editor.locate_value("version", stated.line)


def stated_versions(editor: CardEditor) -> Iterator[str]:
    """Every version that the card gives itself. `v2.1` is taken to mean 2.1.0."""
    return filter(None, (stated.version or stated.completed for stated in editor.card.versions))


def set_version(editor: CardEditor, version: str) -> None:
    """Sets the version wherever the card states one, and adds the field if it states none."""
    for stated in editor.card.versions:
        if stated.version != version:
            line, span = _locate_version(editor, stated)
            seen = visible(editor.main[line])
            if (
                found := VERSION.search(seen, *span)
                or DATE_LIKE.search(seen, *span)
                or _OTHER_VERSION.search(seen, *span)
            ):
                # A version that is a link is usually in the link's address too.
                if stated.version and (link := _LINK_ADDRESS.match(editor.main[line], found.end())):
                    editor.main.splice(line, link.span(), link[0].replace(found[0], version))
                editor.main.splice(line, found.span(), version)
            elif stated.where != "title":
                editor.set_value(line, span, version if stated.where == "front matter" else f"v{version}")
    field = editor.card.fields.get("version")
    if field and not field.text:
        editor.set_value(*editor.locate_value("version", field.line), f"v{version}")
    elif not editor.card.versions:
        editor.add_field("version", f"v{version}")
    card, name = editor.main, basename(dirname(editor.main.path))
    for copy in editor.card.version_copies:
        if copy.version and copy.version != version:
            if copy.where == "badge":
                card[copy.line] = _with_badges_at(card[copy.line], name, copy.version, version)
            else:
                card[copy.line] = card[copy.line].replace(copy.version, version, 1)


def _with_badges_at(line: str, name: str, old: str, new: str) -> str:
    """The line with the new version in each version badge: in its address, its alternative text and its link."""
    for start, end in reversed([span for version, span in badges_in(line, name) if version == old]):
        in_dashed_path = "shields" in line[:start].rpartition("//")[2] and not line[:start].rstrip("v").endswith("=")
        line = line[:start] + (new.replace("-", "--") if in_dashed_path else new) + line[end:]
    # Alternative texts and links are set apart from the address, where a version runs on into the colour.
    named = re.compile(rf"(?<![\d.]){re.escape(old)}(?![-.]?\w)")
    return _IMAGE.sub(lambda image: named.sub(new, image[0]) if any(badges_in(image[0], name)) else image[0], line)


def format_date_like(written: str, day: date) -> str:
    """The day as `31.12.2026` if the `written` date has that form, else as `2026-12-31`."""
    return f"{day:%d.%m.%Y}" if re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", written) else str(day)


def format_count_like(written: re.Match[str], n: int) -> str:
    """`n` with the thousands separator of `written`, which is a match of WHOLE_NUMBER."""
    return f"{n:,}".replace(",", written[1] or "")


def set_date(editor: CardEditor, day: date) -> None:
    field = editor.card.fields.get("date")
    if field is None:
        editor.add_field("date", str(day))
        return
    line, span = editor.locate_value("date", field.line)
    if found := last_day(visible(editor.main[line]), *span):
        editor.main.splice(line, found.span(), format_date_like(found[0], day))
    else:
        editor.set_value(line, span, str(day))


def set_examples(editor: CardEditor, rows: int) -> None:
    """Sets the number in the `Examples` field, and keeps any words around it."""
    field = editor.card.fields.get("examples")
    if field is None:
        editor.add_field("examples", str(rows))
    elif whole_number(field.text) != rows:
        line, span = editor.locate_value("examples", field.line)
        if is_placeholder(editor.main[line][slice(*span)]):
            editor.set_value(line, span, str(rows))
        elif found := number_in(visible(editor.main[line]), *span):
            editor.main.splice(line, found.span(), format_count_like(found, rows))
        else:
            editor.set_value(line, (span[0], span[0]), f"{rows}; ")
