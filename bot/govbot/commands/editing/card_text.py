"""Markdown for a new card, and for the fields, sections and table that are added to one."""

import re
from collections.abc import Iterable, Mapping

from govbot_rules.core.text import figure, inert
from govbot_rules.facts.cards import FIELDS, SECTIONS
from govbot_rules.report import Group

_HEADERS = {
    "en": ("Axis", "Group", "Target %", "Rows", "Actual %", "Difference"),
    "tr": ("Eksen", "Grup", "Hedef %", "Adet", "Gerçek %", "Fark"),
}
# Placeholders for what only a person can write, in English and Turkish. `card-complete` warns until each is replaced.
PROMPTS = {
    "purpose": ("<what this dataset measures>", "<bu veri seti neyi ölçer>"),
    "examples": ("<how many rows there are>", "<kaç satır var>"),
    "source": ("<where the rows come from, and their licence>", "<satırların kaynağı ve lisansı>"),
    "use": ("<what it may be used for, and what not>", "<ne için kullanılır, ne için kullanılmaz>"),
    "structure": ("<what each field of a row holds>", "<bir satırın her alanı ne tutar>"),
    "representation": (
        "<set targets in dataset.yml, and govbot fix writes the table here>",
        "<dataset.yml içinde hedefleri belirleyin, govbot fix tabloyu buraya yazar>",
    ),
    "axes": ("<which groups matter, and why>", "<hangi gruplar önemli, neden>"),
    "limitations": ("<whom and what the rows leave out>", "<satırlar kimi ve neyi dışarıda bırakır>"),
    "ethics": ("<consent, personal data and possible harm>", "<rıza, kişisel veri ve olası zarar>"),
}
_MARKUP = re.compile(r"[\\`*\[\]<>|~&]|(?<![^\W_])_|_(?![^\W_])")


def escape_markdown(text: str) -> str:
    """The text, escaped so that Markdown shows it as it is."""
    return _MARKUP.sub(r"\\\g<0>", inert(text))


def _table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _group_row(group: Group, language: str) -> str:
    target = "" if group.target is None else figure(group.target, 4)
    numbers = [
        target,
        str(group.n),
        f"{group.share:.1f}",
        "" if group.deviation is None else f"{round(group.deviation, 1) + 0.0:+.1f}",
    ]
    if language == "tr":
        numbers = [number.replace(".", ",") for number in numbers]
    return _table_row([escape_markdown(group.axis), escape_markdown(group.value), *numbers])


def representation_table(groups: Iterable[Group], language: str) -> list[str]:
    """The table's lines, with a row for each group that has a target. Empty if none has."""
    rows = [_group_row(group, language) for group in groups if group.target is not None]
    return [_table_row(_HEADERS[language]), "|---|---|---:|---:|---:|---:|", *rows] if rows else []


def field_line(key: str, value: str, language: str) -> str:
    return f"* **{FIELDS[key][language == 'tr']}:** {value}"


def section_lines(key: str, body: str, language: str) -> list[str]:
    return [f"## {SECTIONS[key][language == 'tr']}", "", *body.split("\n")]


def new_card(name: str, fields: Mapping[str, str], sections: Mapping[str, str], language: str) -> str:
    """A whole card. `fields` and `sections` hold Markdown, under the keys of FIELDS and SECTIONS."""
    lines = [f"# Dataset Card — {escape_markdown(name)} {fields['version']}", ""]
    lines += [field_line(key, fields[key], language) for key in FIELDS]
    for key in SECTIONS:
        lines += ["", *section_lines(key, sections[key], language)]
    return "\n".join(lines) + "\n"
