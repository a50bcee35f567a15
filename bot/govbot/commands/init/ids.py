"""Guesses which field is the rows' id."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from govbot.commands.init.survey import Column
from govbot.formats.json_skim import skim
from govbot.formats.row_lists import default_id
from govbot.formats.values import as_text
from govbot.row_engine.diff.labels_in_text import is_answer_name
from govbot.row_engine.source import Source
from govbot_rules.core.text import is_private

_ID_WORDS = {"id", "uid", "uuid", "guid", "qid", "idx", "index", "key", "no", "kimlik", "unnamed"}
_CODE = re.compile(r"[^\W\d_][\w.:/-]*\d[\w.:/-]*|[0-9a-f-]{16,}")
_NEARLY_ALL = 0.9


def id_candidates(columns: Iterable[Column]) -> list[str]:
    """The fields that look like ids, the likeliest first.

    Being unique is not enough: if a prompt or an answer were the id, editing it would count as deleting the row.
    """
    ranked, columns = [], list(columns)
    for column in columns:
        texts = list(map(as_text, column.sample))
        if column.kinds <= {"text", "number"} and texts and not any(map(is_private, texts)):
            if default_id([column.name]):
                ranked.append((0, column.name))
            elif _ID_WORDS.intersection(column.name_words[-1:]):
                ranked.append((1, column.name))
            elif (
                len(columns) > 1
                and len(texts) >= 10
                and all(map(_CODE.fullmatch, texts))
                and not is_answer_name(column.name)
            ):
                ranked.append((2, column.name))
    return [name for _, name in sorted(ranked, key=lambda candidate: candidate[0])][:6]


class IdCandidates:
    """By file: the number of `rows`, their `fields`, and the `values` of each candidate id."""

    def __init__(self, source: Source, candidates: Sequence[str]) -> None:
        self.rows: dict[str, int] = defaultdict(int)
        self.values: dict[str, dict[str, set[str]]] = {name: defaultdict(set) for name in candidates}
        self.fields: dict[str, set[str]] = defaultdict(set)
        for batch in map(skim, source.batches()):
            self.rows[batch.file.name] += len(batch)
            self.fields[batch.file.name].update(batch.table.fields)
            # Each of a file's several lists is a part, with ids of its own.
            scope = f"{batch.file.key}\0" if len(source.structure(batch.file.name).list_keys) > 1 else ""
            for name, by_file in self.values.items():
                by_file[batch.file.name].update(scope + row_id for row_id in batch.ids([name]) if row_id)

    def values_in(self, name: str, files: Iterable[str]) -> set[str]:
        return set().union(*(self.values[name][file] for file in files))

    def best(self, pools: Sequence[Sequence[str]]) -> str | None:
        """The first candidate that is unique within each pool of files.

        A field with a default id name may have a few repeats or blanks, which the check then reports.
        """
        rows = sum(self.rows[file] for pool in pools for file in pool)
        for name in self.values:
            distinct = sum(len(self.values_in(name, pool)) for pool in pools)
            if distinct == rows or (default_id([name]) and distinct >= _NEARLY_ALL * rows):
                return name
        return None

    def adds_fields(self, name: str, files: Sequence[str], main: Sequence[str]) -> bool:
        """Whether `files` mostly hold new fields for the rows of `main`, matched on the field `name`."""
        fields, main_fields = (set().union(*(self.fields[file] for file in pool)) - {name} for pool in (files, main))
        ids = self.values_in(name, files)
        known = len(ids & self.values_in(name, main))
        return bool(ids) and 2 * len(fields - main_fields) > len(fields) and known >= _NEARLY_ALL * len(ids)
