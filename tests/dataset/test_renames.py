"""Ruling out pairs of folders by their values never changes which are renames."""

import random
from itertools import product

from builders import jsonl, table
from govbot.dataset import overlap
from govbot.dataset.discovery import find_datasets, pair_datasets
from govbot.repo.repository import Repository
from govbot.repo.trees import WorkingTree


def datasets(project):
    return find_datasets(WorkingTree(Repository(project.path)), [["*"]])


def test_ruling_out_agrees_with_comparing(project):
    chance = random.Random(1)
    for number in range(30):
        fields = chance.choice([["id", "text"], ["id", "text", "label"], ["text", "label"], ["id", "label"], ["other"]])
        rows = [
            {name: n if name == "id" else chance.choice([f"{name} {n}"] * 5 + [None, 1, 1.0]) for name in fields}
            for n in chance.sample(range(6), chance.randint(2, 6))
        ]
        if number % 5 == 0:
            project.write({f"{number}/rows.csv": table(rows)})
        else:
            rows[0].pop(chance.choice(["label", "nothing"]), None)
            project.write({f"{number}/rows.jsonl": jsonl(rows) + "{" * (number == 7)})
        project.write({f"{number}/dataset.yml": chance.choice([None, {"id": []}, {"required": []}])})
    pairs, overlaps = list(product(datasets(project).values(), repeat=2)), overlap.Overlaps()
    compared = [overlap.keeps_half_the_rows(*pair) for pair in pairs]
    assert [overlaps.keeps_half_the_rows(*pair) for pair in pairs] == compared
    assert 60 < sum(compared) < 600


def test_each_renamed_dataset_is_compared_once(project, monkeypatch):
    for number in range(6):
        rows = jsonl([{"id": n, "text": f"row {n} of {number}"} for n in range(4)])
        project.write({f"old-{number}/rows.jsonl": rows, f"new-{5 - number}/rows.jsonl": rows})
    found, compared, read_rows = datasets(project), [], overlap.read_rows
    monkeypatch.setattr(overlap, "read_rows", lambda *pair: compared.append(pair) or read_rows(*pair))
    old, new = ({path: found[path] for path in found if path.startswith(side)} for side in ("old", "new"))
    pairs = pair_datasets(old, new, found)
    assert [(base.path, head.path) for base, head in pairs] == [(f"old-{5 - n}", f"new-{n}") for n in range(6)]
    assert compared == pairs
