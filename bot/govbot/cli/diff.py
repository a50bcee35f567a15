import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.diff import Selection, diff
from govbot.render.diff import markdown, text
from govbot.render.json import to_json
from govbot.render.terminal import page
from govbot.repo.repository import Repository
from govbot_rules.core.text import code

_TEXT_LIMIT = 25


@click.command("diff")
@click.argument("dataset", required=False)
@_options.base
@_options.head
@click.option("--id", "row_id", metavar="ID", help="Show only the row with this id.")
@click.option("--field", metavar="NAME", help="Show only this field, and only the rows in which it changed.")
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"Show N edited, N removed and N added rows; 0 shows all. Default: {_TEXT_LIMIT}, and all in HTML and JSON.",
)
@click.option("--full", is_flag=True, help="Do not shorten long values.")
@_options.output_format(type=click.Choice(["text", "markdown", "html", "json"]))
def command(
    dataset: str | None,
    base: str | None,
    head: str | None,
    row_id: str | None,
    field: str | None,
    limit: int | None,
    full: bool,
    output_format: str,
) -> None:
    """Show the changed rows, cell by cell.

    DATASET is a name or a folder; default: all that changed. Label changes come first, and identical edits
    are shown once.
    """
    limit = _TEXT_LIMIT if limit is None and output_format in ("text", "markdown") else limit or None
    selection = Selection(
        row_id=row_id,
        field=field,
        limit=limit,
        every_edit=output_format != "json",
        with_context=output_format == "html",
    )
    with progress.shown():
        datasets = diff(Repository(), dataset, selection, base=base, head=head)
    sought = [f"the {what} {code(value)}" for what, value in (("id", row_id), ("field", field)) if value is not None]
    if output_format == "json":
        click.echo(to_json({"datasets": datasets}))
    elif output_format == "html":
        from govbot.render.diff import html

        click.echo(html.render(datasets, limit))
    elif sought and not any(any(changes.matching.values()) for changes in datasets):
        click.echo(f"No changed row has {' and a change in '.join(sought)}.")
    elif not datasets:
        click.echo("No dataset differs from the base.")
    elif output_format == "markdown":
        click.echo(markdown.render(datasets, limit, full=full))
    else:
        page(text.lines(datasets, limit, full=full))
