"""The classes of a nominal label."""

import re

from govbot.formats.batches import Batch
from govbot.formats.values import as_texts
from govbot.rows.profile import Masks
from govbot_rules.core.text import fold, is_private

# A data frame writes a column of whole numbers like this once it has a blank.
_WHOLE = re.compile(r"(-?\d+)\.0")


def _is_content(answer: str) -> bool:
    """A sentence or a long number is what someone wrote, not the name of a class."""
    return is_private(answer) or len(answer.split()) > 4 or sum(map(str.isdigit, answer)) > 6


class Classes:
    """Gives answers that fold alike one name: their first spelling, or its place if that may be row content."""

    def __init__(self) -> None:
        self._by_spelling = {"": ""}
        self._by_meaning: dict[str, str] = {}
        self._masks = Masks()

    def of(self, batch: Batch, field: str) -> list[str] | None:
        """Each row's class, which is "" for a blank. None if the rows lack the field."""
        column = batch.column(field)
        if column is None:
            return None
        texts = as_texts(column)
        if not self._by_spelling.keys() >= set(texts):
            for index, text in enumerate(texts):
                if text not in self._by_spelling:
                    plain = whole[1] if (whole := _WHOLE.fullmatch(text)) else text
                    name = self._masks.name("", plain, batch.place(index)) if _is_content(plain) else plain
                    self._by_spelling[text] = self._by_meaning.setdefault(fold(plain), name)
        return list(map(self._by_spelling.__getitem__, texts))
