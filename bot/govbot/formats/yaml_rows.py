"""Reads YAML: a list of rows, one object, or one row in each document. Rows become JSON records."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from govbot.base import limits
from govbot.formats.batches import Batch, RowFile
from govbot.formats.documents import in_batches, is_keyed, keyed_rows, locate_rows, row_files_of
from govbot.formats.json_rows import JSON, item_batches
from govbot.formats.reading import Input, Reading, ReadOptions, Structure
from govbot.formats.row_lists import RowList
from govbot.formats.streams import decoded, text_chunks, whole
from govbot.formats.yaml_values import MappingWithLines, load_documents

_encode = json.JSONEncoder(default=float).encode


def read_yaml(file: Input, stream: BinaryIO, options: ReadOptions) -> Reading:
    content = whole(text_chunks(stream, file.path, options.encoding), limits.YAML_DOCUMENT, file.path)
    documents = load_documents(decoded(content, file.path), file.path)
    only = documents[0] if len(documents) == 1 else None
    if isinstance(only, MappingWithLines) and is_keyed(only, options):
        return keyed_rows(only, only.lines, file.row_file(JSON))
    lists, structure = locate_rows(only, file, options) if isinstance(only, dict) else ([], Structure())
    lists = lists or [RowList("", (), only if isinstance(only, list) else documents)]
    return Reading(_batches(file.row_file(JSON), lists, documents), structure)


def _batches(file: RowFile, lists: Sequence[RowList], documents: list[Any]) -> Iterator[Batch]:
    for row_file, row_list in zip(row_files_of(file, lists), lists, strict=True):
        items: Any = row_list.items
        records = [_encode(row).encode() for row in row_list.rows]
        # A whole document that is a text is prose under the wrong name, and no row.
        cut = in_batches if items is documents else item_batches
        yield from cut(row_file, records, row_list.rows_among(items.lines))
