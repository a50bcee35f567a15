"""Hints that suggest a manifest key which a dataset seems to need. They never affect the verdict."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from posixpath import basename, dirname

from govbot.dataset.manifest_edits.files import displaced_files
from govbot.formats.batches import rows_of
from govbot.formats.documents import EVERY_LIST
from govbot.formats.filenames import is_data
from govbot.formats.row_lists import MANY_ROWS, MANY_VALUES
from govbot.row_engine.count import Counted
from govbot.row_engine.media import media_fields
from govbot.row_engine.names import sense_of
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH, Manifest
from govbot_rules.core.globs import is_rooted, matches
from govbot_rules.core.text import code, count, is_private, some
from govbot_rules.facts.dataset import Diff


def manifest_hints(source: Source, counted: Counted, diff: Diff | None) -> Iterator[str]:
    manifest, profile = source.manifest, counted.profile
    if not profile.id and manifest.id is None and diff and (diff.removed or diff.modified):
        hint = "The rows have no id, so they were paired by their content. "
        hint += "If a field tells them apart, add `id: FIELD` to `dataset.yml`."
        if diff.removed and diff.added:
            hint += (
                " If rewritten rows show as removed and added, a lower `pair_similar`, such as 40, pairs more of them."
            )
        yield hint
    yield from _nested_rows(source, counted)
    yield from _left_out_rows(source)
    if not diff:
        yield from doubted_headers(source)
    yield from _files_with_different_fields(source, counted)
    for kind, name, _ in profile.faults:
        if kind == "two-values":
            line = code(f"{name}: {{multi: true}}")
            yield f"Rows have several values for {code(name)}. If that is meant, add {line} to the manifest's `axes`."
    for axis in profile.axes.values():
        if profile.rows and not axis.valued and ("missing-axis", axis.name, "") not in profile.faults:
            yield f"No row has a group on the axis {code(axis.name)}. Check its `field` in `dataset.yml`."
    yield from _unmatched_patterns(source)
    yield from _guessed_headers(source)


def _unmatched_patterns(source: Source) -> Iterator[str]:
    for pattern in source.manifest.files or ():
        if not pattern.startswith("!") and not any(matches(pattern, name) for name in source.layout.rows):
            yield f"{code(pattern)} in `files` matches no file of rows."
    for pattern in filter(is_rooted, source.manifest.assets or ()):
        name = pattern.strip("/")
        is_known = name in source.tree or f"{name}.dvc" in source.tree or source.tree.below(name)
        if not (pattern.startswith("!") or is_known or any(matches(pattern, path) for path in source.tree.entries)):
            yield f"{code(pattern)} in `assets` matches no file."


def _guessed_headers(source: Source) -> Iterator[str]:
    guessed = [(path, found.guessed_header) for path, found in source.structures.items() if found.guessed_header]
    for path, number in guessed[:3]:
        yield f"Line {number} of {code(path)} was taken for the header, and the lines above it for titles."
    if headless := _tables_where(source, is_data=True):
        yield (
            f"The first row of {some(map(code, headless), 3)} looks like data, but was taken for the header and is not "
            "counted. If it is a row, add a header line, or add `header: [NAMES]` to `dataset.yml`."
        )


def doubted_headers(source: Source) -> Iterator[str]:
    """A hint for tables whose first row could as well be data. Only `init` and a new dataset's check give it."""
    if paths := _tables_where(source, is_data=None):
        yield (
            f"The first row of {some(map(code, paths), 3)} was taken for the header. "
            "If it is a row, add `header: [NAMES]` to `dataset.yml`."
        )


def _tables_where(source: Source, *, is_data: bool | None) -> list[str]:
    """The paths of the tables whose header has this `Header.is_data`."""
    return [
        path for path, found in source.structures.items() if is_data in (header.is_data for header in found.headers)
    ]


def displaced_rows_hints(base: Source, head: Source, diff: Diff) -> Iterator[str]:
    """A hint for a dataset without a manifest, in which `govbot fix` would otherwise set `files`."""
    if displaced := displaced_files(base, head, diff):
        yield (
            f"The rows of {some(map(code, displaced), 3)} count as removed: that format is not read by default beside "
            f"{some(map(code, head.layout.rows), 3)}. To keep them, list every file of rows under `files` in "
            "`dataset.yml`."
        )


def _label_folders(source: Source, rows: int) -> Counter[str]:
    """The files in each folder, where each is one row and the folder's name may be its label."""
    if rows != len(source.layout.rows) or PATH in source.id or source.layout.parts:
        return Counter()
    return Counter(folder for folder in map(dirname, source.layout.rows) if folder and "=" not in basename(folder))


def _as_label_folder(folder: str) -> str:
    renamed = code(f"label={basename(folder)}/")
    return f"If the folders are labels, rename each as {renamed}, which gives its rows the field `label`."


def label_folder_hints(source: Source, rows: int) -> Iterator[str]:
    """A hint of `init`'s, for cases that are sorted into folders such as `ham/` and `spam/`."""
    if len(folders := [folder for folder, files in _label_folders(source, rows).items() if files > 1]) > 1:
        between = some(map(code, folders), 3)
        yield f"Moving a few cases between {between} counts as no change. {_as_label_folder(folders[0])}"


def moved_case_hints(base: Source, head: Source, rows: int) -> Iterator[str]:
    """A hint that names the files of one row which moved to another folder, unless their whole folder was renamed."""
    if base.layout.rows == head.layout.rows or not (folders := _label_folders(head, rows)):
        return
    old, new = set(base.layout.rows), set(head.layout.rows)
    origins, old_folders = {basename(name): dirname(name) for name in sorted(old - new)}, set(map(dirname, old))
    moves = [
        (name, origin)
        for name in sorted(new - old)
        if (origin := origins.get(basename(name))) and dirname(name) in folders
        if origin in folders or dirname(name) in old_folders
    ]
    if moves:
        moved = some(
            (f"{code(basename(name))} from {code(origin)} to {code(dirname(name))}" for name, origin in moves), 3
        )
        yield f"This change moves {moved}, which counts as no change. {_as_label_folder(moves[0][1])}"


def split_off_hints(base: Source, head: Source, counted: Counted, diff: Diff) -> Iterator[str]:
    """A hint that names the new files which took rows under a new telling name or folder, while other files stay."""
    old, new = set(base.layout.rows), set(head.layout.rows)
    if diff.moves or new <= old or old.isdisjoint(new):
        return
    senses, gone = set(map(sense_of, old)), set(map(basename, old - new))
    is_split = senses == set(map(sense_of, old & new))
    named = [
        name for name in sorted(new - old) if sense_of(name) not in senses and (is_split or basename(name) in gone)
    ]
    if (moved := sum(counted.census.rows_by_file[name] for name in named) - diff.added) > 0:
        yield (
            f"This change moves {count(moved, 'row')} to {some(map(code, named), 3)}, which counts as no removal. "
            "If your evaluation does not read them there, delete them and give a reason."
        )


def dangling_name_hints(base: Source, head: Source) -> Iterator[str]:
    """A hint that rows still name an asset which was moved or removed. Only each file's first rows are looked at."""
    gone = {name for name in {*base.layout.assets}.difference(head.layout.assets) if head.path(name) not in head.tree}
    gone |= set(map(head.path, gone))
    for name in head.layout.rows if gone and head.manifest.media is None else ():
        for row in rows_of(islice(head.read(name), 0 if media_fields(None, name) else 1)):
            for field, value in row.items():
                if isinstance(value, str) and value in gone:
                    yield (
                        f"Rows of {code(name)} name files in {code(field)} that this change moves or removes. "
                        f"Correct them. To have such names checked, add {code(f'media: [{field}]')} to `dataset.yml`."
                    )
                    return


def uncompared_edit_hints(base: Source, head: Source) -> Iterator[str]:
    """A hint that names the edited data files which a dataset's first manifest does not count as rows.

    That manifest is used to read the base too, so these edits would otherwise go unseen.
    """
    kept = (name for name in head.layout.assets if is_data(name) and base.path(name) in base.tree)
    if edited := [name for name in kept if not head.has_same(name, base)]:
        yield f"This change edits {some(map(code, edited))}, where its new manifest has no rows to compare."


def _nested_rows(source: Source, counted: Counted) -> Iterator[str]:
    """A hint for files that are each read as one row, but seem to hold a list of rows."""
    lists = {path: found.inner_lists for path, found in source.structures.items() if found.inner_lists}
    lengths: Counter[str] = Counter()
    for length_by_key in lists.values():
        lengths.update({key: n for key, n in length_by_key.items() if not is_private(key)})
    only_file = len(source.layout.rows) == 1
    if (
        lengths
        and source.manifest.rows_at is None
        and (only_file or lengths.total() > (MANY_VALUES if counted.profile.id else MANY_ROWS) * len(lists))
    ):
        key = next(iter(lengths)) if len(lengths) == 1 else f'"{EVERY_LIST}"'
        yield (
            f"{some(map(code, lists), 2)} {'is' if len(lists) == 1 else 'are each'} read as one row, with lists under "
            f"{some(map(code, lengths))}. If the rows are in a list, add {code(f'rows_at: {key}')} to `dataset.yml`."
        )


def _left_out_rows(source: Source) -> Iterator[str]:
    if keys := sorted({listed.key for found in source.structures.values() for listed in found.left_out or ()}):
        yield (
            f"`rows_at` leaves out the rows under {some(map(code, keys))}, so they are not compared. "
            f'To govern every list, set `rows_at: "{EVERY_LIST}"` in `dataset.yml`.'
        )


def _files_with_different_fields(source: Source, counted: Counted) -> Iterator[str]:
    """A hint for files that may be a misnamed manifest, results, separate parts, or columns to join."""
    by_file, profile = counted.census.fields, counted.profile
    if by_file.get("dataset.yaml", {""}) <= Manifest.model_fields.keys():
        yield "`dataset.yaml` was read as a row. If it is the manifest, rename it to `dataset.yml`."
        return
    if source.manifest.parts or len(by_file) < 2 or profile.rows < 2 * len(by_file):
        return
    results = [name for name in by_file if re.search("result|score|prediction", name, re.IGNORECASE)]
    if results and any(fields != by_file[results[0]] for fields in by_file.values()):
        line = code(f"results: {results[0]}")
        yield f"{code(results[0])} was read as rows. If it holds results, add {line} to `dataset.yml`."
        return
    first: dict[str, str] = {}
    for name, fields in by_file.items():
        other = first.setdefault(source.layout.parts.get(name, ""), name)
        if fields != by_file[other]:
            break
    else:
        return
    note = f"{code(other)} and {code(name)} have different fields, yet are read as one pool of rows."
    note += ' If each file is a benchmark of its own, add `parts: "$path"` to `dataset.yml`.'
    if repeated := profile.faults.get(("repeated-id", "", "")):
        later = repeated.first.path.removeprefix(source.path(""))
        later = min(later, name, other, key=lambda file: len(by_file[file]))
        pattern = f"{dirname(later)}/*" if dirname(later) and len(set(map(dirname, by_file))) > 1 else later
        line = code(f"join: {json.dumps([pattern], ensure_ascii=False)}")
        note += f" If some hold more fields for the same rows, add {line}."
    yield note
