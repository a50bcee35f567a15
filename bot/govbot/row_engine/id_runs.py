"""Finds the files whose ids count from the start again."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from govbot.formats.values import canonical
from govbot.row_engine.source import Source


def files_with_own_ids(source: Source, added: Collection[str], parts: Mapping[str, str]) -> list[str]:
    """The `added` files that mostly reuse, for other rows, the ids of an earlier file of their part.

    A few repeated ids are a mistake, and so is a copy of a file.
    """
    rows = defaultdict[str, dict[str, int]](dict)  # by file and id, a hash of the row
    for batch in source.batches():
        rows[batch.file.name].update(
            zip(batch.ids(source.id), map(hash, map(canonical, batch.table.rows)), strict=True)
        )
    found, seen = [], defaultdict[str, dict[str, int]](dict)  # by part
    for name in sorted(rows, key=added.__contains__):
        ours, theirs = rows[name], seen[parts.get(name, "")]
        reused = sum(theirs.get(row_id, row) != row for row_id, row in ours.items() if row_id)
        if name in added and reused > 1 and 2 * reused > min(len(ours), len(theirs)):
            found.append(name)
        else:
            theirs.update(ours)
    return found
