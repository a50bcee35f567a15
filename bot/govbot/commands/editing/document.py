"""A text file that is edited line by line, and keeps every byte that is not edited."""

import codecs
import re
from collections.abc import Sequence

from govbot.formats.streams import text_of

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_BREAK = re.compile(r"(\r\n|\r|\n)")


class Document:
    """Lines count from 1, as a card's do."""

    def __init__(self, content: bytes, path: str) -> None:
        text_of(content, path)  # names the line, where the bytes are no text
        self.path = path
        self._mark = next((mark for mark in _MARKS if content.startswith(mark)), b"")
        self._encoding = _MARKS.get(self._mark, "utf-8")
        pieces = _BREAK.split(content.removeprefix(self._mark).decode(self._encoding))
        self.lines, self._endings = pieces[::2], [*pieces[1::2], ""]
        self._usual = max(("\n", "\r\n", "\r"), key=self._endings.count)
        if not self.lines[-1]:
            del self.lines[-1], self._endings[-1]

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, line: int) -> str:
        """Empty outside the file."""
        return self.lines[line - 1] if 0 < line <= len(self) else ""

    def __setitem__(self, line: int, text: str) -> None:
        self.lines[line - 1] = text

    def __delitem__(self, line: int) -> None:
        del self.lines[line - 1], self._endings[line - 1]

    def splice(self, line: int, span: tuple[int, int], text: str) -> None:
        self[line] = self[line][: span[0]] + text + self[line][span[1] :]

    def insert(self, after: int, lines: Sequence[str]) -> None:
        if after and lines:
            self._endings[after - 1] = self._endings[after - 1] or self._usual
        self.lines[after:after] = lines
        self._endings[after:after] = [self._usual] * len(lines)

    def insert_block(self, after: int, lines: Sequence[str]) -> None:
        """With a blank line on either side."""
        above, below = ([""] if self[own].strip() else [] for own in (after, after + 1))
        self.insert(after, [*above, *lines, *below])

    @property
    def text(self) -> str:
        """As govbot's parsers see it."""
        return "".join(f"{line}\n" for line in self.lines)

    @property
    def content(self) -> bytes:
        return self._mark + "".join(map(str.__add__, self.lines, self._endings)).encode(self._encoding)
