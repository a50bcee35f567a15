"""Sets a card's version, date and number of examples, in the card's own spelling."""

import re
from collections.abc import Iterator
from datetime import date

from govbot.commands.editing.card_editor import CardEditor, is_placeholder, visible
from govbot.commands.fix.numbers import whole_like
from govbot_rules.analysis.figures import number_in, whole_number
from govbot_rules.core.dates import last_day
from govbot_rules.core.versions import VERSION, version_in_title
from govbot_rules.facts.cards import StatedVersion

_LINK_ADDRESS = re.compile(r"[*_`]*\]\([^()]*\)")
_SHORT_VERSION = re.compile(r"(?<![\d.])\d{1,9}(\.\d{1,9})?(?![\d.])")


def _search(files: CardEditor, line: int, span: tuple[int, int], *patterns: re.Pattern[str]) -> re.Match[str] | None:
    seen = visible(files.main[line])
    return next(filter(None, (pattern.search(seen, *span) for pattern in patterns)), None)


def _place(files: CardEditor, stated: StatedVersion) -> tuple[int, tuple[int, int]]:
    text = files.main[stated.line]
    if stated.where == "title":
        found = version_in_title(visible(text))
        return stated.line, found.span() if found else (0, 0)
    if stated.where == "front matter":
        found = re.match(r"[^:]*:[ \t]?(.*?)\s*(#|$)", text)
        assert found
        return stated.line, found.span(1)
    return files.value_of("version", stated.line)


def stated_versions(files: CardEditor) -> Iterator[str]:
    """`v2.1` is taken to mean 2.1.0."""
    for stated in files.card.versions:
        if stated.version:
            yield stated.version
        elif short := _search(files, *_place(files, stated), _SHORT_VERSION):
            yield ".".join([*(str(int(own)) for own in short[0].split(".")), "0", "0"][:3])


def set_version(files: CardEditor, version: str) -> None:
    for stated in files.card.versions:
        if stated.version != version:
            line, span = _place(files, stated)
            if found := _search(files, line, span, VERSION, _SHORT_VERSION):
                # A version that is a link is usually in the link's address too.
                if stated.version and (link := _LINK_ADDRESS.match(files.main[line], found.end())):
                    files.main.splice(line, link.span(), link[0].replace(found[0], version))
                files.main.splice(line, found.span(), version)
            elif stated.where != "title":
                files.set_value(line, span, version if stated.where == "front matter" else f"v{version}")
    field = files.card.fields.get("version")
    if field and not field.text:
        files.set_value(*files.value_of("version", field.line), f"v{version}")
    elif not files.card.versions:
        files.add_field("version", f"v{version}")


def day_like(written: str, day: date) -> str:
    return f"{day:%d.%m.%Y}" if re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", written) else str(day)


def set_date(files: CardEditor, day: date) -> None:
    field = files.card.fields.get("date")
    if field is None:
        files.add_field("date", str(day))
        return
    line, span = files.value_of("date", field.line)
    if found := last_day(visible(files.main[line]), *span):
        files.main.splice(line, found.span(), day_like(found[0], day))
    else:
        files.set_value(line, span, str(day))


def set_examples(files: CardEditor, rows: int) -> None:
    field = files.card.fields.get("examples")
    if field is None:
        files.add_field("examples", str(rows))
    elif whole_number(field.text) != rows:
        line, span = files.value_of("examples", field.line)
        if is_placeholder(files.main[line][slice(*span)]):
            files.set_value(line, span, str(rows))
        elif found := number_in(visible(files.main[line]), *span):
            files.main.splice(line, found.span(), whole_like(found, rows))
        else:
            files.set_value(line, (span[0], span[0]), f"{rows}; ")
