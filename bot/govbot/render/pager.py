"""Output that may be longer than the terminal."""

import shutil
import sys
from collections.abc import Iterable
from itertools import chain, islice

import click


def page(lines: Iterable[str]) -> None:
    rest, height = iter(lines), shutil.get_terminal_size().lines
    first = list(islice(rest, height))
    if sys.stdout.isatty() and len(first) == height:
        click.echo_via_pager(f"{line}\n" for line in chain(first, rest))
        return
    while first:
        click.echo("\n".join(first))
        first = list(islice(rest, 1000))
