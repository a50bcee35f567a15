"""A dataset of 300 rows that breaks no rule, and changes to it."""

import json
from collections import Counter

FOLDER = "eval/datasets/golden"
ROWS_FILE = f"{FOLDER}/rows.jsonl"
OWNERS = ".github/CODEOWNERS"
SECRET = "my landlord never repaired the boiler"  # row content, which nothing may show
TARGETS = {
    "age_band": {"18-24": 20, "25-34": 40, "35-54": 30, "55+": 10},
    "channel": {"chat": 66.7, "voice": 33.3},
    "language": {"en": 50, "tr": 50},
}
AGES = [age for age, share in TARGETS["age_band"].items() for _ in range(3 * share)]
ROWS = [
    {
        "id": f"r{n:03}",
        "text": f"{SECRET} in week {n}",
        "label": ("escalate", "resolve")[n % 5 < 3],
        "slice_tags": {"age_band": age, "channel": "chat" if n % 3 else "voice", "language": ("en", "tr")[n % 2]},
    }
    for n, age in enumerate(AGES)
]
CARD = """\
# Dataset Card — {name} v{version}

* **Version:** v{version}
* **Date:** 2026-03-01
* **Owners:** @ada
* **Purpose:** Checks the support assistant before each release.
* **Examples:** {examples}
* **Source:** Generated for these tests.

## Intended use

Comparing releases.

## Example structure

A message, its label and its tags.

## Representation

| Axis | Group | Target % | Rows | Actual % | Difference |
|---|---|---|---|---|---|
{table}

## Slice axes

Age band, channel and language.

## Known limitations

- Every row is synthetic.

## Ethics

No row is about a real person.

## Changelog

{entry}- v1.0.0 (2026-01-01): First release.
"""


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def dataset(version="1.0.0", rows=ROWS, folder=FOLDER, targets=TARGETS):
    table = []
    for axis, groups in targets.items():
        counts = Counter(row["slice_tags"][axis] for row in rows)
        for group, target in groups.items():
            share = 100 * counts[group] / len(rows)
            table.append(f"| {axis} | {group} | {target} | {counts[group]} | {share:.1f} | {share - target:.1f} |")
    entry = "" if version == "1.0.0" else f"- v{version} (2026-03-01): Revised rows (#1). Reason: mislabelled.\n"
    name = folder.rpartition("/")[2]
    card = CARD.format(name=name, version=version, examples=len(rows), table="\n".join(table), entry=entry)
    manifest = {"id": "id", "axes": {axis: {"targets": groups} for axis, groups in targets.items()}}
    files = {"rows.jsonl": jsonl(rows), "card.md": card, "dataset.yml": json.dumps(manifest)}
    return {f"{folder}/{name}": content for name, content in files.items()}


def relabelled(index=0):
    return [row | {"label": "escalate"} if n == index else row for n, row in enumerate(ROWS)]


def results(rows=ROWS, wrong=lambda n, row: n % 11 == 0):
    return jsonl({"id": row["id"], "label_accuracy": int(not wrong(n, row))} for n, row in enumerate(rows))


def policy(**keys):
    return {".govbot.yml": json.dumps(keys)}


BASE = dataset() | {OWNERS: "/eval/datasets/ @ada @bo\n", "README.md": "Evaluation sets.\n"}
PATCH = dataset("1.0.1", relabelled())
MINOR = dataset("1.1.0", ROWS[1:])
MAJOR = dataset("2.0.0", [row | {"source": "synthetic"} for row in ROWS])
UNDERSTATED = dataset("1.0.1", ROWS[1:])
UNFAIR = results(wrong=lambda n, row: n % 11 == 0 or (row["slice_tags"]["age_band"] == "55+" and n % 5 < 2))


def hosted(hub, name="acme/evals"):
    """A repository with the dataset on main, and four people who can write."""
    repo = hub.create(name)
    repo.permissions = dict.fromkeys(["author", "ada", "bo", "cy"], "write") | {"root": "admin"}
    repo.commit(BASE)
    return repo
