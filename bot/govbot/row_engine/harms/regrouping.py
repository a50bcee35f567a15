"""Follows edited rows from group to group, to find replaced groups and groups that lost every row."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from govbot.formats.batches import RowRef
from govbot.row_engine.count import Counted
from govbot_rules.core.text import field_key, fold_name
from govbot_rules.facts.dataset import EmptiedGroup

# An edited row's index, the label or axis, and its old and new value, which are None if they are part of a text.
Replacement = tuple[int, str, str | None, str | None]


def holds_groups(top_level: Iterable[str], group_fields: Iterable[str]) -> bool:
    """Whether any of these top-level fields is, or contains, one that groups are read from."""
    keys = {field_key(name) for field in group_fields for name in (field, field.partition(".")[0])}
    return not keys.isdisjoint(map(field_key, top_level))


class Regrouping:
    """Follows the edited rows from their groups in the base to those in the head."""

    def __init__(self, base: Counted, head: Counted) -> None:
        self._base, self._head = base, head
        # The fields that either version reads its groups from.
        self.fields = {field_key(name) for side in (base, head) for name in side.census.combinations.fields}
        self._head_axes = {fold_name(name): axis for name, axis in head.profile.axes.items()}
        self._moved: Counter[tuple[str, str]] = Counter()  # by the base's axis and group: rows now in another group
        self._blanked: Counter[tuple[str, str]] = Counter()  # by the same key: rows now in no group

    def follow(self, pairs: Sequence[tuple[RowRef, RowRef]], edited: Iterable[str]) -> list[Replacement]:
        """Counts and returns the pairs that left a group. `edited` are the top-level fields in which they differ."""
        if not holds_groups(edited, self.fields):
            return []
        before = self._base.census.combinations_of([old for old, _ in pairs])
        after = self._head.census.combinations_of([new for _, new in pairs])
        rows: dict[tuple[int, int], list[int]] = {}
        for index, move in enumerate(zip(before, after, strict=True)):
            rows.setdefault(move, []).append(index)
        found: list[Replacement] = []
        for name, old_axis in self._base.profile.axes.items():
            if new_axis := self._head_axes.get(fold_name(name)):
                # A row may have moved to a group that the manifest does not declare yet.
                written = self._head.census.combinations.columns().get(new_axis.name)
                for (old, new), indices in rows.items():
                    was, now = old_axis.column[old], new_axis.column[new] or (written[new] if written else ())
                    if left := [group for group in was if fold_name(group) not in map(fold_name, now)]:
                        tally = self._moved if now else self._blanked
                        tally.update({(name, group): len(indices) for group in left})
                        found += ((index, new_axis.name, ", ".join(was), ", ".join(now)) for index in indices)
        return found

    def emptied(self, removed: Iterable[RowRef]) -> Iterator[EmptiedGroup]:
        """The base's groups that have no row in the head, given the removed rows. Call it after `follow`."""
        base, head = self._base.profile, self._head.profile
        removed_sizes = None
        for name, old_axis in base.axes.items():
            new_axis = self._head_axes.get(fold_name(name))
            if not (new_axis or old_axis.stray):
                continue  # the whole axis is gone, which is reported as a removed axis
            kept = {fold_name(group) for group, n in new_axis.counts.items() if n} if new_axis else set()
            groups = [group for group, n in old_axis.counts.items() if n and fold_name(group) not in kept]
            if not groups:
                continue
            if removed_sizes is None:
                removed_sizes = Counter(self._base.census.combinations_of(list(removed)))
            deleted: Counter[str] = Counter()
            for combination, n in removed_sizes.items():
                deleted.update(dict.fromkeys(old_axis.column[combination], n))
            # A row also loses its group with no edit, when the axis's field goes or the manifest reads another.
            newly_blank = (head.rows - new_axis.valued) - (base.rows - old_axis.valued) if new_axis else 0
            for group in groups:
                rows = old_axis.counts[group]
                unexplained = rows - deleted[group] - self._moved[name, group]
                blank = max(self._blanked[name, group], min(unexplained, newly_blank))
                yield EmptiedGroup(axis=name, group=group, rows=rows, removed=deleted[group], ungrouped=blank)
