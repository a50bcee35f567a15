"""Finds the edits among rows without an id, by their place, the values that only they hold, and their rare words.

A deletion that is taken for an edit needs no reason, so what a row shares with other rows too is no evidence.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress, count, pairwise, product
from operator import ne
from string import digits
from typing import NamedTuple

from govbot.formats.values import Row, as_text, differ, has_value, scalars, words_in
from govbot_rules.core.text import field_key, words
from govbot_rules.core.thresholds import reaches

Pair = tuple[int, int]  # the index of a base row, and of a head row

_LONG_VALUE = 20  # bytes, unless it is a whole phrase; labels and short answers are often equal by chance
_SEVERAL = 3  # rows that must share a word or a value for it to be a template or a label
_SAMPLE = 3000  # unchanged rows whose words are counted
_ALL_PAIRS = 400  # up to so many pairs are all tried
_KEYS = 6  # rare words, and as many phrases at each end of a value, by which a row is looked up
_PHRASE = 4  # words
_CROWDED = 20  # a key of more rows than this finds none
_CANDIDATES = 3  # base rows that are tried for each head row
_TRIED_RARE = 30  # rare words that are tried as proof that a row is cast from no template
_TWIN_SHARE = 0.9
_SIBLING_SHARE = 0.45  # of their words, that rows from one template have in common
_SIBLINGS = 6  # rows that are tried, for each of a few words, as cast from the same template
_FEW_LEFT = 50  # unpaired rows, up to which each is compared with all others; more are a new batch, and no corrections
_RARE_BY_CHANCE = 5  # characters; a value of up to so many may be unique and yet say nothing
_PADDED_NUMBER = re.compile(r"(-?)0*(\d+)(?:\.0*|(\.\d*?)0*)?")
_INPUTS = {"input", "inputs", "prompt", "question", "query", "template"}
_REMARKS = {"name", "title", "description", "desc", "comment", "comments", "note", "notes"}


class Surroundings(NamedTuple):
    """Where the rows to pair stand, and the rows around them, which did not change."""

    positions: tuple[Sequence[int], Sequence[int]]  # of each row among all rows of the base, and of the head
    rows: int = 0  # the number of unchanged rows
    read: Callable[[], Iterable[Row]] = tuple


def edited_pairs(before: Sequence[Row], after: Sequence[Row], around: Surroundings, least: float) -> list[Pair]:
    """The base's and the head's rows that are one row, edited. `least` is the share of words that makes rows alike."""
    pairs: list[Pair] = []
    old, new = (dict(enumerate(positions)) for positions in around.positions)  # the rows that are still unpaired

    def take(candidates: Iterable[Pair], is_edit: Callable[[int, int], bool]) -> None:
        for i, j in candidates:
            if i in old and j in new and is_edit(i, j):
                pairs.append((i, j))
                del old[i], new[j]

    def only_touched_up(i: int, j: int) -> bool:
        return is_touched_up(before[i], after[j])

    # The commonest edits need no look at any other row.
    in_line = [zip(*stretch, strict=True) for stretch in _stretches(old, new) if len(stretch[0]) == len(stretch[1])]
    take(chain(*in_line), only_touched_up)
    if not (old and new):
        return pairs
    evidence = _Evidence(before, after, list(new), around, least)
    candidates = set(evidence.look_up(list(old), list(new)))
    take(likely := evidence.best_first(candidates), evidence.are_alike)
    in_place = evidence.best_first(set(_in_place(old, new, candidates)))
    take(in_place, evidence.are_alike)
    take(in_place, lambda i, j: only_touched_up(i, j) or evidence.keeps_what_sets_it_apart(i, j))
    take(in_place, lambda i, j: _only_gained_words(before[i], after[j]) or evidence.keeps_its_name(before[i], after[j]))
    take(in_place, lambda i, j: evidence.is_described_anew(before[i], after[j], _only_grew))
    take(likely, lambda i, j: evidence.is_described_anew(before[i], after[j], lambda was, now: not differ(was, now)))
    if old and new and (replaced := evidence.replaced_throughout(pairs)):
        take(in_place, lambda i, j: evidence.loses_only(replaced, i, j))
        if old and new and (successors := evidence.successors(replaced, pairs, around)):
            take(in_place, lambda i, j: evidence.differs_only_by(successors, i, j))
    if old and new and len(old) <= _FEW_LEFT:
        take(evidence.best_first(set(_in_place(old, new, candidates))), evidence.is_reworded)
    return pairs


def _stretches(old: Mapping[int, int], new: Mapping[int, int]) -> Iterable[tuple[list[int], list[int]]]:
    """The unpaired rows of both versions, grouped by how many paired rows stand above them."""
    stretches = defaultdict[int, tuple[list[int], list[int]]](lambda: ([], []))
    for side, positions in enumerate((old, new)):
        for unpaired_above, (index, position) in enumerate(positions.items()):
            stretches[position - unpaired_above][side].append(index)
    return stretches.values()


def _in_place(old: Mapping[int, int], new: Mapping[int, int], likely: Iterable[Pair]) -> Iterator[Pair]:
    """Pairs that have the same row number or are in the same stretch: in a long one, those in line or `likely`."""
    at = {position: i for i, position in old.items()}
    yield from ((at[position], j) for j, position in new.items() if position in at)
    stretch_of: dict[tuple[int, int], int] = {}
    for number, (ours, theirs) in enumerate(_stretches(old, new)):
        stretch_of |= {(side, index): number for side, indices in enumerate((ours, theirs)) for index in indices}
        if len(ours) * len(theirs) <= _ALL_PAIRS:
            yield from product(ours, theirs)
        else:
            yield from chain(zip(ours, theirs, strict=False), zip(ours[::-1], theirs[::-1], strict=False))
    yield from ((i, j) for i, j in likely if i in old and stretch_of[0, i] == stretch_of.get((1, j)))


def is_touched_up(old: Row, new: Row) -> bool:
    """Whether one field changed, and it only gained words or had a typo or its spacing corrected."""
    changed = [name for name in old | new if differ(old.get(name), new.get(name))]
    if len(changed) != 1:
        return not changed
    was, now = words_in(old.get(changed[0])), words_in(new.get(changed[0]))
    if not was:
        return len(old | new) > 1
    if "".join(was) == "".join(now):
        return True
    same = _equal_start(was, now)
    if same == len(was) or same == len(now):
        return same == len(was)
    rest = iter(now[same:])
    if len(was) < len(now):
        was_cut_off = same == len(was) - 1 >= _SEVERAL and was[same].isalpha() and now[same].startswith(was[same])
        return was_cut_off or all(word in rest for word in was[same:])
    return was[same + 1 :] == now[same + 1 :] and is_typo(was[same], now[same])


def _only_grew(old: object, new: object) -> bool:
    """Whether a value keeps its words in their order. Two of them may have been joined."""
    was, now = words_in(old), words_in(new)
    if not was:
        return not (has_value(old) and differ(old, new))
    joined = {first + second: (first, second) for first, second in pairwise(was) if (first + second).isalpha()}
    rest = chain.from_iterable(joined.get(word, (word,)) for word in now)
    return all(word in rest for word in was)


def _only_gained_words(old: Row, new: Row) -> bool:
    return bool(words_in(old)) and all(_only_grew(value, new.get(name)) for name, value in old.items())


def _fields(row: Row, names: Collection[str]) -> Row:
    return {name: value for name, value in row.items() if field_key(name) in names}


def _equal_start(old: Sequence[str], new: Sequence[str]) -> int:
    """How many words or letters are the same from the start."""
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def is_typo(old: str, new: str) -> bool:
    """Whether two letters changed places or, in a longer word, one letter was added, dropped or replaced."""
    start = _equal_start(old, new)
    end = _equal_start(old[start:][::-1], new[start:][::-1])
    was, now = old[start : len(old) - end], new[start : len(new) - end]
    one_letter = max(len(was), len(now)) == 1 and max(len(old), len(new)) > 4
    return (old + new).isalpha() and (one_letter or (len(was) == 2 and was == now[::-1]))


def _values(row: Row) -> frozenset[str]:
    """A row's texts and numbers. A number is without its padding of zeros, which a spreadsheet drops."""
    return frozenset(map(_unpadded, filter(None, map(as_text, scalars(row)))))


def _unpadded(value: str) -> str:
    number = "0" in (value[0], value[-1]) and len(value) < _LONG_VALUE and _PADDED_NUMBER.fullmatch(value)
    return "".join(number.groups("")) if number else value


def _is_long(value: str) -> bool:
    return len(value[:_LONG_VALUE].encode(errors="replace")) >= _LONG_VALUE or value.count(" ") + 1 >= _PHRASE


def _share(shared: int, different: int) -> float:
    return shared / (shared + different) if shared else 0.0


class _Evidence:
    """The values and words of the changed rows, and how many of the base's rows have each. Words are numbered."""

    def __init__(
        self, before: Sequence[Row], after: Sequence[Row], unpaired: list[int], around: Surroundings, least: float
    ) -> None:
        self._least, self._old, self._new = least, list(map(_values, before)), {j: _values(after[j]) for j in unpaired}
        self._numbers = defaultdict[str, int](count().__next__)
        self._words_of: dict[str, tuple[int, ...]] = {}
        self._rarest_of: dict[frozenset[str], list[int]] = {}
        self._holders = Counter(chain.from_iterable(self._old))  # by value
        self._sample = list(self._old)  # the base's rows whose words are counted
        wanted, stride = set(self._holders).union(*self._new.values()), around.rows // _SAMPLE + 1
        for number, row in enumerate(around.read()):
            try:
                may_share = not wanted.isdisjoint(row.values())
            except TypeError:  # a list or an object
                may_share = True
            if number % stride == 0:
                self._sample.append(values := _values(row))
                self._holders.update(values)
            elif may_share and (shared := wanted & _values(row)):
                self._holders.update(shared)
                wanted -= {value for value in shared if self._holders[value] >= _SEVERAL}
        self._frequency = Counter(chain.from_iterable(map(self._words, self._sample)))
        self._rare = {word for word, n in self._frequency.items() if n <= _CROWDED}
        self._common = self._in_most(self._frequency, len(self._sample))
        # A template that is reworded in every row has new words that are just as common.
        in_head = Counter(chain.from_iterable(map(self._words, self._new.values())))
        self._common |= self._in_most(in_head, len(after) + around.rows)

    @staticmethod
    def _in_most(frequency: Mapping[int, int], rows: int) -> set[int]:
        return {word for word, n in frequency.items() if 2 * n > rows and n >= _SEVERAL}

    def _sequence(self, value: str) -> tuple[int, ...]:
        if value not in self._words_of:
            self._words_of[value] = tuple(map(self._numbers.__getitem__, words(value)))
        return self._words_of[value]

    def _words(self, values: Iterable[str]) -> set[int]:
        return set().union(*map(self._sequence, sorted(values)))  # sorted, so that each run numbers words alike

    def _rarest(self, values: frozenset[str]) -> list[int]:
        """A row's rare words, the rarest first."""
        if values not in self._rarest_of:
            self._rarest_of[values] = sorted(self._words(values) & self._rare, key=self._frequency.__getitem__)
        return self._rarest_of[values]

    def look_up(self, old: list[int], new: list[int]) -> Iterator[Pair]:
        """For each head row, the few base rows that share most of its keys. Trying every pair would be quadratic."""
        if len(old) * len(new) <= _ALL_PAIRS:
            yield from product(old, new)
            return
        rows_with = defaultdict[Hashable, list[int]](list)
        for i in old:
            for key in self._keys(self._old[i]):
                rows_with[key].append(i)
        for j in new:
            found = (rows for key in self._keys(self._new[j]) if len(rows := rows_with[key]) <= _CROWDED)
            votes = Counter(sorted(chain.from_iterable(found))).most_common(_CANDIDATES)
            yield from ((i, j) for i, n in votes if 2 * n >= votes[0][1])

    def _keys(self, values: frozenset[str]) -> Iterator[Hashable]:
        """A row's values, its rarest words that the base has, and the phrases that start and end its values."""
        yield from values
        yield from self._rarest(values)[:_KEYS]
        for run in map(self._sequence, values):
            for start in range(0, min(len(run), _KEYS * _PHRASE), _PHRASE):
                yield from (run[start : start + _PHRASE], run[-start - _PHRASE : len(run) - start])

    def best_first(self, pairs: Collection[Pair]) -> list[Pair]:
        """The pairs, with the most alike first among those that compete for a row."""
        ours, theirs = Counter(i for i, _ in pairs), Counter(j for _, j in pairs)
        return sorted(pairs, key=lambda pair: (ours[pair[0]] + theirs[pair[1]] > 2 and -self._overlap(*pair), pair))

    def _overlap(self, i: int, j: int) -> float:
        """The Jaccard index of all words of the two rows."""
        old, new = self._words(self._old[i]), self._words(self._new[j])
        shared = len(old & new)
        return _share(shared, len(old) + len(new) - 2 * shared)

    def are_alike(self, i: int, j: int) -> bool:
        """Whether the rows are an edit wherever they stand: they share enough of the words that set the row apart."""
        equal = self._old[i] & self._new[j]
        repeated = {value for value in equal if self._holders[value] >= (2 if _is_long(value) else _SEVERAL)}
        old, new = self._words(self._old[i] - repeated), self._words(self._new[j] - repeated)
        shared, different = (old & new) - self._common, len((old ^ new) - self._common)
        if reaches(_share(len(shared), different), self._least):
            if reaches(_share(self._surely_its_own(i, shared), different), self._least):  # spares finding siblings
                return True
            if reaches(_share(len(shared - self._template(i)), different), self._least):
                return True
        has_no_rare_word = bool(old) and old | new <= self._common
        is_same_example = old == new or has_no_rare_word or self._share_a_long_value(i, j) or self._is_relabelled(i, j)
        return is_same_example and reaches(self._overlap(i, j), self._least)

    def keeps_what_sets_it_apart(self, i: int, j: int) -> bool:
        """Whether rows in the same place are an edit: a long value stays, or only a template's words were replaced."""
        if self._share_a_long_value(i, j) or self._share_one_with_a_twin(i, j):
            return True
        if not reaches(self._overlap(i, j), self._least):
            return False
        equal = self._old[i] & self._new[j]
        if sum(self._is_theirs_alone(value) and len(value) > _RARE_BY_CHANCE for value in equal) > 1:
            return True
        old, new = self._words(self._old[i] - equal), self._words(self._new[j] - equal)
        lost = old - new - self._common
        return not lost or (any(self._frequency[word] == 1 for word in old & new) and lost <= self._template(i))

    def keeps_its_name(self, old: Row, new: Row) -> bool:
        """Whether a `name` stays that no other row has, and some words. A twin may have it too, if the input stays."""
        inputs = _fields(old, _INPUTS)
        most = 2 if inputs and not differ(inputs, _fields(new, _INPUTS)) else 1
        kept = _values(_fields(old, {"name"})) & _values(_fields(new, {"name"}))
        is_rare = any(len(name) > _RARE_BY_CHANCE and self._holders[name] <= most for name in kept)
        return is_rare and len(self._words_in_both(old, new) - self._words(kept)) >= _SEVERAL

    def _words_in_both(self, old: Row, new: Row) -> set[int]:
        return self._words(_values(old)) & self._words(_values(new)) - self._common

    def is_described_anew(self, old: Row, new: Row, is_kept: Callable[[object, object], bool]) -> bool:
        """Whether only remarks such as a `description` were rewritten, and the rest is no other row's but a twin's."""
        example = {name: value for name, value in old.items() if field_key(name) not in _REMARKS}
        inputs = [value for value in _values(_fields(old, _INPUTS)) if value in self._few_holders]
        if not (inputs and all(is_kept(value, new.get(name)) for name, value in example.items())):
            return False
        if not self._words_in_both(_fields(old, _REMARKS), _fields(new, _REMARKS)):  # then they may be the example
            return False
        values = _values(example)
        others = ((value, sum(not values <= self._sample[row] for row in self._few_holders[value])) for value in inputs)
        return any(self._holders[value] - unlike < _SEVERAL for value, unlike in others)

    def is_reworded(self, i: int, j: int) -> bool:
        """Whether several texts changed, each keeps half of its words, and one keeps a phrase that no other row has.

        No other row may be much like the new one, as the siblings of a row that is cast from a template are.
        """
        lost, new = self._old[i] - self._new[j], self._words(self._new[j] - self._old[i])
        texts = [self._words([value]) for value in lost]
        if sum(len(text) >= _PHRASE for text in texts) < 2 or any(2 * len(text & new) < len(text) for text in texts):
            return False
        phrases = self._phrases(value for value in lost if self._holders[value] == 1) & self._phrases(self._new[j])
        row, most = self._words(self._new[j]), min(self._overlap(i, j), _SIBLING_SHARE)
        for number, values in enumerate(self._sample):
            if phrases and number != i and len(shared := row & (other := self._words(values))) >= _SEVERAL:
                if _share(len(shared), len(row ^ other)) >= most:
                    return False
                phrases -= self._phrases(values)
        return bool(phrases)

    def _phrases(self, values: Iterable[str]) -> set[tuple[int, ...]]:
        runs = map(self._sequence, values)
        return {run[start : start + _PHRASE] for run in runs for start in range(len(run) - _PHRASE + 1)}

    def replaced_throughout(self, edits: Iterable[Pair]) -> set[int]:
        """The words that several of the edits took out, as a search and replace does."""
        lost = (self._words(self._old[i]) - self._words(self._new[j]) for i, j in edits if j in self._new)
        return {word for word, n in Counter(chain.from_iterable(lost)).items() if n >= _SEVERAL}

    def loses_only(self, replaced: set[int], i: int, j: int) -> bool:
        """Whether a row keeps every word but `replaced` ones, and those are few among the words that set it apart."""
        old = self._words(self._old[i]) - self._common
        lost = old - self._words(self._new[j])
        return lost <= replaced and _SEVERAL * len(lost) < len(old)

    def successors(self, replaced: set[int], edits: Iterable[Pair], around: Surroundings) -> dict[int, set[int]]:
        """For each `replaced` word that no row has any more, the words that several edits put in and no row had.

        A label, or a word that fills a template, is in other rows too, so swapping one for another does not count.
        """
        in_base, in_head = self._words(chain(*self._old)), self._words(chain(*self._new.values()))
        swaps = Counter[tuple[int, int]]()
        for i, j in edits:
            if j in self._new:
                lost, gained = self._words(self._old[i]) & replaced - in_head, self._words(self._new[j]) - in_base
                swaps.update(product(lost, gained) if len(lost) * len(gained) <= _ALL_PAIRS else ())
        found = [swap for swap, n in swaps.items() if n >= _SEVERAL]
        found += [swap for swap in self._numbered_alike(found) if swap[0] not in in_head and swap[1] not in in_base]
        unchanged = {word for row in around.read() for word in words(" ".join(_values(row)))} if found else ()
        in_both = set(map(self._numbers.get, unchanged))
        successors = defaultdict[int, set[int]](set)
        for was, now in filter(in_both.isdisjoint, found):
            successors[was].add(now)
        return successors

    def _numbered_alike(self, swaps: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """The same swaps under other numbers: if `var0` became `city0`, a rarer `var1` becomes `city1`."""
        spellings = list(self._numbers)
        stems = defaultdict[str, set[str]](set)
        for was, now in swaps:
            stems[spellings[was].rstrip(digits)].add(spellings[now].rstrip(digits))
        for was, word in enumerate(spellings):
            stem = word.rstrip(digits)
            renamed = (new + word.removeprefix(stem) for new in stems.get(stem, ()) if stem and new)
            yield from ((was, self._numbers[now]) for now in renamed if now in self._numbers)

    def differs_only_by(self, successors: Mapping[int, set[int]], i: int, j: int) -> bool:
        """Whether each word that a row lost gave way to one of its `successors`, and it gained no other."""
        old, new = self._words(self._old[i]), self._words(self._new[j])
        in_their_place = [successors.get(word, set()) & new for word in old - new]
        if not (in_their_place and all(in_their_place) and old & new):
            return False
        return new - old <= set().union(*in_their_place)

    def _share_a_long_value(self, i: int, j: int) -> bool:
        """Whether the rows have a long value that no other row of either version has."""
        equal = self._old[i] & self._new[j]
        return any(self._is_theirs_alone(value) and _is_long(value) for value in equal)

    def _is_theirs_alone(self, value: str) -> bool:
        return self._holders[value] == self._head_holders[value] == 1

    def _share_one_with_a_twin(self, i: int, j: int) -> bool:
        """Whether the rows have a long value that one other row has, which is a twin, as in a second format.

        A twin also has nearly all the words that the row lost, or gained. A second question on a passage has not.
        """
        old, new = self._old[i], self._new[j]
        in_two = (value for value in old & new if self._holders[value] == 2 and _is_long(value))
        others = (number for value in in_two for number in self._few_holders.get(value, ()) if number != i)
        theirs = [self._words(self._sample[number] - (old & new)) for number in set(others)]
        changes = [self._words(values) for values in (old - new, new - old)] if theirs else []
        return any(len(changed & other) >= _TWIN_SHARE * len(changed) > 0 for changed in changes for other in theirs)

    @cached_property
    def _few_holders(self) -> dict[str, list[int]]:
        """For each value that few rows have, and not by chance, those of them that are in the sample."""
        rows = defaultdict[str, list[int]](list)
        for number, values in enumerate(self._sample):
            for value in values:
                if self._holders[value] <= _SIBLINGS and len(value) > _RARE_BY_CHANCE:
                    rows[value].append(number)
        return dict(rows)

    @cached_property
    def _head_holders(self) -> Counter[str]:
        return Counter(chain.from_iterable(self._new.values()))

    def _is_relabelled(self, i: int, j: int) -> bool:
        """Whether only labels were replaced, and the other values, taken together, are not those of several rows."""
        content = self._content(self._old[i])
        return bool(content) and content <= self._new[j] and self._contents[content] < _SEVERAL

    def _content(self, values: frozenset[str]) -> frozenset[str]:
        return frozenset(value for value in values if self._holders[value] < _SEVERAL or _is_long(value))

    @cached_property
    def _contents(self) -> Counter[frozenset[str]]:
        return Counter(map(self._content, self._sample))

    def _surely_its_own(self, i: int, some_words: set[int]) -> int:
        """How many of these words of a base row are, at the least, not in its `_template`.

        Each word of a template is in most siblings, so some sibling has over half of the rare ones.
        """
        rare = list(filter(some_words.__contains__, self._rarest(self._old[i])[:_TRIED_RARE]))
        others = Counter(chain.from_iterable(map(self._rows_with_rare.__getitem__, rare)))
        del others[i]
        return max(0, len(rare) - 2 * max(others.values(), default=0))

    @cached_property
    def _rows_with_rare(self) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {word: [] for word in self._rare}
        for number, values in enumerate(self._sample):
            for word in self._rarest(values):
                rows[word].append(number)
        return rows

    def _template(self, i: int) -> set[int]:
        """The uncommon words that a base row shares with most of its siblings: the rows that have half of them.

        A dataset may have many templates, each in too few rows for its words to be common.
        """
        row = self._words(self._old[i]) - self._common
        others = {other for word in self._probes[i] for other in self._rows_with_probe[word]} - {i}
        overlaps = (row.intersection(chain(*map(self._sequence, self._sample[other]))) for other in others)
        siblings = [shared for shared in overlaps if 2 * len(shared) >= len(row)]
        found = Counter(chain.from_iterable(siblings))
        return {word for word, n in found.items() if 2 * n > len(siblings) and n + 1 >= _SEVERAL}

    @cached_property
    def _probes(self) -> list[list[int]]:
        """For each changed base row, two words of middling frequency, which its siblings are likely to have."""
        recurring = {word for word, n in self._frequency.items() if n >= _SEVERAL} - self._common
        ranked = (sorted(self._words(values) & recurring, key=self._frequency.__getitem__) for values in self._old)
        return [[row[len(row) // 4], row[len(row) // 2]] if row else [] for row in ranked]

    @cached_property
    def _rows_with_probe(self) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {word: [] for probes in self._probes for word in probes}
        wanted = set(rows)
        for number, values in enumerate(self._sample):
            for word in wanted & self._words(values):
                rows[word].append(number)
                if len(rows[word]) == _SIBLINGS:
                    wanted.remove(word)
        return rows
