"""Finds the edits among rows without an id, by their place, the values that only they hold, and their rare words.

A deletion that is taken for an edit needs no reason, so what a row shares with other rows too is no evidence.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, product

from govbot.formats.row_lists import INPUTS, holds_objects
from govbot.formats.values import Row, as_text, canonical, differ, has_value, words_in
from govbot.row_engine.diff.corrections import is_touched_up, only_grew
from govbot.row_engine.diff.word_counts import (
    CROWDED,
    PHRASE,
    RARE_BY_CHANCE,
    SEVERAL,
    Surroundings,
    WordCounts,
    is_long,
    values_of,
)
from govbot.row_engine.names import is_answer_name
from govbot_rules.core.text import field_key, words
from govbot_rules.core.thresholds import reaches

Pair = tuple[int, int]  # the index of a base row, and of a head row


_ALL_PAIRS = 400  # up to so many pairs are all tried
_KEYS = 6  # rare words, and as many phrases at each end of a value, by which a row is looked up
_CANDIDATES = 3  # base rows that are tried for each head row
_TWIN_SHARE = 0.9
_SIBLING_SHARE = 0.45  # of their words, that rows from one template have in common
_FEW_LEFT = 50  # unpaired rows, up to which each is compared with all others; more are a new batch, and no corrections
_REMARKS = {"name", "title", "description", "desc", "comment", "comments", "note", "notes"}
_HEADINGS = _REMARKS | {"section", "heading"}
_NAMES = {"name", "intent", "story", "rule", "test_case", "test_name"}
_SLOT = re.compile(r"\{\w+\}")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_OUTCOMES = {"error", "result"}  # what a test case expects, under names that are no answer's elsewhere
_DISTINCT_SHARE, _FEWEST_SUBJECTS = 0.8, 16  # fewer subjects may differ by chance


def edited_pairs(before: Sequence[Row], after: Sequence[Row], around: Surroundings, least: float) -> list[Pair]:
    """The base's and the head's rows that are one row, edited. `least` is the share of words that makes rows alike."""
    pairs: list[Pair] = []
    old, new = (dict(enumerate(positions)) for positions in around.positions)  # the rows that are still unpaired

    def take(candidates: Iterable[Pair], is_edit: Callable[[int, int], bool]) -> None:
        for i, j in candidates:
            if i in old and j in new and is_edit(i, j) and not _fills_slots_anew(before[i], after[j]):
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
    take(likely, lambda i, j: evidence.is_filled_in(before[i], after[j]))
    in_place = evidence.best_first(set(_in_place(old, new, candidates)))
    take(in_place, evidence.are_alike)
    take(in_place, lambda i, j: only_touched_up(i, j) or evidence.keeps_what_sets_it_apart(i, j))
    take(in_place, lambda i, j: _only_gained_words(before[i], after[j]) or evidence.keeps_its_name(before[i], after[j]))
    take(in_place, lambda i, j: evidence.is_filled_in(after[j], before[i]))
    take(in_place, lambda i, j: evidence.are_headings(before[i], after[j]))
    take(in_place, lambda i, j: evidence.is_described_anew(before[i], after[j], only_grew))
    take(likely, lambda i, j: evidence.is_described_anew(before[i], after[j], lambda was, now: not differ(was, now)))
    subjects = _Subjects(before, around)
    take(in_place, lambda i, j: subjects.is_kept(before[i], after[j]))
    if old and new and (replaced := evidence.replaced_throughout(pairs)):
        take(in_place, lambda i, j: evidence.loses_only(replaced, i, j))
        if old and new and (successors := evidence.successors(replaced, pairs, around)):
            take(in_place, lambda i, j: evidence.differs_only_by(successors, i, j))
    if old and new and len(old) <= _FEW_LEFT:
        take(evidence.best_first(set(_in_place(old, new, candidates))), evidence.is_reworded)
        take(sorted(_in_place(old, new, candidates)), lambda i, j: evidence.corrects_a_measurement(before[i], after[j]))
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


def _only_gained_words(old: Row, new: Row) -> bool:
    return bool(words_in(old)) and all(only_grew(value, new.get(name)) for name, value in old.items())


def _fills_slots_anew(old: Row, new: Row) -> bool:
    """Whether a row states its template, as in `Call {name}`, and most of what its input fills in was replaced.

    That is a swap, even where no other row is cast from the template.
    """
    stated = [value for name, value in old.items() if "template" in name and value == new.get(name)]
    if not (stated and _SLOT.search(str(stated))):
        return False
    was, now = (_fields(row, INPUTS - {"template"}) for row in (old, new))
    fixed, old_words = set(words_in(stated)), set(words_in(was))
    if 2 * len(old_words & fixed) < len(old_words) or is_touched_up(was, now):
        return False
    filled_in = old_words - fixed
    return 2 * len(filled_in - set(words_in(now))) > len(filled_in)


def _fields(row: Row, names: Collection[str]) -> Row:
    return {name: value for name, value in row.items() if field_key(name) in names}


def _share(shared: int, different: int) -> float:
    return shared / (shared + different) if shared else 0.0


class _Subjects:
    """What the base's rows are about: their fields other than remarks, answers and outcomes.

    A suite may try one input in several ways, so that no single value is a row's own. Its values together still are.
    """

    def __init__(self, changed: Sequence[Row], around: Surroundings) -> None:
        self._changed, self._around = changed, around

    def is_kept(self, old: Row, new: Row) -> bool:
        """Whether a subject stays that is more than labels and no other row's, where most rows have their own."""
        subject = _subject(old)
        if differ(subject, _subject(new)) or not any(map(_is_substantial, subject.values())):
            return False
        rows = self._rows_by_subject
        return rows[hash(canonical(subject))] == 1 and len(rows) >= _DISTINCT_SHARE * rows.total() >= _FEWEST_SUBJECTS

    @cached_property
    def _rows_by_subject(self) -> Counter[int]:
        return Counter(hash(canonical(_subject(row))) for row in chain(self._changed, self._around.read()))


def _subject(row: Row) -> Row:
    return {name: value for name, value in row.items() if _is_subject(name)}


@lru_cache(maxsize=1024)
def _is_subject(field: str) -> bool:
    return field_key(field) not in _REMARKS | _OUTCOMES and not is_answer_name(field)


def _is_substantial(value: object) -> bool:
    """Whether a value is a long text or a structure, and not a label or a list of tags."""
    return is_long(value) if isinstance(value, str) else holds_objects(value) or holds_objects([value])


class _Evidence:
    """The tests of whether base row `i` and head row `j` are one row. `least` is the share of words that is alike."""

    def __init__(
        self, before: Sequence[Row], after: Sequence[Row], unpaired: list[int], around: Surroundings, least: float
    ) -> None:
        self._least, self._old, self._new = (
            least,
            list(map(values_of, before)),
            {j: values_of(after[j]) for j in unpaired},
        )
        self._counts = WordCounts(self._old, self._new.values(), len(after), around)
        self._words, self._holders, self._common = self._counts.words, self._counts.holders, self._counts.common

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
            found = (rows for key in self._keys(self._new[j]) if len(rows := rows_with[key]) <= CROWDED)
            votes = Counter(sorted(chain.from_iterable(found))).most_common(_CANDIDATES)
            yield from ((i, j) for i, n in votes if 2 * n >= votes[0][1])

    def _keys(self, values: frozenset[str]) -> Iterator[Hashable]:
        """A row's values, its rarest words that the base has, and the phrases that start and end its values."""
        yield from values
        yield from self._counts.rarest(values)[:_KEYS]
        for run in map(self._counts.sequence, values):
            for start in range(0, min(len(run), _KEYS * PHRASE), PHRASE):
                yield from (run[start : start + PHRASE], run[-start - PHRASE : len(run) - start])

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
        repeated = {value for value in equal if self._holders[value] >= (2 if is_long(value) else SEVERAL)}
        old, new = self._words(self._old[i] - repeated), self._words(self._new[j] - repeated)
        shared, different = (old & new) - self._common, len((old ^ new) - self._common)

        def are_enough(telling: int) -> bool:
            return reaches(_share(telling, different), self._least)

        # The first two are bounds on the third, and spare the search for a template.
        if are_enough(len(shared)) and (
            are_enough(self._counts.fewest_outside_template(i, shared))
            or are_enough(len(shared - self._counts.template(i)))
        ):
            return True
        has_no_rare_word = bool(old) and old | new <= self._common
        is_same_example = old == new or has_no_rare_word or self._share_a_long_value(i, j) or self._is_relabelled(i, j)
        return is_same_example and reaches(self._overlap(i, j), self._least)

    def keeps_what_sets_it_apart(self, i: int, j: int) -> bool:
        """Whether rows in the same place are an edit: a long value stays, or only a template's words were replaced."""
        if self._share_a_long_value(i, j) or self._share_one_with_a_twin(i, j) or self._respaces_one(i, j):
            return True
        if not reaches(self._overlap(i, j), self._least):
            return False
        equal = self._old[i] & self._new[j]
        if sum(self._is_theirs_alone(value) and len(value) > RARE_BY_CHANCE for value in equal) > 1:
            return True
        old, new = self._words(self._old[i] - equal), self._words(self._new[j] - equal)
        lost = old - new - self._common
        return not lost or (
            any(self._counts.frequency[word] == 1 for word in old & new) and lost <= self._counts.template(i)
        )

    def is_filled_in(self, sparse: Row, full: Row) -> bool:
        """Whether `full` has every value of `sparse` in the same field, and one of those is more than a label."""
        if any(has_value(value) and differ(value, full.get(name)) for name, value in sparse.items()):
            return False
        return any(len(value) > RARE_BY_CHANCE and self._holders[value] < SEVERAL for value in values_of(sparse))

    def are_headings(self, old: Row, new: Row) -> bool:
        """Whether both are one remark, such as a `section`, among rows that hold more. Such a row is no example."""
        is_remark = len(old) == 1 and old.keys() == new.keys() and _fields(old, _HEADINGS)
        return bool(is_remark) and len(values_of(old)) == 1 and self._most_rows_hold_more

    @cached_property
    def _most_rows_hold_more(self) -> bool:
        return 2 * sum(len(values) > 1 for values in self._counts.sample) > len(self._counts.sample)

    def keeps_its_name(self, old: Row, new: Row) -> bool:
        """Whether a name stays that no other row has, and some words. A twin may have it too, if the input stays."""
        inputs = _fields(old, INPUTS)
        most = 2 if inputs and not differ(inputs, _fields(new, INPUTS)) else 1
        kept = values_of(_fields(old, _NAMES)) & values_of(_fields(new, _NAMES))
        is_rare = any(len(name) > RARE_BY_CHANCE and self._holders[name] <= most for name in kept)
        if not is_rare:
            return False
        was, now, title = self._words(values_of(old)), self._words(values_of(new)), self._words(kept)
        # A script's steps may all be common words. Under a title, it is enough that most of them stay.
        is_alike = len(title) >= SEVERAL and reaches(_share(len(was & now), len(was ^ now)), self._least)
        return is_alike or len(self._words_in_both(old, new) - title) >= SEVERAL

    def _words_in_both(self, old: Row, new: Row) -> set[int]:
        return self._words(values_of(old)) & self._words(values_of(new)) - self._common

    def is_described_anew(self, old: Row, new: Row, is_kept: Callable[[object, object], bool]) -> bool:
        """Whether only remarks such as a `description` were rewritten, and the rest is no other row's but a twin's."""
        example = {name: value for name, value in old.items() if field_key(name) not in _REMARKS}
        inputs = [value for value in values_of(_fields(old, INPUTS)) if value in self._counts.few_holders]
        if not (inputs and all(is_kept(value, new.get(name)) for name, value in example.items())):
            return False
        if not self._words_in_both(_fields(old, _REMARKS), _fields(new, _REMARKS)):  # then they may be the example
            return False
        values = values_of(example)
        others = (
            (value, sum(not values <= self._counts.sample[row] for row in self._counts.few_holders[value]))
            for value in inputs
        )
        return any(self._holders[value] - unlike < SEVERAL for value, unlike in others)

    def is_reworded(self, i: int, j: int) -> bool:
        """Whether several texts changed, each keeps half of its words, and one keeps a phrase that no other row has.

        No other row may be much like the new one, as the siblings of a row that is cast from a template are.
        """
        lost, new = self._old[i] - self._new[j], self._words(self._new[j] - self._old[i])
        texts = [self._words([value]) for value in lost]
        if sum(len(text) >= PHRASE for text in texts) < 2 or any(2 * len(text & new) < len(text) for text in texts):
            return False
        phrases = self._counts.phrases(value for value in lost if self._holders[value] == 1) & self._counts.phrases(
            self._new[j]
        )
        row, most = self._words(self._new[j]), min(self._overlap(i, j), _SIBLING_SHARE)
        for number, values in enumerate(self._counts.sample):
            if phrases and number != i and len(shared := row & (other := self._words(values))) >= SEVERAL:
                if _share(len(shared), len(row ^ other)) >= most:
                    return False
                phrases -= self._counts.phrases(values)
        return bool(phrases)

    def corrects_a_measurement(self, old: Row, new: Row) -> bool:
        """Whether one number changed, and several values stay that, taken together, no other row has.

        Where the number is the row's input, labels alone do not show it to be the same example.
        """
        kept = {name: value for name, value in old.items() if not differ(value, new.get(name))}
        numbers = {name for name, value in new.items() if _NUMBER.fullmatch(as_text(value))}
        if len(changed := (old | new).keys() - kept.keys()) != 1 or not changed <= numbers:
            return False
        values = values_of(kept)
        telling = numbers - changed if _fields(new, INPUTS).keys() & changed else kept
        return len(telling) >= SEVERAL and sum(values <= row for row in self._counts.sample) == 1

    def replaced_throughout(self, edits: Iterable[Pair]) -> set[int]:
        """The words that several of the edits took out, as a search and replace does."""
        lost = (self._words(self._old[i]) - self._words(self._new[j]) for i, j in edits if j in self._new)
        return {word for word, n in Counter(chain.from_iterable(lost)).items() if n >= SEVERAL}

    def loses_only(self, replaced: set[int], i: int, j: int) -> bool:
        """Whether a row keeps every word but `replaced` ones, and those are few among the words that set it apart."""
        old = self._words(self._old[i]) - self._common
        lost = old - self._words(self._new[j])
        return lost <= replaced and SEVERAL * len(lost) < len(old)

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
        found = [swap for swap, n in swaps.items() if n >= SEVERAL]
        found += [
            swap for swap in self._counts.numbered_alike(found) if swap[0] not in in_head and swap[1] not in in_base
        ]
        unchanged = {word for row in around.read() for word in words(" ".join(values_of(row)))} if found else ()
        in_both = set(map(self._counts.numbers.get, unchanged))
        successors = defaultdict[int, set[int]](set)
        for was, now in filter(in_both.isdisjoint, found):
            successors[was].add(now)
        return successors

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
        return any(self._is_theirs_alone(value) and is_long(value) for value in equal)

    def _respaces_one(self, i: int, j: int) -> bool:
        """Whether a long value that no other row has only had its spacing changed."""
        lost = (value for value in self._old[i] - self._new[j] if self._holders[value] == 1 and is_long(value))
        gained = (value for value in self._new[j] if not self._holders[value])
        return not {"".join(value.split()) for value in lost}.isdisjoint("".join(value.split()) for value in gained)

    def _is_theirs_alone(self, value: str) -> bool:
        return self._holders[value] == self._counts.head_holders[value] == 1

    def _share_one_with_a_twin(self, i: int, j: int) -> bool:
        """Whether the rows have a long value that one other row has, which is a twin, as in a second format.

        A twin also has nearly all the words that the row lost, or gained. A second question on a passage has not.
        """
        old, new = self._old[i], self._new[j]
        in_two = (value for value in old & new if self._holders[value] == 2 and is_long(value))
        others = (number for value in in_two for number in self._counts.few_holders.get(value, ()) if number != i)
        theirs = [self._words(self._counts.sample[number] - (old & new)) for number in set(others)]
        changes = [self._words(values) for values in (old - new, new - old)] if theirs else []
        return any(len(changed & other) >= _TWIN_SHARE * len(changed) > 0 for changed in changes for other in theirs)

    def _is_relabelled(self, i: int, j: int) -> bool:
        """Whether only labels were replaced, and the other values, taken together, are not those of several rows."""
        content = self._content(self._old[i])
        return bool(content) and content <= self._new[j] and self._contents[content] < SEVERAL

    def _content(self, values: frozenset[str]) -> frozenset[str]:
        return frozenset(value for value in values if self._holders[value] < SEVERAL or is_long(value))

    @cached_property
    def _contents(self) -> Counter[frozenset[str]]:
        return Counter(map(self._content, self._counts.sample))
