"""Hashes every run of a few words in many texts at once. A collision costs only a needless comparison."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

Numbers = NDArray[numpy.int64]

_ODD = numpy.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = numpy.array([(1 << 8 * n) - 1 for n in range(9)], numpy.uint64)


class Shingles(NamedTuple):
    """There is one for each word, which it starts with. The last few of a text run into the next text."""

    hashes: NDArray[numpy.uint64]
    sizes: Numbers  # in bytes
    bounds: Numbers  # where each text's begin, then where the last one's end


def shingles(wordings: Sequence[bytes], width: int) -> Shingles:
    content = b" ".join([*wordings, *[b"-"] * (width - 1), b"-" * 8])
    ends = numpy.flatnonzero(numpy.frombuffer(content, numpy.uint8) == ord(" "))
    starts = numpy.concatenate([[0], ends[:-1] + 1])
    # A word is known by its first and last eight bytes, each read as one number.
    eights: NDArray[numpy.uint64] = numpy.ndarray(len(content) - 7, "<u8", content, strides=[1])
    lengths = ends - starts
    words = eights[starts] & _FIRST_BYTES[numpy.minimum(lengths, 8)]
    long = numpy.flatnonzero(lengths > 8)
    words[long] = _mixed(words[long]) + eights[ends[long] - 8]
    count = len(words) - width + 1
    hashes = _mixed(words[:count])
    for offset in range(1, width):
        hashes = _mixed(hashes + words[offset : offset + count])
    offsets = numpy.cumsum([0, *(len(own) + 1 for own in wordings)])
    return Shingles(hashes, ends[width - 1 :] - starts[:count], numpy.searchsorted(ends, offsets))


def _mixed(values: NDArray[numpy.uint64]) -> NDArray[numpy.uint64]:
    return (values ^ (values >> numpy.uint64(29))) * _ODD
