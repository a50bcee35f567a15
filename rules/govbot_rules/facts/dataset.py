"""What was read about one dataset."""

from collections.abc import Mapping
from datetime import date
from typing import Literal

from msgspec import Struct
from msgspec import field as field_options

from govbot_rules.config.manifest import Manifest, Pairing
from govbot_rules.config.settings import KeyChange
from govbot_rules.core.places import Place, Problem
from govbot_rules.facts.baseline import Baseline
from govbot_rules.facts.cards import Card
from govbot_rules.facts.faults import Fault, FaultKey
from govbot_rules.facts.scores import Results
from govbot_rules.facts.trust import Trust

Kind = Literal["text", "number", "boolean", "list", "object"]


class AxisFacts(Struct, frozen=True, kw_only=True):
    """One axis, and the rows in each of its groups."""

    name: str
    title: str | None
    counts: Mapping[str, int]  # every declared group, even an empty one, in the manifest's order
    targets: Mapping[str, float]
    valued: int  # the rows that have a group
    closed: bool  # only declared groups are allowed
    multi: bool  # a row may be in several groups
    stray: bool  # inferred from tags that under half of the rows have
    pairing: Pairing
    # For each combination in `Profile.sizes`, its groups on this axis: none, one, or several if `multi`.
    column: list[tuple[str, ...]]

    def share(self, group: str) -> float:
        """The group's percentage of the rows that have a group on this axis."""
        return 100 * self.counts.get(group, 0) / self.valued if self.valued else 0.0


class Profile(Struct, frozen=True, kw_only=True):
    """One version's rows, counted by combination of groups."""

    rows: int
    id: tuple[str, ...]
    axes: Mapping[str, AxisFacts]
    sizes: list[int]  # the rows in each combination
    faults: Mapping[FaultKey, Fault]
    copies: Mapping[int, int] = {}  # by combination: the rows that the change adds as copies of others


class LabelChange(Struct, frozen=True, kw_only=True):
    """The rows in which one value of a label, or one group, was replaced by another.

    A value is None if `is_private` holds for it, and "" if it is blank. Any other may still be row content: show it
    only if it has no personal data and many rows hold it.
    """

    field: str
    is_axis: bool
    old: str | None
    new: str | None
    rows: tuple[str, ...]  # all of their ids, safe to show


class LabelMove(Struct, frozen=True):
    """Label changes as a report shows them. A value is None where it may be row content, and "" if it is blank."""

    field: str
    old: str | None = field_options(name="from")
    new: str | None = field_options(name="to")
    n: int
    rows: tuple[str, ...]


class ShownRow(Struct, frozen=True):
    """A row of the head that `comment.rows` asks for. It is the only row content among the facts."""

    name: str
    values: Mapping[str, str]
    edited: tuple[str, ...] | None  # its edited fields; None if it was added


class ReleaseTag(Struct, frozen=True):
    """The tag of the head's version."""

    name: str
    commit: str
    fingerprint: str | None  # of the rows there; None if they are absent or unreadable


class EmptiedGroup(Struct, frozen=True, kw_only=True):
    """A group that has rows in the base and none in the head. Those not counted here moved to another group."""

    axis: str
    group: str
    rows: int
    removed: int
    ungrouped: int  # still there, with no group on the axis


class PartDiff(Struct, frozen=True, kw_only=True):
    """How one part differs. A dataset without parts has one, named ""."""

    name: str
    base: int
    head: int
    added: int
    removed: int
    modified: int
    fields_added: tuple[str, ...] = ()
    fields_removed: tuple[str, ...] = ()
    fields_renamed: Mapping[str, str] = {}  # dotted paths; each is also among the removed and the added
    fields_modified: Mapping[str, int] = {}
    required_added: tuple[str, ...] = ()  # dotted paths
    required_removed: tuple[str, ...] = ()
    retyped: Mapping[str, tuple[tuple[Kind, ...], tuple[Kind, ...]]] = {}  # the base's kinds, and the new ones
    removed_ids: tuple[str, ...] = ()  # a few, safe to show
    repointed: int = 0  # the edited rows that only follow their own file, or a media file, to its new path
    relabelled: int = 0  # the edited rows in which a label or a group was replaced; once for each answer inside a text
    label_changes: tuple[LabelChange, ...] = ()


class RowMove(Struct, frozen=True):
    """Rows whose meaning changed with their file or their position. A name that ends with `/` is a folder's."""

    how: Literal["relabelled", "retired", "misaligned"]
    origin: str
    destination: str  # if misaligned, the file that lines up with the origin
    rows: int


Harm = Literal[
    "garbled",
    "cut",
    "moved",
    "swapped",
    "reordered",
    "shortened",
    "thinned",
    "emptied",
    "pasted",
    "flattened",
    "replaced",
    "misanswered",
    "swallowed",
    "wiped",
    "renumbered",
    "displaced",
    "commented",
    "mangled",
    "respelled",
    "scrambled",
    "miscalculated",
    "numbers",
    "unasked",
    "unopposed",
    "serialised",
    "affixed",
    "reshaped",
    "doubled",
    "unaligned",
    "unlisted",
    "unquoted",
    "unflagged",
    "gathered",
]


class Damage(Struct, frozen=True):
    """Edits of one field that look like an accident."""

    harm: Harm
    field: str
    rows: int
    place: str  # of the first such row
    is_sampled: bool = False  # the edit is very large, and more rows may be damaged
    others: tuple[str, ...] = ()  # the fields that it no longer fits


class MediaChanges(Struct, frozen=True, kw_only=True):
    """The pictures, recordings and other files of rows that were replaced by those of other rows."""

    exchanged: tuple[str, ...] = ()  # for each such row or file, the file that it has now
    lost: int = 0  # the files that gave way to a copy of another row's; 0 if they are few


class Diff(Struct, frozen=True, kw_only=True):
    """How the head's rows differ from the base's."""

    parts: tuple[PartDiff, ...]
    parts_added: tuple[str, ...] = ()
    parts_removed: tuple[str, ...] = ()
    parts_renamed: Mapping[str, str] = {}  # those of moved files; `parts` has them under their new names
    faults: Mapping[FaultKey, Fault] = {}  # those that only a comparison shows
    emptied: tuple[EmptiedGroup, ...] = ()
    copies: Fault | None = None  # the added rows that copy another but for its id
    placeholders: Fault | None = None  # the added rows with a text such as `TODO`
    conflicting: Fault | None = None  # the added rows with another's text under another label
    wiped: int = 0  # the edited rows whose text became a blank, a comment, a filler or another row's; 0 if they are few
    records_dropped: int = 0  # the objects that left lists inside edited rows: any case, or many others
    lines_cut: int = 0  # from Markdown bodies; 0 if they are few
    revealed: tuple[str, int] | None = None  # a label, and the many edited rows whose text now holds its value
    damage: tuple[Damage, ...] = ()  # the most widespread first
    moves: tuple[RowMove, ...] = ()  # the largest first
    switched_off: Mapping[str, int] = {}  # the rows that a field such as `skip` takes out of use, by that field
    media: MediaChanges = MediaChanges()
    cases_added: int = 0  # to edited rows that group cases

    @property
    def fields_renamed(self) -> dict[str, str]:
        return {old: new for part in self.parts for old, new in part.fields_renamed.items()}

    @property
    def added(self) -> int:
        return sum(part.added for part in self.parts)

    @property
    def removed(self) -> int:
        return sum(part.removed for part in self.parts)

    @property
    def modified(self) -> int:
        return sum(part.modified for part in self.parts)


class SplitSize(Struct, frozen=True, kw_only=True):
    """A split of a Hugging Face card: the size that its `dataset_info` states, and the true one."""

    config: str
    split: str
    files: tuple[str, ...]
    stated: int | None
    rows: int | None  # None where govbot cannot count them
    place: Place

    @property
    def is_stale(self) -> bool:
        return None not in (self.stated, self.rows) and self.stated != self.rows


class Version(Struct, frozen=True, kw_only=True):
    """A dataset at one commit. `profile` is None where `problems` says why it cannot be read."""

    folder: str
    manifest: Manifest  # the one that it was read with
    has_unreadable_card: bool = False
    has_manifest: bool
    card: Card | None
    profile: Profile | None
    problems: tuple[Problem, ...] = ()
    unread: tuple[str, ...] = ()  # the files that hold data which govbot cannot read
    splits: tuple[SplitSize, ...] = ()  # only of a head

    @property
    def is_unread(self) -> bool:
        """Whether all of its data is unread, so that a count of 0 rows would be untrue."""
        return bool(self.unread and self.profile and not self.profile.rows)

    @property
    def number(self) -> str | None:
        """The version that its card states."""
        return self.card.version if self.card else None


class UnreadChange(Struct, frozen=True):
    """A change to a file of data that govbot cannot read."""

    name: str
    how: Literal["added", "edited", "shrunk", "moved", "removed"]
    sizes: tuple[int, int] = (0, 0)  # the bytes before and after, where it was edited or shrunk
    was_read: bool = False  # a DVC pointer whose content is at hand; the bump must not depend on that


class AssetChanges(Struct, frozen=True, kw_only=True):
    """The changes to files other than rows that need more than a patch."""

    removed: tuple[str, ...] = ()  # assets, and not those that only moved
    wiped: tuple[str, ...] = ()  # assets that were emptied or broken, or all overwritten with one content
    wiped_media: tuple[str, ...] = ()  # the pictures and recordings among those
    unread: tuple[UnreadChange, ...] = ()

    @property
    def lost(self) -> list[UnreadChange]:
        """The unread data that may have lost rows."""
        return [change for change in self.unread if change.how in ("shrunk", "removed") and not change.was_read]


class Loosening(Struct, frozen=True):
    """One way in which a manifest checks less than the base's."""

    key: str  # such as `axes.gender.targets`
    effect: str  # such as "the axis `gender` has no targets any more"


class Outcome(Struct, frozen=True):
    """The rows as the stricter manifest counts them. Only rows that the change adds or edits can have faults."""

    profile: Profile
    trust: Trust


class Retrial(Struct, frozen=True, kw_only=True):
    """The change, applied to the base branch's rows and counted under the base branch's stricter manifest."""

    checks: Manifest  # that manifest, reduced to the fields and axes that the head still has
    before: Outcome
    without_additions: Outcome  # after only the removals and edits
    after: Outcome


class Loosened(Struct, frozen=True):
    """How the head's manifest checks less than the base's, and what the base's would have found."""

    by_change: tuple[Loosening, ...] = ()  # leaves out the checks that the base branch gained after the merge base
    at_merge_base: Retrial | None = None  # only if the change loosens a check
    at_tip: Retrial | None = None  # only if the base branch has changed the manifest since


class ManifestEdit(Struct, frozen=True):
    """An edit that `dataset.yml` needs in order to follow the data, and that `govbot fix` makes."""

    cause: str  # such as "`answer` is now `truth`"
    key: tuple[str, ...]
    action: Literal["replace", "rename", "add", "remove"]  # `replace` is for a value, and `rename` for a key inside
    new: object = None
    old: str = ""


class MergeFaults(Struct, frozen=True, kw_only=True):
    """What a badly resolved merge left in a dataset."""

    marked: tuple[str, ...] = ()  # the paths of text files that gained a conflict's markers
    undoing: str | None = None  # a merge commit that dropped the base branch's edits of rows


class DatasetFacts(Struct, frozen=True, kw_only=True):
    """All that the rules know about one dataset: both versions, and what changed."""

    name: str
    base: Version | None  # None for a new dataset
    head: Version | None  # None for a removed one
    diff: Diff | None = None  # None unless both can be read
    partial_diff: Diff | None = None  # where the base has faults: from those of its records that can be read
    manifest_changes: tuple[KeyChange, ...] = ()
    manifest_edits: tuple[ManifestEdit, ...] = ()  # those that are still to be made
    changed_assets: tuple[str, ...] = ()
    asset_changes: AssetChanges = AssetChanges()
    loosened: Loosened = Loosened()
    merge_faults: MergeFaults = MergeFaults()
    tip_version: str | None = None  # the version at the base branch's tip
    results: Results = Results()
    baseline: Baseline | None = None  # None if the base has no results that can be read
    trust: Trust | None = None
    hints: tuple[str, ...] = ()
    label_moves: tuple[LabelMove, ...] = ()
    shown_rows: tuple[ShownRow, ...] = ()
    fingerprint: str | None = None  # of the head's rows; only in an audit and for `govbot slices`
    tag: ReleaseTag | None = None  # only in an audit
    pull_request: int | None = None
    audited_on: date | None = None  # in an audit, the base is the head and nothing is compared

    @property
    def rows_removed(self) -> int:
        diff = self.diff or self.partial_diff
        return diff.removed if diff else 0

    @property
    def folder(self) -> str:
        version = self.head or self.base
        assert version
        return version.folder
