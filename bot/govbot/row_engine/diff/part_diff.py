"""Compares one part, given the records that did not cancel."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, compress

from msgspec import Struct

from govbot.base.parallel import MANY_ROWS, in_halves, run_both
from govbot.formats.batches import PARSED_AT_ONCE, Edit, RowRef, edited_rows, rebatch, rows_of
from govbot.formats.json_skim import edits_by_field
from govbot.formats.values import Row, differ, has_value, shown_id
from govbot.row_engine.diff.pairing import Pairing
from govbot.row_engine.diff.renames import renamed_fields
from govbot.row_engine.diff.schema import EACH, HIDDEN_FIELD, FieldPath, Shape, dotted, outermost, value_at
from govbot.row_engine.diff.word_counts import Surroundings
from govbot.row_engine.faults import EXAMPLES, Faults
from govbot.row_engine.join import CONFLICT_SUFFIX
from govbot_rules.config.manifest import PATH
from govbot_rules.core.text import field_key, is_private, new_name
from govbot_rules.facts.dataset import PartDiff


class RowChanges(Struct, frozen=True):
    """The rows behind a `PartDiff`. They hold content, so they stay out of every report."""

    part: str
    id: tuple[str, ...]  # the fields that rows were paired by
    added: list[RowRef]
    removed: list[RowRef]
    modified: list[Edit]
    ignored: frozenset[str]  # fields that only one version has
    edited: frozenset[str]  # the other top-level fields that differ in some row
    edited_paths: list[FieldPath]  # the fields that were edited in some row, and those that the base has inside them
    written: list[RowRef]  # the head's rows that hold something new: added, edited, or given a new field
    paired: list[tuple[int, int]]  # the edited and the equal rows, by their indices in `Side.refs`
    replaced_media: Mapping[RowRef, Sequence[str]] = {}  # the head's rows whose files changed, with those fields

    def is_moved(self, edit: Edit) -> bool:
        """Whether an edit changes a row's id by renaming its file."""
        return PATH in self.id and edit[0].file.name != edit[1].file.name


def added_in(changes: Iterable[RowChanges]) -> list[RowRef]:
    return [ref for part in changes for ref in part.added]


def removed_in(changes: Iterable[RowChanges]) -> list[RowRef]:
    return [ref for part in changes for ref in part.removed]


def edits_in(changes: Iterable[RowChanges]) -> list[Edit]:
    return [edit for part in changes for edit in part.modified]


class Side(Struct, frozen=True):
    """One version of a part. `shape` and `ids` describe only the records in `refs`."""

    refs: list[RowRef]  # the records that did not cancel
    rows: int  # all of the part's rows
    shape: Shape
    ids: list[str]

    def shown(self, index: int) -> str:
        return shown_id(self.ids[index], self.refs[index].place)


def sides_of(refs: Sequence[list[RowRef]], rows: Sequence[int], id_fields: Sequence[str]) -> tuple[Side, Side]:
    """Both versions of a part. `refs` and `rows` each hold the base's value, then the head's."""
    at_once = min(map(len, refs)) > MANY_ROWS
    old, new = run_both(*(partial(_shape_and_ids, side, id_fields) for side in refs), at_once=at_once)
    return Side(refs[0], rows[0], *old), Side(refs[1], rows[1], *new)


def _shape_and_ids(refs: list[RowRef], id_fields: Sequence[str]) -> tuple[Shape, list[str]]:
    shape, ids = Shape(), []
    for batch in rebatch(refs):
        shape.add(batch.table.rows)
        ids += batch.ids(id_fields)
    return shape, ids


def changed_fields(old: Row, new: Row, ignored: Collection[str]) -> list[str]:
    """The top-level fields in which two rows differ, less the `ignored` ones."""
    changed = [name for name, value in old.items() if name not in new or differ(value, new[name])]
    if old.keys() != new.keys():
        changed += [name for name in new if name not in old]
    return [name for name in changed if name not in ignored] if ignored else changed


def diff_part(
    name: str,
    old: Side,
    new: Side,
    shared: Iterable[Sequence[Row]],
    id_fields: tuple[str, ...],
    similar: float,
    faults: Faults,
    around: Surroundings,
    base_id: Sequence[str],
    find_moved: Callable[[list[RowRef], list[RowRef]], list[tuple[int, int]]],
) -> tuple[PartDiff, RowChanges]:
    """What changed in a part: the counts for the report, and the rows behind them. Adds to `faults`.

    `shared` gives the rows that cancelled. It is read only as far as it can change the answer.
    `find_moved` pairs the removed and the added rows whose id only followed their file.
    """
    common = _common_shape(old.shape, new.shape, shared) if old.rows and new.rows else None
    base, head = (old.shape + common, new.shape + common) if common else (Shape(), Shape())
    added_fields, removed_fields = head.kinds.keys() - base.kinds.keys(), base.kinds.keys() - head.kinds.keys()
    ignored = frozenset(added_fields | removed_fields)
    added_fields, removed_fields = (
        {field for field in fields if not field.endswith(CONFLICT_SUFFIX)} for fields in (added_fields, removed_fields)
    )
    paths_renamed = renamed_fields((old.refs, new.refs), (old.ids, new.ids), base, head)
    renamed = {dotted(was): dotted(now) for was, now in paths_renamed.items()}
    in_rows = {was: now for was, now in renamed.items() if was in removed_fields and now in added_fields}
    pairing = Pairing(old.refs, new.refs, ignored, in_rows, around)
    lost_its_id = not any(new.ids) and not set(map(field_key, removed_fields)).isdisjoint(map(field_key, id_fields))
    ids = [""] * len(old.ids) if lost_its_id else old.ids, new.ids
    if not any(new.ids) and (new_id := [new_name(field, renamed) for field in base_id]) != list(base_id):
        ids = _shape_and_ids(old.refs, base_id)[1], _shape_and_ids(new.refs, new_id)[1]
    removed, added = pairing.pair(*ids, similar)
    found = find_moved([old.refs[i] for i in removed], [new.refs[j] for j in added])
    if moved := {removed[i]: added[j] for i, j in found}:
        removed, added = sorted(set(removed).difference(moved)), sorted(set(added).difference(moved.values()))
        pairing.pairs += moved.items()
    fields = sorted({*old.shape.kinds, *new.shape.kinds})
    modified, edits = _edits([(old.refs[i], new.refs[j]) for i, j in pairing.pairs], fields, ignored)
    if moved and PATH in id_fields:  # their records are equal
        modified += [(old.refs[i], new.refs[j]) for i, j in moved.items()]
        edits[PATH] = len(moved)
    shown = _ShownNames(old.refs, new.refs)
    _report_missing(new, outermost(_missing_required(base, new.shape) & head.valued.keys()), shown, faults)
    diff = PartDiff(
        name=name,
        base=old.rows,
        head=new.rows,
        added=len(added),
        removed=len(removed),
        modified=len(modified),
        fields_added=tuple(shown[field,] for field in sorted(added_fields)),
        fields_removed=tuple(shown[field,] for field in sorted(removed_fields)),
        fields_renamed=renamed,
        fields_modified={shown[field,]: n for field, n in sorted(edits.items(), key=lambda edit: (-edit[1], edit[0]))},
        required_added=tuple(shown[path] for path in head.required_beyond(base)),
        required_removed=tuple(shown[path] for path in base.required_beyond(head)),
        retyped={
            shown[path]: (tuple(sorted(kinds)), tuple(sorted(gained)))
            for path, (kinds, gained) in sorted(base.retyped_in(head).items())
        },
        removed_ids=tuple(map(old.shown, removed[:EXAMPLES])),
    )
    new_rows = [new.refs[j] for j in added]
    written = new.refs if added_fields else new_rows + [after for _, after in modified]
    paths = [path for path in old.shape.valued if path[0] in edits]
    return diff, RowChanges(
        name,
        id_fields,
        new_rows,
        [old.refs[i] for i in removed],
        modified,
        ignored,
        frozenset(edits),
        paths,
        written,
        pairing.pairs + pairing.equal,
    )


def _common_shape(old: Shape, new: Shape, shared: Iterable[Sequence[Row]]) -> Shape:
    """The shape of as many shared rows as it takes to tell whether the fields changed."""
    common, batches = Shape(), iter(shared)
    while (not common.rows or _look_changed(old, new, common)) and (rows := next(batches, None)) is not None:
        common.add(rows)
    return common


def _look_changed(old: Shape, new: Shape, common: Shape) -> bool:
    """Whether the fields look changed, which more shared rows may yet disprove."""
    base, head = old + common, new + common
    return (
        base.kinds.keys() != head.kinds.keys()
        or any(not kinds <= base.kinds[name] for name, kinds in new.kinds.items())
        or bool(base.retyped_in(head))
        or bool(_missing_required(base, new) or base.required_beyond(head) or head.required_beyond(base))
    )


def _missing_required(base: Shape, new: Shape) -> set[FieldPath]:
    """The fields that have a value in every row of the base, but not in every new or edited row."""
    return {path for path in base.always - new.always if EACH not in path} if new.rows else set()


def _edits(pairs: list[Edit], fields: Sequence[str], ignored: Collection[str]) -> tuple[list[Edit], Counter[str]]:
    """The pairs whose rows differ, and how many of them differ in each field. `fields` are all that they have."""
    is_edited: list[bool] = []
    edits = Counter[str]()
    for size, by_field in in_halves(partial(_edits_by_batch, fields=fields), pairs):
        found = {name: indices for name, indices in by_field.items() if indices and name not in ignored}
        edits.update({name: len(indices) for name, indices in found.items()})
        is_edited += map(set(chain(*found.values())).__contains__, range(size))
    return list(compress(pairs, is_edited)), edits


def _edits_by_batch(pairs: Sequence[Edit], fields: Sequence[str]) -> list[tuple[int, dict[str, list[int]]]]:
    """For each batch of the pairs: its size and, by field, the indices of the pairs that differ there."""
    found = []
    for start in range(0, len(pairs), PARSED_AT_ONCE):
        batch = pairs[start : start + PARSED_AT_ONCE]
        found.append((len(batch), edits_by_field(batch, fields) or _edits_by_row(batch)))
    return found


def _edits_by_row(pairs: Sequence[Edit]) -> dict[str, list[int]]:
    """What `edits_by_field` gives, for rows of any kind."""
    edits = defaultdict(list)
    for index, (old, new) in enumerate(edited_rows(pairs)):
        for name in changed_fields(old, new, ()):
            edits[name].append(index)
    return edits


def _report_missing(new: Side, paths: list[FieldPath], shown: "_ShownNames", faults: Faults) -> None:
    """Adds a fault for each new or edited row that has no value at one of these paths."""
    for index, row in enumerate(rows_of(rebatch(new.refs)) if paths else ()):
        for path in paths:
            if not has_value(value_at(row, path)):
                faults.add(("lacks-field", shown[path], ""), 1, new.refs[index].place, [new.shown(index)])


class _ShownNames(dict[FieldPath, str]):
    """How a report names each field: by its dotted path or, if that may be row content, by where it first occurs."""

    def __init__(self, old: list[RowRef], new: list[RowRef]) -> None:
        self._refs = new, old
        self._unsearched = self._private_fields()
        self._places: dict[FieldPath, str] = {}

    def __missing__(self, path: FieldPath) -> str:
        if not any(map(is_private, path)):
            return dotted(path)
        while path not in self._places and next(self._unsearched, False):
            pass
        return self._places.get(path, HIDDEN_FIELD)

    def _private_fields(self) -> Iterator[bool]:
        """Notes the places of such fields, one row for each step, so that the search can stop early."""
        for refs in self._refs:
            for ref, row in zip(refs, rows_of(rebatch(refs)), strict=True):
                shape = Shape()
                shape.add([row])
                for column, path in enumerate([*shape.valued, *shape.items], 1):
                    if any(map(is_private, path)):
                        self._places.setdefault(path, f"(field {column} of {ref.place})")
                yield True
