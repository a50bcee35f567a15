"""Finds the edits after which a row's fields no longer fit: answer and choices, offset and word, or a chat's turns."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

from govbot.formats.values import Row, as_text, has_value
from govbot.row_engine.diff.schema import EACH, FieldPath, values_at
from govbot.row_engine.names import CHOICES, is_answer_name
from govbot_rules.core.text import field_key, fold
from govbot_rules.facts.dataset import Harm

_CHOICE_FIELD = re.compile(r"(?i)(ans(wer)?|choice|opt(ion)?|ending|sol)[-_ ]?[a-h\d]|[a-h]")
_OFFSET = re.compile(r"(?i)(.*[-_ ])?(start|begin|offset)s?([-_ ]?(char|idx|index|pos|offset))?")
_WORD_START = re.compile(r"(?<![a-zA-Z0-9])\S\w*")
_ASKING, _REPLYING = ("user", "human"), ("assistant", "system", "model", "gpt", "bot", "ai")
_PROBED = 20  # rows, whose fields stand for those of all
_POINTING = 0.9  # the share of rows whose numbers must be at a word's start to be offsets, and not times or tokens


def broken_references(
    rows: Sequence[tuple[Row, Row]], unedited: Callable[[], list[Row]]
) -> Iterator[tuple[FieldPath, Harm, set[int]]]:
    """Each such field, with the indices of the edited rows in which it misses."""
    probed = [old for old, _ in rows[:: len(rows) // _PROBED + 1]]
    names = sorted({name for row in probed for name in row})
    if choices := [name for name in names if field_key(name) in CHOICES or _CHOICE_FIELD.fullmatch(name)]:
        for answer in filter(is_answer_name, names):
            yield (answer,), "misanswered", set(_misanswered(rows, answer))
            yield (choices[0],), "unopposed", {n for n, (old, new) in enumerate(rows) if _is_unopposed(old, new)}
    for chat in (name for name in names if any(_last_role(row, name) in _ASKING for row in probed)):
        ended = {n for n, (old, new) in enumerate(rows) if _loses_its_question(old, new, chat)}
        if ended and 2 * sum(_last_role(row, chat) in _REPLYING for row in unedited()) <= len(unedited()):
            yield (chat,), "unasked", ended
    for path in {path for row in probed for path in _offset_paths(row, ())}:
        yield path, "displaced", _displaced(rows, path, names)


def _misanswered(rows: Sequence[tuple[Row, Row]], answer: str) -> Iterator[int]:
    """The rows whose answer stays, although the choice that it numbers is gone, or is now in another place."""
    marks = [as_text(old.get(answer)).lower() for old, _ in rows]
    counts_from_one = "0" not in marks and any(
        mark == str(len(_choices(old))) for mark, (old, _) in zip(marks, rows, strict=True)
    )
    for index, (mark, (old, new)) in enumerate(zip(marks, rows, strict=True)):
        if len(mark) != 1 or _has_new_mark(old, new) or (was := _choices(old)) == (now := _choices(new)):
            continue
        at = int(mark) - counts_from_one if mark.isdecimal() else ord(mark) - ord("a")
        if 0 <= at < len(was) and now and has_value(was[at]) and as_text(old[answer]) not in map(as_text, was):
            is_gone = at >= len(now) or not has_value(now[at])
            if is_gone or any(text == was[at] and was[n : n + 1] != [text] for n, text in enumerate(now)):
                yield index


def _is_unopposed(old: Row, new: Row) -> bool:
    """Whether all of a row's choices but one become blank, or one and the same filler."""
    was, now = ([text for text in map(as_text, _choices(row)) if text] for row in (old, new))
    is_one_left = len(set(now)) == 1 or (len(set(now)) == 2 < len(now) and len(set(was).difference(now)) > 1)
    return is_one_left and len(set(now)) < len(set(was))


def _last_role(row: Row, chat: str) -> str:
    turn = turns[-1] if isinstance(turns := row.get(chat), list) and turns else None
    return as_text(turn.get("role", turn.get("from"))).lower() if isinstance(turn, dict) else ""


def _loses_its_question(old: Row, new: Row, chat: str) -> bool:
    """Whether a chat no longer ends with the user's turn, because that is gone or has become another's."""
    return _last_role(old, chat) in _ASKING and _last_role(new, chat) in _REPLYING and len(new[chat]) <= len(old[chat])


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


def _offset_paths(value: object, path: FieldPath) -> Iterator[FieldPath]:
    if len(path) > 6:
        return
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _offset_paths(inner, (*path, name))
    elif isinstance(value, list) and value:
        yield from _offset_paths(value[0], (*path, EACH))
    elif as_text(value).isdecimal() and _OFFSET.fullmatch("".join([name for name in path if name != EACH][-1:])):
        yield path


def _displaced(rows: Sequence[tuple[Row, Row]], path: FieldPath, names: Sequence[str]) -> set[int]:
    """The rows in which the offsets at `path` leave their words, in the field at whose words they point in the base."""
    pointing, displaced = defaultdict[str, int](int), defaultdict[str, set[int]](set)
    with_offsets = 0
    for index, (old, new) in enumerate(rows):
        was, now = (
            [int(text) for text in map(as_text, values_at(row, path)) if text.isdecimal() and len(text) < 10]
            for row in (old, new)
        )
        with_offsets += any(was)
        for name in names if any(was) else ():
            before, after = old.get(name), new.get(name)
            if not (isinstance(before, str) and isinstance(after, str)):
                continue
            # Without spaces any number is at a word's start, and a row's own `start` may well be a time.
            if (len(path) > 1 or " " in before) and all(_word_at(before, at) for at in was):
                pointing[name] += 1
                if any(not _word_at(after, at) or (was == now and _has_moved(before, after, at)) for at in now):
                    displaced[name].add(index)
    name = max(pointing, key=lambda name: (pointing[name], -len(displaced[name])), default="")
    return displaced[name] if pointing[name] >= _POINTING * with_offsets else set()


def _word_at(text: str, offset: int) -> str:
    return fold(found[0]) if (found := _WORD_START.match(text, offset)) else ""


def _has_moved(old: str, new: str, offset: int) -> bool:
    """Whether another word is at the offset, and not just because the word itself was corrected."""
    return _word_at(old, offset) != _word_at(new, offset) and old[:offset] != new[:offset]
