"""What the outputs of `diff` share: the words that an edit changed, and which edits are identical."""

import re
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile

from msgspec import UNSET

from govbot.commands.diff import CellChange, DatasetChanges, RowChange
from govbot.formats.values import canonical
from govbot_rules.core.places import Place
from govbot_rules.core.text import LONGEST_NAME, count
from govbot_rules.report import Reason

VERBS = {"modified": "edited", "removed": "removed", "added": "added"}
_MOST_TOKENS = 4000  # matching is quadratic at worst
_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)


def headline(dataset: DatasetChanges) -> str:
    """Such as "3 edited, 1 added"."""
    counts = ", ".join(f"{n:,} {VERBS[kind]}" for kind, n in dataset.counts.items() if n)
    unread = any(reason.kind == "unread-data-changed" for reason in dataset.reasons)
    return counts or ("no row that govbot can read differs" if unread else "no row differs")


def other_changes(dataset: DatasetChanges) -> list[Reason]:
    """The bump's reasons, without those that only count the rows that are listed anyway."""
    return [reason for reason in dataset.reasons if "rows-" not in reason.kind]


def name_of(row: RowChange) -> str:
    return row.id or str(Place(row.path, row.line))


def entries(dataset: DatasetChanges, kind: str, limit: int | None) -> tuple[list[list[RowChange]], str]:
    """Up to `limit` entries of one kind, each a row or rows with one edit; and a sentence on the rows left out."""
    rows: list[RowChange] = getattr(dataset, kind)
    shown = (identical_edits(rows) if kind == "modified" else [[row] for row in rows])[:limit]
    left = dataset.matching[kind] - sum(map(len, shown))
    more = f"… and {count(left, f'more {VERBS[kind]} row')}. `--limit 0` shows all, and `--id` one."
    return shown, more if left else ""


def identical_edits(rows: Sequence[RowChange]) -> list[list[RowChange]]:
    """The rows grouped by their edit, in the order of each group's first row."""
    groups: dict[Hashable, list[RowChange]] = {}
    for row in rows:
        groups.setdefault((row.relabelled, *(_edit(cell, row.relabelled) for cell in row.cells)), []).append(row)
    return list(groups.values())


def _edit(cell: CellChange, relabelled: bool) -> Hashable:
    """What an edit took out and put in. Within a text, the words around it may differ; within a label, they may not."""
    old, new = cell.old, cell.new
    if isinstance(old, str) and isinstance(new, str) and not (relabelled and len(old) <= LONGEST_NAME):
        _, before, after, _ = _trimmed(old, new)
        return cell.path, "".join(before), "".join(after)
    return cell.path, *(None if value is UNSET else canonical(value) for value in (old, new))


def word_runs(old: str, new: str) -> list[tuple[str, str]]:
    """The two texts cut into pairs of old and new text, which are alternately equal and different."""
    head, before, after, tail = _trimmed(old, new)
    middle = [("".join(before), "".join(after))]
    if max(len(before), len(after)) <= _MOST_TOKENS:
        steps = SequenceMatcher(str.isspace, before, after).get_opcodes()
        middle = [("".join(before[i:j]), "".join(after[k:m])) for _, i, j, k, m in steps]
    return [run for run in [(head, head), *middle, (tail, tail)] if any(run)]


def shortened(runs: Sequence[tuple[str, str]], context: int) -> Iterator[tuple[str, str]]:
    """The runs, with `context` characters of unchanged text on each side of a change."""
    for index, (old, new) in enumerate(runs):
        if old == new and len(old) > 2 * context:
            old = new = f"{old[:context] if index else ''}…{old[-context:] if index < len(runs) - 1 else ''}"
        yield old, new


def _trimmed(old: str, new: str) -> tuple[str, list[str], list[str], str]:
    """The texts' common start, the tokens of each that follow it, and their common end."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    start = _common_prefix(before, after)
    end = _common_prefix(before[start:][::-1], after[start:][::-1])
    old_end, new_end = len(before) - end, len(after) - end
    return "".join(before[:start]), before[start:old_end], after[start:new_end], "".join(before[old_end:])


def _common_prefix(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
