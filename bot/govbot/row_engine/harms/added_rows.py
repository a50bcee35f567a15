"""Finds the added rows that are no new examples: copies, placeholders, and second labels for one text."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from govbot.formats.batches import Edit, RowRef, edited_rows, rebatch
from govbot.formats.json_skim import bare_values
from govbot.formats.values import scalars, words_in
from govbot.row_engine.diff.corrections import is_touched_up
from govbot.row_engine.diff.part_diff import RowChanges, added_in, changed_fields, removed_in
from govbot.row_engine.harms.content_loss import text_fields
from govbot.row_engine.harms.copies import BY_DESIGN, CopyFinder
from govbot.row_engine.names import answer_fields
from govbot.row_engine.source import Source
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import SENTENCE_WORDS, field_key

_MOST_SEQUELS = 2  # so few rows that only gain a mark may be `Toy Story 2`, and are not called copies
_SAMPLE = 200  # rows
_MOST_REREAD = 20_000  # rows
_NEGATIONS = {"no", "not", "never", "t"}  # the last is what `n't` leaves

_MARKER = r"(?:todo|tbd|tbc|fixme|placeholder|xxx+)"
_PADDING = r"(?:text|row|question|example|case|fill|in|add|write|me|this|here|later|[a-z]?\d++)"
_PLACEHOLDER = re.compile(
    rf"[\W_]*+(?:(?i:(?:{_PADDING}[\W_]*+){{0,4}}{_MARKER}(?:[\W_]*+(?:{_MARKER}|{_PADDING})){{0,6}}[\W_]*\Z"
    r"|lorem ipsum(?:\W*\d*\W*\Z|\W+(?:dolor|lorem)))|(?:TODO|TBD|FIXME)(?: ?\d+)? ?[:-].*\Z)"
)


class AddedRows(NamedTuple):
    """The added rows that are not what they seem."""

    copies: Sequence[RowRef] = ()
    placeholders: Sequence[RowRef] = ()
    conflicting: Sequence[RowRef] = ()  # without an id, they have nearly a neighbour's text under another label
    uncounted: Sequence[RowRef] = ()  # they close no gap


def judge_added(
    finder: CopyFinder,
    head: Source,
    changes: Sequence[RowChanges],
    labels: Collection[str],
    fields: Collection[str],
    unchanged: Sequence[RowRef],
    head_rows: int,
) -> AddedRows:
    """Sorts out the added rows. `unchanged` is a sample of the rows that both versions have.

    A field that only one version has and that `text` leaves out, such as a new `note`, makes no copy a new example.
    """
    added, removed = added_in(changes), removed_in(changes)
    if not added:
        return AddedRows()
    text = {field_key(name.partition(".")[0]) for name in head.manifest.text or ()}
    remarks = {name for rows in changes for name in rows.ignored if text and field_key(name) not in text}
    labels = [*labels, *answer_fields(fields)]
    answers = [*labels, *remarks]
    marked = finder.marked_copies(head, added, removed, answers, regrouped=True)
    alike = {*finder.copies(head, added, removed, remarks)}
    if len(marked) > _MOST_SEQUELS:
        alike.update(finder.marked_copies(head, marked, removed, remarks, regrouped=False))
    relabelled = finder.relabelled_copies(head, added, answers)
    may_be_merged = labels and not head.id and len(added) <= FEW_ROWS and head_rows <= _MOST_REREAD
    conflicting = _second_versions(head, added, labels, relabelled) if may_be_merged else []
    edited = [old for rows in changes for old, _ in rows.modified[:_SAMPLE]]
    placeholders = _placeholders(head, added, [*unchanged[:_SAMPLE], *removed[:_SAMPLE], *edited])
    alike.difference_update(placeholders)
    copies = list(filter(alike.__contains__, added)) if alike else []
    return AddedRows(
        copies, placeholders, conflicting, [*dict.fromkeys([*copies, *marked, *relabelled, *placeholders])]
    )


def _placeholders(head: Source, added: Sequence[RowRef], old: Sequence[RowRef]) -> list[RowRef]:
    """The added rows whose texts are all like `TODO 3`, or else ones that `old` rows have, such as a system prompt.

    There are none in a dataset that is about such texts.
    """
    fields = text_fields(head, old or added)

    def values(refs: Sequence[RowRef]) -> Iterator[tuple[Any, ...]]:
        for batch in rebatch(refs):
            yield from zip(*(bare_values(batch, field) for field in fields), strict=True)

    def texts(refs: Sequence[RowRef]) -> Iterator[list[str]]:
        return ([text for text in scalars(list(row)) if isinstance(text, str) and text.strip()] for row in values(refs))

    found = {ref: row for ref, row in zip(added, texts(added), strict=False) if any(map(_PLACEHOLDER.match, row))}
    before = list(texts(old)) if found else []
    if sum(any(map(_PLACEHOLDER.match, row)) for row in before) >= BY_DESIGN * len(before):
        return []
    known = {text for row in before for text in row}
    return [ref for ref, row in found.items() if all(text in known or _PLACEHOLDER.match(text) for text in row)]


def _second_versions(
    head: Source, added: Sequence[RowRef], labels: Collection[str], relabelled: Collection[RowRef]
) -> list[RowRef]:
    """The added rows that are an old row close by, but for its label and a touch to its text.

    That is what a merge leaves if it keeps both sides of a conflict, where no id shows the two to be one row. An equal
    text counts only in the `relabelled` copies, since a counterfactual set repeats texts by design.
    """
    beside: dict[Edit, None] = {}
    for batch in head.batches(sorted({ref.file.name for ref in added}), parsed=False):
        for ref in added:
            if ref.file == batch.file and ref.line in batch.lines:
                at = batch.lines.index(ref.line)
                near = batch.only(range(max(at - len(added), 0), min(at + len(added) + 1, len(batch))))
                others = (RowRef(batch.file, *other) for other in zip(near.lines, near.records, strict=True))
                beside |= {(other, ref): None for other in others if other not in added}
    keys, found = {field_key(name.partition(".")[0]) for name in labels}, []
    for (_, ref), (old, new) in zip(beside, edited_rows(list(beside)), strict=True):
        was, now = ({name: row[name] for name in row if field_key(name) not in keys} for row in (old, new))
        words = [words_in(row) for row in (was, now)]
        if (
            (was == now and ref not in relabelled)
            or len(words[0]) < SENTENCE_WORDS
            or _NEGATIONS & ({*words[0]} ^ {*words[1]})
        ):
            continue
        if (is_touched_up(was, now) or is_touched_up(now, was)) and changed_fields(old, new, {*was, *now}):
            found.append(ref)
    return list(dict.fromkeys(found))
