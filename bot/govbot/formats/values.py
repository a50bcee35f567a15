"""Compares fields' values, and turns them into text and ids.

Values are compared as canonical JSON, because Python holds `1 == 1.0 == True` and would miss such an edit.
"""

import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from govbot.base import limits
from govbot_rules.core.places import Place
from govbot_rules.core.text import is_private, words
from govbot_rules.facts.dataset import Kind

Row = dict[str, Any]

# Decimal holds NaN, the infinities and numbers beyond a float, all of which msgspec would write as null.
KINDS: dict[type, Kind] = {
    str: "text",
    int: "number",
    float: "number",
    Decimal: "number",
    bool: "boolean",
    list: "list",
    dict: "object",
}

_ID_JOINER = "\x1f"
_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")
_encode = msgspec.json.Encoder(order="deterministic", decimal_format="number").encode


def canonical(value: object) -> bytes:
    """The value as JSON with sorted keys. Two values are the same exactly when this is."""
    try:
        return _encode(value)
    except ValueError:  # NaN, or half of a surrogate pair, as a cut-off emoji leaves
        return json.dumps(value, sort_keys=True, default=float).encode()


def canonicals(values: Sequence[object]) -> list[bytes]:
    """`canonical` for a whole column, in fewer calls."""
    try:
        return list(map(_encode, values))
    except ValueError:
        return list(map(canonical, values))


def differ(old: object, new: object) -> bool:
    if type(old) is str or type(old) is type(new) is int:
        return old != new
    try:
        return _encode(old) != _encode(new)
    except ValueError:
        return canonical(old) != canonical(new)


def has_value(value: object) -> bool:
    """Whether the value is neither null nor blank text."""
    return bool(value.strip()) if isinstance(value, str) else value is not None


def as_text(value: object) -> str:
    """The value as ids, groups and `where` compare it: stripped text, or JSON. Empty for null."""
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else canonical(value).decode()


def without_zero_fraction(text: str) -> str:
    """`1` for `1.0`, which is how a data frame writes a column of whole numbers once it has a blank."""
    return whole[1] if (whole := _WHOLE_FLOAT.fullmatch(text)) else text


def as_texts(column: Sequence[Any]) -> list[str]:
    """`as_text` for a whole column, in fewer calls."""
    try:
        return list(map(str.strip, column))
    except TypeError:
        return list(map(str if set(map(type, column)) == {int} else as_text, column))


def as_ids(columns: Sequence[Sequence[Any]]) -> list[str]:
    """One id for each row, from the columns of the id's fields. Empty where one of them has no value."""
    if len(columns) == 1:
        return as_texts(columns[0])
    return [_ID_JOINER.join(texts) if all(texts) else "" for texts in zip(*map(as_texts, columns), strict=True)]


def id_text(row_id: str) -> str:
    """An id as people read it, with `/` between the values of a compound one."""
    return row_id.replace(_ID_JOINER, "/")


def shown_id(row_id: str, place: Place) -> str:
    """A row's id, or its place where it has none or the id may be row content."""
    return id_text(row_id) if may_show_ids([row_id]) else str(place)


def may_show_ids(ids: Sequence[str]) -> bool:
    """Whether all of these rows have an id, and none that may be row content."""
    return all(ids) and not any(map(is_private, _ID_JOINER.join(ids).split(_ID_JOINER)))


def scalars(value: object) -> Iterator[object]:
    """Every text, number and boolean inside a value, in order."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending.extend(reversed(item.values() if isinstance(item, dict) else item))
        elif item is not None:
            yield item


def words_in(value: object) -> list[str]:
    return words(value if isinstance(value, str) else " ".join(map(as_text, scalars(value))))


def is_too_deep(value: object) -> bool:
    """Whether the value nests lists and objects past the limit."""
    level = [value]
    for _ in range(limits.NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = [inner for outer in containers for inner in (outer.values() if isinstance(outer, dict) else outer)]
    return True
