"""Times each maintainer command, beside `govbot check` in the same run.

python -m benchmarks.commands [--rows 300 100000]
"""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.data import FOLDER, Shape, build, git
from benchmarks.measure import GOVBOT, run


def restore(root: Path) -> None:
    git(root, "reset", "--hard")
    git(root, "clean", "-d", "--force")


def bare(root: Path) -> None:
    """Only the rows, as before adoption."""
    restore(root)
    for name in "card.md", "dataset.yml":
        (root / FOLDER / name).unlink()


def commands(results: Path, scratch: Path) -> dict[str, tuple[Sequence[object], Callable[[Path], None]]]:
    return {
        "check": (["check", "--results", results], restore),
        "init": (["init", FOLDER, "--base", "HEAD"], bare),
        "fix": (["fix", "--reason", "they were copies"], restore),
        "diff": (["diff"], restore),
        "plan": (["plan"], restore),
        "slices": (["slices", "--results", results], restore),
        "log": (["log"], restore),
        "audit --html": (["audit", "--results", results, "--html", scratch / "audit.html"], restore),
        "rules": (["rules"], restore),
        "schema": (["schema", "policy"], restore),
    }


def measure(cache: Path, rows: int, repeats: int) -> dict[str, float]:
    built, results, _ = build(cache, Shape(rows))
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(built, Path(scratch, "repository"))
        seconds: dict[str, list[float]] = {}
        for _ in range(repeats):
            for name, (arguments, prepare) in commands(results, Path(scratch)).items():
                prepare(root)
                measured = run([GOVBOT, *arguments], root)
                if measured.status == 2 or not measured.output:
                    raise SystemExit(f"govbot {name} could not run.")
                seconds.setdefault(name, []).append(measured.seconds)
    return {name: statistics.median(own) for name, own in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 100_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="Keep the generated repositories here.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        columns = [measure((options.cache or Path(scratch)).resolve(), rows, options.repeats) for rows in options.rows]
    print("| Command |", *(f"{rows:,} rows, s | × `check` |" for rows in options.rows))
    print("|---|" + "---:|---:|" * len(columns))
    for name in columns[0]:
        print(f"| `{name}` |", *(f"{own[name]:.2f} | {own[name] / own['check']:.1f} |" for own in columns))


if __name__ == "__main__":
    main()
