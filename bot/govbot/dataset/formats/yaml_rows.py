"""A YAML list, one YAML object, or one row per YAML document."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from govbot import limits
from govbot.dataset.batches import Batch, RowFile
from govbot.dataset.formats.documents import Nesting, in_batches
from govbot.dataset.formats.yaml_values import load_documents
from govbot.dataset.streams import decoded, whole

_encode = json.JSONEncoder(default=float).encode


def yaml_batches(chunks: Iterable[bytes], file: RowFile, nesting: Nesting) -> Iterator[Batch]:
    rows: Any = load_documents(decoded(whole(chunks, limits.YAML_DOCUMENT, file.path), file.path), file.path)
    if len(rows) == 1 and isinstance(rows[0], dict):
        keys = nesting.keys_to_rows(rows[0], file.path)
        for key in [0, *keys] if keys else ():
            rows = rows[key]
    elif len(rows) == 1 and isinstance(rows[0], list):
        rows = rows[0]
    return in_batches(file, [_encode(row).encode() for row in rows], rows.lines)
