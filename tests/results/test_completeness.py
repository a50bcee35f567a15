"""Results that would pass by leaving something out, by being old, or by mixing two models."""

import json
import random

import pytest

from builders import FOLDER, SOUND, dropping, edited, jsonl, table
from tests.results.test_results import MAJOR, PATCH, ROWS, TR, UNFAIR, finished, report_of, scores

RESULTS = f"{FOLDER}/results.jsonl"


def answered(results):
    return dropping([result for result in results if result["label_accuracy"] is not None], "hallucination")


def lacking(**rows):
    """So many rows of each language have a result without `label_accuracy`."""
    return [result | {"hallucination": 0} for result in scores(hit=None, **rows)]


@pytest.mark.parametrize(
    "rows, lopsided",
    [
        ({"tr": 4}, []),
        ({"tr": 25}, []),
        ({"tr": 20, "de": 20}, ["tr", "de"]),
        ({"tr": 8, "de": 5, "en": 9}, []),
        ({"tr": 10, "de": 10, "en": 60}, []),  # 40 rows of each language
        ({"tr": 26}, ["tr"]),
        ({"tr": 26, "en": 15}, ["tr"]),
        ({"tr": 26, "en": 16}, ["tr"]),
        ({"tr": 30, "de": 30, "en": 60}, []),
        ({"tr": 38, "de": 7, "en": 14}, ["tr"]),  # only the lines that pass, of a model that scores 86% elsewhere
        ({"tr": 40, "de": 17, "en": 35}, ["tr"]),
        ({"tr": 29, "de": 20, "en": 42}, []),
    ],
)
@pytest.mark.parametrize("form", [list, answered], ids=["blank", "left out"])
def test_a_slice_that_mostly_lacks_a_metric_is_lopsided(project, form, rows, lopsided):
    report = project.change(SOUND, PATCH).check(results=form(lacking(**rows)))
    errors = [finding["subject"] for finding in report.of("results") if finding["level"] == "error"]
    assert sorted(errors) == sorted(f"language={group}:label_accuracy" for group in lopsided)
    assert (report.verdict, "warning" in report.levels("results")) == ("fail" if lopsided else "pass", True)


@pytest.mark.parametrize(
    "size, left_out, min_n, verdict",
    [(4, 1, 1, "pass"), (5, 1, 1, "fail"), (5, 1, 6, "pass"), (25, 2, 5, "fail"), (25, 6, 5, "fail")],
)
def test_small_slices_are_spared_and_two_do_not_excuse_each_other(project, size, left_out, min_n, verdict):
    rows = [row | {"topic": f"t{i // size}"} for i, row in enumerate(ROWS)]
    base = SOUND.but(rows=rows, manifest=SOUND.manifest | {"axes": SOUND.manifest["axes"] | {"topic": {}}})
    project.change(base, base.next("1.0.1", rows=edited(rows)), {"slices": {"min_n": min_n}})
    levels = project.check(results=scores()[size * left_out :]).levels("results")
    assert ("error" in levels) == (verdict == "fail")


def test_where_is_the_way_out(project):
    assert "`where`" in project.change(SOUND, MAJOR).check(results=lacking(tr=50)).says("results")
    policy = {"metrics": {"label_accuracy": {"fail_gap": 10, "where": {"language": ["en", "de"]}}}}
    project.switch("main").write({".govbot.yml": policy}).commit().switch("change")
    assert project.check(results=lacking(tr=50)).levels("results") == set()


def test_stale_lopsided_results_only_warn(project):
    old = {"results.jsonl": jsonl(lacking(tr=50))}
    assert project.change(SOUND.but(extra=old), PATCH.but(extra=old)).check().subjects("results")[TR] == "warning"


def test_only_a_metric_with_thresholds_must_be_complete(project):
    report = project.change(SOUND, MAJOR).check(results=lacking(tr=1))
    assert report.levels("results") == {"error"}
    assert "1 row has a result without `label_accuracy` (`r004`)" in report.says("results")
    ungated = [result | {"range_compliance": i % 8 > 5 or None} for i, result in enumerate(scores())]
    assert project.check(results=ungated).levels("results") == set()


@pytest.mark.parametrize("rows, level", [(1, "warning"), (30, "error"), (50, "error")])
def test_a_finished_report_keeps_what_its_results_lacked(project, rows, level):
    (project.path.parent / "r.jsonl").write_text(jsonl(lacking(tr=rows)))
    project.change(SOUND, PATCH).run("slices", "--results", "../r.jsonl")
    found = project.check().subjects("results")
    assert (found.get(TR, "warning"), found[None]) == (level, "warning")


def test_dropping_a_slices_failures_blocks_until_they_are_back(project):
    failed = scores(tr=14, en=2)
    report = project.change(SOUND, PATCH).check(results=[result for result in failed if result["label_accuracy"]])
    assert "14 of the 50 rows of `language=tr` lack `label_accuracy`, against 2 of the other 150" in report.says(
        "results"
    )
    assert project.check(results=failed).of("results") == []


@pytest.mark.parametrize("form", [list, answered], ids=["blank", "left out"])
def test_a_run_that_gives_up_on_some_of_a_slice_only_warns(project, form):
    pairs = zip(lacking(tr=10), scores(tr=14), strict=True)
    results = [blank if blank["label_accuracy"] is None else blank | failed for blank, failed in pairs]
    assert project.change(SOUND, PATCH).check(results=form(results)).levels("results") == {"warning"}


@pytest.mark.parametrize("metric", [{"fail_gap": 20}, {"warn_gap": 5}])
def test_rows_that_could_hide_no_failing_flag_only_warn(project, metric):
    report = project.change(SOUND, PATCH, {"metrics": {"label_accuracy": metric}}).check(results=lacking(tr=10, en=1))
    assert report.levels("results") == {"warning"}


def test_rows_that_are_added_to_one_slice_after_the_results_only_warn(project):
    project.change(SOUND, PATCH.but(extra={"results.jsonl": jsonl(scores())}))
    added = [row | {"id": f"new{i}"} for i, row in enumerate(ROWS[:60]) if row["language"] == "tr"]
    project.write({f"{FOLDER}/rows.jsonl": jsonl([*PATCH.rows, *added])}).commit()
    assert project.check().levels("results") == {"warning"}


@pytest.mark.parametrize(
    "results, dropped, level",
    [
        (scores(tr=10), {"tr"}, "error"),
        (scores(tr=10), {"tr", "en"}, "error"),
        (scores(tr=10), {"tr", "en", "de"}, "error"),
        (scores(tr=10), {"tr", "en", "de", "chat", "voice"}, "error"),
        (scores(tr=2), {"tr", "en", "de"}, "warning"),  # two failures can fail no slice
        (scores(de=4, en=2), {"tr", "en"}, "warning"),
    ],
)
def test_a_finished_report_may_omit_only_slices_that_cannot_fail(project, results, dropped, level):
    (project.path.parent / "r.jsonl").write_text(jsonl(results))
    project.change(SOUND, PATCH).run("slices", "--results", "../r.jsonl")
    report = json.loads((project.path / FOLDER / "slice-report.json").read_text())
    report["slices"] = [entry for entry in report["slices"] if entry["value"] not in dropped]
    assert project.write({f"{FOLDER}/slice-report.json": report}).check().levels("results") == {level, "warning"}
    project.run("slices", "--results", "../r.jsonl")
    assert project.check().of("results") == []


def test_a_finished_report_needs_the_aggregate_of_what_its_slices_have(project):
    (report,) = finished().values()
    project.change(SOUND, PATCH.but(extra={"slice-report.json": report | {"aggregate": {"hallucination": 0}}}))
    assert "`label_accuracy` for slices, but not in `aggregate`" in project.check().says("results")
    assert project.write({f"{FOLDER}/slice-report.json": report}).check().of("results") == []


def test_a_finished_report_of_a_small_sample_only_warns(project):
    (project.path.parent / "r.jsonl").write_text(jsonl(scores(en=2)[:12]))
    project.change(SOUND, PATCH).run("slices", "--results", "../r.jsonl")
    assert project.check().levels("results") == {"warning"}


@pytest.mark.parametrize("column", ["model", "model_name", "model_id", "Provider", "system"])
@pytest.mark.parametrize("order", [1, -1])
def test_repeats_of_two_models_are_not_averaged(project, column, order):
    first, second = ([result | {column: name} for result in scores()] for name in ("private-a", "private-b"))
    report = project.change(SOUND, PATCH).check(results=first + second[::order])
    assert (report.levels("results"), f"`{column.lower()}`" in report.says("results")) == ({"error"}, True)
    assert "private" not in report.text
    assert project.check(results=first + first[::order] + scores()).levels("results") == set()
    mixed = project.check(results=first[:99] + second[99:])
    assert (mixed.levels("results"), "several models" in mixed.notes) == (set(), True)
    by_slice = [(second if row["language"] == "tr" else first)[i] for i, row in enumerate(ROWS)]
    report = project.check(results=by_slice)
    assert (report.subjects("results"), "private" in report.text) == ({column.lower(): "error"}, False)
    assert project.check(results=[result | {column: "router"} for result in by_slice]).of("results") == []


def test_a_prompt_or_a_field_of_the_rows_may_differ_by_slice(project):
    base = SOUND.but(rows=[row | {"model": f"writer-{row['language']}"} for row in ROWS])
    echoed = [{"model": row["model"], "system": f"Answer in {row['language']}."} for row in base.rows]
    results = [result | fields for result, fields in zip(scores(), echoed, strict=True)]
    assert project.change(base, base.next("1.0.1", rows=edited(base.rows))).check(results=results).of("results") == []


def check_files(project, tmp_path, contents):
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    return project.change(SOUND, PATCH).check(*(f"--results={tmp_path / name}" for name in contents))


def as_samples(results):
    return jsonl({"doc_id": 0, "doc": {"id": result["id"]}, "filtered_resps": []} | result for result in results)


SAMPLES = "samples_support_2026-12-0{}T10-15-30.123456.jsonl".format


@pytest.mark.parametrize(
    "first, second, write, averaged",
    [
        ("gpt-4.jsonl", "gpt-5.jsonl", jsonl, False),
        ("llama-7b/results.csv", "llama-70b/results.csv", table, False),
        ("checkpoint-100.jsonl", "checkpoint-200.jsonl", jsonl, False),
        (f"out/small/{SAMPLES(1)}", f"out/large/{SAMPLES(1)}", as_samples, False),
        ("samples_small.jsonl", "samples_large.jsonl", as_samples, False),
        (f"out/small/{SAMPLES(1)}", f"again/small/{SAMPLES(2)}", as_samples, True),
        ("run-1.jsonl", "run-2.jsonl", jsonl, True),
        ("results.jsonl", "results2.jsonl", jsonl, True),
        ("gpt-4/seed0/out.jsonl", "gpt-4/seed1/out.jsonl", jsonl, True),
        ("gpt-4_20261201_101530.csv", "gpt-4_20261202_090000.csv", table, True),
        ("monday.jsonl", "friday.jsonl", lambda results: jsonl(each | {"model": "m"} for each in results), True),
    ],
)
def test_files_are_averaged_only_as_runs_of_one_model(project, tmp_path, first, second, write, averaged):
    report = check_files(project, tmp_path, {first: write(scores(tr=8)), second: write(scores())})
    assert report.levels("results") == (set() if averaged else {"error"})


@pytest.mark.parametrize("other, levels", [("small", set()), ("large", {"error"})])
@pytest.mark.parametrize("header", [lambda name: {"model": name}, lambda name: {"config": {"Model": name}}])
def test_a_model_may_be_named_above_the_list_of_results(project, tmp_path, header, other, levels):
    runs = {f"run-{n}.json": json.dumps(header(name) | {"rows": scores()}) for n, name in enumerate(["small", other])}
    assert check_files(project, tmp_path, runs).levels("results") == levels


def test_a_list_for_each_model_is_not_averaged(project, tmp_path):
    runs = {"results.json": json.dumps({"small": scores(tr=8), "large": scores()})}
    assert check_files(project, tmp_path, runs).levels("results") == {"error"}


def test_files_may_divide_the_rows_or_the_metrics(project, tmp_path):
    parts = {"first.jsonl": scores()[:99], "rest.jsonl": scores()[99:], "judge.jsonl": scores("hallucination", 1, 0)}
    assert check_files(project, tmp_path, {name: jsonl(part) for name, part in parts.items()}).of("results") == []


@pytest.mark.parametrize("other, levels", [("small", set()), ("large", {"error"})])
def test_samples_of_each_slice_must_be_in_one_models_folder(project, tmp_path, other, levels):
    turkish = [result for result, row in zip(scores(), ROWS, strict=True) if row["language"] == "tr"]
    rest = [result for result in scores() if result not in turkish]
    files = {f"small/{SAMPLES(1)}": as_samples(rest), f"{other}/{SAMPLES(2)}": as_samples(turkish)}
    assert check_files(project, tmp_path, files).levels("results") == levels


@pytest.mark.parametrize("first_id, first_number, refused", [(0, 1, True), (1, 0, True), (1, 1, False)])
def test_results_that_are_numbered_by_position_do_not_join_the_wrong_rows(project, first_id, first_number, refused):
    base = SOUND.but(rows=[row | {"id": i} for i, row in enumerate(ROWS, first_id)])
    results = [result | {"id": i} for i, result in enumerate(scores(), first_number)]
    report = project.change(base, base.next("1.0.1", rows=edited(base.rows))).check(results=results)
    assert report.levels("results") == ({"error"} if refused else set())


@pytest.fixture
def scored(project):
    """A branch whose last commit has rows and their results."""
    return project.change(SOUND, PATCH.but(extra={"results.jsonl": jsonl(UNFAIR)}))


def edit_rows(project, index=1):
    return project.write({f"{FOLDER}/rows.jsonl": jsonl(edited(PATCH.rows, index))})


@pytest.mark.parametrize("committed", [True, False])
def test_results_from_before_the_branchs_edits_warn_and_keep_their_flags(scored, committed):
    edit_rows(scored)
    report = scored.commit().check("--head", "HEAD") if committed else scored.check()
    assert (report.subjects("results"), report.subjects("disparate-impact")) == ({RESULTS: "warning"}, {TR: "error"})
    assert "changed 1 row since" in report.says("results")
    assert scored.check(results=UNFAIR).levels("results") == set()
    assert scored.write({RESULTS: jsonl(scores())}).check().levels("results") == set()
    assert scored.commit().check().levels("results") == set()


def test_squashing_is_the_way_out_for_results_that_come_out_the_same(scored):
    edit_rows(scored).commit().git("reset", "--soft", "main")
    assert scored.commit().check().levels("results") == set()


@pytest.mark.parametrize("later", [{"card.md": PATCH.card() + "\n"}, {"rows.jsonl": jsonl(PATCH.rows[::-1])}])
def test_a_later_commit_that_changes_no_row_leaves_results_fresh(scored, later):
    scored.write({f"{FOLDER}/{name}": text for name, text in later.items()}).commit()
    assert scored.check().levels("results") == set()


def test_rows_that_a_merge_brings_are_not_the_branchs_edits(scored):
    scored.switch("main").write({f"{FOLDER}/rows.jsonl": jsonl(edited(ROWS, 100))}).commit().switch("change")
    scored.git("merge", "--quiet", "--no-edit", "main")
    assert scored.check().levels("results") == set()


@pytest.mark.parametrize("name", ["", "support="])
@pytest.mark.parametrize("results, verdict", [(UNFAIR, "fail"), (scores(), "pass")])
def test_results_for_a_dataset_that_did_not_change_are_judged(project, tmp_path, name, results, verdict):
    (tmp_path / "run.jsonl").write_text(jsonl(results))
    project.start().write({"prompt.txt": "Be brief.\n"}).commit()
    report = project.check("--results", f"{name}{tmp_path / 'run.jsonl'}")
    assert (report.verdict, report.required, bool(report_of(report))) == (verdict, "none", True)


def test_the_other_faults_of_a_dataset_that_did_not_change_only_warn(project):
    report = project.start(SOUND.card_with("**Examples:** 200", "**Examples:** 9")).check(results=scores())
    assert (report.verdict, report.levels("card-figures")) == ("pass", {"warning"})


@pytest.mark.parametrize("folders, words", [([], "no dataset"), ([FOLDER, "datasets/other"], "DATASET=PATH")])
def test_results_for_no_dataset_in_particular_are_refused(project, tmp_path, folders, words):
    (tmp_path / "run.jsonl").write_text(jsonl(UNFAIR))
    for folder in folders:
        project.save(SOUND.but(folder=folder))
    run = project.start(None).run("check", "--results", tmp_path / "run.jsonl")
    assert (run.exit_code, words in run.stderr) == (2, True)


@pytest.mark.parametrize("share", [0.2, 0.5, 0.6, 0.8])
def test_a_random_sample_only_warns(project, share):
    project.change(SOUND, PATCH)
    for seed in range(5):
        sample = random.Random(seed).sample(scores(), int(share * len(ROWS)))
        assert project.check(results=sample).levels("results") == {"warning"}


def test_a_column_of_blank_cells_is_as_incomplete_as_one_of_nulls(project, tmp_path):
    (tmp_path / "run.csv").write_text(table([result | {"hallucination": ""} for result in scores()]))
    report = project.change(SOUND, MAJOR).check("--results", tmp_path / "run.csv")
    assert (report.verdict, "`hallucination` is blank" in report.says("results")) == ("fail", True)


def test_a_metric_that_applies_to_no_row_needs_no_score(project):
    metrics = {"label_accuracy": {"fail_gap": 10}, "tone": {"fail_gap": 10, "where": {"label": "complaint"}}}
    results = [result | {"tone": None} for result in scores()]
    assert project.change(SOUND, MAJOR, {"metrics": metrics}).check(results=results).of("results") == []


def test_a_promptfoo_grader_that_failed_on_every_row_leaves_the_results_incomplete(project):
    marks = [
        {"assertion": {"metric": "label_accuracy"}, "score": 1},
        {"assertion": {"metric": "hallucination"}, "score": 0, "metadata": {"graderError": True}},
    ]
    record = {"testCase": {}, "promptIdx": 0, "gradingResult": {"componentResults": marks}}
    report = project.change(SOUND, MAJOR).check(results=[record | {"vars": {"id": row["id"]}} for row in ROWS])
    assert (report.verdict, "`hallucination` is blank" in report.says("results")) == ("fail", True)


def in_dvc(dataset, digit):
    pointer = f"outs:\n- md5: {digit * 32}\n  size: 100\n  hash: md5\n  path: rows.jsonl\n"
    return dataset.but(extra={"rows.jsonl": None, "rows.jsonl.dvc": pointer})


@pytest.mark.parametrize(
    "head, level",
    [
        (in_dvc(SOUND.next("1.1.0"), "b"), "warning"),
        (in_dvc(SOUND.next("2.0.0"), "b"), "error"),
        (in_dvc(SOUND, "a"), "error"),
    ],
)
def test_results_for_unread_rows_block_only_where_they_had_to_be_judged(project, head, level):
    report = project.change(in_dvc(SOUND, "a"), head).check(results=scores())
    assert (report.levels("results"), report.verdict == "pass") == ({level}, level == "warning")
    assert "cannot read the dataset's rows" in report.says("results")


def test_making_the_rows_unreadable_does_not_spare_their_results(project):
    head = SOUND.next("1.1.0", extra={"rows.jsonl": None, "rows.db": b"\0"})
    assert project.change(SOUND, head).check(results=UNFAIR).levels("results") == {"error"}


@pytest.mark.parametrize("metric, good", [("label_accuracy", 1), ("hallucination", 0)])
def test_running_only_the_failures_again_warns(project, metric, good):
    first = [{"id": row["id"], metric: good if n % 13 else 1 - good} for n, row in enumerate(ROWS)]
    second = [result | {metric: good} for result in first]
    project.change(SOUND, PATCH)
    assert "were run again" in project.check(results=first + second[::13]).says("results")
    for even in second, second[:40], []:
        assert project.check(results=first + even).of("results") == []


def test_second_tries_are_seen_where_rows_failed_different_metrics(project):
    first = [result | {"hallucination": int(n % 23 == 0)} for n, result in enumerate(scores(tr=10))]
    failed = [result for result in first if result["hallucination"] or not result["label_accuracy"]]
    again = [result | {"label_accuracy": 1, "hallucination": 0} for result in failed]
    assert project.change(SOUND, PATCH).check(results=first + again).subjects("disparate-impact")[TR] == "error"


def test_later_edits_of_other_rows_do_not_excuse_missing_scores(project):
    passing = [result for result in scores(tr=14, en=2) if result["label_accuracy"]]
    project.change(SOUND, PATCH.but(extra={"results.jsonl": jsonl(passing)}))
    rows = [row | {"text": row["text"] + "."} if n < 20 else row for n, row in enumerate(PATCH.rows)]
    assert project.write({f"{FOLDER}/rows.jsonl": jsonl(rows)}).commit().check().subjects("results")[TR] == "error"
