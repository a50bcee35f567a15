"""Finds the edits that replace a label which is written inside a row's text, or that write a row's label into it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from govbot.formats.batches import RowRef, rebatch
from govbot.formats.json_rows import TEXT_FIELD
from govbot.formats.json_skim import bare_values
from govbot.formats.values import as_texts
from govbot.row_engine.diff.corrections import is_misspelt, is_respelled
from govbot.row_engine.names import is_answer_name
from govbot.row_engine.source import Source
from govbot_rules.core.bump_table import most_label_changes
from govbot_rules.core.text import LONGEST_NAME, fold, words

T = TypeVar("T")
Edit = tuple[RowRef, RowRef]

MOST_CLASSES = 20
_SAMPLE = 1000  # rows
_STRIDE = 50
_FASTTEXT = re.compile(r"__label__(\S+)")
# A heading, a name in bold on a line of its own, or a name and a colon at the start of a line.
_SECTION = re.compile(
    r"(?m)^(?:(?P<level>#+) +[\d. ]*(?P<heading>.{1,60}?)[ #]*$|[-*_> ]*(?P<name>\w[\w -]{0,30})(?:\*\*$|[*_]*:[*_]*))"
)
_INLINE_ANSWER = re.compile(r"(?i)\b(?=answer:|label:)")
# Where a line may keep its label: after or before a separator, in brackets, or as a leading digit.
_EDGES = tuple(map(re.compile, (r"[,;|@:>\[(] ?([^,;|@:>\[(]{1,32})$", r"^([^,;|:\])]{1,32})[,;|:\])]", r"^(-?\d) ")))
_CHOICES = "choices", "options", "choices.text"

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
    replaced = list(_replaced_places(probed))
    if not (places := Counter(place for _, place in replaced)):
        return
    known = [*sample, *(old for old, _ in probed)]
    classes = _classes_by_place(known)
    if any(len(classes.get(place, ())) == 1 and n > most_label_changes(0) for place, n in places.items()):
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


def _replaced_places(pairs: Sequence[Edit]) -> Iterator[tuple[int, _Place]]:
    before, after = (texts_of([pair[side] for pair in pairs], TEXT_FIELD) for side in (0, 1))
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
    for number, start in enumerate(starts):
        name, level = fold(start["heading"] or start["name"]), len(start["level"] or "")
        later = (starts[at] for at in range(number + 1, len(starts)))
        end = next((other.start() for other in later if not level or 0 < len(other["level"] or "") <= level), None)
        section = text[start.end() : end].strip()
        value = section if level else section.partition("\n\n")[0]
        if not (is_answer_name(name) or (name == "a" and not level)):
            found[name, ""] = value
        elif start.start() >= question_start:
            answers[" ".join(words(text[question_start : start.start()])) or "?"] = value
            question_start = text.index(value, start.end()) + len(value)
    return found | {(_ANSWER_PLACE, question if len(answers) > 1 else ""): value for question, value in answers.items()}


def revealed_answers(
    pairs: Sequence[Edit], texts: Collection[str], labels: Collection[str], sample: Sequence[RowRef]
) -> tuple[str, int]:
    """The label whose value most of these edits write into their own row's `texts`, and the number of those edits.

    Edits that put other rows' values in as often, as "Answer yes or no" does, give nothing away.
    """
    edited = [new for _, new in pairs]
    sides = ([texts_of(refs, field) for field in texts] for refs in ([old for old, _ in pairs], edited))
    before, after = ([" ".join(values) for values in zip(*side, strict=True)] for side in sides)
    gained = {i: _gained(old, new) for i, (old, new) in enumerate(zip(before, after, strict=True)) if _grew(old, new)}
    grown, best = [edited[index] for index in gained], ("", 0)
    choices = _choices(grown)
    for label in labels if gained else ():
        values = texts_of(grown, label)
        classes = {*values, *texts_of(sample, label)}
        others = [_word_counts(value) for value in classes] if len(classes) <= MOST_CLASSES else []
        hits = misses = 0
        for (index, new_words), value, options in zip(gained.items(), values, choices, strict=True):
            spellings = [_word_counts(text) for text in (options.get(fold(value), ""), value)]
            answer = next((found for found in spellings if _is_among(found, new_words)), None)
            if answer and not _corrects_a_typo(answer, before[index], after[index]):
                hits += 1
                new_words = new_words - answer
            wrong = (*others, *map(_word_counts, options.values()))
            misses += any(_is_among(other, new_words) and other not in spellings for other in wrong)
        if hits > max(misses, best[1]):
            best = label, hits
    return best


def _choices(refs: Sequence[RowRef]) -> list[dict[str, str]]:
    """Each row's choices, by the letter and by the index with which an answer may name them."""
    found = []
    for batch in rebatch(refs):
        in_columns = zip(*map(batch.values, "abcd"), strict=True)
        for *lists, columns in zip(*map(batch.values, _CHOICES), in_columns, strict=True):
            options = enumerate(as_texts(next((value for value in lists if isinstance(value, list)), columns)))
            found.append({key: text for n, text in options if text for key in (str(n), chr(ord("a") + n))})
    return found


def _grew(old: str, new: str) -> bool:
    """Whether a text may have gained a word. This spares most corrections a closer look."""
    return len(new) > len(old) + 1 or new.count(" ") > old.count(" ") or new.count("_") < old.count("_")


@lru_cache(maxsize=1024)
def _word_counts(text: str) -> Counter[str]:
    return Counter(words(text))


def _is_among(wanted: Counter[str], found: Counter[str]) -> bool:
    return bool(wanted) and wanted.keys() <= found.keys() and wanted <= found


def _gained(old: str, new: str) -> Counter[str]:
    """The words that an edit puts in. A change of spacing puts in none."""
    was, now = words(old), words(new)
    return Counter() if "".join(was) == "".join(now) else Counter(now) - Counter(was)


def _corrects_a_typo(answer: Counter[str], old: str, new: str) -> bool:
    """Whether one of the answer's words is new only because a misspelling of it gave way."""
    lost = _gained(new, old)
    return len(lost) * len(answer) <= _SAMPLE and any(is_misspelt(typo, word) for typo in lost for word in answer)
