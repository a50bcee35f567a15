from collections.abc import Iterator, Sequence
from textwrap import shorten

import click

from govbot.base import progress
from govbot.base.errors import CannotRun
from govbot.cli import _options
from govbot.commands.dataset_choice import choose
from govbot.commands.log.commits import commits_of
from govbot.commands.log.replay import RowEvent, Step, replay
from govbot.render import to_json
from govbot.render.pager import page
from govbot.render.terminal import columns, paint, plain, wrapped
from govbot.repo.repository import Repository
from govbot.scope.change import scope_of_audit
from govbot_rules.core.text import code, count, some

_SHALLOW = "This clone is shallow, so earlier history is missing. Run `git fetch --unshallow origin`."


@click.command("log")
@click.argument("dataset", required=False)
@click.option("--head", metavar="REF", default="HEAD", show_default=True, help="The commit to go back from.")
@click.option("--id", "row_id", metavar="ID", help="Follow one row. Join the parts of a compound id with `/`.")
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="Replay only the latest N commits.")
@_options.text_or_json
def command(dataset: str | None, head: str, row_id: str | None, limit: int | None, output_format: str) -> None:
    """Replay a dataset's history: each commit's version, and its declared and required bump."""
    repository = Repository()
    scope = scope_of_audit(repository, None if head == "HEAD" and not repository.is_bare else head, None, None)
    folder = choose(dataset, scope).path
    commits = list(commits_of(repository, repository.commit(head), folder, scope.governing.globs))[:limit]
    with progress.shown():
        steps = list(replay(scope, commits[::-1], row_id))[::-1]
    if row_id is not None:
        steps = [step for step in steps if step.row]
        if not steps and not limit:
            raise CannotRun(f"No commit has a row with the id {code(row_id)}. `id` in `dataset.yml` names its fields.")
    notes = [_SHALLOW] if repository.is_shallow else []
    if output_format == "json":
        click.echo(to_json({"dataset": scope.name_of(folder), "path": folder or ".", "notes": notes, "commits": steps}))
    elif not steps:
        click.echo("No commit to show.")
    else:
        page([*_table(steps), *(_verdict(steps) if row_id is None else ()), *notes])


def _table(steps: Sequence[Step]) -> Iterator[str]:
    header = ["commit", "date", "version", "declared", "required", "", "rows", "row" if steps[0].row else "", "subject"]
    rows = [
        [
            step.commit[:8],
            step.date,
            step.version or "-",
            step.declared or "-",
            step.required or "unreadable",
            paint("too low", "red", bold=True) if step.too_low else "",
            "-" if step.rows is None else f"{step.rows:,}",
            "; ".join(map(_event, step.row or ())),
            shorten(plain(step.subject), 50, placeholder="…"),
        ]
        for step in steps
    ]
    return columns([[paint(own, bold=True) for own in header], *rows], "")


def _event(event: RowEvent) -> str:
    what = f"edited {some(map(code, event.fields))}" if event.change == "modified" else event.change
    return f"{what} in {code(event.part)}" if event.part else what


def _verdict(steps: Sequence[Step]) -> Iterator[str]:
    low = [step for step in steps if step.too_low]
    if low:
        yield from ("", f"{count(len(low), 'commit')} declared too low a bump:")
    for step in low:
        why = "; ".join(own.message for own in step.reasons if own.bump == step.required) or "the version went down"
        yield from wrapped(why, f"  {step.commit[:8]}  ")
