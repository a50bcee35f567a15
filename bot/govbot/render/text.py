"""The report for a terminal: the verdict, what blocks and its remedy, then the rest."""

from collections.abc import Iterator, Sequence

from govbot.render import phrases
from govbot.render.digest import Item, by_dataset, digest
from govbot.render.terminal import columns, paint, plain, wrapped
from govbot_rules.core.places import MANIFEST_FILE, Place
from govbot_rules.core.text import code, percent, some
from govbot_rules.report import Approvals, DatasetReport, Report

_COLOURS = {"fail": "red", "error": "red", "pending": "magenta", "warning": "yellow", "notice": "blue", "pass": "green"}
_FLAGS = {"failing": ("fails", "red"), "warning": ("warns", "yellow")}
_DETAILS = 3  # lines shown of a longer list


def render(report: Report) -> str:
    items = digest(report)
    verdict = paint(report.verdict.upper(), _COLOURS[report.verdict], bold=True)
    blocks = [[f"{verdict}: {phrases.headline(report)}."]]
    sections, rest = by_dataset(report, items)
    sections.sort(key=lambda section: not any(item.blocks for item in section[1]))  # blocked datasets first
    for dataset, dataset_items in sections:
        blocks += [[*_change(dataset)], [*_items(dataset_items)], [*_slices(dataset), *_trust(dataset)]]
    blocks += [[*_items(rest)], [*_policy(report)], [*_notes_and_reviews(report)]]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _change(dataset: DatasetReport) -> Iterator[str]:
    origin = f", compared with {plain(dataset.compared_with)}" if dataset.compared_with else ""
    place = paint(f"in {plain(dataset.path)}{origin}", dim=True)
    yield f"{paint(plain(dataset.name), bold=True)} {phrases.versions(dataset)}  {place}"
    audited = dataset.bump.level == "minor" and dataset.bump.declared is None and not dataset.bump.reasons
    yield f"  {phrases.rows(dataset).capitalize()}." + ("" if audited else f" {phrases.bump(dataset)}.")
    if dataset.fingerprint:
        yield paint(f"  Fingerprint {dataset.fingerprint}", dim=True)
    for reason in dataset.bump.reasons:
        message = reason.message
        if reason.kind == "manifest-changed" and len(dataset.manifest_changes) > 4:
            message = f"`dataset.yml` changed: {some((code(change.key) for change in dataset.manifest_changes), 8)}"
        yield from wrapped(message, f"  {paint(reason.bump.ljust(5), 'cyan')}    ")


def _items(items: Sequence[Item]) -> Iterator[str]:
    for index, item in enumerate(items):
        indent = " " * 11
        where = f" {plain(str(Place(item.path, item.line)))}" if item.path else ""
        if where.endswith(MANIFEST_FILE) and item.rule != "dataset-readable":
            where = ""  # findings about the rows as a whole are placed there only for lack of a line
        label = paint(item.level.ljust(7), _COLOURS[item.level], bold=item.blocks)
        yield f"  {label}  {paint(item.rule, bold=item.blocks)}{paint(where, dim=True)}"
        yield from wrapped(item.message, indent)
        shown = item.details[: _DETAILS + (len(item.details) == _DETAILS + 1)]  # never "and 1 more"
        for detail in shown:
            yield from wrapped(detail, f"{indent}- ")
        if len(item.details) > len(shown):
            yield f"{indent}- and {len(item.details) - len(shown):,} more (`--format json` lists all)"
        same_fix_next = any((later.rule, later.fix) == (item.rule, item.fix) for later in items[index + 1 : index + 2])
        if item.level != "notice" and not same_fix_next:
            yield from wrapped(item.fix, f"{indent}{paint('fix:', 'green')} ")


def _slices(dataset: DatasetReport) -> Iterator[str]:
    if dataset.slice_report:
        stale = paint(" (stale: from before this change)", "yellow") if dataset.slice_report.stale else ""
        skipped = some(map(code, dataset.slice_report.skipped_metrics))
        scores = phrases.aggregate(dataset) + (f"; none for {skipped}" if skipped else "")
        yield from wrapped(f"Results from {dataset.results_from}{stale}: {scores}", "  ", "    ")
    if moves := phrases.moves(dataset):
        yield from wrapped(f"Against the base's, from {dataset.base_results_from}:", "  ", "    ")
        for move in moves:
            yield from wrapped(move, "    ", "      ")
    rows = []
    for worst in dataset.worst_slices:
        row = [plain(f"{worst.axis}={worst.value}"), f"{phrases.slice_size(worst)} {'row' if worst.n == 1 else 'rows'}"]
        if worst.metric is None or worst.score is None:
            rows.append([*row, phrases.share_and_target(dataset, worst)])
            continue
        score = f"{plain(worst.metric)} {phrases.score(worst.score, worst.interval)}"
        flag = paint(*_FLAGS[worst.flag]) if worst.flag else ""
        base = "" if worst.base is None else f"base {percent(worst.base)}"
        rows.append([*row, score, base, phrases.gap(worst), flag, phrases.chance(worst)])
    if rows:
        by_results = dataset.worst_slices[0].metric is not None
        intervals = ", with 95% intervals" if any(worst.interval for worst in dataset.worst_slices) else ""
        yield paint(f"  Worst slices{intervals if by_results else ', by representation'}:", bold=True)
        yield from columns(rows, "    ")


def _trust(dataset: DatasetReport) -> Iterator[str]:
    for agreement in dataset.agreement:
        yield from wrapped(f"Agreement on {phrases.agreement(agreement)}", "  ", "    ")
        for pair in sorted(agreement.pairs, key=lambda pair: 1 if pair.kappa is None else pair.kappa)[:_DETAILS]:
            yield from wrapped(phrases.rater_pair(pair), "    - ")
        for rater in agreement.bias:
            yield from wrapped(phrases.bias(rater), "    - ")
    if dataset.overlap:
        yield from wrapped(f"Overlap: {phrases.overlap(dataset.overlap)}", "  ", "    ")


def _policy(report: Report) -> Iterator[str]:
    if report.policy_changes:
        yield paint("The policy changes:", bold=True)
    for change in report.policy_changes:
        yield from wrapped(change.describe(), "  - ")


def _notes_and_reviews(report: Report) -> Iterator[str]:
    for note in *report.cautions, *report.notes:
        yield from wrapped(note, "Note: ")
    needs = [(code(dataset.name), dataset.approvals) for dataset in report.datasets]
    needs.append(("the policy", report.policy_approvals))
    if sentences := [_needs(name, approvals) for name, approvals in needs if approvals]:
        start = "Reviews are not checked without `--pr`: " if report.not_checked else "Reviews: "
        yield from wrapped(f"{start}{some(sentences, joiner='; ')}.", "", "  ")


def _needs(name: str, approvals: Approvals) -> str:
    given = "" if approvals.approved_by is None else f", and has {some(map(code, approvals.approved_by)) or 'none'}"
    return f"{name} needs {phrases.approvals(approvals)}{given}"
