from pathlib import Path

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.init import init
from govbot.render.commands import init_lines
from govbot.repo.repository import Repository


@click.command("init")
@click.argument("folders", metavar="[DIR]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--owner", "owners", metavar="HANDLE", multiple=True, help="A code owner, as @ada or @acme/ml. May be repeated."
)
@click.option("--solo", is_flag=True, help="For one maintainer: require no approvals.")
@click.option("--forks", is_flag=True, help="Write the workflows that also serve pull requests from forks.")
@click.option("--tags", is_flag=True, help="Also write the workflow that tags each version when it is merged.")
@click.option(
    "--action",
    metavar="OWNER/NAME[@REF]",
    help="govbot's repository, for the workflows. Default: the one that govbot was installed from.",
)
@click.option("--language", type=click.Choice(["en", "tr"]), help="The card's language. Default: the policy's.")
@_options.base
def command(
    folders: tuple[Path, ...],
    owners: tuple[str, ...],
    solo: bool,
    forks: bool,
    tags: bool,
    action: str | None,
    language: str | None,
    base: str | None,
) -> None:
    """Put folders under govbot, or start a new dataset.

    It writes dataset.yml, the card, .govbot.yml, CODEOWNERS and the workflows, so that `govbot check` passes.
    """
    with progress.shown():
        result = init(
            Repository(),
            folders,
            owners=owners,
            solo=solo,
            forks=forks,
            tags=tags,
            action=action,
            language=language,
            base=base,
        )
    click.echo("\n".join(init_lines(result)))
