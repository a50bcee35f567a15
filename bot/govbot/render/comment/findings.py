"""Findings and approvals in the comment."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import basename

from msgspec.structs import replace

from govbot.render import phrases
from govbot.render.comment.markup import SizeBudget, folded, more
from govbot.render.digest import Item, digest, item_of
from govbot_rules.checks import registry
from govbot_rules.core.findings import LEVELS, Finding
from govbot_rules.core.places import Place
from govbot_rules.core.text import code, some
from govbot_rules.report import Approvals, Report
from govbot_rules.review.cases import DatasetReview, PolicyReview
from govbot_rules.review.quorum import handles, needs_owner

ICONS = {"error": "❌", "pending": "⏳", "warning": "⚠️", "notice": "ℹ️"}
_DETAILS = 3
_UNFOLDED = 5  # blockers shown outside a fold


def items_of(report: Report) -> list[Item]:
    """The digest, with the files that wait for the same owners as one item."""
    others, by_owners = [], defaultdict[Finding, list[Finding]](list)
    for finding in report.findings:
        if finding.data.owners and finding.path:
            by_owners[replace(finding, message="", subject=None, path=None)].append(finding)
        else:
            others.append(finding)
    items = digest(replace(report, findings=tuple(others)))
    for shared, findings in by_owners.items():
        names = some((code(basename(finding.path or "")) for finding in findings), 3)
        message = " ".join([needs_owner(f"The change to {names}", shared.data.owners), *shared.data.caveats])
        items.append(replace(item_of(findings, message), path=None))
    return sorted(items, key=lambda item: LEVELS.index(item.level))


def awaits_review(item: Item) -> bool:
    return item.level == "pending" and not registry()[item.rule].checks.keys().isdisjoint([DatasetReview, PolicyReview])


def _item_list(items: Sequence[Item], budget: SizeBudget, details: int = _DETAILS) -> str:
    shown = items[: budget.items]
    entries = []
    for item, following in zip(shown, [*shown[1:], None], strict=False):
        where = f" · {budget.text(code(Place(item.path, item.line)))}" if item.path else ""
        entry = f"- {ICONS[item.level]} {budget.text(item.message)} <sub>{item.rule}{where}</sub>"
        if item.level != "notice" and not (following and (following.rule, following.fix) == (item.rule, item.fix)):
            fix = item.findings[0].data.brief_fix or item.fix  # the comment's last line gives the shared advice once
            entry += f"<br>**{'Next' if item.level == 'pending' else 'Fix'}:** {budget.text(fix)}"
        entries += [entry, budget.bullets(item.details, details, "  ")]
    return "\n".join(filter(None, [*entries, *(f"- {line}" for line in more(len(items) - len(shown)))]))


def _counts(items: Sequence[Item]) -> str:
    return phrases.finding_counts(finding for item in items for finding in item.findings)


def _blocking(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.blocks and not awaits_review(item)]


def blockers(items: Sequence[Item], budget: SizeBudget) -> Iterator[str]:
    """The first few items that block the merge, apart from those that wait for a review."""
    blocking = _blocking(items)
    yield _item_list(blocking[:_UNFOLDED], budget)
    if len(blocking) > _UNFOLDED:
        yield f"Also blocking, and listed below: {_counts(blocking[_UNFOLDED:])}."


def folded_findings(items: Sequence[Item], budget: SizeBudget) -> Iterator[str]:
    """A fold for all blockers, if `blockers` left any out, and one each for warnings and notices."""
    blocking = _blocking(items)
    if len(blocking) > _UNFOLDED or any(len(item.details) > _DETAILS for item in blocking):
        yield from folded("Every blocker", [_item_list(blocking, budget, budget.rows)])
    for level in ("warning", "notice"):
        at_level = [item for item in items if item.level == level]
        yield from folded(f"{ICONS[level]} {_counts(at_level)}", [_item_list(at_level, budget, budget.rows)])


def approvals(tally: Approvals | None, items: Sequence[Item], budget: SizeBudget) -> Iterator[str]:
    """Who still has to approve, or who did, and whose approval was not counted."""
    waiting = [item for item in items if awaits_review(item)]
    if tally and tally.approved_by is None:
        yield f"**Approvals** are not checked here. This needs {budget.text(phrases.approvals(tally))}."
    elif waiting:
        yield "**Who still has to approve**"
    elif tally:
        given = f"; given by {handles(tally.approved_by)}" if tally.approved_by else ""
        yield f"**Approvals:** {tally.needed or 'none'} needed{budget.text(given)}."
    already_named = {login for item in waiting for finding in item.findings for login in finding.data.not_counted}
    ignored = tally.ignored if tally else {}
    not_counted = [
        f"Not counted: {handles([login])} ({reason})" for login, reason in ignored.items() if login not in already_named
    ]
    yield "\n".join(filter(None, [_item_list(waiting, budget), budget.bullets(not_counted)]))
