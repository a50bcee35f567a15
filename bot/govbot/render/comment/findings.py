"""Findings and approvals in the comment."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import basename

from msgspec.structs import replace

from govbot.render import phrases
from govbot.render.comment.markup import Room, folded, more
from govbot.render.digest import Item, digest
from govbot_rules.core.findings import Finding
from govbot_rules.core.places import Place
from govbot_rules.core.text import code, count, some
from govbot_rules.report import Approvals, Report
from govbot_rules.review.quorum import BYPASS, handles

ICONS = {"error": "❌", "pending": "⏳", "warning": "⚠️", "notice": "ℹ️"}
_DETAILS = 3
_UNFOLDED = 5


def items_of(report: Report) -> list[Item]:
    """The digest, with the files that wait for the same owners as one item."""
    others, files = [], defaultdict[Finding, list[str]](list)
    for own in report.findings:
        if own.rule == "codeowners-approval" and own.path:
            rest = own.message.removeprefix(code(own.path))
            files[replace(own, message=rest, subject=None, path=None)].append(code(basename(own.path)))
        else:
            others.append(own)
    joined = [replace(own, message=f"The change to {some(names, 3)}{own.message}") for own, names in files.items()]
    return digest(replace(report, findings=(*others, *joined)))


def awaits_review(item: Item) -> bool:
    return item.level == "pending" and item.rule in ("approvals", "codeowners-approval", "policy-change")


def listed(items: Sequence[Item], room: Room, details: int = _DETAILS) -> str:
    shown = items[: room.items]
    entries = []
    for item, following in zip(shown, [*shown[1:], None], strict=False):
        where = f" · {room.text(code(Place(item.path, item.line)))}" if item.path else ""
        entry = f"- {ICONS[item.level]} {room.text(item.message)} <sub>{item.rule}{where}</sub>"
        if item.level != "notice" and not (following and (following.rule, following.fix) == (item.rule, item.fix)):
            fix = item.fix.removesuffix(f" {BYPASS}")  # the comment's last line says it once
            entry += f"<br>**{'Next' if item.level == 'pending' else 'Fix'}:** {room.text(fix)}"
        entries += [entry, room.bullets(item.details, details, "  ")]
    return "\n".join(filter(None, [*entries, *(f"- {line}" for line in more(len(items) - len(shown)))]))


def _blocking(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.blocks and not awaits_review(item)]


def blockers(items: Sequence[Item], room: Room) -> Iterator[str]:
    own = _blocking(items)
    yield listed(own[:_UNFOLDED], room)
    if len(own) > _UNFOLDED:
        yield f"… and {count(len(own) - _UNFOLDED, 'more blocker')}, listed below."


def remarks(items: Sequence[Item], room: Room) -> Iterator[str]:
    own = _blocking(items)
    if len(own) > _UNFOLDED or any(len(item.details) > _DETAILS for item in own):
        yield from folded("Every blocker", [listed(own, room, room.rows)])
    for level in ("warning", "notice"):
        own = [item for item in items if item.level == level]
        yield from folded(f"{ICONS[level]} {count(len(own), level)}", [listed(own, room, room.rows)])


def approvals(tally: Approvals | None, items: Sequence[Item], room: Room) -> Iterator[str]:
    waiting = [item for item in items if awaits_review(item)]
    if tally and tally.approved_by is None:
        yield f"**Approvals** are not checked here. This needs {room.text(phrases.approvals(tally))}."
    elif waiting:
        yield "**Who still has to approve**"
    elif tally:
        given = f"; given by {handles(tally.approved_by)}" if tally.approved_by else ""
        yield f"**Approvals:** {tally.needed or 'none'} needed{room.text(given)}."
    said = " ".join(item.message for item in waiting)
    ignored = [(handles([login]), reason) for login, reason in tally.ignored.items()] if tally else []
    unsaid = [f"Not counted: {name} ({reason})" for name, reason in ignored if f"{name} ({reason})" not in said]
    yield "\n".join(filter(None, [listed(waiting, room), room.bullets(unsaid)]))
