"""Follows the cases that a row groups, as in `{"topic": "a", "tests": [...]}`: those that come, go and move."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from govbot.formats.batches import RowRef, old_and_new, rebatch, rows_of
from govbot.formats.row_lists import CONVERSATIONS, INPUTS, default_id, has_default_id
from govbot.formats.values import Row, as_text, canonical
from govbot.row_engine.diff.part_diff import RowChanges, added_in, edits_in, removed_in
from govbot.row_engine.names import SPLIT_NAME, is_answer_name, is_retirement
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key, is_private, words
from govbot_rules.facts.dataset import RowMove

_Case = Row | str | list[object]

# Keys of lists that hold cases. Those that `_ITEMS` adds are vaguer, and count only in a bare group.
_TESTS = {"cases", "tests", "test_cases", "testcases"}
CASES = _TESTS | {"qas", "questions", "samples", "sentences"}
_ITEMS = CASES | {"examples", "items", "prompts", "queries", "utterances", "rows", "records", "entries", "tasks"}
_ITEMS |= {"problems", "scenarios", "evals", "data"}
_CHATS = {"conversations", "dialogues", "dialogs", "chats"}  # whole chats, or the turns of one
# The last words of the fields that describe a group.
_GROUP_FIELDS = {"id", "name", "title", "description", "category", "topic", "group", "suite", "section", "intent"}
_GROUP_FIELDS |= {"subject", "domain", "type", "level", "difficulty", "language", "lang", "version", "comment", "tags"}
_GROUP_FIELDS |= {"categories", "topics"}
_INTENT_FIELDS = {"response", "responses", "slots", "entities", "metadata"}  # true of all sentences of an intent


class CaseChanges(NamedTuple):
    added: int
    removed: int
    moves: list[RowMove]


class _Group(NamedTuple):
    """A row's cases, with what tells their use and their label."""

    cases: Counter[bytes]
    file: str
    intent: str


def grouped_cases(changes: Sequence[RowChanges], base: Source, head: Source) -> CaseChanges:
    """The changes to the cases of rows that group some. A case that moves to another row is neither added nor removed.

    A row with an id is one example, unless what it lists has ids.
    """
    listing = _ITEMS | _CHATS
    grouping = [rows for rows in changes if listing & {field_key(key) for path in rows.edited_paths for key in path}]
    groups_of = partial(_groups, id_fields={field for rows in grouping for field in rows.id})
    old_refs, new_refs = old_and_new(edits_in(grouping))
    edits = list(zip(groups_of(old_refs, base), groups_of(new_refs, head), strict=True))
    added = groups_of(added_in(grouping), head)
    before, after = Counter[bytes](), Counter[bytes]()
    for group in (*(old for old, _ in edits), *groups_of(removed_in(grouping), base)):
        before.update(group.cases)
    for group in (*(new for _, new in edits), *added):
        after.update(group.cases)
    gone, fresh = before - after, after - before
    growth = [(new.cases & fresh).total() - (old.cases & gone).total() for old, new in edits]
    return CaseChanges(
        sum(n for n in growth if n > 0) + _cases_of_new_groups(changes, base, head),
        -sum(n for n in growth if n < 0),
        _moves(edits, added),
    )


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


def _cases_of_new_groups(changes: Sequence[RowChanges], base: Source, head: Source) -> int:
    """How many new cases a few added rows group. A row with an input or an answer of its own is one example."""
    added = added_in(changes)
    if len(added) > FEW_ROWS:
        return 0
    groups_of = partial(_groups, id_fields={field for rows in changes for field in rows.id})
    listed = [
        group.cases
        for group, row in zip(groups_of(added, head), rows_of(rebatch(added)), strict=True)
        if group.cases.total() > 1 and not any(field_key(name) in INPUTS or is_answer_name(name) for name in row)
    ]
    if not listed:
        return 0
    origins = [ref for rows in changes for ref in (*rows.removed, *(old for old, _ in rows.modified))]
    moved = {case for group in groups_of(origins, base) for case in group.cases}
    return sum(n for cases in listed if (n := sum(cases[case] for case in cases.keys() - moved)) > 1)


def _groups(refs: Sequence[RowRef], source: Source, id_fields: Collection[str]) -> list[_Group]:
    """Each row's cases. Where rows have an id, only cases with an id too, or in a list named like the rows'."""
    ids = set(id_fields) - {PATH}

    def has_id(case: _Case) -> bool:
        return isinstance(case, dict) and (has_default_id(case) or ids <= case.keys())

    found = []
    for ref, row in zip(refs, rows_of(rebatch(refs)), strict=True):
        lacks_id = not ids or (bool(default_id(ids)) and len(ids) == 1 and not has_default_id(row))  # another part's
        is_group = lacks_id or (ref.file.key or "").rpartition(".")[2] in row or ids == {"intent"}
        listed = _cases_in(row, ids, is_file=source.structure(ref.file.name).is_one_row)
        cases = Counter(canonical(case) for case in listed if is_group or has_id(case))
        found.append(_Group(cases, ref.file.name, as_text(row.get("intent", ""))))
    return found


def _cases_in(row: Row, ids: Collection[str], is_file: bool = False) -> Iterator[_Case]:
    """The innermost items of lists that are named like cases, at any depth.

    Texts, and lists with a vaguer name, are cases only in an object that has nothing else but a name and the like.
    Inner lists are cases there only if the object `is_file`, since in one row of many they are its turns or its table.
    """
    listed = _ITEMS | _CHATS | (_INTENT_FIELDS if "intent" in row else set())
    others = (key for key in row if key not in ids and field_key(key) not in listed)
    is_bare = all(_GROUP_FIELDS.intersection(words(key.replace("_", " "))[-1:]) for key in others)
    for key, value in row.items():
        name = field_key(key)
        if is_bare and name in _ITEMS and isinstance(value, str):
            yield from _bullets(value)
        holds_cases = isinstance(value, list) and name in (_ITEMS if is_bare else CASES)
        holds_chats = isinstance(value, list) and is_bare and name in _CHATS
        holds_lists = name in _TESTS or (is_file and is_bare and (holds_cases or holds_chats))
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from list(_cases_in(item, ids)) or [item] * (holds_cases or (holds_chats and _is_chat(item)))
            elif (holds_cases and is_bare and isinstance(item, str)) or (holds_lists and isinstance(item, list)):
                yield item


def _bullets(text: str) -> list[str]:
    """The items of a text that is nothing but a list, as Rasa writes an intent's examples. `#` switches one off."""
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    return [line[1:].strip() for line in lines] if all(line.startswith("-") for line in lines) else []


def _is_chat(item: Row) -> bool:
    """Whether an object lists turns, and so is no turn itself."""
    return any(field_key(key) in CONVERSATIONS and isinstance(value, list) for key, value in item.items())
