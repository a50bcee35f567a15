"""Finds the edits that look like a tool's accident: values that are garbled, cut, moved or replaced."""

import html
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import compress
from math import isclose
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus

from govbot.formats.batches import Edit, RowRef, edited_rows, rebatch, rows_of
from govbot.formats.values import Row, as_text, canonical, has_value
from govbot.row_engine.diff.corrections import is_typo, ungarbled
from govbot.row_engine.diff.part_diff import RowChanges, edits_in
from govbot.row_engine.diff.schema import EACH, HIDDEN_FIELD, FieldPath, dotted, values_at
from govbot.row_engine.harms.answer_keys import broken_keys
from govbot.row_engine.harms.content_loss import SHORTEST_TEXT
from govbot.row_engine.harms.references import broken_references, follows_its_text, unasked_chats
from govbot.row_engine.harms.text_edits import KEPT_WORDS, SEVERAL, Text, TextEdit, broken_properties
from govbot.row_engine.names import answer_fields, is_remark_name
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.text import field_key, is_private, words
from govbot_rules.facts.dataset import Damage, Harm

_PROBED, _MOST_EXAMINED, _RUN = 1000, 10_000, 100  # edited rows
_MOST_VALUES = 200_000  # one row may hold thousands, as an embedding does
_ROUNDING = 0.05  # a number that moves by less, or by a smaller share of itself, is the same number
_CODE_PAGES = "cp1252", "latin-1", "cp1250", "cp1251", "cp1254", "cp437", "mac-roman"
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_BLOCK = re.compile(r"(?m)^[ \t]*(def|class|if|for|while|with|try)\b.*:\n[ \t]+\S")  # of Python
# A cell's value, a tab, and what a spreadsheet or a data frame saves in its place.
_RETYPED = re.compile(
    r"""0+(?P<short>[1-9]\d*) \t (?P=short)(\.0)?
    | \d{12,} \t (\d(\.\d+)?[Ee]\+\d+ | \d+\.0)
    | (?P<precise>\d{15})\d+ \t (?P=precise)0+
    | \d{4}-\d\d-\d\d \t \d{5}
    | (?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d) \t (?P=year)-(?P=day)-(?P=month)
    | \d\d?[/-]\d\d? \t (\d\d?-[A-Z][a-z]{2} | [A-Z][a-z]{2}-\d\d?)""",
    re.VERBOSE,
)
_DEBRIS = "\ufffd", "dtype: object", "[object Object]", " object at 0x"  # printed in place of a value
_FORMULA_ERROR = re.compile(r"#(REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|ERROR!|N/A)")
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")
_SHAPE = re.compile(
    r"""(?P<date> \d{1,4}[-/.]\d\d?[-/.]\d{1,4}([\ T].*)? | \d\d?-[A-Z][a-z]{2} | [A-Z][a-z]{2}-\d\d? | \d+(:\d\d){2} )
    | (?P<number> [-+]?[$€£]?[\d.,]*\d([Ee][-+]?\d+)?%? )
    | (?P<fraction> -?(\d+\ )?\d+/\d+ )""",
    re.VERBOSE,
)
_EXPLAINING: tuple[Harm, ...] = (
    "garbled",
    "doubled",
    "cut",
    "moved",
    "swapped",
)  # an edit with such a harm needs no other
_ALWAYS_WRONG: set[Harm] = {
    "garbled",
    "doubled",
    "cut",
    "wiped",
    "renumbered",
    "reshaped",
}  # even in few rows, or in labels


class _Difference(NamedTuple):
    """An innermost value that an edit changes."""

    path: FieldPath
    old: Any
    new: Any
    beside: Row  # the base's object that holds it


def damaged_values(
    changes: Sequence[RowChanges], labels: Collection[str], unedited: Sequence[RowRef]
) -> tuple[Damage, ...]:
    """What the edits seem to do by accident, the most widespread first. Replaced `labels` are counted elsewhere.

    A sample of `unedited` rows shows which words the dataset uses.
    """
    pairs = edits_in(changes)
    ignored = {name for rows in changes for name in rows.ignored}
    ids = {name for rows in changes for name in rows.id}
    label_keys = {field_key(name) for name in labels}
    other_rows = cache(lambda: list(rows_of(rebatch(unedited[:_PROBED]))))
    found = _damage_in(pairs, _PROBED, ignored, ids, label_keys, other_rows)
    if found and len(pairs) > _PROBED:
        found = _damage_in(pairs, _MOST_EXAMINED, ignored, ids, label_keys, other_rows)
    found += _renumbered(changes) if len(pairs) <= 2 * FEW_ROWS else ()
    found += _swallowed(changes)
    return tuple(sorted(found, key=lambda damage: (-damage.rows, damage.field, damage.harm)))


def _renumbered(changes: Sequence[RowChanges]) -> Iterator[Damage]:
    """The rows that took another's id, where as many rows came as went, so that the ids show no removal."""
    for part in changes:
        if part.removed or len(part.id) != 1 or len(part.modified) < 2:
            continue
        left_out = {*part.id, *part.ignored}
        old, new = (
            [canonical({name: row[name] for name in row if name not in left_out}) for row in rows]
            for rows in zip(*edited_rows(part.modified), strict=True)
        )
        before = set(old)
        shifted = [edit for edit, was, now in zip(part.modified, old, new, strict=True) if was != now and now in before]
        if shifted and not before.issubset(new) and min(map(len, old)) > 3 * SHORTEST_TEXT:
            yield Damage("renumbered", part.id[0], len(shifted), str(shifted[0][1].place))


def _swallowed(changes: Sequence[RowChanges]) -> Iterator[Damage]:
    """The rows of a table that two stray quotes have made lines of another row's cell.

    The reader refuses what plainly looks so. Here the base proves it: the line was a row, or starts with a lost id.
    """

    def separator_of(ref: RowRef) -> bytes:
        return getattr(ref.file.codec, "separator", "").encode()  # only a table's codec has one

    def lines(ref: RowRef) -> list[bytes]:
        return ref.record.replace(b'"', b"").splitlines() if separator_of(ref) else []

    for part in (part for part in changes if any(map(separator_of, part.removed))):
        if not (long := [ref for ref in part.written if len(lines(ref)) > 1]):
            continue
        old = [found for ref in (*part.removed, *(ref for ref, _ in part.modified)) if (found := lines(ref))]
        starts, inner = {found[0] for found in old}, {line for found in old for line in found[1:]}
        ids = {row_id.encode() for batch in rebatch(part.removed) for row_id in batch.ids(part.id)} - {b""}
        for ref, row in zip(long, rows_of(rebatch(long)), strict=True):
            separator = separator_of(ref)
            rows = [line for line in lines(ref)[1:] if separator in line and line not in inner]
            if n := sum(line in starts or line.partition(separator)[0] in ids for line in rows):
                field = max(row, key=lambda name: as_text(row[name]).count("\n"))
                yield Damage("swallowed", HIDDEN_FIELD if is_private(field) else field, n, str(ref.place))


def _runs_of(pairs: list[Edit], most: int) -> list[Edit]:
    """A sample from all over the pairs. It is made of neighbours, among which a shifted column shows."""
    step = _RUN * max(1, -(-len(pairs) // most))
    return [pair for start in range(0, len(pairs), step) for pair in pairs[start : start + _RUN]]


def _damage_in(
    all_pairs: list[Edit],
    most: int,
    ignored: Collection[str],
    ids: Collection[str],
    labels: Collection[str],
    unedited: Callable[[], list[Row]],
) -> list[Damage]:
    """The damage in a sample of about `most` pairs."""

    def is_label(path: FieldPath) -> bool:
        return any(field_key(dotted(path[:end])) in labels for end in range(1, len(path) + 1))

    pairs = _runs_of(all_pairs, most)
    harmed = defaultdict[tuple[FieldPath, Harm], set[int]](set)
    by_path = defaultdict[FieldPath, list[tuple[int, _Difference]]](list)
    rows, examined = list[tuple[Row, Row]](), 0
    for index, (old, new) in enumerate(edited_rows(pairs)):
        rows.append((old, new))
        differences = [found for found in _differences(old, new) if found.path[0] not in ignored]
        followed = {name for name in {found.path[0] for found in differences} if follows_its_text(old, new, name)}
        differences = [found for found in differences if found.path[0] not in followed]
        only_numbers = all(_NUMBER.fullmatch(as_text(found.old)) for found in differences)
        for difference in differences:
            by_path[difference.path].append((index, difference))
            if harm := _harm(difference, only_numbers):
                harmed[difference.path, harm].add(index)
        if (examined := examined + len(differences)) > _MOST_VALUES:
            break
    for path, edits in by_path.items():
        _judge_together(path, edits, harmed, is_label=is_label(path))
        explained = (harmed[path, harm] for harm in (*_EXPLAINING, "wiped", "flattened"))
        harmed[path, "reshaped"] = _reshaped(path, edits, unedited).difference(*explained)
        harmed[path, "replaced"] -= harmed[path, "reshaped"]
        if len(edits) > FEW_ROWS and not is_label(path):
            _judge_texts(path, edits, harmed, rows, cache(partial(_texts_at, path, unedited)))
    broken = [
        *broken_references(rows, unedited, {*ignored, *ids}),
        *broken_keys(rows, unedited),
        *unasked_chats(rows, unedited),
    ]
    harmed.update({(found.path, found.harm): found.rows for found in broken})
    partners = {(found.path, found.harm): found.others for found in broken}
    return [
        Damage(
            harm,
            _shown(path),
            len(indices),
            str(pairs[min(indices)][1].place),
            is_sampled=len(pairs) < len(all_pairs) or examined > _MOST_VALUES,
            others=tuple(map(_shown, partners.get((path, harm), ()))),
        )
        for (path, harm), indices in harmed.items()
        if len(indices) > (0 if harm in _ALWAYS_WRONG else FEW_ROWS)
        if harm in _ALWAYS_WRONG or harm == "thinned" or (path, harm) in partners or not is_label(path)
    ]


def _shown(path: FieldPath) -> str:
    return HIDDEN_FIELD if any(map(is_private, path)) else dotted(path)


def _judge_together(
    path: FieldPath,
    edits: Sequence[tuple[int, _Difference]],
    harmed: defaultdict[tuple[FieldPath, Harm], set[int]],
    *,
    is_label: bool,
) -> None:
    """Corrects `harmed` by what only all the edits of one field show, such as a shift or a shared filler."""
    if moved := _moved(edits):
        for harm in [harm for at, harm in harmed if at == path]:
            harmed[path, harm] -= moved
        harmed[path, "moved"] = moved
    else:
        harmed[path, "flattened"] = _flattened(edits)
        harmed[path, "replaced"] -= harmed[path, "flattened"]
        if not is_label or isinstance(edits[0][1].old, list):
            harmed[path, "wiped"] = _wiped(edits, harmed[path, "replaced"])


def _judge_texts(
    path: FieldPath,
    edits: Sequence[tuple[int, _Difference]],
    harmed: defaultdict[tuple[FieldPath, Harm], set[int]],
    rows: Sequence[tuple[Row, Row]],
    unedited: Callable[[], list[Text]],
) -> None:
    """Adds to `harmed` the properties of a correction that one field's texts break, in place of vaguer signs."""
    explained = set[int]().union(*(harmed[path, harm] for harm in _EXPLAINING))
    texts = [
        TextEdit(index, old, new, rows[index][1], _result(*rows[index]))
        for index, (_, old, new, _) in edits
        if index not in explained and isinstance(old, str) and isinstance(new, str) and ungarbled(old) == old
    ]
    for harm, indices in broken_properties(texts, unedited, is_remark=any(map(is_remark_name, path))):
        for vaguer in "replaced", "flattened", "emptied", "reshaped":
            harmed[path, vaguer] -= indices
        harmed[path, harm] |= indices
    if len(path) == 1 and is_remark_name(path[0]):  # which may be rewritten, unless it is the row's longest text
        harmed[path, "replaced"] -= {
            edit.index
            for edit in texts
            if " " in edit.new.raw and len(edit.old.raw) < max(map(len, map(as_text, rows[edit.index][0].values())))
        }


def _texts_at(path: FieldPath, rows: Callable[[], list[Row]]) -> list[Text]:
    return [Text(" ".join(map(as_text, values_at(row, path)))) for row in rows()]


def _result(old: Row, new: Row) -> str | None:
    """A row's answer, if it is a number, or ends in one as in `#### 42`, and the edit leaves it."""
    answers = (as_text(old[name]) for name in _result_fields(tuple(old)) if old[name] == new.get(name))
    return next(filter(_NUMBER.fullmatch, (text.rpartition("####")[2].strip() for text in answers)), None)


@lru_cache(maxsize=64)
def _result_fields(fields: tuple[str, ...]) -> list[str]:
    return [name for name in answer_fields(fields) if "label" not in field_key(name)]  # whose number is a class


def _differences(old_row: Row, new_row: Row) -> Iterator[_Difference]:
    """The values that are changed or gone. A list is one value if its length or only its order changes."""
    pending = [_Difference((), old_row, new_row, old_row)]
    while pending:
        path, old, new, beside = found = pending.pop()
        if isinstance(old, dict) and isinstance(new, dict):
            pending += (
                _Difference((*path, key), was, new.get(key), old) for key, was in old.items() if was != new.get(key)
            )
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and not _same_items(old, new):
            pending += (_Difference((*path, EACH), a, b, beside) for a, b in zip(old, new, strict=True) if a != b)
        elif has_value(old) and old not in ([], {}):
            yield found


def _same_items(old: list[Any], new: list[Any]) -> bool:
    return sorted(map(canonical, old)) == sorted(map(canonical, new))


def _moved(edits: Sequence[tuple[int, _Difference]]) -> set[int]:
    """The rows that get another row's value, if the edits mostly deal a field's many values out again."""
    olds, news = ([as_text(edit[side]) for _, edit in edits] for side in (1, 2))
    dealt = Counter(olds) & Counter(news)
    if len(dealt) <= FEW_ROWS or 2 * dealt.total() <= len(edits):
        return set()
    if all(value.isdecimal() and len(value) < SHORTEST_TEXT for value in dealt):
        numbers = list(map(int, dealt))
        if max(numbers) - min(numbers) < 2 * len(numbers):  # row numbers or counts, which a sort or an edit renews
            return set()
    holders = defaultdict[str, set[int]](set)
    for (index, _), old in zip(edits, olds, strict=True):
        holders[old].add(index)
    return {index for (index, _), new in zip(edits, news, strict=True) if new in dealt and index not in holders[new]}


def _reshaped(path: FieldPath, edits: Sequence[tuple[int, _Difference]], unedited: Callable[[], list[Row]]) -> set[int]:
    """The rows whose number, fraction, date or words become one of those that no other row has in the field."""
    texts = [(index, as_text(edit.old), as_text(edit.new)) for index, edit in edits]
    changed = [(index, old, new) for index, old, new in texts if new and _shape(old) != _shape(new)]
    others = [as_text(value) for row in unedited() for value in values_at(row, path)] if changed else []
    if sum(map(bool, others)) <= FEW_ROWS:
        return set()
    known = {_shape(text) for text in (*others, *(old for _, old, _ in texts)) if text}
    # A value that keeps its digits has only gained a unit, or is written in another way.
    return {index for index, old, new in changed if _shape(new) not in known and _digits(old) != _digits(new)}


def _shape(text: str) -> str | None:
    return found.lastgroup if (found := _SHAPE.fullmatch(text)) else "words"


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _flattened(edits: Sequence[tuple[int, _Difference]]) -> set[int]:
    """The rows whose many different values all become one, as a default or a missing value's filler."""
    news = [as_text(edit.new) for _, edit in edits]
    ((filler, _),) = Counter(news).most_common(1)
    filled = list(compress(edits, map(filler.__eq__, news)))
    is_flat = filler not in ("", "[]", "{}") and len({as_text(edit.old) for _, edit in filled}) > FEW_ROWS
    return {index for index, _ in filled} if is_flat else set()


def _wiped(edits: Sequence[tuple[int, _Difference]], replaced: Collection[int]) -> set[int]:
    """A few rows whose long lists are emptied, or whose different long values become one text, such as an error."""
    fillers = defaultdict[str, dict[int, str]](dict)
    for index, edit in edits:
        if (edit.new == [] or index in replaced) and len(was := as_text(edit.old)) >= SHORTEST_TEXT:
            fillers[as_text(edit.new)][index] = was
    return {
        index
        for filler, rows in fillers.items()
        if len(rows) <= FEW_ROWS and len(rows if filler == "[]" else set(rows.values())) >= SEVERAL
        for index in rows
    }


def _harm(edit: _Difference, only_numbers: bool) -> Harm | None:
    """What one of a row's edits does, if it does not look like a correction.

    `only_numbers` says that the row's edits are all of numbers. Otherwise a new number may just follow from another
    edit, as an answer's offset follows from its passage.
    """
    path, old, new, _ = edit
    if isinstance(old, list) and isinstance(new, list):
        return _harm_to_list(old, new)
    if not has_value(new):
        return "emptied" if len(path) > 1 else None  # at the top, `content-removed` and `row-schema` tell
    was, now = as_text(old), as_text(new)
    if _is_garbled(was, now) or _is_unindented_body(old, new, edit.beside):
        return "garbled"
    if _NUMBER.fullmatch(was) and _NUMBER.fullmatch(now):
        is_rounded = isclose(float(was), float(now), rel_tol=_ROUNDING, abs_tol=_ROUNDING)
        return "replaced" if only_numbers and not is_rounded else None
    if _NUMBER.fullmatch(was) and _NUMBER.fullmatch(now.replace(",", ".")):  # a decimal comma
        return "replaced" if "." in was else None
    return _harm_to_text(old, new, edit.beside) if isinstance(old, str) and isinstance(new, str) else None


def _harm_to_list(old: list[Any], new: list[Any]) -> Harm | None:
    was, now = list(map(canonical, old)), list(map(canonical, new))
    is_chat = all(isinstance(item, dict) and "role" in item for item in old)
    if (len(was) > 1 and now == 2 * was) or (is_chat and now == was + was[-1:]):
        return "doubled"
    if is_chat and len(was) == len(now):
        return "reordered"
    was, now = ([canonical(item) for item in items if has_value(item)] for items in (old, new))
    return "thinned" if len(new) < len(old) and len(now) < len(was) and sorted(set(was)) != sorted(now) else None


def _harm_to_text(old: str, new: str, beside: Row) -> Harm | None:
    if (kept := _without_ellipsis(new)) and kept in old:
        start, _, rest = old.partition(kept)
        ends_within_word = not start and rest[:1].islower() and kept[-1].isalpha() and " " in rest.strip()
        return "cut" if ends_within_word and len(kept) >= SHORTEST_TEXT else None
    others = [text for text in beside.values() if isinstance(text, str) and len(text) >= SHORTEST_TEXT and text != old]
    if any(text in new and text not in old and len(new) - len(old) >= len(text) for text in others if text != new):
        return "pasted"
    if old in new and " " in new:
        return None
    if " " not in old and " " not in new:  # a keyword, or else a date, a hash or a text without spaces
        is_keyword = old.isascii() and not any(map(str.isdigit, old)) and len(old) < SHORTEST_TEXT
        return (
            "replaced"
            if is_keyword and old.lower().rstrip(".") != new.lower().rstrip(".") and not is_typo(old, new)
            else None
        )
    was, now = set(words(old)), set(words(new))
    if len(was & now) >= KEPT_WORDS * len(was | now) or old in new or ungarbled(old) != old:
        return None
    return "swapped" if new in others else "replaced"


def _without_ellipsis(text: str) -> str:
    return text.removesuffix("...").removesuffix("…")


def _is_garbled(old: str, new: str) -> bool:
    """Whether `new` is what a wrong encoding, a spreadsheet or a careless script makes of `old`."""
    if old == new:  # only its type changed
        return False
    if old[:1].isdigit() and _RETYPED.fullmatch(f"{old}\t{new}"):
        return True
    if _FORMULA_ERROR.fullmatch(new) and not old.startswith("#"):
        return True
    if any(mark in new and new.count(mark) > old.count(mark) for mark in _DEBRIS):
        return True
    if _CONTROL.search(new) and not _CONTROL.search(old):
        return True
    if len(new) > len(old) and (new in _misprints(old) or _is_percent_encoded(old, new)):
        return True
    if _BLOCK.search(old) and not _BLOCK.search(new) and old.split() == new.split():
        return True
    if old.isascii() or ungarbled(old) != old:
        return False
    if new.count("?") > old.count("?") and len(old) == len(new):
        return all(a == b or (b == "?" and a.isalpha() and not a.isascii()) for a, b in zip(old, new, strict=True))
    if new.isascii():
        has_letters = any(letter.isalpha() and not letter.isascii() and not letter.isupper() for letter in old)
        return has_letters and new == old.encode("ascii", "ignore").decode()
    return len(new) > len(old) and any(
        new == old.encode(errors="replace").decode(page, "ignore") for page in _CODE_PAGES
    )


def _is_unindented_body(old: object, new: object, beside: Row) -> bool:
    """Whether a text loses the indentation with which it continues a Python function that another field opens."""
    if not (isinstance(old, str) and old.startswith(("  ", "\t")) and new in (old.strip(), old.lstrip())):
        return False
    texts = (text for text in beside.values() if isinstance(text, str) and text != old)
    return any("\ndef " in f"\n{text}" and text.rstrip().endswith((":", '"""', "'''")) for text in texts)


def _is_percent_encoded(old: str, new: str) -> bool:
    return " " in old and " " not in new and new in (quote(old), quote_plus(old))


def _misprints(text: str) -> Iterator[str]:
    """What a script writes that encodes a text once too often, or joins it to itself or to a missing value."""
    yield from (repr(text.encode(errors="replace")), repr([text]), f"{text} nan", f"nan {text}")
    if " " in text:
        yield from (2 * text, html.escape(text))
    if "\n" in text or not text.isascii():
        yield from (json.dumps(text)[1:-1], text.replace("\n", "\\n"))
