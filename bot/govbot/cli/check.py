import sys
from pathlib import Path

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.repo.repository import Repository
from govbot.results.supplied import Supplied


@click.command("check")
@_options.base
@_options.head
@_options.results
@click.option(
    "--base-results",
    metavar="[DATASET=]PATH",
    multiple=True,
    callback=lambda _context, _option, arguments: tuple(map(Supplied.split, arguments)),
    help="The base's evaluation results, to compare scores with. Default: those committed at the merge base.",
)
@click.option(
    "--pr", type=_options.pull_request, metavar="N", help="Also check this pull request's reviews, on GitHub."
)
@_options.policy
@_options.report_format
def command(
    base: str | None,
    head: str | None,
    results: tuple[Supplied, ...],
    base_results: tuple[Supplied, ...],
    pr: int | None,
    policy_file: Path | None,
    output_format: str,
) -> None:
    """Check a change to the datasets.

    It compares the rows with the base, infers the version bump, and checks the card, changelog and slices.

    Exit status: 0 pass, 1 fail, 3 pending, 2 could not run.
    """
    with progress.shown():
        from govbot.pipeline.check import Request, check
        from govbot.render import render

        request = Request(
            base=base, head=head, results=results, base_results=base_results, pull_request=pr, policy_file=policy_file
        )
        if pr:
            from govbot.github.local import check_pull_request

            report = check_pull_request(pr, Repository(), request)
        else:
            report = check(Repository(), request)
    # JSON and Markdown have no colour codes, so `color=True` saves click from scanning them for some to strip.
    click.echo(render(report, output_format), color=None if output_format == "text" else True)
    sys.exit(_options.EXIT_STATUS[report.verdict])
