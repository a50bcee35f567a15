"""Tells the lists of rows in a JSON or YAML object from its other lists, such as `authors` or `metrics`."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from hashlib import sha256
from itertools import chain
from typing import Any, NamedTuple

from govbot.formats.values import Row
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key, is_private

Steps = tuple[str | int, ...]  # the keys and indices that lead from an object to a value inside it

OTHER_PART = "other"  # the part of the files that no named part claims
MANY_ROWS = 5  # a longer list holds rows, even if they are unlike the other lists'
MANY_VALUES = 20  # a longer list of plain values is more than a list of classes or tags
_MOST_ALIKE = 0.8
_NUMBER = re.compile(r"\d+")
INPUTS = {"input", "inputs", "prompt", "question", "query", "template"}
# Lists that belong to one row, or that describe a dataset or its run.
CONVERSATIONS = {"messages", "turns", "conversation", "conversations", "dialog", "dialogue", "choices", "options"}
SETTINGS = {"assert", "authors", "contributors", "creators", "licenses", "maintainers", "metrics", "providers"}
TEST_LISTS = {"tests", "cases", "test_cases", "testcases"}  # the keys of lists of test cases
SPLIT_NAMES = {"train": "train", "validation": "validation", "val": "validation", "dev": "validation", "test": "test"}


class RowList(NamedTuple):
    """A list of rows inside an object.

    An item may be a group instead of a row: `{"name": "easy", "tests": [...]}` in a list called `tests`. The group's
    list is a `RowList` too, with the same `key`.
    """

    key: str  # its dotted path, safe to show in a report
    steps: Steps
    items: list[Any]
    groups: Set[int] = frozenset()  # the indices of the items that are groups

    @property
    def rows(self) -> list[Any]:
        return self.rows_among(self.items)

    def rows_among(self, values: Iterable[Any]) -> list[Any]:
        """Given a value for each item, those of the rows."""
        return [value for index, value in enumerate(values) if index not in self.groups]


def list_part(file_part: str, key: str) -> str:
    """The name of the part that one of a file's several lists of rows makes."""
    return key if file_part in ("", OTHER_PART) else f"{file_part}/{key}"


def default_id(fields: Iterable[str]) -> tuple[str, ...]:
    """The id of rows with these fields where the manifest names none: `id`, else `scenario_id`, else none."""
    folded = set(map(field_key, fields))
    return next(((name,) for name in ("id", "scenario_id") if name in folded), ())


def has_default_id(row: Row) -> bool:
    return bool(default_id(row))


def holds_objects(value: object) -> bool:
    """Whether the value is a non-empty list that holds only objects."""
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _are_alike(fields: Set[str], others: Set[str]) -> bool:
    """Whether two sets of fields share at least half of the smaller one."""
    return 2 * len(fields & others) >= max(1, min(len(fields), len(others)))


def row_lists(document: Row, has_id: Callable[[Row], bool], main: Steps = ()) -> list[RowList]:
    """The object's lists of rows.

    These are the `main` list of objects (by default the longest), those with similar fields or the same input field,
    and any that is long, or is named like a split or a list of test cases. The `fixtures` of test cases are none.
    """
    found = {steps: list(_with_groups(key_of(steps), steps, items, has_id)) for steps, items in _lists_in(document, ())}
    rows = {steps: [row for row_list in lists for row in row_list.rows] for steps, lists in found.items()}
    names = {steps: field_key(str(steps[-1])) for steps in found}
    candidates = [steps for steps in found if names[steps] not in SETTINGS | CONVERSATIONS]
    if not TEST_LISTS.isdisjoint(names.values()):
        candidates = [steps for steps in candidates if names[steps] != "fixtures" or steps == main]
    fields = {steps: set(map(field_key, set().union(*rows[steps]))) for steps in found}
    main = main or max(candidates, key=lambda steps: len(rows[steps]), default=())
    return [
        row_list
        for steps in candidates
        if steps == main
        or len(rows[steps]) > MANY_ROWS
        or names[steps] in SPLIT_NAMES
        or names[steps] in TEST_LISTS
        or _are_alike(fields[steps], fields.get(main, set()))
        or INPUTS & fields[steps] & fields.get(main, set())
        for row_list in found[steps]
    ]


def collections_in(mapping: Row, steps: Steps = ()) -> dict[str, Any]:
    """Everything in an object that may be a collection of records, by its dotted path.

    That is any list but settings and conversations, and any object of objects, such as rows keyed by id.
    """
    found = {}
    for key, value in mapping.items():
        if field_key(key) in SETTINGS | CONVERSATIONS:
            continue
        if isinstance(value, list) or is_keyed_rows(value):
            found[key_of((*steps, key))] = value
        elif isinstance(value, dict):
            found |= collections_in(value, (*steps, key))
    return found


def is_keyed_rows(value: object, many: int = MANY_VALUES) -> bool:
    """Whether the value is an object of over `many` like objects, as in `{"r0": {...}, "r1": {...}}`.

    A few may be unlike the rest, such as shared defaults, and each may have optional fields.
    """
    if not isinstance(value, dict):
        return False
    rows = [row for row in value.values() if isinstance(row, dict)]
    if len(rows) <= many and not (len(rows) > 1 and len(rows[0]) > MANY_VALUES):  # pandas keys by column
        return False
    usual = {field for field, n in Counter(chain(*rows)).items() if 2 * n > len(rows)}
    return sum(_are_alike(row.keys(), usual) for row in rows) >= _MOST_ALIKE * len(value)


def is_numbered(keys: Iterable[str]) -> bool:
    """Whether keys differ only in their numbers, as `q1` and `q2` do."""
    return len({_NUMBER.sub("0", key) for key in keys}) == 1


def serial_keys(keys: Collection[str]) -> set[str]:
    """Those of an object's keys that many others match but for their numbers. They name entries, and are no fields."""
    series = Counter(_NUMBER.sub("0", key) for key in keys)
    return {key for key in keys if series[_NUMBER.sub("0", key)] > FEW_ROWS}


def large_collections(mapping: Row) -> dict[str, Any]:
    """Those of its collections that plainly hold records."""
    return {
        key: items
        for key, items in collections_in(mapping).items()
        if len(items) > MANY_VALUES
        or (len(items) >= MANY_ROWS and (holds_objects(items) or field_key(key) in SPLIT_NAMES))
    }


def _lists_in(mapping: Row, steps: Steps) -> Iterator[tuple[Steps, list[Row]]]:
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from _lists_in(value, (*steps, key))
        elif holds_objects(value):
            yield (*steps, key), value


def key_of(steps: Steps) -> str:
    """The steps as a dotted path. A key that may be row content is replaced by its digest."""
    keys = map(str, steps)
    return ".".join(sha256(ascii(key).encode()).hexdigest()[:8] if is_private(key) or not key else key for key in keys)


def _with_groups(key: str, steps: Steps, items: list[Row], has_id: Callable[[Row], bool]) -> Iterator[RowList]:
    """The list, then the lists of its groups: the items that have no id, and repeat the list's key."""
    repeated = str(steps[-1])
    groups = [
        index
        for index, item in enumerate(items)
        if repeated in item and (item[repeated] == [] or holds_objects(item[repeated])) and not has_id(item)
    ]
    yield RowList(key, steps, items, frozenset(groups))
    for index in groups:
        yield from _with_groups(key, (*steps, index, repeated), items[index][repeated], has_id)


def without_rows(document: Row, lists: Sequence[RowList]) -> Row:
    """The object without its lists of rows. Groups stay, without the rows in them."""
    by_steps = {row_list.steps: row_list for row_list in lists}
    above = {row_list.steps[:end] for row_list in lists for end in range(len(row_list.steps))}

    def rest(mapping: Row, steps: Steps) -> Row:
        kept: Row = {}
        for key, value in mapping.items():
            here = (*steps, key)
            if here in by_steps:
                if groups := [rest(value[index], (*here, index)) for index in sorted(by_steps[here].groups)]:
                    kept[key] = groups
            elif here not in above:
                kept[key] = value
            elif inner := rest(value, here):
                kept[key] = inner
        return kept

    return rest(document, ())
