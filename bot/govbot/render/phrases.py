"""Sentences that the text, the comment and the HTML page share. They are written like a finding's message."""

from collections.abc import Sequence

from govbot.render.digest import Item
from govbot_rules.core.text import code, count, figure, percent, some
from govbot_rules.facts.trust import Agreement, Overlap, RaterPair
from govbot_rules.report import Approvals, DatasetReport, Report, WorstSlice


def headline(report: Report, items: Sequence[Item]) -> str:
    """What follows the verdict."""
    errors, waits, warnings = (sum(item.level == level for item in items) for level in ("error", "pending", "warning"))
    if errors:
        return f"{count(errors, 'problem blocks', 'problems block')} the merge"
    if waits:
        return f"the merge waits for {count(waits, 'thing')}"
    if not report.datasets and not report.policy_changes and not items:
        return "no dataset to check"
    return "nothing blocks the merge" + (f"; {count(warnings, 'warning')}" if warnings else "")


def versions(dataset: DatasetReport) -> str:
    base, head = dataset.version.base, dataset.version.head
    return f"{base} → {head}" if base and head and base != head else head or base or "no version"


def bump(dataset: DatasetReport) -> str:
    own = dataset.bump
    if dataset.rows.head is None:
        return "The bump is unknown until the rows can be read"
    needed = "Needs no bump" if own.required == "none" else f"Needs a {own.required} bump"
    if own.declared is None or own.declared == own.required == "none":
        return needed
    return f"{needed}; declares {'none' if own.declared == 'none' else f'a {own.declared}'}"


def rows(dataset: DatasetReport) -> str:
    own = dataset.rows
    if own.head is None:
        return "rows unreadable"
    if dataset.unread and not (own.head or own.base):
        return "rows not counted"
    moves = [
        f"{n:,} {verb}" for n, verb in ((own.added, "added"), (own.removed, "removed"), (own.modified, "edited")) if n
    ]
    size = f"{own.base:,} → {count(own.head, 'row')}" if own.base and own.base != own.head else count(own.head, "row")
    return f"{size} ({', '.join(moves)})" if moves and own.base else size


def aggregate(dataset: DatasetReport) -> str:
    values = dataset.slice_report.aggregate.items() if dataset.slice_report else ()
    return ", ".join(f"{code(name)} {percent(value)}" for name, value in values)


def slice_name(worst: WorstSlice) -> str:
    return code(f"{worst.axis}={worst.value}")


def size(worst: WorstSlice) -> str:
    return f"{worst.n:,}" if worst.scored in (None, worst.n) else f"{worst.scored:,} of {worst.n:,}"


def gap(worst: WorstSlice) -> str:
    points = figure(abs(worst.gap or 0), 1)
    return (
        "level with the aggregate"
        if points == "0"
        else f"{points} points {'worse' if (worst.gap or 0) > 0 else 'better'}"
    )


def interval(bounds: tuple[float, float] | None) -> str:
    """The 95% interval."""
    return f"{100 * max(0, bounds[0]):.0f}–{100 * min(1, bounds[1]):.0f}%" if bounds else ""


def chance(worst: WorstSlice) -> str:
    """Never says that a gap which is not confirmed is no gap."""
    if worst.beyond_chance is None:
        return "not tested"
    if (worst.gap or 0) <= 0:
        return "not behind on these rows"
    return "beyond chance" if worst.beyond_chance else "may be chance, or real"


def standing(dataset: DatasetReport, worst: WorstSlice) -> str:
    """A group's share against its target, for a ranking by representation."""
    group = next(own for own in dataset.representation if (own.axis, own.value) == (worst.axis, worst.value))
    share = f"{figure(group.share, 1)}% of the rows"
    return f"{share}, no target" if group.target is None else f"{share}, target {figure(group.target)}%"


def approvals(needed: Approvals) -> str:
    if not needed.needed:
        return "no approval"
    seats = "; ".join(
        f"one from {code(role)} ({some(map(code, members), 3)})" for role, members in needed.seats.items()
    )
    return count(needed.needed, "approval") + (f": {seats}" if seats else "")


def _statistic(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.2f}"


def agreement(own: Agreement) -> str:
    """Kappa never appears without raw agreement and the class counts."""
    classes = some(f"{code(name)} {n:,}" for name, n in own.classes.items())
    raw = "undefined" if own.raw is None else percent(own.raw)
    figures = f"raw agreement {raw}, alpha {_statistic(own.alpha)}, Fleiss' kappa {_statistic(own.fleiss)}"
    return f"{code(own.label)}, {count(own.items, 'item')}: {figures}; ratings: {classes or 'none'}"


def rater_pair(own: RaterPair) -> str:
    raw = "undefined" if own.raw is None else percent(own.raw)
    figures = f"raw agreement {raw}, Cohen's kappa {_statistic(own.kappa)}"
    if own.prevalence_index is not None:
        figures += f", prevalence index {_statistic(own.prevalence_index)}, bias index {_statistic(own.bias_index)}"
    return f"{' and '.join(map(code, own.raters))}, {count(own.n, 'item')}: {figures}"


def overlap(own: Overlap) -> str:
    conflicts = f"{count(own.conflicting, 'text')} with conflicting labels"
    copies = f"{count(own.duplicates, 'extra copy', 'extra copies')}, {conflicts}"
    if own.contaminated is None:
        return copies
    return f"{count(own.contaminated, 'row')} in the held-out files, {own.near or 0:,} nearly so, {copies}"
