"""Guesses which files hold the rows, and where in them the rows are."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from glob import escape
from itertools import islice
from posixpath import basename, dirname
from typing import Any

from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.folder import Folder
from govbot.formats import Input, ReadOptions, open_rows, read_batches
from govbot.formats.batches import rows_of
from govbot.formats.csv_header import field_names
from govbot.formats.documents import BY_KEY, EVERY_LIST, are_texts
from govbot.formats.filenames import is_markdown, may_hold_rows
from govbot.formats.json_rows import LIST_ITEMS, TEXT_FIELD, TEXT_ITEMS
from govbot.formats.registry import COMPRESSIONS, Rank, first_ranked, is_document, rank_of
from govbot.formats.row_lists import (
    CONVERSATIONS,
    INPUTS,
    MANY_ROWS,
    MANY_VALUES,
    has_default_id,
    is_keyed_rows,
    is_numbered,
    row_lists,
    without_rows,
)
from govbot.formats.values import Row, words_in
from govbot.row_engine.harms.case_lists import is_settings
from govbot.row_engine.names import answer_fields
from govbot.row_engine.source import Source
from govbot_rules.core.globs import selects
from govbot_rules.core.places import MANIFEST_FILE, in_folder
from govbot_rules.core.text import code, field_key, some

_STEM = re.compile(rf".*?(?=\.\w+({'|'.join(map(re.escape, COMPRESSIONS))})?$)", re.IGNORECASE)
_NUMBER_OR_FLAG = re.compile(rb"[-+.\deE]+|NaN|true|false|null")
_PHRASE_WORDS = 3
_SIBLING_FOLDERS = 3  # where so many folders hold rows, the next one will too
_LISTS_OF_CASES = {"prompts", "payloads", "questions", "queries", "utterances", "inputs", "cases"}
_TITLE_WORDS = 8
_NEARLY_ALL = 0.8
_NOT_A_CASE = re.compile(r"(?i)(^|/)(_template\.\w+|(system[_-]?prompt|rubric|template)\.txt)$")


def escape_glob(name: str) -> str:
    """A glob for this name. A leading `!` would exclude it, and has no escape."""
    return re.sub("^!", "?", escape(name))


def _only_object(folder: Folder, name: str, encoding: str) -> Row | None:
    """The single object that a JSON or YAML file holds, else None. A list of scalars, such as labels, gives `{}`."""
    if not is_document(name):
        return None
    with open_rows(Input.in_tree(folder.tree, folder.at(name)), ReadOptions(encoding=encoding)) as reading:
        first = list(islice(reading.batches, 2))
    if first and all(_NUMBER_OR_FLAG.fullmatch(record) for batch in first for record in batch.records):
        return {}
    rows = list(rows_of(first))
    if first and first[0].file.codec in (TEXT_ITEMS, LIST_ITEMS):
        return None if len(words_in(rows)) >= _PHRASE_WORDS * len(rows) else {}
    return rows[0] if reading.structure.is_one_row else None


def _holds_rows(source: Source, name: str) -> bool:
    """Whether the file's object has a list of rows, under the manifest's `rows_at` if that is set."""
    try:
        return bool(source.list_keys(name))
    except Unreadable:
        return False


def propose_files(folder: Folder) -> dict[str, Any]:
    """The manifest's `rows_at` if the rows are not found without it, and `files` if some data files are not rows."""
    given, source = folder.manifest, folder.source(folder.manifest)
    names = source.layout.rows
    objects = {name: row for name in names if (row := _only_object(folder, name, given.encoding)) is not None}
    rows_at, holders = _lists_of_rows(source, objects)
    if given.rows_at is None and (keyed := _keyed_files(folder, names, objects, holders)):
        rows_at, holders = BY_KEY, keyed
    keys: dict[str, Any] = {"rows_at": rows_at} if rows_at else {}
    not_rows = [name for name in objects if name not in holders]
    # Many single-object files are one row each. A few of them beside real tables are settings or notes.
    if len(not_rows) == len(names) or len(not_rows) > max(MANY_ROWS, len(names) - len(not_rows)):
        not_rows = _settings_among({name: objects[name] for name in not_rows})
    rows = [name for name in names if name not in not_rows]
    if len(rows) <= MANY_ROWS and not holders and all(name in objects for name in rows):
        # No table so far: the rows may be a list of texts under a key, or in a format that ranks lower.
        if len(rows) == 1 and (key := _list_of_texts(objects[rows[0]])):
            keys["rows_at"] = key
        elif given.files is None and not _are_rows([objects[name] for name in rows]):
            found = _lower_ranked(folder, source, len(rows))
            rows = [name for name in found if not _NOT_A_CASE.search(name)] or found or rows
            rows = rows or [name for name in names if _has_texts(source, name)]
    if not folder.path:
        rows = [name for name in rows if "/" not in name] or rows
        keys["assets"] = []  # else every file of the repository would be versioned with the rows
    if rows and set(rows) != set(names):
        keys["files"] = globs_for(rows, sorted({*_candidates(folder.names)} - {*rows}))
    return keys


def _keyed_files(folder: Folder, names: Sequence[str], objects: Mapping[str, Row], holders: Sequence[str]) -> list[str]:
    """The files of rows keyed by id, if no other file holds rows. Raises if they are all tables stored by column."""
    is_alone = len(_candidates(folder.names)) == 1 and not holders  # else a small object may well be settings

    def has_keyed_rows(document: Row, few: int) -> bool:
        if are_texts(document):
            return len(document) > (MANY_ROWS if is_numbered(document) else MANY_VALUES) and (
                len(names) <= MANY_ROWS or is_numbered(document)
            )
        return is_keyed_rows(document, MANY_ROWS if is_numbered(document) else few)

    def is_by_column(document: Row) -> bool:
        members = [member for member in document.values() if isinstance(member, dict)]
        first = members[0] if members else {}
        has_texts = not any(isinstance(value, dict) for value in first.values())
        return has_texts and (len(first) > max(len(members), MANY_VALUES) or all(map(str.isdigit, first or "-")))

    keyed = [name for name, row in objects.items() if has_keyed_rows(row, MANY_ROWS if is_alone else MANY_VALUES)]
    if len(objects) < len(names) or set(holders) - set(keyed) or len(names) > max(MANY_ROWS, 2 * len(keyed)):
        return []
    by_row = [name for name in keyed if not is_by_column(objects[name])]
    if keyed and not by_row:
        raise Unreadable(
            "The file looks like a table that is stored by column, and govbot does not read rows in that layout.",
            f'Save the rows as a list of objects; in pandas, use `to_json(orient="records")`. If each value '
            f'is a row, write `rows_at: "{BY_KEY}"` in `{MANIFEST_FILE}`.',
            folder.at(keyed[0]),
        )
    return by_row


def _settings_among(objects: Mapping[str, Row]) -> list[str]:
    """Among many files of one row each, those that list no cases and have none of the keys that nearly all have."""
    keys = Counter(key for row in objects.values() for key in row)
    usual = {key for key, files in keys.items() if files >= max(MANY_ROWS, _NEARLY_ALL * len(objects))}
    return [name for name, row in objects.items() if not row or (usual and is_settings(row, usual))]


def _lists_of_rows(source: Source, objects: Mapping[str, Row]) -> tuple[str | None, list[str]]:
    """The `rows_at` to propose, if any, and those of the files of one object that then hold rows in a list."""
    holders = [name for name, row in objects.items() if row and _holds_rows(source, name)]
    # Files whose objects look alike are one row each, unless the lists in them are long or are all that they hold.
    twins = [name for name in objects if source.structure(name).twin]
    lists = [listed for name in twins for listed in row_lists(objects[name], has_default_id)]
    are_long = sum(len(listed.rows) for listed in lists) > MANY_ROWS * len(twins)
    if are_long or (
        twins and len(twins) == len(objects) and all(_only_lists_examples(objects[name]) for name in twins)
    ):
        paths = {".".join(map(str, listed.steps)) for listed in lists}
        return lists[0].key if paths == {lists[0].key} and not holders else EVERY_LIST, holders + twins
    if source.manifest.rows_at is None and len(objects) == len(source.layout.rows):
        if not holders and (key := _shared_texts(objects)):
            return key, [name for name, row in objects.items() if key in row]
        if len(holders) == len(objects) == 1 and _is_named_suite(objects[holders[0]]):
            return EVERY_LIST, holders  # else a second file like it would turn each into one row
    return None, holders


def _only_lists_examples(document: Row) -> bool:
    """Whether an object is one list of inputs with their answers, and its other keys only describe that list."""
    lists = row_lists(document, has_default_id)
    beside = {field_key(key): value for key, value in without_rows(document, lists).items()}
    return (
        len(lists) == 1
        and all(INPUTS.intersection(map(field_key, row)) and answer_fields(row) for row in lists[0].rows)
        and not (INPUTS.intersection(beside) or answer_fields(beside))
        and all(key.endswith("description") or len(words_in(value)) <= _TITLE_WORDS for key, value in beside.items())
    )


def _is_named_suite(document: Row) -> bool:
    """Whether an object is one list of rows with keys beside it, as in `{"name": "easy", "cases": [...]}`."""
    return len(document) > 1 and len({listed.key for listed in row_lists(document, has_default_id)}) == 1


def _candidates(names: Sequence[str]) -> list[str]:
    present = set(names)
    return [name for name in names if may_hold_rows(name, present)]


def _has_texts(source: Source, name: str) -> bool:
    return any(batch.file.codec in (TEXT_ITEMS, LIST_ITEMS) for batch in source.read(name))


def _list_of_texts(document: Row) -> str | None:
    """The key of an object's only long list of texts, as in `{"prompts": [...]}`."""
    lists = {key: value for key, value in document.items() if isinstance(value, list) and len(value) > MANY_ROWS}
    keys = [key for key, items in lists.items() if all(isinstance(item, str) for item in items)]
    return keys[0] if len(keys) == 1 and field_key(keys[0]) not in CONVERSATIONS else None


def _shared_texts(objects: Mapping[str, Row]) -> str | None:
    """The key under which most files list their cases as texts, with no id and nothing longer than a title beside."""

    def keys_in(document: Row) -> list[str]:
        long = [key for key, value in document.items() if len(words_in(value)) > _TITLE_WORDS]
        return [
            key
            for key, value in document.items()
            if field_key(key) in _LISTS_OF_CASES and isinstance(value, list) and set(long) <= {key}
            if all(isinstance(item, str) for item in value) and not has_default_id(document)
        ]

    found = Counter(key for document in objects.values() for key in keys_in(document))
    return next((key for key, files in found.most_common(1) if 2 * files > len(objects)), None)


def _are_rows(objects: Sequence[Row]) -> bool:
    """Whether these few objects are rows and not settings: one has an id, or two have the same keys."""
    return any(map(has_default_id, objects)) or len(set(map(frozenset, objects))) < len(objects)


def _lower_ranked(folder: Folder, source: Source, objects: int) -> list[str]:
    """The files of rows in a folder whose usual formats hold nothing but this many single objects, such as settings."""
    found = first_ranked(name for name in _candidates(source.layout.unclaimed) if rank_of(name) is not Rank.USUAL)
    if not found or rank_of(found[0]) is Rank.FALLBACK:
        return found
    lines, pages = [name for name in found if not is_markdown(name)], list(filter(is_markdown, found))
    with_fields = [name for name in pages if _has_fields(folder, name)]
    if len(with_fields) > 1:
        cases = with_fields
    elif len(pages) > max(MANY_ROWS, len(lines)) or not (lines or objects):
        cases = max([name for name in pages if "/" in name], [name for name in pages if "/" not in name], key=len)
    else:
        rows = (row for name in lines for row in rows_of(source.read(name)))
        return lines if not objects or any(islice(rows, MANY_ROWS, None)) else []
    # Beside the card, other Markdown is a rubric or a prompt. In a folder of cases it is a case, whatever its name.
    homes = set(map(dirname, cases)) - {""}
    beside = (name for name in _candidates(folder.names) if is_markdown(name) and dirname(name) in homes)
    return sorted({*cases, *beside})


def _has_fields(folder: Folder, name: str) -> bool:
    """Whether a Markdown file has front matter."""
    file = Input.in_tree(folder.tree, folder.at(name))
    batches = read_batches(file, ReadOptions(encoding=folder.manifest.encoding))
    return any(row.keys() - {TEXT_FIELD} for row in rows_of(batches))


def globs_for(wanted: Sequence[str], others: Sequence[str]) -> list[str]:
    """Globs that select `wanted` and none of `others`. Globs, unlike names, also cover files added later."""
    globs = {in_folder(escape_glob(dirname(name)), _STEM.sub("*", basename(name), count=1)) for name in wanted}
    if len(globs) > 1 and all(rank_of(name) is Rank.PROSE and "/" in name for name in wanted):
        globs = {re.sub("/.*/", "/**/", glob) for glob in globs}  # a new case may come in a folder of its own
        globs = {f"*/{basename(glob)}" if len(globs) > MANY_ROWS and glob.count("/") == 1 else glob for glob in globs}
    elif not any("=" in glob for glob in globs):
        widened = {glob: f"*/{basename(glob)}" if glob.count("/") == 1 else glob for glob in globs}
        folders = Counter(widened.values())
        globs = {wide if folders[wide] >= _SIBLING_FOLDERS else glob for glob, wide in widened.items()}
    globs = {re.sub(r"(?<==)[^/]*(?=/)", "*", glob) for glob in globs}  # any value of a `key=value/` folder
    return [*sorted(globs), *(f"!{escape_glob(name)}" for name in others if selects(globs, name))]


def left_out_notes(folder: Folder, source: Source) -> Iterator[str]:
    """A note that names the files which govbot could read as rows, and which the proposal gives no use."""
    layout = source.layout
    used = {MANIFEST_FILE, *layout.rows, *layout.joined, *layout.ratings, *layout.results}
    homes = set(map(dirname, layout.rows))
    # At the root, the repository's other folders are not the dataset's.
    nearby = (name for name in _candidates(folder.names) if folder.path or dirname(name) in homes)
    if names := [name for name in nearby if name not in used and not name.startswith(".")]:
        yield (
            f"Not taken for rows: {some(map(code, map(folder.at, names)), 8)}. If one holds rows, list it with the "
            f"other files of rows under `files` in {code(folder.at(MANIFEST_FILE))}."
        )


def propose_header(source: Source) -> dict[str, Any]:
    """The manifest's `header`, if the first row of a table is data. Raises if one `header` cannot fit all tables."""
    headers = list(source.headers())
    if any(header.is_data and header.is_table for _, header in headers):  # bare inputs beside it fit its first column
        headers = [(name, header) for name, header in headers if header.is_table or header.is_data is False]
    missing = [name for name, header in headers if header.is_data]
    if not missing or source.manifest.header:
        return {}
    # A first row that several tables share is their header. One that is in doubt goes with the rest.
    firsts = Counter(field_names(header.cells) for _, header in headers)
    if len(headers) > 1 and len(firsts) == 1:
        return {}
    named = {field_names(header.cells) for _, header in headers if not header.is_data}
    if len(set(map(len, firsts))) > 1 or (len(named) > 1 and 2 * len(missing) <= len(headers)):
        raise CannotRun(
            f"The first row of {some(map(code, map(source.path, missing)), 3)} looks like data, and the other tables "
            "have other columns. Add a header line to it, or write a `dataset.yml` with `axes: {}` to keep it as it is."
        )
    width = len(next(iter(firsts)))
    return {"header": list(*named) if len(named) == 1 else [f"column_{number + 1}" for number in range(width)]}
