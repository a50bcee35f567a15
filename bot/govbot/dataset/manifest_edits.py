"""Finds the edits that a manifest needs once fields, lists or files are renamed, or a header or a file is new."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from glob import escape
from itertools import count, islice
from posixpath import basename, commonprefix, dirname

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.dataset.versions import DatasetRows
from govbot.formats import open_rows
from govbot.formats.batches import rows_of
from govbot.formats.csv_header import Header, field_names
from govbot.formats.documents import EVERY_LIST
from govbot.formats.json_rows import TEXT_FIELD
from govbot.formats.registry import Rank, format_of, is_document, rank_of, suffix_of
from govbot.formats.row_lists import INPUTS, MANY_ROWS, collections_in, default_id
from govbot.formats.values import Row, canonical, has_value
from govbot.row_engine.diff.case_lists import is_settings
from govbot.row_engine.diff.compare import Comparison
from govbot.row_engine.diff.schema import EACH, values_at
from govbot.row_engine.id_runs import files_with_own_ids
from govbot.row_engine.media import media_fields, renames_metadata
from govbot.row_engine.names import is_answer_name, is_retirement
from govbot.row_engine.row_ids import is_optional_id
from govbot.row_engine.source import Source
from govbot.row_engine.tags import TAGS_FIELD
from govbot_rules.config.manifest import DEFAULT_MEDIA, PATH, Manifest
from govbot_rules.core.globs import selects
from govbot_rules.core.text import code, field_key, is_private, new_name, some
from govbot_rules.facts.dataset import Diff, ManifestEdit

_COLUMN_NAME = re.compile(r"[^\W\d]\S*( \S+){0,3}")
_REGULAR = 0.9  # so many of a table's lines have as many cells as its first, or the first is at fault
_SAMPLE_ROWS = 1000


def manifest_edits(base: Folder | None, head: Folder | None, reading: DatasetRows) -> tuple[ManifestEdit, ...]:
    """The next edits to make. Those that decide which rows are read come alone, and may bring others to light."""
    if not (base and head and base.valid_manifest and head.has_manifest and head.valid_manifest):
        return ()
    is_guessed = base.manifest.guessed and head.manifest.guessed
    searches = [
        _renamed_files(base, head) if reading.problems else (),
        _converted_files(base, head),
        _moved_out_of_glob(base, head, is_guessed=is_guessed) if reading.problems or is_guessed else (),
        _unused_keys(base, head, reading, is_guessed=is_guessed) if reading.problems else (),
        () if reading.head else _renamed_list(base, head),
        _new_sibling(base, head),
        _new_header(base, head),
        _other_columns(base, head),
        _wider_table(base, head) if reading.problems else (),
        _dropped_header(base, head, reading.head),
        _new_side_files(base, head),
        _second_answers(head, reading) if is_guessed else (),
    ]
    if reading.base and reading.head and reading.comparison:
        finders = [_wrapped_lists, _mixed_formats, _renamed_metadata, _renamed_fields, _new_parts, _partial_ids]
        finders += [_fields_moved_into_lists, _dropped_fields, _listed_groups] if is_guessed else []
        searches += (find(reading.base, reading.head, reading.comparison) for find in finders)
    for search in searches:
        with suppress(Unreadable):
            if edits := tuple(search):
                return edits
    return ()


def _source_with(folder: Folder, **keys: object) -> Source:
    return folder.source(folder.manifest.model_copy(update=keys))


def _gone_and_added(base: Folder, head: Folder, *, prose: bool = False) -> tuple[set[str], list[str]]:
    """The names of the removed files, and of the new ones that are in a format of rows."""
    old, new = set(base.names), set(head.names)
    return old - new, sorted(name for name in new - old if format_of(name, prose=prose))


def _file_patterns(manifest: Manifest) -> Iterator[tuple[tuple[str, ...], Sequence[str]]]:
    """Each key of the manifest that selects files of rows, with its patterns."""
    yield from ((("files",), manifest.files or ()), (("join",), manifest.join))
    yield from ((("parts", part), globs) for part, globs in (manifest.parts or {}).items())


def _renamed_files(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For a file that the manifest names outright, and that gave way to one with its content, or to just one."""
    gone, added = _gone_and_added(base, head)
    for key, names in _file_patterns(head.manifest):
        for old in sorted(gone.intersection(names)):
            same = [name for name in added if head.tree.same_as(head.at(name), base.tree, base.at(old))]
            found = same or (added if len(gone) == 1 else [])
            if len(found) == 1 and not (key[0] == "parts" and is_retirement(old, found[0])):  # that part is gone
                yield ManifestEdit(f"{code(old)} is now {code(found[0])}", key, "replace", escape(found[0]), old)


def _moved_out_of_glob(base: Folder, head: Folder, *, is_guessed: bool) -> Iterator[ManifestEdit]:
    """For files that left a glob with their content or their names. Unless it is guessed, all must have left it."""
    gone, added = _gone_and_added(base, head, prose=True)
    for key, globs in _file_patterns(head.manifest) if gone and added else ():
        for glob in (glob for glob in globs if not glob.startswith("!")):
            still_matches = any(selects([glob], name) for name in head.names)
            if still_matches and not (is_guessed and key == ("files",)):
                continue
            # A file that a pattern names, if only to exclude it, has been placed on purpose.
            named = [pattern.lstrip("!") for pattern in (*globs, *head.manifest.join, *(head.manifest.assets or ()))]
            strays = [name for name in added if not (still_matches and selects(named, name))]
            moves = [
                (old, new)
                for old in sorted(gone)
                if selects([glob], old) and selects(globs, old)
                for new in strays
                if basename(new) == basename(old) or head.tree.same_as(head.at(new), base.tree, base.at(old))
                if not is_retirement(old, new)
            ]
            if moves:
                cause = f"{code(moves[0][0])} is now {code(moves[0][1])}"
                names = sorted({escape(new) for _, new in moves})
                if (followed := _in_new_folder(glob, *moves[0])) and all(selects([followed], new) for _, new in moves):
                    names = [followed]
                if not still_matches:
                    yield ManifestEdit(cause, key, "replace", names.pop(0), glob)
                if names:
                    yield ManifestEdit(cause, key, "add", names)


def _in_new_folder(glob: str, old: str, new: str) -> str | None:
    """The glob for a renamed folder, which also covers the files that come later. None if it names no such folder."""
    shared = len(commonprefix([old.split("/")[::-1], new.split("/")[::-1]]))
    was, now = (escape("/".join(name.split("/")[: -shared or None])) for name in (old, new))
    return now + glob.removeprefix(was) if shared and was and now and glob.startswith(f"{was}/") else None


def _unused_keys(base: Folder, head: Folder, reading: DatasetRows, *, is_guessed: bool) -> Iterator[ManifestEdit]:
    """For a `rows_at` whose documents all became tables, and a guessed `join` whose records all went into the rows."""
    if not (reading.head and reading.comparison) or base.manifest != head.manifest:
        return
    layout, diff = reading.head.layout, reading.comparison.diff
    if head.manifest.rows_at and not any(map(is_document, (*layout.rows, *layout.joined))):
        yield ManifestEdit("no file keeps its rows under a key any more", ("rows_at",), "remove")
    has_loss = diff.modified or any(part.fields_removed for part in diff.parts)
    if is_guessed and head.manifest.join and not (layout.joined or has_loss):
        yield ManifestEdit("the rows now hold their joined fields", ("join",), "remove")


def _converted_files(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For files of rows that keep their name in another format, which a glob such as `*.csv` no longer matches."""
    gone, added = _gone_and_added(base, head)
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
            if not any(selects([glob], name) for name in head.names):
                yield ManifestEdit(cause, key, "replace", renewed.pop(0), glob)
            if renewed:
                yield ManifestEdit(cause, key, "add", renewed)


def _renamed_list(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For a list of rows that is no longer at `rows_at`, but under a key that the base did not have."""
    rows_at = head.manifest.rows_at
    if rows_at is None or rows_at == EVERY_LIST or rows_at != base.manifest.rows_at:
        return
    before, after = (_rows_by_list(_source_with(folder, rows_at=EVERY_LIST)) for folder in (base, head))
    rows = set(map(canonical, rows_of(base.source().batches())))
    new = {key: len(rows & found) for key, found in after.items() if key not in before}
    if new and (len(new) == 1 or any(new.values()) or rows_at in after):
        key = max(new, key=new.__getitem__)
        cause = f"the list {code(rows_at)} is now {code(key)}"
        if rows_at not in after:
            yield ManifestEdit(cause, ("rows_at",), "replace", key, rows_at)
        elif after.keys() == {rows_at, *new}:  # only some of the files have other keys
            yield ManifestEdit(cause, ("rows_at",), "replace", EVERY_LIST, rows_at)


def _new_sibling(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For a new file with the keys of one that lists rows. Two objects that are alike would each be read as one row."""
    if head.manifest.rows_at or not any(map(is_document, _gone_and_added(base, head)[1])):
        return
    old, new = base.source(), head.source()
    for name in sorted(set(old.layout.rows).intersection(new.layout.rows)):
        if old.list_keys(name) and not new.list_keys(name) and (twin := new.structure(name).twin):
            key, *others = {key for side in (old, new) for file in side.layout.rows for key in side.list_keys(file)}
            rows_at = EVERY_LIST if others or is_private(key) else key
            yield ManifestEdit(f"{code(twin)} lists its rows as {code(name)} does", ("rows_at",), "add", rows_at)
            return


def _wrapped_lists(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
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


def _new_header(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For tables that now start with the names of their columns, a line that `header` would have read as a row."""
    if not (given := head.manifest.header):
        return
    # Read without `header`, each table's first line is its header.
    old_lines, lines = (list(_source_with(folder, header=None).headers()) for folder in (base, head))
    known = {field_names(header.cells) for _, header in old_lines}
    named = [field_names(header.cells) for _, header in lines if _is_names(header)]
    new = {names for names in named if names not in known and list(map(field_key, names)) != [*map(field_key, given)]}
    if len(new) != 1:
        return
    (names,) = new
    in_every_table = named.count(names) == len(lines)
    if in_every_table or len(names) == len(given):
        cause = f"a header line now names the columns {some(map(code, names), 3)}"
        yield ManifestEdit(cause, ("header",), "remove")
        if not in_every_table:
            yield ManifestEdit(cause, ("header",), "add", list(names))


def _dropped_header(base: Folder, head: Folder, read: Source | None) -> Iterator[ManifestEdit]:
    """For a table that lost its header line, so that its first row would be taken for the names of its columns."""
    if head.manifest.header or not read:
        return
    bare = {name for name in read.layout.rows if any(line.is_data for line in read.structure(name).headers)}
    old_lines = [(name, line) for name, line in base.source().headers() if not line.is_data] if bare else []
    names = {field_names(line.cells) for _, line in old_lines}
    if len(names) == 1 and not base.manifest.header and (lost := sorted(bare & {name for name, _ in old_lines})):
        (known,) = names
        lines = (line for _, line in read.headers())
        if all(len(line.cells) == len(known) if line.is_data else field_names(line.cells) == known for line in lines):
            yield ManifestEdit(f"{code(lost[0])} lost its header line", ("header",), "add", list(known))


def _other_columns(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For tables without a header line that all gained or lost columns. A column's name follows its values."""
    given = head.manifest.header
    if not given or given != base.manifest.header:
        return
    was, now = (
        {len(line.cells) if line.fit > _REGULAR else 0 for _, line in _source_with(folder, header=None).headers()}
        for folder in (base, head)
    )
    if len(now) != 1 or (width := min(now)) in (0, len(given), *was):
        return
    numbers = tuple(map(str, range(width)))
    old, new = _values_by_column(base.source(), given), _values_by_column(_source_with(head, header=numbers), numbers)
    likeness = {(name, at): len(old[name] & new[at]) / len(old[name] | new[at]) for name in old for at in new}
    named: dict[str, str] = {}
    for name, at in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if likeness[name, at] > 0.5 and at not in named and name not in named.values():
            named[at] = name
    unused = _unused_names(given)
    names = [named.get(at) or next(unused) for at in numbers[: max(map(int, new), default=-1) + 1]]
    if len(named) == min(len(old), len(new)) and names != list(given[: len(names)]):
        yield from _set_header(f"the tables now have {len(names)} columns", names)


def _wider_table(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For a new table without a header line that has more columns than `header` names."""
    if not (given := head.manifest.header):
        return
    added = _gone_and_added(base, head)[1]
    for name, line in _source_with(head, header=None).headers():
        if name in added and line.fit > _REGULAR and len(line.cells) > len(given) and line.is_data is not False:
            names = [*given, *islice(_unused_names(given), len(line.cells) - len(given))]
            yield from _set_header(f"{code(name)} has {len(names)} columns", names)
            return


def _set_header(cause: str, names: list[str]) -> Iterator[ManifestEdit]:
    """The list is written anew, since its order matters."""
    yield ManifestEdit(cause, ("header",), "remove")
    yield ManifestEdit(cause, ("header",), "add", names)


def _unused_names(given: Sequence[str]) -> Iterator[str]:
    return (name for number in count(len(given) + 1) if (name := f"column_{number}") not in given)


def _values_by_column(source: Source, names: Sequence[str]) -> dict[str, set[str]]:
    """The values of each column that has any, in the first rows."""
    rows = list(islice(rows_of(source.batches()), _SAMPLE_ROWS))
    return {name: values for name in names if (values := {row[name] for row in rows if name in row})}


def _is_names(header: Header) -> bool:
    first, *others = (cell.strip() for cell in header.cells)
    cells = [first, *others] if first else others  # pandas gives its index no name
    return not header.is_data and all(_COLUMN_NAME.fullmatch(cell) and not is_private(cell) for cell in cells)


def _new_side_files(base: Folder, head: Folder) -> Iterator[ManifestEdit]:
    """For a new file that is one object unlike any row, such as an ontology or a list of splits.

    Many files with the same keys in one folder are rows of another kind, which must not go ungoverned. So is
    a file with the name that all files of rows have, such as `task.yaml`.
    """
    new = list(filter(is_document, _gone_and_added(base, head)[1]))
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
    selected = _source_with(head, files=everything).layout.rows if everything else ()
    left_out = sorted({*names, *set(selected).difference(head.source().layout.rows)})
    return ManifestEdit(cause, ("files",), "add", [*everything, *(f"!{escape(name)}" for name in left_out)])


def _second_answers(head: Folder, reading: DatasetRows) -> Iterator[ManifestEdit]:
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


def _mixed_formats(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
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


def _renamed_metadata(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For rows that named media files by default, and that have left their `metadata.*`."""
    if renames_metadata(old, new):
        present = set(map(field_key, comparison.head.census.all_fields))
        if fields := [field for field in DEFAULT_MEDIA if field in present]:
            yield ManifestEdit("the rows that name media files have left `metadata.*`", ("media",), "add", fields)


def _renamed_fields(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For the fields that the manifest names or implies, once no row has a value under the old name."""
    renamed = {
        was: now
        for was, now in (dict(_new_answers(comparison.diff)) | dict(comparison.diff.fields_renamed)).items()
        if not any(any(map(has_value, batch.values(was))) for batch in new.batches())
    }
    if not renamed:
        return
    for key, field, is_key in _named_fields(new.manifest):
        if (name := new_name(field, renamed)) != field:
            yield ManifestEdit(_cause([field], renamed), key, "rename" if is_key else "replace", name, field)
    for key, fields in _implied_fields(old, new, renamed).items():
        if (names := [new_name(field, renamed) for field in fields]) != fields:
            yield ManifestEdit(_cause(fields, renamed), key, "add", names if names[1:] else names[0])


def _fields_moved_into_lists(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For a guessed `required` field that every row now has in a list, such as its turns. The list takes its place."""
    removed = {field_key(name) for part in comparison.diff.parts for name in part.required_removed}
    required = list(new.manifest.required)
    for field in [field for field in required if field_key(field) in removed]:
        homes = (_lists_with(row, field.rpartition(".")[2]) for row in rows_of(new.batches()))
        if (shared := reduce(set.intersection, homes, next(homes, set()))) and not is_private(home := min(shared)):
            cause = f"{code(field)} is now inside {code(home)}"
            yield ManifestEdit(cause, ("required",), "remove" if home in required else "replace", home, field)
            required.append(home)


def _lists_with(row: Row, field: str) -> set[str]:
    """The names of a row's lists in which some object has a value in this field."""
    return {name for name in row if any(map(has_value, values_at(row, (name, EACH, field))))}


def _dropped_fields(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For a guessed id, `required` field or axis that left every row, which is major. Inputs and answers stay."""
    manifest = new.manifest
    removed = {field_key(name) for part in comparison.diff.parts for name in part.required_removed}

    def is_dropped(field: str) -> bool:
        leaf = field.rpartition(".")[2]
        if field_key(field) not in removed or is_answer_name(leaf) or field_key(leaf) in INPUTS:
            return False
        return not any(any(map(has_value, batch.values(field))) for batch in new.batches())

    if manifest.id and not manifest.join and all(map(is_dropped, manifest.id)):
        yield ManifestEdit(f"no row has {some(map(code, manifest.id))} any more", ("id",), "remove")
    dropped = list(filter(is_dropped, manifest.required))
    for field in dropped if len(dropped) < len(manifest.required) else ():
        yield ManifestEdit(f"no row has {code(field)} any more", ("required",), "remove", old=field)
    axes = dict(manifest.axes or {})
    for name in manifest.guessed_axes:
        if is_dropped(field := axes[name].field or name):
            cause = f"no row has {code(field)} any more"
            del axes[name]
            yield ManifestEdit(cause, ("axes", name), "remove")
            for other in (other for other, axis in axes.items() if name in axis.pairwise.without):
                yield ManifestEdit(cause, ("axes", other, "pairwise", "except"), "remove", old=name)


def _listed_groups(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For a guessed axis whose field now lists several groups."""
    for name in new.manifest.guessed_axes:
        if ("two-values", name, "") in comparison.head.profile.faults:
            yield ManifestEdit(f"rows now have several groups of {code(name)}", ("axes", name, "multi"), "add", True)


def _implied_fields(old: Source, new: Source, renamed: Mapping[str, str]) -> dict[tuple[str, ...], list[str]]:
    """The fields that were found by default, under the key that could name them.

    An axis gets a `field` and keeps its own name, which waivers and the card know it by.
    """
    manifest = new.manifest
    implied: dict[tuple[str, ...], list[str]] = {
        ("axes", name, "field"): [name] for name, axis in (manifest.axes or {}).items() if not axis.field
    }
    tags = manifest.tags_field or TAGS_FIELD
    for key, (name,) in implied.items() if new_name(tags, renamed) == tags else ():
        if new_name(tag := f"{tags}.{name}", renamed) != tag and new_name(name, renamed) == name:
            implied[key] = [tag]
    if manifest.tags_field is None:
        implied["tags_field",] = [tags]
    if manifest.id is None and not new.id:
        implied["id",] = list(old.id)
    if manifest.media is None:
        implied["media",] = sorted({field for name in old.layout.rows for field in media_fields(None, name)})
    return implied


def _new_answers(diff: Diff) -> Iterator[tuple[str, str]]:
    """The only answer that left every row, with the only one that came. New rows have no values to show a rename."""
    for part in diff.parts:
        gone, new = (list(filter(is_answer_name, names)) for names in (part.required_removed, part.required_added))
        if len(gone) == len(new) == 1 and new[0] not in part.fields_renamed.values():
            yield gone[0], new[0]


def _cause(fields: Iterable[str], renamed: Mapping[str, str]) -> str:
    return some(f"{code(field)} is now {code(new_name(field, renamed))}" for field in fields)


def _named_fields(manifest: Manifest) -> Iterator[tuple[tuple[str, ...], str, bool]]:
    """Each field that the manifest names: the key that it is under, its name, and whether it is itself a key."""
    for key in "id", "required", "text", "media":
        yield from (((key,), field, False) for field in getattr(manifest, key) or ())
    if manifest.tags_field:
        yield ("tags_field",), manifest.tags_field, False
    for name, axis in (manifest.axes or {}).items():
        if axis.field:
            yield ("axes", name, "field"), axis.field, False
    for name, label in manifest.labels.items():
        for key in "raters", "humans":
            yield from ((("labels", name, key), field, False) for field in getattr(label, key) or ())
        for key in "compares", "swapped", "written_by":
            yield from ((("labels", name, key, at), field, False) for at, field in getattr(label, key).items())
        for key in "swapped", "models":
            yield from ((("labels", name, key), rater, True) for rater in getattr(label, key))
        yield ("labels",), name, True  # last, since the edits above find the label by its old name


def _new_parts(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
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


def _partial_ids(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For an `id` that would become the default id, though only new files have it or, if guessed, many rows lack it."""
    if new.manifest.id is not None or old.id or not new.id:
        return
    kept = set(old.layout.rows).intersection(new.layout.rows)
    fields = comparison.head.census.fields
    others = set[str]().union(*(fields.get(name, ()) for name in kept))
    lacking = comparison.head.profile.faults.get(("missing-id", "", ""))
    if others and not default_id(others):
        yield ManifestEdit(f"only the new files have {code(new.id[0])}", ("id",), "add", [])
    elif old.manifest.guessed and lacking and is_optional_id(lacking.rows, comparison.head.profile.rows):
        yield ManifestEdit(f"only some rows have {code(new.id[0])}", ("id",), "add", [])
