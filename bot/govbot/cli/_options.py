"""Options that several commands share."""

from pathlib import Path

import click

from govbot.results.supplied import Supplied

EXIT_STATUS = {"pass": 0, "fail": 1, "pending": 3}

base = click.option(
    "--base",
    metavar="REF",
    help="The branch to merge into. Default: the remote's default branch, else main, else master.",
)
head = click.option(
    "--head", metavar="REF", help="The commit to look at. Default: the working tree, untracked files included."
)
results = click.option(
    "--results",
    metavar="[DATASET=]PATH",
    multiple=True,
    callback=lambda _context, _option, arguments: tuple(map(Supplied.parse, arguments)),
    help="Evaluation results. Repeat it for more files or datasets.",
)
policy = click.option(
    "--policy",
    "policy_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use this policy in place of the repository's.",
)
pull_request = click.IntRange(min=1)
report_format = click.option(
    "--format", "output_format", type=click.Choice(["text", "markdown", "json"]), default="text", show_default=True
)
text_or_json = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
