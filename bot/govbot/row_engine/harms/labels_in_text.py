"""Finds the edits that replace a label which is written inside a row's text, as in `so glad;joy` or `Answer: 4`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeVar

from govbot.formats.batches import Edit, RowRef, old_and_new, rebatch, rows_of
from govbot.formats.json_rows import TEXT_FIELD
from govbot.formats.json_skim import bare_values
from govbot.formats.registry import Rank, rank_of
from govbot.formats.values import as_texts
from govbot.row_engine.diff.corrections import is_respelled
from govbot.row_engine.names import is_answer_name
from govbot.row_engine.source import Source
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import LONGEST_NAME, fold, words

T = TypeVar("T")

MOST_CLASSES = 20
_SAMPLE = 1000  # rows
_STRIDE = 50  # rows between those that are sampled from the whole base
_FASTTEXT = re.compile(r"__label__(\S+)")
# A heading, a name in bold on a line of its own, or a name and a colon at the start of a line.
_SECTION = re.compile(
    r"(?m)^(?:(?P<level>#+) +[\d. ]*(?P<heading>.{1,60}?)[ #]*$|[-*_> ]*(?P<name>\w[\w -]{0,30})(?:\*\*$|[*_]*:[*_]*))"
)
_INLINE_ANSWER = re.compile(r"(?i)\b(?=answer:|label:)")
# Where a line may keep its label: after or before a separator, in brackets, or as a leading digit.
_EDGES = tuple(map(re.compile, (r"[,;|@:>\[(] ?([^,;|@:>\[(]{1,32})$", r"^([^,;|:\])]{1,32})[,;|:\])]", r"^(-?\d) ")))

# Where a value stands in a text: "answer", another name, a line's edge, or the number of a cell between tabs.
_Place = str | re.Pattern[str] | int
_ANSWER_PLACE, _LAST_CELL = "answer", -1


def texts_of(refs: Sequence[RowRef], field: str) -> list[str]:
    return [text for batch in rebatch(refs) for text in as_texts(bare_values(batch, field))]


def spread(items: Sequence[T]) -> Sequence[T]:
    """A sample from all over the items, by which most large edits are cleared without a look at each row."""
    return items[:: len(items) // _SAMPLE + 1]


def relabelled_texts(pairs: Sequence[Edit], sample: Sequence[RowRef], base: Source) -> Iterator[int]:
    """The index of an edit for each label that it replaces, and does not just respell, inside the field `text`."""
    probed = spread(pairs)
    if not probed or _has_answer_field(probed[0][0]):
        return
    replaced = list(_replaced_places(probed))
    if not (places := Counter(place for _, place in replaced)):
        return
    known = [*sample, *(old for old, _ in probed)]
    classes = _classes_by_place(known)
    if any(len(classes.get(place, ())) == 1 and n > FEW_ROWS for place, n in places.items()):
        # The rows may be sorted by label.
        batches = base.batches(parsed=False)
        others = [RowRef(batch.file, 0, record) for batch in batches for record in batch.records[::_STRIDE]]
        classes = _classes_by_place([*known, *spread(others)])
    labels = {_ANSWER_PLACE, *(place for place, values in classes.items() if len(values) > 1)}
    if not any(isinstance(place, int) for place in labels):
        labels.add(_LAST_CELL)
    if not labels.isdisjoint(places):
        replaced = replaced if len(probed) == len(pairs) else list(_replaced_places(pairs))
        answers = Counter(index for index, place in replaced if place == _ANSWER_PLACE)
        yield from (answers | Counter({index: 1 for index, place in replaced if place in labels})).elements()


def _has_answer_field(ref: RowRef) -> bool:
    """Whether the row keeps its answer in a field, so that `text` is only its input. Front matter does not count."""
    return rank_of(ref.file.name) is not Rank.PROSE and any(map(is_answer_name, next(rows_of(rebatch([ref])))))


def _replaced_places(pairs: Sequence[Edit]) -> Iterator[tuple[int, _Place]]:
    before, after = (texts_of(refs, TEXT_FIELD) for refs in old_and_new(pairs))
    for index, (old, new) in enumerate(zip(before, after, strict=True)):
        now = _values_in(new)
        has_answer = any(place == _ANSWER_PLACE for place, _ in now)
        for (place, question), value in _values_in(old).items():
            absent = "" if place == _ANSWER_PLACE and not has_answer else value
            if value and (other := now.get((place, question), absent)) != value and not is_respelled(value, other):
                yield index, place


def _classes_by_place(rows: Sequence[RowRef]) -> dict[_Place, set[str]]:
    """The values at each place where nearly every row has one of a few. A single value is only a template."""
    found = defaultdict[_Place, list[str]](list)
    for text in texts_of(rows, TEXT_FIELD):
        for (place, _), value in _values_in(text).items():
            found[place].append(value)
    return {
        place: set(values)
        for place, values in found.items()
        if len(values) >= 0.9 * len(rows) and len(set(values)) <= min(MOST_CLASSES, len(values) // 3)
        if max(map(len, values)) <= LONGEST_NAME
    }


def _values_in(text: str) -> dict[tuple[_Place, str], str]:
    """What may be a label in a text, by its place and, where the text has several answers, by its question."""
    values: list[tuple[_Place, str]] = []
    if "__label__" in text:
        values.append((_ANSWER_PLACE, " ".join(sorted(_FASTTEXT.findall(text)))))
    elif "\n" in text:
        return _sections(text)
    elif "\t" in text:
        values += enumerate(cells := text.split("\t"))
        values += [(_LAST_CELL, cells[-1])] if " " in cells[-2] else []  # else it is a text after its id
    else:
        values += ((edge, match[1]) for edge in _EDGES if (match := edge.search(text)))
        values += (
            (place, value)
            for (place, _), value in _sections(_INLINE_ANSWER.sub("\n", text)).items()
            if place == _ANSWER_PLACE
        )
    return {(place, ""): value.strip() for place, value in values}


def _sections(text: str) -> dict[tuple[_Place, str], str]:
    """What follows each heading, up to the next of its level, and each name, up to the end of its paragraph."""
    starts = list(_SECTION.finditer(text))
    found: dict[tuple[_Place, str], str] = {}
    answers: dict[str, str] = {}  # by the words since the answer before
    question_start = 0
    has_a_and_b = any(start["name"] in ("B", "b") for start in starts)  # then they are speakers or choices
    for number, start in enumerate(starts):
        name, level = fold(start["heading"] or start["name"]), len(start["level"] or "")
        later = (starts[at] for at in range(number + 1, len(starts)))
        end = next((other.start() for other in later if not level or 0 < len(other["level"] or "") <= level), None)
        section = text[start.end() : end].strip()
        value = section if level else section.partition("\n\n")[0]
        if not (is_answer_name(name) or (name == "a" and not level and not has_a_and_b)):
            found[name, ""] = value
        elif start.start() >= question_start:
            answers[" ".join(words(text[question_start : start.start()])) or "?"] = value
            question_start = text.index(value, start.end()) + len(value)
    return found | {(_ANSWER_PLACE, question if len(answers) > 1 else ""): value for question, value in answers.items()}
