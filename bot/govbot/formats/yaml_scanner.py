"""ruamel.yaml's Python parser, extended with the YAML 1.2 rules that it lacks: tabs, and keys and tags in braces."""

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scanner import Scanner, ScannerError
from ruamel.yaml.tokens import TagToken

_BLANKS = re.compile(r"[ \t]*")
_SPACES = re.compile(r" *")
_DOCUMENT_MARKER = re.compile(r"(---|\.\.\.)[ \t\n\0]")
_SHORTHAND_TAG = re.compile(r"(![\w-]*!|!)([^\s\0<!,\[\]{}]+)(?=([\s,\]}]))")
_SEPARATORS = " \t\r\n\0"


class _Scanner(Scanner):
    def _ahead(self, pattern: re.Pattern[str]) -> Any:
        return pattern.match(self.reader.buffer, self.reader.pointer)

    def _take(self, pattern: re.Pattern[str]) -> str:
        text: str = self._ahead(pattern)[0]
        self.reader.forward(len(text))
        return text

    def scan_to_next_token(self) -> None:
        """Also skips tabs. A tab may separate tokens but not indent, so no block starts after one."""
        super().scan_to_next_token()
        while self.reader.peek() == "\t":
            mark = self.reader.get_mark()
            self._take(_BLANKS)
            if self.reader.peek() not in "#\r\n\0":
                if mark.column <= self.indent:
                    raise ScannerError(problem="a tab indents this line", problem_mark=mark)
                self.allow_simple_key = False
            super().scan_to_next_token()

    def scan_plain_spaces(self, indent: int, start_mark: Any) -> list[str]:
        """What the next blanks and line breaks in unquoted text fold to. An empty list ends the text."""
        blanks, breaks = self._take(_BLANKS), 0
        while self.scan_line_break():
            breaks += 1
            self.allow_simple_key = True
            if self._ahead(_DOCUMENT_MARKER):
                return []
            self._take(_SPACES)
            if self.flow_level or self.reader.column >= indent:
                self._take(_BLANKS)
        folded = ("\n" * (breaks - 1) or " ") if breaks else blanks
        return [folded] if folded else []

    def scan_block_scalar(self, style: Any, rt: bool | None = False) -> Any:
        token = super().scan_block_scalar(style, rt)
        if self.reader.peek() == "\t":
            raise ScannerError(problem="a tab indents this line", problem_mark=self.reader.get_mark())
        return token

    def stale_possible_simple_keys(self) -> None:
        """Drops the possible keys of earlier lines, except between braces, where a key may span lines."""
        for level, key in self.possible_simple_keys.items():
            if level and self.flow_context[level - 1] == "{" and self.reader.column > self.indent:
                key.line = self.reader.line
        super().stale_possible_simple_keys()

    def check_key(self) -> bool:
        return self.reader.peek(1) in _SEPARATORS

    def check_plain(self) -> bool:
        return (self.reader.peek() == "?" and not self.check_key()) or super().check_plain()

    def scan_tag(self) -> Any:
        """Reads a tag, which a tab, a comma or a closing bracket may also end."""
        tag = self._ahead(_SHORTHAND_TAG)
        if not tag or not (self.flow_level or tag[3].isspace()):
            return super().scan_tag()
        start = self.reader.get_mark()
        self._take(_SHORTHAND_TAG)
        return TagToken((tag[1], tag[2]), start, self.reader.get_mark())


def yaml_1_2() -> YAML:
    """A new safe parser that uses the extended scanner."""
    parser = YAML(typ="safe", pure=True)
    parser.Scanner = _Scanner
    return parser
