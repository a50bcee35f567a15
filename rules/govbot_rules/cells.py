"""Groups against their targets, and the cells that groups of two or three axes form."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, compress, product

from govbot_rules.facts import AxisFacts, Profile
from govbot_rules.policy import Pairwise
from govbot_rules.report import Cell, Group
from govbot_rules.text import fold_name

MOST_CELLS = 1_000_000


def groups_of(profile: Profile, base: Profile | None = None) -> Iterator[Group]:
    before = {folded(a, g): n for a, axis in (base.axes if base else {}).items() for g, n in axis.counts.items()}
    for axis in profile.axes.values():
        for group, n in axis.counts.items():
            share, target = axis.share(group), axis.targets.get(group)
            yield Group(
                axis=axis.name,
                value=group,
                n=n,
                share=share,
                target=target,
                deviation=None if target is None else share - target,
                base_n=before.get(folded(axis.name, group), 0) if base else None,
            )


def folded(*names: str) -> tuple[str, ...]:
    return tuple(map(fold_name, names))


def counted_groups(axis: AxisFacts) -> list[str]:
    """The groups that have cells and a minimum: all but the empty ones whose target is 0."""
    return [group for group, n in axis.counts.items() if n or axis.targets.get(group) != 0]


def crossings(profile: Profile, order: int) -> Iterator[tuple[AxisFacts, ...]]:
    """The pairs, and at order 3 the triples, of axes that have cells; each in name order."""
    axes = [profile.axes[name] for name in sorted(profile.axes) if profile.axes[name].pairing.enabled]
    for size in range(2, order + 1):
        for own in combinations(axes, size):
            if not any(other.name in axis.pairing.without for axis in own for other in own if other is not axis):
                yield own


def cell_sizes(axes: Sequence[AxisFacts], sizes: Sequence[int]) -> Mapping[tuple[str, ...], int]:
    """The rows in each cell that has some."""
    by_groups: dict[tuple[tuple[str, ...], ...], int] = defaultdict(int)
    for groups, size in compress(zip(zip(*(axis.column for axis in axes), strict=True), sizes, strict=True), sizes):
        by_groups[groups] += size
    cells: dict[tuple[str, ...], int] = defaultdict(int)
    for groups, size in by_groups.items():
        for cell in product(*groups):
            cells[cell] += size
    return cells


def thin_cells(profile: Profile, policy: Pairwise) -> tuple[Cell, ...] | None:
    """The cells below the minimum; None if there are too many cells to list."""
    if not policy.min:
        return ()
    total, crossed = 0, []
    groups = {name: counted_groups(axis) for name, axis in profile.axes.items()}
    for axes in crossings(profile, policy.order):
        total += max(1, math.prod(len(groups[axis.name]) for axis in axes))
        if total > MOST_CELLS:
            return None
        crossed.append(axes)
    thin = []
    for axes in crossed:
        sizes, names = cell_sizes(axes, profile.sizes), [axis.name for axis in axes]
        for cell in product(*(groups[name] for name in names)):
            if (n := sizes.get(cell, 0)) < policy.min:
                thin.append(Cell(dict(zip(names, cell, strict=True)), n))
    return tuple(thin)


def cell_name(groups: Mapping[str, str]) -> str:
    return ",".join([f"{axis}={group}" for axis, group in groups.items()])
