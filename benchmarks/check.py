"""Times the whole `govbot check` beside the peer, and checks both answers.

python -m benchmarks.check [--cache DIR] [GROUP or CASE]...
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.data import BASE_RESULTS, Shape, build
from benchmarks.measure import GOVBOT, side_by_side

PEER = [sys.executable, Path(__file__).with_name("peer.py")]
# pydantic loads itself on first use, so its import is that of BaseModel.
BARE = [sys.executable, "-c", "import click, semver, git, ruamel.yaml; from pydantic import BaseModel"]
NO_BASE = "govbot, without the base's results"
MEDIUM = 100_000
CACHE = Path(tempfile.gettempdir(), "bench-cache")


class Case(NamedTuple):
    shape: Shape
    rival: object  # the bare import, the peer, or govbot on another shape
    target: float | None = None  # for the ratio of wall times
    memory_target: float | None = None


CASES = {
    "headline": {
        "5k": Case(Shape(5000), BARE, 1.5),
        "100k": Case(Shape(MEDIUM), PEER, 0.5),
        "1m": Case(Shape(10**6), PEER, 0.4, 0.2),
        "csv": Case(Shape(MEDIUM, "csv"), PEER, 1),
        "parquet": Case(Shape(MEDIUM, "parquet"), PEER, 1),
        "every-row": Case(Shape(MEDIUM, change="every-row"), PEER, 0.75),
    },
    "sizes": {"100": Case(Shape(100), BARE, 1.5), "1m-csv": Case(Shape(10**6, "csv"), PEER, 1)},
    "huge": {"10m": Case(Shape(10**7), Shape(10**6), 12)},
    "scores": {"base-results": Case(Shape(MEDIUM), NO_BASE, 1.3)},
    "layouts": {name: Case(Shape(MEDIUM, layout=name), Shape(MEDIUM), 1.5) for name in ("parts", "join")},
    "shapes": {
        "loose": Case(Shape(MEDIUM, packed=False), PEER, 3),
        "new-column": Case(Shape(MEDIUM, change="new-column"), PEER, 3),
        "shuffle": Case(Shape(MEDIUM, change="shuffle"), PEER, 3),
        "no-id": Case(Shape(MEDIUM, layout="no-id"), PEER, 3),
        "gzip": Case(Shape(MEDIUM, "jsonl.gz"), PEER, 3),
        "1000-shards": Case(Shape(MEDIUM, change="one-file", files=1000), PEER, 3),
        "10000-files": Case(Shape(10_000, "json", files=10_000), PEER, 3),
        "open-axis": Case(Shape(MEDIUM, open_values=10_000), PEER, 3),
        "500-datasets": Case(Shape(5000, neighbours=500), PEER, 3),
    },
}


def prepare(cache: Path, shape: Shape) -> tuple[Path, list[object], list[object], dict]:
    root, results, truth = build(cache, shape)
    scored = [results] if shape.layout != "no-id" else []
    check = [GOVBOT, "check", "--base", "main", "--head", "change", *(["--results", *scored] if scored else [])]
    return root, ["env", "-C", root, *check, "--format", "json"], scored, truth


def verify(name: str, answer: dict, truth: dict) -> None:
    if "modified" not in answer:  # without an id, the peer sees an edit as a removal and an addition
        truth = truth | {key: truth[key] + truth["modified"] for key in ("added", "removed")}
    if wrong := {key: (value, truth[key]) for key, value in answer.items() if value != truth[key]}:
        raise click.ClickException(f"{name} is wrong (given, true): {wrong}")


def answer_of(report: str) -> dict:
    (dataset,) = json.loads(report)["datasets"]
    answer = {key: dataset["rows"][key] for key in ("head", "added", "removed", "modified")}
    answer["duplicates"] = dataset["overlap"]["duplicates"]
    if dataset["slice_report"]:
        answer["label_accuracy"] = round(dataset["slice_report"]["aggregate"]["label_accuracy"] * answer["head"])
    return answer


def against(ratio: float, target: float | None) -> str:
    """The ratio, in bold if it misses its target, and the target, as two cells."""
    return f"**{ratio:.2f}** | {target}" if target and ratio > target else f"{ratio:.2f} | {target or ''}"


@click.command()
@click.argument("names", nargs=-1)
@click.option("--cache", type=click.Path(path_type=Path), default=CACHE, help="Where generated repositories are kept.")
@click.option("--repeats", type=int, help="Default: 15 for small inputs, 5 for medium ones, 3 for large ones.")
@click.option("--seed", default=1, help="Another seed gives other rows.")
def main(names: tuple[str, ...], cache: Path, repeats: int | None, seed: int) -> None:
    """Default: the headline group."""
    wanted = set(names or ["headline"])
    chosen = {name: case for group, cases in CASES.items() for name, case in cases.items() if {group, name} & wanted}
    if unknown := wanted - CASES.keys() - chosen.keys():
        raise click.UsageError(f"No case or group is named {', '.join(sorted(unknown))}.")
    print(
        "| case | wall s | processor s | MiB | against | wall s | processor s | MiB "
        "| wall ratio | target | processor ratio | memory ratio | target |\n|---|--:|--:|--:|---|" + "--:|" * 8
    )
    home = cache.resolve()
    for name, (shape, rival, target, memory_target) in chosen.items():
        root, ours, scored, truth = prepare(home, replace(shape, seed=seed))
        if isinstance(rival, Shape):
            label, theirs = f"govbot, {rival.rows:,} plain rows", prepare(home, replace(rival, seed=seed))[1]
        elif rival is NO_BASE:
            label, theirs, ours = rival, ours, [*ours, "--base-results", root.with_name(BASE_RESULTS)]
        else:
            label, theirs = ("peer", PEER + scored) if rival is PEER else ("bare import", BARE)
        times = repeats or (15 if shape.rows < 10_000 else 5 if shape.rows <= MEDIUM else 3)
        a, b = side_by_side([ours, theirs], root, times)
        verify(f"govbot on {name}", answer_of(a.output), truth)
        if rival is NO_BASE and not json.loads(a.output)["datasets"][0]["comparison"]:
            raise click.ClickException("The base's results were not compared.")
        if rival is PEER:
            verify(f"the peer on {name}", json.loads(b.output), truth)
        figures = (f"{run.seconds:.2f} | {run.processor_seconds:.2f} | {run.mib:.0f}" for run in (a, b))
        ratios = (
            against(a.seconds / b.seconds, target),
            f"{a.processor_seconds / b.processor_seconds:.2f}",
            against(a.mib / b.mib, memory_target),
        )
        print("|", " | ".join([name, f" | {label} | ".join(figures), *ratios]), "|", flush=True)


if __name__ == "__main__":
    main()
