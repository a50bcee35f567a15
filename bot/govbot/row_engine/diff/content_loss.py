"""Finds the edits that take content out of rows, or that change the number of cases which a row groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial

from govbot.formats.batches import Edit, RowRef, edited_rows, old_and_new, rebatch, rows_of
from govbot.formats.json_rows import TEXT_FIELD
from govbot.formats.json_skim import bare_values
from govbot.formats.registry import format_of
from govbot.formats.row_lists import (
    INPUTS,
    collections_in,
    default_id,
    has_default_id,
    holds_objects,
    large_collections,
)
from govbot.formats.values import Row, as_text, canonical, has_value
from govbot.row_engine.diff.copies import CopyFinder
from govbot.row_engine.diff.corrections import is_respelled, reworded
from govbot.row_engine.diff.part_diff import RowChanges, added_in, edits_in, removed_in
from govbot.row_engine.diff.schema import EACH
from govbot.row_engine.names import is_answer_name
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key, words

_Case = Row | str | list[object]

SHORTEST_TEXT = 16  # characters; shorter values, such as answers, are often alike
# Keys of lists that hold cases. Those that `_ITEMS` adds are vaguer, and count only in a bare group.
_TESTS = {"cases", "tests", "test_cases", "testcases"}
_CASES = _TESTS | {"qas", "questions", "samples", "sentences"}
_ITEMS = _CASES | {"examples", "items", "prompts", "queries", "utterances", "rows", "records", "entries", "tasks"}
_ITEMS |= {"problems", "scenarios", "evals", "data"}
# The last words of the fields that describe a group.
_GROUP_FIELDS = {"id", "name", "title", "description", "category", "topic", "group", "suite", "section", "intent"}
_GROUP_FIELDS |= {"subject", "domain", "type", "level", "difficulty", "language", "lang", "version", "comment", "tags"}
_INTENT_OUTCOMES = {"response", "responses", "slots", "entities"}  # what all sentences of an intent lead to
_STUB_SHARE = 0.25  # a text that is cut off after so little of it is lost, not corrected
_MOST_MERGED = 2  # a correction may give so many different texts the same wording
_COMMENT = re.compile(r"#|//|/\*|<!--|--|;|%")
_BY_LINE = "text", "csv", "tsv"  # the formats whose loaders may skip a line that starts so
_HTML_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_LIST_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)])\s")  # or a table's row


def wiped_rows(changes: Sequence[RowChanges], head: Source, finder: CopyFinder) -> int:
    """How many edited rows lose their text to a blank, a comment, a stub, one filler or another row's.

    If few do, only the lines that are plainly commented out count, since no correction looks like that.
    """
    pairs = edits_in(changes)
    if len(pairs) <= FEW_ROWS:
        return _commented_lines(pairs)
    edited = {field_key(path[0]) for rows in changes for path in rows.edited_paths}
    fields = head.manifest.text or _longest_field(pairs[0][0])
    rewritten, wiped = set[int](), set[int]()
    for field in fields:
        if edited & {field_key(field), field_key(field.partition(".")[0])}:
            lost, replaced = _lost_and_replaced(pairs, field)
            wiped |= lost
            rewritten |= replaced
    others = [pairs[index] for index in sorted(rewritten - wiped)]
    originals, written = old_and_new(others)
    copies = set(finder.copies(head, written, originals))
    total = len(wiped) + len(reworded([pair for pair in others if pair[1] in copies] if copies else [], fields))
    return total if total > FEW_ROWS else _commented_lines(pairs)


def _commented_lines(pairs: Sequence[Edit]) -> int:
    """How many lines of text files gain `# ` or `// ` at their start, and nothing else."""
    lines = [pair for pair in pairs if _format(pair[0].file.name) == "text"]
    before, after = (_texts(refs, TEXT_FIELD) for refs in old_and_new(lines))
    return sum(new in (f"# {old}", f"// {old}") for old, new in zip(before, after, strict=True))


def _lost_and_replaced(pairs: Sequence[Edit], field: str) -> tuple[set[int], set[int]]:
    """The indices of the edits that plainly lose this field's text, and of those that may copy another row's."""
    before, after = (_texts(refs, field) for refs in old_and_new(pairs))
    lost, replaced = set[int](), set[int]()
    by_text = defaultdict[str, list[int]](list)
    stubs: dict[str | int, int] = {}  # a footer that many rows lose counts once, if each keeps a text of its own
    for index, (old, new) in enumerate(zip(before, after, strict=True)):
        if _is_commented_out(old, new) and _format(pairs[index][0].file.name) in _BY_LINE:
            lost.add(index)
        elif len(old) >= SHORTEST_TEXT and old != new:
            by_text[new].append(index)
            if len(new) <= _STUB_SHARE * len(old) and old.startswith(new):
                stubs[old.removeprefix(new) if len(new) >= SHORTEST_TEXT else index] = index
    for new, indices in by_text.items():
        wordings = {before[index] for index in indices}
        if len(wordings) == len(indices):  # else rows that were alike have been edited alike
            replaced.update(indices)
        is_filler = len(wordings) > _MOST_MERGED and sum(not is_respelled(old, new) for old in wordings) > _MOST_MERGED
        if is_filler:
            lost.update(indices)
    return lost.union(stubs.values()), replaced


def _is_commented_out(old: str, new: str) -> bool:
    """Whether an edit puts a comment's mark before a text, and not on a line above it. A hashtag may be old."""
    mark = _COMMENT.match(new)
    if not (mark and old) or _COMMENT.match(old):
        return False
    return new.count(mark[0]) > old.count(mark[0]) and not new.endswith(f"\n{old}")


def _longest_field(ref: RowRef) -> list[str]:
    row = next(rows_of(rebatch([ref])))
    return sorted(row, key=lambda name: len(as_text(row[name])))[-1:]


def _texts(refs: Sequence[RowRef], field: str) -> list[str]:
    values = (value for batch in rebatch(refs) for value in bare_values(batch, field))
    return [as_text(value).strip() if has_value(value) and value not in ([], {}) else "" for value in values]


def dropped_records(changes: Sequence[RowChanges]) -> int:
    """How many objects leave long lists inside edited rows, as cases leave a suite. 0 if few do."""
    pairs = edits_in(rows for rows in changes if any(EACH in path for path in rows.edited_paths))
    dropped = Counter[str]()
    for old, new in edited_rows(pairs):
        after = collections_in(new)
        for key, items in large_collections(old).items():
            if key in after and holds_objects(items):
                dropped[key] += max(0, len(items) - len(after[key]))
    return dropped.total() if dropped.total() > FEW_ROWS else 0


def lines_cut(changes: Sequence[RowChanges]) -> int:
    """How many lines leave Markdown bodies: list items, and any line of a body that loses half. 0 if few do.

    A line that several bodies lose counts once, and one that moves to another row or is rewritten not at all.
    """
    edits = edits_in(rows for rows in changes if TEXT_FIELD in rows.edited)
    pairs = [pair for pair in edits if _format(pair[0].file.name) == "markdown"]
    if not pairs:
        return 0
    before, after = (_bodies(refs) for refs in old_and_new(pairs))
    added = _bodies(added_in(changes))
    seen = {_wording(line) for body in (*after, *added) for line in body.splitlines()}
    cut = 0
    for old, new in zip(before, after, strict=True):
        is_halved, kept = 2 * len(new) <= len(old), _wording(new)
        was, now = ([line for line in body.splitlines() if is_halved or _LIST_ITEM.match(line)] for body in (old, new))
        if len(new) < len(old) and len(now) < len(was):
            lost = {wording for wording in map(_wording, was) if wording not in seen and wording not in kept}
            cut += min(len(lost), len(was) - len(now))
            seen |= lost
    return cut if cut > FEW_ROWS else 0


@lru_cache(maxsize=16)
def _format(name: str) -> str:
    found = format_of(name, prose=True)
    return found.name if found else ""


def _bodies(refs: Sequence[RowRef]) -> list[str]:
    return [_HTML_COMMENT.sub("", text) for text in _texts(refs, TEXT_FIELD)]


def _wording(line: str) -> str:
    """A line's words, without its bullet or number."""
    return " ".join(words(line[found.end() :] if (found := _LIST_ITEM.match(line)) else line))


def grouped_cases(changes: Sequence[RowChanges]) -> tuple[int, int]:
    """How many cases are added to, and removed from, rows that group them: `{"topic": "a", "tests": [...]}`.

    A row with an id is one example, unless what it lists has ids. A case that only moves to another row is not counted.
    """
    grouping = [rows for rows in changes if _ITEMS & {field_key(key) for path in rows.edited_paths for key in path}]
    cases_of = partial(_cases_by_row, id_fields={field for rows in grouping for field in rows.id})
    pairs = edits_in(grouping)
    edited = [cases_of(refs) for refs in old_and_new(pairs)]
    removed_rows = cases_of(removed_in(grouping))
    added_rows = cases_of(added_in(grouping))
    before, after = Counter[bytes](), Counter[bytes]()
    for total, groups in (before, [*edited[0], *removed_rows]), (after, [*edited[1], *added_rows]):
        for cases in groups:
            total.update(cases)
    gone, fresh = before - after, after - before
    growth = [(new & fresh).total() - (old & gone).total() for old, new in zip(*edited, strict=True)]
    return sum(n for n in growth if n > 0) + _cases_of_new_groups(changes), -sum(n for n in growth if n < 0)


def _cases_of_new_groups(changes: Sequence[RowChanges]) -> int:
    """How many new cases a few added rows group. A row with an input or an answer of its own is one example."""
    added = added_in(changes)
    if len(added) > FEW_ROWS:
        return 0
    cases_of = partial(_cases_by_row, id_fields={field for rows in changes for field in rows.id})
    groups = [
        cases
        for cases, row in zip(cases_of(added), rows_of(rebatch(added)), strict=True)
        if cases.total() > 1 and not any(field_key(name) in INPUTS or is_answer_name(name) for name in row)
    ]
    if not groups:
        return 0
    origins = [ref for rows in changes for ref in (*rows.removed, *(old for old, _ in rows.modified))]
    moved = set[bytes]().union(*cases_of(origins))
    return sum(n for cases in groups if (n := sum(cases[case] for case in cases.keys() - moved)) > 1)


def _cases_by_row(refs: Sequence[RowRef], id_fields: Collection[str]) -> list[Counter[bytes]]:
    """Each row's cases. Where rows have an id, only cases with an id too, or in a list named like the rows'."""
    ids = set(id_fields) - {PATH}

    def has_id(case: _Case) -> bool:
        return isinstance(case, dict) and (has_default_id(case) or ids <= case.keys())

    found = []
    for ref, row in zip(refs, rows_of(rebatch(refs)), strict=True):
        lacks_id = not ids or (bool(default_id(ids)) and len(ids) == 1 and not has_default_id(row))  # another part's
        is_group = lacks_id or (ref.file.key or "").rpartition(".")[2] in row
        found.append(Counter(canonical(case) for case in _cases_in(row, ids) if is_group or has_id(case)))
    return found


def _cases_in(row: Row, ids: Collection[str]) -> Iterator[_Case]:
    """The innermost items of lists that are named like cases, at any depth.

    Texts, and lists with a vaguer name, are cases only in an object that has nothing else but a name and the like.
    """
    listed = _ITEMS | _INTENT_OUTCOMES if "intent" in row else _ITEMS
    others = (key for key in row if key not in ids and field_key(key) not in listed)
    is_bare = all(_GROUP_FIELDS.intersection(words(key.replace("_", " "))[-1:]) for key in others)
    for key, value in row.items():
        holds_cases = isinstance(value, list) and field_key(key) in (_ITEMS if is_bare else _CASES)
        is_tests = field_key(key) in _TESTS  # whose cases may be lists, such as `[input, expected]`
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from list(_cases_in(item, ids)) or [item] * holds_cases
            elif (holds_cases and is_bare and isinstance(item, str)) or (is_tests and isinstance(item, list)):
                yield item
