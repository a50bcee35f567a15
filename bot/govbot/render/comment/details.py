"""The folded part of the comment: every figure behind a dataset's verdict."""

from collections import defaultdict
from collections.abc import Iterator

from govbot.render import phrases
from govbot.render.comment.markup import SizeBudget, folded
from govbot.render.comment.slices import FLAGS
from govbot_rules.core.text import code, count, figure, percent, some
from govbot_rules.report import DatasetReport, Evidence, Slice, SliceReport

_METRICS = 8  # columns


def details(dataset: DatasetReport, budget: SizeBudget) -> Iterator[str]:
    yield from folded("What changed", _changes(dataset, budget))
    if report := dataset.slice_report:
        yield from folded(f"All {count(len(report.slices), 'slice')}", _slices(report, budget))
    yield from folded("Representation", _representation(dataset, budget))
    yield from folded(f"{count(len(dataset.pairwise), 'cell')} below the minimum", _cells(dataset, budget))
    yield from folded("Labels and overlap", _trust(dataset, budget))


def _changes(dataset: DatasetReport, budget: SizeBudget) -> Iterator[str]:
    fields = dataset.fields
    edited = [f"{code(name)} in {count(n, 'row')}" for name, n in fields.modified.items()]
    listed = {"added": [*map(code, fields.added)], "removed": [*map(code, fields.removed)], "edited": edited}
    lines = [f"Folder: {code(dataset.path)}"]
    lines += [f"Fields {how}: {some(names, 20)}" for how, names in listed.items() if names]
    yield budget.bullets([*lines, *(f"Manifest: {change.describe()}" for change in dataset.manifest_changes)])
    if dataset.bump.reasons:
        reasons = [[reason.bump, reason.kind, reason.message] for reason in dataset.bump.reasons]
        yield budget.table(["Bump", "Kind", "Change"], reasons)


def _slices(report: SliceReport, budget: SizeBudget) -> Iterator[str]:
    flags = {(flag.axis, flag.value, flag.metric): flag.level for flag in report.disparate_impact_flags}
    flagged, metrics = {key[:2] for key in flags}, list(report.aggregate)

    def cell(group: Slice, metric: str) -> str:
        if metric not in group.metrics:
            return "insufficient sample" if metric in group.insufficient_sample else ""
        evidence = group.evidence.get(metric, Evidence(interval=None))
        icon = FLAGS[flags.get((group.axis, group.value, metric))]
        text = icon + phrases.score(group.metrics[metric], evidence.interval)
        return text if evidence.p_adjusted is None else f"{text}, {phrases.p_value(evidence.p_adjusted)}"

    shown = metrics[: min(_METRICS, budget.rows)]
    rows = [["all", "", *(percent(report.aggregate[metric]) for metric in shown)]]
    for group in sorted(report.slices, key=lambda group: (group.axis, group.value) not in flagged)[: budget.rows]:
        rows.append([code(f"{group.axis}={group.value}"), f"{group.n:,}", *(cell(group, metric) for metric in shown)])
    rows += [[]] * (len(report.slices) + 1 - len(rows))  # stand-ins, so that the table says how many it leaves out
    yield budget.table(["Slice", "Rows:", *map(code, shown)], rows)
    family, notes = report.family, []
    if family.tests:
        notes.append(
            f"In brackets is the 95% interval. p compares a slice with the other rows, adjusted for "
            f"{count(family.tests, 'test')} ({family.correction.title()}); up to {family.alpha:g} is beyond chance."
        )
    if len(metrics) > len(shown):
        notes.append(f"Only in the JSON report: {some(map(code, metrics[len(shown) :]))}.")
    if report.skipped_metrics:
        notes.append(f"The results have no column for {some(map(code, report.skipped_metrics), 10)}.")
    if report.run_id:
        notes.append(f"Evaluation run: {code(report.run_id)}.")
    yield budget.text(" ".join(notes))


def _representation(dataset: DatasetReport, budget: SizeBudget) -> Iterator[str]:
    rows = [
        [
            code(f"{group.axis}={group.value}"),
            f"{group.n:,}" if group.base_n in (None, group.n) else f"{group.base_n:,} → {group.n:,}",
            phrases.share(group.share),
            "" if group.target is None else f"{figure(group.target)}%",
            phrases.deviation(group.deviation),
        ]
        for group in dataset.representation
    ]
    if rows:
        yield budget.table(["Group", "Rows:", "Share:", "Target:", "Points off:"], rows)
    yield budget.bullets([f"No value on {code(axis)}: {count(n, 'row')}" for axis, n in dataset.without_value.items()])


def _cells(dataset: DatasetReport, budget: SizeBudget) -> Iterator[str]:
    by_axes = defaultdict(list)
    for cell in sorted(dataset.pairwise, key=lambda cell: cell.n):
        by_axes[" × ".join(cell.groups)].append(f"{code(' × '.join(cell.groups.values()))} {cell.n}")
    if by_axes:
        rows = [[code(axes), f"{len(cells):,}", some(cells, min(12, budget.rows))] for axes, cells in by_axes.items()]
        yield budget.table(["Axes", "Cells:", "The emptiest, with their rows"], rows)


def _trust(dataset: DatasetReport, budget: SizeBudget) -> Iterator[str]:
    lines = []
    for rated in dataset.agreement:
        lines += [f"Agreement on {phrases.agreement(rated)}", *map(phrases.bias, rated.bias)]
    yield budget.bullets([*lines, *([f"Overlap: {phrases.overlap(dataset.overlap)}"] if dataset.overlap else [])])
    pairs = [
        [
            code(rated.label),
            " and ".join(map(code, pair.raters)),
            f"{pair.n:,}",
            phrases.raw_agreement(pair.raw),
            *map(phrases.coefficient, (pair.kappa, pair.prevalence_index, pair.bias_index)),
        ]
        for rated in dataset.agreement
        for pair in rated.pairs
    ]
    if pairs:
        yield budget.table(["Label", "Raters", "Items:", "Agree:", "Kappa:", "Prevalence index:", "Bias index:"], pairs)
