"""Findings and approvals in the comment."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import basename

from msgspec.structs import replace

from govbot.render import phrases
from govbot.render.comment.markup import Room, folded, more
from govbot.render.digest import Item, digest
from govbot_rules.checks import registry
from govbot_rules.core.findings import Finding
from govbot_rules.core.places import Place
from govbot_rules.core.text import code, count, some
from govbot_rules.report import Approvals, Report
from govbot_rules.review.cases import DatasetReview, PolicyReview
from govbot_rules.review.quorum import handles, needs_owner

ICONS = {"error": "❌", "pending": "⏳", "warning": "⚠️", "notice": "ℹ️"}
_DETAILS = 3
_UNFOLDED = 5


def items_of(report: Report) -> list[Item]:
    """The digest, with the files that wait for the same owners as one item."""
    findings, file_names = [], defaultdict[Finding, list[str]](list)
    for finding in report.findings:
        if finding.data.owners and finding.path:
            file_names[replace(finding, message="", subject=None, path=None)].append(code(basename(finding.path)))
        else:
            findings.append(finding)
    for finding, names in file_names.items():
        sentence = needs_owner(f"The change to {some(names, 3)}", finding.data.owners)
        findings.append(replace(finding, message=" ".join([sentence, *finding.data.caveats])))
    return digest(replace(report, findings=tuple(findings)))


def awaits_review(item: Item) -> bool:
    return item.level == "pending" and not registry()[item.rule].checks.keys().isdisjoint([DatasetReview, PolicyReview])


def listed(items: Sequence[Item], room: Room, details: int = _DETAILS) -> str:
    shown = items[: room.items]
    entries = []
    for item, following in zip(shown, [*shown[1:], None], strict=False):
        where = f" · {room.text(code(Place(item.path, item.line)))}" if item.path else ""
        entry = f"- {ICONS[item.level]} {room.text(item.message)} <sub>{item.rule}{where}</sub>"
        if item.level != "notice" and not (following and (following.rule, following.fix) == (item.rule, item.fix)):
            fix = item.data.brief_fix or item.fix  # the comment's last line gives the shared advice once
            entry += f"<br>**{'Next' if item.level == 'pending' else 'Fix'}:** {room.text(fix)}"
        entries += [entry, room.bullets(item.details, details, "  ")]
    return "\n".join(filter(None, [*entries, *(f"- {line}" for line in more(len(items) - len(shown)))]))


def _blocking(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.blocks and not awaits_review(item)]


def blockers(items: Sequence[Item], room: Room) -> Iterator[str]:
    blocking = _blocking(items)
    yield listed(blocking[:_UNFOLDED], room)
    if len(blocking) > _UNFOLDED:
        yield f"… and {count(len(blocking) - _UNFOLDED, 'more blocker')}, listed below."


def remarks(items: Sequence[Item], room: Room) -> Iterator[str]:
    blocking = _blocking(items)
    if len(blocking) > _UNFOLDED or any(len(item.details) > _DETAILS for item in blocking):
        yield from folded("Every blocker", [listed(blocking, room, room.rows)])
    for level in ("warning", "notice"):
        at_level = [item for item in items if item.level == level]
        yield from folded(f"{ICONS[level]} {count(len(at_level), level)}", [listed(at_level, room, room.rows)])


def approvals(tally: Approvals | None, items: Sequence[Item], room: Room) -> Iterator[str]:
    waiting = [item for item in items if awaits_review(item)]
    if tally and tally.approved_by is None:
        yield f"**Approvals** are not checked here. This needs {room.text(phrases.approvals(tally))}."
    elif waiting:
        yield "**Who still has to approve**"
    elif tally:
        given = f"; given by {handles(tally.approved_by)}" if tally.approved_by else ""
        yield f"**Approvals:** {tally.needed or 'none'} needed{room.text(given)}."
    said = {login for item in waiting for login in item.data.not_counted}
    ignored = tally.ignored if tally else {}
    unsaid = [f"Not counted: {handles([login])} ({reason})" for login, reason in ignored.items() if login not in said]
    yield "\n".join(filter(None, [listed(waiting, room), room.bullets(unsaid)]))
