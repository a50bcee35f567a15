"""Changed rows as Markdown. Their content stands only in code spans and `diff` blocks, where it cannot be markup."""

import sys
from collections.abc import Iterator, Sequence

import click

from govbot.commands.diff import DatasetChanges, RowChange
from govbot.render.comment.markup import SizeBudget
from govbot.render.comment.rows import label_table
from govbot.render.diff import text
from govbot.render.diff.edits import VERBS, entries, headline, other_changes
from govbot_rules.core.places import Place
from govbot_rules.core.text import code

_WHOLE = SizeBudget(*[sys.maxsize] * 4)


def render(datasets: Sequence[DatasetChanges], limit: int | None, *, full: bool) -> str:
    return "\n\n".join(filter(None, (block for dataset in datasets for block in _blocks(dataset, limit, full))))


def _blocks(dataset: DatasetChanges, limit: int | None, full: bool) -> Iterator[str]:
    yield f"## {_WHOLE.text(code(dataset.label))}: {headline(dataset)}"
    yield _WHOLE.bullets([f"{reason.bump}: {reason.message}" for reason in other_changes(dataset)])
    if dataset.label_changes:
        yield from ("### Label changes", label_table(dataset.label_changes[:limit], _WHOLE))
    for kind, verb in VERBS.items():
        shown, more = entries(dataset, kind, limit)
        yield f"### {verb.capitalize()} rows" if shown else ""
        for rows in shown:
            yield _title(rows, limit)
            # Each line starts with a sign, so no value can close the fence.
            yield "\n".join(["```diff", *map(click.unstyle, _lines(rows[0], kind, full)), "```"])
        yield more


def _title(rows: Sequence[RowChange], limit: int | None) -> str:
    first = rows[0]
    if len(rows) > 1:
        return f"**The same edit in {len(rows):,} rows:** {_WHOLE.text(text.names(rows, limit))}. In the first:"
    place = _WHOLE.text(code(Place(first.path, first.line)))
    return f"**{_WHOLE.text(code(first.id))}** in {place}" if first.id else f"**{place}**"


def _lines(row: RowChange, kind: str, full: bool) -> Iterator[str]:
    sign = {"modified": "!", "removed": "-", "added": "+"}[kind]
    return (f"{sign} {line.lstrip()}" for line in text.fields(row, full))
