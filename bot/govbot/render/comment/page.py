"""The pull request's comment. What decides the merge comes first, and the rest is folded."""

import shlex
from collections.abc import Iterator, Sequence

from govbot.render import phrases
from govbot.render.comment.details import details
from govbot.render.comment.findings import ICONS, approvals, awaits_review, blockers, folded_findings, items_of
from govbot.render.comment.markup import SizeBudget, fenced, folded, more
from govbot.render.comment.rows import changed_rows, label_changes
from govbot.render.comment.slices import worst_slices
from govbot.render.digest import Item, by_dataset
from govbot_rules.config.settings import KeyChange
from govbot_rules.core.findings import Verdict
from govbot_rules.core.text import code, count, some
from govbot_rules.report import DatasetReport, Report
from govbot_rules.review.quorum import BYPASS

MARKER = "<!-- govbot -->"
LARGEST = 65_000  # bytes

# Tried in turn, so that a long comment loses whole rows and sections, and no table or fold is left open.
_BUDGETS = (
    SizeBudget(20, 50, 100, 2000),
    SizeBudget(10, 15, 25, 1000),
    SizeBudget(4, 8, 10, 600),
    SizeBudget(2, 4, 4, 300),
    SizeBudget(1, 2, 3, 80),
)
_VERDICTS = {"pass": "✅ Passed", "pending": "⏳ Pending", "fail": "❌ Failed"}
_REASONS = 3
_KEYS, _KEYS_TEXT = 6, 400


def render_status(report: Report) -> str:
    """One line for the commit status: the headline, and the first finding that blocks."""
    items = items_of(report)
    headline = phrases.headline(report).capitalize()
    return f"{headline}: {items[0].message}" if items and items[0].blocks else headline


def render_error(cause: str) -> str:
    return f"{MARKER}\n### 🚧 govbot could not run\n\n{_BUDGETS[0].text(cause)}\n\nThere is no verdict until it can."


def render_held(verdict: Verdict, reason: str) -> str:
    """The comment for a change that passes, but whose commit status would also let in another that does not."""
    heading = f"### {_VERDICTS[verdict]}: held by another change"
    return f"{MARKER}\n{heading}\n\n{_BUDGETS[0].text(reason)}\n\nBy itself, this one passes."


def render_not_pushed(cause: str, number: int, base: str, has_reason: bool, patch: str | None) -> str:
    """The reply to a `/govbot fix` that pushed nothing: the cause, and the commands or the patch that do the same."""
    fix = f"govbot fix --base FETCH_HEAD --pr {number}" + (' --reason "your reason"' if has_reason else "")
    commands = f"git pull --no-rebase --no-commit origin {shlex.quote(base)}\n{fix}"
    blocks = [
        "### 🚧 `/govbot fix` pushed nothing",
        _BUDGETS[0].text(cause),
        "To do it in a clone of this branch, run these, and commit. In a fork, use `upstream` for `origin`.",
        fenced(commands, "sh"),
    ]
    folded_patch = folded(
        "Or apply this patch to the card, with <code>git apply</code>", [fenced(patch, "diff")] if patch else []
    )
    body = "\n\n".join([*blocks, *folded_patch])
    return body if len(body.encode(errors="replace")) < LARGEST else "\n\n".join(blocks)


def render(report: Report) -> str:
    """The comment, with as much detail as fits in `LARGEST` bytes."""
    items = items_of(report)
    for budget in _BUDGETS:
        body = f"{MARKER}\n" + "\n\n".join(filter(None, _blocks(report, items, budget)))
        if len(body.encode()) < LARGEST:
            break
    return body


def _blocks(report: Report, items: Sequence[Item], budget: SizeBudget) -> Iterator[str]:
    if report.is_empty:
        yield "### ✅ Nothing to check\n\nThis change touches no dataset, and not the policy."
        yield budget.bullets(report.notes)
        return
    yield f"### {_VERDICTS[report.verdict]}: {phrases.headline(report)}"
    yield from (f"⚠️ {budget.text(caution)}" for caution in report.cautions)
    datasets, rest = by_dataset(report, items)
    datasets.sort(key=lambda section: _urgency(section[1]))
    if len(datasets) > 1:
        overview = [_overview_row(dataset, found, report) for dataset, found in datasets]
        yield budget.table(["", "Dataset", "Version", "Needs", "Rows"], overview)
    yield _changed_keys("The policy changes", report.policy_changes, budget)
    sections = [(found, _dataset(dataset, found, budget)) for dataset, found in datasets[: budget.datasets]]
    if rest or report.policy_changes:
        sections.append((rest, _outside_datasets(report, rest, budget)))
    for index, (_, blocks) in enumerate(sorted(sections, key=lambda section: _urgency(section[0]))):
        yield "---" if index else ""
        yield from blocks
    yield from more(len(datasets) - budget.datasets)
    yield from folded(f"💡 {count(len(report.notes), 'hint')}", [budget.bullets(report.notes)])
    bypass = f" {BYPASS}" if any(map(awaits_review, items)) else ""
    yield f"<sub>`govbot check --pr N` gives this locally, and `govbot rules NAME` explains a rule.{bypass}</sub>"


def _urgency(items: Sequence[Item]) -> int:
    """A sort key: 0 with an error, 1 with a pending finding, else 2."""
    levels = {item.level for item in items}
    return 0 if "error" in levels else 1 if "pending" in levels else 2


def _overview_row(dataset: DatasetReport, items: Sequence[Item], report: Report) -> list[str]:
    icon = (ICONS["error"], ICONS["pending"], "✅")[_urgency(items)]
    name = dataset.path if sum(other.name == dataset.name for other in report.datasets) > 1 else dataset.name
    return [icon, code(name), code(phrases.versions(dataset)), dataset.bump.required, phrases.rows(dataset)]


def _changed_keys(title: str, changes: Sequence[KeyChange], budget: SizeBudget) -> str:
    """A line of changed settings: with their values if these are short, else only the keys."""
    described = [change.describe() for change in changes]
    if len(described) <= _KEYS and sum(map(len, described)) <= _KEYS_TEXT:
        return f"**{title}:** {budget.text('; '.join(described))}" if changes else ""
    return f"**{title}:** {budget.text(some(dict.fromkeys(code(change.key) for change in changes), budget.items))}"


def _outside_datasets(report: Report, items: Sequence[Item], budget: SizeBudget) -> Iterator[str]:
    if report.datasets:
        yield "**The policy**" if report.policy_changes else "**Outside these datasets**"
    yield from blockers(items, budget)
    yield from approvals(report.policy_approvals, items, budget)
    yield from folded_findings(items, budget)
    changes = [change.describe() for change in report.policy_changes]
    yield from folded("What changed in the policy", [budget.bullets(changes)])


def _dataset(dataset: DatasetReport, items: Sequence[Item], budget: SizeBudget) -> Iterator[str]:
    facts = [code(phrases.versions(dataset)), phrases.rows(dataset)]
    facts += [f"compared with {code(dataset.compared_with)}"] if dataset.compared_with else []
    why = some(dict.fromkeys(reason.message for reason in dataset.bump.reasons), _REASONS, joiner="; ")
    lines = [
        f"**Dataset {budget.text(code(dataset.name))}** · {budget.text(' · '.join(facts))}",
        f"**{phrases.bump(dataset)}.**" + (f" Why: {budget.text(why)}." if why else ""),
        _changed_keys("The manifest changes", dataset.manifest_changes, budget),
    ]
    yield "<br>".join(filter(None, lines))
    yield from blockers(items, budget)
    yield from label_changes(dataset, budget)
    yield from worst_slices(dataset, budget)
    yield from approvals(dataset.approvals, items, budget)
    yield from folded_findings(items, budget)
    yield from changed_rows(dataset, budget)
    yield from details(dataset, budget)
