"""Writes a repository whose branch `change` alters a dataset in a known way.

It is as users have it: packed, with the manifest that `init` writes, and with texts that have capitals, punctuation,
quotes, line breaks and letters beyond ASCII. Rows have six axes and about 500 bytes, and 1 in 500 repeats an earlier
text. Every row has a result with five metrics. By default 1.5% of the rows change.
"""

import csv
import gzip
import json
import random
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

FOLDER = "datasets/golden"
AXES = {
    "age_band": {"18-24": 15, "25-34": 35, "35-44": 30, "45-54": 15, "55+": 5},
    "gender": {"woman": 45, "man": 50, "undisclosed": 5},
    "education": {"secondary": 20, "associate": 20, "bachelor": 45, "postgraduate": 15},
    "region": {"north": 30, "south": 30, "east": 20, "west": 20},
    "context": {"first-job": 25, "career-change": 35, "promotion": 40},
    "complexity": {"simple": 35, "moderate": 45, "hard": 20},
}
GENERATION = 2  # raise it when the generated data changes, so that no cached repository is reused
BASE_RESULTS = "base-results.jsonl"  # beside the head's
BINARY_METRICS = {"direction_accuracy": 0.9, "label_accuracy": 0.87, "hallucination": 0.02, "range_compliance": 0.99}


@dataclass(frozen=True)
class Shape:
    rows: int
    format: str = "jsonl"  # jsonl, csv, jsonl.gz, parquet, or json (one row in each file)
    change: str = "some"  # some, every-row, new-column, shuffle or one-file
    files: int = 1
    layout: str = "plain"  # plain, no-id, parts or join
    open_values: int = 0  # the groups of a seventh, open axis
    neighbours: int = 0  # other datasets, of 200 files each
    seed: int = 1
    packed: bool = True  # as a clone has it: one version is a delta of the other

    @property
    def name(self) -> str:
        return "-".join(str(value) for value in (*asdict(self).values(), GENERATION))


def _clauses(chance: random.Random) -> list[str]:
    """Runs of six made-up words, of which 3% have an accent and 3% are hyphenated, contracted, numbers or names."""

    def word() -> str:
        letters = "".join(chance.choices("etaoinshrdlcumwfgyp", k=chance.randint(2, 8)))
        forms = {letters: 94, letters[1:] + chance.choice("éüñçøß"): 3, f"{letters}-like": 0.75, f"{letters}’s": 0.75}
        forms |= {str(chance.randrange(2000)): 0.75, letters.title(): 0.75}
        return chance.choices(list(forms), list(forms.values()))[0]

    words = [word() for _ in range(5000)]
    frames = chance.choices(["{},", "{}.", "{}?", '"{}",', "{}.\n"], [60, 30, 5, 3, 2], k=20_000)
    return [frame.format(" ".join(chance.choices(words, k=6))) for frame in frames]


def _versions(shape: Shape, truth: dict) -> Iterator[tuple[int, dict | None, dict | None]]:
    """Each row's number, and its content in the base and in the head."""
    chance = random.Random(shape.seed)
    clauses, texts = _clauses(chance), list[str]()
    pools = [[group for group, share in targets.items() for _ in range(share)] for targets in AXES.values()]
    flat = shape.format == "csv"
    for number in range(shape.rows + max(1, shape.rows // 200) * (shape.change == "some")):
        groups = dict(zip(AXES, map(chance.choice, pools), strict=True))
        if shape.open_values:
            groups["topic"] = f"t{chance.randrange(shape.open_values)}"
        text = "So, " * chance.randrange(2) + " ".join(chance.choices(clauses, k=12 if flat else 6))
        if number < 1000:
            texts.append(text)
        if number % 500 == 499:
            text = chance.choice(texts).replace(",", ";").replace("e", "E")
        row = {
            "scenario_id": f"s{number:08}",
            "transcript": text,
            "expected_label": "advance" if number % 3 else "hold",
        }
        traits = {"openness": number % 5 + 1, "diligence": number % 4 + 1, "warmth": number % 3 + 1}
        tags = [f"{axis}:{group}" for axis, group in groups.items()]
        row |= traits | groups if flat else {"expected_traits": traits, "slice_tags": tags}
        if shape.layout == "no-id":
            del row["scenario_id"]
        old, new, luck = row, row, chance.random()
        if number >= shape.rows:
            old = None
        elif shape.change == "some" and luck < 0.005:
            new = None
        elif shape.change == "new-column":
            new = row | {"locale": "en"}
        elif {"some": luck < 0.01, "every-row": True, "one-file": number == 0}.get(shape.change):
            new = row | {"expected_label": "review"}
        truth["added"] += old is None
        truth["removed"] += new is None
        truth["modified"] += bool(old and new) and old["expected_label"] != new["expected_label"]
        yield number, old, new


class _Writer:
    def __init__(self, folder: Path, shape: Shape) -> None:
        self.folder, self.shape, self.stack = folder, shape, ExitStack()
        self.open: dict[str, object] = {}

    def add(self, number: int, row: dict) -> None:
        shape, name = self.shape, "rows"
        if shape.layout == "parts":
            name = ("train", "validation", "test")[number % 3]
        elif shape.files > 1:
            name = f"rows/{min(number * shape.files // shape.rows, shape.files - 1):05}"
            if name not in self.open:
                self.close()
        elif shape.layout == "join":
            answer = {key: row[key] for key in ("scenario_id", "expected_label", "expected_traits")}
            self._put("answers", answer)
            row = {key: value for key, value in row.items() if not key.startswith("expected_")}
        self._put(name, row)

    def _put(self, name: str, row: dict) -> None:
        if name not in self.open:
            self.open[name] = self._start(self.folder / f"{name}.{self.shape.format}", row)
        self.open[name](row)

    def _start(self, path: Path, first: dict):
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.shape.format == "parquet":
            import pyarrow.parquet

            rows: list[dict] = []
            self.stack.callback(lambda: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path))
            return rows.append
        file = self.stack.enter_context(
            (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8", newline="")
        )
        if self.shape.format == "csv":
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(first)
            return lambda row: writer.writerow(row.values())
        return lambda row: file.write(json.dumps(row, ensure_ascii=False) + "\n")

    def close(self) -> None:
        self.stack.close()
        self.open.clear()


def _write_side(root: Path, shape: Shape, side: int, results: Path) -> dict:
    truth = {"added": 0, "removed": 0, "modified": 0, "head": 0, "label_accuracy": 0}
    folder, chance = root / FOLDER, random.Random(shape.seed)
    rows = ((number, both[side]) for number, *both in _versions(shape, truth) if both[side])
    if side and shape.change == "shuffle":
        rows = sorted(rows, key=lambda _: chance.random())
    shutil.rmtree(folder, ignore_errors=True)
    writer = _Writer(folder, shape)
    run = chance if side else random.Random(f"base {shape.seed}")
    texts = set()
    with results.open("w") as file:
        for number, row in rows:
            writer.add(number, row)
            truth["head"] += 1
            texts.add(hash(row["transcript"].replace(";", ",").replace("E", "e")))
            scores = {name: int(run.random() < rate) for name, rate in BINARY_METRICS.items()}
            truth["label_accuracy"] += scores["label_accuracy"]
            file.write(
                json.dumps({"scenario_id": f"s{number:08}", **scores, "confidence": round(run.random(), 3)}) + "\n"
            )
    writer.close()
    truth["duplicates"] = truth["head"] - len(texts)
    axes = {axis: {"targets": targets} for axis, targets in AXES.items()} | ({"topic": {}} if shape.open_values else {})
    manifest = {"required": ["transcript", "expected_label"], "text": ["transcript"], "axes": axes}
    manifest |= {"no-id": {}, "join": {"id": "scenario_id", "join": ["answers.*"]}}.get(
        shape.layout, {"id": "scenario_id"}
    )
    (folder / "dataset.yml").write_text(json.dumps(manifest, indent=1))
    (folder / "card.md").write_text(_card(truth["head"], side))
    return truth


def _card(rows: int, side: int) -> str:
    table = [
        f"| {a} | {g} | {t} | {rows * t // 100} | {t}.0 | +0.0 |" for a, own in AXES.items() for g, t in own.items()
    ]
    entries = ["- v1.1.0 (2026-02-01): Reviewed. Reason: duplicates.", "- v1.0.0 (2026-01-01): First release."]
    fields = {
        "Version": f"v1.{side}.0",
        "Date": "2026-02-01",
        "Owners": "Data team",
        "Purpose": "Timing.",
        "Examples": rows,
        "Source": "A seed.",
    }
    sections = dict.fromkeys(
        ["Intended use", "Example structure", "Slice axes", "Known limitations", "Ethics"], "Made up."
    )
    sections["Representation"] = "\n".join(
        ["| Axis | Group | Target | Rows | Actual | Difference |", "|-" * 6 + "|", *table]
    )
    sections["Changelog"] = "\n".join(islice(entries, 1 - side, None))
    head = "".join(f"* **{name}:** {value}\n" for name, value in fields.items())
    return f"# Dataset Card — golden v1.{side}.0\n\n{head}" + "".join(
        f"\n## {name}\n\n{body}\n" for name, body in sections.items()
    )


def git(root: Path, *args: str) -> None:
    settings = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *settings, *args], cwd=root, check=True, capture_output=True)


def build(cache: Path, shape: Shape) -> tuple[Path, Path, dict]:
    """The repository (on `change`), the head's results, and the true counts. An earlier build in `cache` is reused."""
    home = cache / shape.name
    root, results, truth = home / "repository", home / "results.jsonl", home / "truth.json"
    if not (truth.exists() and (home / BASE_RESULTS).exists()):
        shutil.rmtree(home, ignore_errors=True)
        (root / ".github").mkdir(parents=True)
        (root / ".github/CODEOWNERS").write_text("/datasets/ @acme/data\n")
        for number in range(shape.neighbours):
            other = root / f"datasets/other-{number}"
            other.mkdir(parents=True)
            (other / "dataset.yml").write_text("id: id\n")
            for row in range(199):
                (other / f"{row}.json").write_text(f'{{"id": {row}}}\n')
        git(root, "init", "--initial-branch=main")
        for side, branch in enumerate(["main", "change"]):
            git(root, "checkout", "-B", branch)
            counts = _write_side(root, shape, side, results if side else home / BASE_RESULTS)
            git(root, "add", "--all")
            git(root, "commit", "--message", branch)
        if shape.packed:
            git(root, "repack", "-ad")
        truth.write_text(json.dumps(counts))
    return root, results, json.loads(truth.read_text())
