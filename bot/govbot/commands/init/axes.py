"""Which fields are free text, and which divide the rows into groups."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import Any

from govbot.commands.init.survey import Column, Survey
from govbot.formats.values import as_text
from govbot.rows.tags import TAGS_FIELD, TagReader
from govbot_rules.analysis.cells import cell_sizes
from govbot_rules.analysis.figures import DECIMAL
from govbot_rules.config.manifest import Axis
from govbot_rules.config.settings import InvalidKey
from govbot_rules.core.text import fold, is_private
from govbot_rules.facts.cards import Card
from govbot_rules.facts.dataset import AxisFacts, Profile

_TEXT_WORDS = {"text", "prompt", "question", "input", "query", "transcript", "sentence", "utterance", "soru", "metin"}
_NOT_AXES = re.compile(r"ans|(choice|option|annotat|rater|worker|writer|author|split).*|name|email|date|id|idx")
_ABOUT_THE_ROW = re.compile(r"(annotat|rater|worker|licen[cs]e).*|source|url|uuid|hash")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_MOST_AXES = 8
_MOST_GROUPS, _MOST_NUMBERS, _MOST_CROSSED = 100, 12, 12
_ROWS_A_GROUP = 3


def text_fields(survey: Survey, taken: Collection[str]) -> Iterator[str]:
    for name, column in survey.columns.items():
        named = bool(_TEXT_WORDS.intersection(column.name_words))
        is_prose = column.words >= (1 if named else 4) and not column.kinds & {"number", "boolean"}
        is_aside = any(map(_ABOUT_THE_ROW.fullmatch, column.name_words)) or (
            "." in name and 2 * column.valued < survey.rows
        )
        if is_prose and not is_aside and name not in taken and not is_tags(name):
            yield name


def is_tags(name: str) -> bool:
    return fold(name.partition(".")[0]) == TAGS_FIELD


def axes_in_tags(profile: Profile) -> dict[str, dict[str, Any]]:
    """`profile` was counted with no axes declared."""
    axes: dict[str, dict[str, Any]] = {}
    for name, axis in profile.axes.items():
        several = profile.faults.get(("two-values", name, ""))
        rows = several.rows if several else 0
        if not name.startswith("("):  # a name that is not shown
            keys = {"multi": 20 * rows >= profile.rows, "optional": axis.valued + rows < profile.rows}
            axes[name] = ({key: True for key in keys if keys[key]} or {"optional": False}) | (
                {"pairwise": False} if axis.stray else {}
            )
    return axes


def axes_in_fields(survey: Survey, taken: Collection[str]) -> dict[str, dict[str, Any]]:
    found = []
    for name, column in survey.columns.items():
        if name in taken or is_tags(name) or 2 * column.valued < survey.rows:
            continue
        groups, multi = _groups(column)
        numeric = all(map(_NUMBER.fullmatch, groups))
        most = min(_MOST_NUMBERS if numeric else _MOST_GROUPS, column.valued // _ROWS_A_GROUP)
        wordy = sum(len(group.split()) for group in groups) > 4 * len(groups)
        named_otherwise = any(_NOT_AXES.fullmatch(word) or word in _TEXT_WORDS for word in column.name_words[-1:])
        fractions = numeric and not all(map(str.isdigit, groups))
        if 2 <= len(groups) <= most and not (wordy or fractions or named_otherwise or _is_numbered(column)):
            optional = column.valued < survey.rows or (multi and "[]" in (column.values or ()))
            found.append((numeric, name, {key: True for key, on in [("multi", multi), ("optional", optional)] if on}))
    chosen = sorted(found, key=lambda own: (own[0], "." in own[1]))[:_MOST_AXES]
    leaves = [fold(name.rpartition(".")[2]) for _, name, _ in chosen]
    axes: dict[str, dict[str, Any]] = {}
    for _, name, keys in chosen:
        leaf = name.rpartition(".")[2]
        short = leaf != name and leaves.count(fold(leaf)) == 1 and fold(leaf) not in map(fold, survey.columns)
        if fold(name) not in map(fold, axes):
            axes[leaf if short else name] = {"field": name, **keys}
    return axes


def _is_numbered(column: Column) -> bool:
    """Such as `ans0` or `rater_2`."""
    return any(map(_NOT_AXES.fullmatch, column.name_words[:1])) and column.name_words[-1].isdigit()


def _groups(column: Column) -> tuple[set[str], bool]:
    """None if any value may be personal or is no name; and whether a row can have several."""
    whole = set(map(fold, column.values or ()))
    reader = TagReader({"axis": Axis.parse({"multi": True})})
    split = {fold(group) for value in column.values or () for _, group in reader.of_axis("axis", value)}
    multi = "list" in column.kinds or len(split) < len(whole) or all(own.startswith("[") for own in whole)
    groups = split if multi else whole
    unfit = any(is_private(group) or group.startswith(("[", "{")) for group in map(as_text, groups))
    return set() if unfit else groups, multi


def targets_in_card(card: Card | None, axis: AxisFacts) -> dict[str, Any]:
    """Those that the card's table already states for these groups, under the axis's name or some title."""
    stated: dict[str, dict[str, float]] = defaultdict(dict)
    name = ""
    for row in card.table if card else ():
        name = row.cells[0] or name
        if row.cells[1] and (found := DECIMAL.search(row.cells[2])):
            stated[name][row.cells[1]] = float(f"{found['whole']}.{found['decimals'] or 0}")
    fitting = [name for name, own in stated.items() if set(map(fold, own)).issuperset(map(fold, axis.counts))]
    fitting = [name for name in fitting if fold(name) == fold(axis.name)] or fitting
    if len(fitting) != 1 or not axis.counts:
        return {}
    keys = {"title": fitting[0]} if fold(fitting[0]) != fold(axis.name) else {}
    try:
        Axis.parse({"targets": stated[fitting[0]], "multi": axis.multi})
    except InvalidKey:
        return {}
    return {**keys, "targets": stated[fitting[0]]}


def without_impossible_cells(axes: dict[str, dict[str, Any]], profile: Profile) -> dict[str, dict[str, Any]]:
    """Takes out of the cells an axis of many groups, and a pair of which one only refines the other."""
    axes = {name: dict(keys) for name, keys in axes.items()}
    for name, keys in axes.items():
        if len(profile.axes[name].counts) > _MOST_CROSSED and len(axes) > 1:
            keys["pairwise"] = False
    crossed = [profile.axes[name] for name, keys in axes.items() if "pairwise" not in keys]
    for first, second in combinations(crossed, 2):
        if _refines(first, second, profile):
            axes[second.name].setdefault("pairwise", {"except": []})["except"].append(first.name)
    return axes


def _refines(first: AxisFacts, second: AxisFacts, profile: Profile) -> bool:
    """With as many groups on both, it may as well be a flaw in the data, which the cells should show."""
    fewer, more = sorted(len(axis.counts) for axis in (first, second))
    return 1 < fewer < more and len(cell_sizes((first, second), profile.sizes)) == more
