"""What each commit did to a dataset, and to one row of it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from govbot.base.errors import Unreadable
from govbot.base.parallel import run_both
from govbot.dataset.discovery import dataset_at
from govbot.dataset.folder import Folder
from govbot.dataset.history import Commit, Snapshot
from govbot.dataset.versions import DatasetRows, version_of
from govbot.formats.batches import RowRef, rebatch, rows_of
from govbot.formats.filenames import is_versioned
from govbot.formats.values import id_text
from govbot.pipeline.facts import Subject, gather
from govbot.row_engine.carried import Earlier
from govbot.row_engine.diff.part_diff import changed_fields
from govbot.row_engine.media import media_fields
from govbot.scope.change import Scope
from govbot.scope.policy import policy_at
from govbot_rules.analysis.bump import infer_bump
from govbot_rules.config.manifest import PATH
from govbot_rules.config.policy import Policy
from govbot_rules.core.bump_table import Bump
from govbot_rules.core.places import MANIFEST_FILE
from govbot_rules.core.text import is_private
from govbot_rules.facts.dataset import DatasetFacts
from govbot_rules.report import Reason

_WORTH_A_PROCESS = 20  # from this many commits, each half is replayed on a core of its own


class RowEvent(Struct, frozen=True):
    """What a commit did to the row that `--id` follows."""

    change: Literal["added", "removed", "modified"]
    part: str | None
    fields: tuple[str, ...] = ()  # those that were edited


class LogEntry(Struct, frozen=True, kw_only=True):
    """One commit: the dataset's version after it, and the bump that it declared and required."""

    commit: str
    date: str
    subject: str
    path: str
    version: str | None
    declared: Bump | None
    required: Bump | None  # None where the rows cannot be read
    too_low: bool
    rows: int | None  # None where they cannot be read, or all of the data is unread
    reasons: tuple[Reason, ...]
    row: tuple[RowEvent, ...] | UnsetType = UNSET


def replay(scope: Scope, commits: Sequence[Commit], row_id: str | None) -> list[LogEntry]:
    """An entry for each of `commits`, which come oldest first. Each is judged by its parent's policy, else today's."""
    manifest = scope.datasets[commits[-1].folder].valid_manifest if commits else None
    todays_id, middle = (manifest and manifest.id) or (), len(commits) // 2

    def entries(half: Sequence[Commit]) -> list[LogEntry]:
        return list(_entries(scope, half, row_id, todays_id))

    if len(commits) < _WORTH_A_PROCESS:
        return entries(commits)
    scope.head.repository.close()  # each process starts a git of its own
    older, newer = run_both(partial(entries, commits[:middle]), partial(entries, commits[middle:]), at_once=True)
    return older + newer


def _entries(
    scope: Scope, commits: Sequence[Commit], row_id: str | None, todays_id: Sequence[str]
) -> Iterator[LogEntry]:
    repository, globs = scope.head.repository, scope.governing.globs
    after: Snapshot | None = None
    last: LogEntry | None = None
    earlier: Earlier | None = None
    readable = False
    for commit in commits:
        before = after if after and after.commit == commit.parent else Snapshot(repository, commit.parent, after)
        after = Snapshot(repository, commit.oid, before)
        base, head = dataset_at(before, commit.folder_before, globs), dataset_at(after, commit.folder, globs)
        if not (base or head):
            continue
        name, folders, parent_policy = (
            scope.name_of(commit.folder),
            (commit.folder, commit.folder_before),
            policy_at(before),
        )
        governing = parent_policy if isinstance(parent_policy, Policy) else scope.governing.policy
        policy = scope.policy_for(*folders, renamed=not after.below(commit.folder_before), policy=governing)
        if last and base and head and _same_data(base, head):
            old, new = version_of(base, None, None), version_of(head, None, None)
            facts, reading, rows = DatasetFacts(name=name, base=old, head=new), DatasetRows(), last.rows
        else:
            subject = Subject(name=name, base=base, head=head, policy=policy, rows_only=True, earlier=earlier)
            facts, reading = gather(subject)
            earlier = Earlier(reading.head, reading.counted) if reading.head and reading.counted else None
            rows = reading.counted.profile.rows if reading.counted else None if head else 0
            readable, rows = rows is not None, None if facts.head and facts.head.is_unread else rows
        bump = infer_bump(facts, policy)
        old_version, version = (side.number if side else None for side in (facts.base, facts.head))
        last = LogEntry(
            commit=commit.oid,
            date=commit.day,
            subject=commit.subject,
            path=commit.folder or ".",
            version=version,
            declared=bump.declared,
            required=bump.required if readable else None,
            too_low=bool(old_version and version and bump.next_version),
            rows=rows,
            reasons=bump.reasons,
            row=UNSET if row_id is None else tuple(_row_events(reading, row_id, todays_id)),
        )
        yield last


def _same_data(base: Folder, head: Folder) -> bool:
    """Whether only the card or other documentation changed, so that no row needs to be read."""
    try:
        sources = [folder.source() for folder in (base, head)]
    except Unreadable:
        return False
    layouts = [source.layout for source in sources]
    names = {*base.names, *head.names, *layouts[0].assets, *layouts[1].assets}
    changed = {name for name in names if not head.has_same(name, base)}
    has_media = any(media_fields(sources[1].manifest.media, name) for name in layouts[1].rows)
    if sources[0].manifest != sources[1].manifest or (has_media and any(map(is_versioned, changed))):
        return False
    return not any(
        changed.intersection([MANIFEST_FILE, *layout.rows, *layout.joined, *layout.assets, *layout.unclaimed])
        for layout in layouts
    )


def _row_events(reading: DatasetRows, row_id: str, todays_id: Sequence[str]) -> Iterator[RowEvent]:
    """What happened to the row. Versions from before the manifest had an `id` are read with today's."""
    comparison = reading.comparison or reading.partial
    for part in comparison.changes if comparison else ():
        fields = part.id or todays_id
        for index in _indexes_with_id([new for _, new in part.modified], fields, row_id):
            old, new = rows_of(rebatch(part.modified[index]))
            edited = [*changed_fields(old, new, part.ignored), *part.replaced_media.get(part.modified[index][1], ())]
            edited += [PATH] if part.is_moved(part.modified[index]) else []
            names = ("(not shown)" if is_private(name) else name for name in dict.fromkeys(edited))
            yield RowEvent("modified", part.part or None, tuple(names))
        yield from (RowEvent("removed", part.part or None) for _ in _indexes_with_id(part.removed, fields, row_id))
        yield from (RowEvent("added", part.part or None) for _ in _indexes_with_id(part.added, fields, row_id))
    if not comparison and (source := reading.head or reading.base):
        for batch in source.batches():
            if row_id in map(id_text, batch.ids(source.id or todays_id)):
                yield RowEvent("added" if reading.head else "removed", batch.file.part or None)


def _indexes_with_id(refs: Sequence[RowRef], id_fields: Sequence[str], row_id: str) -> list[int]:
    ids = chain.from_iterable(batch.ids(id_fields) for batch in rebatch(refs))
    return [index for index, candidate in enumerate(ids) if id_text(candidate) == row_id]
