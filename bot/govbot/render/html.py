"""An audit as one page: self-contained, printable, and without row content."""

import hashlib
from collections.abc import Iterator
from importlib.metadata import version
from io import BufferedReader
from itertools import combinations, islice
from typing import NamedTuple, cast

from govbot.base.errors import CannotRun, Unreadable
from govbot.commands.log.scores import score_history
from govbot.dataset.folder import Folder
from govbot.pipeline.check import Examination
from govbot.render import phrases, templating
from govbot.render.charts import charts_of
from govbot.render.digest import digest
from govbot.repo.trees import Tree
from govbot_rules.analysis.cells import cell_sizes, counted_groups, crossings
from govbot_rules.case import Case
from govbot_rules.core.thresholds import exceeds
from govbot_rules.engine import covers
from govbot_rules.facts.dataset import AxisFacts
from govbot_rules.report import Report

_MOST_MAPS = 120
_MOST_ROWS, _MOST_COLUMNS = 80, 20


class HeatMap(NamedTuple):
    """A table of row counts, with the groups of one axis `down` its side and those of another `across`."""

    down: str
    across: str
    columns: list[str]
    rows: list[tuple[str, list[int]]]
    largest: int
    minimum: int  # 0 where the manifest gives this pair no cells
    omitted: int  # groups that do not fit on a page


def render(report: Report, examination: Examination) -> str:
    environment = templating.environment()
    environment.globals |= {"phrases": phrases, "covers": covers, "exceeds": exceeds}
    environment.globals |= {"files_of": files_of, "heat_maps": heat_maps}
    head = examination.scope.head
    commit = head.commit or head.repository.find_commit("HEAD")
    globs = examination.scope.governing.globs
    environment.globals["charts_of"] = charts_of
    environment.globals["score_history"] = lambda dataset: (
        score_history(dataset.head, commit, globs, dataset.case.policy) if commit else []
    )
    return environment.get_template("audit.html").render(
        report=report,
        datasets=list(zip(examination.datasets, report.datasets, strict=True)),
        items=digest(report),
        repository=examination.scope.root_name,
        commit=commit,
        uncommitted=set() if head.commit else set(head.changed_since(Tree(head.repository, commit))),
        is_shallow=head.repository.is_shallow,
        today=examination.today,
        govbot=version("govbot"),
    )


def heat_maps(case: Case) -> tuple[list[HeatMap], int]:
    """A heat map for each pair of axes, those with a minimum first; and the number of pairs left out."""
    if not case.profile:
        return [], 0
    sizes = case.profile.sizes
    with_minimum = {(a.name, b.name) for a, b in crossings(case.profile, 2)}
    axes = [axis for _, axis in sorted(case.profile.axes.items()) if counted_groups(axis)]
    pairs = sorted(combinations(axes, 2), key=lambda pair: (pair[0].name, pair[1].name) not in with_minimum)
    maps = [
        _heat_map(a, b, sizes, case.policy.pairwise.min if (a.name, b.name) in with_minimum else 0)
        for a, b in islice(pairs, _MOST_MAPS)
    ]
    return maps, len(pairs) - len(maps)


def _heat_map(first: AxisFacts, second: AxisFacts, sizes: list[int], minimum: int) -> HeatMap:
    down, across = sorted((first, second), key=lambda axis: -len(axis.counts))
    cells, groups, columns = cell_sizes((down, across), sizes), counted_groups(down), counted_groups(across)
    shown = columns[:_MOST_COLUMNS]
    rows = [(group, [cells.get((group, column), 0) for column in shown]) for group in groups[:_MOST_ROWS]]
    omitted = len(groups[_MOST_ROWS:]) + len(columns[_MOST_COLUMNS:])
    return HeatMap(down.name, across.name, shown, rows, max([1, *cells.values()]), minimum, omitted)


def files_of(folder: Folder) -> Iterator[tuple[str, int | None, str | None]]:
    """Each file's name, size and SHA-256. A link has neither, nor has content that this clone lacks."""
    for name, path in zip(folder.names, folder.paths, strict=True):
        try:
            with folder.tree.open(path) as stream:
                digest = hashlib.file_digest(cast(BufferedReader, stream), "sha256")
            yield name, folder.tree.size(path), digest.hexdigest()
        except (Unreadable, CannotRun):
            yield name, None, None
