"""Whether the labels and texts can be trusted. Each part is imported only for a dataset that uses it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.dataset.versions import Reading
from govbot.formats.batches import rebatch
from govbot.repo.trees import Tree
from govbot.trust.personal import personal_data
from govbot_rules.config.policy import Policy
from govbot_rules.core.places import Problem
from govbot_rules.facts.trust import Trust


class Assessment(Struct):
    trust: Trust
    problems: list[Problem]
    notes: list[str]

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """What cannot be read is a finding, has no figures, and stops nothing else."""
        try:
            yield
        except Unreadable as error:
            self.problems.append(error.problem)


def assess(reading: Reading, policy: Policy, merged: Callable[[Tree], Tree], *, audit: bool) -> Assessment:
    head, counted = reading.head, reading.counted
    assert head and counted
    manifest, found = head.manifest, Assessment(Trust(), [], [])
    if policy.rules.get("personal-data") != "off":
        changes = reading.comparison.changes if reading.comparison else None
        written = head.batches() if changes is None else rebatch([ref for own in changes for ref in own.written])
        found.trust = Trust(personal=personal_data(written, manifest.text, counted.census.id))
    for name in [name for name, label in manifest.labels.items() if label.raters]:
        from govbot.trust.ratings import with_ratings

        with found.attempt():
            found.trust = with_ratings(found.trust, name, head, counted.census, found.notes)
    if manifest.text:
        from govbot.trust.duplicates import with_duplicates

        with found.attempt():
            found.trust = with_duplicates(found.trust, head, counted.census, found.notes)
    if manifest.held_out_from and found.trust.overlap:
        from govbot.trust.leaks import leaks_of

        with found.attempt():
            forgiving = policy.existing_gaps == "warn"
            base = reading.base.within(merged(reading.base.tree)) if reading.base and forgiving else None
            leaks = leaks_of(head.within(merged(head.tree)), base, found.notes, all_existing=audit and forgiving)
            near = sum(leak.rows.rows for leak in leaks if leak.kind == "near")
            exact = sum(leak.rows.rows for leak in leaks) - near
            overlap = replace(found.trust.overlap, contaminated=exact, near=near)
            found.trust = replace(found.trust, leaks=leaks, overlap=overlap)
    return found
