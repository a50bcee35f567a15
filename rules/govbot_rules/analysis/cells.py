"""Groups against their targets, and the cells that groups of two or three axes form."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import TypeVar

from msgspec.structs import replace

from govbot_rules.config.policy import Pairwise
from govbot_rules.core.text import fold_names
from govbot_rules.facts.dataset import AxisFacts, Profile
from govbot_rules.report import Cell, Group

MOST_CELLS = 1_000_000
MOST_THIN_CELLS = 200_000  # each is a finding, and a report holds them all

Key = TypeVar("Key", bound=Hashable)


def groups_of(profile: Profile, base: Profile | None = None) -> Iterator[Group]:
    """Every group of every axis, with its share and target, and with its size in the `base`."""
    before = {fold_names(a, g): n for a, axis in (base.axes if base else {}).items() for g, n in axis.counts.items()}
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
                base_n=before.get(fold_names(axis.name, group), 0) if base else None,
            )


def without_copies(profile: Profile) -> Profile:
    """The profile without the rows that the change adds as copies, since those close no gap."""
    if not profile.copies:
        return profile
    axes = {}
    for name, axis in profile.axes.items():
        counts, valued = dict(axis.counts), axis.valued
        for combination, n in profile.copies.items():
            valued -= n if axis.column[combination] else 0
            for group in axis.column[combination]:
                counts[group] -= n
        axes[name] = replace(axis, counts=counts, valued=valued)
    sizes = [size - profile.copies.get(combination, 0) for combination, size in enumerate(profile.sizes)]
    return replace(profile, rows=sum(sizes), axes=axes, sizes=sizes, copies={})


def counted_groups(axis: AxisFacts) -> list[str]:
    """The groups that have cells and a minimum: all but the empty ones whose target is 0."""
    return [group for group, n in axis.counts.items() if n or axis.targets.get(group) != 0]


def crossings(profile: Profile, order: int) -> Iterator[tuple[AxisFacts, ...]]:
    """The pairs, and at order 3 the triples, of axes that have cells; each in name order."""
    axes = [profile.axes[name] for name in sorted(profile.axes) if profile.axes[name].pairing.enabled]
    for size in range(2, order + 1):
        for crossed in combinations(axes, size):
            if not any(
                other.name in axis.pairing.without for axis in crossed for other in crossed if other is not axis
            ):
                yield crossed


def rows_by(keys: Iterable[Key], sizes: Sequence[int]) -> dict[Key, int]:
    """The number of rows for each key that has any, given each combination's key and size."""
    rows: dict[Key, int] = {}
    known = rows.get
    for key, size in zip(keys, sizes, strict=True):
        if size:
            rows[key] = known(key, 0) + size
    return rows


def _summed(axes: Sequence[AxisFacts], sizes: Sequence[int]) -> dict[tuple[tuple[str, ...], ...], int]:
    return rows_by(zip(*(axis.column for axis in axes), strict=True), sizes)


def _marginal(axes: Sequence[AxisFacts], sizes: Sequence[int]) -> tuple[list[AxisFacts], list[int]]:
    """The table of combinations reduced to these axes: their new columns, and the new sizes."""
    summed = _summed(axes, sizes)
    reduced = [replace(axis, column=[groups[n] for groups in summed]) for n, axis in enumerate(axes)]
    return reduced, list(summed.values())


def cell_sizes(axes: Sequence[AxisFacts], sizes: Sequence[int]) -> Mapping[tuple[str, ...], int]:
    """The rows in each cell that has some."""
    cells: dict[tuple[str, ...], int] = defaultdict(int)
    for groups, size in _summed(axes, sizes).items():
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
    # For speed, sum away the one or two axes with the most groups. Cells without them then use a far smaller table.
    crossed_axes = {axis.name: axis for axes in crossed for axis in axes}
    by_width = sorted(crossed_axes.values(), key=lambda axis: len(axis.counts))
    tables = [(by_width, profile.sizes)]
    for _ in range(min(2, len(by_width) - 2)):
        tables.insert(0, _marginal(tables[0][0][:-1], tables[0][1]))
    named = [({axis.name: axis for axis in axes}, sizes) for axes, sizes in tables]
    thin = []
    for axes in crossed:
        names = [axis.name for axis in axes]
        table, sizes = next((table, sizes) for table, sizes in named if table.keys() >= set(names))
        rows = cell_sizes([table[name] for name in names], sizes)
        for cell in product(*(groups[name] for name in names)):
            if (n := rows.get(cell, 0)) < policy.min:
                thin.append(Cell(dict(zip(names, cell, strict=True)), n))
                if len(thin) > MOST_THIN_CELLS:
                    return None
    return tuple(thin)


def cell_name(groups: Mapping[str, str]) -> str:
    """A cell as a finding's subject, such as `age_band=55+,gender=K`."""
    return ",".join(map("=".join, groups.items()))
