"""`govbot action` against `govbot check`, on one change to a dataset of 300 rows. The target is under twice as long.

GitHub is the tests' fake on loopback, so this measures govbot and git, and not the network.
Run it from the repository's root: python -m benchmarks.action
"""

import os
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measure import GOVBOT, run
from tests.github import sample
from tests.github.fake.hub import Hub
from tests.github.fake.repo import git
from tests.github.workflow import Step

ROUNDS = 21
TARGET = 2


def timed(args, folder, env):
    done = run([GOVBOT, *args], folder, os.environ | env)
    assert done.status == 0, done.output
    return done.seconds


def measure(scratch, hub):
    repo = sample.hosted(hub)
    repo.commit(sample.policy(reviews={"roles": {"research": ["@ada"], "ml": ["@bo"]}}))
    pull = repo.open_pull(sample.MINOR).approve("ada", "bo")
    scores, clone = scratch / "results.jsonl", scratch / "clone"
    scores.write_text(sample.results(sample.ROWS[1:]))
    repo.upload(pull.head, {scores.name: scores.read_text()})
    git(scratch, "clone", "-q", str(repo.path), clone.name)
    git(clone, "pull", "-q", "origin", pull.ref)
    steps = {
        "action, no checkout": Step(scratch / "bare", pull),
        "action, shallow checkout": Step(scratch / "shallow", pull, checkout=True),
    }
    times = {name: [] for name in ("check", *steps)}
    for _ in range(ROUNDS):
        times["check"].append(timed(["check", "--results", str(scores)], clone, {}))
        for name, step in steps.items():
            for written in pull.comments, repo.statuses, hub.calls:
                written.clear()
            times[name].append(timed(["action"], step.workspace, step.env))
            assert step.state == "success" and "Worst slices" in step.comment
    return times


def main():
    with TemporaryDirectory() as scratch, Hub(Path(scratch, "hub"), strict=False) as hub:
        times = measure(Path(scratch), hub)
    # Each round's own ratio, so that a busy spell affects both sides.
    ratios = {name: median(a / b for a, b in zip(own, times["check"], strict=True)) for name, own in times.items()}
    for name, own in times.items():
        print(f"{name:26}{median(own):6.2f} s{ratios[name]:6.2f} x")
    print(f"{len(hub.requests())} API requests a run; medians of {ROUNDS} rounds")
    return max(ratios.values()) >= TARGET


if __name__ == "__main__":
    sys.exit(main())
