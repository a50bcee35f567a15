"""Turns counted combinations of tags into axes and groups, under names that are safe to show."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import compress, repeat

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.rows.count import Census
from govbot.rows.faults import Faults
from govbot_rules.analysis.cells import rows_by
from govbot_rules.config.manifest import Axis
from govbot_rules.core.places import Place
from govbot_rules.core.text import code, fold, fold_name, is_private
from govbot_rules.facts.dataset import AxisFacts, Profile

Values = tuple[str, ...]


class Masks(dict[tuple[str, str], str]):
    """Stand-ins for names that may be row content. Both versions share them, so that a group is still the same one."""

    def __init__(self) -> None:
        self._used: Counter[Place] = Counter()

    def name(self, scope: str, text: str, place: Place) -> str:
        key = fold(scope), fold(text)
        if key not in self:
            self._used[place] += 1
            self[key] = f"({place}" + (")" if self._used[place] == 1 else f", value {self._used[place]})")
        return self[key]


def profile_of(census: Census, sizes_by_number: Mapping[int, int], faults: Faults, masks: Masks) -> Profile:
    """`sizes_by_number` may be another version's, if it was counted with the same combinations."""
    sizes = list(map(sizes_by_number.get, range(len(census.combinations.numbers)), repeat(0)))
    declared = census.combinations.axes
    columns, axes, faults = census.combinations.columns(), dict[str, AxisFacts](), Faults(faults)
    spellings = {fold_name(name): name for name in sorted(columns)}
    found = [name for name in sorted(spellings.values()) if any(compress(columns[name], sizes))]
    for name, axis in (declared if declared is not None else dict.fromkeys(found)).items():
        column = columns.get(name) or [()] * len(sizes)
        if axis is None and is_private(name):
            name = masks.name(
                "", name, census.combinations.first_row(next(i for i, own in enumerate(column) if own))[0]
            )
        axes[name] = _AxisCounter(name, axis, column, census, masks, faults).count(sizes)
    return Profile(rows=sum(sizes), id=census.id, axes=axes, sizes=sizes, faults=faults)


class _AxisCounter:
    def __init__(
        self, name: str, axis: Axis | None, column: list[Values], census: Census, masks: Masks, faults: Faults
    ) -> None:
        self.name, self.found, self.axis = name, axis is None, axis or Axis.parse({"optional": True})
        self.column, self.census, self.masks, self.faults = column, census, masks, faults

    @cached_property
    def _firsts(self) -> dict[Values, int]:
        return dict(zip(self.column[::-1], range(len(self.column) - 1, -1, -1), strict=True))

    def _first_row(self, values: Values) -> tuple[Place, str]:
        return self.census.combinations.first_row(self._firsts[values])

    def count(self, sizes: list[int]) -> AxisFacts:
        axis, rows = self.axis, rows_by(self.column, sizes)
        labels = self._labels(rows)
        counts = dict.fromkeys(axis.declared or sorted(labels.values()), 0)
        groups: dict[Values, Values] = {}
        for values, size in rows.items():
            groups[values] = self._groups(values, labels, counts, size)
            for group in groups[values]:
                counts[group] += size
        valued = sum(size for values, size in rows.items() if groups[values])
        stray = self.found and 2 * (sum(sizes) - rows.get((), 0)) < sum(sizes)
        return AxisFacts(
            name=self.name,
            title=axis.title,
            counts=counts if axis.declared else {group: n for group, n in counts.items() if n},
            targets=axis.targets or {},
            valued=valued,
            closed=axis.declared is not None,
            multi=axis.multi,
            stray=stray,
            pairing=axis.pairwise.model_copy(update={"enabled": False}) if stray else axis.pairwise,
            column=list(map(groups.get, self.column, repeat(()))),
        )

    def _labels(self, rows: Mapping[Values, int]) -> dict[str, str]:
        """By folded value: its declared spelling, else its commonest."""
        uses: Counter[str] = Counter()
        first: dict[str, Values] = {}
        for values, size in rows.items():
            for value in values:
                uses[value] += size
                first.setdefault(value, values)
        if len(uses) > limits.GROUPS:
            place = self._first_row(next(iter(first.values())))[0]
            message = f"The axis {code(self.name)} has over the limit of {limits.GROUPS:,} groups."
            raise Unreadable(message, "An axis needs a field with few values. Correct `axes`.", place.path)
        labels = {fold(group): group for group in self.axis.declared or ()}
        for value in sorted(uses, key=lambda value: (-uses[value], value)):
            if (key := fold_name(value)) not in labels:
                hidden = is_private(value) and self.masks.name(self.name, value, self._first_row(first[value])[0])
                labels[key] = hidden or value
        return labels

    def _groups(self, values: Values, labels: dict[str, str], valid: Mapping[str, int], rows: int) -> Values:
        groups = tuple(dict.fromkeys(labels[fold_name(value)] for value in values))
        several = len(groups) > 1 and not self.axis.multi
        found = [("undeclared-group", self.name, group) for group in groups if group not in valid]
        if several:
            found.append(("two-values", self.name, ""))
        if not groups and not self.axis.optional:
            found.append(("missing-axis", self.name, ""))
        for key in found:
            place, shown = self._first_row(values)
            self.faults.add(key, rows, place, [shown])  # type: ignore[arg-type]
        return () if several else tuple(group for group in groups if group in valid)
