"""What a rule says, and what is said about a rule."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Level = Literal["error", "pending", "warning", "notice"]
Verdict = Literal["fail", "pending", "pass"]
RuleId = Literal[
    "dataset-readable",
    "row-ids",
    "row-schema",
    "ungoverned-file",
    "unread-data",
    "version-bump",
    "changelog-entry",
    "changelog-history",
    "deletion-reason",
    "card-complete",
    "card-figures",
    "representation",
    "minimums",
    "pairwise-minimum",
    "manifest-loosened",
    "results",
    "disparate-impact",
    "slice-limit",
    "approvals",
    "codeowners-coverage",
    "codeowners-approval",
    "policy-change",
    "waiver-expired",
    "card-age",
    "label-agreement",
    "label-balance",
    "degenerate-rater",
    "label-provenance",
    "contamination",
    "duplicate-rows",
    "personal-data",
    "saturation",
]

LEVELS: tuple[Level, ...] = ("error", "pending", "warning", "notice")
BLOCKING = ("error", "pending")
UNWAIVABLE = {"approvals", "codeowners-approval", "codeowners-coverage", "policy-change", "dataset-readable"}


class Finding(Struct, frozen=True, kw_only=True, gc=False):
    """`message` and `fix` are plain text in which whatever comes from the repository went through `text.code`."""

    rule: RuleId
    level: Level
    dataset: str | None = None
    folder: str | None = None  # the dataset's, since two may have one name
    subject: str | None = None
    message: str
    fix: str
    path: str | None = None
    line: int | None = None
    # An existing gap, stale results or the gate lowered it, so the policy's `rules` cannot raise it again.
    lowered: bool = False
    cause: RuleId | None = None  # the rule whose error it names; a waiver of that rule applies too


class Rule(Struct, frozen=True, kw_only=True):
    """One rule's entry in `govbot rules` and the docs. The texts are Markdown."""

    id: RuleId
    summary: str
    finds: tuple[tuple[str, str], ...]  # a condition, and its level in words
    example: str
    remedy: str

    def finding(
        self,
        level: Level,
        message: str,
        fix: str,
        *,
        subject: str | None = None,
        path: str | None = None,
        line: int | None = None,
        lowered: bool = False,
    ) -> Finding:
        """With `lowered`, a blocking finding becomes a warning. The dataset's name is filled in by `judge`."""
        if lowered and level in BLOCKING:
            level = "warning"
        return Finding(
            rule=self.id, level=level, subject=subject, message=message, fix=fix, path=path, line=line, lowered=lowered
        )


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    levels = {finding.level for finding in findings}
    return "fail" if "error" in levels else "pending" if "pending" in levels else "pass"
