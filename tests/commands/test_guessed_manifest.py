"""What `init` guessed blocks no honest change, and still stops its harmful neighbour."""

import json
from random import Random

import pytest
import yaml

from builders import FOLDER, jsonl

WORDS = [a + b for a in ("river", "lamp", "copper", "meadow", "ticket", "barley", "engine") for b in "abcdefghij"]


def cases(topic, n, **fields):
    def prose(*seed):
        return " ".join(Random(str((topic, *seed))).sample(WORDS, 8))

    return [
        {"id": f"{topic}{i}", "question": prose(i), "answer": prose(i, "a"), "rationale": prose(i, "r")}
        | {"level": ("easy", "hard")[i % 2], "tone": ("calm", "rude")[i // 2 % 2], **fields}
        for i in range(n)
    ]


def without(rows, *fields):
    return [{name: value for name, value in row.items() if name not in fields} for row in rows]


SUMS, DATES = cases("sums", 40), cases("dates", 12)
SPLITS = {"train.jsonl": SUMS, "dev.jsonl": DATES}
BENCHMARKS = {"sums.jsonl": SUMS, "dates.jsonl": DATES}


def put(project, files):
    def text(name, it):
        return jsonl(it) if isinstance(it, list) else json.dumps(it, indent=1) if isinstance(it, dict) else it

    return project.write({f"{FOLDER}/{name}": text(name, it) for name, it in files.items()})


def adopt(project, files):
    run = put(project, files).commit().run("init", FOLDER, "--owner", "@acme/data")
    assert run.exit_code == 0, run.output
    return project.commit().switch("-c", "change")


def change(project, files):
    put(project, files).run("fix", "--reason", "Reviewed by the team")
    return project.check()


def messages(report, level="error"):
    return [f"{found['rule']}: {found['message']}" for found in report.json["findings"] if found["level"] == level]


def manifest(project):
    return yaml.safe_load(project.read(f"{FOLDER}/dataset.yml"))


@pytest.mark.parametrize("field", ["answer", "level", "id"])
@pytest.mark.parametrize(("before", "name"), [(SPLITS, "test.jsonl"), (BENCHMARKS, "riddles.jsonl")])
def test_a_new_split_or_benchmark_may_lack_a_field(project, before, name, field):
    rows = without(cases("new", 9), field)
    report = change(adopt(project, before), {name: rows})
    assert (report.required, messages(report)) == ("minor", [])
    assert any(f"9 rows with no value in `{field}`, which other" in text for text in messages(report, "warning"))

    project.commit().switch("main").git("merge", "change")
    report = change(
        project.switch("-c", "later"), {name: [rows[0] | {"question": rows[0]["question"] + "?"}, *rows[1:]]}
    )
    assert (report.required, messages(report), report.levels("row-schema")) == ("patch", [], set())


@pytest.mark.parametrize("field", ["answer", "level", "id"])
@pytest.mark.parametrize("harm", ["part", "blanked", "replaced", "row", "some new rows", "shard", "small file"])
def test_rows_that_lose_or_alone_lack_a_field_fail(project, field, harm):
    new = without(cases("new", 9), field)
    after = {
        "part": {"dev.jsonl": without(DATES, field)},
        "blanked": {"dev.jsonl": [row | {field: ""} for row in DATES]},
        "replaced": {"dev.jsonl": new},
        "row": {"dev.jsonl": DATES + new[:1]},
        "some new rows": {"test.jsonl": new + cases("full", 1)},
        "shard": {"train-2.jsonl": new},
        "small file": {"test.jsonl": new[:2]},
    }[harm]
    assert any(text.startswith("row-") for text in messages(change(adopt(project, SPLITS), after)))


def test_rows_do_not_lose_their_answers_by_moving_to_a_new_file(project):
    after = {"sums.jsonl": SUMS[9:], "riddles.jsonl": without(SUMS[:9], "answer")}
    (error,) = messages(change(adopt(project, BENCHMARKS), after))
    assert "9 rows with a value in `answer` that is now gone" in error


def test_a_batch_beside_a_lone_table_needs_its_fields(project):
    batch = [row | {"reply": row["answer"]} for row in cases("new", 9)]
    report = change(adopt(project, {"sums.jsonl": SUMS}), {"january.jsonl": without(batch, "answer")})
    assert "error" in report.levels("row-schema")


@pytest.mark.parametrize(
    ("written", "field"),
    [("required: [answer]", "answer"), ("guessed: true\naxes: {level: {groups: [easy, hard]}}", "level")],
)
def test_what_a_person_wrote_binds_every_row(project, written, field):
    adopt(project, SPLITS | {"dataset.yml": written + "\n"})
    assert change(project, {"test.jsonl": without(cases("new", 9), field)}).levels("row-schema") >= {"error"}


def test_a_new_group_need_not_fill_its_cells(project):
    report = change(adopt(project, {"a.jsonl": SUMS}), {"a.jsonl": SUMS + cases("new", 1, level="expert")})
    assert (report.required, messages(report), report.levels("pairwise-minimum")) == ("minor", [], {"warning"})


@pytest.mark.parametrize(("rows", "kept"), [(16, 3), (40, 3), (40, 0)])
def test_a_guessed_cell_may_not_fall_below_the_minimum(project, rows, kept):
    after = [row for i, row in enumerate(SUMS[:rows]) if i % 4 or i < 4 * kept]
    report = change(adopt(project, {"a.jsonl": SUMS[:rows]}), {"a.jsonl": after})
    assert report.levels("pairwise-minimum") == {"error"}


def test_setting_guessed_does_not_hide_a_thinned_cell(project):
    strict = "axes: {level: {}, tone: {}}\n"
    adopt(project, {"a.jsonl": SUMS[:16], "dataset.yml": strict})
    report = change(project, {"a.jsonl": SUMS[1:16], "dataset.yml": f"guessed: true\n{strict}"})
    assert (report.levels("manifest-loosened"), report.levels("pairwise-minimum")) == ({"warning"}, {"error"})


@pytest.mark.parametrize("fields", [["rationale"], ["level"], ["tone"], ["level", "tone", "rationale"]])
def test_fix_follows_a_dropped_column(project, fields):
    rows = [row | {"area": f"area {i % 7}"} for i, row in enumerate(SUMS)]
    report = change(adopt(project, {"a.jsonl": rows}), {"a.jsonl": without(rows, *fields)})
    assert (report.required, messages(report)) == ("major", [])
    left = manifest(project)
    assert {*left["required"], *left["axes"]} == set(rows[0]) - {"id", *fields}
    assert project.read(f"{FOLDER}/dataset.yml").count("# targets") == len(left["axes"])


def test_fix_does_not_follow_dropped_answers(project):
    report = change(adopt(project, {"a.jsonl": SUMS}), {"a.jsonl": without(SUMS, "answer")})
    assert report.levels("row-schema") == {"error"}


@pytest.mark.parametrize(("rows", "field"), [(8, "rationale"), (8, "level"), (40, "notes"), (40, "site")])
def test_a_field_that_may_be_full_by_chance_is_not_required(project, rows, field):
    before = [row | {"notes": row["answer"][::-1], "site": f"https://{row['tone']}.example"} for row in SUMS[:rows]]
    new = without([before[0] | cases("new", 1)[0]], field)
    assert messages(change(adopt(project, {"a.jsonl": before}), {"a.jsonl": before + new})) == []


def test_an_id_of_something_that_rows_share_is_not_theirs(project):
    before = [row | {"user_id": i} for i, row in enumerate(without(SUMS, "id"))]
    new = without(cases("new", 1, user_id=3), "id")
    report = change(adopt(project, {"a.jsonl": before}), {"a.jsonl": before + new})
    assert (report.diff, messages(report)) == ((1, 0, 0), [])


def test_fix_leaves_a_second_file_of_answers_out_of_join(project):
    answers = [{"id": row["id"], "answer": row["answer"]} for row in SUMS]
    adopt(project, {"questions.jsonl": without(SUMS, "answer"), "answers/first.jsonl": answers})
    report = change(project, {"answers/raw.jsonl": [row | {"answer": f"Well, {row['answer']}"} for row in answers]})
    assert (report.required, report.diff, messages(report)) == ("minor", (0, 0, 0), [])
    assert set(manifest(project)["join"]) == {"answers/*.jsonl", "!answers/raw.jsonl"}


def test_a_second_answer_for_one_row_still_fails(project):
    answers = [{"id": row["id"], "answer": row["answer"]} for row in SUMS]
    adopt(project, {"questions.jsonl": without(SUMS, "answer"), "answers/first.jsonl": answers})
    assert change(project, {"answers/more.jsonl": [answers[0] | {"answer": "No"}]}).levels("row-ids") == {"error"}


def keyed(rows):
    return {row["id"]: without([row], "id")[0] for row in rows}


@pytest.mark.parametrize("rows", [SUMS, SUMS[:8]])
@pytest.mark.parametrize(("name", "dump"), [("a.json", json.dumps), ("a.yaml", yaml.safe_dump)])
def test_rows_keyed_by_id_are_compared_by_their_keys(project, name, dump, rows):
    adopt(project, {name: dump({"version": 2} | keyed(rows))})
    assert (manifest(project)["rows_at"], manifest(project)["id"]) == ("$keys", "$key")
    after = [rows[1] | {"question": "What is another question?"}, *rows[2:], *cases("new", 1)]
    report = change(project, {name: dump({"version": 2} | keyed(after[::-1]))})
    assert (report.required, report.diff, messages(report)) == ("minor", (1, 1, 1), [])


def test_a_repeated_key_does_not_hide_a_row(project):
    adopt(project, {"a.json": keyed(SUMS)})
    text = json.dumps(keyed(SUMS), indent=1).replace('"sums2"', '"sums0"')
    (found,) = put(project, {"a.json": text}).check().of("dataset-readable")
    assert (found["line"], found["message"]) == (16, "This key is also on line 2.")


SUITES = {"a.json": {"name": "a", "cases": SUMS}, "b.json": {"name": "b", "cases": DATES}}
BESIDE_SETTINGS = {"sums.jsonl": SUMS, "dates.jsonl": DATES, "labels.json": {"easy": 1}}
JOINED = {
    "questions.jsonl": without(SUMS, "answer"),
    "answers/a.jsonl": [{"id": row["id"], "answer": row["answer"]} for row in SUMS],
}


@pytest.mark.parametrize(
    ("before", "after", "diff"),
    [
        (SUITES, {"c.json": {"train": cases("c", 8), "test": cases("d", 8)}}, (16, 0, 0)),
        (SUITES, {"config.json": {"providers": [{"model": "small"}]}}, (0, 0, 0)),
        (SUITES, {"a.json": None, "b.json": None, "a.jsonl": SUMS, "b.jsonl": DATES}, (0, 0, 0)),
        (BESIDE_SETTINGS, {"dates.jsonl": None, "data/dates.jsonl": DATES}, (0, 0, 0)),
        (BESIDE_SETTINGS, {"dates.jsonl": None, "archive/dates.jsonl": DATES}, (0, 12, 0)),
        (JOINED, {"questions.jsonl": SUMS, "answers/a.jsonl": None}, (0, 0, 0)),
        ({"a.jsonl": SUMS}, {"a.jsonl": without(SUMS, "id")}, (0, 0, 0)),
    ],
)
def test_fix_follows_another_layout(project, before, after, diff):
    report = change(adopt(project, before), after)
    assert (report.diff, messages(report)) == (diff, [])


def test_fix_keeps_a_join_whose_records_are_lost(project):
    after = {"questions.jsonl": SUMS[:39] + without(SUMS[39:], "answer"), "answers/a.jsonl": None}
    assert change(adopt(project, JOINED), after).levels("row-ids") == {"error"}


def test_a_file_that_leaves_a_guessed_glob_is_a_patch(project):
    adopt(project, {"a.jsonl": SUMS, "labels.json": {"easy": 1}})
    assert change(project, {"a.jsonl": None, "data/a.jsonl": SUMS}).required == "patch"


@pytest.mark.parametrize(
    ("name", "rows", "bump"), [("menus", 50, "none"), ("answers", 50, "minor"), ("menus", 47, "minor")]
)
def test_tables_of_one_round_size_do_not_line_up(project, name, rows, bump):
    menus = [{"app": row["question"], "module": row["answer"], "page": row["rationale"]} for row in cases("m", rows)]
    adopt(project, {"facts.jsonl": without(cases("f", rows), "id"), f"{name}.jsonl": menus})
    assert change(project, {f"{name}.jsonl": menus[::-1]}).required == bump


def test_benchmarks_that_each_count_from_one_are_not_joined(project):
    sums, dates = (cases(topic, 12) for topic in ("sums", "dates"))
    dates = [
        row | {"id": f"sums{i}", "zone": "z", "era": "e", "day": "d", "week": "w", "year": "y", "month": "m"}
        for i, row in enumerate(dates)
    ]
    adopt(project, {"sums.jsonl": sums, "more/dates.jsonl": dates})
    assert ("join" in manifest(project), manifest(project)["parts"]) == (False, "$path")


@pytest.mark.parametrize("name", ["a", "b", "c"])
def test_an_edit_of_any_conflicting_joined_value_is_seen(project, name):
    joined = {f"{it}/x.jsonl": [{"id": "sums0", "answer": it}] for it in "abc"}
    adopt(project, {"a.jsonl": SUMS, "dataset.yml": "id: id\njoin: ['*/x.jsonl']\n", **joined})
    assert change(project, {f"{name}/x.jsonl": [{"id": "sums0", "answer": "other"}]}).required == "patch"


@pytest.mark.parametrize(("lacking", "errors"), [(1, {"error"}), (7, set())])
def test_an_id_that_many_rows_lack_is_not_asked_of_new_ones(project, lacking, errors):
    rows = cases("sums", 90)
    rows[:lacking] = without(rows[:lacking], "id")
    report = change(adopt(project, {"a.jsonl": rows}), {"a.jsonl": rows + without(cases("new", 1), "id")})
    assert report.levels("row-ids") == errors


@pytest.mark.parametrize(("lacking", "outcome"), [(1, ("major", {"error"})), (7, ("minor", set()))])
def test_an_id_that_only_some_rows_gain_does_not_become_the_id(project, lacking, outcome):
    bare = without(SUMS, "id")
    report = change(adopt(project, {"a.jsonl": bare}), {"a.jsonl": bare[:lacking] + SUMS[lacking:]})
    assert (report.required, report.levels("row-ids")) == outcome


def test_a_file_that_lists_one_row_may_list_a_second(project):
    rows = without(SUMS, "id")
    adopt(project, {f"{i}.json": json.dumps([row]) for i, row in enumerate(rows[1:])})
    assert messages(change(project, {"0.json": json.dumps(rows[:2])})) == []


def suite(title, tests):
    return {"title": title, "resources": [{"kind": f"kind {i}"} for i in range(3)], "tests": tests}


def test_a_few_tests_beside_a_longer_list_are_rows(project):
    adopt(project, {"a.json": suite("a", SUMS), "b.json": suite("b", DATES[:2])})
    assert "rows-removed" in change(project, {"b.json": suite("b", DATES[:1])}).kinds


def test_new_keys_beside_rows_are_not_blamed_on_another_file(project):
    adopt(project, {"a.json": suite("a", SUMS), "b.json": suite("b", DATES)})
    report = change(project, {"c.json": suite("c", cases("new", 8))})
    (reason,) = (it for it in report.json["datasets"][0]["bump"]["reasons"] if it["kind"] == "other-file-changed")
    assert reason["names"] == ["c.json"]


@pytest.mark.parametrize(("dropped", "required"), [(["answer"], "minor"), ([], "patch")])
def test_a_result_is_a_label_unless_the_rows_have_an_answer(project, dropped, required):
    rows = [row | {"result": [i, i + 1]} for i, row in enumerate(without(SUMS, *dropped))]
    after = [row | {"result": [i, i + 2]} for i, row in enumerate(rows[:12])] + rows[12:]
    assert change(adopt(project, {"a.jsonl": rows}), {"a.jsonl": after}).required == required


def case_files(folder, rows):
    return {f"{folder}/case{i}.json": row for i, row in enumerate(without(rows, "id"))}


@pytest.mark.parametrize(
    ("after", "required"),
    [
        ({"sums/case99.json": without(cases("new", 1), "id")[0]}, "patch"),
        ({"sums/case0.json": None}, "minor"),
        ({"more.json": json.dumps([{"sum": row["question"]} for row in SUMS[1:]])}, "minor"),
    ],
)
def test_case_files_beside_a_list_with_other_fields_are_no_parts(project, after, required):
    listed = json.dumps([{"sum": row["question"]} for row in SUMS])
    report = change(adopt(project, case_files("sums", DATES) | {"more.json": listed}), after)
    assert (report.required, messages(report)) == (required, [])


@pytest.mark.parametrize(("folder", "required"), [("sorted", "patch"), ("archive", "minor"), ("dates", "minor")])
def test_renaming_the_folder_of_most_case_files_is_a_patch(project, folder, required):
    others = {f"dates/day{i}.json": row for i, row in enumerate(without(DATES, "id"))}
    adopt(project, case_files("inbox", SUMS) | others)
    assert manifest(project)["id"] == "$path"
    report = change(project, dict.fromkeys(case_files("inbox", SUMS)) | case_files(folder, SUMS))
    assert (report.required, messages(report)) == (required, [])


@pytest.mark.parametrize(("guessed", "errors"), [(True, set()), (False, {"error"})])
def test_a_guessed_path_id_goes_once_a_file_lists_several_rows(project, guessed, errors):
    adopt(project, case_files("sums", SUMS) | {"dataset.yml": f"guessed: {guessed}\nid: $path\n"})
    report = change(project, {"more.json": json.dumps(without(DATES, "id")), "sums/case0.json": None})
    assert (report.required, report.diff, report.levels("row-ids")) == ("minor", (12, 1, 0), errors)
    assert ("id" in manifest(project), bool(messages(report))) == (not guessed, not guessed)


@pytest.mark.parametrize(("guessed", "required"), [(True, "minor"), (False, "major")])
def test_dropping_a_path_id_is_major_unless_it_was_guessed(project, guessed, required):
    adopt(project, case_files("sums", SUMS) | {"dataset.yml": f"guessed: {guessed}\nid: $path\naxes: {{}}\n"})
    assert change(project, {"dataset.yml": f"guessed: {guessed}\naxes: {{}}\n"}).required == required


@pytest.mark.parametrize(("size", "required"), [(2, "patch"), (12, "minor")])
def test_the_fixtures_of_tests_are_no_rows_and_yet_are_versioned(project, size, required):
    fixtures = [{f"user{i}": {"age": i}} for i in range(size)]
    adopt(project, {"a.json": {"fixtures": fixtures, "test_cases": SUMS[:2]}})
    report = change(project, {"a.json": {"fixtures": fixtures[1:], "test_cases": SUMS[:2]}})
    assert (report.required, report.diff, messages(report)) == (required, (0, 0, 0), [])


def test_a_second_file_that_gains_fixtures_removes_no_part(project):
    tests = [{"test_case": row["question"], "steps": [{"user": row["answer"]}]} for row in DATES]
    fixtures = {"fixtures": [{"adult": True}, {"child": True}]}
    files = {f"{i}.json": {"test_cases": [test]} for i, test in enumerate(tests[2:])}
    adopt(project, files | {"vote.json": fixtures | {"test_cases": tests[:2]}})
    report = change(project, {"0.json": fixtures | files["0.json"]})
    assert ("part-removed" in report.kinds, messages(report)) == (False, [])
