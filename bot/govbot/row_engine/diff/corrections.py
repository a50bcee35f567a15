"""Tells a correction, such as of a typo, from an edit that makes a text say something else."""

import html
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import chain, compress, count, pairwise
from operator import ne, not_

from govbot.formats.batches import Edit, RowRef, old_and_new, rebatch
from govbot.formats.values import Row, as_text, differ, has_value, scalars, words_in
from govbot_rules.core.text import LONGEST_NAME, fold

_MISSPELT = 0.8  # the share of its letters that a word keeps when its spelling is corrected
_SENTENCE = 5  # words; in a shorter answer, `cat` for `car` is no typo
_NEGATIONS = {"not", "nor", "non", "none", "cant", "wont"}
# Accents, invisible characters, quotation marks, and a hyphen or an apostrophe inside a word.
_UNSPOKEN = re.compile(
    r'[\u0300-\u036f\xad\u200b-\u200f\ufeff"\u201c-\u201e«»]'
    r"|(?<=[^\W\d])(?:['\u2019]|[-\u2010-\u2014](?=[^\W\d]{2}))(?=[^\W\d])"
)
_CONTRACTIONS = {"cannot": "cant", "can not": "cant", "will not": "wont", "not": "nt", "am": "m", "are": "re"}
_CONTRACTIONS |= {"is": "s", "has": "s", "have": "ve", "will": "ll", "would": "d", "had": "d"}
_CONTRACTIONS |= {f"{word}n": f"{short}n" for word, short in _CONTRACTIONS.items() if " " not in word}  # as in `isn't`
_CLIPPED = {"t", "m", "re", "s", "ve", "ll", "d"}  # the words that follow an apostrophe
_CONTRACTIBLE = re.compile(rf"\b(?:{'|'.join(_CONTRACTIONS)})\b")
_FEWEST_BEFORE_CUT = 3  # words that must stand before a cut-off one for its completion to be a correction


def is_touched_up(old: Row, new: Row) -> bool:
    """Whether one field changed, and it only gained words or had a typo, its spacing or contractions changed."""
    changed = [name for name in old | new if differ(old.get(name), new.get(name))]
    if len(changed) != 1:
        return not changed
    was, now = words_in(old.get(changed[0])), words_in(new.get(changed[0]))
    if not was:
        return len(old | new) > 1
    if "".join(was) == "".join(now):
        return True
    if not _CLIPPED.isdisjoint(chain(was, now)) and _contracted(was) == _contracted(now):
        return True
    same = _equal_start(was, now)
    if same == len(was) or same == len(now):
        return same == len(was)
    rest = iter(now[same:])
    if len(was) < len(now):
        was_cut_off = (
            same == len(was) - 1 >= _FEWEST_BEFORE_CUT and was[same].isalpha() and now[same].startswith(was[same])
        )
        return was_cut_off or all(word in rest for word in was[same:])
    return was[same + 1 :] == now[same + 1 :] and is_typo(was[same], now[same])


def _contracted(words: Sequence[str]) -> str:
    """The words as one, in which `has not` equals `hasn't`, and `I am` equals `I'm`."""
    return _CONTRACTIBLE.sub(lambda found: _CONTRACTIONS[found[0]], " ".join(words)).replace(" ", "")


def only_grew(old: object, new: object) -> bool:
    """Whether a value keeps its words in their order. Two of them may have been joined."""
    was, now = words_in(old), words_in(new)
    if not was:
        return not (has_value(old) and differ(old, new))
    joined = {first + second: (first, second) for first, second in pairwise(was) if (first + second).isalpha()}
    rest = chain.from_iterable(joined.get(word, (word,)) for word in now)
    return all(word in rest for word in was)


def _equal_start(old: Sequence[str], new: Sequence[str]) -> int:
    """How many words or letters are the same from the start."""
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def is_typo(old: str, new: str) -> bool:
    """Whether two letters changed places or, in a longer word, one letter was added, dropped or replaced."""
    start = _equal_start(old, new)
    end = _equal_start(old[start:][::-1], new[start:][::-1])
    was, now = old[start : len(old) - end], new[start : len(new) - end]
    one_letter = max(len(was), len(now)) == 1 and max(len(old), len(new)) > 4
    return (old + new).isalpha() and (one_letter or (len(was) == 2 and was == now[::-1]))


def reworded(edits: Sequence[Edit], fields: Collection[str]) -> list[Edit]:
    """The edits that do more than respell the texts of these fields."""

    def texts(refs: Sequence[RowRef]) -> Iterator[str]:
        rows = (values for batch in rebatch(refs) for values in zip(*map(batch.values, fields), strict=True))
        return (" ".join(map(as_text, scalars(list(values)))) for values in rows)

    return list(compress(edits, map(not_, map(is_respelled, *map(texts, old_and_new(edits))))))


def is_respelled(old: str, new: str) -> bool:
    """Whether two texts differ only in typos, doubled words, accents, encoding, case, spacing and punctuation."""
    was, now = _plain_words(old), _plain_words(new)
    if "".join(was) == "".join(now):
        return True
    is_sentence, i, j = len(was) >= _SENTENCE, 0, 0
    while i < len(was) and j < len(now):
        if was[i] == now[j]:
            step = 1, 1
        elif was[i] == "".join(now[j : j + 2]):
            step = 1, 2
        elif now[j] == "".join(was[i : i + 2]):
            step = 2, 1
        elif is_sentence and i and len(was) - i > len(now) - j and was[i] == was[i - 1] and was[i].isalpha():
            step = 1, 0
        elif is_misspelt(was[i], now[j]) or (is_sentence and _is_short_typo(was[i], now[j])):
            step = 1, 1
        else:
            return False
        i, j = i + step[0], j + step[1]
    return i == len(was) and j == len(now)


def _is_short_typo(old: str, new: str) -> bool:
    """Whether a word of three or four letters has one of them replaced, and is no negation; or `a` became `an`."""
    is_word = len(old) == len(new) > 2 and (old + new).isalpha() and _NEGATIONS.isdisjoint((old, new))
    return (is_word and sum(map(ne, old, new)) == 1) or {old, new} == {"a", "an"}


def _plain_words(text: str) -> list[str]:
    """A text's words, without accents, HTML's escapes and the punctuation around them."""
    plain = _UNSPOKEN.sub("", unicodedata.normalize("NFKD", fold(html.unescape(ungarbled(text)))))
    found = (
        word.strip("*_`'\u2018\u2019,;:!?()").rstrip(".。") for word in unicodedata.normalize("NFC", plain).split()
    )
    return [word for word in found if word not in ("", "-")]


def ungarbled(text: str) -> str:
    """What a text said before its UTF-8 was read as Windows-1252 or Latin-1. Any other text stays as it is."""
    for page in () if text.isascii() else ("cp1252", "latin-1"):
        with suppress(UnicodeError):
            return text.encode(page).decode()
    return text


def is_misspelt(old: str, new: str) -> bool:
    """Whether one word is the other with a typo. A prefix or a suffix, as in `invalid` or `shouldn't`, is none."""
    short, long = sorted((old, new), key=len)
    has_affix = long.endswith(short) or (long.startswith(short) and (len(long) > len(short) + 1 or long in _NEGATIONS))
    if short == long or is_typo(old, new):
        return True
    may_be_close = (short + long).isalpha() and not has_affix and len(long) <= LONGEST_NAME
    return may_be_close and SequenceMatcher(None, old, new).ratio() >= _MISSPELT
