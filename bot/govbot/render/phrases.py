"""The counts, figures and sentences that all outputs share. They are plain text with `code` spans, like a message.

Counts are of findings, as the JSON report lists them, however an output groups them. A score is written by `percent`.
"""

from collections import Counter
from collections.abc import Iterable

from govbot_rules.core.findings import LEVELS, Finding, Level
from govbot_rules.core.text import code, count, figure, percent, some
from govbot_rules.facts.trust import Agreement, Bias, Overlap, RaterPair
from govbot_rules.report import Approvals, DatasetReport, MetricMove, Report, WorstSlice


def finding_count(n: int, level: Level) -> str:
    """Such as "5 errors" or "1 pending finding"."""
    return count(n, "pending finding" if level == "pending" else level)


def finding_counts(findings: Iterable[Finding]) -> str:
    """Such as "5 errors, 1 warning"."""
    levels = Counter(finding.level for finding in findings)
    return ", ".join(finding_count(levels[level], level) for level in LEVELS if levels[level])


def headline(report: Report) -> str:
    """The words after the verdict, such as "5 errors block the merge"."""
    levels = Counter(finding.level for finding in report.findings)
    if errors := levels["error"]:
        return f"{finding_count(errors, 'error')} {'blocks' if errors == 1 else 'block'} the merge"
    if pending := [finding for finding in report.findings if finding.level == "pending"]:
        awaited = {"results" if finding.rule == "results" else "approvals" for finding in pending}
        return f"the merge waits for {' and '.join(sorted(awaited))} ({count(len(pending), 'finding')})"
    if report.is_empty:
        return "no dataset to check"
    warnings = f"; {finding_count(levels['warning'], 'warning')}" if levels["warning"] else ""
    return f"nothing blocks the merge{warnings}"


def versions(dataset: DatasetReport) -> str:
    base, head = dataset.version.base, dataset.version.head
    return f"{base} → {head}" if base and head and base != head else head or base or "no version"


def bump(dataset: DatasetReport) -> str:
    """Such as "Needs a minor bump; declares a patch"."""
    required, declared = dataset.bump.required, dataset.bump.declared
    if dataset.rows.head is None:
        return "The bump is unknown until the rows can be read"
    needs = "Needs no bump" if required == "none" else f"Needs a {required} bump"
    if declared is None or declared == required == "none":
        return needs
    return f"{needs}; declares {'none' if declared == 'none' else f'a {declared}'}"


def rows(dataset: DatasetReport) -> str:
    """Such as "600 → 591 rows (9 removed)"."""
    counts = dataset.rows
    if counts.head is None:
        return "rows unreadable"
    if dataset.unread and not (counts.head or counts.base):
        return "rows not counted"
    by_verb = {"added": counts.added, "removed": counts.removed, "edited": counts.modified}
    changes = ", ".join(f"{n:,} {verb}" for verb, n in by_verb.items() if n)
    total = (f"{counts.base:,} → " if counts.base and counts.base != counts.head else "") + count(counts.head, "row")
    return f"{total} ({changes})" if changes and counts.base else total


def aggregate(dataset: DatasetReport) -> str:
    values = dataset.slice_report.aggregate.items() if dataset.slice_report else ()
    return ", ".join(f"{code(name)} {percent(value)}" for name, value in values)


def moves(dataset: DatasetReport) -> list[str]:
    """For each metric, such as "`accuracy` 90.0% → 91.7%: +1.0 from the model, +0.7 from the rows (...)"."""
    metrics = dataset.comparison.metrics if dataset.comparison else {}
    return [f"{code(name)} {_move(move)}" for name, move in metrics.items()]


def _move(move: MetricMove) -> str:
    ends = f"{percent(move.base)} → {percent(move.head)}"
    if move.model is None:
        return ends
    by_rows = {"removed": move.removed or 0, "edited": move.edited or 0, "added": move.added or 0}
    parts = ", ".join(f"{verb} {deviation(points)}" for verb, points in by_rows.items() if round(points, 1))
    split = f"{deviation(move.model)} from the model, {deviation(sum(by_rows.values()))} from the rows"
    return f"{ends}: {split}" + (f" ({parts})" if parts else "")


def score(value: float, bounds: tuple[float, float] | None = None) -> str:
    """A score with its 95% interval, if it has one: "87.2% (80–92%)"."""
    return percent(value) + (f" ({interval(bounds)})" if bounds else "")


def interval(bounds: tuple[float, float] | None) -> str:
    return f"{100 * max(0, bounds[0]):.0f}–{100 * min(1, bounds[1]):.0f}%" if bounds else ""


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def share(percentage: float) -> str:
    """A group's share of the rows, which the report holds from 0 to 100."""
    return percent(percentage / 100)


def deviation(points: float | None) -> str:
    """Points with their sign, such as a share's distance from its target; empty for None."""
    return "" if points is None else f"{round(points, 1) + 0.0:+.1f}"  # adding 0.0 turns -0.0 into 0.0


def slice_name(worst: WorstSlice) -> str:
    return code(f"{worst.axis}={worst.value}")


def slice_size(worst: WorstSlice) -> str:
    """The slice's rows, as "80 of 117" where only some have a score."""
    return f"{worst.n:,}" if worst.scored in (None, worst.n) else f"{worst.scored:,} of {worst.n:,}"


def gap(worst: WorstSlice) -> str:
    points = round(worst.gap or 0, 1)
    if not points:
        return "level with the aggregate"
    return f"{figure(abs(points), 1)} points {'worse' if points > 0 else 'better'}"


def chance(worst: WorstSlice) -> str:
    """What the test says of the slice's gap. An unconfirmed gap may still be real, so it is never called no gap."""
    if worst.beyond_chance is None:
        return "not tested"
    if (worst.gap or 0) <= 0:
        return "not behind on these rows"
    return "beyond chance" if worst.beyond_chance else "may be chance, or real"


def share_and_target(dataset: DatasetReport, worst: WorstSlice) -> str:
    """Such as "4.0% of the rows, target 5%", for slices that are ranked by representation."""
    group = next(group for group in dataset.representation if (group.axis, group.value) == (worst.axis, worst.value))
    target = "no target" if group.target is None else f"target {figure(group.target)}%"
    return f"{share(group.share)} of the rows, {target}"


def approvals(quorum: Approvals) -> str:
    if not quorum.needed:
        return "no approval"
    seats = [f"one from {code(role)} ({some(map(code, members), 3)})" for role, members in quorum.seats.items()]
    return count(quorum.needed, "approval") + (f": {'; '.join(seats)}" if seats else "")


def coefficient(value: float | None) -> str:
    """A measure of agreement, such as kappa or alpha."""
    return "undefined" if value is None else f"{value:.2f}"


def raw_agreement(value: float | None) -> str:
    return "undefined" if value is None else percent(value)


def agreement(rated: Agreement) -> str:
    """All raters' agreement on a label. It includes raw agreement and class counts, since kappa alone misleads."""
    classes = some(f"{code(name)} {n:,}" for name, n in rated.classes.items()) or "none"
    return (
        f"{code(rated.label)}, {count(rated.items, 'item')}: raw agreement {raw_agreement(rated.raw)}, "
        f"alpha {coefficient(rated.alpha)}, Fleiss' kappa {coefficient(rated.fleiss)}; ratings: {classes}"
    )


def rater_pair(pair: RaterPair) -> str:
    figures = f"raw agreement {raw_agreement(pair.raw)}, Cohen's kappa {coefficient(pair.kappa)}"
    if pair.prevalence_index is not None:
        figures += f", prevalence index {coefficient(pair.prevalence_index)}, bias index {coefficient(pair.bias_index)}"
    return f"{' and '.join(map(code, pair.raters))}, {count(pair.n, 'item')}: {figures}"


def bias(rater: Bias) -> str:
    """A rater's shares of verdicts, without those that are unknown."""
    shares = {
        "for the first answer": rater.first,
        "for the longer": rater.longer,
        "for its own model's": rater.own,
        "unchanged by a swap": rater.consistent,
    }
    known = [f"{percent(share)} {what}" for what, share in shares.items() if share is not None]
    return f"Verdicts of {code(rater.rater)}: {', '.join(known) or 'none that picks an answer'}"


def overlap(found: Overlap) -> str:
    conflicts = f"{count(found.conflicting, 'text')} with conflicting labels"
    copies = f"{count(found.duplicates, 'extra copy', 'extra copies')}, {conflicts}"
    if found.contaminated is None:
        return copies
    return f"{count(found.contaminated, 'row')} in the held-out files, {found.near or 0:,} nearly so, {copies}"
