"""Tells a correction, such as of a typo, from an edit that makes a text say something else."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import chain, compress, count, pairwise
from operator import ne

from govbot.formats.values import Row, differ, has_value, words_in
from govbot_rules.core.text import LONGEST_NAME, fold

_MISSPELT = 0.8  # the share of its letters that a word keeps when its spelling is corrected
_FEWEST_BEFORE_CUT = 3  # words that must stand before a cut-off one for its completion to be a correction


def is_touched_up(old: Row, new: Row) -> bool:
    """Whether one field changed, and it only gained words or had a typo or its spacing corrected."""
    changed = [name for name in old | new if differ(old.get(name), new.get(name))]
    if len(changed) != 1:
        return not changed
    was, now = words_in(old.get(changed[0])), words_in(new.get(changed[0]))
    if not was:
        return len(old | new) > 1
    if "".join(was) == "".join(now):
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


def is_respelled(old: str, new: str) -> bool:
    """Whether two texts differ only in typos, letter case, spacing and punctuation around words."""
    was, now = ([word for raw in fold(text).split() if (word := _bare(raw))] for text in (old, new))
    if "".join(was) == "".join(now):
        return True
    return len(was) == len(now) and all(a == b or is_misspelt(a, b) for a, b in zip(was, now, strict=True))


def _bare(word: str) -> str:
    return "" if word == "-" else word.strip("*_`\"'“”,;:!?()").rstrip(".")


def is_misspelt(old: str, new: str) -> bool:
    """Whether one word is the other with a typo. A prefix or a suffix, as in `invalid` or `shouldn't`, is none."""
    short, long = sorted((word.replace("'", "") for word in (old, new)), key=len)
    has_affix = long.endswith(short) or (long.startswith(short) and len(long) > len(short) + 1)
    if short == long or is_typo(old, new):
        return True
    may_be_close = (short + long).isalpha() and not has_affix and len(long) <= LONGEST_NAME
    return may_be_close and SequenceMatcher(None, old, new).ratio() >= _MISSPELT
