"""Reads Inspect's `.eval` log: a zip archive with a header, and one JSON member for each sample."""

from collections.abc import Iterator, Sequence
from shutil import copyfileobj
from tempfile import TemporaryFile

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats import Input
from govbot.formats.archives import zip_members
from govbot.formats.batches import BadRecord
from govbot.formats.json_rows import load_json, refuse_past_limits
from govbot.formats.streams import refuse_bomb
from govbot.results.harnesses.records import Lined, mapping

ARCHIVE = 2048 * limits.MIB

_EXPORT = "Supply the scores as JSON Lines instead, with the id and a column for each metric."


def samples_in(file: Input) -> Iterator[Lined]:
    """Each sample, in the shape of a JSON log that holds only that sample."""
    if file.size() > ARCHIVE:
        raise Unreadable(f"The archive is over the limit of {ARCHIVE // limits.MIB:,} MiB.", _EXPORT, file.path)
    damaged = Unreadable("The archive is damaged or cut short.", "Supply the log as Inspect wrote it.", file.path)
    with TemporaryFile() as copy:
        with file.open() as stream:
            copyfileobj(stream, copy)  # a zip is read from its end, and a blob's stream cannot seek
        header, samples = _header_and_samples(zip_members(copy, damaged, zstandard=True), file)
        try:
            evaluation = mapping(_load(header, file.path)).get("eval")
            for sample in samples:
                yield 0, {"eval": evaluation, "samples": [_load(sample, file.path)]}
        except BadRecord:
            raise damaged from None


def _header_and_samples(members: Sequence[Input], file: Input) -> tuple[Input, list[Input]]:
    by_name = {member.path: member for member in members}  # a sample that is logged again replaces the earlier one
    header = by_name.get("header.json") or by_name.get("_journal/start.json")
    if header is None:
        raise Unreadable("This zip archive is not an Inspect log.", "Supply the results file itself.", file.path)
    samples = [member for name, member in by_name.items() if name.startswith("samples/") and name.endswith(".json")]
    sizes = [member.size() for member in (header, *samples)]
    if max(sizes) > limits.RECORD:
        raise Unreadable(f"A sample is over the limit of {limits.RECORD // limits.MIB} MiB.", _EXPORT, file.path)
    refuse_bomb(sum(sizes), file.size(), file.path, _EXPORT)
    return header, samples


def _load(member: Input, path: str) -> object:
    with member.open() as stream:
        # Without a size, `read` would inflate all of a member that understates its size.
        content = stream.read(member.size() + 1)
    try:
        refuse_past_limits([content])
    except BadRecord as bad:
        raise Unreadable(bad.message, bad.fix, path) from None
    return load_json(content)
