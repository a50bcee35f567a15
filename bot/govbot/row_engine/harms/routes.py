"""Follows rows from file to file and from line to line, where a file's name or a row's position is part of the data.

Rows that go from `spam.txt` to `ham.txt` stay equal, and so do those of a `ref.txt` that is sorted without its
`src.txt`. A new shard, a rename, and a split or a merger of files mean nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from posixpath import dirname

from govbot.formats.batches import rows_of
from govbot.formats.row_lists import INPUTS
from govbot.formats.values import canonical
from govbot.row_engine.count import Counted
from govbot.row_engine.diff.cancel import Leftovers, Route, route
from govbot.row_engine.diff.part_diff import RowChanges
from govbot.row_engine.names import (
    Sense,
    are_named_as_partners,
    is_answer_name,
    is_retirement,
    name_differences,
    sense_of,
)
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH
from govbot_rules.core.text import field_key
from govbot_rules.facts.dataset import RowMove

_ROUND_SIZE = 50  # rows
_FEW_FIELDS = 2


class Routes:
    """Where the rows of each file went, among those that both versions have."""

    def __init__(
        self, base: Source, head: Source, counted: Counted, leftovers: Leftovers, changes: Sequence[RowChanges]
    ) -> None:
        self._base, self._head, self._counted = base, head, counted
        self._routes = Counter[Route](leftovers.routes)
        self._base_rows = Counter(ref.file.name for rows in changes for ref in rows.removed)  # by file
        for rows in changes:
            old, new = leftovers.base[rows.part], leftovers.head[rows.part]
            self._routes.update(route(old[i].file, old[i].line, new[j].file, new[j].line) for i, j in rows.paired)
        for (origin, _, _), n in self._routes.items():
            self._base_rows[origin] += n

    def found(self) -> tuple[RowMove, ...]:
        """The moves that change what rows mean, the largest first."""
        return tuple(sorted((*self._between_files(), *self._out_of_line()), key=lambda move: (-move.rows, move.origin)))

    def _between_files(self) -> Iterator[RowMove]:
        if all(origin == destination for origin, destination, _ in self._routes):
            return
        flows, retired = Counter[tuple[Sense, Sense]](), Counter[tuple[str, str]]()
        names: dict[tuple[Sense, Sense], tuple[str, str]] = {}
        for (origin, destination, _), n in sorted(self._routes.items()):
            if self._base_rows[origin] == 1:  # the file's own name is that of its case
                origin = f"{dirname(origin)}/"
                if self._counted.census.rows_by_file[destination] <= 1:
                    destination = f"{dirname(destination)}/"
            if is_retirement(origin, destination):
                retired[origin, destination] += n
            else:
                flows[senses := (sense_of(origin), sense_of(destination))] += n
                names.setdefault(senses, (origin, destination))
        yield from (RowMove("retired", *places, n) for places, n in retired.items())
        yield from (RowMove("relabelled", *names[senses], flows[senses]) for senses in self._relabelling(flows))

    def _relabelling(self, flows: Counter[tuple[Sense, Sense]]) -> Iterator[tuple[Sense, Sense]]:
        """The flows between two names that may stand for labels, as `spam` and `ham` do.

        A rename, a split or a merger of files is none. Nor is a move between two groups, which the rows state too.
        """
        old, new = ({flow[side] for flow in flows} for side in (0, 1))
        successor, predecessor = {sense: sense for sense in old & new}, {sense: sense for sense in old & new}
        for (origin, destination), _ in flows.most_common():
            successor.setdefault(origin, destination)
            predecessor.setdefault(destination, origin)
        census, axes = self._counted.census, self._counted.profile.axes.values()
        groups = {sense_of(group) for axis in axes for group in axis.counts if PATH not in census.combinations.fields}
        has_only_text = len(census.all_fields.difference(census.id)) == 1
        for origin, destination in flows:
            is_merger = successor[origin] == destination and not (has_only_text and destination in old)
            is_tidying = is_merger or predecessor[destination] == origin or {origin, destination} <= groups
            if origin and destination and not is_tidying:
                yield origin, destination

    def _out_of_line(self) -> Iterator[RowMove]:
        """For files that line up by position, how many rows now stand beside another row of the other file."""
        shifted = {origin for origin, destination, is_shifted in self._routes if is_shifted and origin == destination}
        if self._head.id not in ((), (PATH,)) or not shifted:
            return
        by_size = defaultdict[int, list[str]](list)
        for name in sorted(set(self._base.layout.rows).intersection(self._head.layout.rows)):
            by_size[self._base_rows[name]].append(name)
        seen: set[frozenset[str]] = set()
        for name in sorted(name for name in shifted if self._base_rows[name] > 1):
            size = self._base_rows[name]
            for other in _partners(name, size, by_size[size], self._counted.census.fields):
                if (both := frozenset((name, other))) not in seen and (n := self._broken_pairs(name, other)):
                    yield RowMove("misaligned", name, other, n)
                seen.add(both)

    def _broken_pairs(self, *names: str) -> int:
        """How many of the head's positions hold two rows of the base that did not stand side by side there."""
        before, after = (
            [[hash(canonical(row)) for row in rows_of(side.read(name))] for name in names]
            for side in (self._base, self._head)
        )
        ours, theirs = map(set, before)
        fresh = Counter(zip(*after, strict=False)) - Counter(zip(*before, strict=False))
        return sum(n for (one, other), n in fresh.items() if one in ours and other in theirs)


def names_may_matter(base: Source, head: Source, parts: Sequence[Mapping[tuple[str, str], str]]) -> bool:
    """Whether any part is more than the shards of one table, or files may line up. If not, no row needs following."""
    sense_by_part: dict[str, Sense] = {}
    files = {
        (name, part_of.get((name, ""), "") if head.id else "")
        for side, part_of in zip((base, head), parts, strict=True)
        for name in side.layout.rows
    }
    files.update((name, part) for part_of in parts for (name, key), part in part_of.items() if key)
    return any(sense_by_part.setdefault(part, sense := sense_of(name)) != sense for name, part in files)


def _is_half(fields: Collection[str]) -> bool:
    """Whether rows with these fields seem to need another file's: they are very few, or answer no input."""
    has_input = not INPUTS.isdisjoint(map(field_key, fields))
    return len(fields) <= _FEW_FIELDS or (any(map(is_answer_name, fields)) and not has_input)


def _partners(name: str, size: int, same_size: Collection[str], fields: Mapping[str, set[str]]) -> list[str]:
    """The files that line up with this one: of those that complete its rows, the ones with the closest names.

    Unrelated tables often have one round size, so at such a size their names or fields must show a link.
    """
    distances = {}
    for other in same_size:
        ours, theirs = fields.get(name, set()), fields.get(other, set())
        are_named = are_named_as_partners(name, other)
        by_chance = size % _ROUND_SIZE == 0 and not (are_named or _is_half(ours) or _is_half(theirs))
        if (ours.isdisjoint(theirs) and not by_chance) or (len(ours) == len(theirs) == 1 and are_named):
            distances[other] = sum(map(len, name_differences(name, other)))
    return [other for other, distance in distances.items() if distance == min(distances.values())]
