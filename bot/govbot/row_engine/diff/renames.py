"""Tells a renamed field from one that was removed beside one that was added, by their values."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice, product
from operator import eq

from govbot.formats.batches import RowRef, rebatch, rows_of
from govbot.formats.values import as_text, canonical, scalars
from govbot.row_engine.diff.schema import EACH, FieldPath, Shape, value_at
from govbot_rules.core.text import is_private

_MOST_FIELDS = 40  # of each version; more are the keys of a free-form object
_MOST_ROWS = 0.8  # a label that agrees in fewer rows may do so by chance
_MANY_VALUES = 10  # so many values are not shared by chance, whatever rows they are in
_RECODED = 0.1  # the agreement of columns whose values only correspond; equal values count for more

Column = list[tuple[int, int]]  # for each row, a hash of what identifies it and one of its value; 0 for none


def renamed_fields(
    refs: Sequence[Sequence[RowRef]], ids: Sequence[Sequence[str]], base: Shape, head: Shape
) -> dict[FieldPath, FieldPath]:
    """Each field that only the base has, with the new one that has its values. `refs` and `ids` have both versions'."""
    gone, new = _only_in(base, head), _only_in(head, base)
    if not (gone and new):
        return {}
    changed = {path[0] for path in (*gone, *new)}
    ids = ids if all(map(any, ids)) else [[""] * len(side) for side in ids]
    before, after = _columns(refs[0], ids[0], gone, changed), _columns(refs[1], ids[1], new, changed)
    renamed: dict[FieldPath, FieldPath] = {}
    scores = {(old, path): _agreement(before[old], after[path]) for old, path in product(gone, new)}
    old_objects, new_objects = ({path[:-1] for path in shape.valued} for shape in (base, head))

    def likelihood(pair: tuple[FieldPath, FieldPath]) -> tuple[float, bool]:
        """An object with one key agrees as well as that key does, so a tie goes to the field of the same kind."""
        return scores[pair], (pair[0] in old_objects) == (pair[1] in new_objects)

    for old, path in sorted(scores, key=likelihood, reverse=True):
        if scores[old, path] and old not in renamed and path not in renamed.values():
            renamed[old] = path
    return renamed


def _only_in(shape: Shape, other: Shape) -> list[FieldPath]:
    paths = (path for path, n in shape.valued.items() if n and not other.valued[path] and EACH not in path)
    return sorted((path for path in paths if not any(map(is_private, path))), key=len)[:_MOST_FIELDS]


def _columns(
    refs: Sequence[RowRef], ids: Sequence[str], paths: Iterable[FieldPath], changed: Collection[str]
) -> dict[FieldPath, Column]:
    columns: dict[FieldPath, Column] = {path: [] for path in paths}
    for row_id, row in zip(ids, rows_of(rebatch(refs)), strict=True):
        identity = hash(row_id or canonical({name: row[name] for name in row if name not in changed}))
        for path, column in columns.items():
            column.append((identity, hash(as_text(_unwrapped(value_at(row, path))))))
    return {path: [cell for cell in column if cell[1]] for path, column in columns.items()}


def _unwrapped(value: object) -> object:
    """The only text or number in a value, or the user's only turn in a chat, which plain `"Hi"` may be renamed to."""
    if isinstance(value, list):
        value = [
            turn.get("content") for turn in value if isinstance(turn, dict) and turn.get("role") == "user"
        ] or value
    inner = list(islice(scalars(value), 2))
    return inner[0] if len(inner) == 1 else value


def _agreement(old: Column, new: Column) -> float:
    """How surely two columns are one field; 0 if they are not. Values count most where they are in the same rows."""
    rows = min(len(old), len(new))
    if not rows:
        return 0
    was, now = ([value for _, value in column] for column in (old, new))
    same_row, same_place = (Counter(old) & Counter(new)).total() / rows, sum(map(eq, was, now)) / rows
    if 2 * len(dict(old).keys() & dict(new).keys()) < min(len(dict(old)), len(dict(new))):
        same_row = (Counter(was) & Counter(now)).total() / rows  # most rows were edited too, so only counts can tell
    shared = len(set(was) & set(now))
    is_renamed = max(same_row, same_place) >= _MOST_ROWS or (shared >= _MANY_VALUES and 2 * shared >= rows)
    return same_row + same_place + shared / rows if is_renamed else _RECODED * _is_recoded(old, new)


def _is_recoded(old: Column, new: Column) -> bool:
    """Whether two columns divide the rows into the same few groups, as `easy` and `hard` do with `1` and `2`."""
    was, now = dict(old), dict(new)
    both = was.keys() & now.keys()
    pairs = {(was[row], now[row]) for row in both}
    are_one_to_one = len(dict(pairs)) == len(pairs) == len({value for _, value in pairs})
    return are_one_to_one and 1 < len(pairs) <= len(both) / _MANY_VALUES and len(both) >= _MOST_ROWS * len(old)
