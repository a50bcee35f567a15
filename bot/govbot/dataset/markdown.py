"""A Markdown file as a flat list of blocks, each with the text that a reader sees and its lines."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_MARKUP = re.compile(r"[\n\\`*\[<&~]|\b_|_\b")
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)
_PRE = re.compile(r"<pre\b.*?(</pre>|\Z)", re.DOTALL | re.IGNORECASE)
_PASSAGE = re.compile(r"</?(?:li|p|tr)>", re.IGNORECASE)
_TAG = re.compile(
    r"</?(a|b|i|u|s|p|em|br|hr|h[1-6]|li|ol|ul|td|th|tr|div|img|kbd|pre|sub|sup|code|span|small|table|tbody|thead|center"
    r"|strong|details|summary|picture|blockquote)(\s+[\w-]+(=[^<>]*)?)?\s*/?>",
    re.IGNORECASE,
)


class Block(NamedTuple):
    kind: Literal["heading", "text", "row", "code"]
    text: str
    line: int
    end: int
    level: int = 0  # of a heading
    items: tuple[int, ...] = ()  # the list items that hold it, outermost first, each by a number of its own
    cells: tuple[str, ...] = ()  # of a table's row
    links: tuple[str, ...] = ()
    prose: str = ""  # the text outside code spans


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.core.ruler.at("inline", _parse_inline)
    return parser


def _parse_inline(state: StateCore) -> None:
    """Most of a card is table cells without markup, which need no parsing."""
    for token in state.tokens:
        if token.type == "inline" and _MARKUP.search(token.content):
            token.children = state.md.inline.parse(token.content, state.md, state.env, [])
        elif token.type == "inline":
            token.children = [Token("text", "", 0, content=token.content)]


def blocks_of(text: str) -> Iterator[Block]:
    tokens = _parser().parse(text)
    items: list[int] = []
    cells: list[Token] | None = None
    for index, token in enumerate(tokens):
        line, end = (token.map[0] + 1, token.map[1]) if token.map else (0, 0)
        if token.type == "list_item_open":
            items.append(index)
        elif token.type == "list_item_close":
            items.pop()
        elif token.type in ("tbody_open", "tbody_close"):
            cells = [] if token.nesting > 0 else None
        elif token.type == "tr_close" and cells:
            line, texts = (cells[0].map or [0])[0] + 1, tuple(_seen(own.children or ()) for own in cells)
            prose = " ".join(_seen(own.children or (), code=False) for own in cells)
            yield Block("row", " ".join(texts), line, line, items=tuple(items), cells=texts, prose=prose)
            cells = []
        elif token.type == "inline" and cells is not None:
            cells.append(token)
        elif token.type == "inline" and (opening := tokens[index - 1]).type != "th_open":
            inline = token.children or ()
            links = tuple(str(own.attrs["href"]) for own in inline if own.type == "link_open")
            level = int(opening.tag[1]) if opening.type == "heading_open" else 0
            end = opening.map[1] if opening.map else end
            seen, prose = _seen(inline), _seen(inline, code=False)
            yield Block("heading" if level else "text", seen, line, end, level, tuple(items), (), links, prose)
        elif token.type == "html_block":
            shown = _COMMENT.sub("", token.content)
            if _PRE.search(shown):
                yield Block("code", "", line, end, items=tuple(items))
            for passage in _PASSAGE.split(_PRE.sub("", shown)):
                if seen := _without_markup(passage).strip():
                    yield Block("text", seen, line, end, items=tuple(items), prose=seen)
        elif token.type in ("fence", "code_block") and token.content.strip():
            yield Block("code", "", line, end, items=tuple(items))


def _without_markup(html: str) -> str:
    """What is left of an unknown tag is a placeholder."""
    return _TAG.sub(" ", _COMMENT.sub("", html))


def _seen(inline: Sequence[Token], *, code: bool = True) -> str:
    pieces, struck = [], 0
    for token in inline:
        if struck or token.type == "s_open":
            struck += {"s_open": 1, "s_close": -1}.get(token.type, 0)
        elif token.type in ("softbreak", "hardbreak"):
            pieces.append("\n")
        elif token.type == "html_inline":
            pieces.append(_without_markup(token.content))
        elif code or token.type != "code_inline":
            pieces.append(token.content)
    return "".join(pieces).strip()
