"""A history gives the same bumps whether each version is counted anew or its counts are carried over."""

import random

import pytest

from builders import FOLDER, jsonl, table
from govbot.row_engine.carried import Earlier

GROUPS = ["p", "p", "P", "q", "q", "r", None]
MANIFESTS = [
    {"id": "key", "text": "text", "axes": {"g": {"optional": True}}},
    {"axes": {"g": {"targets": {"p": 50, "q": 50}}, "topic": {"optional": True}}},
    {"id": [], "axes": {"g": {"multi": True}}},
    {},
]


def history(project, seed):
    chance, made = random.Random(seed), iter(range(10**6))

    def row():
        number = next(made)
        return {"key": number, "g": chance.choice(GROUPS), "text": f"a text that is long enough, {number}", "label": 0}

    def some(rows, **values):
        chosen = set(chance.sample(range(len(rows)), chance.choice([1, 3, 15])))
        return [old | values if index in chosen else old for index, old in enumerate(rows)]

    steps = [
        lambda rows: rows + [row() for _ in range(chance.choice([1, 12]))],
        lambda rows: rows[2:],
        lambda rows: [old for old in rows if old["g"] != "r"],
        lambda rows: chance.sample(rows, len(rows)),
        lambda rows: some(rows, label=chance.randrange(3)),
        lambda rows: some(rows, g=chance.choice([*GROUPS, "s"])),
        lambda rows: [
            old | {"text": rows[-index]["text"]} if 0 < index < 14 else old for index, old in enumerate(rows)
        ],
        lambda rows: some(rows, slice_tags=chance.choice(["topic:a", "Topic:b"])),
        lambda rows: [*rows, row() | chance.choice([{"id": 1}, {"g": "ada@example.com"}])],
        lambda rows: [old for old in rows if "id" not in old and "@" not in str(old["g"])],
    ]
    rows, manifest = [row() for _ in range(60)], MANIFESTS[seed % 4]
    for _ in range(18):
        rows = chance.choice(steps)(rows)
        name, write = ("csv", table) if seed % 5 == 4 else ("jsonl", jsonl)
        content = write(rows[10:]) + '{"' * (chance.random() < 0.05)
        project.write({f"{FOLDER}/a.{name}": write(rows[:10]), f"{FOLDER}/b.{name}": content})
        project.write({f"{FOLDER}/dataset.yml": manifest if chance.random() < 0.95 else MANIFESTS[0]}).commit()


@pytest.mark.parametrize("seed", range(8))
def test_carrying_counts_over_changes_no_bump(project, monkeypatch, seed):
    history(project, seed)
    carried, carried_to = [], Earlier.carried_to
    monkeypatch.setattr(Earlier, "carried_to", lambda *args: carried.append(carried_to(*args)) or carried[-1])
    fast = project.run("log", "--format", "json")
    assert fast.exit_code == 0, fast.output
    assert any(carried) if "axes" in MANIFESTS[seed % 4] else carried
    monkeypatch.setattr(Earlier, "reads_like", lambda *_: False)
    assert project.run("log", "--format", "json").stdout == fast.stdout
