"""`tag`, `export`, versions as commits, and the fingerprint."""

import json

import pytest

import govbot
from builders import FOLDER, SOUND, Project, Report, edited, files, jsonl, table

SECOND = SOUND.next("1.0.1", rows=edited(SOUND.rows))
THIRD = SECOND.next("1.0.2", rows=edited(SECOND.rows, 1))


@pytest.fixture(autouse=True)
def _identity(monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_NAME", "Ada")
    monkeypatch.setenv("GIT_COMMITTER_EMAIL", "ada@example.com")


def land(project, *datasets):
    return [project.save(dataset).commit().git("rev-parse", "HEAD") for dataset in datasets]


def tags(project):
    return {name: project.git("rev-parse", f"{name}^{{commit}}") for name in project.git("tag").split()}


def exported(project, *args):
    run = project.run("export", *args)
    assert run.exit_code == 0, run.output
    return [json.loads(line) for line in run.stdout.splitlines()]


def audited(project):
    return Report(project.run("audit", "--format", "json"))


def test_a_version_is_tagged_at_its_merge_and_an_unmerged_one_is_not(project):
    first, _ = land(project, SOUND, SOUND.but(limitations="- It is tiny."))
    land(project.switch("-c", "topic"), SECOND)
    project.switch("main").git("merge", "--no-ff", "--no-edit", "topic")
    merge, fingerprint = project.git("rev-parse", "HEAD"), audited(project).dataset["fingerprint"]
    land(project.switch("-c", "later"), THIRD)
    assert project.run("tag").exit_code == 0
    assert tags(project) == {"support-v1.0.0": first, "support-v1.0.1": merge}
    assert fingerprint in project.git("cat-file", "tag", "support-v1.0.1")
    assert "Nothing to tag" in project.run("tag").stdout
    assert exported(project, "--version", "1.0.2") == THIRD.rows


@pytest.mark.parametrize(
    "versions, expected",
    [
        ({"a/datasets/qa": "1.0.0", "b/datasets/qa": "1.0.0"}, ["a/datasets/qa-v1.0.0", "b/datasets/qa-v1.0.0"]),
        ({"datasets/qa-v1": "1.0.0", "datasets/qa-v2": "2.0.0"}, ["qa-v1.0.0", "qa-v2.0.0"]),
        ({"datasets/qa-v1": "1.0.0", "datasets/qa-v2": "1.0.0"}, ["datasets/qa-v1-v1.0.0", "datasets/qa-v2-v1.0.0"]),
        ({"datasets/my set": "1.0.0", "datasets/v1": "1.0.0"}, ["datasets/my_set-v1.0.0", "datasets/v1-v1.0.0"]),
        ({"datasets/görüş": "1.0.0"}, ["görüş-v1.0.0"]),
    ],
)
def test_names(project, versions, expected):
    land(project, *(SOUND.but(folder=folder, version=version) for folder, version in versions.items()))
    assert (project.run("tag").exit_code, list(tags(project))) == (0, expected)


def test_the_last_of_two_sets_of_rows_is_tagged(project):
    _, last, _ = land(project, SOUND, SOUND.but(rows=SECOND.rows), SECOND.but(version="1.0.0", limitations="- No."))
    run = project.run("tag")
    assert (run.exit_code, tags(project)) == (0, {"support-v1.0.0": last}) and "2 sets of rows" in run.stdout


def test_rows_that_land_ahead_of_their_card_belong_to_the_next_version(project):
    first, _, second = land(project, SOUND, SOUND.but(rows=SECOND.rows), SECOND)
    assert (project.run("tag").exit_code, tags(project)) == (0, {"support-v1.0.0": first, "support-v1.0.1": second})
    assert exported(project, "--version", "1.0.0") == SOUND.rows


def test_a_tag_at_other_rows_stays_and_fails_the_audit_until_there_is_a_new_version(project):
    (first,) = land(project, SOUND)
    project.run("tag")
    land(project, SOUND.but(rows=SOUND.rows[::-1]))
    assert not audited(project).of("release-tag") and project.run("tag").exit_code == 0
    land(project, SOUND.but(rows=SECOND.rows))
    run = project.run("tag")
    assert (run.exit_code, tags(project)) == (1, {"support-v1.0.0": first}) and "support-v1.0.0" in run.stdout
    assert audited(project).subjects("release-tag") == {"support-v1.0.0": "error"}
    land(project, SECOND)
    assert not audited(project).of("release-tag") and project.run("tag").exit_code == 0


def test_a_moved_dataset_keeps_its_versions(project):
    land(project, SOUND, SECOND)
    project.run("tag")
    land(project.remove(FOLDER), SECOND.but(folder="evals/datasets/support"))
    assert project.run("tag").exit_code == 0 and not audited(project).of("release-tag")
    assert exported(project, "support", "--version", "v1.0.0") == SOUND.rows


def test_push(project, tmp_path):
    def clone(name, *options):
        project.git("clone", "--quiet", *options, project.path.as_uri(), tmp_path / name)
        return Project(tmp_path / name)

    first, second, third = land(project, SOUND, SECOND, THIRD)
    ada, bo = clone("ada"), clone("bo")
    project.git("tag", "support-v1.0.1", first)
    ada.git("tag", "private", first)
    run = ada.run("tag", "--push")
    assert run.exit_code == 1 and "support-v1.0.1" in run.stdout
    assert tags(project) == {"support-v1.0.0": first, "support-v1.0.1": first, "support-v1.0.2": third}
    project.git("tag", "--delete", "support-v1.0.1")
    assert (bo.run("tag", "--push").exit_code, tags(project)["support-v1.0.1"]) == (0, second)
    run = clone("shallow", "--depth=1").run("tag")
    assert run.exit_code == 2 and "--unshallow" in run.stderr


def test_a_version_that_origin_lacks_is_not_pushed_with_its_tag(project, tmp_path):
    project.git("init", "--quiet", "--bare", origin := tmp_path / "origin.git")
    first, _ = land(project, SOUND, SECOND)
    project.git("remote", "add", "origin", origin)
    project.git("push", "--quiet", "origin", f"{first}:refs/heads/main")
    assert project.run("tag", "--push").exit_code == 0
    assert project.git("--git-dir", origin, "tag") == "support-v1.0.0"


def test_a_version_stands_for_a_commit_unless_a_ref_has_its_name(project):
    first, _, _ = land(project, SOUND, SECOND, THIRD)
    assert project.check("--base", "1.0.0", "--head", "support-v1.0.2").diff == (0, 0, 2)
    assert govbot.check(project.path, base="v1.0.1").datasets[0].rows.modified == 1
    assert "1.0.2" not in project.run("log", "--head", "1.0.1").stdout
    project.git("branch", "1.0.1", first)
    assert project.check("--base", "1.0.1").diff == (0, 0, 2)
    assert exported(project, "--version", "1.0.1") == SECOND.rows
    run = project.run("diff", "--base", "3.0.0")
    assert run.exit_code == 2 and "1.0.2, 1.0.1, 1.0.0" in run.stderr


def test_a_version_that_two_datasets_have_needs_a_name(project):
    land(project, SOUND, files({"rows.csv": "id\n1\n"}).but(folder="datasets/other"), SECOND)
    run = project.run("diff", "--base", "1.0.0")
    assert run.exit_code == 2 and "`other-v1.0.0`, `support-v1.0.0`" in run.stderr
    assert "1 edited" in project.run("diff", "support", "--base", "1.0.0").stdout
    assert exported(project, "other", "--version", "1.0.0") == [{"id": "1"}]


def test_export_keeps_values_and_prints_nothing_of_a_broken_dataset(project):
    line = '{"z":1.0,"id":12345678901234567890123,"a":"ş\\u2028"}\n'
    assert project.save(files({"rows.jsonl": line})).run("export").stdout == line
    run = project.save(files({"rows.jsonl": jsonl(SOUND.rows) + "{"})).run("export")
    assert (run.exit_code, run.stdout, "rows.jsonl:201" in run.stderr) == (2, "", True)
    assert project.save(files({"rows.db": b"\0"})).run("export").exit_code == 2


def test_rows_in_python(project):
    land(project, SOUND, SECOND)
    project.save(THIRD)
    assert list(govbot.rows("support", "1.0.0", path=project.path)) == SOUND.rows
    assert list(govbot.rows("support", path=project.path)) == THIRD.rows
    assert list(govbot.rows(project.path / FOLDER, "1.0.0", path=project.path)) == SOUND.rows
    with pytest.raises(govbot.CannotRun, match="nor a version"):
        govbot.rows("support", "9.0.0", path=project.path)


def test_the_fingerprint(project):
    def of(content):
        return audited(project.save(files(content))).dataset["fingerprint"]

    rows = SOUND.rows
    assert of({"a.csv": table(rows[:50], ";", "\r\n"), "b.json": rows[:49:-1]}) == of({"rows.jsonl": jsonl(rows)})
    assert len({of({"rows.jsonl": jsonl(other)}) for other in (rows, rows[1:], rows + rows[:1] * 2, edited(rows))}) == 4
    assert project.start().save(SECOND).check().dataset["fingerprint"] is None


def test_a_finished_report_with_another_fingerprint_is_for_other_rows(project):
    project.change(SOUND, SECOND).check(results=[{"id": row["id"], "label_accuracy": 1} for row in SOUND.rows])
    project.run("slices", "--results", "../results.jsonl", "--output", "../report.json")
    assert not project.save(SECOND.but(rows=SECOND.rows[::-1])).check("--results", "../report.json").of("results")
    report = project.save(SECOND.but(rows=THIRD.rows)).check("--results", "../report.json")
    assert report.levels("results") == {"error"} and "other rows" in report.says("results")


def test_data_that_cannot_be_read_is_tagged_with_no_fingerprint(project):
    _, last = land(project, *(files({"rows.db": content}) for content in (b"\0a", b"\0b")))
    assert (project.run("tag").exit_code, tags(project)) == (0, {"support-v1.0.0": last})
    assert "Fingerprint" not in project.git("cat-file", "tag", "support-v1.0.0")
    assert audited(project).dataset["fingerprint"] is None


def test_a_version_whose_dvc_data_is_not_at_hand_is_not_exported_in_part(project):
    pointer = f"outs:\n- md5: {'a' * 32}\n  size: 9\n  hash: md5\n  path: more.jsonl\n"
    land(project, SOUND.but(extra={"more.jsonl.dvc": pointer}))
    run = project.run("export", "--version", "1.0.0")
    assert (run.exit_code, run.stdout) == (2, "") and "more.jsonl.dvc" in run.stderr


def test_init_adds_the_workflow_that_tags_only_if_asked(project):
    def workflows(*options):
        assert project.run("init", FOLDER, *options).exit_code == 0
        return {path.name for path in (project.path / ".github/workflows").iterdir()}

    project.start()
    assert "govbot-tags.yml" not in workflows()
    assert "govbot-tags.yml" in workflows("--tags")
    assert "govbot.yml" in project.write({".github/workflows/govbot.yml": None}).run("init", FOLDER).stdout


def test_a_deleted_datasets_versions_can_still_be_loaded(project):
    land(project, SOUND, SECOND)
    project.remove(FOLDER).commit().commit()
    assert exported(project, "support", "--version", "1.0.0") == SOUND.rows
    assert project.run("export", "other", "--version", "1.0.0").exit_code == 2


def test_export_prints_null_for_numbers_that_json_lacks(project):
    project.save(files({"rows.jsonl": '{"id": 1, "a": [NaN, -Infinity, Infinity], "b": "\\" NaN, Infinity"}\n'}))
    assert exported(project) == [{"id": 1, "a": [None] * 3, "b": '" NaN, Infinity'}]


def test_export_takes_a_tag_whose_name_is_no_version_in_the_history(project):
    first, *_ = land(project, SOUND, SECOND, THIRD)
    for name in "v7.2.0", "golden-v7.2.0", "v1.0.1":
        project.git("tag", name, first)
    assert exported(project, "--version", "v7.2.0") == exported(project, "--version", "golden-v7.2.0") == SOUND.rows
    assert exported(project, "--version", "v1.0.1") == SECOND.rows
    assert project.run("export", "--version", "v7.3.0").exit_code == 2
