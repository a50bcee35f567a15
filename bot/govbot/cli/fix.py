import sys

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.fix import fix
from govbot.render.commands import fix_lines
from govbot.repo.repository import Repository


@click.command("fix")
@_options.base
@click.option("--reason", metavar="TEXT", help="Why rows were removed, for the changelog entry.")
@click.option("--pr", type=_options.pull_request, metavar="N", help="The pull request to link in the changelog entry.")
def command(base: str | None, reason: str | None, pr: int | None) -> None:
    """Update the card and changelog for a change.

    It sets the version, date, figures and changelog entry, and leaves the rest of the card as it is. In a merge,
    rebase or cherry-pick it first resolves the datasets' conflicts, row by row.

    Exit status: 0 done, 1 a clash is left or a dataset has no card, 2 could not run.
    """
    with progress.shown():
        result = fix(Repository(), base=base, reason=reason, pull_request=pr)
    click.echo("\n".join(fix_lines(result)))
    sys.exit(0 if not result.conflicts.clashes and all(dataset.has_card for dataset in result.datasets) else 1)
