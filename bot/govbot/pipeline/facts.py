"""Gathers everything that the rules need to know about one dataset."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from govbot.dataset.assets import asset_changes, changed_assets
from govbot.dataset.dvc_changes import pointer_changes
from govbot.dataset.dvc_locks import output_changes
from govbot.dataset.folder import Folder
from govbot.dataset.hints import (
    dangling_name_hints,
    displaced_rows_hints,
    manifest_hints,
    moved_case_hints,
    split_off_hints,
    uncompared_edit_hints,
)
from govbot.dataset.manifest_edits import manifest_edits
from govbot.dataset.unread import missing_rows, unread_files
from govbot.dataset.versions import DatasetRows, read_rows, version_of
from govbot.formats.filenames import is_dvc_pointer
from govbot.pipeline.bad_merges import merge_faults
from govbot.pipeline.loosened import find_loosened
from govbot.repo.trees import Tree
from govbot.results.baseline import gather_baseline
from govbot.results.files import ResultFiles, reading_ahead
from govbot.results.grouping import Grouping, MetricFields
from govbot.results.scoring import scores_without
from govbot.results.select import gather_results
from govbot.row_engine.carried import Earlier
from govbot.row_engine.fingerprint import Fingerprint
from govbot.row_engine.observers import Observer
from govbot.row_engine.source import Source
from govbot.trust import assess, trust_observers
from govbot.trust.shown import label_moves, shown_rows
from govbot_rules.config.policy import Policy
from govbot_rules.config.settings import changed_keys
from govbot_rules.core.bump_table import most_label_changes
from govbot_rules.core.text import code
from govbot_rules.facts.dataset import AssetChanges, DatasetFacts, Loosened, Version


class Subject(Struct, frozen=True, kw_only=True):
    """A dataset to check: its folder in the base and in the head, its policy, and where its results come from."""

    name: str
    base: Folder | None
    head: Folder | None
    policy: Policy  # with this dataset's overrides applied
    supplied: ResultFiles | None = None
    artifact: Callable[[], ResultFiles | None] = lambda: None  # asked only if none are supplied
    base_supplied: ResultFiles | None = None  # the same two, for the base
    base_artifact: Callable[[], ResultFiles | None] = lambda: None
    tip: Tree | None = None  # the base branch's
    tip_version: str | None = None
    pull_request: int | None = None
    audited_on: date | None = None  # set for an audit, which has no base
    merged: Callable[[Tree], Tree] = lambda tree: tree  # gives held-out files as they will be after the merge
    fingerprinted: bool = False  # hashing every row would slow an ordinary check
    rows_only: bool = False  # skips results, hints, trust and loosened checks
    earlier: Earlier | None = None  # with `rows_only`, in a history: the facts then serve only to infer the bump


def observers_for(subject: Subject, source: Source, *, has_diff: bool) -> Iterator[Observer]:
    """Whatever needs all of a version's rows, besides the count. They share one pass."""
    yield MetricFields(subject.policy.metrics.values())
    if subject.fingerprinted:
        yield Fingerprint()
    if not subject.rows_only:
        yield from trust_observers(source, subject.policy, has_diff=has_diff)


def gather(subject: Subject) -> tuple[DatasetFacts, DatasetRows]:
    """The dataset's facts, and the rows that they come from."""
    base, head, policy = subject.base, subject.head, subject.policy
    with (
        reading_ahead(subject.supplied, head, policy) as supplied,
        reading_ahead(subject.base_supplied, base, policy) as base_supplied,
    ):
        reading = read_rows(
            base,
            head,
            base_faults=policy.existing_gaps == "warn",
            labels=[metric.equals for metric in policy.metrics.values() if metric.equals],
            observers=partial(observers_for, subject),
            earlier=subject.earlier,
        )
        facts = _facts_of_change(subject, reading)
        if reading.counted and not subject.rows_only:
            facts = _with_scores(facts, replace(subject, supplied=supplied, base_supplied=base_supplied), reading)
            facts = _with_trust_and_hints(facts, subject, reading)
    return facts, reading


def _facts_of_change(subject: Subject, reading: DatasetRows) -> DatasetFacts:
    """Both versions and what differs between them, which is all that the bump needs."""
    base, head = subject.base, subject.head
    old = version_of(base, reading.base, reading.base_profile) if base else None
    new = _head_version(head, reading) if head else None
    manifest_changes = (
        changed_keys(base.manifest_or_defaults.meaning(), head.manifest_or_defaults.meaning()) if base and head else ()
    )
    assets = (
        changed_assets(reading.base, reading.head, _outside_assets_at_tip(subject))
        if reading.base and reading.head
        else ()
    )
    return DatasetFacts(
        name=subject.name,
        base=new if subject.audited_on else old,
        head=new,
        diff=reading.comparison.diff if reading.comparison else None,
        partial_diff=reading.partial.diff if reading.partial else None,
        manifest_changes=tuple(manifest_changes) if reading.head else (),
        manifest_edits=manifest_edits(base, head, reading),
        changed_assets=tuple(dict.fromkeys(assets)),
        asset_changes=_asset_changes(base, head, reading),
        tip_version=subject.tip_version,
        fingerprint=_fingerprint(reading) if subject.fingerprinted else None,
        pull_request=subject.pull_request,
        audited_on=subject.audited_on,
    )


def _head_version(head: Folder, reading: DatasetRows) -> Version:
    source, counted = reading.head, reading.counted
    version = version_of(head, source, counted.profile if counted else None, reading.problems)
    if not (source and counted and head.hub_card):
        return version
    rows_by_file = {name: counted.census.rows_by_file[name] for name in source.layout.rows}
    return replace(version, splits=tuple(head.hub_card.sizes(head.names, rows_by_file, version.unread)))


def _fingerprint(reading: DatasetRows) -> str | None:
    if reading.head and reading.counted and not missing_rows(reading.head, reading.counted.profile):
        return str(reading.counted.observers[Fingerprint])
    return None


def _with_scores(facts: DatasetFacts, subject: Subject, reading: DatasetRows) -> DatasetFacts:
    """The facts, with the head's results and the base's."""
    assert facts.head and reading.head and reading.counted
    grouping, policy = Grouping(reading.head, reading.counted), subject.policy
    files = subject.supplied or subject.artifact()
    results, scores = gather_results(files, grouping, subject.base, policy, facts.head.number)
    if scores and reading.comparison and (copies := reading.comparison.copies):
        results = replace(results, without_copies=scores_without(scores, grouping, copies))
    facts, baseline, hints = replace(facts, results=results), None, list[str]()
    if subject.base:
        baseline, hints = gather_baseline(
            lambda: subject.base_supplied or subject.base_artifact(), reading, facts, grouping, scores, policy
        )
    if column := scores and scores.mixed_models:
        hints.append(f"The results name several models in {code(column)}, so a gap may be one between models.")
    return replace(facts, baseline=baseline, hints=tuple(hints))


def _with_trust_and_hints(facts: DatasetFacts, subject: Subject, reading: DatasetRows) -> DatasetFacts:
    """The facts, with trust and hints and, for a change, its loosened checks and the rows and labels to show."""
    assert facts.head and reading.head and reading.counted
    base, policy = subject.base, subject.policy
    hints = [*facts.hints, *manifest_hints(reading.head, reading.counted, facts.diff)]
    if base and reading.base and not base.has_manifest:
        hints += uncompared_edit_hints(reading.base, reading.head)
    if (
        reading.base
        and facts.diff
        and sum(move.rows for move in facts.diff.moves) <= most_label_changes(reading.counted.profile.rows)
    ):
        hints += moved_case_hints(reading.base, reading.head, reading.counted.profile.rows)
    if reading.base and facts.diff:
        hints += split_off_hints(reading.base, reading.head, reading.counted, facts.diff)
        hints += dangling_name_hints(reading.base, reading.head)
    if reading.base and facts.diff and not facts.head.has_manifest:
        hints += displaced_rows_hints(reading.base, reading.head, facts.diff)
    latest = base.within(subject.tip) if base and subject.tip and subject.tip is not base.tree else None
    assessed = assess(reading, policy, subject.merged, audit=subject.audited_on is not None, latest=latest)
    head = replace(facts.head, problems=(*facts.head.problems, *assessed.problems))
    facts = replace(facts, head=head, trust=assessed.trust, hints=(*hints, *assessed.notes))
    if subject.audited_on:
        return facts
    if base and subject.head and reading.base and facts.diff:
        facts = replace(facts, merge_faults=merge_faults(base, subject.head, reading.base, reading.head, facts.diff))
    return replace(
        facts,
        loosened=find_loosened(base, subject.tip, reading, policy, subject.merged) if base else Loosened(),
        label_moves=label_moves(reading),
        shown_rows=shown_rows(reading, policy.comment.rows, is_new=base is None),
    )


def _outside_assets_at_tip(subject: Subject) -> list[str]:
    """The outside assets that the base branch names now, which it may not have at the merge base."""
    base, head, tip = subject.base, subject.head, subject.tip
    if not (base and head and tip) or tip is base.tree:
        return []
    return [f"/{path}" for path in base.within(tip).outside_assets(chain(base.tree.entries, head.tree.entries))]


def _asset_changes(base: Folder | None, head: Folder | None, reading: DatasetRows) -> AssetChanges:
    """What changed in the files that are not rows. They are compared even if the base's rows are unreadable."""
    if not (base and head and reading.head and reading.counted):
        return AssetChanges()
    old = reading.base or next(base.sources_as_base(head), None)
    if old is None:
        return AssetChanges()
    unread = {*unread_files(old, reading.base_profile), *unread_files(reading.head, reading.counted.profile)}
    changes = asset_changes(old, reading.head, {name for name in unread if not is_dvc_pointer(name)})
    return replace(
        changes, unread=(*changes.unread, *pointer_changes(base, head, reading.head), *output_changes(base, head))
    )
