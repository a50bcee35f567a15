"""The schema that rows show: their fields, the kinds of their values, and how many rows fill each field."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from types import NoneType
from typing import Any

from govbot.formats.row_lists import serial_keys
from govbot.formats.values import KINDS, Row, has_value
from govbot.row_engine.count import rows_without_value
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.facts.dataset import Kind

FieldPath = tuple[str, ...]

EACH = "[]"  # the step of a path that stands for every item of a list
HIDDEN_FIELD = "(a field whose name is not shown)"  # stands for a name that may be row content


class Shape:
    """The fields of the rows added so far, nested ones included."""

    def __init__(self) -> None:
        self.rows = 0
        self.kinds: dict[str, set[Kind]] = defaultdict(set)  # by top-level field
        self.nested_kinds: dict[FieldPath, set[Kind]] = defaultdict(set)
        self.valued: Counter[FieldPath] = Counter()  # by path, the rows with a value there; 0 if it is always blank
        self.items: dict[FieldPath, _Items] = defaultdict(_Items)  # by paths that end in `EACH`

    def add(self, rows: Sequence[Row]) -> None:
        self.rows += len(rows)
        pending: list[tuple[FieldPath, Sequence[Row]]] = [((), rows)]
        while pending:
            parent, objects = pending.pop()
            by_fields: dict[tuple[str, ...], list[Row]] = defaultdict(list)
            for row in objects:
                by_fields[tuple(row)].append(row)
            for names, group in by_fields.items():
                for name, column in zip(names, zip(*map(dict.values, group), strict=True), strict=True):
                    if nested := self._add_column((*parent, name), column):
                        pending.append(((*parent, name), nested))

    def _add_column(self, path: FieldPath, column: Sequence[Any]) -> list[Row]:
        """Counts one field's values, and returns the objects nested in them."""
        blank = rows_without_value(column)
        self.valued[path] += len(column) - len(blank)
        types = set(map(type, filter(has_value, column) if blank else column))
        kinds = self.kinds[path[0]] if len(path) == 1 else self.nested_kinds[path]
        kinds.update(KINDS[value_type] for value_type in types)
        nested = [value for value in column if type(value) is dict] if dict in types else []
        if list in types:
            lists = [value for value in column if type(value) is list]
            if dict in self._add_items((*path, EACH), lists):
                nested += [{EACH: _merged(items)} for items in lists if dict in map(type, items)]
        return nested

    def _add_items(self, path: FieldPath, lists: list[list[Any]]) -> set[type]:
        """Counts the items of one list for each row, and of the lists inside those. Returns the outer items' types."""
        types = self.items[path].add(lists)
        if list in types:
            inner = [list(chain.from_iterable(item for item in items if type(item) is list)) for items in lists]
            self._add_items((*path, EACH), inner)
        return types

    def __add__(self, other: "Shape") -> "Shape":
        both = Shape()
        for shape in self, other:
            both.rows += shape.rows
            both.valued.update(shape.valued)
            for name, kinds in shape.kinds.items():
                both.kinds[name] |= kinds
            for path, kinds in shape.nested_kinds.items():
                both.nested_kinds[path] |= kinds
            for path, items in shape.items.items():
                both.items[path].update(items)
        return both

    def retyped_in(self, head: "Shape") -> dict[FieldPath, tuple[set[Kind], set[Kind]]]:
        """The fields that hold a new kind of value in `head`, each with its kinds here and the new ones.

        Nested objects are often free-form. So a nested field counts only if it had one kind in every row, or if it is
        common and none of its values keeps its kind.
        """
        found: dict[FieldPath, tuple[set[Kind], set[Kind]]] = {
            (name,): (kinds, gained)
            for name, kinds in self.kinds.items()
            if kinds and (gained := head.kinds.get(name, kinds) - kinds)
        }
        for path, kinds in self.nested_kinds.items():
            now = head.nested_kinds.get(path, kinds)
            was_uniform = len(kinds) == 1 and self.valued[path] == self.rows and EACH not in path
            if kinds and now - kinds and (was_uniform or (self.valued[path] > FEW_ROWS and now.isdisjoint(kinds))):
                found[path] = kinds, now - kinds
        for path, items in self.items.items():
            if path in head.items and (change := items.retyped_in(head.items[path])):
                found[path] = change
        return found

    @property
    def always(self) -> set[FieldPath]:
        """The paths that have a value in every row, but for those through a numbered entry, such as `bank.q17`."""
        keys = defaultdict[FieldPath, list[str]](list)
        for path in self.valued:
            if path[1:] or "object" in self.kinds[path[0]]:
                keys[path[:-1]].append(path[-1])
        entries = {(*parent, key) for parent, names in keys.items() for key in serial_keys(names)}
        full = (path for path, n in self.valued.items() if n == self.rows)
        return {path for path in full if not any(path[: end + 1] in entries for end in range(len(path)))}

    def required_beyond(self, other: "Shape") -> list[FieldPath]:
        """The outermost paths that have a value in every row here, and are in no row of `other`.

        A few rows with an empty list do not make the keys of its objects optional.
        """
        required = self.always
        for path, n in self.valued.items():
            if EACH in path and 2 * n > self.rows:
                objects = path[: len(path) - path[::-1].index(EACH)]
                if n == self.valued[objects] and objects in other.valued:
                    required.add(path)
        return outermost(required - other.valued.keys())


class _Items:
    """The items of one field's lists, less the blank ones."""

    def __init__(self) -> None:
        self._rows = 0  # that have some
        self._rows_with = Counter[Kind]()
        self._items_of = Counter[Kind]()

    def add(self, lists: Sequence[list[Any]]) -> set[type]:
        """Counts one list for each row, and returns the types of their items."""
        types = set(map(type, chain.from_iterable(lists)))
        if NoneType in types or (str in types and "" in chain.from_iterable(lists)):
            return self.add([[item for item in items if item not in (None, "")] for items in lists])
        self._rows += sum(map(bool, lists))
        for kind in (kinds := {KINDS[item_type] for item_type in types}):
            of_kind = [[i for i in items if KINDS[type(i)] == kind] for items in lists] if len(kinds) > 1 else lists
            self._rows_with[kind] += sum(map(bool, of_kind))
            self._items_of[kind] += sum(map(len, of_kind))
        return types

    def update(self, other: "_Items") -> None:
        self._rows += other._rows
        self._rows_with.update(other._rows_with)
        self._items_of.update(other._items_of)

    def retyped_in(self, head: "_Items") -> tuple[set[Kind], set[Kind]] | None:
        """The kinds of item that most rows have lost in `head`, and those that took their place.

        A few rows may be brought in line with the others, and deleting items or rows changes no type.
        """
        lost = {kind for kind, n in (self._rows_with - head._rows_with).items() if n > max(FEW_ROWS, self._rows / 2)}
        gone, came = self._items_of - head._items_of, head._items_of - self._items_of
        in_their_place = {kind: n for kind, n in came.items() if kind not in lost}
        is_replaced = 2 * sum(in_their_place.values()) >= min(sum(gone[kind] for kind in lost), self._rows)
        return (lost, set(in_their_place)) if lost and in_their_place and is_replaced else None


def _merged(items: Sequence[Any]) -> Row:
    """A list's objects as one, so that a row counts once for a field however many of them have it."""
    merged: Row = {}
    inner: dict[str, list[Any]] = {}
    for item in items:
        for name, value in item.items() if type(item) is dict else ():
            if type(value) in (dict, list):
                inner.setdefault(name, []).append(value)
            elif not has_value(merged.get(name)):
                merged[name] = value
    for name, values in inner.items():
        if dict in map(type, values):
            merged[name] = _merged(values)
        else:
            merged[name] = list(chain.from_iterable(values))
    return merged


def dotted(path: FieldPath) -> str:
    """A path as reports write it, such as `traits.openness` or `turns[].role`."""
    return ".".join(path).replace(f".{EACH}", EACH)


def outermost(paths: set[FieldPath]) -> list[FieldPath]:
    """The paths that are not inside another of them, sorted."""
    return sorted(path for path in paths if not any(path[:n] in paths for n in range(1, len(path))))


def values_at(value: Any, path: FieldPath) -> Iterator[Any]:
    """Every value at a path that may lead through lists."""
    if not path:
        yield value
    elif path[0] == EACH:
        for item in value if isinstance(value, list) else ():
            yield from values_at(item, path[1:])
    elif isinstance(value, dict) and path[0] in value:
        yield from values_at(value[path[0]], path[1:])


def value_at(row: Any, path: FieldPath, absent: object = None) -> Any:
    for name in path:
        if not isinstance(row, dict) or name not in row:
            return absent
        row = row[name]
    return row
