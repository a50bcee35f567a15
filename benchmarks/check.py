"""Times the whole `govbot check` beside the peer, and checks both answers.

python -m benchmarks.check [--cache DIR] [GROUP or CASE]...
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import click

from benchmarks.data import BASE_RESULTS, Shape, build
from benchmarks.measure import GOVBOT, side_by_side

PEER = [sys.executable, Path(__file__).with_name("peer.py")]
# pydantic loads itself on first use, so its import is that of BaseModel.
BARE = [sys.executable, "-c", "import click, semver, git, ruamel.yaml; from pydantic import BaseModel"]
NO_BASE = "govbot, without the base's results"
MEDIUM = 100_000

# Each case: its shape, and what it is timed against: the bare import, the peer, or govbot on another shape.
CASES = {
    "small": {"100": (Shape(100), BARE), "5k": (Shape(5000), BARE)},
    "medium": {"100k": (Shape(MEDIUM), PEER), "100k-csv": (Shape(MEDIUM, "csv"), PEER)},
    "scores": {"base-results": (Shape(MEDIUM), NO_BASE)},
    "large": {"1m": (Shape(10**6), PEER), "1m-csv": (Shape(10**6, "csv"), PEER)},
    "huge": {"10m": (Shape(10**7), Shape(10**6))},
    "packed": {
        "5k-packed": (Shape(5000, packed=True), BARE),
        "100k-packed": (Shape(MEDIUM, packed=True), PEER),
        "1m-packed": (Shape(10**6, packed=True), PEER),
    },
    "layouts": {name: (Shape(MEDIUM, layout=name), Shape(MEDIUM)) for name in ("parts", "join")},
    "shapes": {
        "every-row": (Shape(MEDIUM, change="every-row"), PEER),
        "new-column": (Shape(MEDIUM, change="new-column"), PEER),
        "shuffle": (Shape(MEDIUM, change="shuffle"), PEER),
        "no-id": (Shape(MEDIUM, layout="no-id"), PEER),
        "parquet": (Shape(MEDIUM, "parquet"), PEER),
        "gzip": (Shape(MEDIUM, "jsonl.gz"), PEER),
        "1000-shards": (Shape(MEDIUM, change="one-file", files=1000), PEER),
        "10000-files": (Shape(10_000, "json", files=10_000), PEER),
        "open-axis": (Shape(MEDIUM, open_values=10_000), PEER),
        "500-datasets": (Shape(5000, neighbours=500), PEER),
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
    if dataset["slice_report"]:
        answer["label_accuracy"] = round(dataset["slice_report"]["aggregate"]["label_accuracy"] * answer["head"])
    return answer


@click.command()
@click.argument("names", nargs=-1)
@click.option("--cache", type=click.Path(path_type=Path), help="Keep the generated repositories here.")
@click.option("--repeats", type=int, help="Default: 15 for small inputs, 5 for medium ones, 2 for large ones.")
@click.option("--seed", default=1, help="Another seed gives other rows.")
def main(names: tuple[str, ...], cache: Path | None, repeats: int | None, seed: int) -> None:
    """Default: small, medium, scores, layouts and shapes."""
    names = names or ("small", "medium", "scores", "layouts", "shapes")
    chosen = {name: case for group, own in CASES.items() for name, case in own.items() if {group, name} & set(names)}
    print(
        "| case | govbot s | MiB | against | s | MiB | time ratio | processor time ratio | memory ratio |\n"
        "|---|--:|--:|---|--:|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        home = (cache or Path(scratch)).resolve()
        for name, (shape, rival) in chosen.items():
            root, ours, scored, truth = prepare(home, replace(shape, seed=seed))
            if isinstance(rival, Shape):
                label, theirs = f"govbot, {rival.rows:,} plain rows", prepare(home, replace(rival, seed=seed))[1]
            elif rival is NO_BASE:
                label, theirs, ours = rival, ours, [*ours, "--base-results", root.with_name(BASE_RESULTS)]
            else:
                label, theirs = ("peer", PEER + scored) if rival is PEER else ("bare import", BARE)
            times = repeats or (15 if shape.rows < 10_000 else 5 if shape.rows <= MEDIUM else 2)
            a, b = side_by_side([ours, theirs], root, times)
            verify(f"govbot on {name}", answer_of(a.output), truth)
            if rival is NO_BASE and not json.loads(a.output)["datasets"][0]["comparison"]:
                raise click.ClickException("The base's results were not compared.")
            if rival is PEER:
                verify(f"the peer on {name}", json.loads(b.output), truth)
            figures = f"{a.seconds:.2f} | {a.mib:.0f} | {label} | {b.seconds:.2f} | {b.mib:.0f}"
            ratios = a.seconds / b.seconds, a.processor_seconds / b.processor_seconds, a.mib / b.mib
            print(f"| {name} | {figures} |", *(f"{ratio:.2f} |" for ratio in ratios), flush=True)


if __name__ == "__main__":
    main()
