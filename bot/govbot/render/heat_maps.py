"""Every cell of every pair of axes, for the evidence page."""

from itertools import combinations, islice
from typing import NamedTuple

from govbot_rules.analysis.cells import cell_sizes, counted_groups, crossings
from govbot_rules.case import Case
from govbot_rules.facts.dataset import AxisFacts

_MOST_MAPS = 120
_MOST_ROWS, _MOST_COLUMNS = 80, 20


class HeatMap(NamedTuple):
    down: str
    across: str
    columns: list[str]
    rows: list[tuple[str, list[int]]]
    largest: int
    minimum: int  # 0 where the manifest gives this pair no cells
    omitted: int  # groups that do not fit on a page


def heat_maps(case: Case) -> tuple[list[HeatMap], int]:
    """One for each pair of axes, those with a minimum first; and how many more pairs there are."""
    if not case.profile:
        return [], 0
    sizes = case.profile.sizes
    judged = {(a.name, b.name) for a, b in crossings(case.profile, 2)}
    axes = [axis for _, axis in sorted(case.profile.axes.items()) if counted_groups(axis)]
    pairs = sorted(combinations(axes, 2), key=lambda own: (own[0].name, own[1].name) not in judged)
    maps = [
        _heat_map(a, b, sizes, case.policy.pairwise.min if (a.name, b.name) in judged else 0)
        for a, b in islice(pairs, _MOST_MAPS)
    ]
    return maps, len(pairs) - len(maps)


def _heat_map(first: AxisFacts, second: AxisFacts, sizes: list[int], minimum: int) -> HeatMap:
    down, across = sorted((first, second), key=lambda axis: -len(axis.counts))
    cells, groups, columns = cell_sizes((down, across), sizes), counted_groups(down), counted_groups(across)
    rows = [(own, [cells.get((own, other), 0) for other in columns[:_MOST_COLUMNS]]) for own in groups[:_MOST_ROWS]]
    omitted = len(groups[_MOST_ROWS:]) + len(columns[_MOST_COLUMNS:])
    return HeatMap(down.name, across.name, columns[:_MOST_COLUMNS], rows, max([1, *cells.values()]), minimum, omitted)
