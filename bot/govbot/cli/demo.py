import shlex
import tempfile
from pathlib import Path

import click

from govbot.base.errors import CannotRun
from govbot.commands.demo.repository import BRANCH, build_demo
from govbot.pipeline.check import Request, check, today
from govbot.render import render
from govbot_rules.core.text import code

_NEXT = """
That was `govbot check` on the branch {branch} of a sample repository. Try there:

  cd {folder}
  govbot diff                       the rows that the branch deletes
  govbot plan                       the fewest rows that would close the gaps
  govbot fix --reason "noisy rows"  set the version, the figures and the changelog
  govbot check --format markdown    the pull request's comment"""


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path | None) -> None:
    """Build a sample repository with a faulty change, and check it.

    DIR must be new or empty. Default: a temporary folder.
    """
    if folder and folder.exists() and any(folder.iterdir()):
        raise CannotRun(f"{code(folder)} is not empty. Name a new folder, or none for a temporary one.")
    folder = folder or Path(tempfile.mkdtemp(prefix="govbot-demo-"))
    click.echo(render(check(build_demo(folder, today()), Request(base="main")), "text"))
    click.echo(_NEXT.format(branch=BRANCH, folder=shlex.quote(str(folder))))
