"""The row engine: reads the head once, and derives the base's counts from the head's and the difference."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from govbot.formats.batches import Batch, RowFile, RowRef, rebatch, rows_of
from govbot.formats.row_lists import list_part
from govbot.formats.values import Row
from govbot.rows.count import Census, Counted, count_rows
from govbot.rows.diff.cancel import Leftovers, cancel
from govbot.rows.diff.copies import CopyFinder
from govbot.rows.diff.labels import edited_labels, with_label_changes
from govbot.rows.diff.part_diff import RowChanges, Side, diff_part, sides_of
from govbot.rows.diff.regrouping import Regrouping
from govbot.rows.faults import EXAMPLES, Faults
from govbot.rows.layout import parts_of
from govbot.rows.observers import ObserverFactory, Observers, no_observers
from govbot.rows.profile import Masks
from govbot.rows.source import Source
from govbot_rules.config.manifest import PART, PATH
from govbot_rules.core.text import field_key
from govbot_rules.facts.dataset import Diff, Profile
from govbot_rules.facts.faults import Fault

__all__ = ["Comparison", "Counted", "compare", "count_rows"]

Parts = Mapping[tuple[str, str], str]  # by a file's name and the key of a list in it, if any


class Comparison(Struct, frozen=True):
    base: Profile
    head: Counted
    diff: Diff
    changes: tuple[RowChanges, ...]
    copies: Sequence[RowRef] = ()  # the added rows that copy another


def compare(
    base: Source,
    head: Source,
    *,
    base_faults: bool = False,
    labels: Collection[str] = (),
    observers: ObserverFactory = no_observers,
) -> Comparison:
    """With `base_faults`, the base's profile also counts its faults wherever the head has some.

    `labels` are fields that are labels besides those of the manifests. `observers` see the head's rows.
    """
    same = _same_files(base, head)
    base_parts, head_parts = _parts(base, head, same)
    census, leftovers, masks = Census(head.manifest, head.id), Leftovers(), Masks()
    finder = CopyFinder(census)
    observed = Observers(census, finder, *observers(head, has_diff=True))
    unchanged = {name for name in same if _in_same_part(name, base, head, base_parts, head_parts)}  # read once
    sizes: tuple[Counter[str], Counter[str]] = Counter(), Counter()

    def head_batches() -> Iterator[tuple[str, Batch]]:
        for part, batch in _by_part(head.batches(), head_parts, sizes[1]):
            observed.observe(batch)
            if batch.file.name in unchanged:
                sizes[0][part] += len(batch)
                leftovers.sample(part, batch, range(len(batch)))
            else:
                yield part, batch

    base_batches = base.batches([name for name in base.layout.rows if name not in unchanged], parsed=False)
    cancel(_by_part(base_batches, base_parts, sizes[0]), head_batches(), _Context(base, head), leftovers)
    if not head.settle_id(census.all_fields):
        return compare(base, head, base_faults=base_faults, labels=labels, observers=observers)
    counted = Counted(census, census.profile(masks, head.join_faults), observed)
    faults = (
        head.join.lost_since(base.join, base.manifest.join, head.manifest.join) if base.join and head.join else Faults()
    )
    if _counts_alike(base, head) and not (base_faults and counted.profile.faults):
        base_counted = Counted(census, _derived_profile(census, counted.profile, leftovers, masks))
    else:
        base_counted = count_rows(base, masks)
    id_fields = _pairing_id(base, head, base_counted.census.all_fields, census.all_fields)
    similar = max(base.manifest.pair_similar, head.manifest.pair_similar)
    old_names, new_names = set(base_parts.values()), set(head_parts.values())
    compared, regrouping = [], Regrouping(base_counted, counted)
    labels = [*labels, *base.manifest.labels, *head.manifest.labels]
    for part in sorted(old_names | new_names) or [""]:
        old, new = sides_of((leftovers.base[part], leftovers.head[part]), [own[part] for own in sizes], id_fields)
        batches = _batches_in(head, head_parts, part) if old.refs or new.refs else ()
        shared = _shared_rows(batches, new, leftovers.shared[part])
        compared.append(diff_part(part, old, new, shared, id_fields, similar, faults))
    sample = [ref for refs in leftovers.shared.values() for ref in refs]
    labels = edited_labels(base, compared, labels, sample, regrouping.fields)
    diffs = tuple(with_label_changes(diff, rows, labels, regrouping) for diff, rows in compared)
    changes = tuple(rows for _, rows in compared)
    removed = [ref for rows in changes for ref in rows.removed]
    copies = finder.copies(head, [ref for rows in changes for ref in rows.added], removed)
    diff = Diff(
        parts=diffs,
        parts_added=tuple(sorted(new_names - old_names)),
        parts_removed=tuple(sorted(old_names - new_names)),
        faults=faults,
        emptied=tuple(regrouping.emptied(removed)),
        copies=_as_fault(copies, head.id) if copies else None,
    )
    profile = replace(counted.profile, copies=Counter(census.combinations_of(copies)))
    return Comparison(base_counted.profile, replace(counted, profile=profile), diff, changes, copies)


def _as_fault(refs: Sequence[RowRef], id_fields: Sequence[str]) -> Fault:
    examples = rebatch(refs[:EXAMPLES])
    shown = (batch.shown(index, batch.ids(id_fields)) for batch in examples for index in range(len(batch)))
    return Fault(len(refs), refs[0].place, tuple(shown))


def _parts(base: Source, head: Source, same: Collection[str]) -> tuple[Parts, Parts]:
    """Each side's rows with the part that they are compared in; empty where all rows are compared as one."""
    keys = [{name: [] if name in same else side.list_keys(name) for name in side.layout.rows} for side in (base, head)]
    several = [{name for name, listed in side.items() if len(listed) > 1} for side in keys]
    if not base.layout.parts and not several[0]:
        return {}, {}
    by_key = several[0] | several[1]
    old, new = (
        {
            (name, key): list_part(part, key) if key and name in by_key else part
            for name, part in parts_of(side.layout.rows, side.manifest).items()
            for key in side_keys[name] or [""]
        }
        for side, side_keys in zip((base, head), keys, strict=True)
    )
    redefined = base.manifest.parts != head.manifest.parts and set(old.values()).isdisjoint(new.values())
    return ({}, {}) if redefined else (old, new)


def _by_part(batches: Iterable[Batch], parts: Parts, sizes: Counter[str]) -> Iterator[tuple[str, Batch]]:
    for batch in batches:
        part = parts.get((batch.file.name, batch.file.key), "")
        sizes[part] += len(batch)
        yield part, batch


class _Context:
    """What a row takes from its file, besides its bytes."""

    def __init__(self, base: Source, head: Source) -> None:
        self._path, self._part = (base.manifest.uses(own) or head.manifest.uses(own) for own in (PATH, PART))

    def __call__(self, file: RowFile) -> Hashable:
        return self._path and file.name, self._part and file.part


def _same_files(base: Source, head: Source) -> set[str]:
    """The files that hold the same rows on both sides, and no lists of rows."""
    if base.options != head.options or base.manifest.join or head.manifest.join:
        return set()
    shared = set(base.layout.rows).intersection(head.layout.rows)
    same = {head.path(name) for name in shared if head.tree.same_as(head.path(name), base.tree, base.path(name))}
    plain = [name for name in shared if head.path(name) in same and not head.list_keys(name)]
    # A file that is a row for being like another may not have been one before that other changed.
    return {name for name in plain if (head.structure(name).twin or head.path(name)) in same}


def _in_same_part(name: str, base: Source, head: Source, base_parts: Parts, head_parts: Parts) -> bool:
    compared_alike = base_parts.get((name, "")) == head_parts.get((name, ""))
    return compared_alike and base.layout.parts.get(name) == head.layout.parts.get(name)


def _counts_alike(base: Source, head: Source) -> bool:
    return base.manifest.axes == head.manifest.axes and base.id == head.id


def _derived_profile(census: Census, head: Profile, leftovers: Leftovers, masks: Masks) -> Profile:
    sizes = Counter(dict(enumerate(head.sizes)))
    old, new = ([ref for own in refs.values() for ref in own] for refs in (leftovers.base, leftovers.head))
    if len(new) == head.rows:  # nothing cancelled
        sizes, new = Counter(), []
    sizes.update(census.combinations_of(old))
    sizes.subtract(census.combinations_of(new))
    return census.profile_with_sizes(sizes, masks)


def _pairing_id(base: Source, head: Source, base_fields: set[str], head_fields: set[str]) -> tuple[str, ...]:
    for wanted, fields in (head.id, base_fields), (base.id, head_fields):
        had = {PATH, PART, *map(field_key, fields)}
        if wanted and all(field_key(name) in had or field_key(name.partition(".")[0]) in had for name in wanted):
            return wanted
    return ()


def _batches_in(source: Source, parts: Parts, part: str) -> Iterator[Batch]:
    names = list(dict.fromkeys(name for (name, _), found in parts.items() if found == part)) if parts else None
    yield from (batch for found, batch in _by_part(source.batches(names), parts, Counter()) if found == part)


def _shared_rows(batches: Iterable[Batch], new: Side, sample: list[RowRef]) -> Iterator[list[Row]]:
    """The rows that cancelled: first a sample, and only if that does not settle the fields, all of them."""
    if sample:
        yield list(rows_of(rebatch(sample)))
    if batches and new.rows - len(new.refs) > len(sample):
        unshared = Counter((ref.file.name, ref.record) for ref in new.refs)
        for batch in batches:
            rows = []
            for record, row in zip(batch.records, batch.table.rows, strict=True):
                if unshared.get((batch.file.name, record)):
                    unshared[batch.file.name, record] -= 1
                else:
                    rows.append(row)
            yield rows
