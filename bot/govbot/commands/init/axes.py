"""Guesses which fields are free text, which name media files, and which are axes that divide the rows into groups."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, product
from typing import Any

from govbot.commands.init.survey import Column, Survey
from govbot.row_engine.harms.labels_in_text import MOST_CLASSES
from govbot.row_engine.media import MediaFiles, media_fields
from govbot.row_engine.names import is_answer_name
from govbot.row_engine.source import Source
from govbot.row_engine.tags import TAGS_FIELD, TagReader
from govbot_rules.analysis.cells import cell_sizes
from govbot_rules.analysis.figures import DECIMAL
from govbot_rules.config.manifest import Axis
from govbot_rules.config.policy import Pairwise
from govbot_rules.config.settings import InvalidKey
from govbot_rules.core.text import LONGEST_NAME, fold, is_private
from govbot_rules.facts.cards import Card
from govbot_rules.facts.dataset import AxisFacts, Profile

_TEXT_WORDS = {"text", "prompt", "question", "input", "query", "transcript", "sentence", "utterance", "soru", "metin"}
_NOT_AXES = re.compile(
    r"ans|(choice|option|annotat|rater|worker|writer|author|creator|contributor|split).*|by|name|email|date|id|idx|files?"
)
_METADATA_WORDS = re.compile(r"(annotat|rater|worker|licen[cs]e).*|source|url|uuid|hash")
_NUMBER = re.compile(r"[-+]?(\d*[.,])?\d+(e[-+]?\d+)?")
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "missing", "unknown", "?", "-", "."}  # in place of a number
_MEASURES = {
    *("mm", "cm", "km", "g", "mg", "kg", "ml", "ms", "seconds", "mass", "height", "width", "latency", "price"),
    *("points", "marks", "weight", "timeout"),  # settings of the scoring or the run
}
_REMARK = re.compile(r"(note|comment|remark|hint|todo)s?")
_ADDRESS = re.compile(r"(\w+:/|\.{0,2})/\S+")
_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?([t ][\d:.+z-]+)?|\d\d?[-/.]\d\d?[-/.]\d{4}")
_FULL_BY_DESIGN = 20  # rows; in fewer, an optional field may well have a value in each
_FEWEST_ROWS = 3  # fewer do not show even that every row must have an input
_MAX_AXES = 8
_MAX_GROUPS, _MAX_NUMERIC_GROUPS, _MAX_PAIRWISE_GROUPS = 100, 12, 12
_MIN_ROWS_PER_GROUP = 3


def text_fields(survey: Survey, taken: Collection[str]) -> Iterator[str]:
    """The fields that hold prose, other than those `taken` as the id or an axis."""
    for name, column in survey.columns.items():
        has_text_name = bool(_TEXT_WORDS.intersection(column.name_words))
        is_prose = column.mean_words >= (1 if has_text_name else 4) and not column.kinds & {"number", "boolean"}
        is_metadata = any(map(_METADATA_WORDS.fullmatch, column.name_words)) or (
            "." in name and 2 * column.filled < survey.rows
        )
        if is_prose and not is_metadata and name not in taken and not is_tags_field(name):
            yield name


def required_fields(survey: Survey, text: Sequence[str]) -> list[str]:
    """Those of the `text` fields that the rows show to be needed. A name such as `prompt` is evidence too."""
    full = [survey.columns[name] for name in text if survey.columns[name].filled == survey.rows >= _FEWEST_ROWS]
    named = [column for column in full if _TEXT_WORDS.intersection(column.name_words) or is_answer_name(column.name)]
    others = [column for column in full if column not in named and not _is_detail(column)]
    if survey.rows < _FULL_BY_DESIGN:
        others = [] if named else others[:1]
    return [column.name for column in full if column in named or column in others]


def _is_detail(column: Column) -> bool:
    """Whether a field holds remarks, addresses, paths or a few wordy categories.

    These have as many words as prose has, but a new row may well lack them.
    """
    if any(map(_REMARK.fullmatch, column.name_words[-1:])):
        return True
    few = min(MOST_CLASSES, column.filled // _MIN_ROWS_PER_GROUP)
    if column.values and len(column.values) <= few and max(map(len, column.values)) <= LONGEST_NAME:
        return True
    addresses = sum(isinstance(value, str) and "/" in value and " " not in value for value in column.sample)
    return 2 * addresses > len(column.sample)


def propose_media(source: Source, survey: Survey) -> list[str]:
    """The fields that name the dataset's own files, unless the default for `media` has them all."""
    if not source.layout.assets:
        return []
    path, files = source.path(source.layout.rows[0]), MediaFiles(source, None)
    named = [name for name, column in survey.columns.items() if files.are_assets(column.sample, path)]
    by_default = {field for name in source.layout.rows for field in media_fields(None, name) if field in survey.columns}
    return [] if by_default.issuperset(named) else sorted({*named, *by_default})


def is_tags_field(name: str) -> bool:
    return fold(name.partition(".")[0]) == TAGS_FIELD


def axes_in_tags(profile: Profile) -> dict[str, dict[str, Any]]:
    """A manifest's `axes` for those found in `slice_tags`. `profile` must be counted with no axes declared."""
    axes: dict[str, dict[str, Any]] = {}
    for name, axis in profile.axes.items():
        several = profile.faults.get(("two-values", name, ""))
        rows = several.rows if several else 0
        if not name.startswith("("):  # a name in brackets stands for one that may be personal data
            keys = _flags(multi=20 * rows >= profile.rows, optional=axis.valued + rows < profile.rows)
            axes[name] = (keys or {"optional": False}) | ({"pairwise": False} if axis.stray else {})
    return axes


def _flags(**flags: bool) -> dict[str, bool]:
    return {key: True for key, is_set in flags.items() if is_set}


def axes_in_fields(survey: Survey, taken: Collection[str]) -> dict[str, dict[str, Any]]:
    """A manifest's `axes` for the fields, other than those `taken`, that have a few short, repeated values."""
    candidates = []
    for name, column in survey.columns.items():
        if name in taken or is_tags_field(name) or _is_lettered(name, survey) or 2 * column.filled < survey.rows:
            continue
        groups, multi = _groups(column)
        known = groups - _MISSING
        numeric = bool(known) and all(map(_NUMBER.fullmatch, known))
        max_groups = min(_MAX_NUMERIC_GROUPS if numeric else _MAX_GROUPS, column.filled // _MIN_ROWS_PER_GROUP)
        wordy = sum(len(group.split()) for group in groups) > 4 * len(groups)
        named_otherwise = any(_NOT_AXES.fullmatch(word) or word in _TEXT_WORDS for word in column.name_words[-1:])
        measured = numeric and (not all(map(str.isdigit, known)) or not _MEASURES.isdisjoint(column.name_words[-1:]))
        if 2 <= len(groups) <= max_groups and not (wordy or measured or named_otherwise or _is_numbered(column)):
            may_be_chance = survey.rows < _FULL_BY_DESIGN and not is_answer_name(name)
            optional = may_be_chance or column.filled < survey.rows or (multi and "[]" in (column.values or ()))
            candidates.append((numeric, name, _flags(multi=multi, optional=optional)))
    # Named groups come before numbers, and top-level fields before nested ones.
    chosen = sorted(candidates, key=lambda candidate: (candidate[0], "." in candidate[1]))[:_MAX_AXES]
    leaves = [fold(name.rpartition(".")[2]) for _, name, _ in chosen]
    axes: dict[str, dict[str, Any]] = {}
    for _, name, keys in chosen:
        leaf = name.rpartition(".")[2]
        short = leaf != name and leaves.count(fold(leaf)) == 1 and fold(leaf) not in map(fold, survey.columns)
        if fold(name) not in map(fold, axes):
            axes[leaf if short else name] = {"field": name, **keys}
    return axes


def _is_lettered(name: str, survey: Survey) -> bool:
    """Whether the field is one of a series of choices, such as `A`, `B` and `C`, or `options.a` and `options.b`."""
    stem, letter = name[:-1], name[-1:]
    series = {stem + first for first in ("AB" if letter.isupper() else "ab")}
    return letter.lower() in "abcdefghij" and not stem[-1:].isalnum() and series <= survey.columns.keys()


def _is_numbered(column: Column) -> bool:
    """Whether the field is one of a series, such as `ans0` or `rater_2`."""
    return any(map(_NOT_AXES.fullmatch, column.name_words[:1])) and column.name_words[-1].isdigit()


def _groups(column: Column) -> tuple[set[str], bool]:
    """The column's groups, and whether a row can have several. None of personal or structured values, URLs or dates."""
    whole = set(map(fold, column.values or ()))
    reader = TagReader({"axis": Axis.parse({"multi": True})})
    split = {fold(group) for value in column.values or () for _, group in reader.of_axis("axis", value)}
    multi = "list" in column.kinds or len(split) < len(whole) or all(value.startswith("[") for value in whole)
    groups = split if multi else whole
    unfit = any(is_private(group) or group.startswith(("[", "{")) for group in groups)
    unfit |= any(all(map(form.fullmatch, whole)) for form in (_ADDRESS, _DATE))
    return set() if unfit else groups, multi


def targets_in_card(card: Card | None, axis: AxisFacts) -> dict[str, Any]:
    """The axis's `targets`, and its `title` if that differs, taken from the card's table. Empty if it has none."""
    stated: dict[str, dict[str, float]] = defaultdict(dict)
    name = ""
    for row in card.table if card else ():
        name = row.cells[0] or name
        if row.cells[1] and (found := DECIMAL.search(row.cells[2])):
            stated[name][row.cells[1]] = float(f"{found['whole']}.{found['decimals'] or 0}")
    fitting = [name for name, targets in stated.items() if set(map(fold, targets)).issuperset(map(fold, axis.counts))]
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
    """The axes, with `pairwise` set to skip cells that could never be filled.

    Those are the cells of an axis with many groups, of two axes of which one subdivides the other, and of a guessed
    axis that the rows are too few to cross. An axis that has targets, or comes from `slice_tags`, is no guess.
    """
    axes = {name: dict(keys) for name, keys in axes.items()}
    for name, keys in axes.items():
        if len(profile.axes[name].counts) > _MAX_PAIRWISE_GROUPS and len(axes) > 1:
            keys["pairwise"] = False
    crossed = [profile.axes[name] for name, keys in axes.items() if "pairwise" not in keys]
    for first, second in combinations(crossed, 2):
        is_guess = any("field" in axes[axis.name] and "targets" not in axes[axis.name] for axis in (first, second))
        if _refines(first, second, profile) or (is_guess and _too_few_to_cross(first, second, profile.rows)):
            axes[second.name].setdefault("pairwise", {"except": []})["except"].append(first.name)
    return axes


def _too_few_to_cross(first: AxisFacts, second: AxisFacts, rows: int) -> bool:
    """Whether half of the cells would be thin even if each group were spread evenly over the other axis."""
    sizes, least = list(product(first.counts.values(), second.counts.values())), Pairwise.parse({}).min
    return 2 * sum(ours * theirs < least * rows for ours, theirs in sizes) >= len(sizes)


def _refines(first: AxisFacts, second: AxisFacts, profile: Profile) -> bool:
    """Whether one axis subdivides the other, as city does country.

    Two axes with equally many groups do not count: that may be a flaw in the data, which the cells should show.
    """
    fewer, more = sorted(len(axis.counts) for axis in (first, second))
    return 1 < fewer < more and len(cell_sizes((first, second), profile.sizes)) == more
