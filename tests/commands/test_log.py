import json
from collections import Counter
from importlib import import_module

import pytest

from builders import FOLDER, SOUND, Project, edited
from govbot.repo.blobs import Blobs

SECOND = SOUND.next("1.0.1", rows=SOUND.rows[1:])
THIRD = SECOND.next("1.1.0", rows=edited(SECOND.rows, label="zebra"))


@pytest.fixture
def history(project):
    return project.change(SOUND, SECOND).save(THIRD).commit().save(THIRD.but(limitations="- Old.")).commit()


def steps(project, *args, keys=("version", "declared", "required", "too_low")):
    run = project.run("log", "--format", "json", *args)
    assert run.exit_code == 0, run.output
    return [tuple(step[key] for key in keys) for step in json.loads(run.stdout)["commits"]]


def test_each_commit_has_its_declared_and_required_bump(history):
    assert steps(history) == [
        ("1.1.0", "none", "none", False),
        ("1.1.0", "minor", "patch", False),
        ("1.0.1", "patch", "minor", True),
        ("1.0.0", None, "minor", False),
    ]
    assert steps(history, "-n", "2") == steps(history)[:2]
    assert "1 row removed (`r000`)" in history.run("log").stdout


def test_one_row_is_followed_without_its_content(history):
    def events(row):
        return [
            (version, event["change"], event["fields"])
            for version, (event,) in steps(history, "--id", row, keys=("version", "row"))
        ]

    assert events("r000") == [("1.0.1", "removed", []), ("1.0.0", "added", [])]
    assert events("r001") == [("1.1.0", "modified", ["label"]), ("1.0.0", "added", [])]
    assert "zebra" not in history.run("log", "--id", "r001").stdout
    assert history.run("log", "--id", "nobody").exit_code == 2


def test_git_is_asked_for_each_version_once(history, monkeypatch):
    opened, open_blob = Counter(), Blobs.read
    monkeypatch.setattr(
        Blobs, "read", lambda blobs, oid, path: opened.update([(oid, path)]) or open_blob(blobs, oid, path)
    )
    steps(history)
    assert [n for (_, path), n in opened.items() if path.endswith("rows.jsonl")] == [1, 1, 1]


@pytest.mark.parametrize("options", [[], ["--id", "r001"]])
def test_replaying_in_two_halves_gives_the_same_history(history, monkeypatch, options):
    whole = history.run("log", "--format", "json", *options).stdout
    monkeypatch.setattr(import_module("govbot.commands.log.replay"), "_WORTH_A_PROCESS", 2)
    assert history.run("log", "--format", "json", *options).stdout == whole


def test_a_merged_branch_is_one_change_and_a_rename_is_followed(history):
    history.switch("main").git("merge", "--no-ff", "--no-edit", "change")
    history.git("mv", FOLDER, "datasets/renamed")
    assert steps(history.commit(), keys=("path", "version", "required", "too_low")) == [
        ("datasets/renamed", "1.1.0", "none", False),
        (FOLDER, "1.1.0", "minor", False),
        (FOLDER, "1.0.0", "minor", False),
    ]


def test_an_unreadable_version_does_not_end_the_history(project):
    project.change(SOUND, SOUND.but(extra={"rows.jsonl": "{"})).save(SOUND.next("1.1.0")).commit()
    assert steps(project, keys=("required", "rows")) == [("minor", 200), (None, None), ("minor", 200)]


def test_a_shallow_clone_says_so(history, tmp_path):
    clone = Project(tmp_path / "clone")
    clone.git("pull", "--depth=1", history.path.as_uri(), "change")
    assert "--unshallow" in clone.run("log").stdout
