"""Where each file is a part: which files were moved, and which are gone."""

import pytest

from builders import edited, files, jsonl, sound_rows

ROWS = sound_rows(80)
KEPT, MOVED, OTHERS = ROWS[:20], ROWS[20:40], ROWS[40:]
GREETINGS = [{"say": "Good morning", "reply": "Hello"}, {"say": "Good night", "reply": "Sleep well"}]
DIALECT = [row | {"text": f"Another query {i}"} for i, row in enumerate(MOVED[:6])] + MOVED[6:]


def compare(project, before, after, **manifest):
    def version(shards):
        content = {f"{name}.jsonl": jsonl(rows) for name, rows in ({"kept": KEPT} | shards).items()}
        return files(content, parts="$path", **manifest)

    return project.change(version(before), version(after)).check()


@pytest.mark.parametrize(
    "before, after, diff",
    [
        ({"sums": MOVED}, {"arithmetic": MOVED}, (0, 0, 0)),
        ({"sums_test": MOVED}, {"test/sums": MOVED[::-1]}, (0, 0, 0)),
        ({"a": MOVED, "b": OTHERS}, {"en/b": MOVED, "en/a": OTHERS}, (0, 0, 0)),
        ({"a": MOVED}, {"b": edited(MOVED, 3, text="Reworded")}, (0, 0, 1)),
        ({"a": GREETINGS}, {"b": edited(GREETINGS, 0, reply="Hello to you")}, (0, 0, 1)),
    ],
)
def test_a_moved_file_is_the_same_part(project, before, after, diff):
    report = compare(project, before, after)
    assert (report.diff, report.required, report.kinds - {"rows-modified"}) == (diff, "minor", {"part-renamed"})


def test_a_row_deleted_on_the_way_needs_a_reason(project):
    report = compare(project, {"a": MOVED}, {"b": MOVED[1:]})
    assert (report.diff, report.required, report.levels("deletion-reason")) == ((0, 1, 0), "minor", {"error"})


@pytest.mark.parametrize(
    "before, after",
    [
        pytest.param({"test": MOVED}, {"train2": MOVED}, id="into another split"),
        pytest.param({"SumsTest": MOVED}, {"Sums": MOVED}, id="out of its split"),
        pytest.param({"exam": MOVED}, {"training/exam": MOVED}, id="into a split"),
        pytest.param({"a": MOVED}, {"unused_sets/a": MOVED}, id="retired"),
        pytest.param({"a": MOVED}, {"kept": KEPT + MOVED}, id="into an existing file"),
        pytest.param({"a": MOVED}, {"all": MOVED + OTHERS}, id="into a larger file"),
        pytest.param({"a": MOVED, "b": OTHERS}, {"all": MOVED + OTHERS}, id="merged"),
        pytest.param({"a": MOVED, "b": MOVED}, {"c": MOVED}, id="one of two copies"),
        pytest.param({"a": MOVED}, {"b": MOVED[:12]}, id="cut"),
        pytest.param({"postgres": MOVED}, {"mysql": DIALECT}, id="a sibling with the same ids"),
    ],
)
def test_a_lost_part_is_major_even_if_its_rows_live_on(project, before, after):
    report = compare(project, before, after)
    assert ("part-removed" in report.kinds, report.required) == (True, "major")


@pytest.mark.parametrize("lists, bump", [({"hard": MOVED[:2]}, "minor"), ({}, "major")])
def test_each_list_of_a_moved_file_is_followed(project, lists, bump):
    before = files({"a.json": {"easy": OTHERS, "hard": MOVED[:2]}}, parts="$path", rows_at="*")
    after = files({"b.json": {"easy": OTHERS, **lists}}, parts="$path", rows_at="*")
    report = project.change(before, after).check()
    assert ("part-renamed" in report.kinds, report.required) == (True, bump)


@pytest.mark.parametrize(
    "before, after",
    [
        ({"test.jsonl": jsonl(ROWS)}, {"test.jsonl": jsonl(OTHERS), "train.jsonl": jsonl(KEPT + MOVED)}),
        ({"a.json": {"test": ROWS}}, {"a.json": {"test": OTHERS, "train": KEPT + MOVED}}),
        ({"a.json": {"cases": ROWS}}, {"a.json": {"cases": OTHERS, "deleted": KEPT + MOVED}}),
    ],
)
def test_rows_that_leave_the_only_part_for_another_purpose_are_removed(project, before, after):
    report = project.change(files(before), files(after)).check()
    assert (report.diff, report.required, report.levels("deletion-reason")) == ((40, 40, 0), "minor", {"error"})


@pytest.mark.parametrize(
    "before, after",
    [
        ({"rows.jsonl": jsonl(ROWS)}, {"test.jsonl": jsonl(OTHERS), "train.jsonl": jsonl(KEPT + MOVED)}),
        ({"a.json": {"cases": ROWS}}, {"a.json": {"cases": OTHERS, "hard": KEPT + MOVED}}),
    ],
)
def test_dividing_a_pool_of_rows_removes_none(project, before, after):
    assert project.change(files(before), files(after)).check().diff == (0, 0, 0)


def split_into_files(project, key, shards):
    before = files({"qa.json": {key: MOVED, "test": OTHERS}})
    after = files({f"{name}.jsonl": jsonl(rows) for name, rows in shards.items()})
    return project.change(before, after).check()


@pytest.mark.parametrize("key", ["dev", "val", "Train"])
def test_a_split_that_gets_its_own_file_is_the_same_part(project, key):
    report = split_into_files(project, key, {key: MOVED, "test": OTHERS})
    assert (report.diff, report.kinds - {"other-file-changed"}) == ((0, 0, 0), set())


@pytest.mark.parametrize(
    "shards, removed, bump",
    [
        ({"dev": MOVED[1:], "test": OTHERS}, 1, "minor"),
        ({"dev": MOVED + OTHERS[:2], "test": OTHERS[2:]}, 2, "minor"),
        ({"train": MOVED, "test": OTHERS}, 20, "major"),
        ({"archive/dev": MOVED, "test": OTHERS}, 20, "major"),
    ],
)
def test_rows_that_leave_a_split_as_it_gets_its_own_file_are_removed(project, shards, removed, bump):
    report = split_into_files(project, "dev", shards)
    assert (report.diff[1], report.required, report.levels("deletion-reason")) == (removed, bump, {"error"})


@pytest.mark.parametrize("folder, is_retired", [("archive", True), ("data", False)])
def test_a_split_whose_new_file_is_out_of_use_needs_a_reason(project, folder, is_retired):
    report = split_into_files(project, "train", {"train": MOVED, f"{folder}/test": OTHERS})
    assert ("content-removed" in report.kinds, bool(report.levels("deletion-reason"))) == (is_retired, is_retired)
