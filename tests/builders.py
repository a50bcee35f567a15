"""Real git repositories, and a sound dataset to change in them.

report = project.change(SOUND, SOUND.next("1.0.1", rows=edited(SOUND.rows))).check()
assert report.findings == set()
"""

import contextlib
import csv
import io
import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from click.testing import CliRunner

from govbot.cli import govbot

FOLDER = "datasets/support"
PROGRAM = str(Path(sys.executable).with_name("govbot"))
TARGETS = {"language": {"en": 50, "tr": 25, "de": 25}, "channel": {"chat": 50, "voice": 50}}
MANIFEST = {"id": "id", "required": ["text"], "axes": {axis: {"targets": shares} for axis, shares in TARGETS.items()}}


def sound_rows(n=200):
    """Languages repeat every 8 rows, and channels alternate: row 0 is en and chat, row 4 tr and chat."""
    groups = list(product(["en", "en", "tr", "de"], ["chat", "voice"]))
    return [
        {
            "id": f"r{i:03}",
            "text": f"Question {i} about order {7 * i}",
            "label": "refund" if i % 3 else "other",
            "language": groups[i % 8][0],
            "channel": groups[i % 8][1],
        }
        for i in range(n)
    ]


def sentence(seed, length=9):
    """Made-up words, which no other seed's sentence shares."""
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghiklmnop", k=6)) for _ in range(length))


def edited(rows, index=0, **values):
    return [row | (values or {"text": row["text"] + "?"}) if i == index else row for i, row in enumerate(rows)]


def dropping(rows, *names):
    return [{name: value for name, value in row.items() if name not in names} for row in rows]


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def table(rows, separator=",", newline="\n"):
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list({name: 0 for row in rows for name in row}), delimiter=separator, lineterminator=newline
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


CARD = """\
# Dataset Card — support v{version}

* **Version:** v{version}
* **Date:** {day}
* **Owners:** The support team
* **Purpose:** Routing questions.
* **Examples:** {examples}
* **Source:** Made up.

## Intended use

Comparing routers.

## Example structure

A text and its label.

## Representation

| Axis | Group | Target % | Rows | Actual % | Difference |
|---|---|---|---|---|---|
{table}

## Slice axes

Language and channel.

## Known limitations

{limitations}

## Ethics

Nobody here is real.

## Changelog

{changelog}
"""


@dataclass(frozen=True)
class Dataset:
    """One version of a dataset. Its card's figures follow `rows`."""

    rows: list = field(default_factory=sound_rows)
    manifest: dict | str | None = field(default_factory=lambda: MANIFEST)
    folder: str = FOLDER
    version: str = "1.0.0"
    day: str = "2026-03-01"
    limitations: str = "- It is small."
    changelog: str = "- v1.0.0 (2026-03-01): First release."
    extra: dict = field(default_factory=dict)  # more files, or others in place of these; None leaves one out

    def but(self, **changes):
        return replace(self, **changes)

    def next(self, version, summary="Checked the rows.", **changes):
        changelog = f"- v{version} (2026-04-01): {summary}\n{self.changelog}"
        return self.but(**{"version": version, "day": "2026-04-01", "changelog": changelog, **changes})

    def card(self):
        lines = []
        for axis, settings in self.manifest.get("axes", {}).items() if isinstance(self.manifest, dict) else ():
            counts = Counter(row[axis] for row in self.rows if isinstance(row.get(axis), str))
            for group, target in settings.get("targets", {}).items():
                share = 100 * counts[group] / (counts.total() or 1)
                lines.append(f"| {axis} | {group} | {target} | {counts[group]} | {share:.1f} | {share - target:+.1f} |")
        return CARD.format(**vars(self), examples=len(self.rows), table="\n".join(lines))

    def card_with(self, old, new):
        card = self.files()["card.md"]
        assert old in card
        return self.but(extra={**self.extra, "card.md": card.replace(old, new, 1)})

    def files(self):
        files = {"card.md": self.card(), "dataset.yml": self.manifest, "rows.jsonl": jsonl(self.rows), **self.extra}
        return {name: content for name, content in files.items() if content is not None}


SOUND = Dataset()


def files(content, **manifest):
    """A dataset of just these files, for tests of reading. Its card's figures mean nothing."""
    return Dataset(rows=[], manifest=manifest or None, extra={"rows.jsonl": None, **content})


class Report:
    """What `--format json` printed."""

    def __init__(self, run):
        assert run.exit_code in (0, 1, 3), run.output
        self.text, self.json = run.stdout, json.loads(run.stdout)
        self.verdict = self.json["verdict"]
        assert run.exit_code == {"pass": 0, "fail": 1, "pending": 3}[self.verdict]

    @property
    def findings(self):
        return {(finding["rule"], finding["level"]) for finding in self.json["findings"]}

    def of(self, rule):
        return [finding for finding in self.json["findings"] if finding["rule"] == rule]

    def levels(self, rule):
        return {finding["level"] for finding in self.of(rule)}

    def subjects(self, rule):
        return {finding["subject"]: finding["level"] for finding in self.of(rule)}

    def says(self, rule):
        return " ".join(f"{finding['message']} {finding['fix']}" for finding in self.of(rule))

    @property
    def notes(self):
        return " ".join(self.json["notes"])

    @property
    def dataset(self):
        (only,) = self.json["datasets"]
        return only

    @property
    def required(self):
        return self.dataset["bump"]["required"]

    @property
    def kinds(self):
        return {reason["kind"] for reason in self.dataset["bump"]["reasons"]}

    @property
    def diff(self):
        """Rows added, removed and modified."""
        return tuple(self.dataset["rows"][key] for key in ("added", "removed", "modified"))

    def counts(self, axis):
        return {group["value"]: group["n"] for group in self.dataset["representation"] if group["axis"] == axis}


class Project:
    """A new repository, on `main`."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *args):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *map(str, args)]
        run = subprocess.run(command, cwd=self.path, capture_output=True, text=True, env=os.environ)
        assert run.returncode == 0, run.stderr
        return run.stdout.strip()

    def write(self, contents):
        """Each path's text, bytes, or object (written as JSON, which is YAML too); None deletes it."""
        for name, content in contents.items():
            path = self.path / name
            if content is None:
                path.unlink(missing_ok=True)
                continue
            if isinstance(content, dict | list):
                content = json.dumps(content, ensure_ascii=False, indent=1) + "\n"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def remove(self, folder):
        shutil.rmtree(self.path / folder, ignore_errors=True)
        return self

    def save(self, dataset):
        self.remove(dataset.folder)
        return self.write({f"{dataset.folder}/{name}": content for name, content in dataset.files().items()})

    def commit(self, message="Change"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self

    def switch(self, *args):
        self.git("switch", "--quiet", *args)
        return self

    def start(self, base=SOUND, policy=None, others=None):
        """Commits the base, CODEOWNERS and the policy on `main`, and switches to the branch `change`."""
        if base:
            self.save(base)
        self.write({".github/CODEOWNERS": "* @acme/data\n", ".govbot.yml": policy, **(others or {})})
        return self.commit("Start").switch("-c", "change")

    def change(self, base, head, policy=None, others=None):
        return self.start(base, policy, others).remove((base or head).folder).save(head).commit()

    def run(self, *args, cwd="."):
        """Runs govbot in this process. The result has `exit_code`, `stdout`, `stderr` and `output`."""
        with contextlib.chdir(self.path / cwd):
            return CliRunner().invoke(govbot, list(map(str, args)), catch_exceptions=False)

    def check(self, *args, results=None):
        if results is not None:
            path = self.path.with_name("results.jsonl")
            path.write_text(jsonl(results), encoding="utf-8")
            args = (*args, "--results", path)
        return Report(self.run("check", "--format", "json", *args))


def hub_features(*classes):
    """The first `features` in a Hugging Face card's `dataset_info`: an id, a text, and a label with these classes."""
    texts = "".join(f"  - name: {name}\n    dtype: string\n" for name in ("id", "text"))
    names = "\n".join(f"          '{number}': {name}" for number, name in enumerate(classes))
    return f"  features:\n{texts}  - name: label\n    dtype:\n      class_label:\n        names:\n{names}"
