"""A made-up evaluation set for a model that scores interview answers, and that model's results."""

import random
from collections import Counter
from itertools import combinations, product

from govbot.formats.values import Row

TARGETS = {
    "age_band": {"18-24": 15, "25-34": 35, "35-44": 30, "45-54": 15, "55+": 5},
    "gender": {"woman": 47, "man": 47, "undisclosed": 6},
    "education": {"secondary": 20, "associate": 20, "bachelor": 45, "postgraduate": 15},
    "region": {"north": 30, "south": 30, "east": 20, "west": 20},
    "context": {"first job": 25, "career change": 35, "promotion": 40},
    "complexity": {"simple": 35, "moderate": 45, "hard": 20},
}
ROWS = 600
_CELL_MINIMUM = 4

_SITUATIONS = [
    "Two days before a launch, our supplier sent the wrong parts",
    "A colleague kept missing our weekly handover",
    "I inherited a budget that was already overspent",
    "A regular customer complained about me in front of the team",
    "The rota fell apart when three people left in one month",
    "I found a mistake in a report that had already gone out",
]
_ACTIONS = {
    "advance": ["I called everyone affected and agreed a new plan", "I listed what we knew and asked for help early"],
    "hold": ["I waited to see whether it would sort itself out", "I passed it on to my manager and moved on"],
}
_OUTCOMES = ["We finished a week late.", "It has not happened since.", "I would do it differently now."]


def make_rows(rng: random.Random) -> list[Row]:
    """Rows that meet every target exactly, and the minimum of every cell."""
    columns = {
        axis: [group for group, share in shares.items() for _ in range(share * ROWS // 100)]
        for axis, shares in TARGETS.items()
    }
    for column in columns.values():
        rng.shuffle(column)
    _fill_cells(columns, rng)
    rows = []
    for index in range(ROWS):
        label = rng.choice(list(_ACTIONS))
        rows.append(
            {
                "scenario_id": f"s{index + 1:04}",
                "transcript": ". ".join(map(rng.choice, (_SITUATIONS, _ACTIONS[label], _OUTCOMES))),
                "expected_traits": {trait: rng.randint(1, 5) for trait in ("ownership", "clarity")},
                "expected_label": label,
                "slice_tags": [f"{axis}:{column[index]}" for axis, column in columns.items()],
            }
        )
    return rows


def _fill_cells(columns: dict[str, list[str]], rng: random.Random) -> None:
    """Swaps groups between rows, which keeps every share, until no cell is below the minimum."""
    thin = True
    while thin:
        thin = False
        for first, second in combinations(columns, 2):
            left, right = columns[first], columns[second]
            cells = Counter(zip(left, right, strict=True))
            for a, b in product(TARGETS[first], TARGETS[second]):
                if cells[a, b] < _CELL_MINIMUM:
                    i = rng.choice([i for i in range(ROWS) if left[i] == a and right[i] != b])
                    j = rng.choice([j for j in range(ROWS) if left[j] != a and right[j] == b])
                    right[i], right[j], thin = right[j], right[i], True


def is_oldest(row: Row) -> bool:
    return "age_band:55+" in row["slice_tags"]


def make_results(rows: list[Row], rng: random.Random) -> list[Row]:
    """The model is right nine times in ten, but less often on hard cases and for the oldest candidates."""
    results = []
    for row in rows:
        right = rng.random() < (0.6 if is_oldest(row) else 0.86 if "complexity:hard" in row["slice_tags"] else 0.94)
        results.append(
            {
                "scenario_id": row["scenario_id"],
                "direction_accuracy": int(rng.random() < 0.96),
                "label_accuracy": int(right),
            }
        )
    return results
