"""Follows rows from file to file and from line to line, where a file's name or a row's position is part of the data.

Rows that go from `spam.txt` to `ham.txt` stay equal, and so do those of a `ref.txt` that is sorted without its
`src.txt`. A new shard, a rename, and a split or a merger of files mean nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse
from posixpath import dirname, splitext

from govbot.formats.batches import rows_of
from govbot.formats.registry import without_compression
from govbot.formats.splits import FILLERS
from govbot.formats.values import canonical
from govbot.row_engine.count import Counted
from govbot.row_engine.diff.cancel import Leftovers, Route, route
from govbot.row_engine.diff.labels_in_text import is_answer_name
from govbot.row_engine.diff.moved_files import DISUSE, EVALUATION, TRAINING
from govbot.row_engine.diff.part_diff import RowChanges
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import PATH
from govbot_rules.facts.dataset import RowMove

Sense = frozenset[str]  # the words of a path that say something about its rows

# Shards' digests and letters, and `key=value/` folders, which give a field.
_NO_SENSE = re.compile(r"[\da-f]{8,}(-[\da-f]{4,})*|[^/]*=[^/]*/|(?<![^\W\d_])(x?a[a-z]|[a-z])(?![^\W\d_])")
_WORD = re.compile(r"(?:label|class|grade|rating|star)s?[-_]?\d+|\d[-_]?stars?|[^\W\d_]+")
_SHARD_WORD = re.compile(
    r"all|batch|chunk|extra|file|latest|main|more|new|parts|rest|shards|one|two|three|four|five|first|second|third"
)
_OUTPUT = re.compile(r"refs?|tgt|trg|y|responses?|completions?|translations?|summar(y|ies)|tags")
_LANGUAGE = re.compile(r"ar|cs|de|en|es|fi|fr|hi|it|ja|ko|nl|pl|pt|ro|ru|sv|tr|uk|zh")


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
        """The flows between two names that are no rename, split or merger, and that say what the rows do not."""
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
            for other in _partners(name, by_size[self._base_rows[name]], self._counted.census.fields):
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
    return any(sense_by_part.setdefault(part, sense := sense_of(name)) != sense for name, part in files)


def sense_of(path: str) -> Sense:
    return frozenset().union(*_words_by_name(path))


@lru_cache(maxsize=1024)
def _words_by_name(path: str) -> list[set[str]]:
    """The telling words of each folder in a path, and of its file."""
    text = _NO_SENSE.sub(" ", _stem(path))
    return [set(filterfalse(_SHARD_WORD.fullmatch, _WORD.findall(name))) - FILLERS for name in text.split("/")]


def _stem(path: str) -> str:
    return splitext(without_compression(path))[0].lower()


def is_retirement(origin: str, destination: str) -> bool:
    """Whether rows that make this move are out of use by the names, or go from evaluation to training."""
    before = sense_of(origin)
    if any(map(DISUSE.match, before - {"delete", "remove"})):
        return False
    was_evaluated = any(map(EVALUATION.match, before)) and not any(map(TRAINING.match, before))
    if any(DISUSE.match(word) and word.endswith("ed") for word in sense_of(destination)):
        return True
    # Any other name counts only as a whole, since `train_tickets` and `old_cars` are topics, and so is `delete`.
    return any(
        all(DISUSE.match(word) or (was_evaluated and TRAINING.match(word)) for word in gained)
        for words in _words_by_name(destination)
        if (gained := words - before - {"delete", "remove"})
    )


def _partners(name: str, same_size: Collection[str], fields: Mapping[str, set[str]]) -> list[str]:
    """The files that line up with this one: of those that complete its rows, the ones with the closest names."""
    distances = {}
    for other in same_size:
        differences = _tokens(name) - _tokens(other), _tokens(other) - _tokens(name)
        ours, theirs = fields.get(name, set()), fields.get(other, set())
        outputs = [any(is_answer_name(word) or _OUTPUT.fullmatch(word) for word in words) for words in differences]
        are_translations = all(words and all(map(_LANGUAGE.fullmatch, words)) for words in differences)
        if ours.isdisjoint(theirs) or (
            len(ours) == len(theirs) == 1 and (outputs.count(True) == 1 or are_translations)
        ):
            distances[other] = sum(map(len, differences))
    return [other for other, distance in distances.items() if distance == min(distances.values())]


@lru_cache(maxsize=1024)
def _tokens(path: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", _stem(path)))
