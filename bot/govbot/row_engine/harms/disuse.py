"""Finds the rows that a field takes out of use: a switch such as `skip` or `weight`, or the row's `split`."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from govbot.formats.batches import Edit, edited_rows, rebatch, rows_of
from govbot.formats.json_skim import skim
from govbot.formats.splits import split_named
from govbot.formats.values import Row, as_text, as_texts
from govbot.row_engine.diff.cancel import Leftovers
from govbot.row_engine.diff.corrections import is_misspelt
from govbot.row_engine.diff.part_diff import RowChanges, edits_in, removed_in
from govbot.row_engine.diff.schema import EACH, FieldPath, dotted, values_at
from govbot.row_engine.harms.case_lists import CASES
from govbot.row_engine.names import (
    ASSERTIONS,
    SPLIT_NAME,
    is_retirement,
    is_switch_name,
    may_name_a_class,
    says_in_use,
    says_off,
    side_of,
    split_field,
)
from govbot.row_engine.source import Source
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key, fold
from govbot_rules.facts.dataset import RowMove

_ABOUT_THE_ROW = "meta", "metadata"  # a switch in any other object is part of an input or an answer
_HOLDERS = *_ABOUT_THE_ROW, *CASES, *ASSERTIONS
_USUAL_SHARE = 0.8  # of the rows, which have a switch in the same position


def switched_off(
    base: Source, head: Source, leftovers: Leftovers, changes: Sequence[RowChanges], content: Collection[str]
) -> tuple[dict[str, int], list[Edit]]:
    """How many rows, or cases that rows list, each field switches off; and those rows. `content` switches none."""
    content = set(map(field_key, content)).difference(ASSERTIONS)

    @cache
    def is_switch(path: FieldPath) -> bool:
        return content.isdisjoint(map(field_key, (path[0], dotted(path)))) and _is_switch(path, base, head)

    def switches(cases: list[list[FieldPath]]) -> list[FieldPath]:
        return [path for paths in cases if (path := next(filter(is_switch, paths), None))]

    counts, found = Counter[str](), list[Edit]()
    for rows in changes:
        if any(is_switch_name(name) or field_key(name) in _HOLDERS for name in rows.edited | rows.ignored):
            old, new = leftovers.base[rows.part], leftovers.head[rows.part]
            edits = [(old[i], new[j]) for i, j in rows.paired]
            for edit, pair in zip(edits, edited_rows(edits), strict=True):
                was, now = map(_saying_off, pair)
                if was != now and (off := switches(now)):
                    added = max(0, len(now) - len(was))  # a new case may start switched off
                    counts[dotted(off[0])] += max(0, len(off) - len(switches(was)) - added)
                    if switches(now[:1]) and not switches(was[:1]):
                        found.append(edit)
    return dict((+counts).most_common()), found


def _saying_off(row: Row, at: FieldPath = ()) -> list[list[FieldPath]]:
    """For the row, and then for each case that it lists, the fields that may switch it off."""
    fields, cases = list[FieldPath](), list[list[FieldPath]]()
    for name, value in row.items():
        if isinstance(value, dict):
            fields += _saying_off(value, (*at, name))[0] if field_key(name) in _ABOUT_THE_ROW else ()
        elif isinstance(value, list) and name in ASSERTIONS:
            weights = [says_off("weight", as_text(weight)) for weight in values_at(value, (EACH, "weight"))]
            fields += [(*at, name, EACH, "weight")] if 0 < sum(weights) == len(value) else ()
        elif isinstance(value, list):
            for case in value if field_key(name) in CASES else ():
                cases += _saying_off(case, (*at, name, EACH)) if isinstance(case, dict) else ()
        elif is_switch_name(name) and says_off(name, as_text(value)):
            fields.append((*at, name))
    return [fields, *cases]


def _is_switch(path: FieldPath, base: Source, head: Source) -> bool:
    """Whether a field's values are a switch's, and not content, as an order's `status` or a parcel's `weight` is.

    A switch is seldom off, and otherwise has one usual value, or only values that say "in use".
    """
    name, values = path[-1], Counter(_values(base, path))
    if is_new := not any(values):
        values = Counter(_values(head, path))
    in_use = Counter({value: n for value, n in values.items() if not says_off(name, value)})
    if may_name_a_class(name) and not is_new and "" not in values and in_use.total() <= _USUAL_SHARE * values.total():
        return False
    del in_use[""]
    return max(in_use.values(), default=0) >= _USUAL_SHARE * in_use.total() or says_in_use(name, in_use.keys())


def _values(source: Source, path: FieldPath) -> Iterator[str]:
    for batch in map(skim, source.batches(parsed=False)):
        for value in batch.values(path[0]):
            yield from map(as_text, list(values_at(value, path[1:])) or [None])


def retired_by_field(changes: Sequence[RowChanges]) -> list[RowMove]:
    """The rows that an edit takes out of use or out of evaluation, as from `split=test` to `split=train`."""
    field = split_field(name for rows in changes for name in rows.edited)
    return [
        RowMove("retired", f"{field}={origin}", f"{field}={destination}", n)
        for (origin, destination), n in (_split_moves(changes, field).most_common() if field else ())
        if (SPLIT_NAME.fullmatch(destination) and is_retirement(origin, destination))
        or (not destination and side_of(origin) == "evaluation")
    ]


def _split_moves(changes: Sequence[RowChanges], field: str) -> Counter[tuple[str, str]]:
    """The edited rows, by the split that they stated and what they state now."""
    pairs = edited_rows(edits_in(rows for rows in changes if field in rows.edited))
    moves = Counter((as_text(old.get(field)), as_text(new.get(field))) for old, new in pairs)
    return Counter({move: n for move, n in moves.items() if _is_split(move[0])})


def _is_split(name: str) -> bool:
    return bool(SPLIT_NAME.fullmatch(name) and side_of(name))


def emptied_splits(base: Source, head: Source, changes: Sequence[RowChanges], fields: Collection[str]) -> list[str]:
    """The splits that rows stated in one of the head's `fields`, and that lost every row: `split=test`.

    Giving a split a new name loses none, nor does correcting a name that is misspelt, or that only a few rows have.
    """
    if not (field := split_field(fields)):
        return []
    moves = _split_moves(changes, field)
    stated = (as_text(row.get(field)) for row in rows_of(rebatch(removed_in(changes))))
    moves.update((name, "") for name in stated if _is_split(name))
    left = {_split(origin) for origin, _ in moves}
    for splits in _splits_by_batch(head, field) if left else ():
        if not (left := left - splits):
            break
    known = set().union(*_splits_by_batch(base, field)) if left else set()
    lost = Counter[str]()  # by split: its rows that are lost, less those that are only renamed
    for (origin, destination), n in moves.items():
        is_merged = _split(destination) in known and n > FEW_ROWS and not is_misspelt(origin, destination)
        if _split(origin) in left:
            lost[origin] += n if not destination or is_merged or is_retirement(origin, destination) else -n
    return [f"{field}={name}" for name in +lost]


def _splits_by_batch(source: Source, field: str) -> Iterator[set[str]]:
    return (set(map(_split, set(as_texts(skim(batch).values(field))))) for batch in source.batches(parsed=False))


def _split(name: str) -> str:
    return split_named(name) or fold(name)
