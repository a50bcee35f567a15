"""The fastest peer: diffly for the row diff, and Polars for the shares, cells, slices and duplicate texts.

It does the data work of `govbot check`, and none of the rest: no policy, card, CODEOWNERS or personal data.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import polars as pl
from diffly import compare_frames

FOLDER, ID = "datasets/golden", "scenario_id"
METRICS = ["direction_accuracy", "label_accuracy", "hallucination", "range_compliance"]


def git(*args: str, given: bytes | None = None) -> bytes:
    return subprocess.run(["git", *args], input=given, check=True, capture_output=True).stdout


def load(ref: str) -> pl.DataFrame:
    listing = git("ls-tree", "-r", ref, FOLDER).decode().splitlines()
    oids, names = zip(*(line.split()[2:] for line in listing if not line.endswith((".md", ".yml"))), strict=True)
    many = len(oids) > 1
    content = git("cat-file", "--batch=", given="\n".join(oids).encode()) if many else git("cat-file", "blob", oids[0])
    return {"csv": pl.read_csv, "parquet": pl.read_parquet}.get(names[0].rpartition(".")[2], pl.read_ndjson)(content)


def with_axes(rows: pl.DataFrame, axes: list[str]) -> pl.DataFrame:
    ids = [ID] if ID in rows.columns else []
    if "slice_tags" not in rows.columns:
        return rows.select(*ids, *axes)
    return rows.select(*ids, **{axis: pl.col("slice_tags").list.get(n) for n, axis in enumerate(axes)})


def diff(base: pl.DataFrame, head: pl.DataFrame) -> dict:
    if ID not in head.columns:
        old, new = base.hash_rows(), head.hash_rows()
        return {"added": (~new.is_in(old.implode())).sum(), "removed": (~old.is_in(new.implode())).sum()}
    comparison = compare_frames(base, head, primary_key=ID)
    comparison.fraction_same()
    return {
        "added": comparison.num_rows_right_only(),
        "removed": comparison.num_rows_left_only(),
        "modified": comparison.num_rows_joined_unequal(),
    }


def duplicates(rows: pl.DataFrame) -> int:
    """The rows that repeat a text, whatever its case and punctuation. Single spaces go unmatched, which is faster."""
    words = pl.col("transcript").str.to_lowercase().str.replace_all(r"\W{2,}|[^\w ]", " ").str.strip_chars()
    return len(rows) - rows.lazy().select(words.hash().n_unique()).collect(engine="streaming").item()


def slices(rows: pl.DataFrame, axes: list[str], path: str) -> float:
    scored = rows.join(pl.read_ndjson(path), on=ID).with_columns(bin=(pl.col("confidence") * 10).floor().clip(0, 9))
    for axis in axes:
        scored.group_by(axis).agg(pl.len(), *map(pl.mean, METRICS))
        excess = scored.group_by(axis, "bin").agg(excess=(pl.col("confidence") - pl.col("label_accuracy")).sum())
        excess.group_by(axis).agg(pl.col("excess").abs().sum())
    return scored["label_accuracy"].sum()


def main(results: str | None = None) -> None:
    axes = list(json.loads(git("cat-file", "blob", f"change:{FOLDER}/dataset.yml"))["axes"])
    with ThreadPoolExecutor() as pool:
        base, head = pool.map(load, ["main", "change"])
    answer = diff(base, head) | {"head": len(head), "duplicates": duplicates(head)}
    base, head = with_axes(base, axes), with_axes(head, axes)
    for axis in axes:
        base.group_by(axis).len()
        head.group_by(axis).len()
    for pair in combinations(axes, 2):
        head.group_by(pair).len().filter(pl.col("len") < 4)
    if results:
        answer["label_accuracy"] = slices(head, axes, results)
    print(json.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
