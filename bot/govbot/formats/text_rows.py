"""Reads plain text, where each line is a row, and Markdown, where each file is one."""

import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from govbot.base import limits
from govbot.base.conflict_markers import CLOSING, OPENING, UNRESOLVED
from govbot.base.errors import Unreadable
from govbot.formats.batches import BadRecord, Batch, Table
from govbot.formats.json_rows import JSON, TEXT_FIELD, line_batches
from govbot.formats.reading import Input, Reading, ReadOptions
from govbot.formats.streams import NOT_UTF8, SET_ENCODING, decoded, text_chunks, whole
from govbot.formats.values import Row, canonical

_FRONT_MATTER = re.compile(r"(?m)\s*?^---[ \t]*\n(?P<yaml>(?:.*\n)*?)(?:(?P<end>---|\.\.\.)[ \t]*\n|\Z)")
_BLANK_LINES = re.compile(r"\A\s*\n")
_OPENS_WITH_A_KEY = re.compile(r"""(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?:\{|(?:[\w.-]+|".*"|'.*'|\w+ \w+) *:\s|\Z)""")


class LineCodec:
    """Parses records that are each a line of text."""

    def parse(self, records: Sequence[bytes]) -> Table:
        try:
            return Table([{TEXT_FIELD: record.decode()[:-1]} for record in records])
        except UnicodeDecodeError as error:
            raise BadRecord(records.index(error.object), NOT_UTF8, SET_ENCODING) from None


LINES = LineCodec()


def read_lines(file: Input, stream: BinaryIO, options: ReadOptions) -> Reading:
    batches = line_batches(text_chunks(stream, file.path, options.encoding), file.row_file(LINES))
    return Reading(_without_conflicts(batches, file.path))


def _without_conflicts(batches: Iterator[Batch], path: str) -> Iterator[Batch]:
    """The batches. Raises `Unreadable` at a merge conflict, whose markers would otherwise be rows."""
    opened = None
    for batch in batches:
        if opened or OPENING in b"".join(batch.records):
            for record, line in zip(batch.records, batch.lines, strict=True):
                if record.startswith(OPENING):
                    opened = line
                elif opened and record.startswith(CLOSING):
                    raise Unreadable(*UNRESOLVED, path, opened)
        yield batch


def read_markdown(file: Input, stream: BinaryIO, options: ReadOptions) -> Reading:
    content = whole(text_chunks(stream, file.path, options.encoding), limits.RECORD, file.path)
    row, body = _split_front_matter(decoded(content, file.path), file.path)
    if body := _BLANK_LINES.sub("", body, count=1).rstrip():
        if TEXT_FIELD in row:
            message = f"The front matter has the key `{TEXT_FIELD}`, which is also the name of the body."
            raise Unreadable(message, "Rename the key.", file.path, 1)
        row = {**row, TEXT_FIELD: body}
    return Reading(iter([Batch(file.row_file(JSON), [canonical(row)], [1])] if row else []))


def _split_front_matter(text: str, path: str) -> tuple[Row, str]:
    """The front matter's fields, and the body. A `---` that no key follows is a horizontal rule."""
    found = _FRONT_MATTER.match(text)
    if not found or not _OPENS_WITH_A_KEY.match(found["yaml"]):
        return {}, text
    if not found["end"]:
        raise Unreadable("The front matter is not closed.", "End it with a line of `---`.", path, 1)
    from govbot.formats.yaml_values import flat_mapping, load_documents

    fields = flat_mapping(found["yaml"]) or next(iter(load_documents(text[: found.end("yaml")], path)), {})
    return fields, text[found.end() :]
