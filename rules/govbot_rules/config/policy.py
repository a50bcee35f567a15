"""`.govbot.yml`: the policy that judges a change."""

import re
from collections.abc import Collection
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from govbot_rules.config.settings import LENIENT_NUMBER, InvalidKey, KeyPath, Settings, Text, Texts, invalid, nearest
from govbot_rules.core.bump_table import KINDS, Bump
from govbot_rules.core.dates import day_in
from govbot_rules.core.findings import RuleId
from govbot_rules.core.globs import leaves_folder
from govbot_rules.core.text import code

Count = Annotated[int, Field(ge=0, strict=True), LENIENT_NUMBER]
Percent = Annotated[float, Field(ge=0, le=100, strict=True), LENIENT_NUMBER]
Gap = Annotated[float, Field(gt=0, le=100, strict=True), LENIENT_NUMBER]
Ratio = Annotated[float, Field(gt=1, strict=True), LENIENT_NUMBER]

_HANDLE = re.compile(r"@[\w-]+(/[\w.-]+)?")


def _section(default: Any = None) -> Any:
    """A nested section, which has its defaults if it is left out."""
    # With a model instance as the default, pydantic would build each section's validator at import, which is slow.
    return Field(default=default or {}, validate_default=True)


class BumpPolicy(Settings):
    """`bump`: how much a patch may change, and other bumps for kinds of change."""

    patch_max_added: Count = 1
    patch_max_shift: Percent = 1
    patch_max_modified: Percent = 50
    kinds: dict[str, Bump] = Field(default_factory=dict)

    @field_validator("kinds", mode="before")
    @classmethod
    def _known_kinds(cls, kinds: Any) -> Any:
        for kind in kinds if isinstance(kinds, dict) else ():
            if kind not in KINDS:
                raise invalid(f"unknown kind; the nearest valid one is {code(nearest(kind, list(KINDS)))}", kind)
        return kinds


class Representation(Settings):
    """`representation`: the points off target at which a group warns, and at which the card must document it."""

    warn: Percent = 5
    document: Percent = 10


class Minimums(Settings):
    """`minimums`: the fewest rows in the dataset and in a group, and how many axes must have such groups."""

    rows: Count = 50
    group: Count = 8
    axes: Count = 3


class Pairwise(Settings):
    """`pairwise`: the fewest rows in a cell, and whether three axes form cells too."""

    min: Count = 4
    order: Literal[2, 3] = 2


class Slices(Settings):
    """`slices`: when results are required, and how their slices are tested."""

    min_n: Annotated[int, Field(ge=1, strict=True), LENIENT_NUMBER] = 5
    required_for: tuple[Literal["patch", "minor", "major"], ...] = ("major",)
    gate: Literal["threshold", "significant"] = "threshold"
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    correction: Literal["bonferroni", "holm"] = "bonferroni"


class Calibration(Settings):
    """The two columns of the results from which calibration error is computed."""

    confidence: Text
    correct: Text


class Metric(Settings):
    """One of `metrics`: how to score it, and how far behind a slice may be."""

    better: Literal["higher", "lower"] = "higher"
    warn_gap: Gap | None = None
    fail_gap: Gap | None = None
    warn_ratio: Ratio | None = None
    fail_ratio: Ratio | None = None
    limit: Annotated[float, Field(ge=0, le=1)] | None = None
    column: Text | None = None
    equals: Text | None = None
    among: Texts | None = Field(None, alias="in")
    scale: tuple[float, float] | None = None
    where: dict[str, Texts] = Field(default_factory=dict)
    calibration: Calibration | None = None

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.better == "higher" and (self.warn_ratio or self.fail_ratio):
            raise invalid("a ratio needs `better: lower`", "warn_ratio" if self.warn_ratio else "fail_ratio")
        if self.scale and self.scale[0] >= self.scale[1]:
            raise invalid("should go from the lowest value to the highest", "scale")
        if sum(way is not None for way in (self.equals, self.among, self.scale, self.calibration)) > 1:
            raise invalid("takes only one of `equals`, `in`, `scale` and `calibration`")
        return self

    @property
    def has_thresholds(self) -> bool:
        return any((self.warn_gap, self.fail_gap, self.warn_ratio, self.fail_ratio))


class Quorum(Settings):
    """The approvals that one bump level needs, and the roles that must be among them."""

    count: Count = 2
    roles: Texts | None = None


class PatchQuorum(Quorum):
    count: Count = 1


class Reviews(Settings):
    """`reviews`: each role's people and teams, and a quorum for each bump level."""

    roles: dict[str, Texts] = Field(default_factory=dict)
    patch: PatchQuorum = _section()
    minor: Quorum = _section()
    major: Quorum = _section()

    @model_validator(mode="after")
    def _handles(self) -> Self:
        for role, members in self.roles.items():
            if not members or not all(map(_HANDLE.fullmatch, members)):
                raise invalid('should list people and teams, such as `["@ada", "@acme/ml"]`', "roles", role)
        return self

    def quorum(self, level: Bump) -> tuple[int, tuple[str, ...]]:
        """How many approvals a level needs, and the seats (role names) that they must fill."""
        quorum = {"minor": self.minor, "major": self.major}.get(level, self.patch)
        seats = quorum.roles if quorum.roles is not None else tuple(self.roles) if level in ("minor", "major") else ()
        return max(quorum.count, len(seats)), seats


class CodeOwnersPolicy(Settings):
    required: Texts = ()


class AgreementPolicy(Settings):
    min: Annotated[float, Field(ge=-1, le=1)] = 0.6
    min_minority: Percent = 10


class CommentPolicy(Settings):
    """`comment`: how many edited or added rows of each dataset the pull request's comment shows."""

    rows: Count = 0


class Waiver(Settings):
    """Turns a rule's findings into notices until a given day. `dataset` and `subject` are globs that narrow it."""

    rule: Text
    dataset: Text | None = None
    subject: Text | None = None
    reason: Annotated[str, Field(pattern=r"\S")]
    expires: date

    @field_validator("expires", mode="before")
    @classmethod
    def _written_as_a_day(cls, day: Any) -> Any:
        found = day_in(str(day))
        if found is None:
            raise invalid("should be a day that can be read in only one way, such as YYYY-MM-DD")
        return found


_DEFAULT_METRICS = {
    "direction_accuracy": {"warn_gap": 5, "fail_gap": 10, "limit": 0.85},
    "label_accuracy": {"warn_gap": 5, "fail_gap": 10},
    "hallucination": {"better": "lower", "warn_ratio": 2, "fail_ratio": 5},
    "range_compliance": {},
    "confidence_calibration": {
        "better": "lower",
        "calibration": {"confidence": "confidence", "correct": "label_accuracy"},
    },
}


class Policy(Settings):
    """The whole of `.govbot.yml`."""

    datasets: Texts = ("**/datasets/*",)
    language: Literal["en", "tr"] = "en"
    bump: BumpPolicy = _section()
    representation: Representation = _section()
    minimums: Minimums = _section()
    pairwise: Pairwise = _section()
    existing_gaps: Literal["fail", "warn"] = "fail"
    slices: Slices = _section()
    metrics: dict[str, Metric] = _section(_DEFAULT_METRICS)
    reviews: Reviews = _section()
    codeowners: CodeOwnersPolicy = _section()
    agreement: AgreementPolicy = _section()
    comment: CommentPolicy = _section()
    review_every_days: Count = 90
    rules: dict[RuleId, Literal["error", "warning", "off"]] = Field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()
    overrides: dict[str, "Policy"] = Field(default_factory=dict)

    @field_validator("datasets")
    @classmethod
    def _inside_the_repository(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        if any(leaves_folder(pattern.lstrip("!/")) for pattern in patterns):
            raise invalid("must stay inside the repository")
        return patterns

    @classmethod
    def parse(cls, given: object) -> Self:
        policy = super().parse(given)
        policy._check_seats(())
        for name, override in policy.overrides.items():
            for key in {"datasets", "overrides"} & override.model_fields_set:
                raise InvalidKey(("overrides", name, key), "cannot be set for one dataset")
            policy.for_dataset(name)._check_seats(("overrides", name))
        return policy

    def check_rule_ids(self, known: Collection[RuleId], prefix: KeyPath = ()) -> None:
        """Raises `InvalidKey` if `rules` or a waiver names an unknown rule. The caller gives the registry's ids."""
        named: dict[KeyPath, RuleId] = {("rules", rule): rule for rule in self.rules}
        named |= {("waivers", index, "rule"): waiver.rule for index, waiver in enumerate(self.waivers)}
        for key, rule in named.items():
            if rule not in known:
                suggestion = code(nearest(rule, list(known)))
                raise InvalidKey((*prefix, *key), f"unknown rule; the nearest valid one is {suggestion}")
        for name, override in self.overrides.items():
            override.check_rule_ids(known, ("overrides", name))

    def _check_seats(self, prefix: KeyPath) -> None:
        for level in ("patch", "minor", "major"):
            for seat in self.reviews.quorum(level)[1]:
                if seat not in self.reviews.roles:
                    key = (*prefix, "reviews", level, "roles")
                    raise InvalidKey(key, f"{code(seat)} is not one of `reviews.roles`")

    def for_dataset(self, *names: str) -> Self:
        """The policy with these names' overrides merged over it, later names last."""
        policy = self
        for name in dict.fromkeys(names):
            if name in self.overrides:
                policy = _merged(policy, self.overrides[name])
        return policy


def _merged(under: Any, over: Any) -> Any:
    """`over` merged into `under`, key by key. A policy's waivers add up, and its `metrics` are replaced whole."""
    if isinstance(over, dict):
        return {**under, **over}
    if not isinstance(over, Settings):
        return over
    merged = {key: _merged(getattr(under, key), getattr(over, key)) for key in over.model_fields_set}
    if isinstance(over, Policy):
        merged["waivers"] = under.waivers + over.waivers
        merged["metrics"] = over.metrics if "metrics" in merged else under.metrics
    return under.model_copy(update=merged)
