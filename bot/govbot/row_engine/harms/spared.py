"""Tells a new benchmark or split that lacks a field, which a `guessed` manifest allows, from one that lost it."""

from collections import defaultdict
from collections.abc import Sequence

from govbot.formats.batches import RowRef, rebatch
from govbot.row_engine.absences import FileSet, set_of
from govbot.row_engine.count import Census
from govbot.row_engine.diff.cancel import Leftovers
from govbot.row_engine.diff.part_diff import RowChanges
from govbot.row_engine.faults import Faults


def spared_faults(census: Census, leftovers: Leftovers, changes: Sequence[RowChanges]) -> Faults:
    """For each field that the head's `census` spares a set of files: the rows that had it, and the added rows."""
    faults, spared = Faults(), census.spared()
    before, added = defaultdict[FileSet, list[RowRef]](list), defaultdict[FileSet, list[RowRef]](list)
    for rows in changes if spared else ():
        old, new = leftovers.base[rows.part], leftovers.head[rows.part]
        for i, j in rows.paired:
            before[set_of(new[j].file)].append(old[i])
        for refs, by_set in (rows.removed, before), (rows.added, added):
            for ref in refs:
                by_set[set_of(ref.file)].append(ref)
    for files, key in spared:
        name = key[1] or ", ".join(census.id)
        for batch in rebatch(before[files]):
            ids = batch.ids(census.id)
            had = set(range(len(batch))).difference(census.lacking(batch, ids)[key])
            faults.add_rows(("lost-field", name, ""), batch, sorted(had), ids)
        for batch in rebatch(added[files]):
            faults.add_rows(("spared-field", name, ""), batch, range(len(batch)), batch.ids(census.id))
    return faults
