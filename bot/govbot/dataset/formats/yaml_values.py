"""YAML 1.2 as JSON values that know their lines. Dates and keys stay the text that was written."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from govbot import limits
from govbot.dataset.formats.causes import yaml_remedy
from govbot.dataset.formats.json_rows import TOO_DEEP
from govbot.errors import Unreadable


class Mapping(dict[str, Any]):
    lines: dict[str, int]


class Items(list[Any]):
    lines: list[int]


_WORDS: dict[str, object] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(
    r"(?P<int>[-+]?[0-9]{1,4000})|(?P<based>0o[0-7]{1,3000}|0x[0-9a-fA-F]{1,3000})"
    r"|(?P<float>[-+]?(?:\.[0-9]+|[0-9]+\.[0-9]*|[0-9]{1,4000})(?:[eE][-+]?[0-9]{1,9})?)"
    r"|(?P<special>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
)


def _scalar(event: Any) -> object:
    text: str = event.value
    if (event.style or event.tag) and not str(event.tag).endswith((":int", ":float", ":bool", ":null")):
        return text
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    if number.lastgroup == "special":
        return Decimal(text.replace(".", ""))
    return float(text) if number.lastgroup == "float" else int(text, 0 if number.lastgroup == "based" else 10)


class _Builder:
    def __init__(self, stream: Iterator[Any], path: str) -> None:
        self._events, self._path = stream, path
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = self._aliased = 0

    def _refuse(self, event: Any, message: str, fix: str) -> Unreadable:
        return Unreadable(message, fix, self._path, event.start_mark.line + 1)

    def value(self, event: Any, depth: int = 0) -> Any:
        if isinstance(event, events.AliasEvent):
            return self._alias(event)
        if depth > limits.NESTING:
            raise self._refuse(event, *TOO_DEEP)
        before, found = self._values, None
        self._values += 1
        if isinstance(event, events.ScalarEvent):
            found = _scalar(event)
            self._values += len(event.value) // 32
        elif isinstance(event, events.SequenceStartEvent):
            found = Items()
            found.lines = []
            while not isinstance(item := next(self._events), events.SequenceEndEvent):
                found.lines.append(item.start_mark.line + 1)
                found.append(self.value(item, depth + 1))
        else:
            found = Mapping()
            found.lines = {}
            while not isinstance(key := next(self._events), events.MappingEndEvent):
                self._put(found, key, self.value(key, depth + 1), self.value(next(self._events), depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = found, self._values - before
        return found

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            fix = "Put quotes around text that starts with `*`, such as a glob."
            raise self._refuse(event, "An alias has no anchor before it.", fix)
        found, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > limits.YAML_ALIAS_VALUES:
            message = f"Aliases expand to over the limit of {limits.YAML_ALIAS_VALUES:,} values."
            raise self._refuse(event, message, "Write the values out.")
        return found

    def _put(self, mapping: Mapping, event: Any, key: object, value: Any) -> None:
        name = event.value if isinstance(event, events.ScalarEvent) else key
        if not isinstance(name, str):
            raise self._refuse(event, "A key is a list or a mapping.", "Put quotes around text that starts with `{`.")
        merged = value if isinstance(value, list) else [value]
        if name == "<<" and all(isinstance(own, dict) for own in merged):
            for own in merged:
                mapping.update({inherited: own[inherited] for inherited in own if inherited not in mapping})
        elif name in mapping.lines:
            raise self._refuse(event, f"This key is also on line {mapping.lines[name]}.", "Keep one of the two.")
        else:
            mapping[name], mapping.lines[name] = value, event.start_mark.line + 1


def load_documents(text: str, path: str) -> Items:
    """Each document that is not empty."""
    documents = Items()
    documents.lines = []
    try:
        stream = YAML(typ="safe").parse(text)
        builder = _Builder(stream, path)
        for event in stream:
            if isinstance(event, events.NodeEvent) and (value := builder.value(event)) is not None:
                documents.append(value)
                documents.lines.append(event.start_mark.line + 1)
    except YAMLError as error:
        raise _invalid(error, text, path) from None
    return documents


def _invalid(error: YAMLError, text: str, path: str) -> Unreadable:
    """The parser's own words may quote the file, so only its position is used."""
    marks: Iterable[Any] = [getattr(error, "problem_mark", None)]
    if re.search("quoted scalar|simple key|flow", getattr(error, "context", None) or ""):
        marks = [getattr(error, "context_mark", None), *marks]
    mark = next(filter(None, marks), None)
    line = mark.line + 1 if mark else text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
    line = min(line, text.count("\n") or 1)
    return Unreadable("This is not valid YAML.", yaml_remedy(text.split("\n", line)[line - 1]), path, line)
