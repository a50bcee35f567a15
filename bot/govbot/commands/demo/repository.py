"""Commits the sample dataset on `main`, and a careless change on a branch."""

import json
import random
from collections.abc import Iterable
from datetime import date
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

from govbot.commands.demo.rows import TARGETS, is_oldest, make_results, make_rows
from govbot.commands.editing.card_text import new_card, representation_table
from govbot.dataset.folder import Folder
from govbot.formats.values import Row
from govbot.repo.git import git_in
from govbot.repo.repository import Repository
from govbot.repo.trees import WorkingTree
from govbot.row_engine.count import count_rows
from govbot_rules.analysis.cells import groups_of

if TYPE_CHECKING:
    from git import Git

FOLDER = "datasets/interviews"
BRANCH = "drop-noisy-rows"
_SEED = 7

_POLICY = """\
metrics:
  direction_accuracy: {warn_gap: 5, fail_gap: 10}
  label_accuracy: {warn_gap: 5, fail_gap: 10}
reviews:
  roles:
    assessment: ["@acme/assessment"]
    ml: ["@acme/ml"]
"""


def build_demo(root: Path, today: date) -> Repository:
    """Creates the repository in `root`, and leaves it on the branch with the change."""
    rng = random.Random(_SEED)
    rows = make_rows(rng)
    results = make_results(rows, rng)
    axes = "".join(f"  {axis}:\n    targets: {json.dumps(targets)}\n" for axis, targets in TARGETS.items())
    root.mkdir(parents=True, exist_ok=True)
    git = git_in(root)
    git.init("--initial-branch=main")
    _write(root / ".govbot.yml", _POLICY)
    _write(root / ".github/CODEOWNERS", "/datasets/ @acme/assessment @acme/ml\n")
    _write(root / FOLDER / "dataset.yml", f"id: scenario_id\nrequired: [transcript, expected_label]\naxes:\n{axes}")
    changelog = f"- v0.3.0 ({today}): First reviewed release."
    _write_dataset(root, rows, results, "v0.3.0", today, changelog)
    _commit(git, "Add the interview set")
    # The change drops the rows for ages 55+ that the model gets wrong, which inflates its score.
    kept = [not is_oldest(row) or result["label_accuracy"] for row, result in zip(rows, results, strict=True)]
    rows, results = list(compress(rows, kept)), list(compress(results, kept))
    _write_dataset(root, rows, results, "v0.3.1", today, f"- v0.3.1 ({today}): Dropped some noisy rows.\n{changelog}")
    git.checkout("-b", BRANCH)
    _commit(git, "Drop some noisy rows")
    return Repository(root)


def _commit(git: "Git", message: str) -> None:
    git.add("--all", "--force")
    settings = ["user.name=govbot demo", "user.email=demo@example.com", "commit.gpgsign=false", "core.hooksPath=none"]
    git(c=settings).commit("--message", message)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def _json_lines(rows: Iterable[Row]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def _write_dataset(root: Path, rows: list[Row], results: list[Row], version: str, today: date, changelog: str) -> None:
    _write(root / FOLDER / "rows.jsonl", _json_lines(rows))
    _write(root / FOLDER / "results.jsonl", _json_lines(results))
    profile = count_rows(Folder(WorkingTree(Repository(root)), FOLDER).source()).profile
    fields = {
        "version": version,
        "date": str(today),
        "owners": "`@acme/assessment`, `@acme/ml`",
        "purpose": "Regression set for a model that scores interview answers.",
        "examples": str(len(rows)),
        "source": "Generated from a seed by `govbot demo`.",
    }
    sections = {
        "use": "Comparing releases of the scorer. Not for training.",
        "structure": "A transcript, its expected traits and label, and its slice tags.",
        "representation": "\n".join(representation_table(groups_of(profile), "en")),
        "axes": "Age band, gender, education, region, context and complexity.",
        "limitations": "- Every transcript is made from a few templates, and every score is simulated.",
        "ethics": "No row describes a real person.",
        "changelog": changelog,
    }
    _write(root / FOLDER / "card.md", new_card("interviews", fields, sections, "en"))
