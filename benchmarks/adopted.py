"""Writes packed repositories that `govbot init` has adopted, with Turkish text. Each is left on the branch `change`."""

import json
import random
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks.data import AXES, FOLDER, git
from benchmarks.measure import GOVBOT

LETTERS = "aeinrlıkdmyutsboüşzgçhğvcöp"


class Rows:
    """A seeded dataset of rows with six axes and about 500 bytes, or more with more `clauses`."""

    def __init__(self, count: int, seed: int = 1, clauses: int = 6) -> None:
        self._chance, self._clauses, self._made = random.Random(seed), clauses, 0
        words = ["".join(self._chance.choices(LETTERS, k=self._chance.randint(2, 8))) for _ in range(count + 200)]
        self._phrases = [" ".join(self._chance.choices(words, k=6)) for _ in range(4 * count + 200)]
        self.lines = [self._new() for _ in range(count)]

    def _new(self) -> str:
        self._made += 1
        tags = [f"{axis}:{self._chance.choices(list(to), list(to.values()))[0]}" for axis, to in AXES.items()]
        row = {
            "scenario_id": f"s{self._made:08}",
            "transcript": ", ".join(self._chance.choices(self._phrases, k=self._clauses)).capitalize() + ".",
            "expected_label": "advance" if self._made % 3 else "hold",
            "expected_traits": {"openness": self._made % 5 + 1, "diligence": self._made % 4 + 1},
            "slice_tags": tags,
        }
        return json.dumps(row, ensure_ascii=False) + "\n"

    def change(self, each: int) -> None:
        """Edits, removes and adds this many rows."""
        for index in self._chance.sample(range(len(self.lines)), each):
            self.lines[index] = self.lines[index].replace('.", "expected_label', ' değil.", "expected_label')
        for _ in range(each):
            del self.lines[self._chance.randrange(len(self.lines))]
        self.lines += [self._new() for _ in range(each)]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "rows.jsonl").write_text("".join(self.lines), encoding="utf-8")

    def results(self) -> str:
        ids = (json.loads(line)["scenario_id"] for line in self.lines)
        scores = ({"scenario_id": id_, "label_accuracy": int(self._chance.random() < 0.9)} for id_ in ids)
        return "".join(json.dumps(score) + "\n" for score in scores)


def _govbot(root: Path, *args: str) -> None:
    subprocess.run([GOVBOT, *args], cwd=root, check=True, capture_output=True)


def _commit(root: Path, message: str) -> None:
    git(root, "add", "--all")
    git(root, "commit", "--message", message)


def _adopt(root: Path, rows: Rows) -> None:
    rows.save(root / FOLDER)
    _govbot(root, "init", FOLDER, "--owner", "@acme/data")
    _commit(root, "Adopt govbot")


def _change(root: Path, rows: Rows) -> None:
    git(root, "switch", "--create", "change")
    rows.change(max(1, len(rows.lines) // 200))
    rows.save(root / FOLDER)
    _govbot(root, "fix", "--reason", "they were copies")
    _commit(root, "Revise the rows")
    root.with_name("results.jsonl").write_text(rows.results())


def one_change(root: Path, count: int, clauses: int = 6) -> None:
    """One dataset, of which `change` alters 1.5%. Results for every row are beside the repository."""
    _adopt(root, rows := Rows(count, clauses=clauses))
    _change(root, rows)


def long_history(root: Path, commits: int, count: int) -> None:
    """As `one_change`, after commits that each alter 15 rows and the card."""
    _adopt(root, rows := Rows(count))
    card = root / FOLDER / "card.md"
    for major in range(2, commits):
        rows.change(5)
        rows.save(root / FOLDER)
        top, heading, entries = card.read_text().partition("## Changelog\n\n")
        entry = f"- v{major}.0.0 (2026-01-01): 5 rows added, 5 removed, 5 edited. Reason: they were copies.\n"
        card.write_text(re.sub(r"v\d+\.\d+\.\d+", f"v{major}.0.0", top) + heading + entry + entries)
        git(root, "-c", "core.compression=1", "commit", "--all", "--message", f"Release v{major}")
    _change(root, rows)


def _copies(root: Path, datasets: int, count: int) -> list[Path]:
    """Datasets with rows of their own, and the manifest and card that `init` wrote for the first."""
    _adopt(root, Rows(count))
    folders = [root / f"datasets/old-{number}" for number in range(datasets - 1)]
    for seed, folder in enumerate(folders, 2):
        Rows(count, seed).save(shutil.copytree(root / FOLDER, folder))
    return [root / FOLDER, *folders]


def renamed(root: Path, datasets: int) -> None:
    """`change` gives each dataset of 200 rows another name, in another order, and edits the rows of every other one."""
    folders = _copies(root, datasets, 200)
    _commit(root, "Add datasets")
    git(root, "switch", "--create", "change")
    for number, seed in enumerate(random.Random(1).sample(range(1, datasets + 1), datasets)):
        rows = Rows(200, seed)
        rows.change(number % 2)
        rows.save(folders[seed - 1].rename(root / f"datasets/new-{number}"))
    _commit(root, "Rename the datasets")


def untouched(root: Path, files: int) -> None:
    """20 datasets in a repository of code, of which `change` edits one file."""
    _copies(root, 20, 200)
    for number in range(files):
        file = root / f"src/package_{number // 1000}/module_{number // 20}/file_{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"VALUE = {number % 100}\n")
    _commit(root, "Add code")
    git(root, "switch", "--create", "change")
    file.write_text("VALUE = None\n")
    _commit(root, "Edit the code")


def built(cache: Path, write: Callable[..., None], *sizes: int) -> Path:
    """The repository that `write` makes. An earlier one in `cache` is reused."""
    home = cache / "-".join([write.__name__, *map(str, sizes)])
    root, done = home / "repository", home / "done"
    if not done.exists():
        shutil.rmtree(home, ignore_errors=True)
        root.mkdir(parents=True)
        git(root, "init", "--initial-branch=main")
        write(root, *sizes)
        git(root, "gc", "--prune=now")
        done.touch()
    return root
