"""Finds the leaks between a training part and an evaluation part that a change makes itself."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from govbot.formats.batches import Batch, RowRef, old_and_new, rebatch
from govbot.formats.values import words_in
from govbot.row_engine.diff.compare import Comparison
from govbot.row_engine.diff.corrections import reworded
from govbot.row_engine.diff.part_diff import added_in, edits_in, removed_in
from govbot.row_engine.faults import Faults
from govbot.row_engine.names import side_of
from govbot.trust.duplicates import Holders
from govbot.trust.texts import normalised_fields, row_text
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.facts.faults import Fault

# In a large batch of new rows, a few texts as short as "Thank you" recur without having been copied.
_BY_CHANCE, _SHORT = 0.01, 2  # a share of the added rows; words


def new_split_leaks(
    comparison: Comparison, fields: Sequence[str], holders_of: Callable[[set[int]], Holders]
) -> dict[tuple[str, str], Fault]:
    """The new rows whose text is on the other side too, unless the base had it on both. By their part and the other.

    `holders_of` counts the head's rows that have these texts.
    """

    def texts_in(refs: Sequence[RowRef]) -> Iterator[tuple[Batch, list[int]]]:
        for batch in rebatch(refs):
            yield batch, [hash(row_text(text)) for text in normalised_fields(batch, fields)]

    def counted(refs: Sequence[RowRef]) -> Holders:
        return Counter((text, batch.file.part) for batch, texts in texts_in(refs) for text in texts)

    added, removed, edits = added_in(comparison.changes), removed_in(comparison.changes), edits_in(comparison.changes)
    before, after = old_and_new(edits)
    written, gone = counted([*added, *after]), counted([*removed, *before])
    in_head = holders_of({text for text, _ in (*written, *gone)} - {hash(b"")})
    in_base = _sides(in_head - written + gone)
    leaked = {text: sides for text, sides in _sides(in_head).items() if len(sides) == 2 > len(in_base[text])}
    if not leaked:
        return {}
    olds, news = ([text for _, texts in texts_in(refs) for text in texts] for refs in (before, after))
    leaking = [
        edit for edit, old, new in zip(edits, olds, news, strict=True) if new in leaked and len(in_base[old]) < 2
    ]
    # A few edits may turn out to equal another text, and a corrected typo only shows a leak that was there.
    _, edited = old_and_new(reworded(leaking, fields))
    faults = Faults()
    may_be_chance = len(leaked) <= _BY_CHANCE * len(added)
    for batch, texts in texts_in([*added, *edited] if len(edited) > FEW_ROWS else added):
        side, by_other = side_of(batch.file.part), defaultdict[str, list[int]](list)
        for index, text in enumerate(texts):
            if side and text in leaked and side not in in_base[text]:
                if may_be_chance and _is_short([batch.values(name)[index] for name in fields]):
                    continue
                by_other[next(part for other, part in leaked[text].items() if other != side)].append(index)
        for other, indices in by_other.items():
            faults.add_rows(
                ("split-leak", batch.file.part, other), batch, indices, batch.ids(comparison.head.profile.id)
            )
    return {key[1:]: fault for key, fault in faults.items()}


def _is_short(values: Sequence[object]) -> bool:
    """Whether each value has at most two words, or is such a value cut into tokens."""
    wordings = [words_in(value) for value in values]
    short = {"".join(wording) for wording in wordings if len(wording) <= _SHORT}
    return all("".join(wording) in short for wording in wordings)


def _sides(holders: Holders) -> defaultdict[int, dict[str, str]]:
    """For each text, the sides that have it, each with one of its parts."""
    side_by_part = {part: side_of(part) for part in {part for _, part in holders}}
    sides = defaultdict[int, dict[str, str]](dict)
    for text, part in holders:
        if side := side_by_part[part]:
            sides[text].setdefault(side, part)
    return sides
