"""Outside assets, DVC without its content, media, row schemas, results by text, and `init` of several folders."""

import hashlib
import json

import pytest

from builders import FOLDER, MANIFEST, SOUND, dropping, edited, files, jsonl, sound_rows, table

ROWS = sound_rows()
GRADED = SOUND.but(manifest=MANIFEST | {"assets": ["/graders"]}, extra={"prompt.md": "Be brief."})
GRADERS = {"graders/match.py": "exact = True\n", "app.py": ""}


@pytest.mark.parametrize(
    "change, kinds",
    [
        ({"graders/match.py": "exact = False\n"}, {"other-file-changed"}),
        ({"graders/match.py": None}, {"assets-removed"}),
        ({"graders/match.py": None, "graders/exact.py": GRADERS["graders/match.py"]}, {"other-file-changed"}),
        ({f"{FOLDER}/prompt.md": "Be kind."}, {"other-file-changed"}),
    ],
)
def test_an_outside_asset_is_versioned(project, change, kinds):
    project.start(GRADED, others=GRADERS)
    assert project.write({"app.py": "x = 1\n"}).check().json["datasets"] == []
    assert project.write(change).check().kinds == kinds
    project.run("fix", "--reason", "It was replaced")
    assert project.check().verdict == "pass"


def test_an_outside_asset_that_the_base_branch_names_later(project):
    project.start(SOUND, others=GRADERS).switch("main").save(GRADED).commit().switch("change")
    assert project.write({"graders/match.py": ""}).check().required == "patch"


def test_log_shows_only_the_outside_changes_that_matter(project):
    project.write(GRADERS).commit("Before").start(GRADED)
    project.write({"graders/match.py": "pass\n"}).commit("Grader").write({"app.py": "x = 1\n"}).commit("App")
    commits = json.loads(project.run("log", "--format", "json").stdout)["commits"]
    assert [commit["subject"] for commit in commits] == ["Grader", "Start"]
    assert commits[0]["required"] == "patch"


def in_dvc(project, rows, *, cached=True, note=""):
    content = jsonl(rows).encode()
    md5 = hashlib.md5(content).hexdigest()
    project.write({f".dvc/cache/files/md5/{md5[:2]}/{md5[2:]}": content if cached else b"damaged"})
    pointer = f"outs:\n- md5: {md5}\n  size: {len(content)}\n  hash: md5\n  path: rows.jsonl\n{note}"
    project.write({".dvc/.gitignore": "/cache\n"})
    manifest = MANIFEST | {"files": ["rows.jsonl"]}
    return SOUND.but(rows=rows, manifest=manifest, extra={"rows.jsonl": None, "rows.jsonl.dvc": pointer})


@pytest.mark.parametrize("has_base", [True, False])
@pytest.mark.parametrize("has_head", [True, False])
def test_every_machine_asks_the_same_bump_of_dvc_data(project, has_base, has_head):
    base, head = in_dvc(project, ROWS, cached=has_base), in_dvc(project, edited(ROWS), cached=has_head)
    report = project.change(base, head).check()
    assert report.required == "minor"
    assert report.diff == (0, 0, int(has_base and has_head))
    assert bool(report.of("unread-data")) != (has_base and has_head)
    assert project.run("fix").exit_code == 0
    assert project.check().verdict == "pass"
    assert "**Examples:** 200" in project.read(f"{FOLDER}/card.md")


@pytest.mark.parametrize("cached", [True, False])
def test_moving_rows_into_dvc_loses_none(project, cached):
    head = in_dvc(project, ROWS, cached=cached)
    report = project.change(SOUND.but(manifest=head.manifest), head).check()
    assert (report.kinds, report.of("deletion-reason")) == ({"unread-data-changed"}, [])


def test_a_reworded_dvc_pointer_is_no_change(project):
    report = project.change(in_dvc(project, ROWS), in_dvc(project, ROWS, note="  desc: Rows\n")).check()
    assert report.required == "none"


def clips(rows=range(5), audio=range(5), changed=None, **manifest):
    content = {f"test/audio/{n}.wav": bytes([n, n == changed]) for n in audio}
    metadata = table([{"file_name": f"audio/{n}.wav", "text": f"Sentence {n}"} for n in rows])
    return files({"test/metadata.csv": metadata, **content}, **manifest)


@pytest.mark.parametrize("manifest", [{}, {"id": "file_name", "assets": []}])
def test_a_changed_media_file_is_an_edit_of_its_row(project, manifest):
    report = project.change(clips(**manifest), clips(changed=2, **manifest)).check()
    assert (report.diff, report.dataset["fields"]["modified"]) == ((0, 0, 1), {"file_name": 1})
    assert "(the file changed)" in project.run("diff").stdout
    assert "rows-modified" in project.run("log", "--format", "json").stdout


def test_a_media_file_may_go_only_with_its_row(project):
    (finding,) = project.change(clips(), clips(audio=range(4))).check().of("row-schema")
    assert (finding["level"], finding["line"]) == ("error", 6)
    assert not project.save(clips(range(4), range(4))).check().of("row-schema")
    assert project.save(clips(audio=range(4), media=[])).check().levels("manifest-loosened") == {"error"}


SCHEMA = {"required": ["label"], "properties": {"label": {"enum": ["refund", "other"]}, "text": {"minLength": 5}}}


def with_schema(schema=SCHEMA, rows=ROWS):
    manifest = MANIFEST | {"schema": "row.json"} if schema else MANIFEST
    return SOUND.but(rows=rows, manifest=manifest, extra={"row.json": schema} if schema else {})


def test_a_schema_names_the_line_field_and_keyword_and_no_value(project):
    rows = [*edited(ROWS, 3, label="hlod")[:-1], *dropping(ROWS[-1:], "label")]
    report = project.change(with_schema(), with_schema(rows=rows)).check()
    assert sorted((found["line"], found["subject"]) for found in report.of("row-schema")) == [
        (4, "label"),
        (200, "label"),
    ]
    assert "`enum`" in report.says("row-schema") and "hlod" not in report.text


@pytest.mark.parametrize("schema", [{"$ref": "other.json"}, {"type": "strin"}, "[1", "[]", None])
def test_a_schema_that_cannot_be_used_fails_until_it_is_repaired(project, schema):
    broken = with_schema().but(extra={"row.json": schema})
    assert project.change(with_schema(), broken).check().levels("dataset-readable") == {"error"}
    project.switch("main").save(broken).commit().switch("-c", "repair")
    report = project.save(with_schema()).check()
    assert (report.of("dataset-readable"), report.diff) == ([], (0, 0, 0))


def test_a_row_that_the_validator_cannot_take_is_an_error(project):
    rows = '{"label": "other"}\n{"label": ' + "[" * 400 + "]" * 400 + "}\n"
    (finding,) = (
        project.change(None, files({"rows.jsonl": rows, "row.json": SCHEMA}, schema="row.json"))
        .check()
        .of("row-schema")
    )
    assert (finding["level"], finding["line"]) == ("error", 2)


def test_a_remote_reference_is_not_followed(project, hub):
    report = project.change(SOUND, with_schema({"$ref": f"{hub.url}/row.json"})).check()
    assert "follows no reference" in report.says("dataset-readable")


def labelled(*values):
    return SCHEMA | {"properties": SCHEMA["properties"] | {"label": {"enum": list(values)}}}


@pytest.mark.parametrize(
    "schema, rows, levels",
    [
        (None, ROWS, {"warning"}),
        (None, edited(ROWS, label="hlod"), {"warning", "error"}),
        (labelled("refund", "other", "hlod"), edited(ROWS, label="hlod"), {"warning", "error"}),
        (labelled("refund", "other", "new"), [*ROWS, ROWS[0] | {"id": "x", "label": "new"}], {"warning"}),
        (labelled("refund", "else"), [row | {"label": row["label"].replace("other", "else")} for row in ROWS], set()),
        (SCHEMA | {"title": "A row", "required": ["id", "label"]}, ROWS, set()),
        ({"properties": {"text": {"minLength": 6}}}, dropping(ROWS, "label"), set()),
    ],
)
def test_a_weaker_schema_is_a_loosened_manifest(project, schema, rows, levels):
    report = project.change(with_schema(), with_schema(schema, rows)).check()
    assert (report.levels("manifest-loosened"), report.of("row-schema")) == (levels, [])


def test_a_schema_may_be_shared(project):
    project.start(SOUND.but(manifest=MANIFEST | {"schema": "/row.yml"}), others={"row.yml": SCHEMA})
    assert project.write({"row.yml": labelled("refund")}).check().levels("row-schema") == {"error"}


def test_results_join_by_text_unless_two_rows_share_one(project):
    rows, manifest = dropping(ROWS, "id"), {"text": ["text"], "axes": MANIFEST["axes"]}
    results = [{"text": row["text"], "label_accuracy": row["channel"] == "chat"} for row in rows]
    project.change(None, SOUND.but(rows=rows, manifest=manifest))
    report = project.check(results=[*results[::-1], {"text": "unheard", "label_accuracy": 1}])
    assert report.dataset["slice_report"]["aggregate"]["label_accuracy"] == 0.5
    assert "unheard" not in report.text
    project.save(SOUND.but(rows=edited(rows, 5, text=rows[0]["text"]), manifest=manifest))
    said = project.check(results=results).says("results")
    assert "rows.jsonl:1" in said and "rows.jsonl:6" in said and "line 6" not in said


def test_init_takes_a_glob_and_refuses_one_that_matches_nothing(project):
    project.write({f"evals/{name}/rows.jsonl": jsonl(ROWS) for name in "ab"} | {"evals/README.md": ""}).commit()
    refused = project.run("init", "evals/a", "eval/*", "--owner", "@ada")
    assert (refused.exit_code, project.git("status", "--porcelain")) == (2, "")
    assert project.run("init", "evals/*", "evals/README.md", "--owner", "@ada", "--solo").exit_code == 0
    report = project.check()
    assert (report.verdict, [found["name"] for found in report.json["datasets"]]) == ("pass", ["a", "b"])


@pytest.mark.parametrize(
    "before, after",
    [
        ("  splits:\n    - name: test\n      num_examples: 200\n", "    - name: test\n      num_examples: 199\n"),
        ("  splits: [{name: test, num_bytes: 9, num_examples: 200}]\n", "[{name: test, num_examples: 199}]"),
        ("  config_name: default\n  splits: [{name: a, num_examples: 50}, {name: b}]\n", "default\n---"),
    ],
)
def test_fix_corrects_or_removes_the_sizes_in_any_cards_front_matter(project, before, after):
    base = SOUND.but(extra={"card.md": f"---\ndataset_info:\n{before}---\n{SOUND.card()}"})
    project.change(base, base.but(rows=ROWS[1:])).run("fix", "--reason", "It repeats another")
    assert after in project.read(f"{FOLDER}/card.md")
    assert not project.check().of("card-figures")


def test_the_action_checks_an_outside_asset_and_asks_for_its_review(repo, act):
    manifest = "eval/datasets/golden/dataset.yml"
    repo.commit({manifest: json.dumps({"id": "id", "assets": ["/graders/*"]}), **GRADERS})
    assert act(repo.open_pull({"graders/match.py": ""})).blockers >= {"version-bump", "approvals"}
