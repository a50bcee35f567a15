"""Options that several commands share."""

import re
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from govbot.render import FORMATS
from govbot.results.supplied import Supplied

EXIT_STATUS = {"pass": 0, "fail": 1, "pending": 3}

Command = Callable[..., None]


def commit_option(name: str, **settings: Any) -> Callable[[Command], Command]:
    """An option that takes a commit or a version. The command receives a version's commit in its place."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_commit(**given: Any) -> None:
            if re.search(r"\d\.\d", given[name] or ""):  # other names need not load the code that reads history
                from govbot.commands.versions import commit_for
                from govbot.repo.repository import Repository

                given[name] = commit_for(Repository(), given[name], given.get("dataset"))
            command(**given)

        return click.option(f"--{name}", metavar="REF", **settings)(with_commit)

    return decorate


base = commit_option(
    "base",
    help="The branch that the change will merge into. Default: the remote's default branch, else main, else master.",
)
head = commit_option("head", help="The commit or version to read. Default: the working tree, with its untracked files.")
results = click.option(
    "--results",
    metavar="[DATASET=]PATH",
    multiple=True,
    callback=lambda _context, _option, arguments: tuple(map(Supplied.parse, arguments)),
    help="A file of evaluation results. Repeat the option for more files or datasets.",
)
policy = click.option(
    "--policy",
    "policy_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use this policy file instead of the repository's .govbot.yml.",
)
pull_request = click.IntRange(min=1)
output_format = partial(
    click.option, "--format", "output_format", default="text", show_default=True, help="Output format."
)
report_format = output_format(type=click.Choice(FORMATS))
text_or_json = output_format(type=click.Choice(["text", "json"]))
