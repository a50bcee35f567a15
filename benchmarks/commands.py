"""Times each command and the Python API, beside `govbot check` in the same run.

python -m benchmarks.commands [--rows 300 100000]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.check import CACHE
from benchmarks.data import BASE_RESULTS, FOLDER, Shape, build, git
from benchmarks.measure import GOVBOT, run

CONFLICT = "fix, in a conflict"


def restore(root: Path) -> None:
    git(root, "reset", "--hard")
    git(root, "clean", "-d", "--force")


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


def untagged(root: Path) -> None:
    restore(root)
    for tag in (root / ".git/refs/tags").iterdir():
        tag.unlink()


def commands(results: Path, scratch: Path) -> dict[str, tuple[Sequence[object], Callable[[Path], None]]]:
    """Each command's line, and what puts the repository in the state that it needs."""
    check, python = [GOVBOT, "check", "--results", results], [sys.executable, "-c"]
    return {
        "check": (check, restore),
        "check --base-results": ([*check, "--base-results", results.with_name(BASE_RESULTS)], restore),
        "govbot.check()": ([*python, f"import govbot; print(govbot.check(results={str(results)!r}).verdict)"], restore),
        "fix": ([GOVBOT, "fix", "--reason", "they were copies"], restore),
        CONFLICT: ([GOVBOT, "fix", "--base", "rival", "--reason", "they were copies"], conflicted),
        "diff": ([GOVBOT, "diff"], restore),
        "diff --format html": ([GOVBOT, "diff", "--format", "html"], restore),
        "export --version": ([GOVBOT, "export", "--version", "1.0.0"], restore),
        "govbot.rows()": ([*python, "import govbot; print(sum(1 for _ in govbot.rows(version='1.0.0')))"], restore),
        "tag": ([GOVBOT, "tag"], untagged),
        "plan": ([GOVBOT, "plan"], restore),
        "slices": ([GOVBOT, "slices", "--results", results], restore),
        "log": ([GOVBOT, "log"], restore),
        "audit --html": ([GOVBOT, "audit", "--results", results, "--html", scratch / "audit.html"], restore),
    }


def measure(cache: Path, rows: int, repeats: int, only: Sequence[str], *, processor: bool) -> dict[str, float]:
    built, results, _ = build(cache, Shape(rows))
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(built, Path(scratch, "repository"))
        for key, value in ("user.name", "Benchmark"), ("user.email", "benchmark@example.com"):
            git(root, "config", key, value)
        seconds: dict[str, list[float]] = {}
        for _ in range(repeats):
            for name, (arguments, prepare) in commands(results, Path(scratch)).items():
                if only and name not in ("check", *only):
                    continue
                prepare(root)
                measured = run(arguments, root)
                if measured.status == 2 or (name == CONFLICT and measured.status) or not measured.output:
                    raise SystemExit(f"govbot {name} could not run.")
                seconds.setdefault(name, []).append(measured.processor_seconds if processor else measured.seconds)
    return {name: statistics.median(times) for name, times in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 100_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=CACHE, help="Where generated repositories are kept.")
    parser.add_argument("--only", nargs="+", default=[], help="Time just these commands, and `check`.")
    parser.add_argument("--processor", action="store_true", help="Measure processor time, not wall time.")
    options = parser.parse_args()
    cache, processor = options.cache.resolve(), options.processor
    columns = [measure(cache, rows, options.repeats, options.only, processor=processor) for rows in options.rows]
    print("| Command |", *(f"{rows:,} rows, s | × `check` |" for rows in options.rows))
    print("|---|" + "---:|---:|" * len(columns))
    for name in columns[0]:
        print(f"| `{name}` |", *(f"{times[name]:.2f} | {times[name] / times['check']:.1f} |" for times in columns))


if __name__ == "__main__":
    main()
