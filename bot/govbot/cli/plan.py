from collections.abc import Iterator
from pathlib import Path

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.dataset_choice import choose, policy_for, readable
from govbot.commands.plan.plan import Plan, plan_for
from govbot.dataset.versions import read_rows, version_of
from govbot.render import to_json
from govbot.render.terminal import columns, paint, plain, wrapped
from govbot.repo.repository import Repository
from govbot.scope.change import scope_of_audit
from govbot_rules.core.text import code, count
from govbot_rules.facts.dataset import Profile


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

    Exit status: 0 there is a plan, 2 there is none, or it could not run.
    """
    scope = scope_of_audit(Repository(), head, policy_file, None)
    folder = choose(dataset, scope)
    with progress.shown():
        reading = read_rows(None, folder)
    version = version_of(folder, reading.head, reading.counted.profile if reading.counted else None, reading.problems)
    profile = readable(version)
    plan = plan_for(version, policy_for(folder, scope), time_limit)
    click.echo(
        to_json(plan) if output_format == "json" else "\n".join(_lines(scope.name_of(folder.path), plan, profile))
    )


def _lines(name: str, plan: Plan, profile: Profile) -> Iterator[str]:
    if not plan.total:
        yield f"Nothing to add: {code(name)} meets every minimum and target."
        return
    proof = (
        "That is proven to be the fewest."
        if plan.optimal
        else f"That is not proven to be the fewest; no plan has under {plan.at_least:,}."
    )
    yield from wrapped(
        f"Add {count(plan.total, 'row')} to {code(name)}, for {profile.rows + plan.total:,} in all. {proof}"
    )
    if axes := [axis for axis in profile.axes if any(row.on(axis) for row in plan.rows)]:
        header = [paint(plain(own), bold=True) for own in ("rows", *axes)]
        rows = [
            [f"{row.count:>4,}", *(plain(" + ".join(row.on(axis))) or "(blank)" for axis in axes)] for row in plan.rows
        ]
        yield from ("", *columns([header, *rows]))
