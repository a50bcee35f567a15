"""Finds the files that were moved or renamed, where each file is a part.

A lost part that is taken for a moved one needs no major bump, so a file that may be another benchmark is no match.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from posixpath import basename

from govbot.formats.batches import rows_of
from govbot.formats.values import Row, canonical
from govbot.row_engine.diff.corrections import is_touched_up
from govbot.row_engine.names import purpose_of
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PART, PATH

_KEPT_SHARE = 0.9  # of the old file's rows; sibling benchmarks, such as two SQL dialects, may well share most


def moved_files(base: Source, head: Source) -> dict[str, str]:
    """The new name of each file that is gone, if a new file with the same purpose is made of its rows."""
    if not all(map(_can_follow_files, (base, head))):
        return {}
    gone, new = (sorted(set(a.layout.rows).difference(b.layout.rows)) for a, b in ((base, head), (head, base)))
    if not (gone and new):
        return {}
    before = {name: Counter(map(_digest, _rows(base, name))) for name in gone}
    after = {name: Counter(map(_digest, _rows(head, name))) for name in new}
    holders = defaultdict[int, list[str]](list)
    for name, digests in after.items():
        for digest in digests:
            holders[digest].append(name)
    candidates = sorted(
        (-shared, basename(old) != basename(name), old, name)
        for old, digests in before.items()
        for name, shared in Counter(name for digest in digests for name in holders.get(digest, ())).items()
    )
    moved, taken = dict[str, str](), set[str]()
    for *_, old, name in candidates:
        if old in moved or name in taken or purpose_of(old) != purpose_of(name):
            continue
        equal = before[old] & after[name]
        kept, least = equal.total(), _KEPT_SHARE * before[old].total()
        if kept < least <= 2 * kept:
            others = _without(equal, _rows(base, old)), _without(equal, _rows(head, name))
            kept += sum(map(is_touched_up, *others))
        if kept >= least and 2 * kept > after[name].total():
            moved[old] = name
            taken.add(name)
    return moved


def _can_follow_files(source: Source) -> bool:
    """Whether each file is a part, and neither a row's id nor its joined records depend on that part's name."""
    manifest = source.manifest
    return PATH in (manifest.parts or ()) and not manifest.join and {PATH, PART}.isdisjoint(manifest.id or ())


def _rows(source: Source, name: str) -> Iterator[Row]:
    return rows_of(source.read(name))


def _digest(row: Row) -> int:
    return hash(canonical(row))


def _without(digests: Counter[int], rows: Iterable[Row]) -> Iterator[Row]:
    """The rows, less those that `digests` counts."""
    left = digests.copy()
    for row in rows:
        left[digest := _digest(row)] -= 1
        if left[digest] < 0:
            yield row
