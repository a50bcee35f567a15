"""Three-way merges of plain values, of sequences and of text."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from rapidfuzz.distance import Indel

T = TypeVar("T")
U = TypeVar("U")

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


def _matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """For each item of `old` that `new` keeps, its index there."""
    if len(old) * len(new) > _MOST_COMPARISONS:
        raise Clashing("the text is too long to merge")
    blocks = Indel.opcodes(old, new).as_matching_blocks()
    return {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}


def _edits(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int, range]]:
    """Steps that cover `old`: a start, an end, and the indices in `new` of what stands there."""
    i = j = 0
    for kept_i, kept_j in [*_matches(old, new).items(), (len(old), len(new))]:
        if kept_i - i == kept_j - j:  # replaced one for one
            yield from ((i + n, i + n + 1, range(j + n, j + n + 1)) for n in range(kept_i - i))
        else:
            yield i, kept_i, range(j, kept_j)
        if kept_i < len(old):
            yield kept_i, kept_i + 1, range(kept_j, kept_j + 1)
        i, j = kept_i + 1, kept_j + 1


def hunks(keys: Sides[Sequence[Hashable]]) -> Iterator[Sides[list[int]]]:
    """Cuts three sequences into the smallest pieces that correspond. Unlike git's, neighbouring edits stay apart."""
    sides = keys.base, keys.branch
    steps = sorted(
        (start, end, side, indices.start, indices)
        for side, items in enumerate(sides)
        for start, end, indices in _edits(keys.ancestor, items)
    )
    position = 0
    while position < len(steps):
        start, end = steps[position][:2]
        taken: tuple[list[int], list[int]] = [], []
        while position < len(steps) and (steps[position][0] < end or steps[position][:2] == (start, end)):
            _, step_end, side, _, indices = steps[position]
            taken[side].extend(indices)
            end, position = max(end, step_end), position + 1
        yield Sides(list(range(start, end)), *taken)


def pieces(items: Sides[Sequence[T]], keys: Sides[Sequence[Hashable]]) -> Iterator[Sides[list[T]]]:
    """`hunks`, as the items themselves."""
    for hunk in hunks(keys):
        yield Sides(*([side[index] for index in indices] for side, indices in zip(items, hunk, strict=True)))


def merge_words(texts: Sides[bytes]) -> bytes:
    """Merges word by word. What both add in one place is all kept, the base's first. Raises `Clashing`."""
    tokens: Sides[Sequence[bytes]] = texts.map(_TOKEN.findall)
    merged = []
    for piece in pieces(tokens, tokens.map(list)):
        if piece.diverge and piece.ancestor:
            raise Clashing
        merged += piece.base + piece.branch if piece.diverge else piece.pick()
    return b"".join(merged)


def merge_lines(texts: Sides[bytes], newline: bytes = b"\n") -> tuple[bytes, bool]:
    """Merges line by line, then word by word. Returns the text, and whether a clash is marked in it."""
    if not texts.diverge:
        return texts.pick(), False
    lines: Sides[Sequence[bytes]] = texts.map(lambda text: text.splitlines(keepends=True))
    merged = [merge_passage(piece, newline) for piece in pieces(lines, lines.map(list))]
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
    try:
        if texts.base and texts.branch:
            return merge_words(texts), False
    except Clashing:
        pass
    return marked(texts.base, texts.branch, newline), True
