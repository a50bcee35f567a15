"""Finds the edits that replace a label which is written inside a row's text, or that write a row's label into it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from govbot.formats.batches import RowRef, rebatch
from govbot.formats.json_skim import bare_values
from govbot.formats.values import as_texts
from govbot.row_engine.diff.likeness import is_typo
from govbot_rules.core.text import field_key, fold, words

MOST_CLASSES = 20
_SAMPLE = 200  # rows
_MISSPELT = 0.8  # the share of its letters that a word keeps when its spelling is corrected
# Matched against a name without its separators, so that `groundTruth` and `ground_truth` are alike.
_ANSWER = re.compile(
    r"(.*answer|answerkey|label|target|(ground)?truth|ideal|reference|solution|output)s?|(expected|gold).*"
)
_FASTTEXT = re.compile(r"__label__(\S+)")
# A heading, or a name and a colon at the start of a line.
_SECTION = re.compile(r"(?m)^(?:(#+) +(.{1,40}?)[ #]*$|[-*_> ]*(\w[\w -]{0,30})[*_]*:[*_]*)")
# Where a line may keep its label: after or before a separator, or as a leading digit.
_EDGES = tuple(map(re.compile, (r"[\t,;|@:] ?([^\t,;|@:\n]{1,32})$", r"^([^\t,;|:\n]{1,32})[\t,;|:]", r"^(-?\d) ")))


def is_answer_name(field: str) -> bool:
    return _ANSWER.fullmatch(re.sub(r"[\W_]", "", field_key(field))) is not None


def texts_of(refs: Sequence[RowRef], field: str) -> list[str]:
    return [text for batch in rebatch(refs) for text in as_texts(bare_values(batch, field))]


def relabelled_texts(before: Sequence[str], after: Sequence[str], unchanged: Sequence[str]) -> Iterator[int]:
    """The indices of the edited texts in which a label was replaced, and not just respelled."""
    known = [*unchanged, *before[:_SAMPLE]]
    edges = [edge for edge in _EDGES if _holds_classes(edge, known)]
    for index, (old, new) in enumerate(zip(before, after, strict=True)):
        if old != new and (labels := dict(_labels_in(old, edges))):
            now = dict(_labels_in(new, edges))
            if any(value.strip() and not _is_respelled(value, now.get(key, "")) for key, value in labels.items()):
                yield index


def _holds_classes(edge: re.Pattern[str], texts: Sequence[str]) -> bool:
    """Whether nearly every text is a line with one of a few values there. A single value is only a template."""
    found = [match[1] for text in texts if "\n" not in text and (match := edge.search(text))]
    return len(found) >= 0.9 * len(texts) and 1 < len(set(found)) <= min(MOST_CLASSES, len(found) // 3)


def _labels_in(text: str, edges: Sequence[re.Pattern[str]]) -> Iterator[tuple[object, str]]:
    """Each label in a text, with a key for the place where it stands."""
    if "__label__" in text:
        yield "__label__", " ".join(sorted(_FASTTEXT.findall(text)))
    if "\n" not in text:
        yield from ((edge, match[1]) for edge in edges if (match := edge.search(text)))
        if "\t" in text and not edges:
            yield "\t", text.rpartition("\t")[2]
        elif ":" in text:
            yield from _answer_sections(re.sub(r"(?i)\b(?=answer:|label:)", "\n", text))
    else:
        yield from _answer_sections(text)


def _answer_sections(text: str) -> Iterator[tuple[int, str]]:
    """What follows each heading or `Name:` that is named like an answer, numbered in order."""
    starts = list(_SECTION.finditer(text))
    answers = (start for start in starts if is_answer_name(start[2] or start[3]))
    for number, start in enumerate(answers):
        ends = (
            later.start()
            for later in starts
            if later.start() > start.start() and (not start[1] or 0 < len(later[1] or "") <= len(start[1]))
        )
        section = text[start.end() : next(ends, None)].strip()
        yield number, section if start[1] else section.partition("\n\n")[0]


def _is_respelled(old: str, new: str) -> bool:
    """Whether two texts differ only in typos, letter case, spacing and punctuation around words."""
    was, now = ([word for raw in fold(text).split() if (word := _bare(raw))] for text in (old, new))
    if "".join(was) == "".join(now):
        return True
    return len(was) == len(now) and all(a == b or _is_misspelt(a, b) for a, b in zip(was, now, strict=True))


def _bare(word: str) -> str:
    return "" if word == "-" else word.strip("*_`\"'“”,;:!?()").rstrip(".")


def _is_misspelt(old: str, new: str) -> bool:
    """Whether one word is the other with a typo. A prefix or a suffix, as in `invalid` or `shouldn't`, is none."""
    short, long = sorted((word.replace("'", "") for word in (old, new)), key=len)
    has_affix = long.endswith(short) or (long.startswith(short) and len(long) > len(short) + 1)
    is_close = (short + long).isalpha() and not has_affix and SequenceMatcher(None, old, new).ratio() >= _MISSPELT
    return short == long or is_typo(old, new) or is_close


def revealed_answers(
    pairs: Sequence[tuple[RowRef, RowRef]], texts: Collection[str], labels: Collection[str], sample: Sequence[RowRef]
) -> tuple[str, int]:
    """The label whose value most of these edits write into their own row's `texts`, and the number of those edits.

    Edits that put other rows' values in as often, as "Answer yes or no" does, give nothing away.
    """
    edited = [new for _, new in pairs]
    sides = ([texts_of(refs, field) for field in texts] for refs in ([old for old, _ in pairs], edited))
    before, after = ([" ".join(values) for values in zip(*side, strict=True)] for side in sides)
    gained = {i: _gained(old, new) for i, (old, new) in enumerate(zip(before, after, strict=True)) if _grew(old, new)}
    best = "", 0
    for label in labels if gained else ():
        values = texts_of([edited[index] for index in gained], label)
        classes = {*values, *texts_of(sample, label)}
        others = [_word_counts(value) for value in classes] if len(classes) <= MOST_CLASSES else []
        hits = misses = 0
        for new_words, answer in zip(gained.values(), map(_word_counts, values), strict=True):
            hits += bool(answer) and answer <= new_words
            misses += any(other and other != answer and other <= new_words - answer for other in others)
        if hits > max(misses, best[1]):
            best = label, hits
    return best


def _grew(old: str, new: str) -> bool:
    """Whether a text may have gained a word. This spares most corrections a closer look."""
    return len(new) > len(old) + 1 or new.count(" ") > old.count(" ") or new.count("_") < old.count("_")


def _word_counts(text: str) -> Counter[str]:
    return Counter(words(text))


def _gained(old: str, new: str) -> Counter[str]:
    """The words that an edit puts in, other than corrections of those that it takes out."""
    was, now = words(old), words(new)
    if "".join(was) == "".join(now):
        return Counter()
    lost, gained = Counter(was) - Counter(now), Counter(now) - Counter(was)
    if len(lost) <= MOST_CLASSES:
        return Counter({word: n for word, n in gained.items() if not any(_is_misspelt(typo, word) for typo in lost)})
    return gained
