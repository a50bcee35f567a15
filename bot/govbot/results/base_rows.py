"""The base's rows, ready to be scored, and which row of the head each of them became."""

from array import array
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import accumulate, chain, compress, count, filterfalse
from typing import NamedTuple

from govbot.formats.batches import Batch, Edit, RowRef, old_and_new, rebatch, rows_of
from govbot.formats.values import canonical
from govbot.results.grouping import Grouping, MetricFields, places_of
from govbot.results.parse import BLANK
from govbot.row_engine.compare import Comparison
from govbot.row_engine.count import Counted, count_rows
from govbot.row_engine.diff.pairing import pair_by_key
from govbot.row_engine.diff.part_diff import added_in, edits_in, removed_in
from govbot.row_engine.observers import Observers, observe_all
from govbot.row_engine.profile import Masks
from govbot.row_engine.row_ids import RowIds, SplicedIds, splice
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PART, PATH
from govbot_rules.config.policy import Metric
from govbot_rules.core.text import field_key

Run = tuple[int, int, int]  # rows that follow each other in both versions: the first's position in each, and how many


class PlacedEdit(NamedTuple):
    """An edited row: its position in each version, and its two records."""

    base: int
    head: int
    records: Edit


class BaseRows(NamedTuple):
    """The base's rows, and the change to them in terms of positions."""

    grouping: Grouping
    runs: Sequence[Run]  # all rows that both have
    removed: Sequence[int]  # positions in the base
    added: Sequence[int]  # positions in the head
    edited: Sequence[PlacedEdit]
    switched_off: int = 0  # how many of the `removed` rows are still there, but not evaluated

    def carried(self, scores: Sequence[float]) -> "array[float]":
        """The base's `scores`, on the head's rows. Those of added rows are blank."""
        old = array("d", scores)
        new = array("d", [BLANK]) * (len(old) - len(self.removed) + len(self.added))
        for base, head, length in self.runs:
            new[head : head + length] = old[base : base + length]
        return new


def base_rows(base: Source, head: Grouping, comparison: Comparison, metrics: Iterable[Metric]) -> BaseRows:
    """Derives the base's rows from the head's and the diff. It reads them only where that would not be exact."""
    removed, added, edited = removed_in(comparison.changes), added_in(comparison.changes), edits_in(comparison.changes)
    if comparison.switched_off:  # a switch that is a new field edits no row in the diff
        edited += filterfalse(set(edited).__contains__, comparison.switched_off)
    old, new = base.manifest, head.source.manifest
    read_alike = (old.axes, base.id) == (new.axes, head.source.id) and not any(map(new.uses, (PATH, PART)))
    ignored = {field for rows in comparison.changes for field in rows.ignored}
    renamed = comparison.diff.parts_renamed
    if read_alike and not (ignored or renamed) and base.id and head.census.ids.are_distinct:
        derived = _derive(base, comparison.head, removed, added, edited, MetricFields(metrics))
        if derived:
            return derived
    grouping = Grouping(base, count_rows(base, observers=lambda *_, **__: [MetricFields(metrics)]))
    return _align(grouping, head, removed, added, edited, ignored, renamed)


def through_new_ids(rows: BaseRows, comparison: Comparison) -> BaseRows:
    """`rows`, in which a row that only got another id is an edit of itself, if the base has no other row like it.

    Where rows are numbered again after a deletion, the ids say that the last rows were removed, whichever ones were.
    """
    base, changes = rows.grouping.source, comparison.changes
    if not (base.id and rows.removed and (rows.added or rows.edited)):
        return rows
    left_out = {field_key(name.partition(".")[0]) for part in changes for name in (*part.id, *part.ignored)}

    def contents(batches: Iterable[Batch]) -> Iterator[Hashable]:
        for batch in batches:
            names = {name for name in batch.table.fields if field_key(name) not in left_out}
            part = comparison.diff.parts_renamed.get(batch.file.part, batch.file.part)
            for row in batch.table.rows:
                yield part, hash(canonical({name: row[name] for name in row if name in names}))

    old = dict(zip(rows.removed, removed_in(changes), strict=False))
    new = dict(zip(rows.added, added_in(changes), strict=False))
    old |= {edit.base: edit.records[0] for edit in rows.edited}
    new |= {edit.head: edit.records[1] for edit in rows.edited}
    old_at, new_at = (dict(zip(contents(rebatch(list(side.values()))), side, strict=True)) for side in (old, new))
    if old_at.keys().isdisjoint(new_at):
        return rows
    copies = Counter(contents(base.batches()))
    pairs = {old_at[content]: new_at[content] for content in old_at.keys() & new_at.keys() if copies[content] == 1}
    followed = set(pairs.values())
    pairs |= {edit.base: edit.head for edit in rows.edited if edit.base not in pairs and edit.head not in followed}
    edited = {edit.base for edit in rows.edited}
    return BaseRows(
        rows.grouping,
        runs=[*(run for run in rows.runs if run[0] not in edited), *((*pair, 1) for pair in pairs.items())],
        removed=sorted({*rows.removed, *old} - pairs.keys()),
        added=sorted({*rows.added, *new}.difference(pairs.values())),
        edited=[PlacedEdit(before, after, (old[before], new[after])) for before, after in sorted(pairs.items())],
    )


def without_switched_off(rows: BaseRows, comparison: Comparison) -> BaseRows:
    """`rows`, in which a row that is switched off counts as removed, and what is left of it as added."""
    off = {new for _, new in comparison.switched_off}
    gone = {edit.base: edit.head for edit in rows.edited if edit.records[1] in off}
    if not gone:
        return rows
    return BaseRows(
        rows.grouping,
        runs=[run for run in rows.runs if run[0] not in gone],
        removed=[*rows.removed, *gone],
        added=[*rows.added, *gone.values()],
        edited=[edit for edit in rows.edited if edit.base not in gone],
        switched_off=len(gone),
    )


def _derive(
    base: Source,
    head: Counted,
    removed: list[RowRef],
    added: list[RowRef],
    edited: list[Edit],
    fields: MetricFields,
) -> BaseRows | None:
    """The head's rows with the change undone; None if the base's ids are not distinct."""
    before, after = old_and_new(edited)
    old, new = [*before, *removed], [*after, *added]
    old_ids, hashes = RowIds(declared=False), head.census.ids.hashes
    for batch in rebatch(old):
        old_ids.add(batch, batch.ids(base.id))
    new_hashes = [hash(id_) for batch in rebatch(new) for id_ in batch.ids(base.id)]
    wanted = {*new_hashes, *old_ids.hashes}
    position_of = {hashes[position]: position for position in compress(count(), map(wanted.__contains__, hashes))}
    if not old_ids.are_distinct or position_of.keys() != set(new_hashes):
        return None
    changed = list(map(position_of.__getitem__, new_hashes))
    spans = _undo(len(hashes), changed, len(edited), _likely_positions(removed, added, head.census.ids))
    census = copy(head.census)
    census.ids = SplicedIds(head.census.ids, old_ids, spans)
    census.combination_of = splice(census.combination_of + array("I", census.combinations_of(old)), spans)
    census.rows = census.rows + Counter(ref.file.part for ref in old)
    observe_all(fields, rebatch(old))
    for name, column in head.observers[MetricFields].columns.items():
        fields.columns[name] = splice(column + fields.columns[name], spans)
    profile = census.profile_with_sizes(Counter(census.combination_of), Masks())
    starts = list(zip(accumulate(map(len, spans), initial=0), spans, strict=False))
    restored = [
        start for _, start in sorted((span.start, start) for start, span in starts if span.start >= len(hashes))
    ]
    edits = list(map(PlacedEdit, restored, changed, edited))
    runs = [(start, span.start, len(span)) for start, span in starts if span.start < len(hashes)]
    runs += [(edit.base, edit.head, 1) for edit in edits]
    grouping = Grouping(base, Counted(census, profile, Observers(fields)))
    return BaseRows(grouping, runs, restored[len(edits) :], changed[len(edits) :], edits)


def _undo(rows: int, changed: Sequence[int], edited: int, removed: Sequence[int]) -> list[range]:
    """The base's rows, as spans of the head's `rows` followed by the old versions of the edited and the removed ones.

    `changed` are the head's positions of the `edited` rows and then the added ones; `removed` are the base's.
    """
    waiting = sorted(zip(removed, count(rows + edited)), reverse=True)
    spans, start, length = list[range](), 0, 0
    for stop, index in [*sorted(zip(changed, count())), (rows, edited)]:
        while waiting and (stop == rows or waiting[-1][0] <= length + stop - start):
            position, old = waiting.pop()
            before = range(start, min(stop, start + max(0, position - length)))
            spans += before, range(old, old + 1)
            start, length = before.stop, length + len(before) + 1
        spans += range(start, stop), range(rows + index, rows + index + (index < edited))
        start, length = stop + 1, length + stop - start + (index < edited)
    return list(filter(None, spans))


def _likely_positions(removed: Sequence[RowRef], added: Sequence[RowRef], head: RowIds) -> list[int]:
    """Where the removed rows were, if each row takes a line. Results join far faster in their own order, but in any."""
    sizes, first_lines = Counter[str](), dict[str, int]()
    for where in head.places:
        for file, start, end in where.spans():
            sizes[file.name] += end - start
            first_lines.setdefault(file.name, where.lines[start])
    sizes.update(ref.file.name for ref in removed)
    sizes.subtract(ref.file.name for ref in added)
    starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
    return [starts[ref.file.name] + ref.line - first_lines.get(ref.file.name, 1) for ref in removed]


def _align(
    base: Grouping,
    head: Grouping,
    removed: list[RowRef],
    added: list[RowRef],
    edited: list[Edit],
    ignored: Collection[str],
    renamed_parts: Mapping[str, str],
) -> BaseRows:
    """Finds the diff's rows in both versions, and pairs the others: by part and id, then by id, then by content."""
    old, new = _Rows(base, renamed_parts), _Rows(head, {})
    # A row of which only a media file changed has the head's record on both sides, so it pairs like an unchanged one.
    media_only = [pair for pair in edited if pair[0] is pair[1]]
    edited = [pair for pair in edited if pair[0] is not pair[1]]
    at = dict(zip(new.take([pair[1] for pair in media_only], keep=True), media_only, strict=True))
    gone, fresh = old.take(removed), new.take(added)
    before, after = old.take([pair[0] for pair in edited]), new.take([pair[1] for pair in edited])
    pairs = list(zip(before, after, strict=True))
    left = old.untaken(), new.untaken()
    for keys_of in _Rows.parts_and_ids, _Rows.ids, partial(_Rows.contents, ignored=ignored):
        if all(left):
            left = pair_by_key(*left, keys_of(old, left[0]), keys_of(new, left[1]), pairs)
    runs = [(*pair, 1) for pair in pairs]
    edits = [
        *map(PlacedEdit, before, after, edited),
        *(PlacedEdit(*pair, at[pair[1]]) for pair in pairs if pair[1] in at),
    ]
    return BaseRows(base, runs, gone + left[0], fresh + left[1], edits)


class _Rows:
    """One version's rows, from which those of the diff are taken by their place and id."""

    def __init__(self, grouping: Grouping, renamed_parts: Mapping[str, str]) -> None:
        self._source, self._id = grouping.source, grouping.census.id
        self._keys: list[tuple[str, str]] = []  # each row's part and id
        self._at: dict[Hashable, list[int]] = {}
        for where, ids in grouping.census.ids.by_batch():
            for position, place in enumerate(places_of(where, ids), len(self._keys)):
                self._at.setdefault(place, []).append(position)
            self._keys += [(where.file.part, id_) for id_ in ids]
        if not self._id:
            self._keys = [(where.file.part, text) for where, texts in grouping.keys.by_batch() for text in texts]
        if renamed_parts:
            self._keys = [(renamed_parts.get(part, part), key) for part, key in self._keys]

    def take(self, refs: Sequence[RowRef], *, keep: bool = False) -> list[int]:
        places = (place for batch in rebatch(refs) for place in places_of(batch, batch.ids(self._id)))
        return [self._at[place][-1] if keep else self._at[place].pop() for place in places]

    def parts_and_ids(self, positions: Sequence[int]) -> list[Hashable]:
        """A row without an id gets a key that equals no other."""
        return [key if key[1] else object() for key in map(self._keys.__getitem__, positions)]

    def ids(self, positions: Sequence[int]) -> list[Hashable]:
        return [self._keys[position][1] or object() for position in positions]

    def contents(self, positions: Sequence[int], ignored: Collection[str]) -> list[Hashable]:
        """Hashes of the rows without the `ignored` fields. This reads them again."""
        rows = rows_of(self._source.batches())
        hashes = [hash(canonical({name: row[name] for name in row if name not in ignored})) for row in rows]
        return [hashes[position] for position in positions]

    def untaken(self) -> list[int]:
        return sorted(chain.from_iterable(self._at.values()))
