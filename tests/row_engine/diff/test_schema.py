"""The type of a list's items is part of the schema."""

import json

import pytest

from builders import SOUND
from govbot.base.limits import NESTING

ROWS = SOUND.rows


def with_values(value, rows=ROWS):
    return [row | {"extra": value} for row in rows]


def type_changes(project, before, after):
    report = project.change(SOUND.but(rows=before), SOUND.but(rows=after)).check()
    reasons = report.dataset["bump"]["reasons"]
    return [reason["message"] for reason in reasons if reason["kind"] == "field-type-changed"]


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ([3, 5], ["3", "5"], "`extra[]` held number, and now has text values"),
        (["yes", "no"], [True, False], "`extra[]` held text, and now has boolean values"),
        (["a", "b"], [["a"], ["b"]], "`extra[]` held text, and now has list values"),
        (["a", "b"], [{"text": "a"}], "`extra[]` held text, and now has object values"),
        ([[0, 1], [1, 0]], [["0", "1"], ["1", "0"]], "`extra[][]` held number, and now has text values"),
        ({"spans": [3, 5]}, {"spans": ["3", "5"]}, "`extra.spans[]` held number, and now has text values"),
        ([{"spans": [3]}], [{"spans": ["3"]}], "`extra[].spans[]` held number, and now has text values"),
        ([3, 5, "PER"], ["3", "5", "PER"], "`extra[]` held number, and now has text values"),
        (["a", "b", "c"], [{"text": "a b c"}], "`extra[]` held text, and now has object values"),
        ([3, None], ["3", None], "`extra[]` held number, and now has text values"),
    ],
)
def test_items_that_change_their_type_are_a_major_change(project, before, after, said):
    assert type_changes(project, with_values(before), with_values(after)) == [said]
    project.run("fix", "--reason", "The loader wants these")
    assert project.check().dataset["version"]["head"] == "2.0.0"


def some(n, value, others):
    return with_values(value, ROWS[:n]) + with_values(others, ROWS[n:])


@pytest.mark.parametrize(("converted", "changes"), [(199, 1), (101, 1), (100, 0), (5, 0)])
def test_it_takes_most_of_the_rows(project, converted, changes):
    assert len(type_changes(project, with_values([3, 5]), some(converted, ["3", "5"], [3, 5]))) == changes


@pytest.mark.parametrize("blank", [[], [None], [""]])
@pytest.mark.parametrize(("filled", "changes"), [(11, 1), (10, 0)])
def test_it_takes_over_ten_rows_and_those_with_blank_lists_do_not_count(project, blank, filled, changes):
    assert len(type_changes(project, some(filled, [3], blank), some(filled, ["3"], blank))) == changes


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (with_values([3, 5]), with_values([3.0, 5.5])),
        (with_values([]), with_values(["a"])),
        (with_values([None]), with_values(["a"])),
        (with_values([""]), with_values([3])),
        (with_values([3]), with_values([])),
        (with_values([3, "a"]), with_values(["a"])),
        (some(30, [2019], ["a"]), some(30, ["2019"], ["a"])),
        (some(150, [3], ["a"]), with_values(["a"], ROWS[150:])),
    ],
    ids=["floats", "filled", "nulls filled", "blanks filled", "emptied", "items cut", "made uniform", "rows deleted"],
)
def test_other_edits_of_items_change_no_type(project, before, after):
    assert type_changes(project, before, after) == []


def test_lists_under_private_keys_are_named_by_their_place(project):
    before, after = (with_values({"ada@example.com": [item], "bo@example.com": [item]}) for item in (3, "3"))
    (said,) = type_changes(project, before, after)
    assert said.count("rows.jsonl:1)` held number") == 2 and "@" not in said


def test_items_are_followed_as_deep_as_rows_may_nest(project):
    before, after = (json.loads("[" * (NESTING - 1) + item + "]" * (NESTING - 1)) for item in ("1", "true"))
    (said,) = type_changes(project, with_values(before, ROWS[:11]), with_values(after, ROWS[:11]))
    assert said.endswith("held number, and now has boolean values")
