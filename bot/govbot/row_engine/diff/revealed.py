"""Finds the edits that give a row's answer away, by writing it into the row's own text or marking its choice."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from govbot.formats.batches import Edit, RowRef, old_and_new, rebatch, rows_of
from govbot.formats.values import as_texts
from govbot.row_engine.diff.corrections import is_misspelt, is_respelled
from govbot.row_engine.diff.labels import named_labels, with_few_values
from govbot.row_engine.diff.labels_in_text import MOST_CLASSES, spread, texts_of
from govbot.row_engine.diff.part_diff import RowChanges, edits_in
from govbot.row_engine.diff.schema import EACH, Shape
from govbot.row_engine.names import CHOICES
from govbot.row_engine.source import Source
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key, fold, is_private, words

_CHOICE_LISTS = *CHOICES, "choices.text"
_MOST_WORD_PAIRS = 1000  # that are tried as a typo and its correction


def revealed_answers(
    changes: Sequence[RowChanges], head: Source, declared: Collection[str], sample: list[RowRef]
) -> tuple[str, int] | None:
    """A label, and how many edits write its value into their own row's text. None if few do.

    Where no field is declared as a label or named like an answer, those with a few short values stand in.
    """
    pairs = edits_in(changes)
    if len(pairs) <= FEW_ROWS:
        return None
    probed = spread(pairs)
    known = [*sample, *(old for old, _ in probed)]
    shape = Shape()
    shape.add(list(rows_of(rebatch(known))))
    labels = named_labels(declared, [path for path in shape.valued if EACH not in path])
    labels += (name for name in shape.kinds if field_key(name).endswith("_solution") and name not in labels)
    labels = labels or with_few_values(shape.kinds, rebatch(known))
    others = {field_key(name) for name in (*labels, *head.id)}
    edited = {field_key(name): name for rows in changes for name in sorted(rows.edited)}
    texts = [name for name in head.manifest.text or edited.values() if field_key(name) not in others]
    texts = [name for name in texts if field_key(name.partition(".")[0]) in edited]
    label, rows = _most_revealed(probed, texts, labels, known) if texts and labels else ("", 0)
    if rows and len(probed) < len(pairs):
        label, rows = _most_revealed(pairs, texts, labels, known)
    if rows <= FEW_ROWS and not edited.keys().isdisjoint((*CHOICES, *"abcd")) and _most_marked(probed, labels)[1]:
        label, rows = _most_marked(pairs, labels)
    return ("label" if is_private(label) else label, rows) if rows > FEW_ROWS else None


def _most_revealed(
    pairs: Sequence[Edit], texts: Collection[str], labels: Collection[str], sample: Sequence[RowRef]
) -> tuple[str, int]:
    """The label whose value most of these edits write into their own row's `texts`, and the number of those edits.

    Edits that put other rows' values in as often, as "Answer yes or no" does, give nothing away.
    """
    originals, edited = old_and_new(pairs)
    sides = ([texts_of(refs, field) for field in texts] for refs in (originals, edited))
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


def _most_marked(pairs: Sequence[Edit], labels: Collection[str]) -> tuple[str, int]:
    """The label whose choice most of these edits single out with one mark, such as `*`, and the number of those edits.

    A mark that wrong choices get as often gives nothing away.
    """
    originals, edited = old_and_new(pairs)
    marks = list(map(_lone_mark, _choices(originals), _choices(edited)))
    best = "", 0
    for label in labels:
        hits, misses = Counter[str](), Counter[str]()
        for (mark, names), value in zip(marks, texts_of(edited, label), strict=True):
            if mark:
                (hits if fold(value) in names else misses)[mark] += 1
        for mark, rows in hits.items():
            if rows > max(misses[mark], best[1]):
                best = label, rows
    return best


def _lone_mark(old: dict[str, str], new: dict[str, str]) -> tuple[str, list[str]]:
    """What one choice gains that no other has, and the names of that choice. Letters that finish a word are no mark."""
    names = [name for name in old if old[name] != new.get(name)]
    if len({new.get(name) for name in names}) != 1 or old[names[0]] not in new.get(names[0], ""):
        return "", []
    mark = new[names[0]].replace(old[names[0]], "", 1)
    is_shared = any(mark.strip() in text for name, text in new.items() if name not in names)
    return "" if mark.isalnum() or is_shared else mark, names


def _choices(refs: Sequence[RowRef]) -> list[dict[str, str]]:
    """Each row's choices, by the letter and by the index with which an answer may name them."""
    found = []
    for batch in rebatch(refs):
        in_columns = zip(*map(batch.values, "abcd"), strict=True)
        for *lists, columns in zip(*map(batch.values, _CHOICE_LISTS), in_columns, strict=True):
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
    if is_respelled(old, new):
        return True
    lost = _gained(new, old)
    return len(lost) * len(answer) <= _MOST_WORD_PAIRS and any(
        is_misspelt(typo, word) for typo in lost for word in answer
    )
