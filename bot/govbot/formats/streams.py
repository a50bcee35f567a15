"""Streams a file in chunks: inflated, converted to UTF-8 and cut at line ends, each within govbot's limits."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO, RawIOBase
from pkgutil import resolve_name
from typing import IO, BinaryIO

import webencodings

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.registry import Compression, compression_of
from govbot_rules.core.text import code

# Small enough that a batch stays in the processor's cache while it is split, hashed and parsed.
_CHUNK = 1 << 17
# The start of a file that has no byte-order mark and is not binary.
_NEEDS_NO_CHANGE = re.compile(rb"[\x01-\x7f]{3}[^\0]{13}")

NOT_UTF8 = "The bytes here are not UTF-8."
SET_ENCODING = (
    "Save the file as UTF-8. For a data file, `encoding` in `dataset.yml` can name another, such as `cp1254`."
)


def raw_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _CHUNK), b"")


class _CountingStream(RawIOBase):
    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self.bytes = stream, 0

    def read(self, size: int = -1) -> bytes:
        content = self._stream.read(size)
        self.bytes += len(content)
        return content


def byte_chunks(stream: BinaryIO, path: str) -> Iterator[bytes]:
    """The file's bytes, inflated if its name says that it is compressed."""
    compression = compression_of(path)
    return _inflated_chunks(stream, compression, path) if compression else raw_chunks(stream)


def text_chunks(stream: BinaryIO, path: str, encoding: str, longest_line: int | None = None) -> Iterator[bytes]:
    """The file's text as UTF-8, in chunks of whole lines that each end with `\\n`."""
    longest = longest_line or limits.RECORD
    if isinstance(stream, BytesIO) and encoding == "utf-8" and not compression_of(path):
        content = stream.getvalue()
        if len(content) <= min(_CHUNK, longest) and _NEEDS_NO_CHANGE.match(content) and b"\r" not in content:
            return iter([content if content.endswith(b"\n") else content + b"\n"])
    return _line_chunks(byte_chunks(stream, path), encoding, path, longest)


def _inflated_chunks(stream: BinaryIO, compression: Compression, path: str) -> Iterator[bytes]:
    compressed, inflated_bytes = _CountingStream(stream), 0
    try:
        with resolve_name(compression.opener)(compressed) as inflated:
            for chunk in raw_chunks(inflated):
                inflated_bytes += len(chunk)
                refuse_bomb(inflated_bytes, compressed.bytes, path)
                yield chunk
    except tuple(map(resolve_name, compression.errors)):
        raise Unreadable(f"The file is not {compression.name}, or is cut short.", "Compress it again.", path) from None


def refuse_bomb(inflated: int, size: int, path: str, fix: str = "Store it uncompressed.") -> None:
    """Raises `Unreadable` if a compressed file of `size` bytes inflates past the limit."""
    if inflated > max(limits.INFLATED_FREELY, limits.INFLATION * size):
        message = f"The file inflates to over {limits.INFLATION} times its size, which is the limit."
        raise Unreadable(message, fix, path)


def _as_utf8(chunks: Iterable[bytes], encoding: str, path: str) -> Iterator[bytes]:
    """The chunks converted to UTF-8. A byte-order mark overrides `encoding`."""
    decoder = webencodings.IncrementalDecoder(webencodings.Encoding(encoding, codecs.lookup(encoding)), "strict")
    line, chunks = 1, iter(chunks)
    try:
        for chunk in chunks:
            text = decoder.decode(chunk[:3])
            if decoder.encoding and decoder.encoding.name == "utf-8":
                # UTF-8 is validated when a record is parsed, so the base's unchanged records are never decoded.
                yield chunk.removeprefix(codecs.BOM_UTF8)
                yield from chunks
                return
            text += decoder.decode(chunk[3:])
            line += text.count("\n")
            yield text.encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        line += error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
        message = f"The bytes here are not {code(decoder.encoding.name if decoder.encoding else encoding)}."
        raise Unreadable(message, SET_ENCODING, path, line) from None


def _line_chunks(chunks: Iterable[bytes], encoding: str, path: str, longest: int) -> Iterator[bytes]:
    """The chunks, cut again so that each ends with a newline. CRLF and CR become LF."""
    held: list[bytes] = []
    held_bytes, after_return = 0, False
    for number, chunk in enumerate(_as_utf8(chunks, encoding, path)):
        if number == 0 and b"\0" in chunk[:16]:
            raise Unreadable("The file is binary, or UTF-16 without a byte-order mark.", SET_ENCODING, path, 1)
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = chunk.rfind(b"\n") + 1
        if held_bytes + (chunk.find(b"\n") if end else len(chunk)) > longest:
            raise too_long("A line", longest, path)
        if end:
            yield b"".join([*held, memoryview(chunk)[:end]])
            held, held_bytes = [], 0
        held.append(chunk[end:])
        held_bytes += len(chunk) - end
    if any(held):
        yield b"".join([*held, b"\n"])


def whole(chunks: Iterable[bytes], limit: int, path: str) -> bytes:
    """The chunks joined. Raises `Unreadable` as soon as they pass `limit` bytes."""
    held, total = [], 0
    for chunk in chunks:
        held.append(chunk)
        total += len(chunk)
        if total > limit:
            raise too_long("The file", limit, path)
    return b"".join(held)


def too_long(what: str, limit: int, path: str, line: int | None = None) -> Unreadable:
    """The error for a line, record or file of more than `limit` bytes."""
    fix = "Split it, or keep large content in files of its own. Many rows belong in JSON Lines."
    return Unreadable(f"{what} is over the limit of {limit // limits.MIB} MiB.", fix, path, line)


def decoded(content: bytes, path: str) -> str:
    """UTF-8 as text. Raises `Unreadable`, with the line of the first bad byte."""
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        raise Unreadable(NOT_UTF8, SET_ENCODING, path, content.count(b"\n", 0, error.start) + 1) from None


def text_of(content: bytes, path: str) -> str:
    """A card, a manifest or a policy as text, with LF line endings and no byte-order mark."""
    return decoded(b"".join(_line_chunks([content], "utf-8", path, limits.RECORD)), path)
