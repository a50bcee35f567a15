"""Decides which fields are labels, and which edits replace a label or a group."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from govbot.formats.batches import Batch, Edit, RowRef, edited_rows, old_and_new, rebatch, rows_of
from govbot.formats.json_rows import TEXT_FIELD
from govbot.formats.json_skim import bare_ids, bare_values, skim
from govbot.formats.values import (
    Row,
    as_text,
    as_texts,
    has_value,
    id_text,
    may_show_ids,
    shown_id,
)
from govbot.row_engine.diff.corrections import is_respelled
from govbot.row_engine.diff.part_diff import RowChanges
from govbot.row_engine.diff.schema import EACH, HIDDEN_FIELD, FieldPath, dotted, outermost, values_at
from govbot.row_engine.harms.answer_keys import rekeyed
from govbot.row_engine.harms.labels_in_text import MOST_CLASSES, relabelled_texts
from govbot.row_engine.harms.references import follows_its_text
from govbot.row_engine.harms.regrouping import Regrouping, Replacement
from govbot.row_engine.names import ASSERTIONS, is_answer_name, is_remark_name
from govbot.row_engine.source import Source
from govbot_rules.core.bump_table import FEW_ROWS, most_label_changes
from govbot_rules.core.text import LONGEST_NAME, field_key, fold, is_private, words
from govbot_rules.facts.dataset import LabelChange, PartDiff

_QUICK_TO_READ = 10_000  # rows
_LARGEST_VOCABULARY = 2000  # values
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\d_]\d*$(?<!Z)")  # which a number, a date or a time lacks
_CLASS_NAME = re.compile(r"(?i)intent|class|categor|topic|label")
_PROSE, _SENTENCE = re.compile(r"(?<!\S)[^\W\d_]{2,}(?!\w)"), 3  # words
_UNNAMED = re.compile(r"column_\d+")
_DECIMAL = re.compile(r"-?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?")
_SIGN = re.compile(r"[*()]|\s-\s|(?<=\d)!")
_SPACED_OPERATOR = re.compile(r" ?([-+*/=\xd7÷]) ?")
_WORKING = re.compile(r"\d+(?:[.,]\d+)*|[-+*/=\xd7÷^%()]")  # of a sum


def edited_labels(
    base: Source,
    parts: Sequence[tuple[PartDiff, RowChanges]],
    declared: Collection[str],
    sample: list[RowRef],
    group_fields: Collection[str],
) -> list[str]:
    """The edited fields that are labels: declared as such, named like an answer, or holding a few short values.

    The `group_fields` are left out, since `Regrouping` follows their edits.

    Whether a field has few values is judged by the edited rows and the `sample` of unchanged ones. The whole base is
    read too if it is small, or if the edits are enough to raise the bump.
    """
    paths = {path for _, rows in parts for path in rows.edited_paths}
    edited = {field_key(path[0]): path[0] for path in sorted(paths)}
    declared = [name for name in declared if {field_key(name), field_key(name.partition(".")[0])} & edited.keys()]
    known = sample + [old for _, rows in parts for old, _ in rows.modified]
    # In a suite of tests, `result` is what is expected. Beside an answer, it is what some run gave.
    if results := [name for key, name in edited.items() if key in ("result", "results")]:
        fields = (name for batch in rebatch(known[:_QUICK_TO_READ]) for name in batch.table.fields)
        declared += () if any(map(is_answer_name, fields)) else results
    named = [name for name in named_labels(declared, paths) if field_key(name) not in group_fields]
    settled = {*map(field_key, named), *group_fields}
    categorical = with_few_values([name for key, name in edited.items() if key not in settled], rebatch(known))
    sizes = [(diff.modified, diff.base) for diff, _ in parts]
    all_edits, all_rows = sum(edits for edits, _ in sizes), sum(rows for _, rows in sizes)
    may_raise_bump = any(edits > most_label_changes(rows) for edits, rows in (*sizes, (all_edits, all_rows)))
    if all_rows <= _QUICK_TO_READ or may_raise_bump:
        categorical = with_few_values(categorical, base.batches(parsed=False) if categorical else ())
    return named + categorical


def edited_vocabularies(
    base: Source, parts: Sequence[PartDiff], settled: Collection[str]
) -> dict[str, Collection[str]]:
    """The classes of each much edited field that has too many to be `settled` as a label, yet repeats them.

    Numbers and dates repeat too, so they are classes only under a name such as `intent`.
    """
    edits = sum((Counter(part.fields_modified) for part in parts), Counter[str]())
    fields = [name for name, n in edits.items() if n > FEW_ROWS and field_key(name) not in map(field_key, settled)]
    return {
        name: values.keys()
        for name, values in _short_values(fields, base.batches(parsed=False), _LARGEST_VOCABULARY).items()
        if 2 * len(values) <= values.total()
        if _CLASS_NAME.search(name) or 2 * sum(bool(_WORD.search(value)) for value in values) > len(values)
    }


def with_label_changes(
    diff: PartDiff,
    rows: RowChanges,
    labels: Sequence[str],
    vocabularies: Mapping[str, Collection[str]],
    regrouping: Regrouping,
    base: Source,
    sample: Sequence[RowRef],
) -> PartDiff:
    """The part's diff, with the edits that replace one of these labels, a group, or a label inside a line or a body.

    In a field with one of the `vocabularies`, only another of its classes replaces a class: a new value may correct it.
    """
    regrouped = regrouping.follow(rows.modified, diff.fields_modified)
    replacements = [*_replaced_labels(rows.modified, labels), *regrouped]
    replacements += (
        (index, name, old, new)
        for index, name, old, new in _replaced_labels(rows.modified, list(vocabularies))
        if old and new and new in vocabularies[name] and not _is_class_respelled(old, new)
    )
    replacements += (
        (index, name, None, None)
        for index, name, old, new in _replaced_labels(rows.modified, _unnamed_answers(rows, sample, labels))
        if not is_respelled(old or "", new or "")
    )
    for name in rows.edited.intersection(ASSERTIONS).difference(labels):
        replacements += _replaced_assertions(rows.modified, name, sample)
    replacements = _with_nested_edits(replacements, rows, [*labels, *ASSERTIONS])
    has_text = TEXT_FIELD in rows.edited and TEXT_FIELD not in labels
    inside = Counter(relabelled_texts(rows.modified, sample, base) if has_text else ())
    replacements += ((index, TEXT_FIELD, None, None) for index in inside)
    edited, axes = [new for _, new in rows.modified], {axis for _, axis, _, _ in regrouped}
    return replace(
        diff,
        relabelled=len({index for index, _, _, _ in replacements}) + inside.total() - len(inside),
        label_changes=_label_changes(replacements, edited, rows.id, axes),
    )


def _with_nested_edits(found: list[Replacement], rows: RowChanges, settled: Collection[str]) -> list[Replacement]:
    """The replacements, less offsets that follow their text, and with those of answer keys in lists and mappings."""
    first = list(edited_rows(rows.modified[:FEW_ROWS]))
    nested = [name for name in sorted(rows.edited) if any(isinstance(old.get(name), dict | list) for old, _ in first)]
    if not nested:
        return found
    pairs = list(edited_rows(rows.modified[:_QUICK_TO_READ]))
    found = [
        (index, name, old, new)
        for index, name, old, new in found
        if not (name in nested and index < len(pairs) and follows_its_text(*pairs[index], name))
    ]
    counted = {(index, name) for index, name, _, _ in found}
    keys = ((index, name) for name in nested if name not in settled for index in rekeyed(pairs, name))
    return found + [(index, name, None, None) for index, name in keys if (index, name) not in counted]


def _unnamed_answers(rows: RowChanges, sample: Sequence[RowRef], settled: Collection[str]) -> list[str]:
    """The last of columns that have no names, if it follows a sentence, as an answer does its question.

    If another column holds classes, those may be the answers, as in `entailment`, a premise and a hypothesis.
    """
    if not any(map(_UNNAMED.fullmatch, rows.edited)):
        return []
    batches = list(rebatch([*sample, *(old for old, _ in rows.modified[:_QUICK_TO_READ])]))
    names = set[str]().union(*(batch.table.fields for batch in batches))
    columns = {name: [text for batch in batches for text in as_texts(batch.values(name))] for name in names}

    def are_most(name: str, test: Callable[[str], bool]) -> bool:
        return 2 * sum(map(test, columns[name])) > len(columns[name])

    filled = sorted((name for name in names if are_most(name, bool)), key=lambda name: (len(name), name))
    earlier, last = filled[:-1], filled[-1:]
    has_question = any(are_most(name, lambda text: len(words(text)) >= _SENTENCE) for name in earlier)
    classes = _short_values(earlier, batches, MOST_CLASSES).values()
    if not (has_question and all(map(_UNNAMED.fullmatch, names))) or any(2 < 2 * len(n) <= n.total() for n in classes):
        return []
    return [name for name in last if name in rows.edited and name not in settled]


def named_labels(declared: Iterable[str], paths: Iterable[FieldPath]) -> list[str]:
    """The declared labels, and those of the fields at `paths` that are named like an answer."""
    answers = {path for path in paths if is_answer_name(path[-1])}
    return list({field_key(name): name for name in (*declared, *map(dotted, outermost(answers)))}.values())


def leaves(value: Any) -> dict[FieldPath, str]:
    """Every text, number and boolean inside a value, as text, by a path in which a list's items are numbered."""
    found, pending = {}, [(FieldPath(), value)]
    for path, item in pending:
        if isinstance(item, dict | list):
            inner = item.items() if isinstance(item, dict) else enumerate(item)
            pending += (((*path, str(step)), value) for step, value in inner)
        elif text := as_text(item):
            found[path] = text
    return found


def with_few_values(fields: Collection[str], batches: Iterable[Batch]) -> list[str]:
    """Those of the fields that hold at most 20 short values."""
    return list(_short_values(fields, batches, MOST_CLASSES))


def _short_values(fields: Collection[str], batches: Iterable[Batch], most: int) -> dict[str, Counter[str]]:
    """The rows with each value, for the fields that hold at `most` so many short ones. Reading stops with the last."""
    values = {name: Counter[str]() for name in fields}
    for batch in map(skim, batches) if values else ():
        for name, seen in list(values.items()):
            seen.update(filter(None, as_texts(batch.values(name))))
            if len(seen) > most or max(map(len, seen), default=0) > LONGEST_NAME:
                del values[name]
        if not values:
            break
    return values


def _replaced_labels(pairs: Sequence[Edit], labels: Sequence[str]) -> Iterator[Replacement]:
    before, after = (_values(refs, labels) for refs in old_and_new(pairs))
    is_quick = len(pairs) <= _QUICK_TO_READ
    for index, (olds, news) in enumerate(zip(before, after, strict=True)):
        for name, old, new in zip(labels, olds, news, strict=True):
            is_text = type(old) is type(new) is str
            if (_is_text_replaced if is_text else _is_replaced)(old, new) and not (
                is_text and is_quick and _is_proofread(old, new)
            ):
                yield index, name, as_text(old), as_text(new)


def _replaced_assertions(pairs: Sequence[Edit], name: str, sample: Sequence[RowRef]) -> Iterator[Replacement]:
    """The edits that replace a value which assertions repeat, such as a `type`. A long one may be reworded.

    The assertions that both versions have are set aside first, so that adding or sorting them replaces nothing.
    """

    def assertions(row: Row) -> list[dict[FieldPath, str]]:
        return list(map(leaves, value if isinstance(value := row.get(name), list) else [value]))

    edits = [(assertions(old), assertions(new)) for old, new in edited_rows(pairs)]
    known = [*map(assertions, rows_of(rebatch(sample))), *(old for old, _ in edits)]
    uses = Counter(leaf for row in known for assertion in row for leaf in assertion.items())
    for index, (before, after) in enumerate(edits):
        olds, news = ({frozenset(one.items()): one for one in side} for side in (before, after))
        came = [key for key in news if key not in olds]
        for at, was in enumerate(key for key in olds if key not in news):
            nearby = came[max(0, at - FEW_ROWS) : at + FEW_ROWS] or came[-FEW_ROWS:]
            now = dict(max(nearby, key=lambda one: len(one & was), default=()))
            for path, old in olds[was].items():
                new = now.get(path, "")
                is_class = uses[path, old] > 1 and (len(old) <= LONGEST_NAME or uses[path, new])
                is_scored = not any(is_remark_name(step) or step == "metric" for step in path)
                if is_class and is_scored and _is_text_replaced(old, new) and not _is_class_respelled(old, new):
                    yield index, dotted((name, EACH, *path)), old, new


def _is_class_respelled(old: str, new: str) -> bool:
    """Whether a class's name, such as `card_arival`, only has its spelling corrected."""
    return is_respelled(old.replace("_", " "), new.replace("_", " "))


def _is_proofread(old: str, new: str) -> bool:
    """Whether an answer in prose only has its spelling or punctuation corrected. In code, a sign is no punctuation.

    A worked answer is scored by what follows `####`, so it may be reworded around its numbers and operators.
    """
    if len(_PROSE.findall(old)) < _SENTENCE:
        return False
    result = old.partition("####")[2].strip()
    keeps_result = _DECIMAL.fullmatch(result) and result == new.partition("####")[2].strip()
    if keeps_result and _WORKING.findall(old) == _WORKING.findall(new) and len(_PROSE.findall(new)) >= _SENTENCE:
        return True
    is_respaced = _SPACED_OPERATOR.sub(r"\1", old) == _SPACED_OPERATOR.sub(r"\1", new)
    return is_respaced or (_SIGN.findall(old) == _SIGN.findall(new) and is_respelled(old, new))


def _values(refs: Sequence[RowRef], fields: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    for batch in rebatch(refs) if fields else ():
        columns = (_values_in_lists(batch, name) if f"{EACH}." in name else bare_values(batch, name) for name in fields)
        yield from zip(*columns, strict=True)


def _values_in_lists(batch: Batch, name: str) -> list[dict[str, Any]]:
    """Each row's values of a field such as `turns[].expected`. They are numbered, so that a new turn replaces none."""
    path = tuple(name.replace(EACH, f".{EACH}").split("."))
    return [{str(n): value for n, value in enumerate(values_at(row, path))} for row in batch.table.rows]


def _is_replaced(old: Any, new: Any) -> bool:
    """Whether an edit replaces an answer. Filling in a blank does not, nor does respelling `1000` as `1,000.0`."""
    pending = [(old, new)]
    while pending:
        old, new = pending.pop()
        if isinstance(old, dict) and isinstance(new, dict):
            pending += ((value, new.get(name)) for name, value in old.items())
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            pending += zip(old, new, strict=True)
        elif has_value(old) and old not in ([], {}) and _normalised(old) != _normalised(new):
            return True
    return False


_is_text_replaced = lru_cache(maxsize=1024)(_is_replaced)  # most labels have few values


def _normalised(value: object) -> str:
    if not _DECIMAL.fullmatch(text := as_text(value)):
        return fold(text)
    return (text.rstrip("0").rstrip(".") if "." in text else text).replace(",", "")


def _label_changes(
    replacements: Iterable[Replacement], edited: Sequence[RowRef], id_fields: Sequence[str], axes: Collection[str]
) -> tuple[LabelChange, ...]:
    """The replacements grouped by field, old and new value, commonest first. Their indices refer to `edited`."""
    rows: dict[tuple[str, str | None, str | None], list[int]] = {}
    for index, name, old, new in replacements:
        rows.setdefault((name, _unless_private(old), _unless_private(new)), []).append(index)
    if not rows:
        return ()
    ids = [row_id for batch in rebatch(edited) for row_id in bare_ids(batch, id_fields)]
    if may_show_ids(ids):
        shown = list(map(id_text, ids))
    else:
        shown = [shown_id(row_id, ref.place) for row_id, ref in zip(ids, edited, strict=True)]
    return tuple(
        LabelChange(
            field=_unless_private(name) or HIDDEN_FIELD,
            is_axis=name in axes,
            old=old,
            new=new,
            rows=tuple(map(shown.__getitem__, rows[name, old, new])),
        )
        for (name, old, new), _ in Counter({key: len(indices) for key, indices in rows.items()}).most_common()
    )


@lru_cache(maxsize=1024)
def _unless_private(text: str | None) -> str | None:
    return None if text is None or is_private(text) else text
