import sys

import click

from govbot.base import progress
from govbot.commands.tag import Origin, tag
from govbot.render.commands import tag_lines
from govbot.repo.repository import Repository


@click.command("tag")
@click.argument("dataset", required=False)
@click.option("--push", is_flag=True, help="Also push the tags that origin lacks.")
def command(dataset: str | None, push: bool) -> None:
    """Tag each version on the default branch, as NAME-vX.Y.Z.

    DATASET is a name or a folder; default: all. A tag is never moved.

    Exit status: 0 done, 1 a tag is at other rows or was refused, 2 could not run.
    """
    with progress.shown():
        repository = Repository()
        done = tag(repository, dataset, remote=Origin(repository) if push else None)
    notes = [*(f"Notice: {notice}" for notice in done.notices), *(f"Error: {error}" for error in done.errors)]
    click.echo("\n".join([*tag_lines(done), *notes]))
    sys.exit(1 if done.errors else 0)
