import sys

import click

from govbot.commands.versions import rows_at
from govbot.render.json import json_line
from govbot.repo.repository import Repository


@click.command("export")
@click.argument("dataset", required=False)
@click.option("--version", metavar="V", help="A version, such as 1.2.0, or a commit. Default: the working tree.")
def command(dataset: str | None, version: str | None) -> None:
    """Print a version's rows as JSON Lines.

    It reads them from git's history, and needs no tag and no checkout of that version.
    """
    sys.stdout.buffer.writelines(map(json_line, rows_at(Repository(), dataset, version)))
    sys.stdout.buffer.flush()
