"""Names the classes of a label, such as `refund` and `other`, from the answers as rows spell them."""

import re
from collections.abc import Callable, Sequence

from govbot.formats.values import without_zero_fraction
from govbot.row_engine.profile import Masks
from govbot_rules.core.places import Place
from govbot_rules.core.text import fold, is_private

_LABEL_SEPARATOR = re.compile(r"[,;|\u3001\uff0c\uff1b]|(?<=')\s+(?=')")  # NumPy prints `['a' 'b']`
_LIST = re.compile(r"\[.*\]|\('.*\)|\{[^:]*\}", re.DOTALL)  # or a tuple or a set, as Python prints it


def _label_set(answer: str) -> frozenset[str] | None:
    """The labels that an answer lists, as in `["a", "b"]` or `a; b`. None where their order has a meaning.

    It has one in a list with repeats, such as a tag for each word, in a list of flags, and in a number with a comma.
    """
    is_list = _LIST.fullmatch(answer) is not None
    inside = (answer[1:-1] if is_list else answer).rstrip(",;|")
    labels = [fold(label.strip().strip("\"'")) for label in _LABEL_SEPARATOR.split(inside)]
    distinct = frozenset(labels)
    if "{" in inside or "[" in inside or len(distinct) < len(labels):
        return None
    if distinct in ({"0", "1"}, {"true", "false"}) or (not is_list and re.search(r"\d,\d", answer)):
        return None
    return distinct


def _is_row_content(answer: str) -> bool:
    """Whether an answer must not be shown. A sentence or a long number is not the name of a class."""
    return is_private(answer) or len(answer.split()) > 4 or sum(map(str.isdigit, answer)) > 6


class ClassNames:
    """Gives answers that differ only in spelling one name: the first spelling, or its place if it may be content."""

    def __init__(self, *, ordered: bool = False) -> None:
        self._ordered = ordered  # whether a list is a ranking, and not a set of labels
        self._by_spelling = {"": ""}
        self._by_folded: dict[str | frozenset[str], str] = {}
        self._masks = Masks()

    @property
    def are_rankings(self) -> bool:
        """Whether all the answers so far list the same things, so that only their order can be the answer."""
        return len(self._by_folded) == 1 and all(isinstance(key, frozenset) and len(key) > 1 for key in self._by_folded)

    def of(self, answers: Sequence[str], place: Callable[[int], Place]) -> list[str]:
        """The class of each answer, or "" for a blank. `place` says where the answer at an index is."""
        if not self._by_spelling.keys() >= set(answers):
            for index, answer in enumerate(answers):
                if answer not in self._by_spelling:
                    plain = without_zero_fraction(answer)
                    name = self._masks.name("", plain, place(index)) if _is_row_content(plain) else plain
                    labels = None if self._ordered else _label_set(plain)
                    self._by_spelling[answer] = self._by_folded.setdefault(labels or fold(plain), name)
        return list(map(self._by_spelling.__getitem__, answers))
