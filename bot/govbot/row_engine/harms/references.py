"""Finds the edits after which a row's fields no longer fit each other.

A relation between two fields that holds in nearly all of the base's rows, and not by chance, still holds after a
correction. The relations are learnt from the rows.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

from govbot.formats.values import Row, as_text, as_texts, scalars
from govbot.row_engine.diff.schema import EACH, FieldPath, values_at
from govbot.row_engine.harms.text_edits import Text
from govbot.row_engine.names import is_remark_name
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import fold
from govbot_rules.facts.dataset import Harm

NEARLY_ALL = 0.9
_BY_CHANCE = 0.6  # a relation that holds as often between the fields of different rows says nothing
_PROBED, _MOST_FIELDS, _DEEPEST = 40, 40, 6
_CONTEXT = 8  # letters beside an offset, by which its place is known again
_OFFSET = re.compile(r"(?i)(.*[-_ ])?(start|begin|offset)s?([-_ ]?(char|idx|index|pos|offset))?")
_ASKING, _REPLYING = ("user", "human"), ("assistant", "system", "model", "gpt", "bot", "ai")
_WORD_START, _WORD_END = re.compile(r"(?<![a-zA-Z0-9])\S\w*"), re.compile(r"(?<=\S)(?![a-zA-Z0-9])")

Pairs = Sequence[tuple[Row, Row]]  # the old and the new version of each edited row
_Test = Callable[[list[Any], list[Any]], bool | None]  # of two fields' values; None if it does not apply to them


class Broken(NamedTuple):
    """The edited rows, by index, in which a field no longer fits the `others`."""

    path: FieldPath
    harm: Harm
    rows: set[int]
    others: tuple[FieldPath, ...] = ()


class _Relation(NamedTuple):
    harm: Harm  # of breaking it
    test: _Test
    path: FieldPath
    others: tuple[FieldPath, ...]

    def sides(self, row: Row, other_row: Row) -> tuple[list[Any], list[Any]]:
        return list(values_at(row, self.path)), [found for at in self.others for found in values_at(other_row, at)]

    def share(self, rows: Sequence[Row], other_rows: Sequence[Row]) -> float | None:
        """How often it holds between the field of one row and the others of its partner. None if it seldom applies."""
        results = [self.test(*self.sides(*pair)) for pair in zip(rows, other_rows, strict=True)]
        applies = len(results) - results.count(None)
        return results.count(True) / applies if 2 * applies > FEW_ROWS else None

    def is_learnt_from(self, rows: Sequence[Row]) -> bool:
        if [self.test(*self.sides(row, row)) for row in rows[:FEW_ROWS]].count(True) == 0:
            return False
        # In a script without spaces any number is at a word's edge, so only its name shows an offset.
        is_named = self.harm == "displaced" and len(self.path) > 1 and any(map(_OFFSET.fullmatch, self.path))
        return (self.share(rows, rows) or 0) >= NEARLY_ALL and (
            is_named or (self.share(rows, [*rows[len(rows) // 2 :], *rows[: len(rows) // 2]][::-1]) or 0) < _BY_CHANCE
        )

    def broken_in(self, rows: Pairs) -> set[int]:
        sides = ((index, self.sides(old, old), self.sides(new, new)) for index, (old, new) in enumerate(rows))
        edits = [(index, was, now) for index, was, now in sides if was != now and self.test(*was)]
        if self.harm == "unquoted":
            lost = {index: as_text(was[0]) for index, was, now in edits if was[0] == now[0] and _is_lost(*now)}
            return set(lost) if len(set(lost.values())) > FEW_ROWS else set()  # else it is a class or a term
        has_slipped = _has_slipped if self.harm == "displaced" else lambda *_: False
        return {index for index, was, now in edits if self.test(*now) is False or has_slipped(*was, *now)}


def broken_references(rows: Pairs, unedited: Callable[[], list[Row]], ignored: Collection[str]) -> Iterator[Broken]:
    """The relations that many edits break. A field that still fits one of its partners is in order."""
    if len(rows) <= FEW_ROWS:
        return
    step = len(rows) // _PROBED + 1
    probed = [old for old, _ in rows[::step]]
    edited = {name for old, new in rows for name in old if old[name] != new.get(name)}
    uses = Counter(path for row in probed for path in dict.fromkeys(_paths(row, ())))
    paths = [path for path, n in uses.items() if 2 * n > FEW_ROWS and path[0] not in ignored]
    paths = sorted((path for path in paths if not is_remark_name(path[0])), key=lambda path: path[0] not in edited)
    least: dict[tuple[FieldPath, Harm], Broken] = {}
    for relation in _candidates(paths[:_MOST_FIELDS], probed):
        if not relation.is_learnt_from(probed):
            continue
        found = Broken(relation.path, relation.harm, relation.broken_in(rows), relation.others)
        # What only the edited rows had in common may be the very fault that is corrected.
        share = relation.share(unedited(), unedited()) if found.rows else None
        if (share is None or share >= NEARLY_ALL) and len(found.rows) <= len(least.get(found[:2], found).rows):
            least[found[:2]] = found
    yield from {(found.harm, frozenset(found.rows)): found for found in reversed(least.values())}.values()


def _paths(value: object, path: FieldPath) -> Iterator[FieldPath]:
    """The paths of a row's lists and innermost values. A list's first items stand for all."""
    if isinstance(value, dict) and len(path) < _DEEPEST:
        for name, inner in value.items():
            yield from _paths(inner, (*path, name))
    elif path and not (path[-1] == EACH and isinstance(value, float)):  # as in an embedding
        yield path
        for item in value[:3] if isinstance(value, list) and len(path) < _DEEPEST else ():
            yield from _paths(item, (*path, EACH))


def _candidates(paths: Sequence[FieldPath], rows: Sequence[Row]) -> Iterator[_Relation]:
    lists = {path for path in paths if any(isinstance(found, list) for row in rows for found in values_at(row, path))}
    for path, other in permutations(paths, 2):
        relation = partial(_Relation, path=path, others=(other,))
        if path in lists and other in lists:
            yield relation("unaligned", _are_equally_long)
        elif path not in lists and other not in lists:
            yield relation("displaced", _are_offsets)
            yield relation("unquoted", _is_quoted)
            if EACH in other and path[0] != other[0]:
                yield relation("unlisted", _are_listed)
    fields = [path[0] for path in paths if len(path) == 1 and path not in lists]
    for name in fields:
        alike = {other: sum(row.get(name) == row.get(other, ()) for row in rows) for other in fields if other != name}
        if 0 < max(alike.values(), default=0) < NEARLY_ALL * len(rows):  # else it is one field's copy
            yield _Relation("unlisted", _are_listed, (name,), tuple((other,) for other, n in alike.items() if n))


def _are_equally_long(ours: list[Any], theirs: list[Any]) -> bool | None:
    was, other = ([len(value) for value in side if isinstance(value, list)] for side in (ours, theirs))
    return was == other if was and other and any(was + other) else None


def _are_listed(values: list[Any], items: list[Any]) -> bool | None:
    texts = {fold(text) for text in as_texts(values) if text}
    is_copy = len(values) > 1 and values == items  # such as the original of a list, which a correction leaves
    return texts.issubset(map(fold, as_texts(items))) if texts and not is_copy else None


def _is_quoted(inner: list[Any], outer: list[Any]) -> bool | None:
    if not (_is_one_text(outer) and inner and all(isinstance(text, str) for text in inner)):
        return None
    if outer[0].startswith(tuple(inner)) or outer[0].endswith(tuple(inner)):
        return None  # two fields that were joined may be parted
    return all(text in outer[0] and any(map(str.isalpha, text)) for text in inner)


def _is_lost(inner: list[Any], outer: list[Any]) -> bool:
    """Whether a text no longer has even half of the words that were quoted from it."""
    quoted, text = (Text(" ".join(as_texts(side))).words for side in (inner, outer))
    joined = " ".join(text)
    return len(text) > 1 and 2 * sum(word in joined for word in quoted) < len(quoted)


def _is_one_text(values: list[Any]) -> bool:
    return len(values) == 1 and isinstance(values[0], str)


def _numbers(values: list[Any]) -> list[int]:
    return [int(text) for text in as_texts(values) if text.isdecimal() and len(text) < 10]


def _are_offsets(values: list[Any], texts: list[Any]) -> bool | None:
    """Whether numbers are at the edges of a text's words. Zero and the text's length prove nothing."""
    if not _is_one_text(texts) or not (offsets := set(_numbers(values)) - {0, len(texts[0])}):
        return None
    text = texts[0]
    return all(at < len(text) and (_WORD_START.match(text, at) or _WORD_END.match(text, at)) for at in offsets)


def _has_slipped(offsets: list[Any], old: list[Any], new_offsets: list[Any], new: list[Any]) -> bool:
    """Whether offsets stay while another word comes there, and not just because the word itself was corrected."""
    if offsets != new_offsets or not _is_one_text(new):
        return False
    was, now = old[0], new[0]
    return any(_word_at(was, at) != _word_at(now, at) and was[:at] != now[:at] for at in _numbers(offsets))


def _word_at(text: str, offset: int) -> str:
    return fold(found[0]) if (found := _WORD_START.match(text, offset)) else ""


def follows_its_text(old: Row, new: Row, name: str) -> bool:
    """Whether an edit of a field only moves offsets, to where an edit of a text has moved what they point at."""
    texts = [
        (was, now) for key, was in old.items() if isinstance(was, str) and isinstance(now := new.get(key), str)
        if was != now and key != name and len(was) > _CONTEXT
    ]  # fmt: skip
    before, after = (list(scalars(row.get(name))) if texts else [] for row in (old, new))
    moves = [_numbers([was, now]) for was, now in zip(before, after, strict=False) if was != now]
    if not moves or len(before) != len(after) or any(len(move) != 2 for move in moves):
        return False
    return any(all(_is_same_place(was, at, now, to) for at, to in moves) for was, now in texts)


def _is_same_place(old: str, at: int, new: str, to: int) -> bool:
    is_inside = at <= len(old) and to <= len(new)
    return is_inside and (old[at:][:_CONTEXT] == new[to:][:_CONTEXT] or old[:at][-_CONTEXT:] == new[:to][-_CONTEXT:])


def unasked_chats(rows: Pairs, unedited: Callable[[], list[Row]]) -> Iterator[Broken]:
    """The chats that lose their final question, or no longer end with the user's turn as most other rows do."""
    probed = [old for old, _ in rows[:: len(rows) // _PROBED + 1]]
    for chat in {name for row in probed for name in row if _last_role(row, name) in _ASKING}:
        ended = {n for n, (old, new) in enumerate(rows) if _loses_its_question(old, new, chat)}
        dropped = {n: turn for n, (old, new) in enumerate(rows) if (turn := _dropped_question(old, new, chat))}
        if len(set(dropped.values())) > FEW_ROWS:  # a few that recur are closing words, such as thanks
            ended.update(dropped)
        if ended and 2 * sum(_last_role(row, chat) in _REPLYING for row in unedited()) <= len(unedited()):
            yield Broken((chat,), "unasked", ended)


def _last_role(row: Row, chat: str) -> str:
    turn = turns[-1] if isinstance(turns := row.get(chat), list) and turns else None
    return as_text(turn.get("role", turn.get("from"))).lower() if isinstance(turn, dict) else ""


def _dropped_question(old: Row, new: Row, chat: str) -> str:
    """The user's final turn, if the chat now stops before it. Empty otherwise, or if it repeated an earlier turn."""
    if _last_role(old, chat) not in _ASKING or not _last_role(new, chat):
        return ""
    was, now = old[chat], new[chat]
    return as_text(was[-1]) if was[: len(now)] == now and was[-1] not in now else ""


def _loses_its_question(old: Row, new: Row, chat: str) -> bool:
    """Whether a chat no longer ends with the user's turn, because that is gone or has become another's."""
    return _last_role(old, chat) in _ASKING and _last_role(new, chat) in _REPLYING and len(new[chat]) <= len(old[chat])
