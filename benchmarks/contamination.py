"""The search of held-out files: `python -m benchmarks.contamination scale|accuracy --help`."""

import json
import os
import random
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import click

from benchmarks.measure import GOVBOT, run
from benchmarks.public import FILE, batches_in
from govbot.trust.near import NearIndex, is_near_duplicate
from govbot.trust.texts import normalise


@click.group()
def main() -> None:
    pass


def column(path: Path, field: str) -> list[bytes]:
    return [normalise(value) for batch in batches_in(path) for value in batch.values(field)]


def found_in(texts: Sequence[bytes], corpus: Sequence[bytes]) -> dict[int, int]:
    """Each text that the index finds, with the corpus's text that it was found near."""
    index = NearIndex(texts)
    return {number: at for at, number in index.matches(corpus)}


def edited(text: bytes, percent: int, vocabulary: Sequence[bytes], chance: random.Random) -> bytes:
    """So many percent of the words, and at least one, are each replaced, deleted or followed by a new word."""
    words = text.split()
    for at in chance.sample(range(len(words)), max(1, len(words) * percent // 100)):
        other = chance.choice(vocabulary)
        words[at] = chance.choice([other, b"", b"%b %b" % (words[at], other)])
    return b" ".join(b" ".join(words).split())


@main.command()
@click.argument("test", type=FILE)
@click.argument("train", type=FILE)
@click.argument("field")
@click.option("--label", help="A field that a true copy shares with its original.")
def accuracy(test: Path, train: Path, field: str, label: str | None) -> None:
    """Precision and recall of near matches, against every pair compared and against planted copies."""
    corpus, rows = column(train, field), column(test, field)
    known = set(corpus)
    kept = [number for number, text in enumerate(rows) if text and text not in known]
    texts = [rows[number] for number in kept]
    found = found_in(texts, corpus)
    truth = {number for number, text in enumerate(texts) if any(is_near_duplicate(text, other) for other in corpus)}
    print(f"{len(rows):,} rows against {len(corpus):,}: {len(rows) - len(texts)} exact.")
    print(f"Every pair compared: {len(truth)} near; found {len(found)}, of which {len(truth & found.keys())} are.")
    if label:
        ours, theirs = column(test, label), column(train, label)
        print(f"Same {label} as their match: {sum(ours[kept[own]] == theirs[at] for own, at in found.items())}.")
    chance, vocabulary = random.Random(1), b" ".join(corpus).split()
    for percent in 5, 10, 15, 20, 40:
        planted = set(chance.sample(range(len(texts)), len(texts) // 2))
        copies = [edited(texts[number], percent, vocabulary, chance) for number in sorted(planted)]
        flagged = found_in(texts, [*corpus, *copies]).keys()
        right = len(planted & flagged)
        print(
            f"Half of the rows planted with {percent}% of the words edited: recall {100 * right / len(planted):.1f}%, "
            f"precision {100 * right / max(1, len(flagged)):.1f}%."
        )


def made_up(samples: Sequence[bytes], chance: random.Random) -> Iterator[bytes]:
    """Endless texts as long as the samples, in which each word follows the last as it does in them."""
    after = defaultdict(list)
    for first, second in pairwise(b" ".join([*samples, samples[0]]).split()):
        after[first].append(second)
    while True:
        words = chance.choice(samples).split()
        for at in range(1, len(words)):
            words[at] = chance.choice(after[words[at - 1]])
        yield b" ".join(words)


@main.command()
@click.argument("sample", type=FILE)
@click.argument("field")
@click.option("--rows", default=10_000, show_default=True)
@click.option("--corpus", default=1_000_000, show_default=True)
def scale(sample: Path, field: str, rows: int, corpus: int) -> None:
    """Time and memory of `govbot check`, on texts made up from the sample's, with 100 exact and 100 edited copies."""
    chance, samples = random.Random(1), list(filter(None, column(sample, field)))
    stream = made_up(samples, chance)
    texts = [next(stream) for _ in range(rows)]
    copies = [*texts[:100], *(edited(own, 10, [b"zebra"], chance) for own in texts[100:200])]
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        git = ["git", "-C", name, "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        subprocess.run([*git, "init", "--quiet", "--initial-branch=main"], check=True)
        subprocess.run([*git, "commit", "--quiet", "--allow-empty", "--message=Start"], check=True)
        (root / "datasets/bench").mkdir(parents=True)
        (root / "datasets/bench/dataset.yml").write_text("text: [text]\nheld_out_from: [train.jsonl]\n")
        others = (copies[at] if at < len(copies) else next(stream) for at in range(corpus))
        for path, own in ("datasets/bench/rows.jsonl", texts), ("train.jsonl", others):
            with (root / path).open("w") as file:
                file.writelines(json.dumps({"id": at, "text": text.decode()}) + "\n" for at, text in enumerate(own))
        command = [GOVBOT, "check", "--format", "json"]
        watched, before, timed = run(command, root, memory=True), sum(os.times()[2:4]), run(command, root)
        busy = sum(os.times()[2:4]) - before
        size = (root / "train.jsonl").stat().st_size >> 20
    print(f"{rows:,} rows against {corpus:,} ({size} MiB): {timed.seconds:.1f} s, {watched.mib:.0f} MiB.")
    print(f"Processor time: {busy:.1f} s.")
    print(json.loads(timed.output)["datasets"][0]["overlap"])


if __name__ == "__main__":
    main()
