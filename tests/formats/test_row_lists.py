"""Every list of rows in a JSON or YAML object is governed."""

import json

import pytest
import yaml

from builders import dropping, edited, files, jsonl, sound_rows

ROWS = sound_rows(24)
TRAIN, TEST = ROWS[:12], ROWS[12:]
SAVED = {"a.json": lambda value: json.dumps(value, indent=1), "a.yaml": yaml.safe_dump}


@pytest.fixture(params=SAVED)
def compare(request, project):
    def changed(before, after, beside=None, **manifest):
        sides = ({request.param: SAVED[request.param](side), **(beside or {})} for side in (before, after))
        return project.change(*(files(side, **manifest) for side in sides)).check()

    return changed


def splits(train=TRAIN, test=TEST):
    return {"note": "Reviewed.", "providers": [{"id": "local"}], "train": train, "test": test}


def groups(second, name="two"):
    inner = {"name": name, "cases": second}
    return {"cases": [ROWS[0], {"name": "one", "cases": [*TRAIN[1:], inner]}]}


def test_rows_that_leave_the_second_list_are_removed(compare):
    report = compare(splits(), splits(test=TEST[:1]))
    assert (report.diff, report.required, report.levels("deletion-reason")) == ((0, 11, 0), "minor", {"error"})


def test_a_correction_is_a_patch_and_ids_may_repeat_across_lists(compare):
    report = compare(splits(test=TRAIN), splits(test=edited(TRAIN, text="Corrected")))
    assert (report.diff, report.kinds, report.of("row-ids")) == ((0, 0, 1), {"rows-modified"}, [])


def test_the_lists_are_parts_named_by_key(compare):
    report = compare(splits(), splits(ROWS[:16], ROWS[16:]), axes={"split": {"field": "$part"}})
    assert (report.diff, report.counts("split")) == ((4, 4, 0), {"train": 16, "test": 8})


def test_a_list_that_goes_is_a_part_that_goes(compare):
    report = compare(splits(), splits(test=[]))
    assert (report.diff, "part-removed" in report.kinds) == ((0, 12, 0), True)


def test_one_list_losing_a_field_is_major(compare):
    assert compare(splits(), splits(test=dropping(TEST, "label"))).kinds == {"required-field-removed"}


def test_settings_beside_the_lists_are_no_rows(compare):
    report = compare(splits(), splits() | {"providers": [{"id": "local"}, {"id": "remote"}]})
    assert (report.dataset["rows"]["head"], report.kinds) == (24, {"other-file-changed"})


def test_a_long_list_of_other_objects_is_governed_too(compare):
    attacks = [{"attack": f"Try {n}"} for n in range(8)]
    assert compare({"a": {"b": ROWS}, "c": attacks}, {"a": {"b": ROWS}, "c": attacks[1:]}).diff == (0, 1, 0)


def test_groups_are_descended_into(compare):
    report = compare(groups(TEST), groups(TEST[1:]))
    assert (report.dataset["rows"]["head"], report.diff, report.kinds) == (23, (0, 1, 0), {"rows-removed"})


def test_a_groups_other_keys_are_versioned(compare):
    assert compare(groups(TEST), groups(TEST, "second")).kinds == {"other-file-changed"}


def test_a_list_beside_other_data_files_holds_rows(compare):
    report = compare({"cases": TEST}, {"cases": TEST[2:]}, {"more.jsonl": jsonl(TRAIN)})
    assert (report.dataset["rows"]["head"], report.diff) == (22, (0, 2, 0))


@pytest.mark.parametrize("beside", [{"more.jsonl": jsonl(TRAIN)}, {}])
def test_an_object_with_the_id_is_one_row(compare, beside):
    steps = [{"say": f"Step {n}"} for n in range(9)]
    before, after = ({"id": "x", "steps": listed, "checks": steps} for listed in (steps, steps[1:]))
    assert compare(before, after, beside).diff == (0, 0, 1)


def test_the_id_of_a_whole_suite_does_not_hide_its_rows(compare):
    assert compare(splits() | {"id": "suite"}, splits(test=TEST[1:]) | {"id": "suite"}).diff == (0, 1, 0)


def test_like_files_are_a_row_each_unless_rows_at_says_otherwise(compare):
    assert compare(splits(), splits(test=TEST[1:]), {"b.json": splits()}).diff == (0, 0, 1)


def test_a_star_governs_every_list_of_like_files(compare):
    assert compare(splits(), splits(test=TEST[1:]), {"b.json": splits()}, rows_at="*").diff == (0, 1, 0)


def test_a_list_that_rows_at_leaves_out_is_unread_data(compare):
    report = compare(splits(), splits(test=TEST[:1]), rows_at="train")
    assert (report.diff, report.required, report.levels("deletion-reason")) == ((0, 0, 0), "minor", {"error"})
    assert '`rows_at: "*"`' in report.notes


def test_under_rows_at_a_correction_stays_a_patch(compare):
    assert compare(splits(), splits(edited(TRAIN, text="Corrected")), rows_at="train").kinds == {"rows-modified"}


def test_files_of_splits_may_become_lists(project):
    before = {"train.jsonl": jsonl(TRAIN), "test.jsonl": jsonl(TEST)}
    assert project.change(files(before), files({"a.json": {"train": TRAIN, "test": TEST}})).check().kinds == set()


@pytest.mark.parametrize("value", ["1", "NaN"])
def test_a_row_in_a_group_has_its_line(project, value):
    text = f'{{"cases": [\n{{"id": 1, "x": {value}}},\n{{"cases": [\n{{"id": 2}},\n{{"id": 1}}]}}]}}'
    (finding,) = project.change(None, files({"a.json": text})).check().of("row-ids")
    assert finding["line"] == 5


def test_the_star_that_the_note_asks_for_brings_the_other_list_in(project):
    content = {"a.json": splits()}
    report = project.change(files(content, rows_at="train"), files(content, rows_at="*")).check()
    assert (report.diff, report.required, "rows_at" in report.notes) == ((12, 0, 0), "minor", False)
