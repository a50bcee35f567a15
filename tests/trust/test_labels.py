import pytest

from builders import files, jsonl, table

RULES = {"label-agreement", "label-balance", "degenerate-rater", "label-provenance", "dataset-readable"}
JUDGED = {"source": "model", "humans": ["ada"]}


def rows_of(**raters):
    answers = zip(*raters.values(), strict=True)
    return [{"id": i, "verdict": "y", **dict(zip(raters, ratings, strict=True))} for i, ratings in enumerate(answers)]


def check(project, content, label, policy=None, **manifest):
    labels = {"verdict": {"raters": ["ada", "bot"], **label}}
    return project.change(None, files(content, labels=labels, **manifest), policy).check()


def rate(project, ada, bot, label=JUDGED, policy=None):
    return check(project, {"rows.csv": table(rows_of(ada=ada, bot=bot))}, label, policy)


def rules(report):
    return {rule for rule, _ in report.findings} & RULES


def agreement(report):
    (only,) = report.dataset["agreement"]
    return only


@pytest.mark.parametrize(("least", "found"), [(0.5, set()), (0.51, {"label-agreement"})])
def test_a_kappa_on_the_minimum_is_enough(project, least, found):
    report = rate(project, "yn" * 20, "ynynynny" * 5, policy={"agreement": {"min": least}})
    assert (agreement(report)["pairs"][0]["kappa"], rules(report)) == (0.5, found)
    beside = "75.0% on 40 rows, with a prevalence index of 0 and a bias index of 0 (all ratings: `n` 40, `y` 40)"
    assert (beside in report.says("label-agreement")) == bool(found)


def test_only_human_ratings_count_for_balance(project):
    assert "label-balance" in rules(rate(project, "y" * 19 + "n", "yn" * 10))


def test_spellings_of_one_answer_are_one_class(project):
    found = agreement(rate(project, ["Evet", "HAYIR", "1", "2"], [" evet", "hayır", "1.0", ""]))
    assert (found["items"], found["raw"], found["classes"]) == (3, 1, {"1": 2, "Evet": 2, "HAYIR": 2})


def test_a_class_that_may_be_row_content_is_shown_as_its_place(project):
    answers = ["ask jane@example.com", "so long " * 10] * 20
    report = rate(project, answers, answers[:1] * 40)
    assert set(agreement(report)["classes"]) == {f"(datasets/support/rows.csv:{line})" for line in (2, 3)}
    assert "degenerate-rater" in rules(report)
    assert "jane" not in report.text and "so long" not in report.text


@pytest.mark.parametrize(
    ("ada", "bot", "label", "stuck"),
    [
        pytest.param("yn" * 20, "n" * 10 + "y" * 30, JUDGED, True, id="30 rows"),
        pytest.param("yn" * 20, "n" * 11 + "y" * 29, JUDGED, False, id="29 rows"),
        pytest.param("yn" * 20, "n" * 9 + "y" * 15 + " " + "y" * 15, JUDGED, True, id="across a blank"),
        pytest.param("n" * 10 + "y" * 30, "n" * 10 + "y" * 30, JUDGED, False, id="rows sorted by label"),
        pytest.param("yn" * 20, "y" * 40, {}, False, id="a person"),
    ],
)
def test_a_stuck_rater(project, ada, bot, label, stuck):
    assert ("degenerate-rater" in rules(rate(project, ada, bot, label))) == stuck


def test_a_human_column_that_is_blank_checks_nothing(project):
    report = rate(project, " " * 4, "ynyn")
    assert (rules(report), agreement(report)["alpha"], agreement(report)["raw"]) == ({"label-provenance"}, None, None)
    assert "No row has two ratings" in report.notes


def test_labels_from_a_rule_with_no_raters(project):
    report = check(project, {"rows.jsonl": jsonl(rows_of(ada="yn"))}, {"source": "rule", "raters": []})
    assert (rules(report), report.dataset["agreement"]) == ({"label-provenance"}, [])


def test_raters_come_from_the_rows_joined_files_and_the_ratings_file(project):
    content = {
        "rows.json": {"items": rows_of(ada="yynn")},
        "more.jsonl": jsonl({"id": i, "bot": answer} for i, answer in enumerate("ynnn")),
        "ratings.csv": "ID;Cem\n3;n\n0;y\n0;y\n9;y\n",
    }
    label = {"raters": ["ada", "bot", "cem"], "file": "ratings.csv"}
    report = check(project, content, label, rows_at="items", join=["more.jsonl"])
    assert [(pair["n"], pair["raw"]) for pair in agreement(report)["pairs"]] == [(4, 0.75), (2, 1), (2, 1)]
    assert "1 record is for no row" in report.notes


def test_ratings_name_the_part_where_ids_repeat(project):
    content = {"train.csv": "id,ada\n1,y\n", "test.csv": "id,ada\n1,n\n", "r.csv": "id,part,bot\n1,train,y\n1,test,n\n"}
    assert agreement(check(project, content, {"file": "r.csv"}))["raw"] == 1
    report = project.write({"datasets/support/r.csv": "id,bot\n1,y\n"}).check()
    assert "Give the ratings a `part` column" in report.says("dataset-readable")


@pytest.mark.parametrize(
    ("ratings", "manifest", "words"),
    [
        (None, {}, "`r.csv`, which matches no data file"),
        ("id,other\n0,y\n", {}, "names `bot`"),
        ("id,bot\n7,y\n", {}, "No record of the ratings has the id"),
        ("id,bot\n0,y\n0,n\n", {}, "already rated this row"),
        ("id,bot\n0,y,y\n", {}, "3 cells"),
        ("id,bot\n0,y\n", {"id": []}, "Set `id`"),
    ],
)
def test_ratings_that_cannot_be_used_are_an_error(project, ratings, manifest, words):
    content = {"rows.jsonl": jsonl(rows_of(ada="yn")), "r.csv": ratings}
    report = check(project, content, {**JUDGED, "file": "r.csv"}, **manifest)
    assert words in report.says("dataset-readable")
    assert (rules(report), report.dataset["agreement"], report.verdict) == ({"dataset-readable"}, [], "fail")
