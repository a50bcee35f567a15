"""Cuts a table into records where the `csv` module would, without parsing their cells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import accumulate, chain, repeat

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.streams import too_long


def records_in(
    chunks: Iterable[bytes], separator: bytes, path: str, *, spaced: bool = False
) -> Iterator[tuple[list[bytes], Sequence[int]]]:
    """For each chunk, its whole records and the line that each starts on. A record may span chunks."""
    line, unfinished, unfinished_bytes = 1, [b""], 0
    for chunk in chain(chunks, [b""]):
        unfinished.append(chunk)
        # An unfinished record is cut again only once it has doubled, which keeps the work linear.
        if chunk and sum(map(len, unfinished)) < 2 * unfinished_bytes:
            continue
        content = b"".join(unfinished) if unfinished_bytes else chunk
        records = BytesIO(content).readlines()
        if _each_line_is_a_record(content, len(records), separator):
            unfinished, starts = [], range(line, line + len(records) + 1)
        else:
            records, unfinished = _cut(content, _record_pattern(re.escape(separator), spaced))
            starts = list(accumulate(map(bytes.count, records, repeat(b"\n")), initial=line))  # type: ignore[assignment]
        if len(content) > limits.RECORD and (sizes := list(map(len, records))) and max(sizes) > limits.RECORD:
            raise too_long("A record", limits.RECORD, path, starts[sizes.index(max(sizes))])
        if records:
            yield records, starts[:-1]
        line, unfinished_bytes = starts[-1], sum(map(len, unfinished))
        if unfinished_bytes > limits.RECORD:
            raise too_long("A record, or a quote that is left open,", limits.RECORD, path, line)
    if unfinished_bytes:
        message = "A quote that opens in this record is not closed at the end of its cell, so it would swallow rows."
        raise Unreadable(message, "Close it, and write a quote inside a quoted cell twice.", path, line)


def _each_line_is_a_record(content: bytes, lines: int, separator: bytes) -> bool:
    """Whether no quoted cell holds a line break. This test is much cheaper than `_cut`.

    Split at the quotes, every second piece is outside them, provided that each opening quote starts a cell.
    """
    if b'"' not in content:
        return True
    outside = b'"'.join(content.split(b'"')[::2])
    return outside.count(b"\n") == lines and not re.search(rb'"(?<=[^%b\n"]")' % re.escape(separator), outside)


def _cut(content: bytes, record: bytes) -> tuple[list[bytes], list[bytes]]:
    """The whole records, and the unfinished one at the end, if any."""
    found = re.findall(record + rb"|(?s:.+)", content)
    return (found, []) if re.fullmatch(record, found[-1]) else (found[:-1], found[-1:])


def _record_pattern(separator: bytes, spaced: bool) -> bytes:
    """A regular expression for one record, with its line ending."""
    quoted = rb'"[^"]*+(?:""[^"]*+)*+"(?=[%b\n])' % separator
    # `"a"b` is a cell only within one line. Across lines it means that a closing quote is missing.
    unquoted = rb'(?:"[^"\n]*+(?:""[^"\n]*+)*+"|(?!"))[^%b\n]*+' % separator
    cell = rb"%b(?>%b|%b)" % (b" *+" if spaced else b"", quoted, unquoted)
    return rb"%b(?:%b%b)*+\n" % (cell, separator, cell)
