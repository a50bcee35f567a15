"""Follows the cases that a row groups, as in `{"topic": "a", "tests": [...]}`: those that come, go and move."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from govbot.formats.batches import Edit, RowRef, edited_rows, rebatch, rows_of
from govbot.formats.documents import KEY_FIELD
from govbot.formats.row_lists import INPUTS, default_id, has_default_id
from govbot.formats.values import Row, as_text, canonical
from govbot.row_engine.diff.cancel import Leftovers
from govbot.row_engine.diff.part_diff import RowChanges, added_in, removed_in
from govbot.row_engine.diff.schema import FieldPath
from govbot.row_engine.harms.case_lists import CASES, Case, cases_in, most_groups, places_of_cases
from govbot.row_engine.names import SPLIT_NAME, is_answer_name, is_retirement
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key, is_private
from govbot_rules.facts.dataset import RowMove

_ANSWERS_FOLDER = re.compile(r"(^|/)((possible|reference|expected)_)?answers?/")  # its lists are one example's answers
_SAMPLE = 500  # edited rows; if so many, spread evenly, group no cases, then the others are not searched


class CaseChanges(NamedTuple):
    added: int
    removed: int
    moves: list[RowMove]


class _Group(NamedTuple):
    """A row's cases, with what tells their use and their label."""

    cases: Counter[bytes]
    file: str
    intent: str
    most_rows: float  # in a part with more, the row may well be one example

    def counted(self, cases: int, rows: int) -> int:
        """The cases that come or go in a part of so many rows, or 0 if they may be a correction to one example."""
        return cases if rows <= self.most_rows or abs(cases) > FEW_ROWS else 0


def grouped_cases(
    changes: Sequence[RowChanges], leftovers: Leftovers, base: Source, head: Source, sizes: Mapping[str, int]
) -> CaseChanges:
    """The changes to the cases of rows that group some. One that moves to another row is neither added nor removed.

    `sizes` has the number of rows in each part of the base.
    """
    id_fields = {field for rows in changes for field in rows.id}
    by_part = {rows.part: _edited_groups(rows, leftovers, base, head) for rows in changes}
    edits = [edit for found in by_part.values() for edit in found]
    added, removed = (
        _groups(refs, source, id_fields) if edits else []
        for refs, source in ((added_in(changes), head), (removed_in(changes), base))
    )
    before, after = Counter[bytes](), Counter[bytes]()
    for group in (*(old for old, _ in edits), *removed):
        before.update(group.cases)
    for group in (*(new for _, new in edits), *added):
        after.update(group.cases)
    gone, fresh = before - after, after - before
    growth = [
        old.counted((new.cases & fresh).total() - (old.cases & gone).total(), sizes[part])
        for part, found in by_part.items()
        for old, new in found
    ]
    return CaseChanges(
        sum(n for n in growth if n > 0) + _cases_of_new_groups(changes, base, head, sizes),
        -sum(n for n in growth if n < 0),
        _moves(edits, added),
    )


def _edited_groups(rows: RowChanges, leftovers: Leftovers, base: Source, head: Source) -> list[tuple[_Group, _Group]]:
    """Both versions of a part's edited rows that group cases. A key that comes or goes may be a case, or hold some."""

    def groups(pairs: Sequence[Edit]) -> Iterator[tuple[_Group, _Group]]:
        for refs, versions in zip(pairs, edited_rows(pairs), strict=True):
            old, new = _versions_of_group(list(zip(refs, versions, (base, head), strict=True)), rows.id)
            if old.cases or new.cases:
                yield old, new

    pairs = rows.modified
    if rows.ignored:
        pairs = [(leftovers.base[rows.part][i], leftovers.head[rows.part][j]) for i, j in rows.paired]
    is_named = any(field_key(key) in CASES for path in rows.edited_paths for key in path)
    if len(pairs) > _SAMPLE and not is_named and not any(groups(pairs[:: len(pairs) // _SAMPLE + 1])):
        files = {name for name in {old.file.name for old, _ in pairs} if base.structure(name).is_one_row}
        pairs = [pair for pair in pairs if pair[0].file.name in files]
    return list(groups(pairs))


def _moves(edits: Sequence[tuple[_Group, _Group]], added: Sequence[_Group]) -> list[RowMove]:
    """The cases that leave a row for a file that is out of use, or for another intent that the base had too."""
    left = {case: old for old, new in edits for case in old.cases - new.cases}
    intents = {old.intent for old, new in edits if old.intent == new.intent} - {""}
    arrivals = [*(new._replace(cases=new.cases - old.cases) for old, new in edits), *added] if left else []
    retired, relabelled = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for group in arrivals:
        for origin in filter(None, map(left.get, group.cases)):
            if is_retirement(origin.file, group.file):
                retired[origin.file, group.file] += 1
            elif origin.intent != group.intent and {origin.intent, group.intent} <= intents:
                relabelled[_shown(origin.intent), _shown(group.intent)] += 1
    return [
        *(RowMove("retired", *files, n) for files, n in sorted(retired.items())),
        *(RowMove("relabelled", *names, n) for names, n in sorted(relabelled.items())),
    ]


def _shown(intent: str) -> str:
    return f"intent={intent if SPLIT_NAME.fullmatch(intent) and not is_private(intent) else '…'}"


def _cases_of_new_groups(changes: Sequence[RowChanges], base: Source, head: Source, sizes: Mapping[str, int]) -> int:
    """How many new cases a few added rows group. A row with an input or an answer of its own is one example."""
    added = added_in(changes)
    if len(added) > FEW_ROWS:
        return 0
    groups_of = partial(_groups, id_fields={field for rows in changes for field in rows.id})
    listed = [
        group.cases
        for rows in changes
        for group, row in zip(groups_of(rows.added, head), rows_of(rebatch(rows.added)), strict=True)
        if group.cases.total() > 1 and sizes[rows.part] <= group.most_rows
        if not any(field_key(name) in INPUTS or is_answer_name(name) for name in row)
    ]
    if not listed:
        return 0
    origins = [ref for rows in changes for ref in (*rows.removed, *(old for old, _ in rows.modified))]
    moved = {case for group in groups_of(origins, base) for case in group.cases}
    return sum(n for cases in listed if (n := sum(cases[case] for case in cases.keys() - moved)) > 1)


def _groups(refs: Sequence[RowRef], source: Source, id_fields: Collection[str]) -> list[_Group]:
    rows = zip(refs, rows_of(rebatch(refs)), strict=True)
    return [group for ref, row in rows for group in _versions_of_group([(ref, row, source)], id_fields)]


def _versions_of_group(versions: Sequence[tuple[RowRef, Row, Source]], id_fields: Collection[str]) -> list[_Group]:
    """The cases in each version of a row. What holds cases in one holds them in all, however few are left.

    A row with an id is one example, unless it is mostly many cases, they have ids too, or their list is named like
    that of the rows.
    """
    ids = set(id_fields) - {PATH}

    def places(few: int) -> set[FieldPath]:
        return set[FieldPath]().union(
            *(
                places_of_cases(row, is_file=source.structure(ref.file.name).is_one_row, few=few)
                for ref, row, source in versions
                if not _ANSWERS_FOLDER.search(ref.file.name)
            )
        )

    def has_id(case: Case) -> bool:
        return isinstance(case, dict) and (has_default_id(case) or ids <= case.keys())

    of_any = places(0)
    of_many = places(0 if ids == {KEY_FIELD} else FEW_ROWS) if ids and of_any else set()
    groups = []
    for ref, row, _ in versions:
        lacks_id = not ids or (bool(default_id(ids)) and len(ids) == 1 and not has_default_id(row))  # another part's
        cases = list(cases_in(row, of_any, named=True))
        if not (of_many or lacks_id or (ref.file.key or "").rpartition(".")[2] in row or ids == {"intent"}):
            cases = list(filter(has_id, cases))
        intent, most_rows = as_text(row.get("intent", "")), most_groups(row, of_any, cases)
        groups.append(_Group(Counter(map(canonical, cases)), ref.file.name, intent, most_rows))
    return groups
