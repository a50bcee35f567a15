import sys
from pathlib import Path

import click
from msgspec.structs import replace

from govbot.base import progress
from govbot.base.errors import CannotRun, Unreadable
from govbot.cli import _options
from govbot.commands.dataset_choice import choose, policy_for, readable, refuse_dataset_file
from govbot.commands.editing.atomic_write import write_all, write_output
from govbot.pipeline.facts import Subject, gather
from govbot.pipeline.results_routing import files_of
from govbot.render import phrases, to_json
from govbot.render.terminal import paint, plain, wrapped
from govbot.repo.repository import Repository
from govbot.results.files import reading_ahead
from govbot.results.grouping import Grouping
from govbot.results.select import gather_results
from govbot.results.supplied import Supplied
from govbot.rows.layout import SLICE_REPORT, results_among
from govbot.scope.change import scope_of_audit
from govbot_rules.case import Case
from govbot_rules.checks import disparate_impact, results
from govbot_rules.core.text import code, count
from govbot_rules.engine import summarise


@click.command("slices")
@click.argument("dataset", required=False)
@click.option(
    "--results",
    "arguments",
    metavar="PATH",
    multiple=True,
    required=True,
    help="Per-example results. Repeat it for more.",
)
@click.option(
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help=f"Where to write; - is standard output. Default: {SLICE_REPORT} in the dataset's folder.",
)
@_options.policy
def command(dataset: str | None, arguments: tuple[str, ...], output: Path | None, policy_file: Path | None) -> None:
    """Score results by slice, and write slice-report.json.

    Exit status: 0 written, 1 written with a failing flag, 2 could not run.
    """
    supplied, repository = list(map(Supplied.parse, arguments)), Repository()
    scope = scope_of_audit(repository, None, policy_file, None)
    folder = choose(dataset or supplied[0].dataset, scope)
    if any(own.dataset and choose(own.dataset, scope) is not folder for own in supplied):
        raise CannotRun("The results are for different datasets. Run `govbot slices` once for each.")
    target = output or repository.root / folder.at(SLICE_REPORT)
    if any(own.path.resolve() == target.resolve() for own in supplied):
        raise CannotRun(f"The report would overwrite the results, {code(target)}. Name another `--output`.")
    refuse_dataset_file(target, scope, lambda own, name: bool(results_among([name], own.manifest)))
    policy = policy_for(folder, scope)
    with progress.shown(), reading_ahead(files_of([own.path for own in supplied]), folder, policy) as files:
        facts, reading = gather(Subject(name="", base=None, head=folder, policy=policy, rows_only=True))
        assert facts.head
        readable(facts.head)
        assert reading.head and reading.counted
        grouping = Grouping(reading.head, reading.counted)
        case = Case(replace(facts, results=gather_results(files, grouping, None, policy, facts.head.number)), policy)
    if problem := case.facts.results.problem:
        raise Unreadable(problem.message, problem.fix, problem.path or str(supplied[0].path), problem.line)
    assert case.slice_report
    content = to_json(case.slice_report) + b"\n"
    if str(output) == "-":
        click.echo(content, nl=False)
    elif output:
        write_output(output, content)
    else:
        write_all({target: content})
    _tell(case, None if str(output) == "-" else str(output or folder.at(SLICE_REPORT)))
    sys.exit(1 if any(flag.level == "failing" for flag in case.slice_report.disparate_impact_flags) else 0)


def _tell(case: Case, written: str | None) -> None:
    assert case.slice_report
    lines = [*wrapped(f"{count(len(case.slice_report.slices), 'slice')}; {phrases.aggregate(summarise(case, None))}")]
    for finding in *disparate_impact.check(case), *results.check(case):
        fails = finding.rule == "disparate-impact" and finding.level == "error"
        lines += wrapped(finding.message, f"  {paint('fails', 'red') if fails else paint('warns', 'yellow')}  ")
    click.echo("\n".join([*lines, f"Wrote {plain(written)}"] if written else lines), err=not written)
