import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.log import log
from govbot.render.commands import log_lines
from govbot.render.json import to_json
from govbot.render.terminal import page
from govbot.repo.repository import Repository


@click.command("log")
@click.argument("dataset", required=False)
@_options.commit_option("head", default="HEAD", show_default=True, help="The newest commit to show.")
@click.option("--id", "row_id", metavar="ID", help="Show one row's history. Join an id's parts with `/`.")
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="Look at only the latest N commits.")
@_options.text_or_json
def command(dataset: str | None, head: str, row_id: str | None, limit: int | None, output_format: str) -> None:
    """Show a dataset's history.

    For each commit: the version, the bump that it declared, and the bump that its changes required.
    """
    with progress.shown():
        history = log(Repository(), dataset, head=head, row_id=row_id, limit=limit)
    if output_format == "json":
        click.echo(to_json(history))
    else:
        page(log_lines(history, one_row=row_id is not None))
