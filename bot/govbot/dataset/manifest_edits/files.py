"""Edits of the keys that say where the rows are: `files`, `join`, `parts` and `rows_at`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from glob import escape
from itertools import chain, islice
from posixpath import basename, commonprefix, dirname

from govbot.dataset.folder import Folder
from govbot.dataset.versions import DatasetRows
from govbot.formats import open_rows
from govbot.formats.batches import rows_of
from govbot.formats.documents import EVERY_LIST
from govbot.formats.json_rows import TEXT_FIELD
from govbot.formats.registry import Rank, format_of, is_document, rank_of, suffix_of
from govbot.formats.row_lists import MANY_ROWS, collections_in
from govbot.formats.values import Row, canonical
from govbot.row_engine.compare import Comparison
from govbot.row_engine.harms.case_lists import is_settings
from govbot.row_engine.id_runs import files_with_own_ids
from govbot.row_engine.names import is_retirement
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH, Manifest
from govbot_rules.core.globs import selects
from govbot_rules.core.text import code, field_key, is_private, some
from govbot_rules.facts.dataset import Diff, ManifestEdit


def source_with(folder: Folder, **keys: object) -> Source:
    return folder.source(folder.manifest.model_copy(update=keys))


def gone_and_added(base: Folder, head: Folder, *, prose: bool = False) -> tuple[set[str], list[str]]:
    """The names of the removed files, and of the new ones that are in a format of rows."""
    old, new = set(base.names), set(head.names)
    return old - new, sorted(name for name in new - old if format_of(name, prose=prose))


def _file_patterns(manifest: Manifest) -> Iterator[tuple[tuple[str, ...], Sequence[str]]]:
    """Each key of the manifest that selects files of rows, with its patterns."""
    yield from ((("files",), manifest.files or ()), (("join",), manifest.join))
    yield from ((("parts", part), globs) for part, globs in (manifest.parts or {}).items())


def renamed_files(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For a file that the manifest names outright, and that gave way to one with its content, or to just one."""
    gone, added = gone_and_added(base, head)
    for key, names in _file_patterns(head.manifest):
        for old in sorted(gone.intersection(names)):
            same = [name for name in added if head.tree.same_as(head.at(name), base.tree, base.at(old))]
            found = same or (added if len(gone) == 1 else [])
            if len(found) == 1 and not (key[0] == "parts" and is_retirement(old, found[0])):  # that part is gone
                yield ManifestEdit(f"{code(old)} is now {code(found[0])}", key, "replace", escape(found[0]), old)


def moved_out_of_glob(base: Folder, head: Folder, *, is_guessed: bool) -> Iterator[ManifestEdit]:
    """For files that left a glob with their content or their names. Unless it is guessed, all must have left it."""
    gone, added = gone_and_added(base, head, prose=True)
    for key, globs in _file_patterns(head.manifest) if gone and added else ():
        for glob in (glob for glob in globs if not glob.startswith("!")):
            still_matches = any(selects([glob], name) for name in head.names)
            if still_matches and not (is_guessed and key == ("files",)):
                continue
            # A file that a pattern names, if only to exclude it, has been placed on purpose.
            named = [pattern.lstrip("!") for pattern in (*globs, *head.manifest.join, *(head.manifest.assets or ()))]
            strays = [name for name in added if not (still_matches and selects(named, name))]
            left = [old for old in sorted(gone) if selects([glob], old) and selects(globs, old)]
            if moves := sorted(_moves(base, head, left, strays)):
                cause = f"{code(moves[0][0])} is now {code(moves[0][1])}"
                names = sorted({escape(new) for _, new in moves})
                if (followed := _in_new_folder(glob, *moves[0])) and all(selects([followed], new) for _, new in moves):
                    names = [followed]
                yield from _with_patterns(cause, key, names, replacing=None if still_matches else glob)


def _with_patterns(
    cause: str, key: tuple[str, ...], patterns: list[str], *, replacing: str | None
) -> Iterator[ManifestEdit]:
    """The edits that put these patterns under `key`, the first in the place of a glob that matches nothing now."""
    if replacing is not None:
        first, *patterns = patterns
        yield ManifestEdit(cause, key, "replace", first, replacing)
    if patterns:
        yield ManifestEdit(cause, key, "add", patterns)


def _moves(base: Folder, head: Folder, gone: Sequence[str], added: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each added file that stays in use, after the removed file whose name, or else whose content, it has."""
    by_name = defaultdict[str, list[str]](list)
    for old in gone:
        by_name[basename(old)].append(old)
    for new in added:
        same = (old for old in gone if head.tree.same_as(head.at(new), base.tree, base.at(old)))
        origins = chain(by_name[basename(new)], same)
        if origin := next((old for old in origins if not is_retirement(old, new)), None):
            yield origin, new


def _in_new_folder(glob: str, old: str, new: str) -> str | None:
    """The glob for a renamed folder, which also covers the files that come later. None if it names no such folder."""
    shared = len(commonprefix([old.split("/")[::-1], new.split("/")[::-1]]))
    was, now = (escape("/".join(name.split("/")[: -shared or None])) for name in (old, new))
    return now + glob.removeprefix(was) if shared and was and now and glob.startswith(f"{was}/") else None


def unused_keys(base: Folder, head: Folder, reading: DatasetRows, *, is_guessed: bool) -> Iterator[ManifestEdit]:
    """For a `rows_at` whose documents all became tables, and a guessed `join` whose records all went into the rows."""
    if not (reading.head and reading.comparison) or base.manifest != head.manifest:
        return
    layout, diff = reading.head.layout, reading.comparison.diff
    if head.manifest.rows_at and not any(map(is_document, (*layout.rows, *layout.joined))):
        yield ManifestEdit("no file keeps its rows under a key any more", ("rows_at",), "remove")
    has_loss = diff.modified or any(part.fields_removed for part in diff.parts)
    if is_guessed and head.manifest.join and not (layout.joined or has_loss):
        yield ManifestEdit("the rows now hold their joined fields", ("join",), "remove")


def converted_files(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For files of rows that keep their name in another format, which a glob such as `*.csv` no longer matches."""
    gone, added = gone_and_added(base, head)
    if not (gone and added and head.manifest.files):
        return
    by_stem = {name.removesuffix(suffix_of(name)): name for name in added}
    old_rows = sorted(gone.intersection(base.source().layout.rows))
    converted = {old: new for old in old_rows if (new := by_stem.get(old.removesuffix(suffix_of(old))))}
    for key, globs in _file_patterns(head.manifest):
        for glob in globs:
            lost = [old for old, new in converted.items() if selects([glob], old) and not selects(globs, new)]
            if not lost:
                continue
            names = {converted[old] for old in lost}
            cause = f"{code(lost[0])} is now {code(converted[lost[0]])}"
            renewed = [glob.removesuffix(suffix_of(lost[0])) + suffix_of(converted[lost[0]])]
            if {name for name in head.names if selects(renewed, name)} != names:
                renewed = sorted(map(escape, names))
            still_matches = any(selects([glob], name) for name in head.names)
            yield from _with_patterns(cause, key, renewed, replacing=None if still_matches else glob)


def renamed_list(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For a list of rows that is no longer at `rows_at`, but under a key that the base did not have."""
    rows_at = head.manifest.rows_at
    if rows_at is None or rows_at == EVERY_LIST or rows_at != base.manifest.rows_at:
        return
    before, after = (_rows_by_list(source_with(folder, rows_at=EVERY_LIST)) for folder in (base, head))
    rows = set(map(canonical, rows_of(base.source().batches())))
    new = {key: len(rows & found) for key, found in after.items() if key not in before}
    if new and (len(new) == 1 or any(new.values()) or rows_at in after):
        key = max(new, key=new.__getitem__)
        cause = f"the list {code(rows_at)} is now {code(key)}"
        if rows_at not in after:
            yield ManifestEdit(cause, ("rows_at",), "replace", key, rows_at)
        elif after.keys() == {rows_at, *new}:  # only some of the files have other keys
            yield ManifestEdit(cause, ("rows_at",), "replace", EVERY_LIST, rows_at)


def new_sibling(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For a new file with the keys of one that lists rows. Two objects that are alike would each be read as one row."""
    if head.manifest.rows_at or not any(map(is_document, gone_and_added(base, head)[1])):
        return
    old, new = base.source(), head.source()
    for name in sorted(set(old.layout.rows).intersection(new.layout.rows)):
        if old.list_keys(name) and not new.list_keys(name) and (twin := new.structure(name).twin):
            key, *others = {key for side in (old, new) for file in side.layout.rows for key in side.list_keys(file)}
            rows_at = EVERY_LIST if others or is_private(key) else key
            yield ManifestEdit(f"{code(twin)} lists its rows as {code(name)} does", ("rows_at",), "add", rows_at)
            return


def wrapped_lists(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For files that were lists of rows, and now hold those under a key. Each would be read as one row."""
    if new.manifest.rows_at:
        return
    wrapped = [
        name
        for name in sorted(set(old.layout.rows).intersection(new.layout.rows))
        if new.structure(name).inner_lists and not new.has_same(name, old)
        if not (old.structure(name).is_one_row or old.structure(name).list_keys)
    ]
    keys = {key for name in new.layout.rows for key in new.structure(name).inner_lists} if wrapped else ()
    if len(keys) != 1 or is_private(key := min(keys)):
        return
    if not any(key in batch.table.fields for batch in old.batches(wrapped)):  # else a lone row only left its list
        yield ManifestEdit(f"{code(wrapped[0])} now lists its rows under {code(key)}", ("rows_at",), "add", key)


def _rows_by_list(source: Source) -> dict[str, set[bytes]]:
    """The rows of each list of objects or, in a file that has none, of each list of texts."""
    found = defaultdict[str, set[bytes]](set)
    for name in source.layout.rows:
        if is_document(name) and (document := _lone_object(source, name)):
            for key, items in collections_in(document).items():
                found[key].update(canonical({TEXT_FIELD: item}) for item in items if isinstance(item, str))
        else:
            for batch in source.read(name):
                found[batch.file.key or ""].update(map(canonical, batch.table.rows))
    return {key: rows for key, rows in found.items() if key and rows and not is_private(key)}


def new_side_files(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For a new file that is one object unlike any row, such as an ontology or a list of splits.

    Many files with the same keys in one folder are rows of another kind, which must not go ungoverned. So is
    a file with the name that all files of rows have, such as `task.yaml`.
    """
    new = list(filter(is_document, gone_and_added(base, head)[1]))
    if not new:
        return
    old, source = base.source(), head.source()
    usual, *others = set(map(basename, old.layout.rows)) or {""}
    if old.layout.rows[1:] and not (others or head.manifest.rows_at):
        new = [name for name in new if basename(name) != usual]
    objects = {name: row for name in new if name in source.layout.rows and (row := _lone_object(source, name))}
    firsts = [batch for name in old.layout.rows for batch in islice(old.read(name), 1)] if objects else []
    if not firsts:
        return
    fields = set[str]().union(*(batch.table.fields for batch in firsts))
    if any(old.structure(name).is_one_row for name in old.layout.rows):
        objects = {name: row for name, row in objects.items() if len(firsts) > MANY_ROWS and is_settings(row, fields)}
    elif named := (*old.id, *old.manifest.required) or old.manifest.text:
        fields = {name.partition(".")[0] for name in named}
    known = set(map(field_key, fields))
    sharing = Counter((dirname(name), key) for name, row in objects.items() for key in row)
    if strangers := [
        name
        for name, row in objects.items()
        if known.isdisjoint(map(field_key, row))
        and 2 * sum(sharing[dirname(name), key] > MANY_ROWS for key in row) <= len(row)
    ]:
        cause = f"{some(map(code, strangers), 3)} {'hold' if strangers[1:] else 'holds'} no rows"
        yield _leave_out(cause, strangers, head)


def _leave_out(cause: str, names: Iterable[str], head: Folder) -> ManifestEdit:
    """The edit of `files` by which these files, and no others, stop holding rows."""
    everything = ["**"] if head.manifest.files is None else []
    selected = source_with(head, files=everything).layout.rows if everything else ()
    left_out = sorted({*names, *set(selected).difference(head.source().layout.rows)})
    return ManifestEdit(cause, ("files",), "add", [*everything, *(f"!{escape(name)}" for name in left_out)])


def second_answers(head: Folder, reading: DatasetRows) -> Iterator[ManifestEdit]:
    """For a new file that a guessed `join` matches, and that gives the same fields for the same rows as an old one."""
    old, new = reading.base, reading.head
    if not (old and new and any(kind == "join-conflict" for kind, _, _ in new.join_faults)):
        return

    def cells(name: str) -> set[tuple[str, str]]:
        rows = (pair for batch in new.read(name) for pair in zip(batch.ids(new.id), batch.table.rows, strict=True))
        return {(row_id, field) for row_id, row in rows for field in row if field not in new.id}

    by_file = {name: cells(name) for name in new.layout.joined}
    kept = [by_file[name] for name in old.layout.joined if name in by_file]
    if seconds := [
        name
        for name, ours in by_file.items()
        if name not in old.layout.joined and any(2 * len(ours & theirs) > len(theirs) for theirs in kept)
    ]:
        cause = f"{some(map(code, seconds), 3)} would give the rows a second set of joined values"
        yield ManifestEdit(cause, ("join",), "add", [f"!{escape(name)}" for name in seconds])
        yield _leave_out(cause, seconds, head)


def _lone_object(source: Source, name: str) -> Row | None:
    """The file's content, if it is one object with no list of rows."""
    with open_rows(*source.input_for(name)) as reading:
        structure = reading.structure
        has_lists = structure.inner_lists and not structure.lacks_rows_at  # else those only hold settings
        is_lone = structure.is_one_row and not (has_lists or structure.twin)
        return next(rows_of(reading.batches), None) if is_lone else None


def mixed_formats(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For a new table beside workbooks or the like, which hold rows by default only where there is no such table."""
    if displaced := displaced_files(old, new, comparison.diff):
        cause = f"{some(map(code, new.layout.rows), 3)} took the place of {some(map(code, displaced), 3)}"
        globs = {f"**/*{suffix_of(name)}" for name in (*displaced, *new.layout.rows)}
        yield ManifestEdit(cause, ("files",), "add", sorted(globs))


def displaced_files(base: Source, head: Source, diff: Diff) -> list[str]:
    """The files whose rows count as removed only because a file of a usual format has come beside them.

    An export, such as `rows.csv` of `rows.xlsx`, is meant to take its source's place.
    """
    if head.manifest.files is not None or 2 * diff.removed <= sum(part.base for part in diff.parts):
        return []
    exported = {basename(name).partition(".")[0] for name in head.layout.rows}
    unread = sorted(set(base.layout.rows).intersection(head.layout.unclaimed))
    return [
        name for name in unread if rank_of(name) is Rank.FALLBACK and basename(name).partition(".")[0] not in exported
    ]


def new_parts(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For new files whose ids repeat another file's because they count from the start again."""
    has_repeats = ("repeated-id", "", "") in comparison.head.profile.faults
    added = set(new.layout.rows).difference(old.layout.rows)
    if not (has_repeats and added and (files := files_with_own_ids(new, added, new.layout.parts))):
        return
    cause = f"{some(map(code, files), 3)} {'have their' if files[1:] else 'has its'} own run of ids"
    parts = {name: new.layout.parts.get(name, "") for name in new.layout.rows if name not in files}
    if new.manifest.parts is None and max(Counter(parts.values()).values(), default=1) == 1:
        yield ManifestEdit(cause, ("parts",), "add", PATH)
        return
    # Files that share a part stay together, so that their ids are still checked against each other.
    for name, part in parts.items() if new.manifest.parts is None else ():
        if part:
            yield ManifestEdit(cause, ("parts", part), "add", [escape(name)])
    for name in files:
        for part, globs in (new.manifest.parts or {}).items():
            if selects(globs, name):
                yield ManifestEdit(cause, ("parts", part), "add", [f"!{escape(name)}"])
        yield ManifestEdit(cause, ("parts", name), "add", [escape(name)])
