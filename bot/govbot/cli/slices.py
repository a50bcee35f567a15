import sys
from pathlib import Path

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.slices import score_slices
from govbot.render.commands import slices_lines
from govbot.render.json import to_json
from govbot.repo.repository import Repository
from govbot.results.supplied import Supplied
from govbot.row_engine.layout import SLICE_REPORT


@click.command("slices")
@click.argument("dataset", required=False)
@click.option(
    "--results",
    "arguments",
    metavar="PATH",
    multiple=True,
    required=True,
    help="A file of per-example results. May be repeated.",
)
@click.option(
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help=f"The file to write, or - for standard output. Default: {SLICE_REPORT} in the dataset's folder.",
)
@_options.policy
def command(dataset: str | None, arguments: tuple[str, ...], output: Path | None, policy_file: Path | None) -> None:
    """Score results by slice, and write slice-report.json.

    Exit status: 0 written, 1 written with a failing flag, 2 could not run.
    """
    supplied = [Supplied.parse(argument) for argument in arguments]
    with progress.shown():
        scores = score_slices(Repository(), supplied, dataset=dataset, output=output, policy_file=policy_file)
    content = to_json(scores.report) + b"\n"
    if str(output) == "-":
        click.echo(content, nl=False)
        click.echo("\n".join(slices_lines(scores, written=None)), err=True)
    else:
        written = scores.save(content)
        click.echo("\n".join(slices_lines(scores, written)))
    sys.exit(1 if scores.has_failing_flag else 0)
