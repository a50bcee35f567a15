"""Reads data files that are named on the command line."""

from collections.abc import Iterator
from pathlib import Path

import click

from govbot.formats import Input, read_batches
from govbot.formats.batches import Batch

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def batches_in(path: Path) -> Iterator[Batch]:
    return read_batches(Input(str(path), lambda: path.open("rb"), lambda: path.stat().st_size))
