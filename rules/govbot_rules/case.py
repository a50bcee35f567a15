"""One dataset's facts and policy, with what several rules derive from them."""

from collections.abc import Iterator
from functools import cached_property

from govbot_rules.analysis.bump import infer_bump
from govbot_rules.analysis.cells import groups_of, thin_cells, without_copies
from govbot_rules.analysis.renames import as_named_in
from govbot_rules.analysis.slices import slice_report
from govbot_rules.config.policy import Policy
from govbot_rules.core.findings import Level
from govbot_rules.core.places import MANIFEST_FILE, in_folder
from govbot_rules.core.text import fold_names
from govbot_rules.facts.cards import Card, Entry
from govbot_rules.facts.dataset import DatasetFacts, Profile
from govbot_rules.facts.faults import Fault, FaultKey
from govbot_rules.facts.trust import Trust
from govbot_rules.report import Bumps, Cell, Group, SliceReport


class Case:
    """What a dataset's rules judge. `card` and `profile` are the head's; `policy` has the dataset's overrides."""

    def __init__(self, facts: DatasetFacts, policy: Policy) -> None:
        self.facts, self.policy = facts, policy
        self.card: Card | None = facts.head.card if facts.head else None
        self.profile: Profile | None = facts.head.profile if facts.head else None
        self.base_card: Card | None = facts.base.card if facts.base else None
        self.base_profile: Profile | None = facts.base.profile if facts.base else None
        self.trust = facts.trust or Trust()
        self.manifest_path = in_folder(facts.folder, MANIFEST_FILE)
        self.card_path = self.card.path if self.card else in_folder(facts.folder, "card.md")

    @cached_property
    def bump(self) -> Bumps:
        return infer_bump(self.facts, self.policy)

    @property
    def strict_level(self) -> Level:
        """The level of a strict rule's findings: a warning in a patch, and an error in any larger change."""
        return "warning" if self.bump.level == "patch" else "error"

    @property
    def rows_are_unread(self) -> bool:
        """Whether all rows are unread data. A change that leaves no readable row, where there were some, is not so."""
        had_rows = self.base_profile and self.base_profile.rows
        return bool(self.facts.head and self.facts.head.is_unread and not had_rows)

    @cached_property
    def renamed_base(self) -> Profile | None:
        """The base's profile, with the head's names for its axes and fields."""
        base, head, diff = self.facts.base, self.facts.head, self.facts.diff
        return as_named_in(head, base, diff.fields_renamed) if base and head and diff else self.base_profile

    @property
    def gap_baseline(self) -> Profile | None:
        """The base's profile under `existing_gaps: warn`, where a gap that it has too only warns. Otherwise None."""
        return self.renamed_base if self.policy.existing_gaps == "warn" else None

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        return tuple(groups_of(self.profile, self.base_profile)) if self.profile else ()

    @property
    def copies_caveat(self) -> tuple[str, ...]:
        """The sentence that ends a message about a gap, if added copies were left out of its figures."""
        copies = sum(self.profile.copies.values()) if self.profile else 0
        caveat = f"Added copies, whatever their label or group, and placeholders do not count ({copies:,} here)."
        return (caveat,) if copies else ()

    @cached_property
    def cells(self) -> tuple[Cell, ...] | None:
        """The cells below the minimum, or None if there are too many to list."""
        return thin_cells(without_copies(self.profile), self.policy.pairwise) if self.profile else ()

    @cached_property
    def slice_report(self) -> SliceReport | None:
        results, version = self.facts.results, self.card.version if self.card else None
        if not (results.scores and self.profile):
            return None
        return slice_report(results.scores, self.profile, self.policy, version, stale=results.stale)

    @cached_property
    def new_entries(self) -> list[Entry]:
        """The changelog's new or reworded entries for the head's version."""
        card = self.card
        return [entry for entry in card.entries_since(self.base_card) if entry.version == card.version] if card else []

    def remedy(self, by_hand: str) -> str:
        """What to do about a fault that may only show that the manifest is behind the data."""
        if not self.facts.manifest_edits:
            return by_hand
        return f"Run `govbot fix`, which brings `dataset.yml` up to date. If that leaves this fault: {by_hand}"

    def faults(self, *kinds: str) -> Iterator[tuple[FaultKey, Fault, bool]]:
        """The head's faults of these kinds, each with whether it only warns because the base has it too."""
        base, diff = self.gap_baseline, self.facts.diff
        base_rows = {fold_names(*key): fault.rows for key, fault in base.faults.items()} if base else {}
        faults = {**(self.profile.faults if self.profile else {}), **(diff.faults if diff else {})}
        for key, fault in faults.items():
            if key[0] in kinds:
                yield key, fault, base_rows.get(fold_names(*key), 0) >= fault.rows
