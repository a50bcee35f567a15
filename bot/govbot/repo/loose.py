"""A large loose object, read from its file: git inflates at a third of the speed, and maps all of it into memory."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from io import BufferedReader, BytesIO, RawIOBase
from typing import Any, BinaryIO

from isal import igzip_lib

# A thread waits some milliseconds for its turn, so each turn must be worth it.
_BLOCK = 1 << 20
_AHEAD = 3  # blocks


class Damaged(Exception):
    pass


@contextmanager
def inflated(file: BinaryIO, size: int) -> Iterator[BinaryIO]:
    """The content of a blob of `size` bytes."""
    header = b"blob %d\0" % size
    with file, ThreadPoolExecutor(1) as thread:
        stream = BufferedReader(_Ahead(_blocks(file, len(header) + size), thread))
        if stream.read(len(header)) != header:
            raise Damaged
        yield stream


def _blocks(file: BinaryIO, left: int) -> Iterator[bytes]:
    inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
    while not inflater.eof:
        compressed = b""
        if inflater.needs_input and not (compressed := file.read(_BLOCK // 2)):
            raise Damaged
        try:
            block = inflater.decompress(compressed, _BLOCK)
        except igzip_lib.IsalError:  # type: ignore[misc]
            raise Damaged from None
        left -= len(block)
        yield block
    if left:
        raise Damaged


class _Ahead(RawIOBase):
    """Makes the next block on another core while this one is read."""

    def __init__(self, blocks: Iterator[bytes], thread: ThreadPoolExecutor) -> None:
        self._blocks, self._thread = blocks, thread
        self._block, self._coming = BytesIO(), deque(self._order() for _ in range(_AHEAD))

    def _order(self) -> Future[bytes | None]:
        return self._thread.submit(lambda: next(self._blocks, None))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (filled := self._block.readinto(buffer)) and (block := self._coming[0].result()) is not None:
            self._block = BytesIO(block)
            self._coming.popleft()
            self._coming.append(self._order())
        return filled
