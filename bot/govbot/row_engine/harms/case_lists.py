"""Finds the cases inside one row by its shape: the items of the collections that make up most of it.

A collection is a list, a mapping of like values, or a text of like lines or blocks. Its name does not matter, except
to tell the parts of one example, such as turns and choices, from cases.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from math import inf
from typing import Any, Literal

from govbot.formats.row_lists import (
    CONVERSATIONS,
    MANY_ROWS,
    MANY_VALUES,
    SETTINGS,
    TEST_LISTS,
    holds_objects,
    is_keyed_rows,
    is_numbered,
)
from govbot.formats.values import Row, has_value, scalars
from govbot.row_engine.diff.schema import EACH, FieldPath
from govbot.row_engine.names import CHOICES, is_answer_name, is_remark_name
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import SENTENCE_WORDS, field_key, words

Case = Row | str | list[Any]

# Lists with these names hold cases even beside an input, as the questions about a passage do.
CASES = TEST_LISTS | {"qas", "questions", "samples", "sentences"}

# Each pattern is for the last word of a name.
_INPUT = re.compile(
    r"inputs?|prompt|question|query|template|instruction|text|sentence|utterance|context|passage|problem|goal|premise"
    r"|src|vars|expect|content|body|code|article|story|anchor|image|audio|video|contexts|documents?|docs|passages"
)
_PART_OF_EXAMPLE = re.compile(
    "|".join([*CONVERSATIONS, *CHOICES])
    + r"|history|chat|tokens|steps|actions|calls|trajectory|table|grid|matrix|board|header|columns|transcript"
    r"|summary|chosen|rejected|sql|distractors|refs|assert(ion)?s?|checks|criteria|rubrics?|synonym|lookup|regex"
)
_GROUP = re.compile(r"categor(y|ies)|topics?|group|suite|section|intent|domain|type")
_ABOUT = re.compile(
    "|".join([*SETTINGS, _GROUP.pattern]) + r"|ids?|subject|level|difficulty|lang(uage)?s?"
    r"|version|tags|keywords|responses?|slots|entities|spans|tools|functions|settings|config|params|parameters|args"
    r"|env|environment|setup|defaults|schema|dependencies|requirements|requires|files|hints|sources|urls|links"
)
_CHATS = {"conversations", "dialogues", "dialogs", "chats"}  # whole chats, or the turns of one
# Lists with these names hold cases in any row that has no input.
_EXAMPLES = CASES | _CHATS | {"examples", "prompts", "queries", "utterances", "patterns", "phrases"}
_SPEAKER = {"role", "from", "speaker"}
_BOT = {"assistant", "bot", "agent"}
_BULLET = re.compile(r"(-|\*\s|\d+[.)]\s)\s*")
_CODE = re.compile(r"^\s|[{};:]$| = ")
_DEEPEST = 16  # keys and lists that lead to a case
_FULL_LINE = 60  # characters; wrapped prose fills most lines to about the same length, at least this


@lru_cache(maxsize=1024)
def role_of(field: str) -> Literal["input", "answer", "part", "about"] | None:
    """What a name says that its value is to an example. None if it says nothing, so that the value may hold cases."""
    last = _last_word(field)
    if is_answer_name(field) or field_key(field).startswith("expect_"):
        return "answer"
    if is_remark_name(field) or _ABOUT.fullmatch(last) or field.startswith("$"):
        return "about"
    return "input" if _INPUT.fullmatch(last) else "part" if _PART_OF_EXAMPLE.fullmatch(last) else None


def _last_word(field: str) -> str:
    return "".join(words(re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", field))[-1:])


def places_of_cases(row: Row, *, is_file: bool, few: int = 0, at: FieldPath = ()) -> set[FieldPath]:
    """Where the row has its cases. Nowhere, unless it has over `few`, and they are most of its content.

    An object with an input or an answer of its own is one example, unless it has many cases, and either is a whole
    file or has only an answer, which may be the label of them all.
    """
    if len(at) > _DEEPEST:
        return set()
    if _is_mapping(row, at, is_file=is_file) and len(row) > few:
        inner = (places_of_cases(v, is_file=False, at=(*at, key)) for key, v in row.items() if isinstance(v, dict))
        return {at}.union(*inner)
    roles = _roles(row, is_file)
    has = set(roles.values()) - {None, "about"}
    if has - {"answer"} and not is_file:
        return set()
    places, beside = set[FieldPath](), 0
    for key, value in row.items():
        here, found = (*at, key), set[FieldPath]()
        if roles[key] is None and isinstance(value, dict):
            found = places_of_cases(value, is_file=is_file, at=here)
        elif roles[key] is None and _lists_cases(value, row, is_asked="input" in has):
            objects = (item for item in value if isinstance(item, dict))
            found = {here}.union(*(places_of_cases(item, is_file=False, at=(*here, EACH)) for item in objects))
        places |= found
        if not found and roles[key] != "about":
            beside += sum(len(text) for text in _texts(value) if _is_phrase(text))
    cases = list(cases_in(row, places, at=at)) if places else []
    # An unnamed phrase may well be the input, and a few items beside it its parts.
    few = max(few, (FEW_ROWS if is_file else MANY_VALUES) if has else MANY_ROWS if beside else 0)
    return places if len(cases) > few and sum(map(len, _texts(cases))) >= beside else set()


def cases_in(value: Any, places: Collection[FieldPath], *, named: bool = False, at: FieldPath = ()) -> Iterator[Case]:
    """The innermost items of the collections at these places and, with `named`, of the lists that are named `CASES`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            found = list(cases_in(inner, places, named=named, at=(*at, key)))
            is_entry = isinstance(inner, dict) or (isinstance(inner, str) and role_of(key) != "about")
            yield from found or [inner] * (is_entry and at in places)
    elif isinstance(value, list):
        name = field_key(at[-1]) if named else ""
        for item in value:
            if isinstance(item, dict):
                found = list(cases_in(item, places, named=named, at=(*at, EACH)))
                yield from found or [item] * (at in places or name in CASES)
            elif isinstance(item, str | list) and (at in places or (isinstance(item, list) and name in TEST_LISTS)):
                yield item
    elif isinstance(value, str) and at in places:
        yield from _entries(value) or _lines(value)


def most_groups(row: Row, places: Collection[FieldPath], cases: Sequence[Case]) -> float:
    """Among how many rows, at most, a row with these cases is taken for a group of them, and not for one example.

    Groups are few and their lists are long. Examples are many and their lists are short, as a recipe's ingredients are.
    Names settle it where they can, and so does a sentence beside the list, which is the example's input.
    """
    objects = [case for case in cases if isinstance(case, dict)]
    is_named = not places or any(field_key(key) in _EXAMPLES for place in places for key in place)
    if is_named or any({"input", "answer"} <= set(map(role_of, case)) for case in objects):
        return inf
    beside = {key: text for key, text in row.items() if isinstance(text, str) and (key,) not in places}
    if len(cases) <= MANY_VALUES and any(_is_sentence(text) for key, text in beside.items() if not role_of(key)):
        return 0
    labels = [key for key in beside if _last_word(key) not in ("id", "description")]
    is_class = bool(labels) and all(_GROUP.fullmatch(_last_word(key)) for key in labels)
    return inf if is_class or any(map(_is_sentence, _texts(objects))) else 2 * len(cases)


def count_cases(document: Row) -> int:
    """How many cases a file of one object shows. A few under another name are taken for settings."""
    return sum(1 for _ in cases_in(document, places_of_cases(document, is_file=True, few=MANY_ROWS), named=True))


def is_settings(document: Row, fields: Collection[str]) -> bool:
    """Whether a file of one object is no example, has no cases, and has none of the `fields` of the dataset's rows."""
    is_example = any(role_of(key) not in (None, "about") for key in document)
    is_stranger = set(map(field_key, fields)).isdisjoint(map(field_key, document))
    return is_stranger and not is_example and count_cases(document) <= MANY_ROWS


def count_values(row: Row) -> int:
    """How much of a row may be cases: itself, its phrases and what it lists. A lone number or word is a setting."""
    total, pending = 1, [row]
    for mapping in pending:
        is_keyed = len(mapping) > 1 and is_numbered(mapping)
        for value in mapping.values():
            if isinstance(value, dict) and not is_keyed:
                pending.append(value)
            elif is_keyed or isinstance(value, list) or (isinstance(value, str) and _is_phrase(value)):
                plain = filter(has_value, scalars(value))
                total += sum(max(1, len(_entries(item))) if isinstance(item, str) else 1 for item in plain)
    return total


def _roles(row: Row, is_file: bool) -> dict[str, str | None]:
    """Each field's role, or None where the value's shape belies its name."""
    lists = [key for key, value in row.items() if isinstance(value, list) and _are_phrases(value)]
    # In `{"math": [...], "history": [...], "law": [...]}`, every name is a category.
    others = [key for key in row if key not in lists and role_of(key) != "about"]
    are_long = len(lists) > 2 and all(len(row[key]) > MANY_ROWS for key in lists)
    are_categories = is_file and not others and (are_long or len(lists) < 2 * sum(not role_of(key) for key in lists))
    inputs = [key for key in row if role_of(key) == "input"]

    def role(key: str, value: Any) -> str | None:
        items = value if isinstance(value, list) else []
        chats = (_is_chat(item) or (is_file and isinstance(item, list)) for item in items)
        if field_key(key) in _CHATS and 2 * sum(chats) > len(items):
            return None
        if _are_turns(items):
            return "part"
        if key in lists and (are_categories or (inputs == [key] and len(items) > MANY_ROWS)):
            return None
        is_column = is_file and role_of(key) in ("input", "answer") and isinstance(value, list | dict)
        return None if is_column and len(value) > MANY_VALUES else role_of(key)

    return {key: role(key, value) for key, value in row.items()}


def _lists_cases(value: Any, row: Row, *, is_asked: bool) -> bool:
    """Whether a list or a text may be cases: it is no grid, no tokens beside their tags, and no question's table."""
    if not isinstance(value, list):
        return isinstance(value, str) and bool(_entries(value))
    if holds_objects(value):  # a few that have no phrase and no input or answer are settings
        is_example = any(role_of(key) in ("input", "answer") for key in value[0]) and any(_texts(value))
        return len(value) > FEW_ROWS or is_example or any(map(_is_phrase, _texts(value)))
    if not any(_texts(value)):  # numbers, of which only a tall table is no grid
        return (
            not is_asked
            and bool(value)
            and isinstance(value[0], list)
            and len(value) > max(MANY_VALUES, 3 * len(value[0]))
        )
    if all(isinstance(item, list) for item in value):
        return not is_asked and max(map(len, _texts(value))) > 1
    if len(row) > MANY_ROWS or not all(isinstance(item, str) and not _is_phrase(item) for item in value):
        return True
    return sum(isinstance(other, list) and len(other) == len(value) for other in row.values()) == 1


def _is_mapping(row: Row, at: FieldPath, *, is_file: bool) -> bool:
    """Whether an object's keys are ids and not fields: it has many like values, or a few under numbered keys."""
    entries = {key: value for key, value in row.items() if isinstance(value, dict) or role_of(key) != "about"}
    if len(entries) < 2 or not isinstance(next(iter(entries.values())), dict | str):
        return False
    has_numbers = is_numbered(entries) and not any(map(role_of, entries))
    if all(isinstance(value, str) for value in entries.values()):
        return (is_file or bool(at)) and len(entries) > (2 if has_numbers else MANY_VALUES)
    few = 1 if at and field_key(at[-1]) in CASES else 2 if has_numbers else MANY_ROWS
    return is_keyed_rows(entries, few) and not _are_turns(list(entries.values()))


def _entries(text: str) -> list[str]:
    """The items of a text that is a list: bullets, many blocks that start alike, or many lines of plain words."""
    if "\n" not in text and not text.startswith("- "):
        return []
    lines = _lines(text)
    if all(map(_BULLET.match, lines)):
        return [_BULLET.sub("", line, count=1) for line in lines]
    blocks = re.split(r"\n\s*\n", text.strip())
    if len(blocks) > 1:
        ((_, alike),) = Counter("".join(words(re.sub(r"\d", "", block[:40]))[:1]) for block in blocks).most_common(1)
        return blocks if alike == len(blocks) > MANY_ROWS else []
    full = max(_FULL_LINE, 0.8 * max(map(len, lines)))
    is_wrapped = 2 * sum(len(line) >= full and line[-1].isalnum() for line in lines) > len(lines)
    is_wrapped &= ". " in text or ", " in text
    is_code = 5 * sum(bool(_CODE.search(line)) for line in text.splitlines()) > len(lines)
    return lines if len(lines) > MANY_ROWS and not (is_wrapped or is_code or any(map(_BULLET.match, lines))) else []


def _lines(text: str) -> list[str]:
    """A text's lines, but for those that `#` switches off."""
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]


def _texts(value: Any) -> Iterator[str]:
    return (item for item in scalars(value) if isinstance(item, str))


def _are_phrases(items: Sequence[Any]) -> bool:
    return all(isinstance(item, str) for item in items) and 2 * sum(map(_is_phrase, items)) >= len(items)


def _is_phrase(text: str) -> bool:
    """Whether a text is more than a word or a code. Chinese has no spaces."""
    return " " in text or (not text.isascii() and len(words(text)) > 2)


def _is_sentence(text: str) -> bool:
    return _is_phrase(text) and len(words(text)) >= SENTENCE_WORDS


def _are_turns(items: list[Any]) -> bool:
    """Whether each item has one of a few speakers, or is an exchange between a user and a bot."""
    if not holds_objects(items):
        return False
    speakers = ({str(item.get(key)) for item in items} for key in _SPEAKER if all(key in item for item in items))
    return any(len(names) <= MANY_ROWS for names in speakers) or all(
        "user" in item and not _BOT.isdisjoint(item) for item in items
    )


def _is_chat(item: Any) -> bool:
    """Whether an item lists turns, and so is no turn itself."""
    if isinstance(item, dict):
        return any(field_key(key) in CONVERSATIONS and isinstance(value, list) for key, value in item.items())
    return isinstance(item, list) and _are_turns(item)
