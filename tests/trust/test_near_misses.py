"""A changed file that `held_out_from` narrowly misses is searched too."""

import gzip

import pytest

from builders import MANIFEST, SOUND, edited, jsonl, table
from govbot.dataset.near_misses import is_narrowly_missed

CLEAN, LEAK = jsonl([{"text": "Nothing like any row."}]), jsonl(SOUND.rows[:3])


def guarded(*patterns):
    return SOUND.but(manifest=MANIFEST | {"text": ["text"], "held_out_from": ["training/*.jsonl", *patterns]})


def start(project, others=None, policy=None):
    return project.start(guarded(), policy, {"training/a.jsonl": CLEAN, "training/b.jsonl": CLEAN, **(others or {})})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.ndjson", LEAK),
        ("b.jsonl.gz", gzip.compress(LEAK.encode())),
        ("new/b.jsonl", LEAK),
        ("b.csv", table(SOUND.rows[:3])),
    ],
    ids=["ndjson", "gzip", "subfolder", "csv"],
)
def test_a_leak_is_found_and_ends_when_the_rows_go(project, name, content):
    report = start(project).write({"training/b.jsonl": None, f"training/{name}": content}).commit().check()
    assert report.levels("contamination") == {"error"} and f"training/{name}" in report.says("contamination")
    assert project.write({f"training/{name}": None}).check().verdict == "pass"


@pytest.mark.parametrize("pattern", ["training/*.ndjson", "!training/c.ndjson"])
def test_a_clean_file_is_named_until_a_pattern_settles_it(project, pattern):
    report = start(project).write({"training/c.ndjson": CLEAN}).check()
    assert report.findings == set() and "misses `training/c.ndjson`" in report.notes
    assert "misses" not in project.save(guarded(pattern)).check().notes


def test_an_excluded_file_is_not_searched(project):
    report = start(project).write({"training/c.ndjson": LEAK}).save(guarded("!training/c.ndjson")).check()
    assert report.of("contamination") == report.of("manifest-loosened") == []


def test_a_file_that_cannot_be_read_is_named_and_blocks_nothing(project):
    report = start(project).write({"training/c.h5": "x", "training/d.json": "{"}).check()
    assert report.findings == set() and "cannot be read" in report.notes


@pytest.mark.parametrize("is_exported_again", [False, True])
def test_an_export_of_the_dataset_blocks_no_correction(project, is_exported_again):
    head = guarded().next("1.0.1", rows=edited(SOUND.rows))
    start(project, {"training/golden.csv": table(SOUND.rows)}).save(head)
    assert (
        project.write({"training/golden.csv": table(head.rows)} if is_exported_again else {}).check().findings == set()
    )


def test_an_existing_leak_stays_one_when_its_file_is_renamed(project):
    start(project, {"training/b.jsonl": LEAK}, {"existing_gaps": "warn"})
    report = project.write({"training/b.jsonl": None, "training/b.ndjson": LEAK}).check()
    assert report.levels("contamination") == {"warning"}


@pytest.mark.parametrize(
    ("pattern", "missed", "unmeant"),
    [
        (
            "training/*.jsonl",
            "training/A.JSONL training/test_rows.txt training/chat_logs.csv",
            "training/a.jsonl training/results.csv training/lr.yml training/archive/a.jsonl training/a.py other/a.csv",
        ),
        ("training/*", "training/more/a.jsonl", "training/runs/1/a.jsonl training/more/README.txt"),
        ("training/*.csv", "training/decontaminated.json", "training/eval/a.csv training/contaminated.json"),
        ("sets/*.jsonl", "sets/a.csv", "sets/golden-v1/rows.jsonl"),
        ("sets/train.jsonl", "sets/train/a.jsonl", "sets/golden-v1/rows.jsonl"),
        (
            "data/train.jsonl",
            "data/train_2.jsonl data/train/a.csv data/v2/train.csv",
            "data/test.jsonl data/train_eval.csv",
        ),
        ("data/*.jsonl", "data/a.parquet", "data/eval/a.jsonl data/config.json"),
        ("outputs/sft/*.jsonl", "outputs/sft/a.csv", "outputs/a.csv"),
        ("*.jsonl", "a.csv", "docs/a.jsonl package.json"),
        ("prompts/*.md", "", "prompts/cases/a.jsonl"),
    ],
)
def test_what_a_pattern_means(pattern, missed, unmeant):
    paths = f"{missed} {unmeant}".split()
    assert [path for path in paths if is_narrowly_missed([pattern], path, "sets/golden-v0")] == missed.split()
