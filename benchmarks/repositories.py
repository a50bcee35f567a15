"""Times start-up, `log`, `init`, and checks of large repositories, each against its target.

python -m benchmarks.repositories [--cache DIR] [CASE]...
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from benchmarks import adopted
from benchmarks.adopted import built
from benchmarks.check import BARE, CACHE, against
from benchmarks.data import FOLDER, git
from benchmarks.measure import GOVBOT, Measured, run, side_by_side

CHECK = [GOVBOT, "check", "--base", "main", "--format", "json"]
COMMITS = ["--head", "change"]
RESULTS = ["--results", "../results.jsonl"]


def _expect(found: object, true: object) -> None:
    if found != true:
        raise click.ClickException(f"govbot gave {found}, and the answer is {true}.")


def _datasets(check: Measured) -> list[dict]:
    return json.loads(check.output)["datasets"]


def start_up(rows: int, cache: Path, repeats: int) -> list[Measured]:
    pair = side_by_side([[*CHECK, *COMMITS, *RESULTS], BARE], built(cache, adopted.one_change, rows), repeats)
    _expect([dataset["rows"]["head"] for dataset in _datasets(pair[0])], [rows])
    return pair


def floor(cache: Path, repeats: int) -> list[Measured]:
    """What every check must do: load the libraries and validate a policy, with the command's own settings."""
    script = (
        "import gc, os; gc.disable(); os.environ['PYDANTIC_DISABLE_PLUGINS'] = '__all__'; import click, git, yaml; "
        "from govbot_rules.config.policy import Policy; Policy.parse({}); os._exit(0)"
    )
    pair = side_by_side([[sys.executable, "-c", script], BARE], cache.parent, repeats)
    _expect(pair[0].status, 0)
    return pair


def untouched(head: Sequence[str], cache: Path, repeats: int) -> list[Measured]:
    pair = side_by_side([[*CHECK, *head], BARE], built(cache, adopted.untouched, 100_000), repeats)
    _expect(_datasets(pair[0]), [])
    return pair


def renamed(cache: Path, repeats: int) -> list[Measured]:
    pair = side_by_side(
        [["env", "-C", built(cache, adopted.renamed, count), *CHECK, *COMMITS] for count in (100, 10)], cache, repeats
    )
    _expect([dataset["rows"]["base"] for dataset in _datasets(pair[0])], [200] * 100)
    return pair


def log(cache: Path, repeats: int) -> list[Measured]:
    root = built(cache, adopted.long_history, 300, 5000)
    pair = side_by_side([[GOVBOT, "log", "--format", "json"], [*CHECK, *COMMITS, *RESULTS]], root, repeats)
    _expect([commit["rows"] for commit in json.loads(pair[0].output)["commits"]], [5000] * 300)
    return pair


def releases(command: Sequence[str], lines: int, cache: Path, repeats: int) -> list[Measured]:
    """A command that looks for versions in the long history. Each run starts without tags."""
    untagged = ["sh", "-c", 'rm -f .git/refs/tags/* && exec "$@"', "sh"]
    identity = ["env", "GIT_COMMITTER_NAME=Benchmark", "GIT_COMMITTER_EMAIL=benchmark@example.com"]
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(built(cache, adopted.long_history, 300, 5000).parent, Path(scratch, "copy"))
        commands = [*untagged, *identity, GOVBOT, *command], [*CHECK, *COMMITS, *RESULTS]
        pair = side_by_side(commands, home / "repository", repeats)
    _expect((pair[0].status, len(pair[0].output.splitlines())), (0, lines))
    return pair


def init(sizes: Sequence[int], cache: Path, repeats: int) -> list[Measured]:
    """`init` in a repository that holds only the rows, against `check` of a change to them once they are adopted."""
    root, runs = built(cache, adopted.one_change, *sizes), []
    with tempfile.TemporaryDirectory() as scratch:
        new = Path(scratch)
        (new / FOLDER).mkdir(parents=True)
        shutil.copy(root / FOLDER / "rows.jsonl", new / FOLDER)
        for step in "init --initial-branch=main", "add --all", "commit --message Rows", "gc":
            git(new, *step.split())
        for _ in range(repeats):
            git(new, "clean", "-d", "--force")
            runs.append((run([GOVBOT, "init", FOLDER, "--owner", "@acme/data"], new), run([*CHECK, *RESULTS], root)))
            _expect((runs[-1][0].status, (new / FOLDER / "card.md").exists()), (0, True))
    return [
        side[0]._replace(
            seconds=median(timed.seconds for timed in side),
            processor_seconds=median(timed.processor_seconds for timed in side),
        )
        for side in zip(*runs, strict=True)
    ]


class Case(NamedTuple):
    """`measure` gives govbot's run, and then the run that it is timed `against`."""

    measure: Callable[[Path, int], list[Measured]]
    against: str
    target: float | None
    repeats: int


CASES = {
    "floor": Case(floor, "bare import", None, 15),
    "100-rows": Case(partial(start_up, 100), "bare import", 1.5, 15),
    "5000-rows": Case(partial(start_up, 5000), "bare import", 1.5, 15),
    "untouched": Case(partial(untouched, COMMITS), "bare import", 1.2, 15),
    "untouched-working-tree": Case(partial(untouched, []), "bare import", None, 5),
    "renamed": Case(renamed, "10 datasets", 10, 3),
    "log": Case(log, "`check`", 15, 3),
    "tag-all": Case(partial(releases, ["tag"], 299), "`check`", None, 1),
    "export-old": Case(partial(releases, ["export", "--version", "3.0.0"], 5000), "`check`", None, 3),
    "init-5000": Case(partial(init, [5000]), "`check`", 2.5, 5),
    "init-100k": Case(partial(init, [100_000]), "`check`", 2.5, 3),
    "init-long-rows": Case(partial(init, [4500, 500]), "`check`", 2.5, 3),
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--cache", type=click.Path(path_type=Path), default=CACHE, help="Where generated repositories are kept.")
@click.option("--repeats", type=int, help="Default: from 3 to 15, by the case.")
def main(names: tuple[str, ...], cache: Path, repeats: int | None) -> None:
    """Default: every case."""
    print("| case | wall s | against | wall s | wall ratio | target | processor ratio |\n|---|--:|---|" + "--:|" * 4)
    for name in names or CASES:
        case = CASES[name]
        ours, theirs = case.measure(cache.resolve(), repeats or case.repeats)
        times = f"{ours.seconds:.2f} | {case.against} | {theirs.seconds:.2f}"
        ratios = against(ours.seconds / theirs.seconds, case.target), ours.processor_seconds / theirs.processor_seconds
        print(f"| {name} | {times} | {ratios[0]} | {ratios[1]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
