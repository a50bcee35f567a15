"""Finds near duplicates between a dataset's normalised texts and a stream of many others.

Each of the dataset's texts is indexed by some of its shingles (runs of a few words), called its anchors. A streamed
text is compared only with texts whose anchors it has, and with a bounded number of them, so the time is linear.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

from govbot_rules.core.text import is_unspaced

Numbers = NDArray[numpy.int64]
Hashes = NDArray[numpy.uint64]

SHARED_PERCENT = 80  # of the longer text's words, in the same order
# In a shorter text, one different word makes a different question, and a long text may contain it by chance.
MIN_WORDS = 8
_MIN_LETTERS = 12  # the same limit for a text that is mostly in a script without spaces

_SHINGLE_WIDTHS = 3, 5  # words; the second is for a vocabulary so small that three words tell no texts apart
_ANCHORS_PER_TEXT = 16
_TEXTS_PER_ANCHOR = 8  # a shingle that more texts share is part of a template
_MAX_MISSES = 8  # failed comparisons for one streamed text
# A text is compared only with those that have more than this share of its anchors, since one of many is a coincidence.
# Each failed comparison raises its threshold, so what a template shares with the whole stream soon stops counting.
_THRESHOLD, _THRESHOLD_STEP = 0.16, 0.001
_FILTER_BITS = 23  # of a hash, for the table that rules out most shingles before the binary search
_INDEXED_AT_ONCE = 500  # texts

_MULTIPLIER = numpy.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = numpy.array([(1 << 8 * size) - 1 for size in range(9)], numpy.uint64)  # masks, by number of bytes


def is_near_duplicate(text: bytes, other: bytes) -> bool:
    """Whether `other` quotes `text`, or they share 80% of their words in order. Both are normalised."""
    return _is_quoted(text, other) or _share_most_words(text.split(), other.split())


def is_padded_copy(text: bytes, other: bytes) -> bool:
    """Whether `other` has all the words of `text` in their order, perhaps among more. Both are normalised."""
    words = text.split()
    return LCSseq.similarity(words, other.split(), score_cutoff=len(words)) > 0


def _share_most_words(words: list[bytes], other_words: list[bytes]) -> bool:
    shorter, longer = sorted((len(words), len(other_words)))
    needed = max(-(-SHARED_PERCENT * longer // 100), min(shorter, MIN_WORDS))
    shared = LCSseq.similarity(words, other_words, score_cutoff=needed) if shorter >= needed else 0
    return shared > 0 and (shared == shorter or _is_enough(shared, words))


def _is_enough(shared: int, words: list[bytes]) -> bool:
    """Whether so many of a text's words are unlikely to be in another text by chance."""
    if MIN_WORDS <= shared < _MIN_LETTERS:
        return 2 * sum(is_unspaced(word.decode()) for word in words) <= len(words)
    return shared >= MIN_WORDS


def _is_quoted(text: bytes, other: bytes) -> bool:
    return text in other and _is_enough(text.count(b" ") + 1, text.split()) and b" %b " % text in b" %b " % other


class NearIndex:
    """An index of texts by their anchors, held in arrays so that a whole batch is looked up at once."""

    def __init__(
        self,
        texts: Sequence[bytes],
        is_match: Callable[[bytes, bytes], bool] = is_near_duplicate,
        shortest_quote: int = MIN_WORDS,
    ) -> None:
        """A text of fewer words than `shortest_quote` is not sought inside much longer ones."""
        self._texts, self._is_match, self._shortest_quote = texts, is_match, shortest_quote
        for self._width in _SHINGLE_WIDTHS:
            holders = _anchors(texts, self._width)
            if sum(len(numbers) for numbers in holders.values() if len(numbers) > 2) < 3 * len(holders) + 1000:
                break
        anchors = sorted(holders)
        self._anchors = numpy.array([*anchors, 2**64 - 1], numpy.uint64)
        # The numbers of the texts that have each anchor, end to end, with the size and start of each anchor's list.
        self._holders = numpy.fromiter(chain.from_iterable(map(holders.__getitem__, anchors)), numpy.int64)
        self._holder_counts = numpy.array([*(len(holders[anchor]) for anchor in anchors), 0])
        self._holder_starts = numpy.cumsum(self._holder_counts) - self._holder_counts
        self._filter = numpy.zeros(1 << _FILTER_BITS, bool)
        self._filter[self._anchors >> numpy.uint64(64 - _FILTER_BITS)] = True
        self._anchor_counts = numpy.bincount(self._holders, minlength=len(texts))
        self._word_counts = numpy.array([text.count(b" ") + 1 for text in texts])
        self._thresholds = numpy.full(len(texts), _THRESHOLD)

    def matches(self, others: Sequence[bytes]) -> Iterator[tuple[int, int]]:
        """Pairs of an index into `others` and the number of a text that it is near. Each text matches only once."""
        misses = [0] * len(others)
        for other, number in self._candidates(others) if others and len(self._holders) else ():
            if misses[other] < _MAX_MISSES and self._thresholds[number] < 1:
                if self._is_match(self._texts[number], others[other]):
                    self._thresholds[number] = 1
                    yield other, number
                else:
                    misses[other] += 1
                    self._thresholds[number] += _THRESHOLD_STEP

    def _candidates(self, others: Sequence[bytes]) -> Iterator[tuple[int, int]]:
        """The pairs that are worth comparing, with the likeliest first for each of `others`."""
        hashes, _, bounds = _shingles(others, self._width)
        # Find the shingles that are anchors.
        at = numpy.flatnonzero(self._filter[(hashes >> numpy.uint64(64 - _FILTER_BITS)).view(numpy.int64)])
        anchor = numpy.searchsorted(self._anchors, hashes[at])
        known = self._anchors[anchor] == hashes[at]
        other, anchor, _ = _count_pairs(numpy.searchsorted(bounds, at[known], "right") - 1, anchor[known])
        # Count the anchors that each pair shares.
        counts = self._holder_counts[anchor]
        starts = numpy.repeat(self._holder_starts[anchor] - (numpy.cumsum(counts) - counts), counts)
        holders = self._holders[starts + numpy.arange(counts.sum())]
        other, text, shared = _count_pairs(numpy.repeat(other, counts), holders)
        # Keep the pairs that share enough, and whose lengths allow a match.
        share = shared / self._anchor_counts[text]
        words, other_words = self._word_counts[text], numpy.diff(bounds)[other]
        similar_length = 100 * numpy.minimum(words, other_words) >= SHARED_PERCENT * numpy.maximum(words, other_words)
        may_be_quoted = (share == 1) & (words >= self._shortest_quote)
        kept = numpy.flatnonzero((similar_length | may_be_quoted) & (share > self._thresholds[text]))
        kept = kept[numpy.lexsort([-share[kept], other[kept]])]
        return zip(other[kept].tolist(), text[kept].tolist(), strict=True)


def _anchors(texts: Sequence[bytes], width: int) -> dict[int, list[int]]:
    """Each anchor's hash, with the numbers of the texts that have it. A text's anchors are spread along its length."""
    holders: dict[int, list[int]] = {}
    for first in range(0, len(texts), _INDEXED_AT_ONCE):
        hashes, sizes, bounds = (part.tolist() for part in _shingles(texts[first : first + _INDEXED_AT_ONCE], width))
        for number, (start, end) in enumerate(pairwise(bounds), first):
            runs = end - start - width + 1
            stretches = min(_ANCHORS_PER_TEXT, runs)
            for stretch in range(stretches):
                choices = range(start + stretch * runs // stretches, start + (stretch + 1) * runs // stretches)
                # The least shared, then the longest, which is likely the rarest.
                *_, best = min((len(holders.get(hashes[at], ())), -sizes[at], at) for at in choices[:8])
                numbers = holders.setdefault(hashes[best], [])
                if len(numbers) < _TEXTS_PER_ANCHOR and number not in numbers:
                    numbers.append(number)
    return holders


def _count_pairs(first: Numbers, second: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """The distinct pairs, and how often each occurs."""
    pairs, counts = numpy.unique(first << 32 | second, return_counts=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts


class _Shingles(NamedTuple):
    """One shingle starts at each word. The last few of a text run into the next text."""

    hashes: Hashes
    sizes: Numbers  # in bytes
    bounds: Numbers  # the index of each text's first shingle, then the total


def _shingles(texts: Sequence[bytes], width: int) -> _Shingles:
    """Hashes every run of `width` words in all the texts at once. A collision costs only a needless comparison."""
    content = b" ".join([*texts, *[b"-"] * (width - 1), b"-" * 8])
    ends = numpy.flatnonzero(numpy.frombuffer(content, numpy.uint8) == ord(" "))
    starts = numpy.concatenate([[0], ends[:-1] + 1])
    # A word is hashed by its first and last eight bytes, each read as one number.
    eights: Hashes = numpy.ndarray(len(content) - 7, "<u8", content, strides=[1])
    lengths = ends - starts
    words = eights[starts] & _FIRST_BYTES[numpy.minimum(lengths, 8)]
    long = numpy.flatnonzero(lengths > 8)
    words[long] = _mix(words[long]) + eights[ends[long] - 8]
    count = len(words) - width + 1
    hashes = _mix(words[:count])
    for offset in range(1, width):
        hashes = _mix(hashes + words[offset : offset + count])
    offsets = numpy.cumsum([0, *(len(text) + 1 for text in texts)])
    return _Shingles(hashes, ends[width - 1 :] - starts[:count], numpy.searchsorted(ends, offsets))


def _mix(values: Hashes) -> Hashes:
    return (values ^ (values >> numpy.uint64(29))) * _MULTIPLIER
