"""Inspect's `.eval` log, a zip archive. It is untrusted, so it is bounded and never unpacked."""

import sys
import zlib
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats import Input
from govbot.formats.batches import BadRecord
from govbot.formats.json_rows import load_json, refuse_past_limits
from govbot.formats.streams import raw_chunks
from govbot.results.harnesses.records import Lined, mapping

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

ARCHIVE = 2048 * limits.MIB
MEMBERS = 1_000_000

_ENTRY = b"PK\1\2"  # starts each member's entry in the archive's directory
_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD
_DAMAGED = zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError, ValueError, OverflowError, RuntimeError
_EXPORT = "Supply the scores as JSON Lines instead, with the id and a column for each metric."


def samples_in(file: Input) -> Iterator[Lined]:
    """Each sample, as a log of its own."""
    with TemporaryFile() as copy:
        _copy(file, copy)
        try:
            with zipfile.ZipFile(copy) as archive:
                header, samples = _members(archive, file)
                evaluation = mapping(_loaded(archive, header, file.path)).get("eval")
                for member in samples:
                    yield 0, {"eval": evaluation, "samples": [_loaded(archive, member, file.path)]}
        except (*_DAMAGED, BadRecord):
            raise _damaged(file) from None


def _loaded(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: str) -> object:
    with archive.open(member) as stream:
        # With no size given, a member that lies about its own would be inflated whole.
        content = stream.read(member.file_size + 1)
    try:
        refuse_past_limits([content])
    except BadRecord as bad:
        raise Unreadable(bad.message, bad.fix, path) from None
    return load_json(content)


def _copy(file: Input, copy: IO[bytes]) -> None:
    """A zip is read from its end, and a blob's stream cannot seek."""
    if file.size() > ARCHIVE:
        raise Unreadable(f"The archive is over the limit of {ARCHIVE // limits.MIB:,} MiB.", _EXPORT, file.path)
    entries = 0
    with file.open() as stream:
        for chunk in raw_chunks(stream):
            # Counted here, since opening the archive loads its whole directory.
            entries += chunk.count(_ENTRY)
            if entries > MEMBERS:
                raise Unreadable(f"The archive is over the limit of {MEMBERS:,} members.", _EXPORT, file.path)
            copy.write(chunk)


def _members(archive: zipfile.ZipFile, file: Input) -> tuple[zipfile.ZipInfo, list[zipfile.ZipInfo]]:
    """The header, and the samples."""
    members = {member.filename: member for member in archive.infolist()}  # a sample logged again replaces itself
    header = members.get("header.json") or members.get("_journal/start.json")
    if header is None:
        raise Unreadable("This zip archive is not an Inspect log.", "Supply the results file itself.", file.path)
    samples = [own for name, own in members.items() if name.startswith("samples/") and name.endswith(".json")]
    if any(own.compress_type not in _METHODS for own in (header, *samples)):
        raise _damaged(file)
    sizes = [own.file_size for own in (header, *samples)]
    if max(sizes) > limits.RECORD:
        raise Unreadable(f"A sample is over the limit of {limits.RECORD // limits.MIB} MiB.", _EXPORT, file.path)
    if sum(sizes) > max(limits.INFLATED_FREELY, limits.INFLATION * file.size()):
        message = f"The archive inflates to over {limits.INFLATION} times its size, which is the limit."
        raise Unreadable(message, _EXPORT, file.path)
    return header, samples


def _damaged(file: Input) -> Unreadable:
    return Unreadable("The archive is damaged or cut short.", "Supply the log as Inspect wrote it.", file.path)
