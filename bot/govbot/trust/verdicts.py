"""Reads a label whose ratings are verdicts that pick one of two answers (`compares`)."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch
from govbot.row_engine.source import Source
from govbot.trust.classes import ClassNames
from govbot.trust.texts import whole_text
from govbot_rules.analysis.judges import FIRST, NEITHER, SECOND, Sides, Verdicts
from govbot_rules.core.places import MANIFEST_FILE, Place
from govbot_rules.core.text import code, is_private, some

_FEWEST_ANSWERS = 5  # a rarer author may be row content, and is not named


class AnswerLengths:
    """The observer that keeps the length, in characters, of each answer that a label compares."""

    def __init__(self, fields: Iterable[str]) -> None:
        self.columns: dict[str, list[int]] = {field: [] for field in fields}

    def observe(self, batch: Batch) -> None:
        for field, column in self.columns.items():
            column += (len(whole_text(value).strip()) for value in batch.values(field))


def read_verdicts(
    name: str,
    source: Source,
    columns: Mapping[str, Sequence[str]],
    lengths: AnswerLengths,
    classes: ClassNames,
    notes: list[str],
) -> Verdicts:
    """The verdicts of the label `name`. `columns` holds each of its `rating_fields`, as named by `classes`."""
    label, manifest = source.manifest.labels[name], source.path(MANIFEST_FILE)
    key = code(f"labels.{name}.compares")
    answers = [lengths.columns[field] for field in label.compares.values()]
    if empty := [field for field in label.compares.values() if answers[0] and not any(lengths.columns[field])]:
        message = f"{key} names {some(map(code, empty))}, in which no row has an answer."
        raise Unreadable(message, "Name the two fields that hold the answers.", manifest)

    def class_of(text: str) -> str:
        return classes.of([text.strip()], lambda _: Place(manifest))[0]

    first, second = label.compares
    side_of = {class_of(first): FIRST, class_of(second): SECOND, "": None}

    def sides_in(field: str) -> Sides:
        sides = [side_of.get(verdict, NEITHER) for verdict in columns[field]]
        if NEITHER in sides and not any(sides):
            given = some(map(code, dict.fromkeys(filter(None, columns[field]))))
            notes.append(f"{code(field)} gives only {given}, which {key} does not name, so all of them count as ties.")
        return sides

    picked = {rater: sides_in(rater) for rater in label.raters}
    if not any(map(any, picked.values())) and any(NEITHER in sides for sides in picked.values()):
        message = f"{key} has the verdicts {code(first)} and {code(second)}, which no rater gives."
        raise Unreadable(message, "Write its keys as the raters write their verdicts.", manifest)
    written_by_rater = {}
    for rater, model in label.models.items():
        author = class_of(model)
        authors = zip(columns[label.written_by[first]], columns[label.written_by[second]], strict=True)
        written_by_rater[rater] = [(of_first == author) - (of_second == author) for of_first, of_second in authors]
        if not any(written_by_rater[rater]):
            written = Counter(chain(*(columns[field] for field in label.written_by.values())))
            notes.append(_no_own_answers(f"labels.{name}.models.{rater}", model, author in written, written))
    return Verdicts(
        picked=picked,
        swapped={rater: sides_in(field) for rater, field in label.swapped.items()},
        longer=[(of_first > of_second) - (of_first < of_second) for of_first, of_second in zip(*answers, strict=True)],
        written_by_rater=written_by_rater,
    )


def _no_own_answers(key: str, model: str, is_author: bool, written: Counter[str]) -> str:
    """Why a rater's self-preference is unknown. A judge need not be among the authors, so this is no error."""
    if is_author:
        return f"No row sets {code(model)} against another model, so self-preference is unknown."
    authors = [name for name, n in written.most_common() if name and n >= _FEWEST_ANSWERS and not is_private(name)]
    choices = f" ({some(map(code, authors))})" if authors else ""
    return (
        f"{code(key)} is {code(model)}, which wrote no answer, so self-preference is unknown. "
        f"If it is one of the authors{choices}, spell it as the rows do."
    )
