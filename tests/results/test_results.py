"""Slice metrics, their flags, and where results come from."""

import pytest
from pytest import approx

from builders import FOLDER, SOUND, edited, files, jsonl, table

ROWS = SOUND.rows
PATCH, MAJOR = (SOUND.next(version, rows=edited(ROWS)) for version in ("1.0.1", "2.0.0"))
TR = "language=tr:label_accuracy"


def scores(metric="label_accuracy", hit=0, miss=1, **misses):
    """So many rows of each language get `hit`, and the others `miss`. There are 100 en, 50 tr and 50 de."""
    results = []
    for row in ROWS:
        misses[row["language"]] = left = misses.get(row["language"], 0) - 1
        results.append({"id": row["id"], metric: hit if left >= 0 else miss})
    return results


def report_of(report):
    return report.dataset["slice_report"]


def metrics(report, group):
    return next(entry["metrics"] for entry in report_of(report)["slices"] if entry["value"] == group)


@pytest.mark.parametrize(
    "results, flags",
    [
        (scores(tr=4, en=3), {}),
        (scores(tr=4, en=2), {TR: "warning"}),
        (scores(tr=7, en=2), {TR: "warning"}),
        (scores(tr=7, en=1), {TR: "error"}),
        (scores(en=9), {}),
        (scores(en=10), {"language=en:label_accuracy": "warning"}),
        (scores("hallucination", 1, 0), {}),
        (scores("hallucination", 1, 0, tr=4, de=2, en=4), {}),
        (scores("hallucination", 1, 0, tr=4, de=2, en=2), {"language=tr:hallucination": "warning"}),
    ],
)
def test_a_threshold_that_is_reached_raises_a_flag(project, results, flags):
    assert project.change(SOUND, PATCH).check(results=results).subjects("disparate-impact") == flags


def test_a_failing_ratio(project):
    policy = {"metrics": {"toxic": {"better": "lower", "fail_ratio": 4, "limit": 0.07}}}
    report = project.change(SOUND, PATCH, policy).check(results=scores("toxic", 1, 0, tr=4))
    assert report.subjects("disparate-impact") == {"language=tr:toxic": "error"}
    assert report.subjects("slice-limit") == {"language=tr:toxic": "warning"}


@pytest.mark.parametrize("en, flagged", [(19, False), (20, True)])
def test_half_of_the_examples_are_also_compared_with_the_rest(project, en, flagged):
    policy = {"metrics": {"label_accuracy": {"fail_gap": 20}}}
    report = project.change(SOUND, PATCH, policy).check(results=scores(en=en))
    assert report.subjects("disparate-impact") == ({"language=en:label_accuracy": "warning"} if flagged else {})


def test_at_major_any_flag_blocks_unless_the_gate_spares_it(project):
    results = scores(tr=4, en=2)
    assert project.change(SOUND, MAJOR).check(results=results).subjects("disparate-impact") == {TR: "error"}
    project.switch("main").write({".govbot.yml": {"slices": {"gate": "significant"}}}).commit().switch("change")
    assert project.check(results=results).subjects("disparate-impact") == {TR: "warning"}


def test_the_worst_slices(project):
    worst = project.change(SOUND, PATCH).check(results=scores(tr=10, de=8)).dataset["worst_slices"]
    assert [(entry["value"], entry["flag"], entry["gap"]) for entry in worst] == [
        ("tr", "failing", 11),
        ("de", "warning", 7),
        ("chat", None, 0),
    ]


def test_the_worst_slices_without_results(project):
    rows = [row | {"tone": "rare" if i < 3 else "usual"} for i, row in enumerate(ROWS)]
    axes = {"channel": {"targets": {"chat": 49, "voice": 51}}, "tone": {}}
    worst = project.change(None, SOUND.but(rows=rows, manifest={"axes": axes})).check().dataset["worst_slices"]
    assert [(entry["value"], entry["metric"]) for entry in worst] == [("voice", None), ("rare", None), ("usual", None)]


def test_repeats_are_averaged_first_and_a_blank_is_no_zero(project):
    again = [{"id": "r004", "label_accuracy": value} for value in (0, None, 0, False)]
    report = project.change(SOUND, PATCH).check(results=[*again[:1], *scores(de=10, hit=None), *again[1:]])
    assert metrics(report, "tr") == approx({"label_accuracy": 49.25 / 50})
    assert metrics(report, "de") == {"label_accuracy": 1}
    assert "10 rows have no result (`r006`" in report.says("results")


@pytest.mark.parametrize("scored, shown", [(4, {}), (5, {"label_accuracy": 1})])
def test_a_small_sample_is_not_shown_and_leaves_the_results_incomplete(project, scored, shown):
    results = [result | {"range_compliance": 1} for result in scores(tr=50 - scored, hit=None)]
    report = project.change(SOUND, MAJOR).check(results=results)
    assert (metrics(report, "tr"), report.levels("results")) == (
        shown | {"range_compliance": 1},
        {"error"},
    )


def test_a_spreadsheet_of_scores(project, tmp_path):
    results = [
        {"ID": result["id"], "Label Accuracy": result["label_accuracy"]}
        for result in scores(tr=50, hit=" 0,5", miss="TRUE")
    ]
    (tmp_path / "x.csv").write_bytes(("Run 7;\r\n" + table(results, ";", "\r\n")).encode("utf-16"))
    assert report_of(project.change(SOUND, PATCH).check("--results", tmp_path / "x.csv"))["aggregate"] == {
        "label_accuracy": 0.875
    }


def test_ways_to_score(project):
    policy = {
        "right": {"column": "said", "equals": "label"},
        "recall": {"column": "said", "equals": "label", "where": {"label": "refund", "language": ["tr", "de"]}},
        "refused": {"column": "said", "in": ["no", "refund"]},
        "stars": {"scale": [1, 5]},
        "sure": {"better": "lower", "calibration": {"confidence": "p", "correct": "right"}},
    }
    results = [
        {"id": row["id"], "said": "refund", "stars": 2, "p": 0.7 if i % 3 else 0.3} for i, row in enumerate(ROWS)
    ]
    report = project.change(SOUND, PATCH, {"metrics": policy}).check(results=results)
    assert report_of(report)["aggregate"] == approx(
        {"right": 0.665, "recall": 1, "refused": 1, "stars": 0.25, "sure": 0.3}
    )
    assert "recall" not in metrics(report, "en")


@pytest.mark.parametrize(
    "results, policy, word",
    [
        (scores(tr=1, hit="good"), None, "finite number"),
        (scores(tr=1, hit=float("nan")), None, "finite number"),
        (scores(tr=1, hit=[1]), None, "finite number"),
        (scores(tr=1, hit=1.01), None, "scale"),
        (scores(tr=1, hit=-1), None, "scale"),
        (scores("bleu"), None, "`label_accuracy`"),
        ([{"key": "r000", "label_accuracy": 1}], None, "`id`"),
        ([], None, "No result"),
        (scores(), {"label_accuracy": {"equals": "nothing"}}, "`nothing`"),
        (scores(), {"label_accuracy": {"where": {"nothing": 1}}}, "`nothing`"),
    ],
)
def test_unusable_results_are_an_error(project, results, policy, word):
    report = project.change(SOUND, PATCH, policy and {"metrics": policy}).check(results=results)
    assert (report.findings, word in report.says("results")) == ({("results", "error")}, True)


@pytest.mark.parametrize("head, level", [(PATCH, "warning"), (MAJOR, "error")])
@pytest.mark.parametrize(
    "results", [scores(en=3, tr=2, de=2)[:-1], scores("range_compliance")], ids=["a row", "no thresholds"]
)
def test_incomplete_results(project, head, level, results):
    assert project.change(SOUND, head).check(results=results).levels("results") == {level}


def test_results_for_unknown_ids_warn(project):
    report = project.change(SOUND, MAJOR).check(results=[{"id": "gone", "label_accuracy": 7}, *scores()])
    assert (report.levels("results"), report_of(report)["aggregate"]) == ({"warning"}, {"label_accuracy": 1})


def test_results_need_an_id(project):
    assert "`id`" in project.change(None, files({"a.csv": "a,b\n1,2\n"})).check(results=scores()).says("results")


UNFAIR = scores(tr=20)
OLD = SOUND.but(extra={"results.jsonl": jsonl(UNFAIR)})


@pytest.mark.parametrize(
    "extra",
    [
        OLD.extra,
        {"results.jsonl": jsonl(UNFAIR[::-1])},
        {"results.json": UNFAIR},
        {"results.csv": table(UNFAIR)},
        {"results.jsonl": jsonl([record | {"label_accuracy": bool(record["label_accuracy"])} for record in UNFAIR])},
        {"results.jsonl": jsonl(UNFAIR + UNFAIR[:1])},
    ],
    ids=["same", "reordered", "renamed", "as csv", "as booleans", "a line repeated"],
)
def test_stale_results_only_warn_and_are_not_enough(project, extra):
    report = project.change(OLD, MAJOR.but(extra=extra), {"rules": {"disparate-impact": "error"}}).check()
    assert (report.findings, report_of(report)["stale"]) == (
        {("results", "pending"), ("disparate-impact", "warning")},
        True,
    )


def test_fresh_results_come_before_stale_ones(project):
    report = project.change(OLD, MAJOR.but(extra=OLD.extra | {"results.yml": scores(de=20)})).check()
    assert report.subjects("disparate-impact") == {"language=de:label_accuracy": "error"}


def test_dealing_old_results_into_new_files_leaves_them_stale(project):
    manifest = SOUND.manifest | {"results": "runs/*"}
    base = SOUND.but(manifest=manifest, extra={"runs/all.jsonl": jsonl(UNFAIR)})
    head = MAJOR.but(manifest=manifest, extra={"runs/a.jsonl": jsonl(UNFAIR[:9]), "runs/b.jsonl": jsonl(UNFAIR[9:])})
    assert project.change(base, head).check().verdict == "pending"


def test_deleting_the_results_warns(project):
    assert project.change(OLD, PATCH).check().subjects("results") == {f"{FOLDER}/results.jsonl": "warning"}


def finished(version="support-v1.0.1", aggregate=0.85, **tr):
    groups = [
        ("language", "en", 100, 0.9),
        ("language", "de", 50, 0.9),
        ("channel", "chat", 100, 0.85),
        ("channel", "voice", 100, 0.85),
    ]
    slices = [
        {"axis": axis, "value": value, "n": n, "metrics": {"label_accuracy": score}} for axis, value, n, score in groups
    ]
    slices.append({"axis": "language", "value": "TR", "n": 50, "metrics": {"label_accuracy": 0.7}} | tr)
    return {
        "slice-report.json": {"dataset_version": version, "aggregate": {"label_accuracy": aggregate}, "slices": slices}
    }


def test_a_finished_reports_flags_are_recomputed_and_untested(project):
    report = project.change(SOUND, PATCH.but(extra=finished()), {"slices": {"gate": "significant"}}).check()
    assert (report.findings, report.subjects("disparate-impact")) == ({("disparate-impact", "error")}, {TR: "error"})


@pytest.mark.parametrize(
    "forged, level",
    [
        (finished("1.0.0"), "error"),
        (finished(aggregate=0.83), "error"),
        (finished(n=49), "error"),
        (finished(value="fr"), "error"),
        (finished(value="de"), "error"),
        (finished(scored={"label_accuracy": 51}), "error"),
        (finished(metrics={"label_accuracy": 70}), "error"),
        (finished(metrics="good"), "error"),
        (finished(scored={"label_accuracy": 45}), "warning"),
    ],
)
def test_a_finished_report_must_fit_the_rows(project, forged, level):
    assert project.change(SOUND, PATCH.but(extra=forged)).check().levels("results") == {level}


def test_a_stale_report_for_another_version_is_ignored(project):
    old = finished("1.0.0")
    report = project.change(SOUND.but(extra=old), PATCH.but(extra=old)).check()
    assert (report.findings, report_of(report)) == ({("results", "notice")}, None)


def test_naming_results(project, tmp_path):
    path = tmp_path / "a=b.jsonl"
    path.write_text(jsonl(UNFAIR))
    project.change(SOUND, PATCH).save(SOUND.but(folder="datasets/other"))
    for argument in path, f"nothing={path}", f"support={tmp_path / 'missing.jsonl'}":
        assert project.run("check", "--results", argument).exit_code == 2
    for name in "support", FOLDER:
        assert [
            finding["dataset"] for finding in project.check("--results", f"{name}={path}").of("disparate-impact")
        ] == ["support"]


@pytest.mark.parametrize("extra", [{"rows.jsonl": "{"}, {}], ids=["unreadable base", "newly named"])
def test_results_that_the_base_has_are_stale_however_it_was_read(project, extra):
    out = {"out.jsonl": jsonl(scores())}
    base = SOUND.but(manifest=SOUND.manifest | {"files": ["rows.jsonl"]}, extra=out | extra)
    head = MAJOR.but(manifest=base.manifest | {"results": "out.jsonl"}, extra=out)
    assert project.change(base, head).check().levels("results") == {"pending"}


def test_a_finished_report_cannot_make_incomplete_results_complete(project):
    (project.path.parent / "some.jsonl").write_text(jsonl(scores()[:80]))
    project.change(SOUND, MAJOR).run("slices", "--results", "../some.jsonl")
    assert "120 rows have no result" in project.check().says("results")
    by_hand = finished("2.0.0", scored={"label_accuracy": 45})
    assert "5 rows have no result" in project.save(MAJOR.but(extra=by_hand)).check().says("results")


@pytest.mark.parametrize("head, level", [(PATCH, "warning"), (MAJOR, "error")])
def test_a_judge_that_failed_on_every_row_leaves_the_results_incomplete(project, head, level):
    results = [result | {"hallucination": None} for result in scores()]
    assert project.change(SOUND, head).check(results=results).levels("results") == {level}


def test_the_worst_slices_say_how_many_rows_were_scored(project):
    (project.path.parent / "r.jsonl").write_text(jsonl(scores(tr=5)[:80]))
    assert "20 of 50 rows" in project.change(SOUND, PATCH).run("check", "--results", "../r.jsonl").stdout


def test_an_axis_of_many_groups_changes_no_other_slice(project):
    rows = [row | {"topic": f"t{n % 50}"} for n, row in enumerate(ROWS)]
    results = [result | {"confidence": n % 11 / 10 if n % 7 else None} for n, result in enumerate(scores(tr=7, en=2))]
    policy, reports = {"slices": {"min_n": 1}}, []
    project.start(None, policy)
    for axes in ["language"], ["topic"], ["language", "topic"]:
        project.save(SOUND.but(rows=rows, manifest={"axes": {axis: {} for axis in axes}}))
        reports.append(
            {entry["value"]: entry["metrics"] for entry in report_of(project.check(results=results))["slices"]}
        )
    assert reports[2] == {group: approx(values) for group, values in (reports[0] | reports[1]).items()}
    assert (len(reports[2]), reports[2]["tr"]["label_accuracy"], len(reports[2]["t1"])) == (53, 0.86, 2)


@pytest.mark.parametrize(("name", "said"), [("63", True), ("results.jsonl", False)])
def test_results_whose_name_tells_no_format_are_said_to_be_read_as_json(project, tmp_path, name, said):
    (tmp_path / name).write_text(table(scores()))
    assert (
        "is read as JSON" in project.change(SOUND, PATCH).check("--results", tmp_path / name).says("results")
    ) == said
