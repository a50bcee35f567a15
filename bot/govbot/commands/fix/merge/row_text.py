"""Cuts a text file into its rows as they are written, and the frame around them. The formats' readers find the rows."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO, StringIO
from itertools import chain, pairwise
from operator import itemgetter
from textwrap import indent
from typing import Any

import yaml
from msgspec import Struct

from govbot.base.errors import Unreadable
from govbot.commands.fix.merge.spelling import LINE_BREAK
from govbot.commands.fix.merge.text import Clashing
from govbot.formats import Input, ReadOptions, open_rows
from govbot.formats.batches import BadRecord, Batch, RowFile, RowRef, rebatch, rows_of
from govbot.formats.csv_rows import CsvCodec
from govbot.formats.registry import format_of, without_compression
from govbot.formats.values import Row
from govbot.formats.yaml_values import load_documents

_DASH = re.compile(rb"( *)-(?:\s|$)")
_NEXT_DOCUMENT = re.compile(rb"^---[ \t]*\r?\n", re.MULTILINE)
_COMMA = re.compile(rb"\s*,\s*")
_NOT_JSON = re.compile(rb"NaN|Infinity|(?<=\\u)[dD]")
_CANNOT_REWRITE = "its rows are written in a way that govbot cannot rewrite"


class Run(Struct):
    """Rows that follow one another in a file: a table's body, or one list of a document."""

    file: RowFile
    records: list[bytes] = []  # as the reader gives them
    texts: list[bytes] = []  # as they are written
    lines: list[int] = []
    separator: bytes = b""

    def refs(self, indices: Iterable[int]) -> list[RowRef]:
        return [RowRef(self.file, self.lines[index], self.records[index]) for index in indices]

    def rows(self, indices: Iterable[int] | None = None) -> Iterator[Row]:
        """The rows at these indices, or all of them."""
        return rows_of(rebatch(self.refs(range(len(self.records)) if indices is None else indices)))

    def row(self, index: int) -> Row:
        return next(self.rows([index]))


class RowText:
    """One version of a file: `frame` has the text before each of the `runs`, and after the last."""

    def __init__(self, text: bytes, file: Input, options: ReadOptions, newline: bytes) -> None:
        self._file, self._options, self._newline = file, options, newline
        self.frame: list[bytes] = []
        self.runs: list[Run] = []
        file_format = format_of(file.path, prose=True)
        self.format = file_format.name.replace("jsonlines", "jsonl") if file_format else ""
        batches, has_lists = self._read(text)
        first = batches[0].records[0] if batches else b""
        opening = text[:4096].lstrip()[:1]
        is_array = opening == b"[" and self.format == "jsonl"
        is_single = sum(map(len, batches)) == 1 and not has_lists
        self.is_one_row = False
        self.is_document = bool(file_format and file_format.document) or has_lists or is_array
        if not batches:
            self.frame = [text]
        elif self.format == "markdown":
            self._keep_whole(text, batches[0])
        elif self.format == "yaml" and opening not in (b"[", b"{"):
            self._cut_yaml(text, batches, is_single)
        elif self.format in ("json", "jsonl", "yaml") and (has_lists or opening == b"["):
            if self.format == "yaml":  # in brackets, it is nearly always JSON
                self.format, self._file = "json", file._replace(path=f"{file.path}.json")
                batches, _ = self._read(text)
            self._cut_json(text, batches)
        elif is_single and (self.is_document or first.strip().startswith(b"{\n")):
            self._keep_whole(text, batches[0])
        else:
            self.is_document = False
            self._cut_lines(text, batches)

    def _read(self, text: bytes) -> tuple[list[Batch], bool]:
        file = self._file._replace(
            path=without_compression(self._file.path), open=lambda: BytesIO(text), size=lambda: len(text)
        )
        with open_rows(file, self._options) as reading:
            return list(reading.batches), bool(reading.structure.list_keys)

    def rows_in(self, text: bytes) -> list[Row]:
        """The rows of another version of the whole file."""
        return list(rows_of(self._read(text)[0]))

    def _keep_whole(self, text: bytes, batch: Batch) -> None:
        self.is_one_row, self.is_document, self.frame = True, True, [b"", b""]
        self.runs = [Run(batch.file, list(batch.records), [text], [1])]

    def _cut_lines(self, text: bytes, batches: Sequence[Batch]) -> None:
        """Each row is whole lines, and takes the blank ones below it."""
        records, starts = _records_and_lines(batches)
        head = len(text) - sum(map(len, records))
        is_as_written = head >= 0 and text.count(b"\n", 0, head) + 1 == starts[0] and text.startswith(records[0], head)
        if is_as_written and b"\r" not in text and self.format in ("jsonl", "csv", "tsv"):
            self.frame, texts = [text[:head], b""], records
        else:
            lines = text.splitlines(keepends=True)
            end = starts[-1] + max(0, records[-1].count(b"\n") - 1)
            texts = [b"".join(lines[start - 1 : stop - 1]) for start, stop in pairwise([*starts, end + 1])]
            self.frame = [b"".join(lines[: starts[0] - 1]), b"".join(lines[end:])]
            if len(texts) > 1 and texts[-2].endswith(self._newline + self.frame[1]):  # every row has blank lines
                texts[-1], self.frame[1] = texts[-1] + self.frame[1], b""
        self.runs = [Run(batches[0].file, records, texts, starts)]

    def _add(self, batch: Batch, index: int, text: bytes, before: bytes, *, continues: bool) -> None:
        """Adds a row. `before` is the text since the last one: a separator if it `continues` that run."""
        if continues and self.runs and self.runs[-1].file == batch.file:
            self.runs[-1].separator = self.runs[-1].separator or before
        else:
            self.frame.append(before)
            self.runs.append(Run(batch.file))
        run = self.runs[-1]
        run.records.append(batch.records[index])
        run.texts.append(text)
        run.lines.append(batch.lines[index])

    def _cut_json(self, text: bytes, batches: Sequence[Batch]) -> None:
        end, line, searched = 0, 1, text
        if any(word in text for word in (b"NaN", b"Infinity", b"\\ud", b"\\uD")):
            # The reader gives no record as it is written if there are such values. Stand-ins keep each position.
            searched = _NOT_JSON.sub(lambda found: b"1" * len(found[0]), text)
            plain = self._read(searched)[0]
            batches = [Batch(was.file, new.records, new.lines) for was, new in zip(batches, plain, strict=True)]
        for row_line, batch, index in _from_the_top(batches):
            start = end
            while line < row_line and (found := LINE_BREAK.search(text, start)):
                line, start = line + 1, found.end()
            written = batch.records[index].replace(b"\n", self._newline)
            if (start := searched.find(written, start)) < 0:
                raise Clashing(_CANNOT_REWRITE)
            before, written = text[end:start], text[start : start + len(written)]
            self._add(batch, index, written, before, continues=bool(_COMMA.fullmatch(before)))
            if searched is not text:
                self.runs[-1].records[-1] = written.replace(self._newline, b"\n")
            end, line = start + len(written), line + batch.records[index].count(b"\n")
        self.frame.append(text[end:])
        for run, before in zip(self.runs, self.frame, strict=False):
            run.separator = run.separator or b"," + (before[len(before.rstrip()) :] or b" ")

    def _cut_yaml(self, text: bytes, batches: Sequence[Batch], is_single: bool) -> None:
        """Each row is an item of a list, with the comments above it, or is a document."""
        lines, end = text.splitlines(keepends=True), 0
        for line, batch, index in _from_the_top(batches):
            start = line - 1
            start -= start > end and lines[start - 1].strip() == b"-"
            if not (dash := _DASH.match(lines[start])):
                if is_single:
                    self._keep_whole(text, batches[0])
                else:
                    self._cut_documents(text, batches)
                return
            stop, deeper = start + 1, b" " * (len(dash[1]) + 1)
            for below in range(start + 1, len(lines)):
                if lines[below].startswith(deeper) and lines[below].strip():
                    stop = below + 1
                elif not _is_blank_or_comment(lines[below]):
                    break
            continues = bool(self.runs) and all(map(_is_blank_or_comment, lines[end:start]))
            start = end if continues else start
            before = b"".join(lines[end:start])
            self._add(batch, index, b"".join(lines[start:stop]), before, continues=continues)
            end = stop
        self.frame.append(b"".join(lines[end:]))

    def _cut_documents(self, text: bytes, batches: Sequence[Batch]) -> None:
        records, lines = _records_and_lines(batches)
        texts, head, tail = _NEXT_DOCUMENT.split(text), b"", b""
        separator = b"---" + self._newline
        if all(map(_is_blank_or_comment, texts[0].splitlines())):
            head = texts.pop(0) + separator
        if texts and all(map(_is_blank_or_comment, texts[-1].splitlines())):
            tail = separator + texts.pop()
        if len(texts) != len(records) or batches[0].file.key:
            raise Clashing(_CANNOT_REWRITE)
        self.frame, self.runs = [head, tail], [Run(batches[0].file, records, texts, lines, separator)]

    def parse(self, text: bytes, file: RowFile) -> Row | None:
        """The row that one row's text gives; None if it gives none, or needs the rest of the file to be read."""
        try:
            if self.is_one_row:
                rows = self.rows_in(text)
            elif self.format == "yaml":
                (value,) = load_documents(text.decode(), file.path)
                rows = value if isinstance(value, list) else [value]
            else:
                rows = file.codec.parse([LINE_BREAK.sub(b"\n", text).rstrip(b"\n") + b"\n"]).rows
        except (Unreadable, BadRecord, ValueError, csv.Error):
            return None
        return rows[0] if len(rows) == 1 else None

    def write(self, row: Row, like: bytes, file: RowFile) -> bytes:
        """The row's text, laid out as the text `like` is."""
        if isinstance(file.codec, CsvCodec):
            return csv_record(row, file.codec, self._newline)
        if self.format == "yaml":
            if re.search(rb"(?:^|\s)[#&*]", like):
                raise Clashing("its comments or anchors would be lost")
            dash = _DASH.match(like.lstrip(b"\r\n"))
            plain = json.loads(json.dumps([row] if dash else row, default=float))
            dumped = yaml.safe_dump(plain, allow_unicode=True, sort_keys=False, width=2**30)
            written = indent(dumped, dash[1].decode() if dash else "")
        elif self.format in ("json", "jsonl"):
            written = _json_like(row, like.decode())
        else:
            raise Clashing(_CANNOT_REWRITE)
        return written.encode(errors="backslashreplace").replace(b"\n", self._newline)


def _records_and_lines(batches: Sequence[Batch]) -> tuple[list[bytes], list[int]]:
    return list(chain(*(batch.records for batch in batches))), list(chain(*(batch.lines for batch in batches)))


def _from_the_top(batches: Sequence[Batch]) -> list[tuple[int, Batch, int]]:
    """Each record's line, batch and index in it. A reader gives a group's rows after those of the list around it."""
    places = ((line, batch, index) for batch in batches for index, line in enumerate(batch.lines))
    return sorted(places, key=itemgetter(0))


def csv_record(row: Row, codec: CsvCodec, newline: bytes) -> bytes:
    """The row as a record of this table. Raises `Clashing`, with the field, if it has no column for one."""
    for name in row.keys() - codec.names:
        raise Clashing(name)
    text = StringIO()
    csv.writer(text, delimiter=codec.separator, lineterminator="\r\n").writerow(row.get(name) for name in codec.names)
    return text.getvalue().encode().removesuffix(b"\r\n") + newline


def _json_like(row: Row, like: str) -> str:
    body = like.rstrip()
    indents = re.findall(r"\n([ \t]*)", body)
    layout: dict[str, Any] = {"separators": (", ", ": ") if '": ' in body else (",", ":")}
    if indents:
        layout = {"indent": indents[0].removeprefix(indents[-1])}
    written = json.dumps(row, ensure_ascii="\\u" in body and body.isascii(), default=float, **layout)
    return written.replace("\n", "\n" + "".join(indents[-1:])) + "\n" * (body != like)


def _is_blank_or_comment(line: bytes) -> bool:
    return line.lstrip()[:1] in (b"", b"#")
