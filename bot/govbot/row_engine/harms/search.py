"""Runs every search for harm on one change, and writes what they find into its diff."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from govbot.formats.batches import Edit, RowRef, rebatch
from govbot.row_engine.count import Counted
from govbot.row_engine.diff.cancel import Leftovers
from govbot.row_engine.diff.part_diff import RowChanges, removed_in
from govbot.row_engine.faults import EXAMPLES
from govbot.row_engine.harms.added_rows import AddedRows, judge_added
from govbot.row_engine.harms.content_loss import dropped_records, lines_cut, wiped_rows
from govbot.row_engine.harms.copies import CopyFinder
from govbot.row_engine.harms.damage import damaged_values
from govbot.row_engine.harms.disuse import emptied_splits, retired_by_field, switched_off
from govbot.row_engine.harms.grouped_cases import grouped_cases
from govbot.row_engine.harms.labels import edited_labels, edited_vocabularies, with_label_changes
from govbot.row_engine.harms.media_edits import media_edits
from govbot.row_engine.harms.regrouping import Regrouping
from govbot.row_engine.harms.revealed import revealed_answers
from govbot.row_engine.harms.routes import Routes
from govbot.row_engine.harms.spared import spared_faults
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.facts.dataset import Diff, PartDiff
from govbot_rules.facts.faults import Fault


class Harms(NamedTuple):
    """A diff with the harms that were found, and the rows that no longer count as examples."""

    diff: Diff
    copies: Sequence[RowRef]
    switched_off: Sequence[Edit]


def find_harms(
    diff: Diff,
    changes: Sequence[RowChanges],
    leftovers: Leftovers,
    sources: tuple[Source, Source],
    counts: tuple[Counted, Counted],
    *,
    labels: Collection[str],
    finder: CopyFinder,
    judges_added_rows: bool,
) -> Harms:
    """The harms in `changes`, which has the rows behind each part of `diff`.

    `sources` and `counts` each hold the base's, then the head's. `labels` names label fields besides the manifests'.
    `finder` has the hashes of the head's texts. A history turns `judges_added_rows` off, since copies raise no bump.
    """
    (base, head), (_, counted) = sources, counts
    labels, fields = [*labels, *base.manifest.labels, *head.manifest.labels], counted.census.all_fields
    regrouping = Regrouping(*counts)
    sample = [ref for refs in leftovers.shared.values() for ref in refs]
    followed, media_changes = media_edits(base, head, changes)
    compared = [_without_edits(part, rows, followed) for part, rows in zip(diff.parts, changes, strict=True)]
    judged = [rows for _, rows in compared]
    edited = edited_labels(base, compared, labels, sample, regrouping.fields)
    vocabularies = edited_vocabularies(base, diff.parts, [*edited, *regrouping.fields])
    parts = tuple(
        with_label_changes(part, rows, edited, vocabularies, regrouping, base, leftovers.shared[rows.part])
        for part, rows in compared
    )
    added = AddedRows()
    if judges_added_rows:
        added = judge_added(finder, head, changes, labels, fields, sample, counted.profile.rows)
    content = [*labels, *regrouping.fields, *(base.manifest.text or ())]
    switches, disused = switched_off(base, head, leftovers, changes, content)
    cases = grouped_cases(changes, leftovers, base, head, {part.name: part.base for part in parts})
    moves = Routes(base, head, counted, leftovers, changes).found() if leftovers.follows_rows else ()
    damage = damaged_values(judged, [*edited, *regrouping.fields], sample)
    overwritten = (found.rows for found in damage if found.harm == "wiped" and found.rows > FEW_ROWS)
    with_harms = replace(
        diff,
        parts=parts,
        parts_removed=(*diff.parts_removed, *emptied_splits(base, head, changes, fields)),
        faults={**diff.faults, **spared_faults(counted.census, leftovers, changes)},
        emptied=tuple(regrouping.emptied(removed_in(changes))),
        wiped=max([wiped_rows(judged, head, finder), *overwritten]),
        records_dropped=max(dropped_records(changes), cases.removed),
        lines_cut=lines_cut(changes),
        cases_added=cases.added,
        moves=(*moves, *cases.moves, *retired_by_field(changes)),
        switched_off=switches,
        media=media_changes,
        revealed=revealed_answers(judged, head, labels, sample),
        damage=damage,
        copies=_as_fault(added.copies, head.id),
        placeholders=_as_fault(added.placeholders, head.id),
        conflicting=_as_fault(added.conflicting, head.id),
    )
    return Harms(with_harms, added.uncounted, disused)


def _without_edits(diff: PartDiff, rows: RowChanges, followed: Collection[Edit]) -> tuple[PartDiff, RowChanges]:
    """A part's changes, without the edits that only `followed` a file to its new path."""
    others = [edit for edit in rows.modified if edit not in followed] if followed else rows.modified
    repointed = len(rows.modified) - len(others) + (sum(map(rows.is_moved, others)) if PATH in rows.id else 0)
    return replace(diff, repointed=repointed), replace(rows, modified=others)


def _as_fault(refs: Sequence[RowRef], id_fields: Sequence[str]) -> Fault | None:
    examples = rebatch(refs[:EXAMPLES])
    shown = (batch.shown(index, batch.ids(id_fields)) for batch in examples for index in range(len(batch)))
    return Fault(len(refs), refs[0].place, tuple(shown)) if refs else None
