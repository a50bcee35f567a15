"""A YAML list, one YAML object, or one row per YAML document."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from govbot.base import limits
from govbot.formats.batches import Batch, RowFile
from govbot.formats.documents import Nesting, in_batches, in_parts
from govbot.formats.row_lists import RowList
from govbot.formats.streams import decoded, whole
from govbot.formats.yaml_values import load_documents

_encode = json.JSONEncoder(default=float).encode


def yaml_batches(chunks: Iterable[bytes], file: RowFile, nesting: Nesting) -> Iterator[Batch]:
    rows: Any = load_documents(decoded(whole(chunks, limits.YAML_DOCUMENT, file.path), file.path), file.path)
    only = rows[0] if len(rows) == 1 else None
    lists = nesting.lists_of_rows(only, file.path) if isinstance(only, dict) else []
    lists = lists or [RowList("", (), only if isinstance(only, list) else rows)]
    for part, listed in zip(in_parts(file, lists), lists, strict=True):
        items: Any = listed.items
        yield from in_batches(part, [_encode(row).encode() for row in listed.rows], listed.rows_among(items.lines))
