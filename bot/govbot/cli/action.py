import signal
import sys

import click


@click.command("action")
# The shared option would exit on a missing file, before the commit status could report it.
@click.option("--results", metavar="[DATASET=]PATH", multiple=True, help="Evaluation results, as for `check`.")
@click.option("--base-results", metavar="[DATASET=]PATH", multiple=True, help="The base's results, as for `check`.")
@click.option(
    "--recheck",
    is_flag=True,
    help="On a push, check the branch's open pull requests again, and tag nothing. "
    "On a schedule, check those whose waiver has expired.",
)
def command(results: tuple[str, ...], base_results: tuple[str, ...], recheck: bool) -> None:
    """Run as the GitHub Action.

    It checks the pull request that started the workflow, and publishes the comment and the commit status.

    Exit status: 0 pass or pending, 1 fail, 2 could not run. If the status cannot be written, pending is 3.
    """
    from govbot.github.action import run

    # A runner ends a cancelled job with SIGINT and then SIGTERM. Either leaves time to set the status.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(run(results, base_results, recheck=recheck))
    finally:
        signal.signal(signal.SIGTERM, before)
