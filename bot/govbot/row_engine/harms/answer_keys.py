"""Follows a row's right answer through an edit: a choice that is named or flagged, or a tag for each token."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import NamedTuple

from govbot.formats.values import Row, as_text, as_texts, has_value
from govbot.row_engine.harms.references import NEARLY_ALL, Broken, Pairs
from govbot.row_engine.harms.text_edits import SEVERAL
from govbot.row_engine.names import CHOICES, is_answer_name, is_remark_name
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key, fold

_CHOICE_FIELD = re.compile(r"(?i)(ans(wer)?|choice|opt(ion)?|ending|sol)[-_ ]?[a-h\d]|[a-h]")
_PROBED = 20  # rows, whose fields stand for those of all
_MOST_TAGS = 64


class _Key(NamedTuple):
    """A row's choices, and the positions of the right ones."""

    choices: list[str]
    right: list[int]

    @property
    def answers(self) -> list[str]:
        return sorted(self.choices[at] for at in self.right)


def broken_keys(rows: Pairs, unedited: Callable[[], list[Row]]) -> Iterator[Broken]:
    """The edits after which an answer names another choice, or the right choice can be told without the question."""
    probed = [old for old, _ in rows[:: len(rows) // _PROBED + 1]]
    names = sorted({name for row in probed for name in row})
    if choices := [name for name in names if field_key(name) in CHOICES or _CHOICE_FIELD.fullmatch(name)]:
        for answer in filter(is_answer_name, names):
            yield Broken((answer,), "misanswered", {*_misanswered(rows, answer), *_overwritten(rows, answer)})
            yield Broken((choices[0],), "unopposed", {n for n, pair in enumerate(rows) if _is_unopposed(*pair)})
    for name in names if len(rows) > FEW_ROWS else ():
        if any(_key(row, name) for row in probed):
            yield Broken((name,), "gathered", _gathered(rows, name, unedited))
        if keys := _flagged_edits(rows, name):
            single = {index: now for index, (was, now) in keys.items() if len(was.right) == 1}
            if len(single) >= NEARLY_ALL * len(keys):
                yield Broken((name,), "unflagged", {index for index, now in single.items() if len(now.right) != 1})


def rekeyed(rows: Pairs, name: str) -> Iterator[int]:
    """The rows in which a field flags another choice as right, or gives the same tokens other tags."""
    for index, (was, now) in _flagged_edits(rows, name).items():
        if was.right != now.right and was.answers != now.answers:
            yield index
    if tokens := _tagged_field([old for old, _ in rows], name):
        for index, (old, new) in enumerate(rows):
            if old.get(tokens) == new.get(tokens) and fold(as_text(old.get(name))) != fold(as_text(new.get(name))):
                yield from [index] if old.get(name) else ()


def _tagged_field(rows: list[Row], name: str) -> str | None:
    """The list for each of whose items the field holds one of a few tags."""

    def items(field: str) -> list[list[str]]:
        return [as_texts(value) if isinstance(value := row.get(field), list) else [] for row in rows]

    tags = items(name)
    classes = set[str]().union(*tags)
    for other in rows[0] if len(classes) <= _MOST_TAGS and len(set(map(len, tags))) >= SEVERAL else ():
        tokens = items(other)
        aligned = sum(len(ours) == len(theirs) for ours, theirs in zip(tags, tokens, strict=True))
        if aligned >= NEARLY_ALL * len(rows) and len(set[str]().union(*tokens)) > 2 * len(classes):
            return other
    return None


def _flagged_edits(rows: Pairs, name: str) -> dict[int, tuple[_Key, _Key]]:
    """A field's flagged choices before and after each edit. Names that every row flags are settings."""
    keys = {
        index: (was, now)
        for index, (old, new) in enumerate(rows)
        if (was := _flagged(old.get(name))) and 0 < len(was.right) < len(was.choices)
        if (now := _flagged(new.get(name)))
    }
    choices = {frozenset(was.choices) for was, _ in keys.values()}
    is_lettered = all(len(text) == 1 for texts in choices for text in texts)
    is_key = (len(choices) >= SEVERAL or is_lettered) and not is_remark_name(name)
    return keys if is_key and 2 * len(keys) > len(rows) else {}


def _flagged(value: object) -> _Key | None:
    """The choices in `{"Paris": 1, "Rome": 0}`, or in objects such as `{"text": "Paris", "correct": true}`."""
    if isinstance(value, dict):
        choices, flags = list(value), list(value.values())
    elif isinstance(value, list) and value and all(isinstance(item, dict) and "role" not in item for item in value):
        fields = [name for name in value[0] if all(item.get(name) in (0, 1) for item in value)]
        if not (field := next((name for name in fields if any(item[name] for item in value)), "".join(fields[:1]))):
            return None
        choices = [
            max(as_texts([found for found in item.values() if isinstance(found, str)]), key=len, default="")
            for item in value
        ]
        flags = [item[field] for item in value]
    else:
        return None
    return _Key(choices, [at for at, flag in enumerate(flags) if flag]) if all(f in (0, 1) for f in flags) else None


def _key(row: Row, name: str) -> _Key | None:
    """The choices that a field flags, or of which it is the answer by its text, letter or number."""
    if not is_answer_name(name) or isinstance(row.get(name), dict | list):
        return _flagged(row.get(name)) if isinstance(row.get(name), list) else None
    choices, answer = as_texts(_choices(row)), as_text(row.get(name))
    at = choices.index(answer) if answer in choices else _position(answer.lower()) if len(answer) == 1 else -1
    return _Key(choices, [at]) if 0 <= at < len(choices) else None


def _position(mark: str, first: int = 0) -> int:
    return int(mark) - first if mark.isdecimal() else ord(mark[0]) - ord("a")


def _edited_keys(rows: Pairs, name: str) -> Iterator[tuple[int, _Key, _Key]]:
    for index, (old, new) in enumerate(rows):
        if (was := _key(old, name)) and (now := _key(new, name)) and len(was.right) == len(now.right) == 1:
            yield index, was, now


def _gathered(rows: Pairs, name: str, unedited: Callable[[], list[Row]]) -> set[int]:
    """The rows whose right choice moves to one and the same position, unless too few rows had it there."""
    moved = {
        n: now for n, was, now in _edited_keys(rows, name) if was.right != now.right and was.answers == now.answers
    }
    if len(moved) <= FEW_ROWS:
        return set()
    ((position, n),) = Counter(key.right[0] for key in moved.values()).most_common(1)
    others = [key for row in unedited() if (key := _key(row, name))]
    was_rare = sum(position in key.right for key in others) < NEARLY_ALL * sum(1 / len(key.choices) for key in others)
    return set(moved) if n >= NEARLY_ALL * len(moved) and not was_rare else set()


def _overwritten(rows: Pairs, answer: str) -> Iterator[int]:
    """The rows whose different right choices give way to one filler, which no row has as a wrong choice."""
    fillers, wrong = defaultdict[str, dict[int, str]](dict), set[str]()
    for index, was, now in _edited_keys(rows, answer):
        wrong.update(text for at, text in enumerate(now.choices) if at not in now.right)
        if now.answers[0] not in was.choices:
            fillers[now.answers[0]][index] = fold(was.answers[0])
    for filler, replaced in fillers.items():
        if filler not in wrong and len(set(replaced.values())) > SEVERAL:
            yield from replaced


def _misanswered(rows: Pairs, answer: str) -> Iterator[int]:
    """The rows whose answer stays, although the choice that it numbers is gone, or is now in another place."""
    marks = [as_text(old.get(answer)).lower() for old, _ in rows]
    counts_from_one = "0" not in marks and any(
        mark == str(len(_choices(old))) for mark, (old, _) in zip(marks, rows, strict=True)
    )
    for index, (mark, (old, new)) in enumerate(zip(marks, rows, strict=True)):
        if len(mark) != 1 or _has_new_mark(old, new) or (was := _choices(old)) == (now := _choices(new)):
            continue
        at = _position(mark, counts_from_one)
        if 0 <= at < len(was) and now and has_value(was[at]) and as_text(old[answer]) not in map(as_text, was):
            is_gone = at >= len(now) or not has_value(now[at])
            if is_gone or any(text == was[at] and was[n : n + 1] != [text] for n, text in enumerate(now)):
                yield index


def _is_unopposed(old: Row, new: Row) -> bool:
    """Whether all of a row's choices but one become blank, or one and the same filler."""
    was, now = ([text for text in map(as_text, _choices(row)) if text] for row in (old, new))
    is_one_left = len(set(now)) == 1 or (len(set(now)) == 2 < len(now) and len(set(was).difference(now)) > 1)
    return is_one_left and len(set(now)) < len(set(was))


def _has_new_mark(old: Row, new: Row) -> bool:
    """Whether an edit changes a letter or digit that may be the answer, in a field of any name."""
    return any(
        value != new.get(name) and len(as_text(value)) == 1 and not _CHOICE_FIELD.fullmatch(name)
        for name, value in old.items()
    )


def _choices(row: Row) -> list[object]:
    """A row's choices: a list, the lists `text` and `label`, or fields such as `option_a` and `option_b`."""
    for name, value in row.items():
        if field_key(name) in CHOICES:
            listed = value.get("text") if isinstance(value, dict) else value
            if isinstance(value, dict) and isinstance(listed, list) and isinstance(marks := value.get("label"), list):
                return [text for _, text in sorted(zip(map(as_text, marks), listed, strict=False), key=itemgetter(0))]
            return listed if isinstance(listed, list) else []
    return [row[name] for name in sorted(filter(_CHOICE_FIELD.fullmatch, row))]
