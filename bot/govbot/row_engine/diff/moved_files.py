"""Finds the files that were moved or renamed, where each file is a part or gives a row its id.

A lost part that is taken for a moved one needs no major bump, so a file that may be another benchmark is no match.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from posixpath import basename, dirname

from govbot.formats.batches import RowRef, rebatch, rows_of
from govbot.formats.values import Row, canonical
from govbot.repo.moves import new_paths
from govbot.row_engine.diff.corrections import is_touched_up
from govbot.row_engine.diff.pairing import pair_by_key
from govbot.row_engine.media import MediaFiles
from govbot.row_engine.names import Sense, is_retirement, purpose_of, sense_of
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PART, PATH
from govbot_rules.core.bump_table import FEW_ROWS

_KEPT_SHARE = 0.9  # of the old file's rows; sibling benchmarks, such as two SQL dialects, may well share most


def moved_files(base: Source, head: Source) -> dict[str, str]:
    """The new name of each file that is gone, if a new file with the same purpose is made of its rows."""
    if not all(map(_can_follow_files, (base, head))):
        return {}
    gone, new = (sorted(set(a.layout.rows).difference(b.layout.rows)) for a, b in ((base, head), (head, base)))
    if not (gone and new):
        return {}
    known = set[str]().union(*(batch.table.fields for batch in base.batches(gone)))

    def new_rows(name: str) -> Iterator[Row]:
        """A new file's rows, less the fields that they gained on the way."""
        return ({field: row[field] for field in row if field in known} for row in _rows(head, name))

    before = {name: Counter(map(_digest, _rows(base, name))) for name in gone}
    after = {name: Counter(map(_digest, new_rows(name))) for name in new}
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
            others = _without(equal, _rows(base, old)), _without(equal, new_rows(name))
            kept += sum(map(is_touched_up, *others))
        if kept >= least and 2 * kept > after[name].total():
            moved[old] = name
            taken.add(name)
    return moved


def resharded_files(base: Source, head: Source, settled: Collection[str]) -> dict[str, str]:
    """The part of each file that a guessed manifest takes for one, but whose rows were only cut into other shards.

    The names differ only as those of shards do, and a file that is gone leaves its rows in the others. Files that
    are `settled`, as unchanged or moved ones are, keep their parts.
    """
    if not all(_can_follow_files(side) and side.manifest.guessed for side in (base, head)):
        return {}
    shards = defaultdict[Sense, tuple[list[str], list[str]]](lambda: ([], []))
    for index, side in enumerate((base, head)):
        for name in sorted(set(side.layout.rows).difference(settled)):
            shards[sense_of(name)][index].append(name)
    parts: dict[str, str] = {}
    for old, new in shards.values():
        if new and (gone := set(old).difference(new)) and len(set(map(frozenset, map(purpose_of, old + new)))) == 1:
            before = {name: Counter(map(_digest, _rows(base, name))) for name in old}
            lost = Counter(digest for digests in before.values() for digest in digests.elements())
            lost.subtract(_digest(row) for name in new for row in _rows(head, name))
            lost = +lost
            if all((before[name] - lost).total() >= _KEPT_SHARE * before[name].total() for name in gone):
                parts |= dict.fromkeys(old + new, new[0])
    return parts


def moved_rows(
    base: Source, head: Source, id_fields: Sequence[str], removed: Sequence[RowRef], added: Sequence[RowRef]
) -> list[tuple[int, int]]:
    """The indices of the removed and added rows that are one row, whose id is the path of a file that only moved.

    That is the row's own file, or its media file, which also tells a row that has no id. A move to a name for disuse
    stays a removal, and so do many moves into other folders that the base has, whose names may be labels.
    """
    if not (removed and added):
        return []
    if PATH in id_fields:
        old, new = ([ref.file.name for ref in refs] for refs in (removed, added))
        keys = [[(_digest(row), "") for row in rows_of(rebatch(refs))] for refs in (removed, added)]
    elif len(id_fields) <= 1 and base.layout.assets and head.layout.assets:
        old_rows, new_rows = _with_media(base, removed), _with_media(head, added)
        old, new = ([path for _, path in rows] for rows in (old_rows, new_rows))
        target = new_paths(base.tree, list(filter(None, old)), head.tree, list(filter(None, new)))
        keys = [[(digest, target.get(path, "/")) for digest, path in old_rows], new_rows]  # no file's path is "/"
    else:
        return []
    pairs: list[tuple[int, int]] = []
    pair_by_key(list(range(len(old))), list(range(len(new))), keys[0], keys[1], pairs)
    folders = set(map(dirname, base.layout.rows)) if PATH in id_fields else ()
    refiled = {
        i
        for i, j in pairs
        if (to := dirname(new[j])) in folders and sense_of(to + "/") != sense_of(dirname(old[i]) + "/")
    }
    relabelled = refiled if len(refiled) > FEW_ROWS else ()
    return [(i, j) for i, j in pairs if not (i in relabelled or is_retirement(old[i], new[j]))]


def _with_media(source: Source, refs: Sequence[RowRef]) -> list[tuple[int, str]]:
    """For each row, a digest of its other values, and the path of its one media file, or ""."""
    media = MediaFiles(source, source.manifest.media)
    rows = (media.split_off(row, ref.file) for ref, row in zip(refs, rows_of(rebatch(refs)), strict=True))
    return [(_digest(rest), paths[0]) if len(paths) == 1 else (0, "") for rest, paths in rows]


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
