"""Reads a zip archive that is not trusted. Nothing is unpacked to disk, and no member inflates past its stated size."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, BinaryIO, cast

from govbot.base.errors import Unreadable
from govbot.formats.reading import Input
from govbot.formats.streams import raw_chunks

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MEMBERS = 1_000_000

_ENTRY = b"PK\1\2"  # starts each member's entry in the archive's directory
_DAMAGED = zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError, ValueError, OverflowError, RuntimeError


def zip_members(content: IO[bytes], damaged: Unreadable, *, zstandard: bool = False) -> list[Input]:
    """The archive's members, which can be read while `content` is open. The caller limits the sum of their sizes.

    `damaged` is raised for an archive or a member that cannot be read. That includes a member which is encrypted, or is
    compressed with anything but Deflate or, if allowed, Zstandard: `zipfile` may inflate other methods without bound.
    """
    content.seek(0)
    # Counted before opening, which loads the whole directory into memory.
    if sum(chunk.count(_ENTRY) for chunk in raw_chunks(content)) > MEMBERS:
        message = f"The archive is over the limit of {MEMBERS:,} members."
        raise Unreadable(message, "Supply the results as one JSON Lines file instead.", damaged.problem.path)
    try:
        archive = zipfile.ZipFile(content)
    except _DAMAGED:
        raise damaged from None
    methods = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, *([zipfile.ZIP_ZSTANDARD] if zstandard else [])}

    @contextmanager
    def open_member(member: zipfile.ZipInfo) -> Iterator[BinaryIO]:
        if member.compress_type not in methods:
            raise damaged
        try:
            with archive.open(member) as stream:
                yield cast(BinaryIO, stream)
        except _DAMAGED:
            raise damaged from None

    return [
        Input(member.filename, partial(open_member, member), partial(int, member.file_size))
        for member in archive.infolist()
    ]
