"""Cuts a table into records without parsing their cells, and well-quoted records into cells.

It cuts where the `csv` module would, except at two slips: spaces around a quoted cell, and a stray quote in a TSV.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import accumulate, chain, compress, count, repeat, zip_longest
from operator import and_

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.streams import too_long

_MARK = b"\0"  # put where the content is to be split
_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'
_PADDING = rb"[ \t]*+"
_PADDED = _PADDING + _QUOTED + _PADDING
_STILL_OPEN = rb' *+"[^"]*+(?:""[^"]*+)*+\Z'


def records_in(
    chunks: Iterable[bytes], separator: bytes, path: str, *, spaced: bool = False, width: int = 0
) -> Iterator[tuple[list[bytes], Sequence[int]]]:
    """For each chunk, its whole records and the line that each starts on. A record may span chunks.

    `width` is the number of the table's columns.
    """
    line, unfinished, unfinished_bytes = 1, [b""], 0
    for chunk in chain(chunks, [b""]):
        unfinished.append(chunk)
        # An unfinished record is cut again only once it has doubled, which keeps the work linear.
        if chunk and sum(map(len, unfinished)) < 2 * unfinished_bytes:
            continue
        content = b"".join(unfinished) if unfinished_bytes else chunk
        if found := _cut_if_well_quoted(content, separator, line):
            records, starts, unfinished = found
        else:
            records, unfinished = _cut(content, _record_pattern(separator, spaced, width, at_end=not chunk))
            if len(records) < content.count(b"\n"):
                records = [cut for record in records for cut in _unswallowed(record, separator, width)]
            starts = _starts(records, line)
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


def _starts(records: list[bytes], line: int) -> Sequence[int]:
    """The line that each record starts on, and the line after the last."""
    return list(accumulate(map(bytes.count, records, repeat(b"\n")), initial=line))


def _at_quotes(content: bytes, separator: bytes) -> tuple[list[bytes], bytes] | None:
    """The content split at its quotes, and the pieces outside them, joined by one quote for each quoted piece.

    None unless it is quoted as programs do it: every quote opens a cell, closes one, or is doubled inside one.
    """
    pieces = content.split(b'"')
    outside = b'"'.join(pieces[::2])
    misplaced = rb'"(?:(?<=[^%b\n"]")|[^%b\n"])' % ((re.escape(separator),) * 2)
    # The added quote stands for one that is still open at the end.
    return None if _MARK in content or re.search(misplaced, outside + b'"') else (pieces, outside)


def _cut_if_well_quoted(
    content: bytes, separator: bytes, line: int
) -> tuple[list[bytes], Sequence[int], list[bytes]] | None:
    """The whole records, their `_starts` and the unfinished one, if any. This is much cheaper than `_cut`."""
    if not (found := _at_quotes(content, separator)):
        return None
    lines = BytesIO(content).readlines()
    if len(lines) == found[1].count(b"\n"):
        return lines, range(line, line + len(lines) + 1), []
    if separator == b"\t":  # a quote that spans lines may be a stray one
        return None
    # A line with an odd number of quotes opens a cell of several lines, and the next such line closes it.
    odd = list(compress(count(), map(and_, map(bytes.count, lines, repeat(b'"')), repeat(1))))
    is_start = [True] * (len(lines) + 1)
    for first, last in zip_longest(odd[::2], odd[1::2], fillvalue=len(lines) - 1):
        lines[first] = b"".join(lines[first : last + 1])
        is_start[first + 1 : last + 1] = [False] * (last - first)
    records, starts = list(compress(lines, is_start)), list(compress(count(line), is_start))
    return (records[:-1], starts[:-1], records[-1:]) if len(odd) % 2 else (records, starts, [])


def columns_if_well_quoted(records: Sequence[bytes], separator: bytes, width: int) -> list[list[str]] | None:
    """The cells by column, in a third of the `csv` module's time. None unless each record has `width` cells."""
    content = b"".join(records)
    if b"\r" in content or not (found := _at_quotes(content, separator)) or not found[1].endswith(b"\n"):
        return None
    pieces, outside = found
    # Each line break becomes a cell of its own, which shows whether every record has the same number.
    cut = outside.replace(separator, _MARK).replace(b"\n", _MARK + b"\r" + _MARK).split(b'"')
    pieces[::2] = cut[:1] + [piece or b'"' for piece in cut[1:]]  # nothing between two quotes is a doubled quote
    cells = b"".join(pieces).decode().split(_MARK.decode())[:-1]
    if len(cells) != len(records) * (width + 1) or cells[width :: width + 1] != ["\r"] * len(records):
        return None
    return [cells[column :: width + 1] for column in range(width)]


def _cut(content: bytes, record: bytes) -> tuple[list[bytes], list[bytes]]:
    """The whole records, and the unfinished one at the end, if any."""
    found = re.findall(record + rb"|(?s:.+)", content)
    return (found, []) if not found or re.fullmatch(record, found[-1]) else (found[:-1], found[-1:])


def _record_pattern(separator: bytes, spaced: bool, width: int, *, at_end: bool) -> bytes:
    """A regular expression for one record, with its line ending. `at_end`: no more content can close a quote."""
    is_tsv, separator = separator == b"\t", re.escape(separator)
    quoted = rb"%b(?=[%b\n])" % (b" *+" + _QUOTED if is_tsv else _PADDED, separator)
    closed = b"" if at_end else b"(?!%b%b)" % (b"" if is_tsv else _PADDING, _STILL_OPEN)
    # `"a"b` is a cell only within one line. Across lines it means that a closing quote is missing.
    unquoted = rb'%b%b(?:"[^"\n]*+(?:""[^"\n]*+)*+"|(?!"))[^%b\n]*+' % (closed, b" *+" if spaced else b"", separator)
    cell = rb"(?>%b|%b)" % (quoted, unquoted)
    record = rb"%b(?:%b%b)*+\n" % (cell, separator, cell)
    if not is_tsv or not width:
        return record
    # Most programs write a TSV without quoting, so a line with all of its tabs is a record despite an open quote.
    may_close = b"" if at_end else rb"(?!(?:%b\t)*+%b)" % (cell, _STILL_OPEN)
    return rb"(?:%b|%b(?:[^\t\n]*+\t){%d}[^\t\n]*+\n)" % (record, may_close, width - 1)


def _unswallowed(record: bytes, separator: bytes, width: int) -> list[bytes]:
    """The record or, if two stray quotes joined whole rows into it, those rows.

    In a CSV, only a quote after a space can be stray.
    """
    if width < 2 or record.count(b"\n") < 2:
        return [record]
    lines = BytesIO(record).readlines()
    if separator != b"\t" and not re.search(rb'%b[ \t]+"[^"]*\n' % re.escape(separator), lines[0]):
        return [record]
    whole = [line.count(separator) == width - 1 and not line.startswith(separator) for line in lines if line.strip()]
    return lines if whole[0] and whole[-1] and sum(whole) >= 0.75 * len(whole) else [record]


def well_formed(record: bytes, separator: bytes, width: int) -> bytes:
    """The record without spaces around its quoted cells and, in a TSV, with its stray quotes escaped."""
    if separator != b"\t":
        mark = re.escape(separator)
        cell = rb"(?:^|(?<=%b))(?:%b(?=[%b\n])|%b)" % (mark, _PADDED, mark, _QUOTED)
        return re.sub(cell, lambda found: found[0].strip(b" \t"), record)
    cells = re.findall(rb"(?: *+(%b)|([^\t\n]*+))[\t\n]" % _QUOTED, record)
    if len(cells) < width == record.count(b"\t") + 1 and record.count(b"\n") == 1:
        cells = [(b"", plain) for plain in record[:-1].split(b"\t")]
    return b"\t".join(quoted or b'"%b"' % plain.replace(b'"', b'""') for quoted, plain in cells) + b"\n"
