"""Names the classes of a label, such as `refund` and `other`, from the answers as rows spell them."""

import re
from collections.abc import Callable, Sequence

from govbot.row_engine.profile import Masks
from govbot_rules.core.places import Place
from govbot_rules.core.text import fold, is_private

# A data frame writes a column of whole numbers as `1.0` once it has a blank.
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0")


def _is_row_content(answer: str) -> bool:
    """Whether an answer must not be shown. A sentence or a long number is not the name of a class."""
    return is_private(answer) or len(answer.split()) > 4 or sum(map(str.isdigit, answer)) > 6


class ClassNames:
    """Gives answers that differ only in spelling one name: the first spelling, or its place if it may be content."""

    def __init__(self) -> None:
        self._by_spelling = {"": ""}
        self._by_folded: dict[str, str] = {}
        self._masks = Masks()

    def of(self, answers: Sequence[str], place: Callable[[int], Place]) -> list[str]:
        """The class of each answer, or "" for a blank. `place` says where the answer at an index is."""
        if not self._by_spelling.keys() >= set(answers):
            for index, answer in enumerate(answers):
                if answer not in self._by_spelling:
                    plain = number[1] if (number := _WHOLE_NUMBER.fullmatch(answer)) else answer
                    name = self._masks.name("", plain, place(index)) if _is_row_content(plain) else plain
                    self._by_spelling[answer] = self._by_folded.setdefault(fold(plain), name)
        return list(map(self._by_spelling.__getitem__, answers))
