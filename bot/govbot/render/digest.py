"""Groups findings, so that a hundred failing cells are one message."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nsmallest

from msgspec import Struct

from govbot_rules.analysis.cells import cell_name
from govbot_rules.core.findings import BLOCKING, Finding, Level, RuleId
from govbot_rules.core.text import code, count, some
from govbot_rules.report import Cell, DatasetReport, Report

_GROUPED_FROM = 3
_HEADLINES: dict[RuleId, str] = {
    "representation": "{} groups are off their targets.",
    "pairwise-minimum": "{} cells are below the minimum.",
    "disparate-impact": "{} slice scores are too far behind.",
    "slice-limit": "{} scores are past their metric's limit.",
    "codeowners-coverage": "{} files lack an owner.",
    "codeowners-approval": "{} files await an owner's approval.",
    "ungoverned-file": "{} data files are in no dataset.",
}


class Item(Struct, frozen=True, kw_only=True):
    """One finding, or several of one rule, level and dataset that have the same remedy."""

    rule: RuleId
    level: Level
    dataset: str | None
    folder: str | None
    message: str
    details: tuple[str, ...]  # a line for each finding, or for each pair of axes; a renderer shows as many as fit
    fix: str
    path: str | None
    line: int | None

    @property
    def blocks(self) -> bool:
        return self.level in BLOCKING


def digest(report: Report) -> list[Item]:
    """The most severe first."""
    alike: dict[tuple[object, ...], list[Finding]] = defaultdict(list)
    for finding in report.findings:
        # What a rule finds row by row differs in its remedy, and is grouped only when there is much of it.
        fix = None if finding.rule in ("row-schema", "dataset-readable") else finding.fix
        alike[finding.level, finding.folder, finding.rule, fix].append(finding)
    items = []
    for findings in alike.values():
        if len(findings) < _GROUPED_FROM or (len(findings) < 6 and findings[0].rule not in _HEADLINES):
            items += [_item([own], own.message, ()) for own in findings]
        else:
            headline = _HEADLINES.get(findings[0].rule, f"{{}} findings of {code(findings[0].rule)}.").format(
                f"{len(findings):,}"
            )
            items.append(
                _item(findings, *(_cells(report, findings, headline) or (headline, [own.message for own in findings])))
            )
    return items


def by_dataset(report: Report, items: Sequence[Item]) -> tuple[list[tuple[DatasetReport, list[Item]]], list[Item]]:
    """Each checked dataset with its items, and the items of none."""
    own: dict[str | None, list[Item]] = {dataset.path: [] for dataset in report.datasets}
    rest: list[Item] = []
    for item in items:
        own.get(item.folder, rest).append(item)
    return [(dataset, own[dataset.path]) for dataset in report.datasets], rest


def _item(findings: Sequence[Finding], message: str, details: Iterable[str]) -> Item:
    first = findings[0]
    one_file = all(own.path == first.path for own in findings)
    return Item(
        rule=first.rule,
        level=first.level,
        dataset=first.dataset,
        folder=first.folder,
        message=message,
        details=tuple(details),
        fix=" ".join(list(dict.fromkeys(own.fix for own in findings))[:2]),
        path=first.path if one_file else None,
        line=first.line if one_file else None,
    )


def _cells(report: Report, findings: Sequence[Finding], headline: str) -> tuple[str, list[str]] | None:
    """Cells by pair of axes, the emptiest first."""
    if findings[0].rule != "pairwise-minimum":
        return None
    subjects = {own.subject for own in findings}
    by_axes: dict[tuple[str, ...], list[Cell]] = defaultdict(list)
    for dataset in report.datasets:
        for cell in dataset.pairwise if dataset.path == findings[0].folder else ():
            if cell_name(cell.groups) in subjects:
                by_axes[tuple(cell.groups)].append(cell)
    lines = []
    for axes, cells in sorted(by_axes.items(), key=lambda own: -len(own[1])):
        emptiest = [
            f"{code(' × '.join(cell.groups.values()))} has {cell.n}" for cell in nsmallest(3, cells, key=lambda c: c.n)
        ]
        lines.append(f"{code(' × '.join(axes))}, {count(len(cells), 'cell')}: {some(emptiest, total=len(cells))}")
    # The limit, and any waiver, close each cell's own message.
    closing = findings[0].message.partition("; the minimum is ")[2]
    if any(not own.message.endswith(closing) for own in findings):
        closing = closing.partition(" ")[0]
    return f"{headline.removesuffix('.')} of {closing}", lines
