"""A text file that is edited line by line, and keeps every byte that is not edited."""

import codecs
import re
from collections.abc import Iterable, Sequence

from govbot.base import limits
from govbot.formats.streams import text_of
from govbot.repo.trees import Tree

_ENCODING_BY_BOM = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_LINE_BREAK = re.compile(r"(\r\n|\r|\n)")


def bom_and_encoding(content: bytes, default: str = "utf-8") -> tuple[bytes, str]:
    """A file's byte order mark, if it has one, and the encoding which that gives."""
    return next((pair for pair in _ENCODING_BY_BOM.items() if content.startswith(pair[0])), (b"", default))


class Document:
    """A file's lines, numbered from 1. It keeps the encoding, the byte order mark and each line's ending."""

    def __init__(self, content: bytes, path: str) -> None:
        text_of(content, path)  # raises, with the line, if the bytes cannot be decoded
        self.path = path
        self._bom, self._encoding = bom_and_encoding(content)
        pieces = _LINE_BREAK.split(content.removeprefix(self._bom).decode(self._encoding))
        self.lines, self._endings = pieces[::2], [*pieces[1::2], ""]
        self._newline = max(("\n", "\r\n", "\r"), key=self._endings.count)
        if not self.lines[-1]:
            del self.lines[-1], self._endings[-1]

    @classmethod
    def in_tree(cls, tree: Tree, path: str) -> "Document":
        """The file, or an empty one if the tree lacks it."""
        return cls(tree.read(path, limits.CARD) if path in tree else b"", path)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, line: int) -> str:
        """The line's text, or an empty string outside the file."""
        return self.lines[line - 1] if 0 < line <= len(self) else ""

    def __setitem__(self, line: int, text: str) -> None:
        self.lines[line - 1] = text

    def __delitem__(self, line: int) -> None:
        del self.lines[line - 1], self._endings[line - 1]

    def remove(self, lines: Iterable[int]) -> None:
        for line in sorted(lines, reverse=True):
            del self[line]

    def splice(self, line: int, span: tuple[int, int], text: str) -> None:
        """Replaces the columns `span` of one line with `text`."""
        self[line] = self[line][: span[0]] + text + self[line][span[1] :]

    def insert(self, after: int, lines: Sequence[str]) -> None:
        """Inserts lines below line `after`; 0 is the top of the file."""
        if after and lines:
            self._endings[after - 1] = self._endings[after - 1] or self._newline
        self.lines[after:after] = lines
        self._endings[after:after] = [self._newline] * len(lines)

    def insert_block(self, after: int, lines: Sequence[str]) -> None:
        """Inserts lines below line `after`, with a blank line on either side."""
        above, below = ([""] if self[neighbour].strip() else [] for neighbour in (after, after + 1))
        self.insert(after, [*above, *lines, *below])

    @property
    def text(self) -> str:
        """The text as govbot's parsers see it, with a line feed after each line."""
        return "".join(f"{line}\n" for line in self.lines)

    @property
    def content(self) -> bytes:
        """The bytes to write."""
        return self._bom + "".join(map(str.__add__, self.lines, self._endings)).encode(self._encoding)


class TableLine:
    """A document's line that is a row of a Markdown table. Its cells can be read and set by index."""

    def __init__(self, document: Document, line: int) -> None:
        self._document, self._line = document, line
        self._pieces = re.split(r"(?<!\\)\|", document[line])
        self._first = 0 if self._pieces[0].strip(" \t>") else 1

    def __len__(self) -> int:
        return len(self._pieces) - self._first

    def __getitem__(self, index: int) -> str:
        return "".join(self._pieces[self._first + index : self._first + index + 1]).strip()

    def __setitem__(self, index: int, text: str) -> None:
        position = self._first + index
        while position >= len(self._pieces):  # a row may have fewer cells than the header
            self._pieces.append("")
        old = self._pieces[position]
        left, right = len(old) - len(old.lstrip()), len(old) - len(old.rstrip())
        if not old.strip():
            left, right = 1, max(1, len(old) - 1)
        # Padding takes up the change in length, so that aligned columns stay aligned.
        grown = left + len(text) + right - len(old)
        if left > 1 and left >= right:
            left = max(1, left - grown)
        elif right > 1:
            right = max(1, right - grown)
        self._pieces[position] = " " * left + text + " " * right
        self._document[self._line] = "|".join(self._pieces)
