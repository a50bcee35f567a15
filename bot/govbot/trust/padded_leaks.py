"""Finds the texts that a change copies from one split to the other with more words around them, such as a template.

Honest splits have such rows too, so only a share far above that of the split's other rows is a leak.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from govbot.formats.batches import Batch, Edit, RowRef, old_and_new, rebatch
from govbot.formats.json_skim import skim
from govbot.row_engine.compare import Comparison
from govbot.row_engine.diff.corrections import reworded
from govbot.row_engine.diff.part_diff import added_in, edits_in, removed_in
from govbot.row_engine.faults import Faults
from govbot.row_engine.names import side_of
from govbot.row_engine.source import Source
from govbot.trust.padded_sources import Text, possible_sources
from govbot.trust.split_leaks import splits_in
from govbot.trust.texts import SHORTEST_ASKED, asked_texts, normalised_fields, row_text
from govbot_rules.analysis.stats import fisher
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key
from govbot_rules.facts.faults import FaultKey
from govbot_rules.facts.scores import Sums
from govbot_rules.facts.trust import PaddedLeak

_FEWEST = 3  # matches that can be evidence
_LARGE = 20_000  # rows; in a larger dataset, `FEW_ROWS` new ones are not worth reading the other split again
_SAMPLE = 1000  # rows that show the usual share
# A batch on one topic may have several times the usual share. Without rows to show that share, it is 1 in `_PRIOR`.
_MARGIN, _PRIOR, _ALPHA = 2, 20, 1e-4
_AT_ONCE = 2000  # texts that are looked up together
_KEY: FaultKey = ("split-leak", "", "")
_side_of = lru_cache(side_of)  # it is asked for each row


class _Match(NamedTuple):
    """How a row holds a text of the other side."""

    split: str  # of that text
    padding: tuple[bytes, ...]  # the words that the row has besides


def padded_leaks(comparison: Comparison, fields: Sequence[str], head: Source) -> Iterator[PaddedLeak]:
    """The leak into training and the one into evaluation, where the change makes them. `fields` hold the text."""
    keys = {field_key(name) for field in fields for name in (field, field.partition(".")[0])}
    edits = edits_in(rows for rows in comparison.changes if not keys.isdisjoint(map(field_key, rows.edited)))
    before, after = old_and_new(edits if len(edits) > FEW_ROWS else [])
    refs = [*added_in(comparison.changes), *after]
    fewest = FEW_ROWS + 1 if comparison.head.profile.rows > _LARGE else _FEWEST
    if len(refs) < fewest:
        return
    gone = _texts([*removed_in(comparison.changes), *before], fields)
    known = {text.whole for text in gone}
    new = {ref: text for ref, text in zip(refs, _texts(refs, fields), strict=True) if text.whole not in known}
    fresh = set(new.values())

    def kept(side: str, step: int = 1) -> Iterator[list[Text]]:
        """Every `step`th of the rows on this side whose text the base has too, a batch at a time."""
        names = [name for name in head.layout.rows if side_of(head.layout.parts.get(name, "")) in (side, None)]
        for batch in head.batches(names):
            if side_of(batch.file.part) in (side, None):
                texts = _texts_of(batch.only(range(0, len(batch), step)) if step > 1 else batch, fields)
                yield [text for text in texts if _side_of(text.split) == side and text not in fresh]

    def sources(side: str, texts: Sequence[Text]) -> list[Text]:
        """The texts on this side that these may hold."""
        was_rewritten = any(_side_of(text.split) == side for text in gone)  # then a new text may be an old one
        added = [] if was_rewritten else [text for text in new.values() if _side_of(text.split) == side]
        return possible_sources(chain(kept(side), [added]), texts)

    for side, other_side in ("training", "evaluation"), ("evaluation", "training"):
        written = [ref for ref, text in new.items() if _side_of(text.split) == side]
        if len(written) < fewest:
            continue
        texts, replaced = [new[ref] for ref in written], [text for text in gone if _side_of(text.split) == side]
        if len(others := sources(other_side, texts)) < _FEWEST:
            continue
        found = {written[at]: match for at, match in _matches(texts, others, replaced).items()}
        if len(found := _without_corrections(found, edits, fields)) < _FEWEST:
            continue
        on_side = sum(rows for part, rows in comparison.head.census.rows.items() if side_of(part) in (side, None))
        sample = list(chain(*kept(side, max(on_side // max(_SAMPLE, len(written)), 1))))
        usual = list(_matches(sample, sources(other_side, sample)).values())
        if leaked := _beyond_chance(found, len(written), usual, len(sample)):
            faults = Faults()
            for batch in rebatch(leaked):
                faults.add_rows(_KEY, batch, range(len(batch)), batch.ids(head.id))
            split, other = new[leaked[0]].split, found[leaked[0]].split
            yield PaddedLeak(split=split, other=other, rows=faults[_KEY], new_rows=len(written))


def _without_corrections(
    found: dict[RowRef, _Match], edits: Sequence[Edit], fields: Sequence[str]
) -> dict[RowRef, _Match]:
    """The matches, less the edited rows if they are few. A corrected typo only shows a leak that was there."""
    edited = [edit for edit in edits if edit[1] in found]
    leaking = reworded(edited, fields)
    excused = {ref for _, ref in set(edited).difference(leaking if len(leaking) > FEW_ROWS else ())}
    return {ref: match for ref, match in found.items() if ref not in excused}


def _beyond_chance(found: dict[RowRef, _Match], new_rows: int, usual: Sequence[_Match], sampled: int) -> list[RowRef]:
    """The rows `found`, if they are far more frequent than the `usual` matches.

    Else those with the commonest padding, if they are: that shows a leak among many honest rows.
    """
    ((padding, _),) = Counter(match.padding for match in found.values()).most_common(1)
    alike = [ref for ref, match in found.items() if match.padding == padding]
    if len(alike) <= FEW_ROWS and 2 * len(alike) <= new_rows:  # a few questions on one topic may all gain a "why"
        alike = []
    for refs, expected in (list(found), len(usual)), (alike, sum(match.padding == padding for match in usual)):
        allowed = min(_MARGIN * (expected + 1), sampled + _PRIOR)
        sums = Sums(new_rows, len(refs), len(refs)), Sums(sampled + _PRIOR, allowed, allowed)
        if len(refs) >= _FEWEST and fisher(*sums, lower=False) < _ALPHA:
            return refs
    return []


def _matches(texts: Sequence[Text], others: Sequence[Text], earlier: Sequence[Text] = ()) -> dict[int, _Match]:
    """The texts that hold one of the `others`, by their index. Equal texts are judged in `split_leaks.py`.

    Each of the `others` is found only once, and not at all if an `earlier` text holds it, since that leak is old.
    """
    splits = {other.asked: other.split for other in others if other.asked.count(b" ") >= SHORTEST_ASKED - 1}
    if not splits:
        return {}
    from govbot.trust.near import NearIndex, is_padded_copy

    numbered, equal, found = list(splits), {other.whole for other in others}, dict[int, _Match]()
    index, stream = NearIndex(numbered, is_padded_copy, SHORTEST_ASKED), [*earlier, *texts]
    for start in range(0, len(stream), _AT_ONCE):
        for at, number in index.matches([text.asked for text in stream[start : start + _AT_ONCE]]):
            text, other = stream[start + at], numbered[number]
            padding = tuple(sorted(Counter(text.asked.split()) - Counter(other.split())))
            if start + at >= len(earlier) and text.whole not in equal and not _extends_a_formula(other, padding):
                found.setdefault(start + at - len(earlier), _Match(splits[other], padding))
    return found


def _extends_a_formula(text: bytes, padding: Iterable[bytes]) -> bool:
    """Whether a text that is largely numbers gains another, and so asks something else: `1 + 2` in `1 + 2 + 3`."""
    words = text.split()
    numbers = sum(map(bytes.isdigit, words))
    return numbers > 1 and 3 * numbers >= len(words) and any(map(bytes.isdigit, padding))


def _texts(refs: Sequence[RowRef], fields: Sequence[str]) -> list[Text]:
    return [text for batch in rebatch(refs) for text in _texts_of(batch, fields)]


def _texts_of(batch: Batch, fields: Sequence[str]) -> Iterator[Text]:
    whole = list(map(row_text, normalised_fields(skim(batch), fields)))
    return map(Text, whole, asked_texts(batch, fields) or whole, splits_in(batch))
