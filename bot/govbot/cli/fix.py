import sys

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.dataset_choice import readable
from govbot.commands.editing.draft import Draft
from govbot.commands.fix.repair import FixOptions, repair
from govbot.pipeline.check import Request, examine
from govbot.render.terminal import paint, plain, wrapped
from govbot.repo.repository import Repository
from govbot_rules.checks import card_complete, deletion_reason
from govbot_rules.facts.cards import is_reason


@click.command("fix")
@_options.base
@click.option("--reason", metavar="TEXT", help="Why rows were removed. govbot never makes a reason up.")
@click.option("--pr", type=_options.pull_request, metavar="N", help="The pull request that the entry links.")
def command(base: str | None, reason: str | None, pr: int | None) -> None:
    """Set the version, date, figures and changelog entry that a change needs.

    Every other byte of the card stays. Exit status: 0 done, 1 a dataset has no card, 2 could not run.
    """
    if reason is not None and not is_reason(reason):
        raise click.BadParameter(
            "say in your own words why the rows were removed; a placeholder is no reason.", param_hint="--reason"
        )
    draft = Draft(Repository())
    with progress.shown():
        examination = examine(draft.repository, Request(base=base, head=draft, rows_only=True))
    datasets = [own for own in examination.datasets if own.head and own.changed]
    deleting = [own.path for own in datasets if deletion_reason.losses(own.case.facts)]
    lines = [] if datasets else ["Nothing to fix: no dataset differs from the base."]
    for dataset in datasets:
        case, name = dataset.case, paint(plain(dataset.names[0]), bold=True)
        assert case.facts.head
        readable(case.facts.head)
        if case.card:
            own_reason = reason if dataset.path in deleting or not deleting else None
            repaired = repair(draft, dataset, FixOptions(day=examination.today, reason=own_reason, pull_request=pr))
            lines += wrapped(f"set {', '.join(repaired.done)}." if repaired.done else "up to date.", f"{name}: ", "  ")
            left = deletion_reason.check(repaired.case)
        else:
            lines.append(f"{name}: not fixed.")
            left = card_complete.check(case)
        for finding in left:
            lines += wrapped(f"{finding.message} {finding.fix}", f"  {paint('left:', 'yellow')} ")
    draft.save()
    click.echo("\n".join([*lines, *(f"Wrote {plain(path)}" for path in draft.written)]))
    sys.exit(0 if all(own.case.card for own in datasets) else 1)
