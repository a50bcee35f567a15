"""The base's rows, ready to be scored, and which row of the head each of them became."""

from array import array
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from itertools import chain, compress, count, pairwise
from typing import NamedTuple

from govbot.formats.batches import Batch, RowRef, rebatch
from govbot.results.grouping import Grouping, MetricFields
from govbot.results.parse import BLANK
from govbot.row_engine.count import Counted, count_rows
from govbot.row_engine.diff.compare import Comparison
from govbot.row_engine.diff.pairing import pair_by_key
from govbot.row_engine.observers import Observers, observe_all
from govbot.row_engine.profile import Masks
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PART, PATH
from govbot_rules.config.policy import Metric

Run = tuple[int, int, int]  # rows that follow each other in both versions: the first's position in each, and how many


class Edit(NamedTuple):
    """An edited row: its position in each version, and its two records."""

    base: int
    head: int
    records: tuple[RowRef, RowRef]


class BaseRows(NamedTuple):
    """The base's rows, and the change to them in terms of positions."""

    grouping: Grouping
    runs: Sequence[Run]  # all rows that both have
    removed: Sequence[int]  # positions in the base
    added: Sequence[int]  # positions in the head
    edited: Sequence[Edit]

    def carried(self, scores: Sequence[float]) -> "array[float]":
        """The base's `scores`, on the head's rows. Those of added rows are blank."""
        old = array("d", scores)
        new = array("d", [BLANK]) * (len(old) - len(self.removed) + len(self.added))
        for base, head, length in self.runs:
            new[head : head + length] = old[base : base + length]
        return new


def base_rows(base: Source, head: Grouping, comparison: Comparison, metrics: Iterable[Metric]) -> BaseRows:
    """Derives the base's rows from the head's and the diff. It reads them only where that would not be exact."""
    removed = [ref for rows in comparison.changes for ref in rows.removed]
    added = [ref for rows in comparison.changes for ref in rows.added]
    edited = [pair for rows in comparison.changes for pair in rows.modified]
    old, new = base.manifest, head.source.manifest
    read_alike = (old.axes, base.id) == (new.axes, head.source.id) and not any(map(new.uses, (PATH, PART)))
    same_fields = not any(rows.ignored for rows in comparison.changes)
    if read_alike and same_fields and base.id and head.census.ids.are_distinct:
        derived = _derive(base, comparison.head, removed, added, edited, MetricFields(metrics))
        if derived.grouping.census.ids.are_distinct:
            return derived
    grouping = Grouping(base, count_rows(base, observers=lambda *_, **__: [MetricFields(metrics)]))
    return _align(grouping, head, removed, added, edited)


def _derive(
    base: Source,
    head: Counted,
    removed: list[RowRef],
    added: list[RowRef],
    edited: list[tuple[RowRef, RowRef]],
    fields: MetricFields,
) -> BaseRows:
    """The head's unchanged rows, followed by the base's versions of the edited rows and then the removed ones."""
    hashes = head.census.ids.hashes
    new = [hash(id_) for batch in rebatch([*(after for _, after in edited), *added]) for id_ in batch.ids(base.id)]
    position_of = {hashes[position]: position for position in compress(count(), map(set(new).__contains__, hashes))}
    changed = [position_of[hashed] for hashed in new]
    unchanged = bytearray(b"\1") * len(hashes)
    for position in changed:
        unchanged[position] = 0
    census = copy(head.census)
    census.ids = head.census.ids.only(unchanged)
    census.combination_of = array("I", compress(head.census.combination_of, unchanged))
    fields.columns = {
        name: list(compress(column, unchanged)) for name, column in head.observers[MetricFields].columns.items()
    }
    first_edited, old = len(census.combination_of), [*(before for before, _ in edited), *removed]
    for batch in rebatch(old):
        census.ids.add(batch, batch.ids(base.id))
    observe_all(fields, rebatch(old))
    census.combination_of.fromlist(census.combinations_of(old))
    census.rows = head.census.rows + Counter(ref.file.part for ref in old)
    profile = census.profile_with_sizes(Counter(census.combination_of), Masks())
    edits = list(map(Edit, count(first_edited), changed, edited))
    between = enumerate(pairwise([-1, *sorted(changed), len(hashes)]))
    runs = [(last + 1 - skipped, last + 1, following - last - 1) for skipped, (last, following) in between]
    runs += [(edit.base, edit.head, 1) for edit in edits]
    grouping = Grouping(base, Counted(census, profile, Observers(fields)))
    return BaseRows(grouping, runs, range(first_edited + len(edits), profile.rows), changed[len(edits) :], edits)


def _align(
    base: Grouping, head: Grouping, removed: list[RowRef], added: list[RowRef], edited: list[tuple[RowRef, RowRef]]
) -> BaseRows:
    """Finds the diff's rows in both versions, and pairs the others: by part and id, then by id, then in order."""
    old, new = _Rows(base), _Rows(head)
    gone, fresh = old.take(removed), new.take(added)
    before, after = old.take([pair[0] for pair in edited]), new.take([pair[1] for pair in edited])
    pairs = list(zip(before, after, strict=True))
    left = old.untaken(), new.untaken()
    for start in range(3):
        keys = [[rows.keys[position][start:] for position in side] for rows, side in zip((old, new), left, strict=True)]
        left = pair_by_key(*left, keys[0], keys[1], pairs)
    runs = [(*pair, 1) for pair in pairs]
    return BaseRows(base, runs, gone + left[0], fresh + left[1], list(map(Edit, before, after, edited)))


class _Rows:
    """One version's rows, from which those of the diff are taken by their place and id."""

    def __init__(self, grouping: Grouping) -> None:
        self._id = grouping.census.id
        self.keys: list[tuple[str, str]] = []  # each row's part and id
        self._at: dict[Hashable, list[int]] = {}
        for where, ids in grouping.census.ids.by_batch():
            for position, place in enumerate(_places(where, ids), len(self.keys)):
                self._at.setdefault(place, []).append(position)
            self.keys += [(where.file.part, id_) for id_ in ids]

    def take(self, refs: Sequence[RowRef]) -> list[int]:
        return [self._at[place].pop() for batch in rebatch(refs) for place in _places(batch, batch.ids(self._id))]

    def untaken(self) -> list[int]:
        return sorted(chain.from_iterable(self._at.values()))


def _places(batch: Batch, ids: Sequence[str]) -> list[Hashable]:
    return [(batch.file.path, batch.file.key, line, id_) for line, id_ in zip(batch.lines, ids, strict=True)]
