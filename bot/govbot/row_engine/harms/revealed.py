"""Finds the edits that give a row's answer away, by writing it into the row's own text or marking its choice."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from math import log2

from govbot.formats.batches import Edit, RowRef, edited_rows, old_and_new, rebatch, rows_of
from govbot.formats.values import Row, as_text, as_texts
from govbot.row_engine.diff.corrections import is_misspelt, is_respelled
from govbot.row_engine.diff.part_diff import RowChanges, edits_in
from govbot.row_engine.diff.schema import EACH, FieldPath, Shape, values_at
from govbot.row_engine.harms.labels import leaves, named_labels, with_few_values
from govbot.row_engine.harms.labels_in_text import MOST_CLASSES, spread, texts_of
from govbot.row_engine.names import ASSERTIONS, CHOICES, is_answer_name, is_remark_name
from govbot.row_engine.source import Source
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key, fold, is_private, words

_CHOICE_LISTS = *CHOICES, "choices.text"
_EVIDENCE = 10  # bits: chance gives as much once in a thousand times
_EXCEPTIONS = 0.1  # the share of the errors of a blind guess that a prediction may keep
_EXPLANATION = re.compile(r"(?i)expla|rational|reason|rubric|criteri")
_PUNCTUATION = re.compile(r"[.?!,;:。؟]+")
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
    labels += (f"{name}{EACH}.value" for name in ASSERTIONS if (name, EACH, "value") in shape.valued)
    others = {field_key(name) for name in (*labels, *head.id, *ASSERTIONS)}
    edited = {field_key(name): name for rows in changes for name in sorted(rows.edited)}
    inputs = [name for name in edited.values() if not is_remark_name(name)]
    texts = [name for name in head.manifest.text or inputs if field_key(name) not in others]
    texts = [name for name in texts if field_key(name.partition(".")[0]) in edited]
    label, rows = _most_revealed(probed, texts, labels, known) if texts and labels else ("", 0)
    if rows and len(probed) < len(pairs):
        label, rows = _most_revealed(pairs, texts, labels, known)
    inputs = [name for name in inputs if field_key(name) not in others and not _EXPLANATION.search(name)]
    if rows <= FEW_ROWS and inputs and (hinted := _hinted(probed, inputs, declared))[1]:
        label, rows = hinted if len(probed) == len(pairs) else _hinted(pairs, inputs, declared)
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
        values = _answers(grown, label)
        classes = {*values, *_answers(sample, label)}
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


def _answers(refs: Sequence[RowRef], label: str) -> list[str]:
    """Each row's value of a label, or the first of those in a list."""
    name, in_list, key = label.partition(f"{EACH}.")
    if not in_list:
        return texts_of(refs, label)
    return [as_text(next(values_at(row, (name, EACH, key)), None)) for row in rows_of(rebatch(refs))]


def _hinted(pairs: Sequence[Edit], inputs: Collection[str], declared: Collection[str]) -> tuple[str, int]:
    """The label that decides what these edits add to `inputs`, however that is spelt, and the number of those edits.

    If another field, such as a language, or the answer's kind decides it too, it is a hint for such rows.
    """
    added = [(piece, leaves(old)) for old, new in edited_rows(pairs) if (piece := _addition(old, new, inputs))]
    pieces = [piece for piece, _ in added]
    if len(set(pieces)) in (1, len(pieces)):
        return "", 0
    paths = Counter(path for _, row in added for path in row if path[0] not in inputs)
    deciding = [path for path, n in paths.items() if 2 * n > len(added)]
    deciding = [path for path in deciding if _decides([row.get(path, "") for _, row in added], pieces)]

    def is_answer(path: FieldPath) -> bool:
        return (
            path[0] in ASSERTIONS
            or any(map(is_answer_name, path))
            or not {path[0], ".".join(path)}.isdisjoint(declared)
        )

    answers = list(filter(is_answer, deciding))
    is_honest = any(not is_answer(path) and not re.search("(?i)label|answer|correct", path[-1]) for path in deciding)
    if not answers or is_honest or _decides([_kind(row.get(answers[0], "")) for _, row in added], pieces):
        return "", 0
    return answers[0][0], len(pieces)


def _kind(answer: str) -> str:
    """What an instruction such as "Give a number" may say of an answer."""
    return "yes or no" if fold(answer) in ("yes", "no", "true", "false") else str(any(map(str.isalpha, answer)))


def _addition(old: Row, new: Row, inputs: Collection[str]) -> str:
    """What an edit adds to sentences, chats or choices, and where. Empty if it changes what they said.

    Letters that finish a word are no addition, nor is what another choice has already. All punctuation is alike.
    """
    added = []
    for name in (name for name in inputs if old.get(name) != new.get(name)):
        is_choice = field_key(name) in (*CHOICES, *"abcdefgh")
        if is_choice and (marked := _only_one_in_capitals(old.get(name), new.get(name))) is not None:
            added.append(f"{(name, *marked)[-1]} in capitals")
            continue
        if len(as_text(new.get(name))) <= len(as_text(old.get(name))):
            return ""
        was, now = leaves(old.get(name)), leaves(new.get(name))
        olds, news = set(was.values()), set(now.values())
        if not all(text in news or text in now.get(path, "") for path, text in was.items()):
            return ""
        if is_choice or any(len(words(text)) > 2 for text in olds if " " in text or not text.isascii()):
            siblings = " ".join([*olds, *(as_text(old.get(key)) for key in "abcdABCD")]) if is_choice else ""
            for path, text in now.items():
                piece = "" if text in olds else text.replace(was.get(path, ""), "", 1)
                if piece.strip() not in siblings and not (path in was and piece.isalpha() and piece.islower()):
                    added.append(f"{(name, *path)[-1]} {'.' if _PUNCTUATION.fullmatch(piece) else piece}")
    return "\n".join(added)


def _only_one_in_capitals(old: object, new: object) -> FieldPath | None:
    """The choice that an edit upper-cases, if no other one is in capitals."""
    was, now = leaves(old), leaves(new)
    upper = [path for path, text in now.items() if text.isupper() and len(text) > 1]
    is_marked = len(upper) == 1 and now[upper[0]] == was.get(upper[0], "").upper() != was.get(upper[0])
    return upper[0] if is_marked else None


def _decides(values: Sequence[str], pieces: Sequence[str]) -> bool:
    """Whether rows with the same value gain the same piece, beyond chance. The first row of a value proves nothing."""
    shares = Counter(pieces)
    usual = {value: (piece, n) for (value, piece), n in Counter(zip(values, pieces, strict=True)).most_common()[::-1]}
    misses = len(pieces) - sum(n for _, n in usual.values())
    blind_misses = (len(pieces) - len(usual)) * (1 - max(shares.values()) / len(pieces))
    evidence = sum((n - 1) * log2(len(pieces) / shares[piece]) for piece, n in usual.values())
    return evidence >= _EVIDENCE and misses <= _EXCEPTIONS * blind_misses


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
