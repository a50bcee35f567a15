from pathlib import Path

import click

from govbot.commands.demo import demo
from govbot.commands.demo.repository import BRANCH
from govbot.render import render
from govbot.render.commands import demo_next_steps


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path | None) -> None:
    """Build a sample repository with a faulty change, and check it.

    DIR must be new or empty. Default: a temporary folder.
    """
    folder, report = demo(folder)
    click.echo(render(report, "text"))
    click.echo(demo_next_steps(folder, BRANCH))
