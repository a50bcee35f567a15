"""Sorts the files in a dataset's folder by their use: rows, joined records, ratings, results or assets."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from posixpath import dirname, normpath

from msgspec import Struct

from govbot.base.errors import Unreadable
from govbot.formats.documents import EVERY_LIST
from govbot.formats.filenames import default_rows, is_default_asset, is_dvc_pointer, may_hold_rows, may_list_records
from govbot.formats.registry import FORMAT_NAMES, first_ranked, format_of, is_document
from govbot.formats.row_lists import OTHER_PART
from govbot.formats.splits import splits_of
from govbot_rules.config.manifest import PATH, Manifest
from govbot_rules.core.globs import is_rooted, selects
from govbot_rules.core.places import MANIFEST_FILE, Problem, in_folder
from govbot_rules.core.text import code

SLICE_REPORT = "slice-report.json"


class Layout(Struct, frozen=True, kw_only=True):
    """The files of each use, by their paths inside the dataset's folder."""

    rows: tuple[str, ...]
    joined: tuple[str, ...]
    ratings: tuple[str, ...]
    results: tuple[str, ...]
    assets: tuple[str, ...]  # one outside the folder is `/PATH`
    unclaimed: tuple[str, ...]  # files that the manifest gives no use, which may be data that govbot cannot read
    parts: Mapping[str, str]  # each file of rows, and its part; empty where there are no parts
    unmatched: tuple[Problem, ...]  # manifest keys that match no file; the rows can still be read


def card_name(names: Iterable[str]) -> str | None:
    return _first_of(names, "card.md", "readme.md")


def changelog_name(names: Iterable[str]) -> str | None:
    return _first_of(names, "changelog.md")


def _first_of(names: Iterable[str], *wanted: str) -> str | None:
    """The name that matches the earliest of `wanted` in any letter case, preferring lower case."""
    found = [name for name in names if name.lower() in wanted]
    return min(found, key=lambda name: (wanted.index(name.lower()), name != name.lower()), default=None)


def lay_out(
    folder: str,
    names: Sequence[str],
    manifest: Manifest,
    also_rows: Collection[str] = (),
    unpulled: Collection[str] = (),
) -> Layout:
    """The layout of a folder that has the files `names`. `also_rows` are read as rows whatever `files` says.

    `unpulled` are the DVC pointers whose content cannot be had, so a pattern may well match nothing.
    """
    path = in_folder(folder, MANIFEST_FILE)
    names = [name for name in names if name != MANIFEST_FILE]
    part_patterns = [glob for part, globs in (manifest.parts or {}).items() if part != PATH for glob in globs]
    named_as_rows = {*(manifest.files or ()), *part_patterns}
    joined = _data_matching(manifest.join, names)
    ratings = _data_matching([label.file for label in manifest.labels.values() if label.file], names)
    results = [name for name in results_among(names, manifest) if name not in named_as_rows and name not in joined]
    local, rooted = [glob for glob in manifest.assets or () if not is_rooted(glob)], manifest.rooted_assets
    listed_assets = _matching(local, names)
    if rooted:
        listed_assets = sorted({*listed_assets, *(name for name in names if selects(rooted, in_folder(folder, name)))})
    schema = [name for name in names if name == normpath(manifest.schema_file)] if manifest.schema_file else []
    other_uses = {*joined, *ratings, *results, *listed_assets} - named_as_rows | {*schema}
    if manifest.files is None:
        candidates = {name for name in names if name not in other_uses}
        held_out = {name for name in candidates if selects(manifest.held_out_from, in_folder(folder, name))}
        wanted = set(default_rows(candidates - held_out) or default_rows(candidates))
    else:
        wanted = set(_data_matching(manifest.files, names))
    rows = sorted(
        (wanted.union(_data_matching(part_patterns, names)) - other_uses) | (set(also_rows) - {*joined, *ratings})
    )
    if manifest.join and any(_may_supply(name, manifest.join) for name in unpulled):
        rows = []  # without their joined fields, they would look faulty
    if unpulled and not rows:
        joined = []
    elif manifest.files is not None and not rows:
        fix = f"Its patterns start at the dataset's folder, and data ends with `.txt`, `.md`, {FORMAT_NAMES}."
        raise Unreadable("`files` matches no data file.", fix, path)
    tracked = [name.removesuffix(".dvc") for name in names if is_dvc_pointer(name)]
    used = {*rows, *joined, *results, *(f"{name}.dvc" for name in results_among(tracked, manifest))}
    claimed = {*used, *ratings, *listed_assets, *schema}
    # Naming only files elsewhere says nothing about the folder's own assets.
    by_default = manifest.assets is None or (folder and manifest.assets and not local)
    unused = [name for name in names if name not in used]
    assets = sorted({*listed_assets, *filter(is_default_asset, unused)}) if by_default else listed_assets
    parts = parts_of(rows, manifest)
    return Layout(
        rows=tuple(rows),
        joined=tuple(joined),
        ratings=tuple(ratings),
        results=tuple(results),
        assets=tuple(
            name
            for name in dict.fromkeys([*assets, *schema])
            if name not in used and (not is_dvc_pointer(name) or name in claimed)
        ),
        unclaimed=tuple(_unclaimed(folder, [name for name in unused if name not in claimed], rows, manifest)),
        parts=parts if manifest.parts or len(set(parts.values()) - {OTHER_PART}) > 1 else {},
        unmatched=() if unpulled else tuple(_unmatched(manifest, parts, joined, path)),
    )


def _unclaimed(folder: str, names: Iterable[str], rows: Iterable[str], manifest: Manifest) -> Iterable[str]:
    # A dataset at the root that names its assets shares the repository, so only files beside its rows count.
    beside = {"", *map(dirname, rows)} if not folder and manifest.assets is not None else None
    wanted = [*(manifest.files or ["**"]), *manifest.join, *(manifest.assets or ())]
    for name in (name for name in names if is_default_asset(name) or may_list_records(name)):
        is_near = beside is None or dirname(name) in beside or (is_dvc_pointer(name) and _may_supply(name, wanted))
        if is_near and not selects(manifest.held_out_from, in_folder(folder, name.removesuffix(".dvc"))):
            yield name


def _may_supply(pointer: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern matches what a DVC pointer stands for, or could match a file inside it."""
    target = pointer.removesuffix(".dvc")
    starts = ("/".join(pattern.strip("/").split("/")[: target.count("/") + 1]) for pattern in patterns)
    return selects(starts, target)


def _matching(patterns: Sequence[str], names: Iterable[str]) -> list[str]:
    return [name for name in names if selects(patterns, name)] if patterns else []


def _data_matching(patterns: Sequence[str], names: Sequence[str]) -> list[str]:
    """The readable files that the patterns select. One that fits several formats, as `data/*` does, takes the first."""
    selected, present, found = _matching(patterns, names), set(names), set[str]()
    candidates = [name for name in selected if may_hold_rows(name, present)]
    for pattern in patterns:
        matched = candidates if len(patterns) == 1 else _matching([pattern], candidates)
        found.update(first_ranked([pattern] if pattern in selected else matched))
    return sorted(found)


def results_among(names: Sequence[str], manifest: Manifest) -> list[str]:
    """The names that hold results, with a slice report last."""
    if manifest.results is not None:
        found = _matching(manifest.results, names)
    else:
        found = [name for name in names if name.startswith("results.") and "/" not in name]
        found = first_ranked(filter(format_of, found)) + [name for name in found if name == "results.eval"]
    return sorted(set(found) - {SLICE_REPORT}) + ([SLICE_REPORT] if SLICE_REPORT in names else [])


def parts_of(rows: Iterable[str], manifest: Manifest) -> dict[str, str]:
    """Each file's part, even if all files are in the same one."""
    if manifest.parts is None:
        return splits_of(rows)
    if PATH in manifest.parts:
        return {name: name for name in rows}
    parts = manifest.parts.items()
    return {name: next((part for part, globs in parts if selects(globs, name)), OTHER_PART) for name in rows}


def _unmatched(manifest: Manifest, parts: Mapping[str, str], joined: list[str], path: str) -> Iterable[Problem]:
    fix = "Correct the pattern, which starts at the dataset's folder, or remove it."
    for part in manifest.parts or ():
        if part != PATH and part not in parts.values():
            yield Problem(f"{code(f'parts.{part}')} matches no data file.", fix, path)
    if manifest.rows_at not in (None, EVERY_LIST) and not any(is_document(name) for name in (*parts, *joined)):
        yield Problem("`rows_at` is set, but no data file is a JSON or YAML document.", "Remove it.", path)
    for pattern in manifest.join:
        if not pattern.startswith("!") and not _matching([pattern], joined):
            yield Problem(f"{code(pattern)} in `join` matches no data file.", fix, path)
