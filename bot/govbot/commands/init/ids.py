"""Guesses which field is the rows' id, and by it, which files are parts and which add fields to the same rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from posixpath import dirname
from typing import Any

from govbot.commands.init.layout import escape_glob, globs_for
from govbot.commands.init.survey import Column
from govbot.formats.json_skim import skim
from govbot.formats.registry import is_document
from govbot.formats.row_lists import MANY_ROWS, default_id
from govbot.formats.values import as_text
from govbot.row_engine.names import is_answer_name
from govbot.row_engine.row_ids import is_optional_id
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH
from govbot_rules.core.text import is_private

_ID_WORDS = {"id", "uid", "uuid", "guid", "qid", "idx", "index", "key", "no", "kimlik", "unnamed"}
_CODE = re.compile(r"[^\W\d_][\w.:/-]*\d[\w.:/-]*|[0-9a-f-]{16,}")
# What several rows may share, so that its id is unique only by chance unless the rows are many.
_SHARED = re.compile(
    r"user|author|annotator|rater|worker|customer|account|patient|speaker|db|database|table|doc|document|article|passage"
    r"|context|source|category|class|label|topic|group|parent|template|model|product|repo|version|batch"
)
_UNIQUE_BY_DESIGN = 100  # rows
_NEARLY_ALL = 0.9
_FEWEST_FILES = 3


def id_candidates(columns: Collection[Column]) -> list[str]:
    """The fields that look like ids, the likeliest first.

    Being unique is not enough: if a prompt or an answer were the id, editing it would count as deleting the row.
    """
    usual, by_name, by_values = [], [], []
    for column in columns:
        texts = list(map(as_text, column.sample))
        if not (column.kinds <= {"text", "number"} and texts) or any(map(is_private, texts)):
            continue
        may_repeat = column.filled < _UNIQUE_BY_DESIGN and any(map(_SHARED.fullmatch, column.name_words))
        if may_repeat or is_answer_name(column.name):
            continue
        has_codes = len(texts) >= 10 and all(map(_CODE.fullmatch, texts))
        if default_id([column.name]):
            usual.append(column.name)
        elif _ID_WORDS.intersection(column.name_words[-1:]):
            by_name.append(column.name)
        elif has_codes and len(columns) > 1:
            by_values.append(column.name)
    return [*usual, *by_name, *by_values][:6]


class IdCandidates:
    """By file: the number of `rows`, their `fields`, and the `values` of each candidate id."""

    def __init__(self, source: Source, candidates: Sequence[str]) -> None:
        self.rows: dict[str, int] = defaultdict(int)
        self.values: dict[str, dict[str, set[str]]] = {name: defaultdict(set) for name in candidates}
        self.fields: dict[str, set[str]] = defaultdict(set)
        self._blanks = Counter[tuple[str, str]]()  # by candidate and file
        self.has_lists = False  # whether any file keeps its rows in a list, where more may follow
        for batch in map(skim, source.batches()):
            self.has_lists |= bool(batch.file.key) or (
                is_document(batch.file.name) and not source.structure(batch.file.name).is_one_row
            )
            self.rows[batch.file.name] += len(batch)
            self.fields[batch.file.name].update(batch.table.fields)
            # Each of a file's several lists is a part, with ids of its own.
            scope = f"{batch.file.key}\0" if len(source.structure(batch.file.name).list_keys) > 1 else ""
            for name, by_file in self.values.items():
                filled = [scope + row_id for row_id in batch.ids([name]) if row_id]
                by_file[batch.file.name].update(filled)
                self._blanks[name, batch.file.name] += len(batch) - len(filled) if filled else 0
        self.are_objects = all(source.structure(name).is_one_row for name in self.rows)

    def values_in(self, name: str, files: Iterable[str]) -> set[str]:
        return set().union(*(self.values[name][file] for file in files))

    def best(self, pools: Sequence[Sequence[str]]) -> str | None:
        """The first candidate that is unique within each pool of files.

        A field with a default id name may have a few repeats or blanks, which the check then reports.
        """
        rows = sum(self.rows[file] for pool in pools for file in pool)
        for name in self.values:
            distinct = sum(len(self.values_in(name, pool)) for pool in pools)
            blanks = sum(self._blanks[name, file] for pool in pools for file in pool)
            is_nearly = distinct >= _NEARLY_ALL * rows and not is_optional_id(blanks, rows)
            if distinct == rows or (default_id([name]) and is_nearly):
                return name
        return None

    def adds_fields(self, name: str, files: Sequence[str], main: Sequence[str]) -> bool:
        """Whether `files` mostly hold new fields for the rows of `main`, matched on the field `name`."""
        fields, main_fields = (set().union(*(self.fields[file] for file in pool)) - {name} for pool in (files, main))
        ids = self.values_in(name, files)
        known = len(ids & self.values_in(name, main))
        return bool(ids) and 2 * len(fields - main_fields) > len(fields) and known >= _NEARLY_ALL * len(ids)


def propose_id_and_parts(ids: IdCandidates, parts: dict[str, str], *, may_join: bool = True) -> dict[str, Any]:
    """The manifest's `id`, `join` and `parts`. The argument `parts` has each file's default part."""
    files = list(ids.rows)
    by_fields = defaultdict(list)
    for name in files:
        by_fields[frozenset(ids.fields[name])].append(name)
    one_row_per_file = sum(ids.rows.values()) < 2 * len(files)
    may_join &= len(by_fields) > 1 and not one_row_per_file
    if may_join and (joined := _files_to_join(ids, list(by_fields.values()))):
        main = [name for name in files if name not in joined]
        if (keys := _id_and_parts(ids, main, parts, one_row_per_file=False))["id"]:
            apart = set(map(dirname, joined)).isdisjoint(map(dirname, main))
            return keys | {"join": globs_for(joined, main) if apart else list(map(escape_glob, joined))}
    return _id_and_parts(ids, files, parts, one_row_per_file=one_row_per_file)


def joins_other_rows(source: Source) -> bool:
    """Whether many joined records contradict their rows, as those of benchmarks that each count their ids from 1 do."""
    rows = sum(map(len, source.batches()))
    conflicts = (fault.rows for (kind, _, _), fault in source.join_faults.items() if kind == "join-conflict")
    return max(conflicts, default=0) > max(1, (1 - _NEARLY_ALL) * rows)


def _id_and_parts(
    ids: IdCandidates, files: Sequence[str], parts: dict[str, str], *, one_row_per_file: bool
) -> dict[str, Any]:
    by_part = defaultdict(list)
    for name in files:
        by_part[parts.get(name, "")].append(name)
    found, within_file = ids.best(list(by_part.values())), ids.best([[name] for name in files])
    shapes = [ids.fields[name] for name in files]
    # Where most files are one case, a file that lists several is no benchmark of its own, whatever fields it has.
    are_cases = sum(ids.rows[name] == 1 for name in files) > max(MANY_ROWS, len(files) / 2)
    fields_differ = not (parts or are_cases) and 2 * len(set.intersection(*shapes)) <= len(set.union(*shapes))
    if len(files) > 1 and not one_row_per_file and (fields_differ or (within_file and not found)):
        return {"parts": PATH, "id": within_file or []}
    path_is_unique = len(files) > 1 and not ids.has_lists and all(ids.rows[name] == 1 for name in files)
    if found and ids.are_objects and len(files) < _FEWEST_FILES:  # too few to show that the next file will have it
        return {"id": PATH}
    return {"id": found or (PATH if path_is_unique else [])}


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
