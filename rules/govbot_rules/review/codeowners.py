"""CODEOWNERS, read as GitHub reads it: the last matching line wins, and a line with bad syntax is skipped."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cached_property
from typing import Self

LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
LARGEST = 3_000_000 - 1  # bytes; GitHub does not load a file of 3 MB

_LINE = re.compile(r"((?:\\.|[^\\ \t])++)((?:[ \t].*)?)")
_OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[^@\s]+@[\w-]+(\.[\w-]+)+")
_ESCAPE = re.compile(r"\\(.)")
_UNSUPPORTED = re.compile(r"^!|[][]|\*\*\*|//")


def pattern_for(path: str) -> str:
    """A CODEOWNERS pattern for this path from the root, with `?` for each character that a pattern cannot hold."""
    return "/" + re.sub(r"[^\w ./+=@,~%-]", "?", path).replace(" ", "\\ ")


def folder_pattern(folder: str) -> str:
    """A CODEOWNERS pattern for everything in a folder."""
    return f"{pattern_for(folder)}/" if folder else "*"


class _Node:
    """A node in the trie of the patterns' path segments."""

    def __init__(self, spans: bool = False) -> None:
        self.spans = spans  # reached by `**`, so any folder leads back here
        self.named: dict[str, _Node] = {}
        self.globbed: dict[str, _Node] = {}
        self.deep: _Node | None = None  # the child for `**`
        # The last line that ends here and owns a file, or all of a folder, of this name; 0 if there is none.
        self.file_line = self.folder_line = 0

    def child(self, segment: str) -> "_Node":
        if segment == "**":
            self.deep = self if self.spans else self.deep or _Node(spans=True)
            return self.deep
        if not re.search(r"[*?]", _ESCAPE.sub("", segment)):
            return self.named.setdefault(_ESCAPE.sub(r"\1", segment), _Node())
        glob = _ESCAPE.sub(lambda found: f"[{found[1]}]" if found[1] in "*?[" else found[1], segment)
        return self.globbed.setdefault(glob, _Node())

    @cached_property
    def _globs(self) -> list[tuple[re.Pattern[str], "_Node"]]:
        # `translate` writes atomic groups, so no pattern backtracks far.
        return [(re.compile(translate(glob)), node) for glob, node in self.globbed.items()]

    def after(self, name: str) -> list["_Node"]:
        """The children that a file or folder of this name matches."""
        nodes = [node for pattern, node in self._globs if pattern.match(name)]
        return [*nodes, self.named[name]] if name in self.named else nodes


def _with_deep(nodes: Iterable[_Node]) -> set[_Node]:
    """The nodes and their `**` children, since `**` also matches no folder at all."""
    return {place for node in nodes for place in (node, node.deep) if place}


class CodeOwners:
    """A parsed CODEOWNERS file. `skipped_lines` are those with bad syntax."""

    def __init__(self) -> None:
        self.skipped_lines: tuple[int, ...] = ()
        self._root = _Node()
        self._owners: dict[int, tuple[str, ...]] = {}
        self._folders: dict[str, tuple[set[_Node], int]] = {}

    @classmethod
    def parse(cls, text: str) -> Self:
        self, skipped = cls(), []
        for number, written in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
            line = written.strip(" \t\r")
            if line and not line.startswith("#") and not self._add(number, line):
                skipped.append(number)
        self.skipped_lines = tuple(skipped)
        return self

    def _add(self, number: int, line: str) -> bool:
        """Adds a line to the trie. False if its syntax is bad."""
        found = _LINE.fullmatch(line)
        if not found or line.startswith("\\#") or _UNSUPPORTED.search(_ESCAPE.sub("x", found[1])):
            return False
        pattern, owners = found[1], found[2].partition("#")[0].split()
        if not all(map(_OWNER.fullmatch, owners)):
            return False
        segments = pattern.strip("/").split("/")
        if "/" not in pattern.removesuffix("/"):
            segments.insert(0, "**")
        if segments[-1] == "**":
            segments.append("*")
        node = self._root
        for segment in segments:
            node = node.child(segment)
        if not pattern.endswith("/"):
            node.file_line = number
        # Unlike in .gitignore, `dir/*` owns only the files directly inside.
        if pattern.endswith("/") or segments[-1] != "*":
            node.folder_line = number
        self._owners[number] = tuple(owners)
        return True

    def _inside(self, folder: str) -> tuple[set[_Node], int]:
        """The nodes that this folder leads to, and the last line that owns all of it."""
        if folder not in self._folders:
            nodes, line = _with_deep([self._root]), 0
            for name in folder.split("/") if folder else ():
                reached = [child for node in nodes for child in node.after(name)]
                line = max([line, *(node.folder_line for node in reached)])
                nodes = _with_deep([*reached, *(node for node in nodes if node.spans)])
            self._folders[folder] = nodes, line
        return self._folders[folder]

    def line_of(self, path: str) -> int | None:
        """The line that decides this file's owners, even if it names none."""
        folder, _, name = path.rpartition("/")
        nodes, line = self._inside(folder)
        return max([line, *(child.file_line for node in nodes for child in node.after(name))]) or None

    def owners(self, path: str) -> tuple[str, ...]:
        """The file's owners as they are written. GitHub compares them without regard to case."""
        return self._owners.get(self.line_of(path) or 0, ())
