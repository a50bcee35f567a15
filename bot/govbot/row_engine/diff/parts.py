"""Decides which part each file's rows are compared in, since a change may add, rename or redefine parts."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from posixpath import basename

from govbot.formats.batches import Batch, Record, RowFile
from govbot.formats.registry import format_of
from govbot.formats.row_lists import OTHER_PART, list_part
from govbot.formats.splits import split_named
from govbot.row_engine.diff.moved_files import resharded_files
from govbot.row_engine.id_runs import files_with_own_ids
from govbot.row_engine.layout import parts_of
from govbot.row_engine.names import is_retirement, purpose_of
from govbot.row_engine.source import Source

Parts = Mapping[tuple[str, str], str]  # the part of each file, by its name and the key of its list of rows, if any


def compared_parts(
    base: Source, head: Source, identical: Collection[str], moved: Mapping[str, str]
) -> tuple[Parts, Parts]:
    """The base's and the head's parts. Both are empty where all rows are compared as one part.

    The part of a `moved` file has its new name in both.
    """
    base_keys, head_keys = (
        {name: [] if name in identical else side.list_keys(name) for name in side.layout.rows} for side in (base, head)
    )
    with_several_lists = {moved.get(name, name) for name, keys in base_keys.items() if len(keys) > 1}
    had_parts = bool(base.layout.parts or with_several_lists)
    with_several_lists.update(name for name, keys in head_keys.items() if len(keys) > 1)
    if not (had_parts or head.layout.parts or with_several_lists):
        return _as_one_part(base, head)

    renamed = {**moved, **resharded_files(base, head, {*identical, *moved, *moved.values(), *with_several_lists})}

    def parts_in(side: Source, list_keys: Mapping[str, Sequence[str]]) -> Parts:
        parts = {name: renamed.get(name, part) for name, part in parts_of(side.layout.rows, side.manifest).items()}
        return {
            (name, key): list_part(part, key) if key and moved.get(name, name) in with_several_lists else part
            for name, part in parts.items()
            for key in list_keys[name] or [""]
        }

    old, new = parts_in(base, base_keys), parts_in(head, head_keys)
    if not had_parts:
        may_have_moved = base.manifest.parts == head.manifest.parts and set(base.layout.rows).difference(identical)
        if may_have_moved and _gains_other_purpose(old, new):
            return old, new
        if may_have_moved and (sheets := _further_sheets(base, head)):
            return dict.fromkeys(old, ""), {**dict.fromkeys(new, ""), **sheets}
        return _as_one_part(base, head)
    redefined = base.manifest.parts != head.manifest.parts and set(old.values()).isdisjoint(new.values())
    if redefined:
        return _as_one_part(base, head)
    return old, {
        **new,
        **_moved_lists(old, new),
        **_renamed_sheets(base, head, old, new),
        **_respelled_splits(old, new),
    }


def _moved_lists(old: Parts, new: Parts) -> Parts:
    """The lists that were parts of one file, and keep their keys in new files that belong to no part."""
    files, kept = {name for name, _ in old}, set(new.values())
    lost = {key: name for (name, key), part in old.items() if part == key and part not in kept}
    return {
        (name, key): key
        for (name, key), part in new.items()
        if part == OTHER_PART and name not in files and key in lost and not is_retirement(f"{key}/{lost[key]}", name)
    }


def _respelled_splits(old: Parts, new: Parts) -> Parts:
    """The new parts that are a lost split by another name: the key `dev` is `dev`, but `dev.jsonl` is `validation`."""

    def split(part: str, file: str) -> tuple[str, str]:
        outer, _, name = part.rpartition("/")
        spelling = basename(file).partition(".")[0] if part == OTHER_PART else name
        return outer, split_named(spelling) or name

    before, after = set(old.values()), set(new.values())
    lost = {split(part, name): (part, f"{key}/{name}") for (name, key), part in old.items() if part not in after}
    return {
        (name, key): found[0]
        for (name, key), part in new.items()
        if part not in before
        and (found := lost.get(split(part, name)))
        and not is_retirement(found[1], f"{key}/{name}")
    }


def _renamed_sheets(base: Source, head: Source, old: Parts, new: Parts) -> Parts:
    """The new sheets that are a lost one of their workbook by another name: most rows stay, and their purpose."""
    before, after = set(old.values()), set(new.values())
    lost = [sheet for sheet, part in old.items() if part not in after and _is_workbook(sheet[0])]
    fresh = [sheet for sheet, part in new.items() if part not in before and _is_workbook(sheet[0])]

    @cache
    def records(source: Source, name: str, key: str) -> set[Record]:
        return {record for batch in source.read(name) if batch.file.key == key for record in batch.records}

    return {
        (name, key): old[file, was]
        for (file, was), (name, key) in product(lost, fresh)
        if file == name and purpose_of(was) == purpose_of(key) and not is_retirement(was, key)
        if 2 * len(records(base, name, was) & records(head, name, key)) > len(records(base, name, was))
    }


def _is_workbook(name: str) -> bool:
    return bool((found := format_of(name)) and found.sheets)


def _further_sheets(base: Source, head: Source) -> Parts:
    """The sheets that a workbook gains beside its only one, unless they are splits or take in another file's rows.

    A loader reads one sheet, so rows that go there are as good as removed. That one keeps its name, or is the first.
    """
    found: dict[tuple[str, str], str] = {}
    for name in base.layout.rows if set(base.layout.rows) <= set(head.layout.rows) else ():
        if _is_workbook(name) and len(keys := head.list_keys(name)) > 1 and len(had := base.list_keys(name)) == 1:
            kept = had[0] if had[0] in keys else keys[0]
            found |= {(name, key): key for key in keys if key != kept and not split_named(key)}
    return found


def _gains_other_purpose(old: Parts, new: Parts) -> bool:
    """Whether the base's only part, such as `test`, stays beside a new one such as `train` or `deleted`.

    Compared as one pool, rows could leave it for the new part unseen.
    """
    before, after = set(old.values()), set(new.values())
    if len(before) != 1 or OTHER_PART in before or not before < after:
        return False
    return any(purpose_of(name) - purpose_of(*before) for name in after)


def _as_one_part(base: Source, head: Source) -> tuple[Parts, Parts]:
    """No parts, but for new files with their own run of ids, whose rows must not pair with the base's."""
    added = set(head.layout.parts).difference(base.layout.rows)
    if not (added and head.id and (apart := files_with_own_ids(head, added, {}))):
        return {}, {}
    old, new = (
        {
            (name, key): head.layout.parts[name] if name in apart else ""
            for name in side.layout.rows
            for key in side.list_keys(name) or [""]
        }
        for side in (base, head)
    )
    return old, new


def part_of(file: RowFile, parts: Parts) -> str:
    return parts.get((file.name, file.key), "")


def with_parts(batches: Iterable[Batch], parts: Parts, sizes: Counter[str]) -> Iterator[tuple[str, Batch]]:
    """Each batch with its part. Adds its rows to that part's size."""
    for batch in batches:
        part = part_of(batch.file, parts)
        sizes[part] += len(batch)
        yield part, batch


def batches_in(source: Source, parts: Parts, part: str) -> Iterator[Batch]:
    """The batches of one part, read from only the files that hold it."""
    names = list(dict.fromkeys(name for (name, _), found in parts.items() if found == part)) if parts else None
    yield from (batch for found, batch in with_parts(source.batches(names), parts, Counter()) if found == part)
