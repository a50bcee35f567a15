"""Three-way merges of plain values, of sequences and of text."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from rapidfuzz.distance import Indel

T = TypeVar("T")
U = TypeVar("U")

BASE, BRANCH = 1, 2  # their indices in `Sides`
OPPOSITE = {BASE: BRANCH, BRANCH: BASE}

MARKER = re.compile(rb"^(?:<{7}|={7}|\|{7}|>{7})(?: |\r?$)", re.MULTILINE)
OPENING_MARKER = b"<<<<<<< the base's"
_TOKEN = re.compile(rb"\d(?:[\d.:-]*\d)?|[\w\x80-\xff]+|\r\n|.", re.DOTALL)
_MOST_COMPARISONS = 10**9  # aligning two sequences takes a bit of memory for each pair of items


class Sides(NamedTuple, Generic[T]):
    """Three versions of something: the common `ancestor`, the `base` branch's and the `branch`'s own."""

    ancestor: T
    base: T
    branch: T

    def map(self, function: Callable[[T], U]) -> "Sides[U]":
        return Sides(*map(function, self))

    def pick(self) -> T:
        """The version of the side that changed it; the base's if both did."""
        return self.branch if self.base == self.ancestor else self.base

    @property
    def diverge(self) -> bool:
        """Whether both sides changed it, and not in the same way."""
        return self.ancestor != self.base != self.branch != self.ancestor


class Clashing(Exception):
    """The two sides' changes cannot both be kept. The argument, if any, is the field or the cause."""


def marked(base: bytes, branch: bytes, newline: bytes) -> bytes:
    """Both sides' text between conflict markers."""
    base, branch = (text + newline if text and not text.endswith(newline[-1:]) else text for text in (base, branch))
    return b"".join([OPENING_MARKER, newline, base, b"=======", newline, branch, b">>>>>>> the branch's", newline])


def _edits(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int, int, int]]:
    """Steps that cover `old`: a start and an end in it, and those of what stands there in `new`."""
    if len(old) * len(new) > _MOST_COMPARISONS:
        raise Clashing("the text is too long to merge")
    i = j = 0
    for kept_i, kept_j, size in Indel.opcodes(old, new).as_matching_blocks():  # an empty block ends them
        if kept_i - i != kept_j - j:
            yield i, kept_i, j, kept_j
            i, j = kept_i, kept_j
        # The items that are replaced one for one, and those that are kept, are each a step.
        yield from ((i + n, i + n + 1, j + n, j + n + 1) for n in range(kept_i + size - i))
        i, j = kept_i + size, kept_j + size


def hunks(items: Sides[list[T]], key: Callable[[T], Hashable] = lambda item: item) -> Iterator[Sides[list[T]]]:
    """Cuts three sequences into the smallest pieces that correspond. Unlike git's, neighbouring edits stay apart."""
    keys = items.map(lambda side: list(map(key, side)))
    steps = sorted(
        (start, end, side, *new) for side in (BASE, BRANCH) for start, end, *new in _edits(keys.ancestor, keys[side])
    )
    position = 0
    while position < len(steps):
        start, end = steps[position][:2]
        taken = Sides(list[T](), list[T](), list[T]())
        while position < len(steps) and (steps[position][0] < end or steps[position][:2] == (start, end)):
            _, step_end, side, new_start, new_end = steps[position]
            taken[side].extend(items[side][new_start:new_end])
            end, position = max(end, step_end), position + 1
        yield taken._replace(ancestor=items.ancestor[start:end])


def merge_words(texts: Sides[bytes]) -> bytes:
    """Merges word by word. What both add in one place is all kept, the base's first. Raises `Clashing`."""
    merged = []
    for piece in hunks(texts.map(_TOKEN.findall)):
        if piece.diverge and piece.ancestor:
            raise Clashing
        merged += piece.base + piece.branch if piece.diverge else piece.pick()
    return b"".join(merged)


def merge_lines(texts: Sides[bytes], newline: bytes) -> tuple[bytes, bool]:
    """Merges line by line, then word by word. Returns the text, and whether a clash is marked in it."""
    if not texts.diverge:
        return texts.pick(), False
    lines = texts.map(lambda text: text.splitlines(keepends=True))
    merged = [merge_passage(piece, newline) for piece in hunks(lines)]
    return b"".join(text for text, _ in merged), any(clashed for _, clashed in merged)


def merge_passage(lines: Sides[list[bytes]], newline: bytes) -> tuple[bytes, bool]:
    """Merges one hunk of lines. Returns the text, and whether it is a marked clash."""
    texts = lines.map(b"".join)
    if not texts.diverge:
        return texts.pick(), False
    if not lines.ancestor:
        if lines.base[0] == lines.branch[0] or lines.base[-1] == lines.branch[-1]:
            for longer, shorter in (texts.base, texts.branch), (texts.branch, texts.base):
                if shorter in longer:
                    return longer, False
        return texts.base + texts.branch, False
    if texts.base and texts.branch:
        with suppress(Clashing):
            return merge_words(texts), False
    return marked(texts.base, texts.branch, newline), True
