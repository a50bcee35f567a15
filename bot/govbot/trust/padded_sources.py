"""Narrows a split's texts, as they stream by, to the few that some new texts may hold with more words around them."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from os.path import commonprefix

from msgspec import Struct
from msgspec.structs import replace

_PER_INSERTION = 6  # words of a text, for each place inside it at which more may stand
_OPENING = 8  # words, which rule out most texts before the rest is split
_DIGITS = b"0123456789"


class Text(Struct, frozen=True, gc=False):
    """One row's normalised text."""

    whole: bytes
    asked: bytes  # without a chat's system prompt and replies
    split: str


def possible_sources(others: Iterable[Sequence[Text]], texts: Sequence[Text]) -> list[Text]:
    """Those of the batches of `others` that one of the `texts` may hold, each without the template of them all.

    Only these are kept, so a split of any size can be searched.
    """
    batches = filter(None, others)
    if not (first := next(batches, None)):
        return []
    # The template is known only at the end. Any one text has all its words, and it meets the rest in two places.
    template, with_template = _Template(first[0].asked), _Wording([*texts, first[0]], joints=2)
    kept: list[Text] = []
    for batch in chain([first], batches):
        template.narrow_to(batch)
        kept += with_template.covered(batch)
    return _Wording(texts).covered(template.removed_from(kept))


class _Wording:
    """The words and the pairs of words in some texts. `joints` more pairs may be missing from a text that it covers."""

    def __init__(self, texts: Sequence[Text], joints: int = 0) -> None:
        wordings = [text.asked.split() for text in texts]
        self._words, self._pairs = set(chain(*wordings)), set(chain(*map(pairwise, wordings)))
        self._joints = joints

    def covered(self, others: Iterable[Text]) -> list[Text]:
        """The `others` of which it has all words, and nearly all pairs of words."""
        has_all = self._words.issuperset
        return [
            other
            for other in others
            if has_all(other.asked.split(None, _OPENING)[:_OPENING])
            and has_all(words := other.asked.split())
            and len(set(pairwise(words)) - self._pairs) <= len(words) // _PER_INSERTION + self._joints
        ]


class _Template:
    """The words that all texts so far start and end with, which a leak need not take along."""

    def __init__(self, first: bytes) -> None:
        self._start, self._reversed_end = first, first[::-1]
        self._without_digits = first.translate(None, _DIGITS)
        self._only_numbers_differ = True

    def narrow_to(self, texts: Sequence[Text]) -> None:
        if self._start:
            self._start = _common_start([self._start, *(text.asked for text in texts)])
        if self._reversed_end:
            self._reversed_end = _common_start([self._reversed_end, *(text.asked[::-1] for text in texts)])
        if self._only_numbers_differ:
            self._only_numbers_differ = all(t.asked.translate(None, _DIGITS) == self._without_digits for t in texts)

    def removed_from(self, texts: list[Text]) -> list[Text]:
        """Texts that differ only by numbers stay whole, since another template may be filled with the same numbers."""
        if self._only_numbers_differ:
            return texts
        start, end = (words.rfind(b" ") + 1 for words in (self._start, self._reversed_end))
        return [replace(text, asked=text.asked[start : -end or None]) for text in texts]


def _common_start(texts: Sequence[bytes]) -> bytes:
    return commonprefix(texts) or b""  # noqa: RUF071
