"""Edits keys and list items of a YAML file. Loading and dumping it would reformat what its author wrote."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from govbot.commands.editing.document import Document
from govbot.formats.yaml_scanner import yaml_1_2
from govbot.formats.yaml_values import with_old_breaks, without_old_breaks

_NEEDS_NO_QUOTES = re.compile(r"(?!(?:true|false|null|yes|no|on|off|y|n)$)[^\W\d][\w.-]*", re.IGNORECASE)


def inline_yaml(value: object, *, as_json: bool = False) -> str:
    """The value as YAML on one line, such as `{en: 60, tr: 40}`. `as_json` quotes every string."""
    if isinstance(value, dict):
        pairs = (f"{inline_yaml(key, as_json=as_json)}: {inline_yaml(value[key], as_json=as_json)}" for key in value)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(inline_yaml(item, as_json=as_json) for item in value) + "]"
    if isinstance(value, str) and not as_json and _NEEDS_NO_QUOTES.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def _block_lines(value: Any, indent: int) -> Iterator[str]:
    """A mapping or a list as indented YAML. Lists of scalars inside a mapping stay on one line."""
    for key, child in value.items() if isinstance(value, dict) else ():
        nested = child and (isinstance(child, dict) or (isinstance(child, list) and isinstance(child[0], dict)))
        yield f"{' ' * indent}{inline_yaml(key)}:{'' if nested else f' {inline_yaml(child)}'}"
        yield from _block_lines(child, indent + 2) if nested else ()
    for item in value if isinstance(value, list) else ():
        first, *rest = _block_lines(item, indent + 2) if isinstance(item, dict) else [inline_yaml(item)]
        yield from (f"{' ' * indent}- {first.lstrip()}", *rest)


def _follow(document: Document, path: Sequence[str]) -> tuple[Any, Any, Any, Sequence[str]]:
    """Follows a path of keys as far as it goes: the last mapping, its key and its value there, and the keys left."""
    parent, key, node = None, None, yaml_1_2().compose(without_old_breaks(document.text))
    while path and isinstance(node, MappingNode):
        found = next((pair for pair in node.value if pair[0].value == path[0]), None)
        if not found:
            break
        parent, (key, node), path = node, found, path[1:]
    return parent, key, node, path


def add_to_yaml(document: Document, path: Sequence[str], value: Any, comment: str = "") -> bool:
    """Sets the key at `path` if it is unset, or extends its list. Returns False if it has some other value."""
    parent, key, node, path = _follow(document, path)
    for name in reversed(path):
        value = {name: value}
    notes = [f"# {comment}"] if comment else []
    if node is None or (key is None and _is_null(node)):
        document.insert_block(len(document), [*notes, *_block_lines(value, 0)])
    elif _is_null(node) and not node.value and not parent.flow_style:
        document.insert(key.start_mark.line + 1, list(_block_lines(value, key.start_mark.column + 2)))
    elif _is_null(node):
        _splice(document, node.start_mark, node.end_mark, inline_yaml(value))
    elif isinstance(node, ScalarNode) and isinstance(value, list):  # `key: a` is short for `key: [a]`
        _splice(document, node.start_mark, node.end_mark, inline_yaml([with_old_breaks(node.value), *value]))
    elif not isinstance(node, MappingNode if path else SequenceNode) or not isinstance(value, dict | list):
        return False
    elif node.flow_style:
        _add_to_flow(document, node, value)
    elif key is None:
        document.insert_block(_last_line(document, node), [*notes, *_block_lines(value, node.start_mark.column)])
    else:
        first = node.value[0][0] if path else node.value[0]
        indent = first.start_mark.column if path else document[first.start_mark.line + 1].find("-")
        lines = _block_lines(value, indent if indent >= 0 else node.start_mark.column)
        document.insert(_last_line(document, node), list(lines))
    return True


def replace_in_yaml(document: Document, path: Sequence[str], old: str, new: str, *, in_keys: bool = False) -> None:
    """Replaces the text `old` at `path`: the value or items of the list there or, with `in_keys`, a key inside it."""
    *_, node, missing = _follow(document, path)
    if isinstance(node, MappingNode):
        found = [key for key, _ in node.value if in_keys]
    else:
        found = node.value if isinstance(node, SequenceNode) else [node]
    for item in () if missing else reversed(found):
        if item.value == old and item.start_mark.line == item.end_mark.line:
            anchor = f"&{item.anchor} " if item.anchor else ""
            _splice(document, item.start_mark, item.end_mark, anchor + inline_yaml(new, as_json=item.style == '"'))


def remove_from_yaml(document: Document, path: Sequence[str], item: str = "") -> None:
    """Removes the key at `path` with its value, or only an `item` of its list if that has others."""
    root, key, value, _ = _follow(document, path)
    members, member = root.value, (key, value)
    if item and isinstance(value, SequenceNode) and len(value.value) > 1:
        root, members = value, [(node, node) for node in value.value]
        key, value = member = next(member for member in members if member[0].value == item)
    index, start = members.index(member), key.start_mark
    while isinstance(value, MappingNode | SequenceNode) and not value.flow_style:
        value = value.value[-1][1] if isinstance(value, MappingNode) else value.value[-1]
    end = value.end_mark
    if (root.flow_style or key is value) and members[index + 1 :]:
        end = members[index + 1][0].start_mark
    elif (root.flow_style or key is value) and index:
        start = members[index - 1][1].end_mark
    comments = [line for line in document.lines[start.line + 1 : end.line] if line.lstrip().startswith("#")]
    before, after = document[start.line + 1][: start.column], document[end.line + 1][end.column :]
    rest = before + (after if root.flow_style else after.lstrip())
    # Comments that are indented under the key, such as an axis's suggested targets, go with it.
    inner = takewhile(re.compile(rf" {{{start.column + 1},}}#").match, document.lines[end.line + 1 :])
    document.remove(range(start.line + 1, end.line + 2 + (len(list(inner)) if path[1:] and not rest.strip() else 0)))
    document.insert(start.line, [*comments, rest] if rest.strip() else comments)


def _is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and str(node.tag).endswith(":null")


def _splice(document: Document, start: Any, end: Any, text: str) -> None:
    document.splice(start.line + 1, (start.column, end.column), text)


def _last_line(document: Document, node: Any) -> int:
    """A block's last line with content. The parser also counts the comments above the next block as part of it."""
    line: int = node.end_mark.line
    while line > node.start_mark.line + 1 and (not document[line].strip() or document[line].startswith("#")):
        line -= 1
    return line


def _add_to_flow(document: Document, node: Any, value: Any) -> None:
    """Adds to a `{...}` or `[...]`. It goes before an existing item, so that no other line needs a new comma."""
    as_json = document.text.lstrip().startswith("{")
    text = inline_yaml(value, as_json=as_json)[1:-1]
    starts = [(item[0] if isinstance(item, tuple) else item).start_mark for item in node.value]
    if not starts:
        document.splice(node.end_mark.line + 1, (node.end_mark.column - 1,) * 2, text)
        return
    before = document[starts[0].line + 1][: starts[0].column]
    if before.strip():
        _splice(document, starts[-1], starts[-1], f"{text}, ")
    else:
        document.insert(starts[0].line, [f"{before}{text},"])
