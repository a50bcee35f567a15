"""Decides whether a file that is one JSON or YAML object is a row, or holds lists of rows."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import islice
from operator import getitem
from typing import Any

from govbot.formats.batches import Batch, RowFile, Table
from govbot.formats.reading import Input, Reading, ReadOptions, Structure
from govbot.formats.row_lists import (
    CONVERSATIONS,
    MANY_ROWS,
    RowList,
    has_default_id,
    holds_objects,
    key_of,
    list_part,
    row_lists,
    without_rows,
)
from govbot.formats.values import Row, canonical
from govbot_rules.config.manifest import PATH
from govbot_rules.core.text import field_key, fold

EVERY_LIST = "*"  # the value of `rows_at` that takes every list of rows
BY_KEY = "$keys"  # the value of `rows_at` for objects whose values are the rows
KEY_FIELD = "$key"  # the field in which such a row has its key
TEXT_FIELD = "text"  # the field of a row that is only a text
_BATCH_ROWS = 1000


def locate_rows(document: Row, file: Input, options: ReadOptions) -> tuple[list[RowList], Structure]:
    """The object's lists of rows, and the file's structure. There are no lists where the object is itself a row."""
    lists, left_out = _lists_at(options.rows_at, document) if options.rows_at else ([], None)
    lacks_rows_at = bool(options.rows_at) and not lists
    twin = None
    if not lists:
        lists, twin = _inferred_lists(document, file, options)
    if not lists:
        lengths = {key: len(value) for key, value in document.items() if holds_objects(value)}
        return [], Structure(is_one_row=True, inner_lists=lengths, twin=twin, lacks_rows_at=lacks_rows_at)
    return lists, Structure(
        list_keys=list(dict.fromkeys(row_list.key for row_list in lists)),
        metadata=canonical(without_rows(document, lists)),
        left_out=left_out,
        lacks_rows_at=lacks_rows_at,
    )


def _lists_at(rows_at: str, document: Row) -> tuple[list[RowList], list[RowList] | None]:
    """The lists that `rows_at` names and, if it names one by its path, the lists of rows that it leaves out."""
    keys = _keys_to_list(document, rows_at)
    if keys is None:
        return row_lists(document, has_default_id) if rows_at == EVERY_LIST else [], None
    items: Any = reduce(getitem, keys, document)
    named = RowList(key_of(keys), keys, items)
    return [named], [other for other in row_lists(document, has_default_id, keys) if other.key != named.key]


def _keys_to_list(value: Any, path: str) -> tuple[str, ...] | None:
    """The keys, as the file spells them, that a dotted path follows to a list. A key may itself hold a dot."""
    if not isinstance(value, dict):
        return None
    for key in sorted(value, key=lambda key: not path.startswith(key)):
        if fold(key) == fold(path) and isinstance(value[key], list):
            return (key,)
        start, rest = path[: len(key) + 1], path[len(key) + 1 :]
        if fold(start) == fold(key) + "." and (inner_keys := _keys_to_list(value[key], rest)):
            return (key, *inner_keys)
    return None


def _inferred_lists(document: Row, file: Input, options: ReadOptions) -> tuple[list[RowList], str | None]:
    """The lists of rows that the object's content shows, and the twin file, if any, that shows it to be a row.

    An object is a row if it has the id, or if another of the dataset's files is an object with much the same keys.
    """
    if options.detect_lists:
        has_id = _has_id(options.id, document) or PATH in (options.id or ())
        if has_id and not options.only_file:
            return [], None
        lists = row_lists(document, partial(_has_id, options.id))
        if has_id:
            return lists if _is_suite(document, lists, options.id) else [], None
        if lists:
            twin = file.find_twin(frozenset(document)) if file.find_twin else None
            return [] if twin else lists, twin
    keys = [key for key, value in document.items() if holds_objects(value)]
    if options.only_file and len(keys) == 1:
        return [RowList(key_of((key,)), (key,), document[key]) for key in keys], None
    return [], None


def _has_id(id_fields: Sequence[str] | None, row: Row) -> bool:
    if id_fields is None:
        return has_default_id(row)
    return bool(id_fields) and all(name in row or Table([row]).column(name) for name in id_fields)


def _is_suite(document: Row, lists: Sequence[RowList], id_fields: Sequence[str] | None) -> bool:
    """Whether an object with an id is a named set of rows, such as `{"id": "smoke", "cases": [...]}`."""
    keys = [field_key(key) for key, value in document.items() if holds_objects(value)]
    with_id = (row for row_list in lists for row in row_list.rows if _has_id(id_fields, row))
    return (len(keys) == 1 and keys[0] not in CONVERSATIONS) or any(islice(with_id, MANY_ROWS, None))


def is_keyed(document: Row, options: ReadOptions) -> bool:
    """Whether the document's values are its rows: `rows_at` says so, and it has no other place for them."""
    if options.rows_at != BY_KEY:
        return False
    others = [value for value in document.values() if not isinstance(value, dict)]
    return are_texts(document) or (2 * len(others) <= len(document) and not any(map(holds_objects, others)))


def are_texts(document: Row) -> bool:
    """Whether the document's values are texts. A few plain ones need not be, such as `"version": 2`."""
    others = [value for value in document.values() if not isinstance(value, str)]
    return 4 * len(others) <= len(document) and not any(isinstance(value, dict | list) for value in others)


def keyed_rows(document: Row, lines: Mapping[str, int], file: RowFile) -> Reading:
    """The objects among the document's values, or else its texts, each with its key. `lines` has each key's line."""
    if are_texts(document):
        document = {key: {TEXT_FIELD: value} if isinstance(value, str) else value for key, value in document.items()}
    rows = {key: row | {KEY_FIELD: key} for key, row in document.items() if isinstance(row, dict)}
    records, starts = list(map(canonical, rows.values())), [lines.get(key, 0) for key in rows]
    metadata = canonical({key: value for key, value in document.items() if key not in rows})
    return Reading(
        in_batches(file._replace(key=BY_KEY), records, starts), Structure(list_keys=[BY_KEY], metadata=metadata)
    )


def row_files_of(file: RowFile, lists: Sequence[RowList]) -> list[RowFile]:
    """For each list, the file with that list's key. Where a file has several lists, each is a part."""
    several = len({row_list.key for row_list in lists}) > 1
    return [
        file._replace(key=row_list.key, part=list_part(file.part, row_list.key) if several else file.part)
        for row_list in lists
    ]


def in_batches(file: RowFile, records: Sequence[Any], lines: Sequence[int]) -> Iterator[Batch]:
    """Records that are all in memory, cut into batches."""
    for start in range(0, len(records), _BATCH_ROWS):
        end = start + _BATCH_ROWS
        yield Batch(file, list(map(bytes, records[start:end])), lines[start:end])
