"""Tests the edits of one text field for what every correction keeps: its content, its words and its numbers.

One edit proves nothing, so each test asks for many rows that lose different things. What many rows lose alike is a
footer, a tag or a term, and taking it out is a correction.
"""

import html
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import pairwise
from math import isclose
from operator import lt

from govbot.formats.values import Row, words_in
from govbot.row_engine.diff.cancel import SAMPLE
from govbot.row_engine.diff.corrections import is_respelled
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import SENTENCE_WORDS, words
from govbot_rules.facts.dataset import Harm

SEVERAL = 3  # no correction gives so many rows the same text, or takes so many words from one
KEPT_WORDS = 0.25  # a text that keeps a smaller share of its words is another text
_LOST_WORDS = 0.2  # the share of a text that a correction may take out
_BROKEN_WORDS = 0.15  # the share of all words beyond which no change of spelling goes
_COMPARED = 100  # edits, and twice as many letters of each
# What a text may lose without saying less: tags, addresses, footnote marks, its number in a list, and accents.
_MARKUP = re.compile(
    r"</?[a-zA-Z][^<>]{0,500}>|https?://\S+|(?<![\w.+-])[\w.+-]+@[\w.-]+|\[\d+\]|\s\(\d+\)|^\W*\w?\d+[.):]\s|[\u0300-\u036f]"
)
_DATE_OR_TIME = re.compile(r"(?<!\d)(\d+([-/.])\d+\2\d+|\d+:\d\d|\d{8,}|\d{3}-\d{4}(?!\d))")  # or a telephone number
_NUMBER = re.compile(r"\d+(?:[, ]\d{3}(?!\d))*(?:[.,]\d+)?")
_COMMENTED_CODE = re.compile(r"(?m)^[ \t]*(?:#|//|--) ?(.*(?:\w\(|=|;$).*)$")
_DIGITS = re.compile(r"\d+")
_FOR_A_NUMBER = re.compile(r"[*#]{3}|\b0{4}|<[a-zA-Z_]+>|%")  # a mask, or another scale
# Two numbers with an operator between them, and with none. A hyphen or a slash without spaces may be a date's.
_OPERANDS = re.compile(r"(?<!\d)(\d+)(?: ?[+*\xd7÷^] ?| [-\u2212/] )(?=(\d+))")
_NEIGHBOURS = re.compile(r"(?<!\d)(\d+)[ ?]+(?=(\d+))")
_FILE_NAME = re.compile(r"/|\.\w{2,4}$")
_NEGATIONS = {"not", "no", "never"}
_GRAMMAR = {*_NEGATIONS, "a", "an", "the", "is", "are", "was", "were", "and", "or", "of", "to", "in", "for"}
_CONTAINER = re.compile(r"(?s)[\[({].*[\])}]")
# What a person adds: a word before a text, or words and punctuation after it, which are not stuck to it.
_PLAIN_START, _PLAIN_END = re.compile(r"(\w[a-z]*,? |[\s¿¡]*)"), re.compile(r"(?![a-zA-Z<])[^|{}\\]*")
_QUESTION_MARK = re.compile("[?\u061f]")


class Text:
    """A text without its markup, and its words."""

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.plain = _MARKUP.sub(" " * raw.isascii(), unicodedata.normalize("NFKD", html.unescape(raw)))
        self.words = words(self.plain)

    @cached_property
    def wording(self) -> tuple[str, ...]:
        """The words without a digit, in which `TODO q17` and `TODO q18` are alike."""
        return tuple(filter(str.isalpha, self.words))

    @property
    def is_sentence(self) -> bool:
        """Whether it has several words, and is no path or slug."""
        return len(self.wording) >= SENTENCE_WORDS and (" " in self.raw or not self.raw.isascii())


class TextEdit:
    """An edit of one text. `row` is the edited row, and `result` its answer, if that is a number and stays."""

    def __init__(self, index: int, old: str, new: str, row: Row, result: str | None) -> None:
        self.index, self.old, self.new, self.row, self.result = index, Text(old), Text(new), row, result
        was, now = self.old.words, self.new.words
        self.lost = [word for word in _surplus(was, now) if word.isalpha()]
        self.gained = [word for word in _surplus(now, was) if not word.isdecimal()]


def _surplus(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Our words, in their order, less one for each of theirs."""
    left, surplus = Counter(theirs), []
    for word in ours if ours != theirs else ():
        if left.get(word):
            left[word] -= 1
        else:
            surplus.append(word)
    return surplus


_Found = Iterator[tuple[Harm, Sequence[TextEdit]]]


def broken_properties(
    edits: Sequence[TextEdit], unedited: Callable[[], Sequence[Text]], *, is_remark: bool
) -> Iterator[tuple[Harm, set[int]]]:
    """What the edits of one field do that no correction does, and the rows. `unedited` gives other rows' texts.

    An edit counts for its first harm only. A remark, such as a note, is not evaluated, so it may be overwritten.
    """
    seen = set[int]()
    common = cache(lambda: {word for text in unedited() for word in text.words})
    tests = [_wiped(edits, unedited), _commented(edits), _wrapped(edits, unedited), _clipped(edits, common)]
    tests += _mangled(edits, common), _scrambled(edits), _renumbered(edits), _shortened(edits, unedited)
    tests += _thinned(edits, common), _joined(edits, unedited)
    for test in [_shortened(edits, unedited)] if is_remark else tests:
        for harm, found in test:
            if len(rows := {edit.index for edit in found} - seen) > FEW_ROWS:
                seen |= rows
                yield harm, rows


def _wiped(edits: Sequence[TextEdit], unedited: Callable[[], Sequence[Text]]) -> _Found:
    """Texts stay as distinct as they were. Here many sentences give way to a few fillers, which may be numbered."""
    by_filler = defaultdict[tuple[str, ...], list[TextEdit]](list)
    for edit in edits:
        if edit.old.is_sentence and 2 * len(edit.lost) > len(edit.old.wording):
            by_filler[edit.new.wording].append(edit)
    wiped = [edit for alike in by_filler.values() if len({e.old.wording for e in alike}) >= SEVERAL for edit in alike]
    if len({edit.old.wording for edit in wiped}) > FEW_ROWS and not _most(not text.words for text in unedited()):
        yield "wiped", wiped


def _commented(edits: Sequence[TextEdit]) -> _Found:
    """Code keeps its lines. Here many different ones become comments."""
    lines = {
        edit: found
        for edit in edits
        if (comments := _COMMENTED_CODE.findall(edit.new.raw)) and "\n" in edit.old.raw
        if (found := {*map(str.strip, comments)}.intersection(map(str.strip, edit.old.raw.splitlines())))
        if not all(line[0].isupper() for line in found)  # a heading
    }
    if len(set[str]().union(*lines.values())) > FEW_ROWS:
        yield "commented", list(lines)


def _wrapped(edits: Sequence[TextEdit], unedited: Callable[[], Sequence[Text]]) -> _Found:
    """A correction makes rows more like the others. Here some gain one start or end, which the others lack."""
    by_affix = defaultdict[tuple[Harm, str], list[TextEdit]](list)
    for edit in edits:
        old, new = edit.old.raw.strip(), edit.new.raw.strip()
        start, kept, end = new.partition(old)
        quoted = (json.dumps(old), json.dumps(old, ensure_ascii=False), repr(old)) if new[:1] in "[({`" else ()
        is_fenced = new.startswith("```") and new.endswith("```")
        is_quoted = (is_fenced or _CONTAINER.fullmatch(new)) and any(text in new for text in quoted)
        if (is_fenced and kept) or is_quoted or _is_tokenised(edit):
            by_affix["serialised", new[0]].append(edit)
        elif kept and edit.old.is_sentence and not _PLAIN_START.fullmatch(start):
            by_affix["affixed", start.strip()].append(edit)
        elif kept and edit.old.is_sentence and not _PLAIN_END.fullmatch(end):
            by_affix["affixed", end.strip()].append(edit)
    for (harm, affix), alike in by_affix.items():
        if len(alike) > FEW_ROWS:
            others = [text.raw.strip() for text in unedited() if text.raw]
            is_unlike = not any(text.startswith(affix) or text.endswith(affix) for text in others)
            # An instruction or a fence may be meant for nearly every row. A text is not meant to become an object.
            if is_unlike and (len(others) >= min(len(alike), SAMPLE) or (harm == "serialised" and affix != "`")):
                yield harm, alike


def _is_tokenised(edit: TextEdit) -> bool:
    """Whether a sentence becomes the list of its words, as Python or JSON writes it."""
    if not (edit.new.raw.startswith(("['", '["')) and edit.old.is_sentence) or _is_list(edit.old):
        return False
    tokens = edit.old.raw.split()
    is_split = edit.old.words == edit.new.words and edit.new.raw.count(",") + 1 >= len(tokens)
    return is_split or edit.new.raw == json.dumps(tokens)


def _joined(edits: Sequence[TextEdit], unedited: Callable[[], Sequence[Text]]) -> _Found:
    """A sentence keeps its spaces. Here they become `_` or `+`, as only those of a name or a path may."""
    joined = [
        edit
        for edit in edits
        if edit.old.is_sentence and edit.new.raw in (edit.old.raw.replace(" ", sign) for sign in "_+")
        if not _FILE_NAME.search(edit.old.raw)
    ]
    is_prose = _most(edit.old.raw.endswith((".", "?", "!")) for edit in joined)
    if len({edit.old.raw for edit in joined}) > FEW_ROWS and (is_prose or _most(" " in t.raw for t in unedited())):
        yield "mangled", joined


def _clipped(edits: Sequence[TextEdit], common: Callable[[], set[str]]) -> _Found:
    """A text may lose a stray letter. Here it loses the start of a word that other rows use, and leaves no word."""
    clipped = [
        edit
        for edit in edits
        if len(edit.lost) == 1 and edit.old.raw.endswith(edit.new.raw) and edit.old.is_sentence
        if edit.lost[0] in common() and not common().issuperset(edit.gained)
    ]
    yield "cut", clipped if len({edit.lost[0] for edit in clipped}) >= SEVERAL else []


def _thinned(edits: Sequence[TextEdit], common: Callable[[], set[str]]) -> _Found:
    """Texts may lose one needless word. Here they lose several that other rows use, or a negation."""
    thinned = [
        edit
        for edit in edits
        if edit.lost and not edit.gained and edit.old.is_sentence
        if all(word in _GRAMMAR or word in common() for word in edit.lost)  # a script may have left no `the` anywhere
        if not is_respelled(edit.old.raw, edit.new.raw)
    ]
    thinned = [edit for edit in thinned if len(edit.lost) < SEVERAL or not set(edit.lost) <= set(words_in(edit.row))]
    is_varied = len({frozenset(edit.lost) for edit in thinned}) >= SEVERAL
    yield "shortened", [edit for edit in thinned if is_varied or _NEGATIONS.issuperset(edit.lost)]


def _mangled(edits: Sequence[TextEdit], common_words: Callable[[], set[str]]) -> _Found:
    """A correction respells a few words, or turns rare ones into common ones.

    Here many words that other rows use become words that no row had: misspellings of them, or nothing but such words.
    """
    respelled = [edit for edit in edits if edit.lost and edit.gained and edit.old.is_sentence]
    if len({word for edit in respelled for word in edit.lost}) <= FEW_ROWS:
        return
    common = common_words()
    known = common.union(*(edit.old.words for edit in edits))
    mangled = [
        edit for edit in respelled if _most(word in common for word in edit.lost) and not known.issuperset(edit.gained)
    ]
    lost = [word for edit in mangled for word in edit.lost if word in common]
    if min(len(set(lost)), len({tuple(edit.lost) for edit in mangled})) <= FEW_ROWS:
        return
    share = len(lost) / sum(len(edit.old.words) for edit in mangled)
    is_nonsense = share > 0.5 and _most(sum(word in known for word in edit.gained) <= 1 for edit in mangled)
    if is_nonsense or _most(map(_keeps_letters, mangled[:_COMPARED])):
        yield "mangled" if share > _BROKEN_WORDS and len(set(lost)) > 2 * FEW_ROWS else "respelled", mangled


def _keeps_letters(edit: TextEdit) -> bool:
    """Whether the new words are made of the old ones, and are not other words."""
    old, new = ("".join(side)[: 2 * _COMPARED] for side in (edit.lost, edit.gained))
    is_respaced = "".join(edit.old.words) == "".join(edit.new.words)
    return is_respaced or SequenceMatcher(None, old, new, autojunk=False).ratio() > 0.5


def _scrambled(edits: Sequence[TextEdit]) -> _Found:
    """Words keep their neighbours. Here a sentence has the same words, but hardly two in a row, or each twice."""

    def is_scrambled(old: Sequence[str], new: Sequence[str]) -> bool:
        pairs = set(pairwise(old))
        is_shuffled = len(pairs.intersection(pairwise(new))) < KEPT_WORDS * len(pairs)
        return len(pairs) > SENTENCE_WORDS and (is_shuffled or len(new) >= 2 * len(old))

    same_words = (edit for edit in edits if not edit.lost and set(edit.gained).issubset(edit.old.words))
    yield (
        "scrambled",
        [edit for edit in same_words if is_scrambled(edit.old.wording, edit.new.wording) and not _is_list(edit.old)],
    )


def _renumbered(edits: Sequence[TextEdit]) -> _Found:
    """A text keeps its numbers, however they are written. Here many different ones change or go, and no word does.

    That is plain damage where each row has a result of its own, which stays. So is a mask on all of a sum's numbers,
    or the loss of its operators. Elsewhere a number may be masked.
    """
    lost = {
        edit: numbers
        for edit in edits
        if not edit.lost and len(set(edit.gained)) <= 1 and edit.old.is_sentence
        if edit.new.raw not in edit.old.raw and edit.old.raw not in edit.new.raw and (numbers := _lost_numbers(edit))
    }
    if len(set[float]().union(*lost.values())) > FEW_ROWS:
        masked = {edit for edit, numbers in lost.items() if len(numbers) > 1 and not _DIGITS.search(edit.new.plain)}
        if len({edit.result for edit in lost if not edit.gained or edit in masked}) > FEW_ROWS:
            yield "miscalculated", [edit for edit in lost if edit.result]
        yield "numbers", [edit for edit in lost if not edit.gained]
    unsolvable = [edit for edit in edits if edit.result and not edit.gained and _loses_operator(edit)]
    if len({edit.result for edit in unsolvable}) > FEW_ROWS:
        yield "miscalculated", unsolvable


def _loses_operator(edit: TextEdit) -> bool:
    """Whether only spaces or a `?` are left between two numbers that had an operator."""
    operands = set(_OPERANDS.findall(edit.old.raw)).difference(_NEIGHBOURS.findall(edit.old.raw))
    return not operands.isdisjoint(_NEIGHBOURS.findall(edit.new.raw))


def _lost_numbers(edit: TextEdit) -> set[float]:
    """The numbers that an edit takes out, and does not just round, mask or write in another way."""
    if _DIGITS.findall(edit.old.plain) == _DIGITS.findall(edit.new.plain):
        return set()
    old, new = (_NUMBER.findall(_DATE_OR_TIME.sub("", text.plain)) for text in (edit.old, edit.new))
    was, now = ([float(re.sub(r"[, ](?=\d{3}(?!\d))", "", n).replace(",", ".")) for n in side] for side in (old, new))
    gained = sorted(set(now).difference(was))[:_COMPARED]
    lost = {
        number
        for number in set(was).difference(now)
        if number.is_integer() or not any(isclose(number, other, rel_tol=0.01, abs_tol=0.1) for other in gained)
    }
    marks = (len(_FOR_A_NUMBER.findall(text.raw)) for text in (edit.old, edit.new))
    return set() if lt(*marks) and (now or len(lost) == 1) else lost


def _shortened(edits: Sequence[TextEdit], unedited: Callable[[], Sequence[Text]]) -> _Found:
    """A text keeps nearly all of its words and lines, and its question. A mask such as `UNK` replaces no word.

    Rows may lose one and the same footer, unless the other rows keep it: then it is part of the task.
    """
    cut = [
        edit
        for edit in edits
        if 0 < len(edit.lost) < len(edit.old.wording) and len(set(edit.gained)) <= 1
        if len(edit.lost) >= SEVERAL or _is_unasked(edit)
    ]
    losses = Counter(tuple(edit.lost) for edit in cut)
    if len(losses) > FEW_ROWS:
        cut = [edit for edit in cut if _loses_much(edit)]
        cut = cut if len({tuple(edit.lost) for edit in cut}) > FEW_ROWS else []
    else:
        needed = {lost for lost in losses if _most(set(lost).issubset(text.words) for text in unedited())}
        cut = [edit for edit in cut if not edit.gained and tuple(edit.lost) in needed]
    cut = [edit for edit in cut if not _is_still_there(edit)]
    unasked = list(filter(_is_unasked, cut))
    if unasked and _most(map(_asks, unedited())):
        yield "unasked", unasked
    yield "shortened", cut


def _is_still_there(edit: TextEdit) -> bool:
    """Whether another field has the lost words, or the text only said them twice."""
    return not _surplus(edit.lost, words_in(edit.row)) or set(edit.old.words) == set(edit.new.words)


def _loses_much(edit: TextEdit) -> bool:
    has_fewer_lines = edit.new.raw.strip().count("\n") < edit.old.raw.strip().count("\n")
    return has_fewer_lines or len(edit.lost) > _LOST_WORDS * len(edit.old.words)


def _is_list(text: Text) -> bool:
    """Whether a text is one of keywords, which may be sorted."""
    return SEVERAL * sum(map(text.raw.count, ",;|\n")) >= len(text.words)


def _is_unasked(edit: TextEdit) -> bool:
    """Whether a text loses the end of its only question, and is not just put as an order."""
    if len(edit.lost) < 2 or not _asks(edit.old) or _asks(edit.new):
        return False
    return any(word in edit.lost for word in words(_QUESTION_MARK.split(edit.old.plain)[0])[-1:])


def _asks(text: Text) -> bool:
    return bool(_QUESTION_MARK.search(text.plain))


def _most(answers: Iterator[bool]) -> bool:
    votes = Counter(answers)
    return votes[True] > votes[False]
