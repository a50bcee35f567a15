"""Options that several commands share."""

from functools import partial
from pathlib import Path

import click

from govbot.render import FORMATS
from govbot.results.supplied import Supplied

EXIT_STATUS = {"pass": 0, "fail": 1, "pending": 3}

base = click.option(
    "--base",
    metavar="REF",
    help="The branch that the change will merge into. Default: the remote's default branch, else main, else master.",
)
head = click.option(
    "--head", metavar="REF", help="The commit to read. Default: the working tree, with its untracked files."
)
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
_format = partial(click.option, "--format", "output_format", default="text", show_default=True, help="Output format.")
report_format = _format(type=click.Choice(FORMATS))
text_or_json = _format(type=click.Choice(["text", "json"]))
