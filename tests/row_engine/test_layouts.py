"""Parts, rows under a key, joined files, and rows in several groups."""

import json

import pytest

from builders import dropping, edited, files, jsonl, sound_rows, table

ROWS = sound_rows(24)
TRAIN, TEST = ROWS[:12], ROWS[12:]


def shards(**rows):
    return {f"{name}.jsonl": jsonl(shard) for name, shard in rows.items()}


def compare(project, before, after, **manifest):
    return project.change(files(before, **manifest), files(after, **manifest)).check()


SPLIT = shards(train=TRAIN, test=TEST)


def test_a_move_from_test_to_train_is_a_removal(project):
    report = compare(project, SPLIT, shards(train=TRAIN + TEST[:4], test=TEST[4:]))
    assert (report.diff, report.required, report.levels("deletion-reason")) == ((4, 4, 0), "minor", {"error"})


def test_resharding_a_part_is_no_change(project):
    after = {"train/a.csv": table(TRAIN[:5]), "train/b.jsonl": jsonl(TRAIN[5:]), "my_test_0.json": TEST}
    assert compare(project, SPLIT, after).kinds == set()


def test_one_benchmark_losing_a_field_is_major(project):
    report = compare(project, shards(a=TRAIN, b=TEST), shards(a=TRAIN, b=dropping(TEST, "label")), parts="$path")
    assert (report.kinds, report.dataset["fields"]["removed"]) == ({"required-field-removed"}, ["label"])


def test_a_declared_part_that_vanishes_is_major_and_its_key_is_named(project):
    report = compare(project, SPLIT, shards(train=TRAIN), parts={"a": "train.*", "b": "test.*"})
    assert "part-removed" in report.kinds and "`parts.b`" in report.says("dataset-readable")


@pytest.mark.parametrize("parts, diff", [({"x": "train.*", "y": "test.*"}, (0, 0, 0)), ({"train": "t*"}, (12, 12, 0))])
def test_redefined_parts_pair_by_name_unless_no_name_survives(project, parts, diff):
    assert project.change(files(SPLIT, id="id"), files(SPLIT, id="id", parts=parts)).check().diff == diff


def test_an_axis_of_paths_sees_a_row_move(project):
    axes = {"file": {"field": "$path"}}
    report = compare(project, shards(a=TRAIN, b=TEST), shards(a=ROWS[:18], b=ROWS[18:]), axes=axes)
    assert (report.diff, report.kinds) == ((0, 0, 0), {"shares-shifted"})
    assert [(group["base_n"], group["n"]) for group in report.dataset["representation"]] == [(12, 18), (12, 6)]


def test_the_only_list_holds_the_rows(project):
    report = compare(project, {"a.json": {"questions": ROWS}}, {"a.json": {"questions": ROWS[20:]}})
    assert (report.diff, report.kinds) == ((0, 20, 0), {"rows-removed"})
    assert project.save(files(shards(a=ROWS))).check().kinds == set()


def test_the_keys_beside_the_rows_are_versioned_in_each_file(project):
    def suite(note, name="a.yml"):
        return {name: {"suite": {"note": note, "cases": TRAIN}}, "b.json": {"suite": {"note": "b", "cases": TEST}}}

    assert compare(project, suite("one"), suite("two"), rows_at="suite.cases").kinds == {"other-file-changed"}
    assert project.save(files(suite("one", "c.json"), rows_at="suite.cases")).check().kinds == set()


def test_a_line_of_json_lines_is_never_unwrapped(project):
    assert project.change(None, files(shards(a=[{"messages": TRAIN}]))).check().dataset["rows"]["head"] == 1


QUESTIONS, ANSWERS = dropping(ROWS, "label"), dropping(ROWS, "text", "language", "channel")


def joined(answers, questions=QUESTIONS):
    return {"rows.jsonl": jsonl(questions), "answers/a.csv": table(answers)}


def test_joined_fields_are_the_rows_own(project):
    after = joined(edited(ANSWERS, label="new")[::-1])
    report = compare(project, joined(ANSWERS), after, join="answers/*", required="label", axes={"label": {}})
    assert (report.diff, report.dataset["fields"]["modified"], report.counts("label")["new"]) == (
        (0, 0, 1),
        {"label": 1},
        1,
    )
    assert report.of("row-ids") == report.of("row-schema") == []


def test_splitting_a_file_into_a_join_changes_no_row(project):
    report = project.change(
        files(shards(rows=ROWS), id="id"), files(joined(ANSWERS), id="id", join="answers/*")
    ).check()
    assert (report.diff, report.kinds) == ((0, 0, 0), {"manifest-changed"})


@pytest.mark.parametrize(
    "after, words",
    [
        (joined([*ANSWERS, {"id": "new", "label": "x"}]), "only a joined file"),
        (joined(edited(ANSWERS, text="other")), "two values for `text`"),
        (joined([*ANSWERS, ANSWERS[0] | {"label": "other one"}]), "two values for `label`"),
        (joined(ANSWERS[1:]), "now gone"),
    ],
)
def test_a_faulty_join(project, after, words):
    report = compare(project, joined(ANSWERS), after, join="answers/*")
    assert (len(report.of("row-ids")), report.levels("row-ids"), words in report.says("row-ids")) == (
        1,
        {"error"},
        True,
    )


def test_a_row_may_leave_with_its_record_and_need_never_have_had_one(project):
    report = compare(project, joined(ANSWERS[:-1]), joined(ANSWERS[1:-1], QUESTIONS[1:]), join="answers/*")
    assert (report.diff, report.of("row-ids")) == ((0, 1, 0), [])


def test_losing_one_of_two_kinds_of_record(project):
    hints = [{"id": row["id"], "hint": "x"} for row in ROWS]
    before, after = (joined(ANSWERS) | shards(hints=records) for records in (hints, hints[1:]))
    assert compare(project, before, after, join=["answers/*", "hints.jsonl"]).levels("row-ids") == {"error"}


def test_joined_records_name_their_part_where_ids_repeat(project):
    rows = shards(train=QUESTIONS, test=QUESTIONS)
    named = [answer | {"part": part} for part in ("train", "test") for answer in ANSWERS]
    report = compare(project, rows | shards(x=named), rows | shards(x=edited(named, label="new")), join="x.jsonl")
    assert (report.diff, report.of("row-ids")) == ((0, 0, 1), [])
    assert "`part` column" in project.save(files(rows | shards(x=ANSWERS), join="x.jsonl")).check().says("row-ids")


@pytest.mark.parametrize("intents", [["a", "b"], "a;b", '["a", "B", "b"]'], ids=str)
def test_a_row_counts_in_each_group_of_a_multi_axis(project, intents):
    rows = [{"intents": intents, "tone": "x"}, {"intents": "a", "tone": "y"}]
    axes = {"intent": {"field": "intents", "multi": True, "targets": {"a": 100, "b": 50}}, "tone": {}}
    report = project.change(None, files(shards(rows=rows), axes=axes), {"pairwise": {"min": 1}}).check()
    assert (report.counts("intent"), report.of("representation")) == ({"a": 2, "b": 1}, [])
    assert set(report.subjects("pairwise-minimum")) == {"intent=b,tone=y"}


def test_except_works_from_either_axis(project):
    axes = {"label": {"pairwise": {"except": "channel"}}, "channel": {}, "language": {}}
    report = project.change(None, files(shards(rows=ROWS), axes=axes), {"pairwise": {"min": 99, "order": 3}}).check()
    assert {tuple(cell["groups"]) for cell in report.dataset["pairwise"]} == {
        ("channel", "language"),
        ("label", "language"),
    }


HINTS = {
    'parts: "$path"': (shards(a=TRAIN, b=dropping(TEST, "label")), {}),
    'join: ["answers/*"]': (joined(ANSWERS), {}),
    'rows_at: "*"': ({f"{name}.json": {"easy": TRAIN, "hard": TEST} for name in "ab"}, {}),
    "rows_at: items": ({"a.json": {"items": TRAIN}, "b.json": {"items": TEST}}, {}),
    "tags: {multi: true}": (shards(a=[{"tags": ["a", "b"]}]), {"axes": {"tags": {}}}),
}


@pytest.mark.parametrize("line", HINTS)
def test_the_report_shows_the_line_that_a_layout_needs(project, line):
    content, manifest = HINTS[line]
    assert f"`{line}`" in project.change(None, files(content, **manifest)).check().notes


def test_a_plain_dataset_gets_no_hint(project):
    chats = {f"{i}.json": {"id": i, "messages": TRAIN} for i in range(3)}
    assert project.change(None, files(chats)).check().notes == ""


@pytest.mark.parametrize(
    "content, key, value",
    [
        ({"a.json": json.dumps({"rows": ROWS})}, "rows_at", "questions"),
        (SPLIT, "rows_at", "questions"),
        (SPLIT, "join", "answers/*"),
        (SPLIT, "parts", {"exam": "exam/*"}),
    ],
)
def test_a_key_that_matches_nothing_is_an_error_that_names_it(project, content, key, value):
    assert f"`{key}" in project.change(None, files(content, **{key: value})).check().says("dataset-readable")


def test_a_default_id_is_not_asked_of_a_part_that_has_none(project):
    content = joined(ANSWERS) | shards(chat=dropping(TRAIN, "id"))
    report = project.change(None, files(content, parts="$path", join="answers/*")).check()
    assert report.of("dataset-readable") == report.of("row-ids") == []
    assert project.save(files(content, parts="$path", join="answers/*", id="id")).check().levels("row-ids") == {"error"}


def test_a_part_that_loses_its_id_keeps_its_rows(project):
    report = compare(project, SPLIT, shards(train=TRAIN, test=dropping(TEST, "id")))
    assert (report.diff, report.kinds) == ((0, 0, 0), {"required-field-removed"})
