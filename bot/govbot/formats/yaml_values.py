"""Parses YAML 1.2 into JSON values, with the line of each key and item. Dates and keys stay text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

import yaml

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.causes import yaml_remedy
from govbot.formats.json_rows import TOO_DEEP, TOO_MANY_DIGITS


class MappingWithLines(dict[str, Any]):
    """A YAML mapping, with the line of each key."""

    lines: dict[str, int]


class ListWithLines(list[Any]):
    """A YAML list, with the line of each item."""

    lines: list[int]


_WORDS: dict[str, object] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(
    r"(?P<int>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<float>[-+]?(?:\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+)(?:[eE][-+]?[0-9]{1,9})?)"
    r"|(?P<special>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
)
_QUOTES = '"', "'"
_ENTRY = re.compile(r"""(?P<indent> *)(?:(?P<item>-)|[\w"'][^:]*:)(?:\s|$)""")  # a list's item, or a key
# Both parsers end a line at these characters, as YAML 1.1 did. During parsing, Unicode noncharacters replace them.
_OLD_BREAKS, _STAND_INS = "\x85\u2028\u2029", "\ufdd0\ufdd1\ufdd2"
_RESTORED = str.maketrans(_STAND_INS, _OLD_BREAKS)
# What libyaml misreads without an error: `[?text]`, and an anchor with `:` or `?` in its name.
_MISREAD_BY_LIBYAML = re.compile(r"[\[{,]\s*\?[^\s]"), re.compile(r"&(?<![^\s\[{,]&)[\w-]+[:?]")
# A line that needs no parser: a word as its key, then text without YAML's marks, in quotes or not, or a list of words.
_UNUSUAL = r"\x00-\x1f\x7f-\xa0\u2028\u2029\ud800-\udfff\ufdd0-\ufdd2\ufeff\ufffe\uffff"
_FLAT_LINE = re.compile(
    rf"""(?m)^(\w[\w-]{{0,99}}): ++(?:(\w[^{_UNUSUAL}:#]*+)|"([^{_UNUSUAL}"\\]*+)"|'([^{_UNUSUAL}']*+)'"""
    r"|\[(\w[\w-]*+(?:, \w[\w-]*+)*+)\])\n"
)


def without_old_breaks(text: str) -> str:
    """The text with stand-ins for the characters that only YAML 1.1 takes for line breaks. Positions stay."""
    for old_break, stand_in in zip(_OLD_BREAKS, _STAND_INS, strict=True):
        text = text.replace(old_break, stand_in)
    return text


def with_old_breaks(text: str) -> str:
    """Undoes `without_old_breaks`."""
    return text.translate(_RESTORED)


def _scalar(event: Any) -> object:
    """A scalar's value under YAML 1.2's core schema. Raises `ValueError` for an integer of too many digits."""
    text: str = event.value
    if (event.style or event.tag) and not str(event.tag).endswith((":int", ":float", ":bool", ":null")):
        return text
    return _plain(text)


def _plain(text: str) -> object:
    """The value of a scalar that has no quotes."""
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    if number.lastgroup == "special":
        return Decimal(text.replace(".", ""))
    if number.lastgroup == "based":
        text = str(int(text, 0))
    return float(text) if number.lastgroup == "float" else int(text)


class _Builder:
    """Builds values from either parser's events, whose classes have the same names."""

    def __init__(self, stream: Iterator[Any], text: str, path: str) -> None:
        self._events, self._text, self._path = stream, text, path
        self._open: list[Any] = []  # the events that started the lists and mappings being built
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # by name: the value, its size and its depth
        self._size = 0  # the values built so far, with aliases expanded; long text counts as several
        self._aliased_size = 0  # how much of that size aliases gave
        self._deepest = 0  # the deepest nesting within the value being built

    def _error(self, event: Any, message: str, fix: str) -> Unreadable:
        return Unreadable(message, fix, self._path, event.start_mark.line + 1)

    def documents(self) -> ListWithLines:
        documents = ListWithLines()
        documents.lines = []
        for event in self._events:
            if type(event).__name__ == "DocumentStartEvent":
                root = next(self._events)
                if (value := self._value(root, 0)) is not None:
                    documents.append(value)
                    documents.lines.append(root.start_mark.line + 1)
        return documents

    def _value(self, event: Any, depth: int) -> Any:
        """The value that starts at this event, inside `depth` lists and mappings."""
        kind = type(event).__name__
        if kind == "AliasEvent":
            return self._alias(event, depth)
        before, deepest_before, found = self._size, self._deepest, None
        self._size += 1
        self._deepest = depth
        if kind == "ScalarEvent":
            try:
                found = _scalar(event)
            except ValueError:
                raise self._error(event, *TOO_MANY_DIGITS) from None
            self._size += len(event.value) // 32
            if event.style in _QUOTES and event.end_mark.line > event.start_mark.line:
                self._refuse_swallowed_lines(event)
        elif kind == "SequenceStartEvent":
            self._note_depth(event, depth + 1)
            found = ListWithLines()
            found.lines = []
            self._open.append(event)
            while type(item := next(self._events)).__name__ != "SequenceEndEvent":
                found.lines.append(item.start_mark.line + 1)
                found.append(self._value(item, depth + 1))
            self._open.pop()
        else:
            self._note_depth(event, depth + 1)
            found = MappingWithLines()
            found.lines = {}
            self._open.append(event)
            while type(key := next(self._events)).__name__ != "MappingEndEvent":
                self._put(found, key, self._value(key, depth + 1), self._value(next(self._events), depth + 1))
            self._open.pop()
        if event.anchor:
            self._anchors[event.anchor] = found, self._size - before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return found

    @cached_property
    def _lines(self) -> list[str]:
        return re.split(r"\r\n?|\n", self._text)

    def _refuse_swallowed_lines(self, quoted: Any) -> None:
        """Raises if quoted text runs over a line that is a key or an item of the blocks around it.

        YAML forbids a line that is not indented there, but both parsers take it, and with it the rows between two
        stray quotes.
        """
        blocks = {
            (start.start_mark.column, type(start).__name__ == "SequenceStartEvent")
            for start in self._open
            if not start.flow_style
        }
        for index in range(quoted.start_mark.line + 1, quoted.end_mark.line + 1):
            entry = _ENTRY.match(self._lines[index])
            if entry and (len(entry["indent"]), bool(entry["item"])) in blocks:
                message = f"A quote that opens on this line is still open on line {index + 1}, and would swallow it."
                raise self._error(quoted, message, "Close the quote. If it is all one text, indent its later lines.")

    def _note_depth(self, event: Any, depth: int) -> None:
        if depth > limits.NESTING:
            raise self._error(event, *TOO_DEEP)
        self._deepest = max(self._deepest, depth)

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            fix = "Put quotes around text that starts with `*`, such as a glob."
            raise self._error(event, "An alias has no anchor before it.", fix)
        found, size, levels = self._anchors[event.anchor]
        self._note_depth(event, depth + levels)
        self._size += size
        self._aliased_size += size
        if self._aliased_size > limits.YAML_ALIAS_VALUES:
            message = f"Aliases expand to over the limit of {limits.YAML_ALIAS_VALUES:,} values."
            raise self._error(event, message, "Write the values out.")
        return found

    def _put(self, mapping: MappingWithLines, event: Any, key: object, value: Any) -> None:
        """Adds a key to the mapping or, for the merge key `<<`, the keys that it lacks so far."""
        name = event.value if type(event).__name__ == "ScalarEvent" else key
        if not isinstance(name, str):
            raise self._error(event, "A key is a list or a mapping.", "Put quotes around text that starts with `{`.")
        merged = value if isinstance(value, list) else [value]
        if name == "<<" and all(isinstance(source, dict) for source in merged):
            for source in merged:
                mapping.update({inherited: source[inherited] for inherited in source if inherited not in mapping})
        elif name in mapping.lines:
            raise self._error(event, f"This key is also on line {mapping.lines[name]}.", "Keep one of the two.")
        else:
            mapping[name], mapping.lines[name] = value, event.start_mark.line + 1


def flat_mapping(text: str) -> dict[str, Any] | None:
    """What `load_documents` makes of simple `key: value` lines, without their numbers. None for any other YAML."""
    mapping: dict[str, Any] = {}
    try:
        for key, plain, double, single, words in _FLAT_LINE.findall(text):
            if plain:
                mapping[key] = _plain(plain.rstrip(" "))
            else:
                mapping[key] = list(map(_plain, words.split(", "))) if words else double or single
    except ValueError:
        return None
    return mapping if len(mapping) == text.count("\n") and text.endswith("\n") else None


def load_documents(text: str, path: str) -> ListWithLines:
    """Each document that is not empty. libyaml reads nearly all of YAML 1.2, and a far slower parser the rest."""
    parsed = without_old_breaks(text)

    def build(events: Iterator[Any]) -> ListWithLines:
        return _Builder(events if parsed == text else map(_restored, events), text, path).documents()

    if not any(pattern.search(text) for pattern in _MISREAD_BY_LIBYAML):
        with suppress(yaml.YAMLError):
            return build(iter(yaml.CBaseLoader(parsed).get_event, None))
    from ruamel.yaml.error import YAMLError

    from govbot.formats.yaml_scanner import yaml_1_2

    try:
        return build(yaml_1_2().parse(parsed))
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:  # also an unknown version or escape
        raise _invalid(error, text, path) from None


def _restored(event: Any) -> Any:
    if hasattr(event, "value"):
        event.value = with_old_breaks(event.value)
    return event


def _invalid(error: Exception, text: str, path: str) -> Unreadable:
    """The error for invalid YAML. The parser's message may quote the file, so only its position is used."""
    # Something that is left open is noticed only later, so the line that opens it is the one to name.
    is_unclosed = re.search("quoted scalar|simple key|flow", getattr(error, "context", None) or "")
    mark = (is_unclosed and getattr(error, "context_mark", None)) or getattr(error, "problem_mark", None)
    line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
    line = min(line, text.count("\n") or 1)
    return Unreadable("This is not valid YAML.", yaml_remedy(text.split("\n", line)[line - 1]), path, line)
