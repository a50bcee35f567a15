"""The pull request's comment. What decides the merge comes first, and the rest is folded."""

from collections.abc import Iterator, Sequence

from govbot.render import phrases
from govbot.render.digest import Item
from govbot.render.markdown_details import FLAGS, details
from govbot.render.markdown_findings import ICONS, approvals, blockers, items_of, remarks
from govbot.render.markdown_text import Room, folded, more
from govbot_rules.report import DatasetReport, Report
from govbot_rules.text import code, count

MARKER = "<!-- govbot -->"
LARGEST = 65_000  # bytes

# Tried in turn, so that a long comment loses whole rows and sections, and no table or fold is left open.
_ROOMS = (Room(20, 50, 100, 2000), Room(10, 15, 25, 1000), Room(4, 8, 10, 600), Room(2, 4, 4, 300), Room(1, 2, 3, 80))
_VERDICTS = {"pass": "✅ Passed", "pending": "⏳ Pending", "fail": "❌ Failed"}
_REASONS = 3


def is_governed(report: Report) -> bool:
    return bool(report.datasets or report.policy_changes or report.findings)


def one_line(report: Report) -> str:
    """For the commit status."""
    items = items_of(report)
    headline = phrases.headline(report, items).capitalize()
    return f"{headline}: {items[0].message}" if items and items[0].blocks else headline


def render_error(cause: str) -> str:
    return f"{MARKER}\n### 🚧 govbot could not run\n\n{_ROOMS[0].text(cause)}\n\nThere is no verdict until it can."


def render(report: Report) -> str:
    items = items_of(report)
    for room in _ROOMS:
        body = f"{MARKER}\n" + "\n\n".join(filter(None, _blocks(report, items, room)))
        if len(body.encode()) < LARGEST:
            break
    return body


def _blocks(report: Report, items: Sequence[Item], room: Room) -> Iterator[str]:
    if not is_governed(report):
        yield "### ✅ Nothing to check\n\nThis change touches no dataset, and not the policy."
        yield room.bullets(report.notes)
        return
    yield f"### {_VERDICTS[report.verdict]}: {phrases.headline(report, items)}"
    unclaimed = {name: [item for item in items if item.dataset == name] for name in {item.dataset for item in items}}
    sections = [(dataset, unclaimed.pop(dataset.name, [])) for dataset in report.datasets]
    sections.sort(key=lambda section: _standing(section[1]))
    rest = [item for item in items if item.dataset in unclaimed]
    if len(sections) > 1:
        yield room.table(["", "Dataset", "Version", "Bump", "Rows"], [_overview(*section) for section in sections])
    yield from _policy(report, rest, room)
    for index, (dataset, own) in enumerate(sections[: room.datasets]):
        yield "---" if index or len(sections) > 1 or rest or report.policy_changes else ""
        yield from _dataset(dataset, own, room)
    yield from more(len(sections) - room.datasets)
    yield from folded(f"💡 {count(len(report.notes), 'hint')}", [room.bullets(report.notes)])
    yield "<sub>govbot · `govbot check` gives this report locally, and `govbot rules NAME` explains a rule.</sub>"


def _standing(items: Sequence[Item]) -> int:
    levels = {item.level for item in items}
    return 0 if "error" in levels else 1 if "pending" in levels else 2


def _overview(dataset: DatasetReport, items: Sequence[Item]) -> list[str]:
    icon = (ICONS["error"], ICONS["pending"], "✅")[_standing(items)]
    return [icon, code(dataset.name), code(phrases.versions(dataset)), dataset.bump.required, phrases.rows(dataset)]


def _policy(report: Report, items: Sequence[Item], room: Room) -> Iterator[str]:
    """Also whatever concerns no dataset that changed."""
    if report.policy_changes:
        yield "**The policy changes:**"
        yield room.bullets([change.describe() for change in report.policy_changes])
    yield from blockers(items, room)
    yield from approvals(report.policy_approvals, items, room)
    yield from remarks(items, room)


def _dataset(dataset: DatasetReport, items: Sequence[Item], room: Room) -> Iterator[str]:
    facts = [code(phrases.versions(dataset)), phrases.rows(dataset)]
    facts += [f"compared with {code(dataset.compared_with)}"] if dataset.compared_with else []
    name = f"**{room.text(code(dataset.name))}** {room.text(' · '.join(facts))}"
    # Every changed key of the manifest is shown, whatever the other reasons are.
    reasons = [own for own in dataset.bump.reasons if own.kind != "manifest-changed" or not dataset.manifest_changes]
    why = [f"{own.message} ({own.bump})" for own in reasons]
    keys = [f"Manifest: {change.describe()}" for change in dataset.manifest_changes]
    yield f"{name}<br>**{phrases.bump(dataset)}.**" + (f" Why: {room.text(why[0])}." if len(why) == 1 else "")
    yield "\n".join(filter(None, [room.bullets(why, _REASONS) if len(why) > 1 else "", room.bullets(keys)]))
    if blocking := list(blockers(items, room)):
        yield from ["**What blocks the merge**", *blocking]
    yield from _by_results(dataset, room)
    yield from _by_representation(dataset, room)
    yield from approvals(dataset.approvals, items, room)
    yield from remarks(items, room)
    yield from details(dataset, room)


def _by_results(dataset: DatasetReport, room: Room) -> Iterator[str]:
    if not dataset.slice_report:
        return
    stale = " ⚠️ **They are stale: from before this change.**" if dataset.slice_report.stale else ""
    origin = room.text(f"Results from {dataset.results_from}.")
    yield f"**Aggregate:** {room.text(phrases.aggregate(dataset))} <sub>{origin}</sub>{stale}"
    rows = [
        [
            FLAGS[worst.flag] + phrases.slice_name(worst),
            f"{worst.n:,}",
            f"{code(worst.metric)} {phrases.percent(worst.score)}",
            phrases.interval(worst.interval) or "–",
            phrases.gap(worst),
            phrases.chance(worst),
        ]
        for worst in dataset.worst_slices
        if worst.score is not None
    ]
    if rows:
        yield room.table(["Worst slices", "Rows:", "Score", "95% interval", "Gap", "Evidence"], rows)
    if any(worst.beyond_chance is False for worst in dataset.worst_slices):
        yield (
            "<sub>The interval is where the slice's true score plausibly lies. A gap that may be chance is no proof "
            "of fairness: these rows are too few to tell.</sub>"
        )


def _by_representation(dataset: DatasetReport, room: Room) -> Iterator[str]:
    ranked = [worst for worst in dataset.worst_slices if worst.metric is None]
    rows = [[phrases.slice_name(worst), f"{worst.n:,}", phrases.standing(dataset, worst)] for worst in ranked]
    if rows:
        why = "no slice has enough scores" if dataset.slice_report else "there are no evaluation results"
        yield f"**Worst slices**, by representation, since {why}:"
        yield room.table(["Slice", "Rows:", "Share"], rows)
