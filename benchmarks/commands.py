"""Times each maintainer command, beside `govbot check` in the same run.

python -m benchmarks.commands [--rows 300 100000]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.data import FOLDER, Shape, build, git
from benchmarks.measure import GOVBOT, run

CONFLICT = "fix, in a conflict"


def restore(root: Path) -> None:
    git(root, "reset", "--hard")
    git(root, "clean", "-d", "--force")


def bare(root: Path) -> None:
    """Only the rows, as before adoption."""
    restore(root)
    for name in "card.md", "dataset.yml":
        (root / FOLDER / name).unlink()


def conflicted(root: Path) -> None:
    """A merge of `rival`, which like `change` has added a row at the end, and a version."""
    restore(root)
    if not (root / ".git/refs/heads/rival").exists():
        git(root, "switch", "--create", "rival", "main")
        (file,) = (root / FOLDER).glob("*.jsonl")
        with file.open("r+b") as rows:
            added = rows.readline().replace(b"s00000000", b"rival")
            rows.seek(0, os.SEEK_END)
            rows.write(added)
        run([GOVBOT, "fix"], root)
        git(root, "commit", "--all", "--message", "rival")
        git(root, "switch", "change")
    with suppress(subprocess.CalledProcessError):
        git(root, "merge", "rival")
    if not (root / ".git/MERGE_HEAD").exists():
        raise SystemExit("The merge gave no conflict.")


def commands(results: Path, scratch: Path) -> dict[str, tuple[Sequence[object], Callable[[Path], None]]]:
    return {
        "check": (["check", "--results", results], restore),
        "init": (["init", FOLDER, "--base", "HEAD"], bare),
        "fix": (["fix", "--reason", "they were copies"], restore),
        CONFLICT: (["fix", "--base", "rival", "--reason", "they were copies"], conflicted),
        "diff": (["diff"], restore),
        "plan": (["plan"], restore),
        "slices": (["slices", "--results", results], restore),
        "log": (["log"], restore),
        "audit --html": (["audit", "--results", results, "--html", scratch / "audit.html"], restore),
        "rules": (["rules"], restore),
        "schema": (["schema", "policy"], restore),
    }


def measure(cache: Path, rows: int, repeats: int, only: Sequence[str], *, processor: bool) -> dict[str, float]:
    built, results, _ = build(cache, Shape(rows))
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(built, Path(scratch, "repository"))
        seconds: dict[str, list[float]] = {}
        for _ in range(repeats):
            for name, (arguments, prepare) in commands(results, Path(scratch)).items():
                if only and name not in ("check", *only):
                    continue
                prepare(root)
                measured = run([GOVBOT, *arguments], root)
                if measured.status == 2 or (name == CONFLICT and measured.status) or not measured.output:
                    raise SystemExit(f"govbot {name} could not run.")
                seconds.setdefault(name, []).append(measured.processor_seconds if processor else measured.seconds)
    return {name: statistics.median(times) for name, times in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 100_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="Keep the generated repositories here.")
    parser.add_argument("--only", nargs="+", default=[], help="Time just these commands, and `check`.")
    parser.add_argument("--processor", action="store_true", help="Measure processor time, not wall time.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache = (options.cache or Path(scratch)).resolve()
        columns = [
            measure(cache, rows, options.repeats, options.only, processor=options.processor) for rows in options.rows
        ]
    print("| Command |", *(f"{rows:,} rows, s | × `check` |" for rows in options.rows))
    print("|---|" + "---:|---:|" * len(columns))
    for name in columns[0]:
        print(f"| `{name}` |", *(f"{times[name]:.2f} | {times[name] / times['check']:.1f} |" for times in columns))


if __name__ == "__main__":
    main()
