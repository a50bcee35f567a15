"""Lines for a terminal. click drops the colours where the output is not one."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import click

from govbot_rules.core.text import inert

_WORD = re.compile(r"(?:[^\s`]|`[^`]*`|`)+")


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def wrapped(text: str, first: str = "", rest: str | None = None) -> Iterator[str]:
    """A paragraph's lines, prefixed by `first` and then `rest`. Code spans stay whole, so commands can be copied."""
    width = min(shutil.get_terminal_size((120, 24)).columns, 120)
    rest = " " * len(click.unstyle(first)) if rest is None else rest
    line, filled = first, False
    for word in _WORD.findall(text):
        if filled and len(click.unstyle(line + word)) >= width:
            yield line
            # A workflow runner obeys a line that starts with two colons.
            line, filled = rest + ("\\" if word.startswith("::") else ""), False
        line, filled = line + " " * filled + word, True
    yield line


def plain(text: str) -> str:
    """Text from the repository, made safe to print outside a code span, even at the start of a line."""
    return re.sub(r"^\s*::", r"\\::", inert(text))


def columns(rows: Sequence[Sequence[str]], indent: str = "  ") -> Iterator[str]:
    """A table's lines, with its cells aligned and its empty columns dropped."""
    widths = [max(len(click.unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell + " " * (width - len(click.unstyle(cell))) for cell, width in zip(row, widths, strict=True) if width
        )
        yield (indent + "  ".join(cells)).rstrip()


def page(lines: Iterable[str]) -> None:
    """Prints the lines, through the user's pager if they are more than the terminal shows."""
    rest, height = iter(lines), shutil.get_terminal_size().lines
    first = list(islice(rest, height))
    if sys.stdout.isatty() and len(first) == height:
        click.echo_via_pager(f"{line}\n" for line in chain(first, rest))
        return
    while first:
        click.echo("\n".join(first))
        first = list(islice(rest, 1000))
