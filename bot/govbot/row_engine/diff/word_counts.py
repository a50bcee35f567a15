"""How common each value and word is among a version's rows, and which words come from a template."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, count
from string import digits
from typing import NamedTuple

from govbot.formats.values import Row, as_text, scalars
from govbot.row_engine.diff.corrections import ungarbled
from govbot_rules.core.text import words

Values = frozenset[str]  # one row's

_LONG_VALUE = 20  # bytes, unless it is a whole phrase; labels and short answers are often equal by chance
SEVERAL = 3  # rows that must share a word or a value for it to be a template or a label
_SAMPLE = 3000  # unchanged rows whose words are counted
PHRASE = 4  # words
CROWDED = 20  # a key of more rows than this finds none
_TRIED_RARE = 30  # rare words that are tried as proof that a row is cast from no template
_SIBLINGS = 6  # rows that are tried, for each of a few words, as cast from the same template
RARE_BY_CHANCE = 5  # characters; a value of up to so many may be unique and yet say nothing
_PADDED_NUMBER = re.compile(r"(-?)0*(\d+)(?:\.0*|(\.\d*?)0*)?")


class Surroundings(NamedTuple):
    """Where the rows to pair stand, and the rows around them, which did not change."""

    positions: tuple[Sequence[int], Sequence[int]]  # of each row among all rows of the base, and of the head
    rows: int = 0  # the number of unchanged rows
    read: Callable[[], Iterable[Row]] = tuple


def values_of(row: Row) -> Values:
    """A row's texts and numbers, less what tools change: a number's padding of zeros, and a text's broken encoding."""
    return frozenset(map(_plain, filter(None, map(as_text, scalars(row)))))


def _plain(value: str) -> str:
    if not value.isascii():
        return ungarbled(value)
    number = "0" in (value[0], value[-1]) and len(value) < _LONG_VALUE and _PADDED_NUMBER.fullmatch(value)
    return "".join(number.groups("")) if number else value


def is_long(value: str) -> bool:
    return len(value[:_LONG_VALUE].encode(errors="replace")) >= _LONG_VALUE or value.count(" ") + 1 >= PHRASE


class WordCounts:
    """The counts for the changed rows, `old` and `new`, and the rows `around` them. Words are numbered.

    `head_rows` is the number of the head's changed rows, of which `new` may be only some.
    """

    def __init__(self, old: Sequence[Values], new: Collection[Values], head_rows: int, around: Surroundings) -> None:
        self._old = old
        self.head_holders = Counter(chain.from_iterable(new))
        self.numbers = defaultdict[str, int](count().__next__)
        self._words_of: dict[str, tuple[int, ...]] = {}
        self._rarest_of: dict[Values, list[int]] = {}
        self.holders = Counter(chain.from_iterable(self._old))  # for each value, how many of the base's rows have it
        self.sample = list(self._old)  # the base's rows whose words are counted
        wanted, stride = set(self.holders).union(*new), around.rows // _SAMPLE + 1
        for number, row in enumerate(around.read()):
            try:
                may_share = not wanted.isdisjoint(row.values())
            except TypeError:  # a list or an object
                may_share = True
            if number % stride == 0:
                self.sample.append(values := values_of(row))
                self.holders.update(values)
            elif may_share and (shared := wanted & values_of(row)):
                self.holders.update(shared)
                wanted -= {value for value in shared if self.holders[value] >= SEVERAL}
        self.frequency = Counter(chain.from_iterable(map(self.words, self.sample)))
        self._rare = {word for word, n in self.frequency.items() if n <= CROWDED}
        self.common = self._in_most(self.frequency, len(self.sample))  # the words that most rows have
        # A template that is reworded in every row has new words that are just as common.
        in_head = Counter(chain.from_iterable(map(self.words, new)))
        self.common |= self._in_most(in_head, head_rows + around.rows)

    @staticmethod
    def _in_most(frequency: Mapping[int, int], rows: int) -> set[int]:
        return {word for word, n in frequency.items() if 2 * n > rows and n >= SEVERAL}

    def sequence(self, value: str) -> tuple[int, ...]:
        """A value's words, in order."""
        if value not in self._words_of:
            self._words_of[value] = tuple(map(self.numbers.__getitem__, words(value)))
        return self._words_of[value]

    def words(self, values: Iterable[str]) -> set[int]:
        return set().union(*map(self.sequence, sorted(values)))  # sorted, so that each run numbers words alike

    def rarest(self, values: Values) -> list[int]:
        """A row's rare words, the rarest first."""
        if values not in self._rarest_of:
            self._rarest_of[values] = sorted(self.words(values) & self._rare, key=self.frequency.__getitem__)
        return self._rarest_of[values]

    def phrases(self, values: Iterable[str]) -> set[tuple[int, ...]]:
        """Every run of a few words in these values."""
        runs = map(self.sequence, values)
        return {run[start : start + PHRASE] for run in runs for start in range(len(run) - PHRASE + 1)}

    def numbered_alike(self, swaps: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """The same swaps under other numbers: if `var0` became `city0`, a rarer `var1` becomes `city1`."""
        spellings = list(self.numbers)
        stems = defaultdict[str, set[str]](set)
        for was, now in swaps:
            stems[spellings[was].rstrip(digits)].add(spellings[now].rstrip(digits))
        for was, word in enumerate(spellings):
            stem = word.rstrip(digits)
            renamed = (new + word.removeprefix(stem) for new in stems.get(stem, ()) if stem and new)
            yield from ((was, self.numbers[now]) for now in renamed if now in self.numbers)

    @cached_property
    def few_holders(self) -> dict[str, list[int]]:
        """For each value that few rows have, and not by chance, those of them that are in the sample."""
        rows = defaultdict[str, list[int]](list)
        for number, values in enumerate(self.sample):
            for value in values:
                if self.holders[value] <= _SIBLINGS and len(value) > RARE_BY_CHANCE:
                    rows[value].append(number)
        return dict(rows)

    def fewest_outside_template(self, i: int, some_words: set[int]) -> int:
        """A quick lower bound on how many of these words of base row `i` are not in its `template`.

        Each word of a template is in most siblings, so some sibling has over half of the rare ones.
        """
        rare = list(filter(some_words.__contains__, self.rarest(self._old[i])[:_TRIED_RARE]))
        others = Counter(chain.from_iterable(map(self._rows_with_rare.__getitem__, rare)))
        del others[i]
        return max(0, len(rare) - 2 * max(others.values(), default=0))

    @cached_property
    def _rows_with_rare(self) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {word: [] for word in self._rare}
        for number, values in enumerate(self.sample):
            for word in self.rarest(values):
                rows[word].append(number)
        return rows

    def template(self, i: int) -> set[int]:
        """The uncommon words that a base row shares with most of its siblings: the rows that have half of them.

        A dataset may have many templates, each in too few rows for its words to be common.
        """
        row = self.words(self._old[i]) - self.common
        others = {other for word in self._probes[i] for other in self._rows_with_probe[word]} - {i}
        overlaps = (row.intersection(chain(*map(self.sequence, self.sample[other]))) for other in others)
        siblings = [shared for shared in overlaps if 2 * len(shared) >= len(row)]
        found = Counter(chain.from_iterable(siblings))
        return {word for word, n in found.items() if 2 * n > len(siblings) and n + 1 >= SEVERAL}

    @cached_property
    def _probes(self) -> list[list[int]]:
        """For each changed base row, two words of middling frequency, which its siblings are likely to have."""
        recurring = {word for word, n in self.frequency.items() if n >= SEVERAL} - self.common
        ranked = (sorted(self.words(values) & recurring, key=self.frequency.__getitem__) for values in self._old)
        return [[row[len(row) // 4], row[len(row) // 2]] if row else [] for row in ranked]

    @cached_property
    def _rows_with_probe(self) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {word: [] for probes in self._probes for word in probes}
        wanted = set(rows)
        for number, values in enumerate(self.sample):
            for word in wanted & self.words(values):
                rows[word].append(number)
                if len(rows[word]) == _SIBLINGS:
                    wanted.remove(word)
        return rows
