"""A finding: one thing that a rule reports."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from msgspec import Struct

Level = Literal["error", "pending", "warning", "notice"]
Verdict = Literal["fail", "pending", "pass"]
RuleId = str  # such as `version-bump`; `checks.registry` has them all

LEVELS: tuple[Level, ...] = ("error", "pending", "warning", "notice")
BLOCKING = ("error", "pending")


class FindingData(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What an output needs to merge or shorten findings, so that no code has to read a message."""

    caveats: tuple[str, ...] = ()  # the sentences that end the message, such as "The base has this gap too."
    limit: int | None = None  # the policy's limit that was missed
    owners: tuple[str, ...] = ()  # the code owners, one of whom must approve
    not_counted: tuple[str, ...] = ()  # the logins whose approvals the message says were not counted
    brief_fix: str | None = None  # the fix without the advice that all findings about reviews share
    waived_until: date | None = None  # the last day of the waiver without which it would block


NO_DATA = FindingData()


class Finding(Struct, frozen=True, kw_only=True, gc=False):
    """What is wrong, where, and how to fix it.

    `message` and `fix` are plain text. Whatever they quote from the repository has gone through `text.code`.
    """

    rule: RuleId
    level: Level
    dataset: str | None = None
    folder: str | None = None  # the dataset's folder, since two datasets may have one name
    subject: str | None = None  # what a waiver can name: a group, a cell or a path
    message: str
    fix: str
    path: str | None = None
    line: int | None = None
    # An existing gap, stale results or the gate lowered the level, so the policy's `rules` cannot raise it again.
    lowered: bool = False
    cause: RuleId | None = None  # the rule whose error it repeats; a waiver of that rule applies too
    data: FindingData = NO_DATA


def waived_until(findings: Iterable[Finding]) -> date | None:
    """The last day on which waivers keep all of these findings from blocking; None if they need no waiver."""
    return min(filter(None, (finding.data.waived_until for finding in findings)), default=None)


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    levels = {finding.level for finding in findings}
    return "fail" if "error" in levels else "pending" if "pending" in levels else "pass"
