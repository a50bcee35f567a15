"""Turns counted combinations of tags into axes and groups, under names that are safe to show."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import compress, repeat

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.row_engine.combinations import Combinations
from govbot.row_engine.faults import Faults
from govbot_rules.analysis.cells import rows_by
from govbot_rules.config.manifest import Axis
from govbot_rules.core.places import Place
from govbot_rules.core.text import code, fold, fold_name, is_private
from govbot_rules.facts.dataset import AxisFacts, Profile

Values = tuple[str, ...]  # what a row has on one axis: no value, one, or several


class Masks(dict[tuple[str, str], str]):
    """Stand-ins such as `(rows.csv:7)` for names that may be row content.

    Base and head share one instance, so that a masked group has the same name on both sides.
    """

    def __init__(self) -> None:
        self._used: Counter[Place] = Counter()

    def name(self, scope: str, text: str, place: Place) -> str:
        """The stand-in for `text` within `scope`, such as an axis. It names the place where `text` was first seen."""
        key = fold(scope), fold(text)
        if key not in self:
            self._used[place] += 1
            self[key] = f"({place})" if self._used[place] == 1 else f"({place}, value {self._used[place]})"
        return self[key]


def build_profile(
    combinations: Combinations, id_fields: tuple[str, ...], rows: Mapping[int, int], faults: Faults, masks: Masks
) -> Profile:
    """The counts by axis and group, given the `rows` in each combination. The axes' faults are added to `faults`."""
    sizes = list(map(rows.get, range(len(combinations.numbers)), repeat(0)))
    columns, axes = combinations.columns(), dict[str, AxisFacts]()
    spellings = {fold_name(name): name for name in sorted(columns)}
    tagged = [name for name in sorted(spellings.values()) if any(compress(columns[name], sizes))]
    for name, axis in (dict.fromkeys(tagged) if combinations.axes is None else combinations.axes).items():
        column = columns.get(name) or [()] * len(sizes)
        if axis is None and is_private(name):
            first = next(number for number, values in enumerate(column) if values)
            name = masks.name("", name, combinations.first_row(first)[0])
        axes[name] = _AxisCounter(name, axis, column, combinations, masks, faults).count(sizes)
    return Profile(rows=sum(sizes), id=id_fields, axes=axes, sizes=sizes, faults=faults)


class _AxisCounter:
    """Counts one axis. `axis` is None if it was only found in the tags; `column` has each combination's values."""

    def __init__(
        self, name: str, axis: Axis | None, column: list[Values], known: Combinations, masks: Masks, faults: Faults
    ) -> None:
        self.name, self.undeclared, self.axis = name, axis is None, axis or Axis.parse({"optional": True})
        self.column, self.combinations, self.masks, self.faults = column, known, masks, faults

    @cached_property
    def _first_combination(self) -> dict[Values, int]:
        return dict(zip(self.column[::-1], range(len(self.column) - 1, -1, -1), strict=True))

    def _first_row(self, values: Values) -> tuple[Place, str]:
        return self.combinations.first_row(self._first_combination[values])

    def count(self, sizes: list[int]) -> AxisFacts:
        axis, rows = self.axis, rows_by(self.column, sizes)
        names = self._group_names(rows)
        counts = dict.fromkeys(axis.declared or sorted(names.values()), 0)
        groups: dict[Values, Values] = {}
        for values, size in rows.items():
            groups[values] = self._valid_groups(values, names, counts, size)
            for group in groups[values]:
                counts[group] += size
        # An undeclared axis that fewer than half of the rows have is a stray tag.
        stray = self.undeclared and 2 * (sum(sizes) - rows.get((), 0)) < sum(sizes)
        return AxisFacts(
            name=self.name,
            title=axis.title,
            counts=counts if axis.declared else {group: size for group, size in counts.items() if size},
            targets=axis.targets or {},
            valued=sum(size for values, size in rows.items() if groups[values]),
            closed=axis.declared is not None,
            multi=axis.multi,
            stray=stray,
            pairing=axis.pairwise.model_copy(update={"enabled": False}) if stray else axis.pairwise,
            column=list(map(groups.get, self.column, repeat(()))),
        )

    def _group_names(self, rows: Mapping[Values, int]) -> dict[str, str]:
        """For each folded value, the name of its group: the declared spelling, or else the commonest."""
        uses: Counter[str] = Counter()
        first: dict[str, Values] = {}
        for values, size in rows.items():
            for value in values:
                uses[value] += size
                first.setdefault(value, values)
        if len(uses) > limits.GROUPS:
            place = self._first_row(next(iter(first.values())))[0]
            message = f"The axis {code(self.name)} has {len(uses):,} groups, over the limit of {limits.GROUPS:,}."
            raise Unreadable(message, "An axis needs a field with few values. Correct `axes`.", place.path)
        names = {fold(group): group for group in self.axis.declared or ()}
        for value in sorted(uses, key=lambda value: (-uses[value], value)):
            if (key := fold_name(value)) not in names:
                mask = is_private(value) and self.masks.name(self.name, value, self._first_row(first[value])[0])
                names[key] = mask or value
        return names

    def _valid_groups(self, values: Values, names: dict[str, str], allowed: Mapping[str, int], rows: int) -> Values:
        """The groups that `rows` rows with these values count in. Whatever is wrong with the values becomes a fault."""
        groups = tuple(dict.fromkeys(names[fold_name(value)] for value in values))
        too_many = len(groups) > 1 and not self.axis.multi
        keys = [("undeclared-group", self.name, group) for group in groups if group not in allowed]
        if too_many:
            keys.append(("two-values", self.name, ""))
        if not groups and not self.axis.optional:
            keys.append(("missing-axis", self.name, ""))
        for key in keys:
            place, shown = self._first_row(values)
            self.faults.add(key, rows, place, [shown])  # type: ignore[arg-type]
        return () if too_many else tuple(group for group in groups if group in allowed)
