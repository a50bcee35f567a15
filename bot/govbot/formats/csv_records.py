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
    """Whole records, and the line that each starts on."""
    line, rest, tried = 1, [b""], 0
    for chunk in chain(chunks, [b""]):
        rest.append(chunk)
        # Waiting until a long record has doubled keeps the work linear.
        if chunk and sum(map(len, rest)) < 2 * tried:
            continue
        content = b"".join(rest) if tried else chunk
        records = BytesIO(content).readlines()
        if _each_line_is_a_record(content, len(records), separator):
            rest, starts = [], range(line, line + len(records) + 1)
        else:
            records, rest = _cut(content, _record_pattern(re.escape(separator), spaced))
            starts = list(accumulate(map(bytes.count, records, repeat(b"\n")), initial=line))  # type: ignore[assignment]
        if len(content) > limits.RECORD and (sizes := list(map(len, records))) and max(sizes) > limits.RECORD:
            raise too_long("A record", limits.RECORD, path, starts[sizes.index(max(sizes))])
        if records:
            yield records, starts[:-1]
        line, tried = starts[-1], sum(map(len, rest))
        if tried > limits.RECORD:
            raise too_long("A record, or a quote that is left open,", limits.RECORD, path, line)
    if tried:
        message = "A quote that opens in this record is not closed at the end of its cell, so it would swallow rows."
        raise Unreadable(message, "Close it, and write a quote inside a quoted cell twice.", path, line)


def _each_line_is_a_record(content: bytes, lines: int, separator: bytes) -> bool:
    """Where every other quote opens a cell, the text outside the quotes is every other piece."""
    if b'"' not in content:
        return True
    outside = b'"'.join(content.split(b'"')[::2])
    return outside.count(b"\n") == lines and not re.search(rb'"(?<=[^%b\n"]")' % re.escape(separator), outside)


def _cut(content: bytes, record: bytes) -> tuple[list[bytes], list[bytes]]:
    """The whole records, and what is left."""
    found = re.findall(record + rb"|(?s:.+)", content)
    return (found, []) if re.fullmatch(record, found[-1]) else (found[:-1], found[-1:])


def _record_pattern(separator: bytes, spaced: bool) -> bytes:
    quoted = rb'"[^"]*+(?:""[^"]*+)*+"(?=[%b\n])' % separator
    # Text may follow a closing quote only on one line: across lines it is the sign of a lost quote.
    unquoted = rb'(?:"[^"\n]*+(?:""[^"\n]*+)*+"|(?!"))[^%b\n]*+' % separator
    cell = rb"%b(?>%b|%b)" % (b" *+" if spaced else b"", quoted, unquoted)
    return rb"%b(?:%b%b)*+\n" % (cell, separator, cell)
