"""Finds the files that have ids of their own: they count from the start again, or are another file's edition."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from govbot.formats.registry import suffix_of
from govbot.formats.values import canonical
from govbot.row_engine.source import Source

_EDITION = re.compile(r"(?i)(?:[-_. ](?:v\d+(?:\.\d+)*|full|long|extended|plus|lite|mini|small|subset|verified))+$")


def files_with_own_ids(source: Source, added: Collection[str], parts: Mapping[str, str]) -> list[str]:
    """The `added` files that mostly reuse, for other rows, the ids of an earlier file of their part.

    So do those that are named as its edition, such as `rows-v2` or `rows_lite`, and that lack or add some rows.
    A few repeated ids are a mistake, and so are a copy of a file and a shard that is left beside the whole.
    """
    rows = defaultdict[str, dict[str, int]](dict)  # by file and id, a hash of the row
    for batch in source.batches():
        rows[batch.file.name].update(
            zip(batch.ids(source.id), map(hash, map(canonical, batch.table.rows)), strict=True)
        )
    families = defaultdict[str, list[str]](list)
    for name in rows:
        families[_family(name)].append(name)
    found, seen = [], defaultdict[str, dict[str, int]](dict)  # by part
    for name in sorted(rows, key=added.__contains__):
        ours, theirs = rows[name], seen[parts.get(name, "")]
        editions = [rows[other] for other in families[_family(name)] if _stem(other) != _stem(name)]
        is_edition = bool(editions) and ours not in editions
        shared = (row_id for row_id in ours if row_id and row_id in theirs)
        reused = sum(is_edition or theirs[row_id] != ours[row_id] for row_id in shared)
        if name in added and reused > 1 and 2 * reused > min(len(ours), len(theirs)):
            found.append(name)
        else:
            theirs.update(ours)
    return found


def _stem(name: str) -> str:
    return name.removesuffix(suffix_of(name))


def _family(name: str) -> str:
    """What the editions of a file have in common: its path without the suffix, and without words such as `-v2`."""
    return _EDITION.sub("", _stem(name))
