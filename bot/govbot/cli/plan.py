from pathlib import Path

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.plan import plan
from govbot.render.commands import plan_lines
from govbot.render.json import to_json
from govbot.repo.repository import Repository


@click.command("plan")
@click.argument("dataset", required=False)
@_options.head
@_options.policy
@click.option(
    "--time-limit",
    type=click.FloatRange(min=0.1, max=86_400),
    default=10,
    show_default=True,
    metavar="SECONDS",
    help="How long to look for a smaller plan.",
)
@_options.text_or_json
def command(
    dataset: str | None, head: str | None, policy_file: Path | None, time_limit: float, output_format: str
) -> None:
    """Find the fewest rows to add to meet every minimum and target.

    Exit status: 0 a plan was found, 2 no plan was found or it could not run.
    """
    with progress.shown():
        result = plan(Repository(), dataset, head=head, policy_file=policy_file, seconds=time_limit)
    click.echo(to_json(result.plan) if output_format == "json" else "\n".join(plan_lines(result)))
