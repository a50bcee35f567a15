"""What the comment says about single rows: how labels moved, and the rows that the policy asks it to show."""

from collections.abc import Iterator

from govbot.render.comment.markup import SizeBudget, folded
from govbot_rules.core.text import code, count, some
from govbot_rules.facts.dataset import LabelMove, ShownRow
from govbot_rules.report import DatasetReport

_OPEN_UP_TO = 5  # lines of the table; a longer one is folded
_IDS, _FIELDS, _LONGEST = 5, 12, 400


def label_changes(dataset: DatasetReport, budget: SizeBudget) -> list[str]:
    if not (moves := dataset.label_changes):
        return []
    table = label_table(moves, budget)
    title = count(sum(move.n for move in moves), "label change")
    return [f"**{title}**", table] if len(moves) <= _OPEN_UP_TO else folded(title, [table])


def label_table(moves: tuple[LabelMove, ...], budget: SizeBudget) -> str:
    rows = [
        [
            code(move.field),
            label(move.old),
            label(move.new),
            f"{move.n:,}",
            some(map(code, move.rows[:_IDS]), total=move.n),
        ]
        for move in moves
    ]
    return budget.table(["Label", "From", "To", "Rows:", "Which"], rows)


def label(value: str | None) -> str:
    return "(not shown)" if value is None else code(value) if value else "(blank)"


def changed_rows(dataset: DatasetReport, budget: SizeBudget) -> list[str]:
    """A fold with the head's values of some edited and added rows. A comment that is too long shows fewer."""
    rows = (dataset.shown_rows or ())[: budget.rows]
    total = (dataset.rows.modified or 0) + (dataset.rows.added or 0)
    title = f"{len(rows):,} of {count(total, 'edited or added row')}, with the new values"
    return folded(title, (block for row in rows for block in _row(row, budget)))


def _row(row: ShownRow, budget: SizeBudget) -> Iterator[str]:
    edited = row.edited or ()
    yield f"**{'Added' if row.edited is None else 'Edited'} {budget.text(code(row.name))}**"
    fields = sorted(row.values.items(), key=lambda field: field[0] not in edited)
    lines = [
        f"{code(name)}{' (edited)' * (name in edited)}: {code(text[:_LONGEST])}{'…' * (len(text) > _LONGEST)}"
        for name, text in fields
    ]
    yield budget.bullets(lines, _FIELDS)
