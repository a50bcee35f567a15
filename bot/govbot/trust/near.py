"""Near matches between a few texts and a stream of many.

Each of the few is indexed by some short runs of its words, its anchors. A streamed text is compared only with those
whose anchors it has, and with a bounded number of them, so the time is linear in the stream.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy
from rapidfuzz.distance import LCSseq

from govbot.trust.shingles import Numbers, shingles

SHARED = 80  # percent of the longer text's words, in the same order
# With fewer words than this, one other word makes another question, and a longer text may hold them all by chance.
TELLING = 8

_WIDTHS = 3, 5  # words in an anchor
_ANCHORS = 16  # of one text
_CROWD = 8  # texts to an anchor; a run that more of them share is a template
_MISSES = 8  # failed comparisons for one streamed text
# The share of its anchors that a text must meet to be compared: one of many is a coincidence. Each failed comparison
# raises it, so that what a template shares with the whole stream soon stops counting.
_BAR, _RAISE = 0.16, 0.001
_SIEVE_BITS = 23
_AT_ONCE = 500  # texts that are indexed


def is_near(text: bytes, other: bytes) -> bool:
    """Both are wordings."""
    return _quoted(text, other) or _alike(text.split(), other.split())


def _alike(ours: list[bytes], theirs: list[bytes]) -> bool:
    shorter, longer = (len(ours), len(theirs)) if len(ours) < len(theirs) else (len(theirs), len(ours))
    needed = max(-(-SHARED * longer // 100), min(shorter, TELLING))
    return shorter >= needed and LCSseq.similarity(ours, theirs, score_cutoff=needed) > 0


def _quoted(text: bytes, other: bytes) -> bool:
    return text in other and text.count(b" ") + 1 >= TELLING and b" %b " % text in b" %b " % other


def _anchors(texts: Sequence[bytes], width: int) -> dict[int, list[int]]:
    """Each anchor, with the texts that have it. A text takes one from each stretch of its length."""
    holders: dict[int, list[int]] = {}
    for first in range(0, len(texts), _AT_ONCE):
        hashes, sizes, bounds = (own.tolist() for own in shingles(texts[first : first + _AT_ONCE], width))
        for number, (start, end) in enumerate(pairwise(bounds), first):
            runs = end - start - width + 1
            stretches = min(_ANCHORS, runs)
            for stretch in range(stretches):
                choices = range(start + stretch * runs // stretches, start + (stretch + 1) * runs // stretches)
                # The least shared, then the longest, which is likely the rarest.
                *_, best = min((len(holders.get(hashes[at], ())), -sizes[at], at) for at in choices[:8])
                own = holders.setdefault(hashes[best], [])
                if len(own) < _CROWD and number not in own:
                    own.append(number)
    return holders


class NearIndex:
    def __init__(self, texts: Sequence[bytes]) -> None:
        self._texts = texts
        for self._width in _WIDTHS:
            holders = _anchors(texts, self._width)
            # With a very small vocabulary, three words tell no texts apart.
            if sum(len(own) for own in holders.values() if len(own) > 2) < 3 * len(holders) + 1000:
                break
        keys = sorted(holders)
        self._keys = numpy.array([*keys, 2**64 - 1], numpy.uint64)
        self._holders = numpy.fromiter(chain.from_iterable(map(holders.__getitem__, keys)), numpy.int64)
        self._crowds = numpy.array([*(len(holders[key]) for key in keys), 0])
        self._firsts = numpy.cumsum(self._crowds) - self._crowds
        self._sieve = numpy.zeros(1 << _SIEVE_BITS, bool)
        self._sieve[self._keys >> numpy.uint64(64 - _SIEVE_BITS)] = True
        self._anchors = numpy.bincount(self._holders, minlength=len(texts))
        self._lengths = numpy.array([text.count(b" ") + 1 for text in texts])
        self._bars = numpy.full(len(texts), _BAR)

    def matches(self, others: Sequence[bytes]) -> Iterator[tuple[int, int]]:
        """Which of these is near which of the texts. A text is given only the first time."""
        misses = [0] * len(others)
        for other, number in self._likely(others) if others and len(self._holders) else ():
            if misses[other] < _MISSES and self._bars[number] < 1:
                if is_near(self._texts[number], others[other]):
                    self._bars[number] = 1
                    yield other, number
                else:
                    misses[other] += 1
                    self._bars[number] += _RAISE

    def _likely(self, others: Sequence[bytes]) -> Iterator[tuple[int, int]]:
        """For each of these, the texts worth comparing, the likeliest first."""
        hashes, _, bounds = shingles(others, self._width)
        at = numpy.flatnonzero(self._sieve[(hashes >> numpy.uint64(64 - _SIEVE_BITS)).view(numpy.int64)])
        keys = numpy.searchsorted(self._keys, hashes[at])
        known = self._keys[keys] == hashes[at]
        other, keys, _ = _pairs(numpy.searchsorted(bounds, at[known], "right") - 1, keys[known])
        crowds = self._crowds[keys]
        places = numpy.repeat(self._firsts[keys] - (numpy.cumsum(crowds) - crowds), crowds) + numpy.arange(crowds.sum())
        other, text, hits = _pairs(numpy.repeat(other, crowds), self._holders[places])
        share, ours, theirs = hits / self._anchors[text], self._lengths[text], numpy.diff(bounds)[other]
        as_long = 100 * numpy.minimum(ours, theirs) >= SHARED * numpy.maximum(ours, theirs)
        may_be_quoted = (share == 1) & (ours >= TELLING)
        worth = numpy.flatnonzero((as_long | may_be_quoted) & (share > self._bars[text]))
        worth = worth[numpy.lexsort([-share[worth], other[worth]])]
        return zip(other[worth].tolist(), text[worth].tolist(), strict=True)


def _pairs(first: Numbers, second: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """The distinct pairs, and how often each occurs."""
    pairs, counts = numpy.unique(first << 32 | second, return_counts=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts
