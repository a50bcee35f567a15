"""The folded part of the comment: every figure behind a dataset's verdict."""

from collections import defaultdict
from collections.abc import Iterator

from govbot.render import phrases
from govbot.render.comment.markup import Room, folded
from govbot.render.comment.slices import FLAGS
from govbot_rules.core.text import code, count, figure, percent, some
from govbot_rules.report import DatasetReport, Slice, SliceReport

_METRICS = 8  # columns


def details(dataset: DatasetReport, room: Room) -> Iterator[str]:
    yield from folded("What changed", _changes(dataset, room))
    if dataset.slice_report:
        yield from folded(
            f"All {count(len(dataset.slice_report.slices), 'slice')}", _slices(dataset.slice_report, room)
        )
    yield from folded("Representation", _representation(dataset, room))
    yield from folded(f"{count(len(dataset.pairwise), 'cell')} below the minimum", _cells(dataset, room))
    yield from folded("Labels and overlap", _trust(dataset, room))


def _changes(dataset: DatasetReport, room: Room) -> Iterator[str]:
    fields = dataset.fields
    edited = [f"{code(name)} in {count(n, 'row')}" for name, n in fields.modified.items()]
    listed = {"added": [*map(code, fields.added)], "removed": [*map(code, fields.removed)], "edited": edited}
    lines = [f"Folder: {code(dataset.path)}", *(f"Fields {how}: {some(own, 20)}" for how, own in listed.items() if own)]
    yield room.bullets([*lines, *(f"Manifest: {change.describe()}" for change in dataset.manifest_changes)])
    if dataset.bump.reasons:
        yield room.table(
            ["Bump", "Kind", "Change"], [[own.bump, own.kind, own.message] for own in dataset.bump.reasons]
        )


def _slices(report: SliceReport, room: Room) -> Iterator[str]:
    flags = {(flag.axis, flag.value, flag.metric): flag.level for flag in report.disparate_impact_flags}
    flagged, metrics = {key[:2] for key in flags}, list(report.aggregate)

    def cell(own: Slice, metric: str) -> str:
        if metric not in own.metrics:
            return "insufficient sample" if metric in own.insufficient_sample else ""
        text = FLAGS[flags.get((own.axis, own.value, metric))] + percent(own.metrics[metric])
        if evidence := own.evidence.get(metric):
            text += f" ({phrases.interval(evidence.interval)})" if evidence.interval else ""
            if (p := evidence.p_adjusted) is not None:
                text += ", p < 0.001" if p < 0.001 else f", p = {p:.2g}"
        return text

    shown = metrics[: min(_METRICS, room.rows)]
    rows = [["all", "", *(percent(report.aggregate[metric]) for metric in shown)]]
    for own in sorted(report.slices, key=lambda own: (own.axis, own.value) not in flagged)[: room.rows]:
        rows.append([code(f"{own.axis}={own.value}"), f"{own.n:,}", *(cell(own, metric) for metric in shown)])
    rows += [[]] * (len(report.slices) + 1 - len(rows))  # only counted
    yield room.table(["Slice", "Rows:", *map(code, shown)], rows)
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
    yield room.text(" ".join(notes))


def _representation(dataset: DatasetReport, room: Room) -> Iterator[str]:
    rows = [
        [
            code(f"{own.axis}={own.value}"),
            f"{own.n:,}" if own.base_n in (None, own.n) else f"{own.base_n:,} → {own.n:,}",
            f"{own.share:.1f}%",
            "" if own.target is None else f"{figure(own.target)}%",
            "" if own.deviation is None else f"{round(own.deviation, 1) + 0.0:+.1f}",
        ]
        for own in dataset.representation
    ]
    if rows:
        yield room.table(["Group", "Rows:", "Share:", "Target:", "Points off:"], rows)
    yield room.bullets([f"No value on {code(axis)}: {count(n, 'row')}" for axis, n in dataset.without_value.items()])


def _cells(dataset: DatasetReport, room: Room) -> Iterator[str]:
    by_axes = defaultdict(list)
    for cell in sorted(dataset.pairwise, key=lambda cell: cell.n):
        by_axes[" × ".join(cell.groups)].append(f"{code(' × '.join(cell.groups.values()))} {cell.n}")
    if by_axes:
        rows = [[code(axes), f"{len(cells):,}", some(cells, min(12, room.rows))] for axes, cells in by_axes.items()]
        yield room.table(["Axes", "Cells:", "The emptiest, with their rows"], rows)


def _trust(dataset: DatasetReport, room: Room) -> Iterator[str]:
    def shown(value: float | None) -> str:
        return "–" if value is None else f"{value:.2f}"

    lines = [f"Agreement on {phrases.agreement(own)}" for own in dataset.agreement]
    yield room.bullets([*lines, *([f"Overlap: {phrases.overlap(dataset.overlap)}"] if dataset.overlap else [])])
    pairs = [
        [
            code(own.label),
            " and ".join(map(code, pair.raters)),
            f"{pair.n:,}",
            "–" if pair.raw is None else percent(pair.raw),
            *map(shown, (pair.kappa, pair.prevalence_index, pair.bias_index)),
        ]
        for own in dataset.agreement
        for pair in own.pairs
    ]
    if pairs:
        yield room.table(["Label", "Raters", "Items:", "Agree:", "Kappa:", "Prevalence index:", "Bias index:"], pairs)
