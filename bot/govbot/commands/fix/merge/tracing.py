"""Traces each side's rows to the ancestor's, and puts the rows of both sides in one order."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import partial
from itertools import compress, count, filterfalse, repeat
from operator import is_

from govbot.commands.fix.merge.row_text import Run
from govbot.formats.batches import RowRef, rebatch
from govbot.formats.row_lists import default_id
from govbot.formats.values import Row, canonical, canonicals
from govbot.row_engine.diff.pairing import Pairing
from govbot.row_engine.diff.word_counts import Surroundings


class TracedSide:
    """One side's rows, each traced to the ancestor's. `origins` has their indices there, and None for new rows."""

    def __init__(
        self, ancestor: Run, run: Run, id_fields: Sequence[str] | None, pair_similar: float, *, is_one_row: bool
    ) -> None:
        self.run = run
        old, new = _keys(ancestor, run)
        index = dict(zip(old, count()))
        self.origins: list[int | None] = list(map(index.pop, new, repeat(None)))
        gone, arrived = list(index.values()), list(compress(count(), map(is_, self.origins, repeat(None))))
        refs = ancestor.refs(gone), run.refs(arrived)
        (old_rows, old_ids), (rows, ids) = (rows_and_ids(side, id_fields) for side in refs)
        pairs = [(0, 0)] * len(gone)
        if not is_one_row:
            around = Surroundings((gone, arrived), len(old) - len(gone), partial(_other_rows, ancestor, set(gone)))
            pairing = Pairing(*refs, (), around=around)
            unpaired = pairing.pair(old_ids, ids, pair_similar)
            pairs = [*pairing.pairs, *_equal_pairs(refs, unpaired, pairing.pairs)]
        for before, after in pairs:
            self.origins[arrived[after]] = gone[before]
        self.positions = dict(zip(self.origins, count()))  # by the ancestor's index
        self.removed = {
            origin: row_id or canonical(row)
            for origin, row_id, row in zip(gone, old_ids, old_rows, strict=True)
            if origin not in self.positions
        }
        self.added = {
            position: (row_id, canonical(row))
            for position, row_id, row in zip(arrived, ids, rows, strict=True)
            if self.origins[position] is None
        }

    @property
    def is_reordered(self) -> bool:
        kept = [origin for origin in self.origins if origin is not None]
        return kept != sorted(kept)


def _keys(*runs: Run) -> list[Sequence[Hashable]]:
    """For each run, keys that are equal where rows are. Copies of one row are numbered."""
    same_codec = len({run.file.codec for run in runs}) == 1
    keys: list[Sequence[Hashable]] = [run.records if same_codec else canonicals(list(run.rows())) for run in runs]
    if all(len(set(side)) == len(side) for side in keys):
        return keys
    return [_numbered(side) for side in keys]


def _numbered(keys: Iterable[Hashable]) -> list[Hashable]:
    seen = defaultdict[Hashable, "count[int]"](count)
    return [(key, next(seen[key])) for key in keys]


def _other_rows(run: Run, indices: Collection[int]) -> Iterable[Row]:
    """The run's other rows, which tell what sets a row apart from what many rows share."""
    return run.rows(filterfalse(indices.__contains__, range(len(run.records))))


def rows_and_ids(refs: Sequence[RowRef], id_fields: Sequence[str] | None) -> tuple[list[Row], list[str]]:
    """The parsed rows, and their ids. Without `id_fields`, the default id is used."""
    rows, ids = list[Row](), list[str]()
    for batch in rebatch(refs):
        rows += batch.table.rows
        ids += batch.ids(default_id(batch.table.fields) if id_fields is None else id_fields)
    return rows, ids


def _equal_pairs(
    refs: Sequence[Sequence[RowRef]], unpaired: Sequence[Sequence[int]], pairs: Sequence[tuple[int, int]]
) -> Iterable[tuple[int, int]]:
    """The pairs of equal rows, which `Pairing` matches and does not list."""
    in_order = []
    for side in 0, 1:
        indices = sorted(set(range(len(refs[side]))) - {*unpaired[side], *(pair[side] for pair in pairs)})
        rows, _ = rows_and_ids([refs[side][index] for index in indices], ())
        in_order.append([index for _, index in sorted(zip(canonicals(rows), indices, strict=True))])
    return zip(*in_order, strict=True)


def twin_rows(base: TracedSide, branch: TracedSide) -> dict[int, int]:
    """For each new row of the base, the branch's new row with the same content or, failing that, the same id."""
    twins: dict[int, int] = {}
    for by_content in True, False:
        waiting, used = defaultdict[Hashable, list[int]](list), set(twins.values())
        for position, (row_id, content) in reversed(branch.added.items()):
            if position not in used and (key := content if by_content else row_id):
                waiting[key].append(position)
        for position, (row_id, content) in base.added.items():
            if position not in twins and (found := waiting.get(content if by_content else row_id)):
                twins[position] = found.pop()
    return twins


def merged_order(
    base: TracedSide, branch: TracedSide, twins: dict[int, int]
) -> Iterable[tuple[int | None, int | None, int | None]]:
    """Each row that either side has, in the merged order, as its indices in the ancestor, the base and the branch.

    The order is the base's, unless only the branch reordered. The other side's rows follow the row that they followed.
    """
    branch_leads = branch.is_reordered and not base.is_reordered
    leader, follower = (branch, base) if branch_leads else (base, branch)
    twins = {theirs: ours for ours, theirs in twins.items()} if branch_leads else twins
    twinned = {theirs: ours for ours, theirs in twins.items()}
    after, anchor = defaultdict[int, list[tuple[int | None, int | None, int | None]]](list), -1
    for position, origin in enumerate(follower.origins):
        place = twinned.get(position) if origin is None else leader.positions.get(origin)
        if place is not None:
            anchor = place
            continue
        while not branch_leads and anchor + 1 in leader.added and anchor + 1 not in twins:
            anchor += 1  # the base's new rows come first
        after[anchor].append((origin, position, None) if branch_leads else (origin, None, position))
    yield from after.get(-1, ())
    for position, origin in enumerate(leader.origins):
        other = twins.get(position) if origin is None else follower.positions.get(origin)
        yield (origin, other, position) if branch_leads else (origin, position, other)
        if position in after:
            yield from after[position]
