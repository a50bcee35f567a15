"""Changes to the layout of a dataset that `init` adopted with its defaults, each followed by `fix`."""

import json

import pytest

from builders import FOLDER, jsonl, sound_rows

ROWS = sound_rows(24)


def cases(topic, n, **fields):
    return [{"prompt": f"What is fact {i} about {topic}?", "answer": f"{topic} {i}", **fields} for i in range(n)]


def changed(project, before, after):
    """The report on the change, once `fix` has left no error."""

    def put(contents):
        texts = {name: json.dumps(it) if isinstance(it, dict | list) else it for name, it in contents.items()}
        return project.write({f"{FOLDER}/{name}": text for name, text in texts.items()})

    put(before).commit()
    assert project.run("init", FOLDER, "--owner", "@acme/data").exit_code == 0
    project.commit().switch("-c", "change")
    run = put(after).run("fix", "--reason", "Reviewed by the team")
    assert run.exit_code == 0, run.output
    report = project.check()
    assert [finding["message"] for finding in report.json["findings"] if finding["level"] == "error"] == []
    return report


def test_a_short_list_stays_rows_when_the_longest_gains_fields(project):
    short = cases("graphs", 2, kg="a", entities="b", relations="c", labels="d")
    before = {"graph": short, "rag": cases("search", 8, system="s")}
    after = {"graph": short, "rag": before["rag"] + cases("ranking", 1, system="s", note="n", origin="o")}
    report = changed(project, {"a.json": before}, {"a.json": after})
    assert (report.required, report.diff) == ("minor", (1, 0, 0))


@pytest.mark.parametrize(("name", "bump"), [("b.json", "none"), ("archive/b.json", "major")])
def test_lists_keep_their_parts_in_files_of_their_own(project, name, bump):
    lists = {"sums": cases("sums", 8), "dates": cases("dates", 8)}
    after = {"all.json": None, "a.json": {"sums": lists["sums"]}, name: {"dates": lists["dates"]}}
    assert changed(project, {"all.json": lists}, after).required == bump


def test_a_list_that_is_lost_in_a_split_is_a_removed_part(project):
    lists = {"sums": cases("sums", 8), "dates": cases("dates", 8)}
    after = {"all.json": None, "a.json": {"sums": lists["sums"]}}
    assert changed(project, {"all.json": lists}, after).required == "major"


def test_a_second_file_of_one_shape_beside_files_with_other_keys(project):
    before = {"a.json": {"sums": cases("sums", 8)}, "b.json": {"dates": cases("dates", 8)}}
    report = changed(project, before, {"c.json": {"dates": cases("weeks", 8)}})
    assert (report.required, report.diff) == ("minor", (8, 0, 0))


@pytest.mark.parametrize(("name", "kept"), [("moved.jsonl", 24), ("new/a.jsonl", 20)])
def test_files_that_leave_a_glob_are_followed(project, name, kept):
    before = {"dataset.yml": 'files: ["old/*.jsonl"]\naxes: {}\n', "old/a.jsonl": jsonl(ROWS)}
    report = changed(project, before, {"old/a.jsonl": None, name: jsonl(ROWS[:kept])})
    assert report.diff == (0, 24 - kept, 0)


@pytest.mark.parametrize(("items", "bump"), [(cases("dates", 4), "minor"), ([{"model": "a"}, {"model": "b"}], "patch")])
def test_a_few_examples_that_files_leaves_out_are_unread_data(project, items, bump):
    manifest = 'files: ["*.jsonl"]\nrequired: [prompt]\naxes: {}\n'
    before = {"dataset.yml": manifest, "a.jsonl": jsonl(cases("sums", 12))}
    assert changed(project, before, {"more.json": {"items": items}}).required == bump


@pytest.mark.parametrize(
    ("field", "values", "bump"),
    [("points", (1, 2), "minor"), ("created_by", ("ann", "bo"), "minor"), ("level", (1, 2), "major")],
)
def test_weights_and_authors_are_no_axes(project, field, values, bump):
    kept, lost = cases("sums", 30, **{field: values[0]}), cases("dates", 12, **{field: values[1]})
    assert changed(project, {"a.jsonl": jsonl(kept + lost)}, {"a.jsonl": jsonl(kept)}).required == bump


@pytest.mark.parametrize(
    ("key", "value", "bump"),
    [("created_by", "ann", "patch"), ("passage", "A long text that each of the questions below asks about.", "major")],
)
def test_files_that_only_list_a_few_examples_hold_rows(project, key, value, bump):
    after = {f"{topic}/qna.json": {"seeds": cases(topic, 2)} for topic in ("sums", "dates", "maps")}
    before = {name: {key: value, **document} for name, document in after.items()}
    assert changed(project, before, after).required == bump


def test_a_list_of_one_example_may_grow(project):
    before = {f"{topic}/qna.json": {"seeds": cases(topic, 1)} for topic in ("sums", "dates", "maps")}
    assert changed(project, before, {"sums/qna.json": {"seeds": cases("sums", 3)}}).diff == (2, 0, 0)


def test_lists_that_move_under_a_key_keep_their_rows(project):
    before = {f"{topic}.json": cases(topic, 4) for topic in ("sums", "dates", "maps")}
    after = {name: {"owner": "ann", "seeds": rows[1:]} for name, rows in before.items()}
    report = changed(project, before, after)
    assert (report.required, report.diff) == ("minor", (0, 3, 0))


def test_a_lone_row_that_leaves_its_list_stays_a_row(project):
    rows = {f"{topic}.json": {"topic": topic, "steps": cases(topic, 2)} for topic in ("sums", "dates", "maps")}
    assert changed(project, {name: [row] for name, row in rows.items()}, rows).required == "none"
