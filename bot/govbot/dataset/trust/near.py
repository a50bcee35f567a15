"""Near matches between a few texts and a stream of many.

Each of the few is indexed by some short runs of its words, its anchors. A streamed text is compared only with those
whose anchors it has, and with a bounded number of them, so the time is linear in the stream.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from rapidfuzz.distance import LCSseq

SHARED = 80  # percent of the longer text's words, in the same order
# With fewer words than this, one other word makes another question, and a longer text may hold them all by chance.
TELLING = 8

_WIDTHS = 3, 5  # words in an anchor
_ANCHORS = 16  # of one text
_CROWD = 8  # texts to an anchor; a run that more of them share is a template
_MISSES = 8  # failed comparisons for one streamed text


def is_near(text: bytes, other: bytes) -> bool:
    """Both are wordings."""
    ours, theirs = text.split(), other.split()
    return _alike(ours, theirs) or _quoted(text, other)


def _alike(ours: list[bytes], theirs: list[bytes]) -> bool:
    shorter, longer = (len(ours), len(theirs)) if len(ours) < len(theirs) else (len(theirs), len(ours))
    needed = max(-(-SHARED * longer // 100), min(shorter, TELLING))
    return shorter >= needed and LCSseq.similarity(ours, theirs, score_cutoff=needed) > 0


def _quoted(text: bytes, other: bytes) -> bool:
    return text in other and text.count(b" ") + 1 >= TELLING and b" %b " % text in b" %b " % other


def _runs(words: list[bytes], width: int) -> Iterator[int]:
    return map(hash, zip(*[words[start:] for start in range(width)], strict=False))


class NearIndex:
    def __init__(self, texts: Sequence[bytes]) -> None:
        self._texts = texts
        self._found: set[int] = set()
        # With a very small vocabulary, three words tell no texts apart.
        for self._width in _WIDTHS:
            self._holders: dict[int, list[int]] = {}
            self._anchors = [self._anchor(number, text.split()) for number, text in enumerate(texts)]
            if sum(len(own) for own in self._holders.values() if len(own) > 2) < 3 * len(self._holders) + 1000:
                break

    def _anchor(self, number: int, words: list[bytes]) -> int:
        """Takes a run from each stretch of the text: the least shared, then the longest, which is likely the rarest."""
        runs, holders, width, taken = list(_runs(words, self._width)), self._holders, self._width, 0
        stretches = min(_ANCHORS, len(runs))

        def commonness(at: int) -> tuple[int, int]:
            return len(holders.get(runs[at], ())), -sum(map(len, words[at : at + width]))

        for stretch in range(stretches):
            choices = range(stretch * len(runs) // stretches, (stretch + 1) * len(runs) // stretches)
            own = holders.setdefault(runs[min(choices[:8], key=commonness)], [])
            if len(own) < _CROWD and number not in own:
                own.append(number)
                taken += 1
        return taken

    def matches(self, other: bytes) -> Iterator[int]:
        """The numbers of the texts that are near this one. Each is given only the first time."""
        theirs, anchors, found = other.split(), self._anchors, self._found
        shared = self._holders.keys() & _runs(theirs, self._width)
        if not shared:
            return
        hits = Counter(chain.from_iterable(map(self._holders.__getitem__, shared)))
        # One anchor of many is a coincidence.
        likely = [(-n / anchors[own], own) for own, n in hits.items() if 6 * n >= anchors[own] and own not in found]
        misses = 0
        for _, number in sorted(likely):
            text = self._texts[number]
            if _alike(text.split(), theirs) or (hits[number] == anchors[number] and _quoted(text, other)):
                found.add(number)
                yield number
            elif (misses := misses + 1) == _MISSES:
                return
