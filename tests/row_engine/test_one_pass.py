from collections import Counter

import psutil
import pyarrow.parquet
import pytest

from builders import FOLDER, MANIFEST, SOUND, edited, jsonl, sound_rows
from govbot.dataset.folder import Folder
from govbot.formats import streams
from govbot.formats.batches import rows_of
from govbot.pipeline.facts import Subject, observers_for
from govbot.repo import blobs, trees
from govbot.repo.repository import Repository
from govbot.results.grouping import MetricFields
from govbot.row_engine import source
from govbot.row_engine.count import count_rows
from govbot.trust.duplicates import Duplicates
from govbot_rules.config.policy import Policy
from govbot_rules.facts.trust import Trust

LEAKED = "The night porter never came, so I walked down all nine floors to find him."
ROWS = [
    row | {"expert": row["label"], "judge": "other" if index < 40 else row["label"]}
    for index, row in enumerate(sound_rows())
]
EVERYTHING = MANIFEST | {
    "text": ["text"],
    "held_out_from": ["training/**"],
    "labels": {"label": {"raters": ["expert", "judge"], "humans": ["expert"]}},
}
POLICY = {"metrics": {"answer": {"equals": "label", "where": {"channel": "chat"}}}}
BASE = SOUND.but(rows=ROWS, manifest=EVERYTHING)


@pytest.fixture
def opened(monkeypatch):
    """How often each (commit, path) is opened. No batches are kept, as with a large dataset."""
    counts, real_open = Counter(), trees.Tree.open

    def counting_open(tree, path):
        counts[tree.commit, path] += 1
        return real_open(tree, path)

    monkeypatch.setattr(source, "_CACHE_BYTES", 0)
    monkeypatch.setattr(source, "_OPENING_BYTES", 0)
    monkeypatch.setattr(trees.Tree, "open", counting_open)
    return counts


@pytest.mark.parametrize("base", [BASE, None], ids=["edited", "new"])
def test_the_head_is_opened_once_with_every_observer_at_work(project, opened, base):
    rows = edited(ROWS, 1, text=LEAKED)
    rows = edited(rows, 2, text="Write to ayse@example.org")
    rows = edited(rows, 4, text=rows[3]["text"].upper())
    corpus = {"training/a.jsonl": jsonl([{"text": LEAKED}])}
    project.change(base, BASE.next("1.1.0", rows=rows), POLICY, corpus)
    report = project.check("--head", "HEAD", results=[{"id": row["id"], "answer": row["label"]} for row in rows[1:]])
    assert report.dataset["overlap"] == {"contaminated": 1, "near": 0, "duplicates": 1, "conflicting": 1}
    assert report.dataset["agreement"][0]["items"] == 200
    assert "r002" in report.says("personal-data")
    assert "r000" in report.says("results")
    assert opened[project.git("rev-parse", "HEAD").strip(), f"{FOLDER}/rows.jsonl"] == 1


def test_the_same_observers_work_on_the_base(project):
    project.change(BASE.but(rows=edited(ROWS, 4, text=ROWS[3]["text"])), BASE)
    repository = Repository(project.path)
    base = Folder(trees.Tree(repository, repository.commit("main")), FOLDER)
    subject = Subject(name="golden", base=base, head=None, policy=Policy.parse(POLICY))
    counted = count_rows(
        base.source(), observers=lambda rows, has_diff: observers_for(subject, rows, has_diff=has_diff)
    )
    assert counted.observers[Duplicates].added_to(Trust(), counted.census.ids, []).copies.ids == ("r004",)
    assert counted.observers[MetricFields].columns["label"] == [row["label"] for row in ROWS]


def test_a_large_file_is_opened_again_only_to_read_past_its_first_batches(project, opened, monkeypatch):
    monkeypatch.setattr(streams, "_CHUNK", 500)
    monkeypatch.setattr(source, "_OPENING_BYTES", 2000)
    project.change(BASE, BASE)
    repository = Repository(project.path)
    rows = Folder(trees.Tree(repository, commit := repository.commit("main")), FOLDER).source()
    first = next(rows.batches())
    assert list(rows_of(rows.batches())) == list(rows_of(rows.batches())) == ROWS
    opened.clear()
    assert next(rows.batches()).records == first.records
    assert not opened[commit, f"{FOLDER}/rows.jsonl"]


def test_a_base_that_git_starts_on_early_gives_the_same_report(project, monkeypatch):
    project.change(BASE, BASE.next("1.1.0", rows=edited(ROWS, 1, text=LEAKED)[:-1]))
    project.git("repack", "-ad")
    usual = project.check("--head", "HEAD").dataset
    monkeypatch.setattr(blobs, "_SLOW_TO_REBUILD", 0)
    monkeypatch.setattr(blobs, "LARGE_BLOB", 1 << 12)
    assert project.check("--head", "HEAD").dataset == usual


@pytest.mark.parametrize("whole", [False, True])
def test_a_requested_file_that_is_never_opened_leaves_no_process(project, monkeypatch, whole):
    monkeypatch.setattr(blobs, "_SLOW_TO_REBUILD", 0)
    project.change(BASE, BASE)
    repository = Repository(project.path)
    tree, path = trees.Tree(repository, repository.commit("main")), f"{FOLDER}/rows.jsonl"
    tree.size(path)
    before = set(psutil.Process().children())
    with tree.requested(path, whole=whole):
        assert set(psutil.Process().children()) - before
    assert set(psutil.Process().children()) <= before


def test_parquet_that_is_taken_from_git_ahead_gives_the_same_answer(project, monkeypatch):
    project.change(BASE, BASE)
    for branch, rows in ("old", ROWS), ("new", edited(ROWS, 1, text="Another text")[:-2]):
        project.git("checkout", "-B", branch)
        (project.path / FOLDER / "rows.jsonl").unlink(missing_ok=True)
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), project.path / FOLDER / "rows.parquet")
        project.git("add", "--all")
        project.git("commit", "--message", branch)
    usual = project.check("--base", "old", "--head", "new").dataset
    assert (usual["rows"]["modified"], usual["rows"]["removed"]) == (1, 2)
    for module, name in (blobs, "_SLOW_TO_REBUILD"), (blobs, "LARGE_BLOB"), (source, "_CACHE_BYTES"):
        monkeypatch.setattr(module, name, 0)
    assert project.check("--base", "old", "--head", "new").dataset == usual
