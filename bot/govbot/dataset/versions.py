"""Reads a dataset's base and head, either of which may be absent or unreadable."""

from collections.abc import Collection
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.dataset.dvc_changes import comparable_base
from govbot.dataset.folder import Folder
from govbot.dataset.unread import unread_files
from govbot.repo.trees import link_error
from govbot.row_engine.carried import Earlier
from govbot.row_engine.compare import Comparison, compare
from govbot.row_engine.count import Counted, count_rows
from govbot.row_engine.observers import ObserverFactory, no_observers
from govbot.row_engine.salvage import compare_readable
from govbot.row_engine.source import Source
from govbot_rules.core.places import Problem
from govbot_rules.facts.dataset import Profile, Version


class DatasetRows(Struct, frozen=True, kw_only=True):
    """Both versions' rows. A side is None if it is absent or unreadable, and a comparison needs both."""

    base: Source | None = None
    head: Source | None = None
    base_profile: Profile | None = None
    counted: Counted | None = None  # the head's
    comparison: Comparison | None = None
    partial: Comparison | None = None  # if the base is unreadable: a comparison with those of its records that parse
    problems: tuple[Problem, ...] = ()  # the head's


def read_rows(
    base: Folder | None,
    head: Folder | None,
    *,
    base_faults: bool = False,
    labels: Collection[str] = (),
    observers: ObserverFactory = no_observers,
    earlier: Earlier | None = None,
) -> DatasetRows:
    """Counts and compares the rows, and shows the head's to `observers`. See `compare` for the other options."""
    if head is None:
        return _base_alone(base)
    try:
        if not head.hub_card and (base is None or base.hub_card):
            head.parse_hub_card()  # without its `configs`, other files would be taken for the rows
        source, base = head.source(), base and comparable_base(base, head)
        for path in map(head.at, (*source.layout.assets, *source.layout.results)):
            if head.tree.is_link(path):
                raise link_error(path)
        reading = DatasetRows(head=source, problems=source.layout.unmatched)
        for old in base.sources_as_base(head) if base else ():
            try:
                found = compare(
                    old, source, base_faults=base_faults, labels=labels, observers=observers, earlier=earlier
                )
            except Unreadable:
                # If the head is at fault, this raises too. Otherwise, try the next way to read the base.
                reading = replace(reading, counted=reading.counted or count_rows(source, observers=observers))
            else:
                return replace(reading, base=old, base_profile=found.base, counted=found.head, comparison=found)
        partial = compare_readable(base.sources_as_base(head), source, labels) if base else None
        return replace(reading, counted=reading.counted or count_rows(source, observers=observers), partial=partial)
    except Unreadable as error:
        return DatasetRows(problems=(error.problem,))


def _base_alone(base: Folder | None) -> DatasetRows:
    for source in base.sources_as_base(None) if base else ():
        with suppress(Unreadable):
            return DatasetRows(base=source, base_profile=count_rows(source).profile)
    return DatasetRows()


def version_of(
    folder: Folder, source: Source | None, profile: Profile | None, problems: tuple[Problem, ...] = ()
) -> Version:
    """The facts about one version. An unreadable card is added to its `problems`."""
    try:
        card = folder.card
    except Unreadable as error:
        card, problems = None, (*problems, error.problem)
    return Version(
        folder=folder.path,
        manifest=source.manifest if source else folder.manifest_or_defaults,
        has_manifest=folder.has_manifest,
        card=card,
        has_unreadable_card=card is None and bool(folder.card_names[0]),
        profile=profile,
        problems=problems,
        unread=unread_files(source, profile) if source else (),
    )
