"""Finds the leaks between a training part and an evaluation part that a change makes itself."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain

from govbot.formats.batches import Batch, old_and_new, rebatch
from govbot.formats.values import as_texts, words_in
from govbot.row_engine.compare import Comparison
from govbot.row_engine.diff.corrections import reworded
from govbot.row_engine.diff.part_diff import added_in, edits_in, removed_in
from govbot.row_engine.faults import Faults
from govbot.row_engine.media import MediaFiles, media_fields
from govbot.row_engine.names import SPLIT_NAME, side_of, split_field
from govbot.row_engine.source import Source
from govbot.trust.duplicates import Holders
from govbot.trust.texts import normalised_fields, row_text
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.facts.faults import Fault

# In a large batch of new rows, a few texts as short as "Thank you" recur without having been copied.
_BY_CHANCE, _SHORT = 0.01, 2  # a share of the added rows; words

Examples = Callable[[Batch], list[int]]  # for each row, the hash of what makes it the same example as another
_NOTHING = hash(b"")


def new_text_leaks(
    comparison: Comparison, fields: Sequence[str], head: Source, holders_of: Callable[[set[int]], Holders]
) -> dict[tuple[str, str], Fault]:
    """The leaks of rows' texts. `holders_of` counts the head's rows that have some texts, by their file's part."""

    def texts(batch: Batch) -> list[int]:
        return [hash(row_text(text)) for text in normalised_fields(batch, fields)]

    def holders_by_split(wanted: set[int]) -> Holders:
        found = holders_of(wanted)
        if not split_field(comparison.head.census.all_fields):
            return found
        may_leak = found.total() > len({text for text, _ in found})  # else the pass over the rows is spared
        return _holders(head.batches() if may_leak else (), texts, wanted)

    return _new_leaks(comparison, fields, texts, texts, holders_by_split)


def new_media_leaks(comparison: Comparison, base: Source, head: Source) -> dict[tuple[str, str], Fault]:
    """The leaks of rows that have no text, but a picture or a recording: files with the same bytes."""

    def examples_in(source: Source) -> Examples:
        media = MediaFiles(source, source.manifest.media)
        return lambda batch: [hash(content) for content in media.contents(batch)]

    if not any(media_fields(head.manifest.media, name) for name in head.layout.rows):
        return {}
    new = examples_in(head)
    return _new_leaks(comparison, (), examples_in(base), new, partial(_holders, head.batches(), new))


def splits_in(batch: Batch) -> list[str]:
    """Each row's split: its file's part, or else what the row states."""
    if side_of(batch.file.part) or not (field := split_field(batch.table.fields)):
        return [batch.file.part] * len(batch)
    return [name if SPLIT_NAME.fullmatch(name) else "" for name in as_texts(batch.values(field))]


def _holders(batches: Iterable[Batch], examples: Examples, wanted: set[int] | None = None) -> Holders:
    rows = (row for batch in batches for row in zip(examples(batch), splits_in(batch), strict=True))
    return Counter(row for row in rows if wanted is None or row[0] in wanted)


def _new_leaks(
    comparison: Comparison,
    fields: Sequence[str],
    old_examples: Examples,
    new_examples: Examples,
    holders_of: Callable[[set[int]], Holders],
) -> dict[tuple[str, str], Fault]:
    """The new rows that are on the other side too, unless the base had them on both. By their split and the other.

    `fields` hold the text, if that is what is compared.
    """
    added, removed, edits = added_in(comparison.changes), removed_in(comparison.changes), edits_in(comparison.changes)
    before, after = old_and_new(edits)
    written = _holders(rebatch([*added, *after]), new_examples)
    gone = _holders(rebatch([*removed, *before]), old_examples)
    in_head = holders_of({text for text, _ in (*written, *gone)} - {_NOTHING})
    in_base = _sides(in_head - written + gone)
    leaked = {text: sides for text, sides in _sides(in_head).items() if len(sides) == 2 > len(in_base[text])}
    if not leaked:
        return {}
    olds, news = (
        chain(*map(examples, rebatch(refs))) for examples, refs in ((old_examples, before), (new_examples, after))
    )
    leaking = [
        edit
        for edit, old, new in zip(edits, olds, news, strict=True)
        if new in leaked and new != old and len(in_base[old]) < 2
    ]
    # A few edits may turn out to equal another text, and a corrected typo only shows a leak that was there.
    _, edited = old_and_new(reworded(leaking, fields) if fields else leaking)
    faults = Faults()
    may_be_chance = bool(fields) and len(leaked) <= _BY_CHANCE * len(added)
    for batch in rebatch([*added, *edited] if len(edited) > FEW_ROWS or not fields else added):
        by_splits = defaultdict[tuple[str, str], list[int]](list)
        for index, (text, split) in enumerate(zip(new_examples(batch), splits_in(batch), strict=True)):
            if text in leaked and (side := side_of(split)) and side not in in_base[text]:
                if may_be_chance and _is_short([batch.values(name)[index] for name in fields]):
                    continue
                by_splits[split, next(part for other, part in leaked[text].items() if other != side)].append(index)
        for splits, indices in by_splits.items():
            faults.add_rows(("split-leak", *splits), batch, indices, batch.ids(comparison.head.profile.id))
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
