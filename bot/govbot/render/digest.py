"""Groups findings, so that a hundred failing cells are one message."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nsmallest

from msgspec import Struct

from govbot_rules.analysis.cells import cell_name
from govbot_rules.checks import registry
from govbot_rules.core.findings import BLOCKING, Finding, Level, RuleId
from govbot_rules.core.text import code, count, some
from govbot_rules.report import Cell, DatasetReport, Report

_GROUPED_FROM = 3  # findings of a rule that has a headline
_GROUPED_WITHOUT_HEADLINE_FROM = 6


class Item(Struct, frozen=True, kw_only=True):
    """One finding, or several of one rule, level and dataset that have the same remedy."""

    rule: RuleId
    level: Level
    dataset: str | None
    folder: str | None
    message: str
    details: tuple[str, ...]  # a line for each finding, or for each pair of axes; a renderer shows as many as fit
    fix: str
    findings: Sequence[Finding]
    path: str | None
    line: int | None

    @property
    def blocks(self) -> bool:
        return self.level in BLOCKING


def digest(report: Report) -> list[Item]:
    """The report's findings as items, the most severe first."""
    alike: dict[tuple[object, ...], list[Finding]] = defaultdict(list)
    for finding in report.findings:
        fix = None if registry()[finding.rule].fixes_differ else finding.fix
        alike[finding.level, finding.folder, finding.rule, fix].append(finding)
    items = []
    for findings in alike.values():
        has_headline = registry()[findings[0].rule].headline is not None
        if len(findings) >= (_GROUPED_FROM if has_headline else _GROUPED_WITHOUT_HEADLINE_FROM):
            items.append(_grouped(report, findings))
        else:
            items += [item_of([finding], finding.message) for finding in findings]
    return items


def _grouped(report: Report, findings: Sequence[Finding]) -> Item:
    """One item for many findings: the rule's headline, with each message, or each pair of axes, as a detail."""
    first = findings[0]
    template = registry()[first.rule].headline or f"{{n}} findings of {code(first.rule)}."
    headline = template.format(n=f"{len(findings):,}", limit=f"{first.data.limit or 0:,}")
    if cell_lines := _cells_by_axes(report, findings):
        shared = [caveat for caveat in first.data.caveats if all(caveat in other.data.caveats for other in findings)]
        return item_of(findings, " ".join([headline, *shared]), cell_lines)
    return item_of(findings, headline, [finding.message for finding in findings])


def by_dataset(report: Report, items: Sequence[Item]) -> tuple[list[tuple[DatasetReport, list[Item]]], list[Item]]:
    """Each checked dataset with its items, and the items that belong to no dataset."""
    by_folder: dict[str | None, list[Item]] = {dataset.path: [] for dataset in report.datasets}
    rest: list[Item] = []
    for item in items:
        by_folder.get(item.folder, rest).append(item)
    return [(dataset, by_folder[dataset.path]) for dataset in report.datasets], rest


def item_of(findings: Sequence[Finding], message: str, details: Iterable[str] = ()) -> Item:
    """One item for these findings, with a path and a line if they are all in one file."""
    first = findings[0]
    one_file = all(finding.path == first.path for finding in findings)
    return Item(
        rule=first.rule,
        level=first.level,
        dataset=first.dataset,
        folder=first.folder,
        message=message,
        details=tuple(details),
        fix=" ".join(list(dict.fromkeys(finding.fix for finding in findings))[:2]),
        findings=findings,
        path=first.path if one_file else None,
        line=first.line if one_file else None,
    )


def _cells_by_axes(report: Report, findings: Sequence[Finding]) -> list[str]:
    """If the findings are about cells, a line for each pair of axes, with its emptiest cells."""
    if findings[0].rule != "pairwise-minimum":
        return []
    subjects = {finding.subject for finding in findings}
    by_axes: dict[tuple[str, ...], list[Cell]] = defaultdict(list)
    for dataset in report.datasets:
        for cell in dataset.pairwise if dataset.path == findings[0].folder else ():
            if cell_name(cell.groups) in subjects:
                by_axes[tuple(cell.groups)].append(cell)
    lines = []
    for axes, cells in sorted(by_axes.items(), key=lambda entry: -len(entry[1])):
        emptiest = nsmallest(3, cells, key=lambda cell: cell.n)
        sizes = [f"{code(' × '.join(cell.groups.values()))} has {cell.n:,}" for cell in emptiest]
        lines.append(f"{code(' × '.join(axes))}, {count(len(cells), 'cell')}: {some(sizes, total=len(cells))}")
    return lines
