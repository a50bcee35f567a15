"""Finds the edits that take content out of rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from govbot.formats.batches import Edit, RowRef, edited_rows, old_and_new, rebatch, rows_of
from govbot.formats.json_rows import TEXT_FIELD
from govbot.formats.json_skim import bare_values
from govbot.formats.registry import format_of
from govbot.formats.row_lists import (
    collections_in,
    holds_objects,
    large_collections,
)
from govbot.formats.values import as_text, has_value
from govbot.row_engine.diff.corrections import is_respelled, reworded
from govbot.row_engine.diff.part_diff import RowChanges, added_in, edits_in
from govbot.row_engine.diff.schema import EACH
from govbot.row_engine.harms.copies import CopyFinder
from govbot.row_engine.source import Source
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key, words

SHORTEST_TEXT = 16  # characters; shorter values, such as answers, are often alike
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
    fields = text_fields(head, [pairs[0][0]])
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


def text_fields(source: Source, sample: Sequence[RowRef]) -> Sequence[str]:
    """The manifest's `text`, or else the field other than the id that is longest in the sample's first rows."""
    if source.manifest.text:
        return source.manifest.text
    lengths, ids = Counter[str](), set(map(field_key, source.id))
    for row in rows_of(rebatch(sample[:FEW_ROWS])):
        lengths.update({name: len(as_text(value)) for name, value in row.items() if field_key(name) not in ids})
    return sorted(lengths, key=lengths.__getitem__)[-1:]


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
