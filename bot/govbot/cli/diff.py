from itertools import chain

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.dataset_choice import readable
from govbot.commands.diff import changes_of
from govbot.pipeline.check import Request, examine
from govbot.pipeline.results_routing import named
from govbot.render import changes, to_json
from govbot.render.pager import page
from govbot.repo.repository import Repository
from govbot_rules.core.text import code

_LIMIT = 25


@click.command("diff")
@click.argument("dataset", required=False)
@_options.base
@_options.head
@click.option("--id", "row_id", metavar="ID", help="Only the row with this id.")
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"Show N edited, N removed and N added rows; 0 shows all. Default: {_LIMIT}, and all in JSON.",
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

    This is the only command that prints what rows hold.
    """
    with progress.shown():
        examination = examine(Repository(), Request(base=base, head=head, rows_only=True), keep_rows=True)
    datasets = [own for own in examination.datasets if own.changed]
    if dataset is not None:
        wanted = [own.path for own in datasets if dataset.strip("/") in own.names] or named(dataset, examination.scope)
        datasets = [own for own in datasets if own.path in wanted]
    for own in datasets:
        if own.case.facts.head and not own.case.profile:
            readable(own.case.facts.head)
    most = _LIMIT if limit is None and output_format == "text" else limit or None
    found = [changes_of(own, most, row_id) for own in datasets]
    if output_format == "json":
        click.echo(to_json({"datasets": found}))
    elif row_id is not None and not any(own.modified or own.removed or own.added for own in found):
        click.echo(f"No changed row has the id {code(row_id)}.")
    elif not found:
        click.echo("No dataset differs from the base.")
    else:
        blocks = (changes.lines(own, full=full, filtered=row_id is not None) for own in found)
        page(line for index, block in enumerate(blocks) for line in chain([""] * bool(index), block))
