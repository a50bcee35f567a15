"""Compares two versions' rows. The head is read once, and the base's counts are derived from the difference."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from govbot.formats.batches import Batch, Edit, RowFile, RowRef, rebatch, rows_of
from govbot.formats.values import Row
from govbot.row_engine.carried import Earlier, LateCopyFinder
from govbot.row_engine.count import Census, Counted, count_rows
from govbot.row_engine.diff.cancel import Leftovers, cancel, run_ahead
from govbot.row_engine.diff.moved_files import moved_files, moved_rows
from govbot.row_engine.diff.part_diff import RowChanges, Side, added_in, diff_part, removed_in, sides_of
from govbot.row_engine.diff.parts import Parts, batches_in, compared_parts, part_of, with_parts
from govbot.row_engine.diff.schema import Shape
from govbot.row_engine.diff.word_counts import Surroundings
from govbot.row_engine.faults import Faults
from govbot.row_engine.harms.copies import CopyFinder
from govbot.row_engine.harms.regrouping import holds_groups
from govbot.row_engine.harms.routes import names_may_matter
from govbot.row_engine.harms.search import find_harms
from govbot.row_engine.media import MediaFiles
from govbot.row_engine.observers import ObserverFactory, Observers, after_observing, no_observers
from govbot.row_engine.profile import Masks
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PART, PATH
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key
from govbot_rules.facts.dataset import Diff, PartDiff, Profile


class Comparison(Struct, frozen=True):
    """The counts of both versions, their difference, and the rows behind it."""

    base: Profile
    head: Counted
    diff: Diff
    changes: tuple[RowChanges, ...]
    copies: Sequence[RowRef] = ()  # the added placeholders and copies, also under another label or group
    switched_off: Sequence[Edit] = ()  # the rows that a field such as `skip` takes out of use

    @property
    def written(self) -> list[RowRef]:
        """The head's rows that hold something new, in all parts."""
        return [ref for part in self.changes for ref in part.written]


def compare(
    base: Source,
    head: Source,
    *,
    base_faults: bool = False,
    labels: Collection[str] = (),
    observers: ObserverFactory = no_observers,
    earlier: Earlier | None = None,
) -> Comparison:
    """Counts both versions, and finds the rows, fields, labels and groups that changed.

    With `base_faults`, the base's faults are counted too if the head has any, which takes a pass over the base.
    `labels` names label fields besides those in the manifests. `observers` see each batch of the head.
    If the base is the `earlier` version, its counts are carried over where they can be, and no observer runs.
    """
    if earlier and not (earlier.reads_like(base) and earlier.reads_like(head) and _same_rows(earlier.source, base)):
        earlier = None
    identical = _identical_files(base, head)
    moved = moved_files(base, head)
    base_parts, head_parts = compared_parts(base, head, identical, moved)
    follows_rows = names_may_matter(base, head, (base_parts, head_parts))
    media = MediaFiles(head, head.manifest.media, base)
    census, leftovers, masks = Census(head.manifest, head.id, media), Leftovers(follows_rows=follows_rows), Masks()
    finder = LateCopyFinder(census) if earlier else CopyFinder(census)
    observed = Observers() if earlier else Observers(census, finder, *observers(head, has_diff=True))
    unchanged = {name for name in identical if _in_same_part(name, base, head, base_parts, head_parts)}  # read once
    base_sizes, head_sizes = Counter[str](), Counter[str]()  # rows by part

    def head_batches() -> Iterator[tuple[str, Batch]]:
        for part, batch in with_parts(after_observing(observed, head.batches()), head_parts, head_sizes):
            if batch.file.name in unchanged:
                base_sizes[part] += len(batch)
                leftovers.routes[batch.file.name, batch.file.name, False] += len(batch)
                leftovers.sample(part, batch, range(len(batch)))
            else:
                yield part, batch

    changed = [name for name in base.layout.rows if name not in unchanged]
    base_batches = with_parts(base.batches(changed, parsed=False), base_parts, base_sizes)
    with base.requested(changed) as is_waiting, head.requested(head.layout.rows):
        cancel(base_batches, run_ahead(head_batches(), is_waiting), _file_context(base, head), leftovers)
    if earlier:
        counted = earlier.carried_to(head, leftovers)
    elif head.settle_id(census.all_fields):
        counted = Counted(census, census.profile(masks, head.join_faults), observed)
    else:  # the default id was misjudged from the first rows
        counted = None
    if counted is None:
        return compare(base, head, base_faults=base_faults, labels=labels, observers=observers)
    census = counted.census
    faults = (
        head.join.lost_since(base.join, base.manifest.join, head.manifest.join) if base.join and head.join else Faults()
    )
    groups_alike = base.manifest.axes == head.manifest.axes and base.manifest.tags_field == head.manifest.tags_field
    counts_alike = groups_alike and base.id == head.id
    base_counted = earlier.counted if earlier else None  # if it stays None, it is derived from the difference
    if not earlier and (not counts_alike or (base_faults and counted.profile.faults)):
        base_counted = count_rows(base, masks)
    id_fields = _pairing_id(base, head, (base_counted or counted).census.all_fields, census.all_fields)
    similar = max(base.manifest.pair_similar, head.manifest.pair_similar)
    old_names, new_names = set(base_parts.values()), set(head_parts.values())
    find_moved = partial(moved_rows, base, head, id_fields)
    compared = []
    for part in sorted(old_names | new_names) or [""]:
        refs = leftovers.base[part], leftovers.head[part]
        old, new = sides_of(refs, (base_sizes[part], head_sizes[part]), id_fields)
        batches = batches_in(head, head_parts, part) if old.refs or new.refs else ()
        shared = _shared_rows(batches, new, leftovers.shared[part])
        replaced = {ref: fields for ref, fields in media.changed.items() if part_of(ref.file, head_parts) == part}
        around = Surroundings(
            (leftovers.base_positions[part], leftovers.head_positions[part]),
            new.rows - len(new.refs),
            partial(_unchanged_rows, head, head_parts, part, new),
        )
        found = diff_part(part, old, new, shared, id_fields, similar, faults, around, base.id, find_moved)
        compared.append(_with_media_edits(*found, replaced))
    compared = _without_known_types(compared, base, base_parts)
    changes = tuple(rows for _, rows in compared)
    base_counted = base_counted or Counted(census, _derived_profile(census, counted.profile, leftovers, changes, masks))
    emptied = {part.name for part, _ in compared if part.name and part.base and not part.head}
    diff = Diff(
        parts=tuple(part for part, _ in compared),
        parts_added=tuple(sorted(new_names - old_names)),
        parts_removed=tuple(sorted({name for name in old_names - new_names if base_sizes[name]} | emptied)),
        parts_renamed={
            moved_part.replace(moved[name], name, 1): moved_part
            for (name, _), moved_part in base_parts.items()
            if name in moved and moved_part in new_names
        },
        faults=faults,
    )
    counts = base_counted, counted
    diff, copies, switched_off = find_harms(
        diff, changes, leftovers, (base, head), counts, labels=labels, finder=finder, judges_added_rows=not earlier
    )
    profile = replace(counted.profile, copies=Counter(census.combinations_of(copies)))
    return Comparison(base_counted.profile, replace(counted, profile=profile), diff, changes, copies, switched_off)


def _without_known_types(
    compared: list[tuple[PartDiff, RowChanges]], base: Source, parts: Parts
) -> list[tuple[PartDiff, RowChanges]]:
    """The parts' changes, less a type that a few rows bring to a field, if another part already mixes those types."""
    slight = {diff.name for diff, _ in compared if diff.retyped and diff.added + diff.modified <= FEW_ROWS}
    if not (slight and parts):
        return compared
    shapes = defaultdict[str, Shape](Shape)
    for part, batch in with_parts(base.batches(), parts, Counter()):
        shapes[part].add(batch.table.rows)

    def new_types(diff: PartDiff) -> PartDiff:
        retyped = {
            name: (old, new)
            for name, (old, new) in diff.retyped.items()
            if not any({*old, *new} <= shape.kinds.get(name, set()) for shape in shapes.values())
        }
        return replace(diff, retyped=retyped)

    return [(new_types(diff) if diff.name in slight else diff, rows) for diff, rows in compared]


def _with_media_edits(
    diff: PartDiff, rows: RowChanges, replaced: Mapping[RowRef, Sequence[str]]
) -> tuple[PartDiff, RowChanges]:
    """A part's changes, with the rows whose media files were `replaced` among the edited ones."""
    if not replaced:
        return diff, rows
    added, edited = set(rows.added), {new for _, new in rows.modified}
    replaced = {ref: fields for ref, fields in replaced.items() if ref not in added}
    pairs = [(ref, ref) for ref in replaced if ref not in edited]
    fields = Counter(diff.fields_modified) + Counter(field for names in replaced.values() for field in names)
    return (
        replace(diff, modified=diff.modified + len(pairs), fields_modified=dict(fields.most_common())),
        replace(rows, modified=[*rows.modified, *pairs], replaced_media=replaced),
    )


def _file_context(base: Source, head: Source) -> Callable[[RowFile], Hashable]:
    """A function that gives a file's name and part, as far as a manifest uses them as fields of its rows."""
    uses_path, uses_part = (base.manifest.uses(field) or head.manifest.uses(field) for field in (PATH, PART))
    return lambda file: (uses_path and file.name, uses_part and file.part)


def _identical_files(base: Source, head: Source) -> set[str]:
    """The files that are sure to give the same rows in both versions: equal bytes, read with equal options."""
    if base.options != head.options or base.manifest.join or head.manifest.join:
        return set()
    shared = set(base.layout.rows).intersection(head.layout.rows)
    identical = {head.path(name) for name in shared if head.tree.same_as(head.path(name), base.tree, base.path(name))}
    plain = [name for name in shared if head.path(name) in identical and not head.list_keys(name)]
    # An object that is a row only because it has a twin may not have been one before the twin changed.
    return {name for name in plain if (head.structure(name).twin or head.path(name)) in identical}


def _same_rows(old: Source, new: Source) -> bool:
    same_files = old.layout.rows == new.layout.rows and old.layout.parts == new.layout.parts
    return same_files and not new.manifest.join and _identical_files(old, new) == set(new.layout.rows)


def _in_same_part(name: str, base: Source, head: Source, base_parts: Parts, head_parts: Parts) -> bool:
    compared_alike = base_parts.get((name, "")) == head_parts.get((name, ""))
    return compared_alike and base.layout.parts.get(name) == head.layout.parts.get(name)


def _derived_profile(
    census: Census, head: Profile, leftovers: Leftovers, changes: Sequence[RowChanges], masks: Masks
) -> Profile:
    """The base's counts: the head's, plus the rows that only the base has, less those that only the head has.

    Rows that paired are left out, unless a field that holds groups may differ between them.
    """
    sizes = Counter(dict(enumerate(head.sizes)))
    may_differ = {PATH, PART}.union(*(rows.edited | rows.ignored for rows in changes))
    if holds_groups(may_differ, census.combinations.fields):
        old, new = (list(chain(*by_part.values())) for by_part in (leftovers.base, leftovers.head))
    else:
        old, new = removed_in(changes), added_in(changes)
    if len(new) == head.rows:  # nothing cancelled
        sizes, new = Counter(), []
    sizes.update(census.combinations_of(old))
    sizes.subtract(census.combinations_of(new))
    return census.profile_with_sizes(sizes, masks)


def _pairing_id(base: Source, head: Source, base_fields: set[str], head_fields: set[str]) -> tuple[str, ...]:
    """The id to pair rows by: the head's if the base has its fields, else the base's if the head has, else none."""
    for wanted, fields in (head.id, base_fields), (base.id, head_fields):
        had = {PATH, PART, *map(field_key, fields)}
        if wanted and all(field_key(name) in had or field_key(name.partition(".")[0]) in had for name in wanted):
            return wanted
    return ()


def _unchanged_rows(head: Source, parts: Parts, part: str, new: Side) -> Iterator[Row]:
    return chain.from_iterable(_shared_rows(batches_in(head, parts, part), new, []))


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
