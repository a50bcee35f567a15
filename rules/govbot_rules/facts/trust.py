"""Facts about whether the labels and scores can be trusted."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from govbot_rules.core.places import Place
from govbot_rules.facts.faults import Fault

PersonalKind = Literal["e-mail address", "phone number", "IBAN", "card number", "Turkish identity number"]
LeakKind = Literal["new", "existing", "near"]  # existing: the base leaks the same text
BiasKind = Literal["position", "length", "self"]

STUCK_RUN = 30  # a machine rater that gives one answer for so many rows in a row looks stuck


class RaterPair(Struct, frozen=True, kw_only=True):
    """How well two raters agree on the `n` rows that both rated. `raw` is the share of equal ratings."""

    raters: tuple[str, str]
    n: int
    raw: float | None
    kappa: float | None
    prevalence_index: float | None
    bias_index: float | None


class Bias(Struct, frozen=True, kw_only=True):
    """The shares of a rater's verdicts for the first answer, the longer and its own, and that survive a swap."""

    rater: str
    first: float | None
    longer: float | None
    own: float | None
    consistent: float | None


class Preference(Struct, frozen=True, kw_only=True):
    """A machine's share of verdicts for one kind of answer, beside the humans' share on the same rows, or a half."""

    label: str
    rater: str
    kind: BiasKind
    rows: int
    share: float
    expected: float
    against_humans: bool
    p: float


class Agreement(Struct, frozen=True, kw_only=True):
    """How well all raters of a label agree on the `items` rows that have two or more ratings."""

    label: str
    items: int
    raw: float | None
    fleiss: float | None
    alpha: float | None
    classes: Mapping[str, int]
    pairs: tuple[RaterPair, ...]
    bias: tuple[Bias, ...] = ()  # one for each rater, if the label compares two answers


class Overlap(Struct, frozen=True, kw_only=True):
    """How many rows are in the held-out files, exactly or nearly, and how many repeat another row's text."""

    contaminated: int | None
    near: int | None
    duplicates: int
    conflicting: int


class Run(Struct, frozen=True, kw_only=True):
    """The longest stretch of rows in which a machine rater gives one answer while another rater's answers vary."""

    label: str
    rater: str
    answer: str
    rows: int
    start: Place


class Leak(Struct, frozen=True, kw_only=True):
    """Rows whose text is in the held-out files."""

    kind: LeakKind
    rows: Fault
    found_in: Place  # where the first row's text is
    upstream: bool = False  # the base branch gained these rows after the merge base


class PaddedLeak(Struct, frozen=True, kw_only=True):
    """New rows of one split that hold a text of the other among more words, far more often than its earlier rows do."""

    split: str
    other: str
    rows: Fault
    new_rows: int  # all that the change adds to the split, or rewords


class Trust(Struct, frozen=True, kw_only=True):
    """Rater agreement, leaks, duplicates and personal data in the head's rows."""

    agreement: tuple[Agreement, ...] = ()
    human_ratings: Mapping[str, Mapping[str, int]] = {}  # by label, then by class
    runs: tuple[Run, ...] = ()
    preferences: tuple[Preference, ...] = ()
    overlap: Overlap | None = None
    absent_text: tuple[str, ...] = ()  # the fields of `text` that no row has
    leaks: tuple[Leak, ...] = ()
    copies: Fault | None = None  # the rows that repeat an earlier row's text
    split_leaks: Mapping[tuple[str, str], Fault] = {}  # those of one part that repeat an earlier part's, by both
    new_split_leaks: Mapping[tuple[str, str], Fault] = {}  # the rows by which the change makes such a leak
    padded_leaks: tuple[PaddedLeak, ...] = ()
    conflicts: Fault | None = None  # for each text whose labels differ, the first row that disagrees
    personal: Mapping[PersonalKind, Fault] = {}
