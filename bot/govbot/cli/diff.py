import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.diff import diff
from govbot.render import to_json
from govbot.render.commands import diff_lines
from govbot.render.terminal import page
from govbot.repo.repository import Repository

_TEXT_LIMIT = 25


@click.command("diff")
@click.argument("dataset", required=False)
@_options.base
@_options.head
@click.option("--id", "row_id", metavar="ID", help="Show only the row with this id.")
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"Show N edited, N removed and N added rows; 0 shows all. Default: {_TEXT_LIMIT}, and all in JSON.",
)
@click.option("--full", is_flag=True, help="Do not shorten long values.")
@_options.text_or_json
def command(
    dataset: str | None,
    base: str | None,
    head: str | None,
    row_id: str | None,
    limit: int | None,
    full: bool,
    output_format: str,
) -> None:
    """Show the changed rows, cell by cell.

    DATASET is a name or a folder; default: all that changed. No other command prints row content.
    """
    if limit is None and output_format == "text":
        limit = _TEXT_LIMIT
    with progress.shown():
        datasets = diff(Repository(), dataset, base=base, head=head, row_id=row_id, limit=limit or None)
    if output_format == "json":
        click.echo(to_json({"datasets": datasets}))
    else:
        page(diff_lines(datasets, row_id, full=full))
