"""Changelogs that are written as a table."""

import re

import pytest

from builders import FOLDER, SOUND, edited

CARD, DAY = f"{FOLDER}/card.md", r"\d{4}-\d\d-\d\d"
USUAL = "| Version | Date | Changes |\n|---|---|---|\n{new}| 1.0.0 | 2026-03-01 | First release. |"
WITH_REASON = "| Version | Date | By | What changed | Why |\n|-|-|-|-|-|\n{new}| 1.0.0 | 2026-03-01 | Ada | First. | |"


def logged(table, new="", **changes):
    return SOUND.but(changelog=table.format(new=new), **changes)


@pytest.mark.parametrize(
    "table, row",
    [
        (USUAL, rf"\| 1\.1\.0 \| {DAY} \| .+ Reason: Wrong \\\| unfair \(#7\) \|\n\| 1\.0\.0"),
        (WITH_REASON, rf"\| 1\.1\.0 \| {DAY} \| +\| .+ \(#7\) \| Wrong \\\| unfair \|\n\| 1\.0\.0"),
        (
            "| Release | Notes |\n|-|-|\n| **v1.0.0** (2026-03-01) | First. |",
            rf"\| \*\*v1\.1\.0\*\* \({DAY}\) \| 200 → .+ \|\n",
        ),
        (
            "Date | Version | Summary\n--|--|--\n2026-01-01 | 0.9.0 | Draft.\n2026-03-01 | 1.0.0 | First.",
            rf"First\.\n\|? *{DAY} \| 1\.1\.0 \| 200 → .+",
        ),
    ],
    ids=["usual", "a column for the reason", "no column for the date", "oldest first, without outer pipes"],
)
def test_fix_adds_a_row_to_the_table(project, table, row):
    project.change(logged(table), logged(table, rows=SOUND.rows[:-1]))
    project.run("fix", "--reason", "Wrong | unfair", "--pr", 7)
    card = project.read(CARD)
    assert re.search(row, card) and "- v1.1.0" not in card, card
    assert project.check().json["verdict"] == "pass"
    project.run("fix", "--reason", "Wrong | unfair", "--pr", 7)
    assert project.read(CARD) == card


@pytest.mark.parametrize(
    "cells, rule",
    [
        ("2026-04-01 | Ada | Dropped a row. | It was ambiguous.", None),
        ("2026-04-01 | Ada | Dropped a row. Reason: it was ambiguous. | ", None),
        ("2026-04-01 | Ada | Dropped a row. | -", "deletion-reason"),
        ("2026-04-01 | Ada | | ", "changelog-entry"),
        (" | Ada | Dropped a row. | It was ambiguous.", "changelog-entry"),
    ],
)
def test_a_row_that_a_person_wrote_is_an_entry(project, cells, rule):
    head = logged(WITH_REASON, f"| 1.1.0 | {cells} |\n", rows=SOUND.rows[:-1], version="1.1.0", day="2026-04-01")
    report = project.change(logged(WITH_REASON), head).check()
    assert report.levels(rule) == {"error"} if rule else report.json["verdict"] == "pass"
    project.run("fix", "--reason", "It was ambiguous.")
    assert (project.check().json["verdict"], project.read(CARD).count("| 1.1.0 |")) == ("pass", 1)


def test_a_table_of_other_figures_has_no_entries(project):
    table = "| Version | Rows |\n|-|-|\n{new}| 1.0.0 | 200 |"
    head = logged(table, "| 1.0.1 (2026-04-01) | 200 |\n", rows=edited(SOUND.rows), version="1.0.1")
    assert project.change(logged(table), head).check().levels("changelog-entry") == {"error"}


def test_two_branches_rows_are_both_kept_in_a_merge(project):
    def release(index, summary):
        row = f"| 1.0.1 | 2026-04-01 | {summary} |\n"
        return logged(USUAL, row, rows=edited(SOUND.rows, index), version="1.0.1")

    project.change(logged(USUAL), release(0, "Ours.")).switch("main").save(release(90, "Theirs.")).commit()
    with pytest.raises(AssertionError):
        project.switch("change").git("merge", "main")
    assert project.run("fix").exit_code == 0
    assert re.search(r"\| 1\.0\.2 \|.* Ours\. \|\n\| 1\.0\.1 \|.* Theirs\. \|\n\| 1\.0\.0", project.read(CARD))
