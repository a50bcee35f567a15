import sys
from pathlib import Path

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.audit import audit, save_html
from govbot.pipeline.check import Request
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
    help="Also write the report as a self-contained HTML page.",
)
@_options.report_format
def command(
    head: str | None, results: tuple[Supplied, ...], policy_file: Path | None, page: Path | None, output_format: str
) -> None:
    """Check every dataset as it stands.

    Each must meet what a minor change would have to, and its card must not be overdue for review.

    Exit status: 0 pass, 1 fail, 3 pending, 2 could not run.
    """
    with progress.shown():
        examination, report = audit(Repository(), Request(head=head, results=results, policy_file=policy_file))
    if page:
        save_html(page, render(report, "html", examination=examination), examination)
    click.echo(render(report, output_format))
    sys.exit(_options.EXIT_STATUS[report.verdict])
