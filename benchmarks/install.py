"""How long the Action takes to install govbot, and how much it installs. The target is 3 s and 100 MB, with no cache.

It runs the steps of action.yml against the tests' fake GitHub, and downloads from the package index.
Run it from the repository's root: python -m benchmarks.install
"""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.github import sample
from tests.github.composite import run_composite
from tests.github.fake.hub import Hub
from tests.github.workflow import Step

ROUNDS = 3
TARGET_SECONDS, TARGET_MB = 3, 100


def measure(folder, pull, cache):
    """The wall and processor seconds before govbot starts, and the megabytes that were installed."""
    job = Step(folder, pull)
    assert run_composite(job, {}, cache=cache)[1]["verdict"] == "pass"
    wall, processor = map(sum, zip(job.seconds["cache"], job.seconds["install"], strict=True))
    files = (file for file in job.temp.glob("govbot-install/**/*") if file.is_file() and file.suffix != ".pyc")
    return wall, processor, sum(file.lstat().st_size for file in files) / 1e6


def main():
    runs = {"cold": [], "cached": []}
    for _ in range(ROUNDS):
        with TemporaryDirectory() as scratch, Hub(Path(scratch, "hub"), strict=False) as hub:
            pull = sample.hosted(hub).open_pull(sample.PATCH).approve("ada")
            for name, figures in runs.items():
                figures.append(measure(Path(scratch, name), pull, Path(scratch, "cache")))
    medians = {name: [median(column) for column in zip(*figures, strict=True)] for name, figures in runs.items()}
    for name, (wall, processor, megabytes) in medians.items():
        print(f"{name:8}{wall:6.1f} s{processor:6.1f} s of processor time{megabytes:6.0f} MB")
    wall, _, megabytes = medians["cold"]
    return wall > TARGET_SECONDS or megabytes > TARGET_MB


if __name__ == "__main__":
    sys.exit(main())
