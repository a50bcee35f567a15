"""Guesses which files hold the rows, and how they fit together."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from posixpath import basename, dirname
from typing import Any

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.commands.init.ids import IdCandidates
from govbot.dataset.folder import Folder
from govbot.formats import Input, ReadOptions, read_batches
from govbot.formats.batches import rows_of
from govbot.formats.documents import EVERY_LIST
from govbot.formats.json_rows import load_document
from govbot.formats.registry import format_of, is_document
from govbot.formats.row_lists import MANY_ROWS, has_default_id, row_lists
from govbot.formats.values import Row
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH, Manifest
from govbot_rules.core.globs import selects
from govbot_rules.core.places import in_folder

_STEM = re.compile(r".*?(?=\.\w+(\.gz)?$)", re.IGNORECASE)


def _escape_glob(name: str) -> str:
    return re.sub(r"[*?[]|^!", lambda found: "?" if found[0] == "!" else f"[{found[0]}]", name)


def _only_object(folder: Folder, name: str, encoding: str) -> Row | None:
    """The single object that a JSON or YAML file holds, else None. A list of scalars, such as labels, gives `{}`."""
    if not is_document(name):
        return None
    try:
        first = list(
            islice(read_batches(Input.in_tree(folder.tree, folder.at(name)), ReadOptions(encoding=encoding)), 2)
        )
        rows = list(rows_of(first))
        return rows[0] if len(rows) == 1 else None
    except Unreadable as error:
        try:
            content = load_document(folder.tree.read(folder.at(name), limits.SETTINGS_FILE), name)
        except Unreadable:
            raise error from None
        if isinstance(content, list) and not any(isinstance(item, dict | list) for item in content):
            return {}
        raise


def _holds_rows(source: Source, name: str) -> bool:
    """Whether the file's object has a list of rows, under the manifest's `rows_at` if that is set."""
    try:
        return bool(source.list_keys(name))
    except Unreadable:
        return False


def propose_files(folder: Folder, given: Manifest) -> dict[str, Any]:
    """The manifest's `rows_at` if the rows are not found without it, and `files` if some data files are not rows."""
    source = folder.source(given)
    names = source.layout.rows
    objects = {name: row for name in names if (row := _only_object(folder, name, given.encoding)) is not None}
    holders = [name for name, row in objects.items() if row and _holds_rows(source, name)]
    # Files whose objects look alike are one row each, unless the lists in them are long.
    twins = {name: row_lists(objects[name], has_default_id) for name in objects if source.structure(name).twin}
    lists = [listed for found in twins.values() for listed in found]
    keys: dict[str, Any] = {}
    if sum(len(listed.rows) for listed in lists) > MANY_ROWS * len(twins):
        paths = {".".join(map(str, listed.steps)) for listed in lists}
        keys["rows_at"] = lists[0].key if paths == {lists[0].key} and not holders else EVERY_LIST
        holders += twins
    not_rows = [name for name in objects if name not in holders]
    # Many single-object files are one row each. A few of them beside real tables are settings or notes.
    if len(not_rows) == len(names) or len(not_rows) > max(MANY_ROWS, len(names) - len(not_rows)):
        not_rows = [name for name in not_rows if not objects[name]]
    rows = [name for name in names if name not in not_rows]
    if not folder.path:
        rows = [name for name in rows if "/" not in name] or rows
        keys["assets"] = []  # else every file of the repository would be versioned with the rows
    if rows and len(rows) < len(names):
        keys["files"] = _patterns(rows, [name for name in folder.names if format_of(name) and name not in rows])
    return keys


def _patterns(wanted: Sequence[str], others: Sequence[str]) -> list[str]:
    """Globs that select `wanted` and none of `others`. Globs, unlike names, also cover files added later."""
    globs = {in_folder(_escape_glob(dirname(name)), _STEM.sub("*", basename(name), count=1)) for name in wanted}
    return [*sorted(globs), *(f"!{_escape_glob(name)}" for name in others if selects(globs, name))]


def propose_id_and_parts(ids: IdCandidates, parts: dict[str, str]) -> dict[str, Any]:
    """The manifest's `id`, `join` and `parts`. The argument `parts` has each file's default part."""
    files, keys = list(ids.rows), dict[str, Any]()
    by_fields = defaultdict(list)
    for name in files:
        by_fields[frozenset(ids.fields[name])].append(name)
    one_row_per_file = sum(ids.rows.values()) < 2 * len(files)
    if len(by_fields) > 1 and not one_row_per_file and (joined := _files_to_join(ids, list(by_fields.values()))):
        files = [name for name in files if name not in joined]
        apart = set(map(dirname, joined)).isdisjoint(map(dirname, files))
        keys["join"] = _patterns(joined, files) if apart else list(map(_escape_glob, joined))
    by_part = defaultdict(list)
    for name in files:
        by_part[parts.get(name, "")].append(name)
    found, within_file = ids.best(list(by_part.values())), ids.best([[name] for name in files])
    shapes = [ids.fields[name] for name in files]
    fields_differ = not parts and 2 * len(set.intersection(*shapes)) <= len(set.union(*shapes))
    if len(files) > 1 and not one_row_per_file and (fields_differ or (within_file and not found)):
        return keys | {"parts": PATH, "id": within_file or []}
    return keys | {"id": found or (PATH if one_row_per_file and len(files) > 1 else [])}


def _files_to_join(ids: IdCandidates, kinds: list[list[str]]) -> list[str]:
    """The files that add fields to the main rows, such as answers. `kinds` groups the files by their fields."""

    def is_secondary(files: list[str]) -> tuple[bool, int, int]:
        answers = any(re.search("answer|label|gold|target|truth|solution|cevap", name.lower()) for name in files)
        return answers, min(name.count("/") for name in files), -len(ids.fields[files[0]])

    main, *others = sorted(kinds, key=is_secondary)
    for name in ids.values:
        if len(ids.values_in(name, main)) == sum(ids.rows[file] for file in main):
            return [file for files in others if ids.adds_fields(name, files, main) for file in files]
    return []
