"""Whether a dataset's labels and texts can be trusted: personal data, raters' agreement, duplicates and leaks.

The code for ratings, duplicates and leaks is imported only for a dataset that uses it.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.dataset.versions import DatasetRows
from govbot.formats.batches import rebatch
from govbot.repo.trees import Tree
from govbot.row_engine.compare import Comparison
from govbot.row_engine.names import split_field
from govbot.row_engine.observers import Observer, observe_all
from govbot.row_engine.source import Source
from govbot.trust.personal import PersonalData
from govbot_rules.config.policy import Policy
from govbot_rules.core.places import Problem
from govbot_rules.facts.faults import Fault
from govbot_rules.facts.trust import PaddedLeak, Trust


class Assessment(Struct):
    """The facts about trust, the problems that kept some of them from being found, and notes for the report."""

    trust: Trust
    problems: list[Problem]
    notes: list[str]

    @contextmanager
    def recording_problems(self) -> Iterator[None]:
        """Turns an `Unreadable` into a problem, so that the other checks still run."""
        try:
            yield
        except Unreadable as error:
            self.problems.append(error.problem)


def trust_observers(source: Source, policy: Policy, *, has_diff: bool) -> Iterator[Observer]:
    """The observers that `assess` reads. With a diff, it scans only the added and edited rows for personal data."""
    manifest = source.manifest
    if policy.rules.get("personal-data") != "off" and not has_diff:
        yield PersonalData(manifest.text, source.id)
    if rated := [fields for label in manifest.labels.values() for fields in label.rating_fields.values() if fields]:
        from govbot.trust.ratings import RaterColumns

        yield RaterColumns(chain(*rated))
    if answers := [field for label in manifest.labels.values() for field in label.compares.values()]:
        from govbot.trust.verdicts import AnswerLengths

        yield AnswerLengths(answers)
    if manifest.text:
        from govbot.trust.duplicates import Duplicates

        yield Duplicates(source)
    if manifest.text and manifest.held_out_from:
        from govbot.trust.leaks import RowTexts

        yield RowTexts(source)


def assess(
    reading: DatasetRows, policy: Policy, merged: Callable[[Tree], Tree], *, audit: bool, latest: Folder | None = None
) -> Assessment:
    """Assesses a head that was read with `trust_observers`. `merged` gives a tree as it will be after the merge.

    `latest` is the dataset on the base branch, if that has moved since the merge base.
    """
    head, counted = reading.head, reading.counted
    assert head and counted
    manifest, result = head.manifest, Assessment(Trust(), [], [])
    if policy.rules.get("personal-data") != "off":
        if reading.comparison:
            scan = observe_all(PersonalData(manifest.text, head.id), rebatch(reading.comparison.written))
        else:
            scan = counted.observers[PersonalData]
        result.trust = Trust(personal=scan.faults())
    for name in [name for name, label in manifest.labels.items() if label.raters]:
        from govbot.trust.ratings import with_ratings

        with result.recording_problems():
            result.trust = with_ratings(result.trust, name, head, counted, result.notes)
    if manifest.text:
        from govbot.trust.duplicates import Duplicates

        with result.recording_problems():
            result.trust = counted.observers[Duplicates].added_to(result.trust, counted.census.ids, result.notes)
        absent, named_by_base = set(result.trust.absent_text), (reading.base and reading.base.manifest.text) or ()
        names_a_new_absent_field = not (audit or absent.issubset(named_by_base))
        if absent == set(manifest.text) or names_a_new_absent_field:
            result.trust = replace(result.trust, overlap=None)  # the text that was meant was not compared
    may_state_splits = result.trust.copies and split_field(counted.census.all_fields)
    if result.trust.split_leaks or may_state_splits or not manifest.text:
        with result.recording_problems():
            result.trust = replace(result.trust, new_split_leaks=_new_split_leaks(reading))
    with result.recording_problems():
        result.trust = replace(result.trust, padded_leaks=_padded_leaks(reading))
    if manifest.held_out_from and result.trust.overlap:
        from govbot.trust.leaks import RowTexts, find_leaks, find_upstream_leaks, with_leaks

        with result.recording_problems():
            excuse_existing = policy.existing_gaps == "warn"
            after, texts = merged(head.tree), counted.observers[RowTexts]
            earlier = reading.base.within(merged(reading.base.tree)) if reading.base else None
            leaks = find_leaks(
                head.within(after),
                texts,
                earlier if excuse_existing else None,
                result.notes,
                all_existing=audit and excuse_existing,
                changed_since=earlier,
            )
            if latest and reading.base:
                leaks += find_upstream_leaks(head, reading.base, latest, after)
            result.trust = with_leaks(result.trust, leaks)
    return result


def _writes_to_splits(comparison: Comparison) -> bool:
    """Whether the change adds or edits rows in a dataset that may have splits."""
    census = comparison.head.census
    has_splits = len(census.rows) > 1 or split_field(census.all_fields) is not None
    return has_splits and any(rows.written or rows.modified for rows in comparison.changes)


def _padded_leaks(reading: DatasetRows) -> tuple[PaddedLeak, ...]:
    base, head, comparison = reading.base, reading.head, reading.comparison
    if not (base and head and comparison and _writes_to_splits(comparison)):
        return ()
    from govbot.trust.padded_leaks import padded_leaks

    fields = head.manifest.text or base.manifest.text
    return tuple(padded_leaks(comparison, fields, head)) if fields else ()


def _new_split_leaks(reading: DatasetRows) -> Mapping[tuple[str, str], Fault]:
    """The leaks between parts that the change makes. If it drops `text`, the base's is used, in a pass of its own."""
    base, head, comparison = reading.base, reading.head, reading.comparison
    if not (base and head and comparison and _writes_to_splits(comparison)):
        return {}
    counted = comparison.head
    from govbot.trust.duplicates import Duplicates
    from govbot.trust.split_leaks import new_media_leaks, new_text_leaks

    if not (fields := head.manifest.text or base.manifest.text):
        return new_media_leaks(comparison, base, head)
    texts = counted.observers[Duplicates] if head.manifest.text else observe_all(Duplicates(base), head.batches())
    return new_text_leaks(comparison, fields, head, partial(texts.holders, counted.census.ids))
