"""The results in an artifact's archive. It is untrusted, so it is bounded and never unpacked."""

import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from posixpath import basename
from typing import IO, BinaryIO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from govbot.base.errors import Unreadable
from govbot.base.limits import MIB
from govbot.formats import Input
from govbot.rows.layout import SLICE_REPORT
from govbot_rules.core.filenames import FORMAT_NAMES, format_of

ARCHIVE = 512 * MIB
UNPACKED = 4096 * MIB

_DAMAGED = (BadZipFile, EOFError, zlib.error, NotImplementedError, UnicodeDecodeError)


def too_large(what: str, limit: int) -> Unreadable:
    return Unreadable(f"{what} is over the limit of {limit // MIB:,} MiB.", "Upload only the results.")


def _damaged() -> Unreadable:
    return Unreadable("The artifact is not a readable zip archive.", "Upload it with `actions/upload-artifact`.")


def results_in(file: IO[bytes], dataset: str, others: Collection[str]) -> list[Input]:
    """Empty if all that the archive holds is named for the `others`."""
    try:
        archive = ZipFile(file)
    except (*_DAMAGED, OSError, ValueError):
        raise _damaged() from None
    found = [own for own in archive.infolist() if format_of(own.filename) or own.filename.endswith(".eval")]
    members = _chosen([own for own in found if not basename(own.filename).startswith(".")] or found, dataset, others)
    if not found:
        raise Unreadable("The artifact holds no results.", f"Upload a file whose name ends with {FORMAT_NAMES}.")
    # zipfile reads no more than a member's stated size, but only with these methods does it inflate no more.
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1 for member in members):
        raise _damaged()
    if sum(member.file_size for member in members) > UNPACKED:
        raise too_large("What the artifact holds", UNPACKED)
    return [Input(own.filename, partial(_open, archive, own), partial(int, own.file_size)) for own in members]


def _chosen(members: Sequence[ZipInfo], dataset: str, others: Collection[str]) -> list[ZipInfo]:
    """Those named as results, if any; of them, those named for the dataset, if any. Never another dataset's."""
    names = "|".join(map(re.escape, sorted({dataset, *others}, key=len, reverse=True)))
    mention = re.compile(rf"(?<![^\W_])(?:{names})(?![^\W_])")

    def owners(member: ZipInfo) -> list[str]:
        return mention.findall(re.sub(r"(^|/)(results|slice-report)\.[^/]*$", "", member.filename))

    def stem(member: ZipInfo) -> str:
        return basename(member.filename).removesuffix(".gz").rpartition(".")[0]

    found = [own for own in members if dataset in owners(own) or not owners(own)]
    found = (
        [own for own in found if stem(own) == "results"]
        or [own for own in found if basename(own.filename) == SLICE_REPORT]
        # lm-evaluation-harness writes these beside a summary that has no examples.
        or [own for own in found if stem(own).startswith("samples_")]
        or found
    )
    return [own for own in found if owners(own)] or found


@contextmanager
def _open(archive: ZipFile, member: ZipInfo) -> Iterator[BinaryIO]:
    try:
        with archive.open(member) as stream:
            yield cast(BinaryIO, stream)
    except _DAMAGED:
        raise _damaged() from None
