import json

import pytest

from builders import FOLDER, SOUND, edited, jsonl

REPORT = f"{FOLDER}/slice-report.json"


def results(wrong_in_german=0):
    wrong = [row["id"] for row in SOUND.rows if row["language"] == "de"][:wrong_in_german]
    return [{"id": row["id"], "label_accuracy": int(row["id"] not in wrong)} for row in SOUND.rows]


@pytest.mark.parametrize("wrong, status", [(0, 0), (4, 0), (20, 1)])
def test_the_report_is_the_one_that_check_computes(project, wrong, status):
    project.change(SOUND, SOUND.next("1.0.1", rows=edited(SOUND.rows)))
    expected = project.check(results=results(wrong))
    assert project.run("slices", "--results", "../results.jsonl").exit_code == status
    assert json.loads(project.read(REPORT)) | {"fingerprint": None} == expected.dataset["slice_report"]
    assert project.check().subjects("disparate-impact") == expected.subjects("disparate-impact")


def test_incomplete_results_are_pointed_out_and_stdout_holds_only_the_report(project):
    run = (
        project.start().write({"r.jsonl": jsonl(results()[3:])}).run("slices", "--results", "r.jsonl", "--output", "-")
    )
    assert json.loads(run.stdout)["dataset_version"] == "1.0.0"
    assert "3 rows have no result" in run.stderr


@pytest.mark.parametrize(
    "content, options, said",
    [
        ('{"id": "r000", "label_accuracy": 1}\n{', [], "r.jsonl:2"),
        ('{"id": "r000", "speed": 1}\n', [], "label_accuracy"),
        (jsonl(results()), ["--output", "r.jsonl"], "overwrite"),
        (jsonl(results()), ["--results", "absent.jsonl"], "does not exist"),
    ],
    ids=["broken", "no metric", "same file", "absent"],
)
def test_bad_results_leave_the_old_report(project, content, options, said):
    run = project.start().write({"r.jsonl": content, REPORT: "old"}).run("slices", "--results", "r.jsonl", *options)
    assert (run.exit_code, project.read(REPORT), project.read("r.jsonl")) == (2, "old", content)
    assert said in run.stderr
