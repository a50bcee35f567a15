import sys
from pathlib import Path

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.dataset_choice import refuse_dataset_file
from govbot.pipeline.check import Request, conclude, examine
from govbot.render import render
from govbot.repo.repository import Repository
from govbot.results.supplied import Supplied


@click.command("audit")
@_options.head
@_options.results
@_options.policy
@click.option(
    "--html",
    "page",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the evidence as one self-contained page.",
)
@_options.report_format
def command(
    head: str | None, results: tuple[Supplied, ...], policy_file: Path | None, page: Path | None, output_format: str
) -> None:
    """Check every dataset as it stands, as for a minor change, and the age of its card.

    Exit status: 0 pass, 1 fail, 3 pending, 2 could not run.
    """
    with progress.shown():
        examination = examine(Repository(), Request(head=head, results=results, policy_file=policy_file), audit=True)
    report = conclude(examination)
    if page:
        from govbot.commands.editing.atomic_write import write_output
        from govbot.render import html

        refuse_dataset_file(page, examination.scope, lambda _, name: name.endswith(".html"))
        write_output(page, html.render(examination, report).encode(errors="backslashreplace"))
    click.echo(render(report, output_format))
    sys.exit(_options.EXIT_STATUS[report.verdict])
