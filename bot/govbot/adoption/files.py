"""Which files hold the rows, and how they fit together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from posixpath import basename, dirname
from typing import Any

from govbot import limits
from govbot.adoption.ids import Ids
from govbot.dataset.batches import rows_of
from govbot.dataset.folder import Folder
from govbot.dataset.formats import Input, read_batches
from govbot.dataset.formats.json_rows import load_document
from govbot.dataset.source import default_id
from govbot.dataset.values import Row
from govbot.errors import Unreadable
from govbot_rules.filenames import format_of
from govbot_rules.globs import selects
from govbot_rules.manifest import PATH, Manifest
from govbot_rules.places import in_folder
from govbot_rules.text import is_private

_CONVERSATIONS = {"messages", "turns", "conversation", "conversations", "dialog", "dialogue", "choices", "options"}
_MANY_ROWS = 5
_STEM = re.compile(r".*?(?=\.\w+(\.gz)?$)", re.IGNORECASE)


def _literal(name: str) -> str:
    return re.sub(r"[*?[]|^!", lambda found: "?" if found[0] == "!" else f"[{found[0]}]", name)


def _lists(row: Row, depth: int = 3) -> Iterator[tuple[str, int]]:
    """Each list of objects, by dotted path, and its length."""
    for key, value in row.items():
        if is_private(key):
            continue
        if isinstance(value, dict) and depth > 1:
            yield from ((f"{key}.{path}", n) for path, n in _lists(value, depth - 1))
        elif isinstance(value, list) and value and all(isinstance(own, dict) for own in value):
            yield key, len(value)


def _only_object(folder: Folder, name: str, encoding: str) -> Row | None:
    """The file's one object; an empty one if it is a sound JSON list of plain values, such as class names."""
    if format_of(name) not in ("json", "yaml"):
        return None
    try:
        first = list(islice(read_batches(Input.in_tree(folder.tree, folder.at(name)), encoding), 2))
        rows = list(rows_of(first))
        return rows[0] if len(rows) == 1 else None
    except Unreadable as error:
        try:
            content = load_document(folder.tree.read(folder.at(name), limits.SETTINGS_FILE), name)
        except Unreadable:
            raise error from None
        if isinstance(content, list) and not any(isinstance(own, dict | list) for own in content):
            return {}
        raise


def propose_files(folder: Folder, given: Manifest) -> dict[str, Any]:
    """`rows_at`, and `files` if some data files are not rows."""
    names = folder.source(given).layout.rows
    objects = {name: row for name in names if (row := _only_object(folder, name, given.encoding)) is not None}
    lists = {name: dict(_lists(row)) for name, row in objects.items()}
    lengths: Counter[str] = Counter()
    for own in lists.values():
        lengths.update(own)
    keys: dict[str, Any] = {}
    for path, n in lengths.most_common(1):
        holders = [name for name in lists if path in lists[name]]
        each_a_row = path in _CONVERSATIONS or all(default_id(objects[name]) for name in holders)
        if len(names) == 1 or (n > _MANY_ROWS * len(holders) and not each_a_row):
            keys["rows_at"] = path
    aside = [name for name in objects if keys.get("rows_at") not in lists[name]]
    # Many lone objects are a row each. A few beside real tables are settings or notes.
    if len(aside) == len(names) or len(aside) > max(_MANY_ROWS, len(names) - len(aside)):
        aside = [name for name in aside if not objects[name]]
    rows = [name for name in names if name not in aside]
    if not folder.path:
        rows = [name for name in rows if "/" not in name] or rows
        keys["assets"] = []  # else every file of the repository would be versioned with the rows
    if rows and len(rows) < len(names):
        keys["files"] = _patterns(rows, [name for name in folder.names if format_of(name) and name not in rows])
    return keys


def _patterns(wanted: Sequence[str], others: Sequence[str]) -> list[str]:
    """Globs, so that a new file beside these is read too."""
    globs = {in_folder(_literal(dirname(name)), _STEM.sub("*", basename(name), count=1)) for name in wanted}
    return [*sorted(globs), *(f"!{_literal(name)}" for name in others if selects(globs, name))]


def propose_pools(ids: Ids, parts: dict[str, str]) -> dict[str, Any]:
    """`id`, `join` and `parts`. `parts` are those that the files' names give by default."""
    files, keys = list(ids.rows), dict[str, Any]()
    alike = defaultdict(list)
    for name in files:
        alike[frozenset(ids.fields[name])].append(name)
    each_a_row = sum(ids.rows.values()) < 2 * len(files)
    if len(alike) > 1 and not each_a_row and (joined := _joined(ids, list(alike.values()))):
        files = [name for name in files if name not in joined]
        apart = set(map(dirname, joined)).isdisjoint(map(dirname, files))
        keys["join"] = _patterns(joined, files) if apart else list(map(_literal, joined))
    by_part = defaultdict(list)
    for name in files:
        by_part[parts.get(name, "")].append(name)
    found, within_file = ids.best(list(by_part.values())), ids.best([[name] for name in files])
    shapes = [ids.fields[name] for name in files]
    unlike = not parts and 2 * len(set.intersection(*shapes)) <= len(set.union(*shapes))
    if len(files) > 1 and not each_a_row and (unlike or (within_file and not found)):
        return keys | {"parts": PATH, "id": within_file or []}
    return keys | {"id": found or (PATH if each_a_row and len(files) > 1 else [])}


def _joined(ids: Ids, kinds: list[list[str]]) -> list[str]:
    def is_secondary(files: list[str]) -> tuple[bool, int, int]:
        answers = any(re.search("answer|label|gold|target|truth|solution|cevap", name.lower()) for name in files)
        return answers, min(name.count("/") for name in files), -len(ids.fields[files[0]])

    main, *others = sorted(kinds, key=is_secondary)
    for name in ids.values:
        if len(ids.of(name, main)) == sum(ids.rows[file] for file in main):
            return [file for files in others if ids.extends(name, files, main) for file in files]
    return []
