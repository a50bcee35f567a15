"""What pairing edited rows without an id costs, against the same rows with ids. Run `python -m benchmarks.pairing`."""

import json
import random
import resource
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

WORDS = [f"w{rank}" for rank in range(1, 20_001)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, 20_001)))  # Zipf's law, as in real text


def check_seconds(rows: int, *, has_id: bool) -> float:
    """The processor time of a check in which each row of 300 words has five replaced, and the rows are shuffled."""
    chance = random.Random(0)
    texts = [chance.choices(WORDS, cum_weights=WEIGHTS, k=300) for _ in range(rows)]
    with tempfile.TemporaryDirectory() as root:
        file = Path(root, "datasets/bench/rows.jsonl")
        file.parent.mkdir(parents=True)

        def write(order: list[int]) -> None:
            found = (({"id": i} if has_id else {}) | {"text": " ".join(texts[i])} for i in order)
            file.write_text("".join(json.dumps(row) + "\n" for row in found), encoding="utf-8")

        write(list(range(rows)))
        git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        for args in ["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"], ["switch", "-qc", "change"]:
            subprocess.run([*git, *args], cwd=root, check=True)
        for text in texts:
            for at in chance.sample(range(300), 5):
                text[at] = chance.choice(WORDS)
        write(chance.sample(range(rows), rows))
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [str(Path(sys.executable).with_name("govbot")), "check", "--format", "json"]
        report = json.loads(subprocess.run(command, cwd=root, capture_output=True, check=False).stdout)
        assert report["datasets"][0]["rows"]["modified"] == rows
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


if __name__ == "__main__":
    for size in 1500, 15_000:
        with_ids, without = check_seconds(size, has_id=True), check_seconds(size, has_id=False)
        print(f"{size:,} rows: {with_ids:.2f} s with ids, {without:.2f} s without, {without / with_ids:.1f} times")
