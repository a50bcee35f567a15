"""A Markdown file as a flat list of blocks, each with the text that a reader sees and its lines."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, chain, groupby
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from pyromark import Options, events_with_range

# Patterns for HTML. Most cards have none, so these are compiled on use.
_COMMENT = r"(?s)<!--.*?(-->|\Z)"
_PRE = r"(?is)<pre\b.*?(</pre>|\Z)"
_PASSAGE_TAG = r"(?i)</?(?:li|p|tr)>"
_TAG = (
    r"(?i)</?(a|b|i|u|s|p|em|br|hr|h[1-6]|li|ol|ul|td|th|tr|div|img|kbd|pre|sub|sup|code|span|small|table|tbody|thead"
    r"|center|strong|details|summary|picture|blockquote)(\s+[\w-]+(=[^<>]*)?)?\s*/?>"
)
# A table header with no leading pipe. GitHub lets it follow a line of text, but the parser does not.
_BARE_HEADER = re.compile(r"^ *+(?=(?:[^\W\d]|\*\*).*+\n *+\|?[ :]*+-[- :]*+\|[-| :]*+$)(?=.*\|)", re.MULTILINE)
_DEEPEST_LIST = 20  # a list inside more lists than this counts as part of its item
_BLOCKS = {"Paragraph", "Heading", "BlockQuote", "List", "Item", "Table", "HtmlBlock", "CodeBlock", "Rule"}


class Block(NamedTuple):
    """A heading, a paragraph, a table row or a code block, from its first `line` to its `end` line."""

    kind: Literal["heading", "text", "row", "code"]
    text: str
    line: int
    end: int
    level: int = 0  # a heading's level; 0 for any other block
    items: tuple[int, ...] = ()  # a unique number for each list item that holds it, outermost first
    cells: tuple[str, ...] = ()  # of a table's row
    links: tuple[str, ...] = ()
    prose: str = ""  # the text outside code spans
    header: tuple[str, ...] = ()  # the cells at the top of a row's table


class _Node(Struct):
    kind: str
    value: Any  # a leaf's text, or a container's attributes
    line: int
    end: int
    children: list["_Node"] = []


def _parse(text: str) -> list[_Node]:
    text = _BARE_HEADER.sub(r"\g<0>|", text)
    starts = list(accumulate((len(line) + 1 for line in text.encode().split(b"\n")), initial=0))
    path = [_Node("", None, 0, 0)]
    for event, span in events_with_range(text, options=Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH):
        kind, value = _kind_and_value(event)
        if kind == "End":
            path.pop()
            continue
        lines = bisect(starts, span["start"]), bisect(starts, max(span["start"], span["end"] - 1))
        node = _Node(*(_kind_and_value(value) if kind == "Start" else (kind, value)), *lines)
        path[-1].children.append(node)
        if kind == "Start":
            path.append(node)
    return path[0].children


def _kind_and_value(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def blocks_of(text: str) -> Iterator[Block]:
    """The Markdown's blocks, in order. Lists and quotes are flattened, and tables lose their header row."""
    pending: list[tuple[_Node, tuple[int, ...]]] = [(node, ()) for node in reversed(_parse(text))]
    while pending:
        node, items = pending.pop()
        if node.kind in ("BlockQuote", "List", "Item"):
            if node.kind == "Item" and len(items) < _DEEPEST_LIST:
                items += (id(node),)
            pending += [(child, items) for child in reversed(list(_with_paragraphs(node.children)))]
        else:
            yield from _leaves(node, items)


def _with_paragraphs(nodes: list[_Node]) -> Iterator[_Node]:
    """The nodes, with each run of inline ones wrapped in a paragraph. A tight list's items come without one."""
    for are_blocks, run in groupby(nodes, key=lambda node: node.kind in _BLOCKS):
        siblings = list(run)
        yield from siblings if are_blocks else [_Node("Paragraph", None, siblings[0].line, siblings[-1].end, siblings)]


def _leaves(node: _Node, items: tuple[int, ...]) -> Iterator[Block]:
    if node.kind in ("Paragraph", "Heading"):
        level = int(node.value["level"][1]) if node.kind == "Heading" else 0
        visible, prose, links = _visible_text(node)
        yield Block("heading" if level else "text", visible, node.line, node.end, level, items, (), links, prose)
    elif node.kind == "Table":
        header = tuple(_visible_text(cell)[0] for cell in node.children[0].children)
        for row in node.children[1:]:
            cells, outside_code, targets = zip(*map(_visible_text, row.children), strict=True)
            links, prose = tuple(chain(*targets)), " ".join(outside_code)
            yield Block("row", " ".join(cells), row.line, row.line, 0, items, cells, links, prose, header)
    elif node.kind == "HtmlBlock":
        shown = re.sub(_COMMENT, "", "".join(child.value for child in node.children))
        if re.search(_PRE, shown):
            yield Block("code", "", node.line, node.end, items=items)
        for passage in re.split(_PASSAGE_TAG, re.sub(_PRE, "", shown)):
            if visible := _without_markup(passage).strip():
                yield Block("text", visible, node.line, node.end, items=items, prose=visible)
    elif node.kind == "CodeBlock" and any(child.value.strip() for child in node.children):
        yield Block("code", "", node.line, node.end, items=items)


def _without_markup(html: str) -> str:
    """The HTML without comments and known tags. Unknown tags stay, since `<name>` is a template's placeholder."""
    return re.sub(_TAG, " ", re.sub(_COMMENT, "", html))


def _visible_text(block: _Node) -> tuple[str, str, tuple[str, ...]]:
    """A block's text without struck-out words, that text without code spans, and the block's links."""
    visible, prose, links, pending = [], [], [], block.children[::-1]
    while pending:
        node = pending.pop()
        if node.kind == "Link":
            links.append(node.value["dest_url"])
        if node.kind in ("SoftBreak", "HardBreak"):
            text = "\n"
        elif node.kind == "InlineHtml":
            text = _without_markup(node.value)
        else:
            text = node.value if node.kind in ("Text", "Code") else ""
        visible.append(text)
        prose.append("" if node.kind == "Code" else text)
        if node.kind != "Strikethrough":
            pending += node.children[::-1]
    return "".join(visible).strip(), "".join(prose).strip(), tuple(links)
