"""The row content that a report may show."""

import pytest

from builders import SOUND, edited

ADDRESS, PHONE = "ayse.kaya@gmail.com", "+90 532 123 45 67"


def with_label(rows, value, indices):
    return [row | {"label": value} if n in indices else row for n, row in enumerate(rows)]


def comment(project):
    return project.run("check", "--format", "markdown").stdout


@pytest.mark.parametrize(
    "value, rows, named",
    [
        ("new", 5, True),
        ("rare", 4, False),
        ("x" * 64, 5, True),
        ("x" * 65, 5, False),
        (ADDRESS, 9, False),
        (PHONE, 9, False),
    ],
)
def test_a_value_is_named_only_if_it_is_short_common_and_not_personal(project, value, rows, named):
    project.change(SOUND, SOUND.but(rows=with_label(SOUND.rows, value, range(0, 3 * rows, 3))))
    report, ids = project.check(), [f"r{n:03}" for n in range(0, 3 * rows, 3)]
    move = {"field": "label", "from": "other", "to": value if named else None, "n": rows, "rows": ids}
    assert report.dataset["label_changes"] == [move]
    assert (value in report.text, value in comment(project)) == (named, named)


def test_values_that_the_head_lost_are_not_named_and_are_counted_together(project):
    base = SOUND.but(rows=with_label(with_label(SOUND.rows, "secret one", range(6)), "secret two", [6]))
    report = project.change(base, SOUND.but(rows=with_label(SOUND.rows, "other", range(7)))).check()
    assert [(move["from"], move["to"], move["n"]) for move in report.dataset["label_changes"]] == [(None, "other", 7)]
    assert "secret" not in report.text + comment(project)


def test_values_are_counted_alike_when_every_row_is_edited(project):
    rows = with_label([row | {"label": "new"} for row in SOUND.rows], "rare", range(4))
    moves = project.change(SOUND, SOUND.but(rows=rows)).check().dataset["label_changes"]
    assert {move["from"] for move in moves} == {None}
    assert {move["to"] for move in moves} == {"new", None}
    assert sum(move["n"] for move in moves if move["to"] is None) == 4


def test_a_move_between_groups(project):
    (move,) = project.change(SOUND, SOUND.but(rows=edited(SOUND.rows, language="tr"))).check().dataset["label_changes"]
    assert move == {"field": "language", "from": "en", "to": "tr", "n": 1, "rows": ["r000"]}


@pytest.mark.parametrize("most, expected", [(0, []), (1, ["scrubbed"]), (9, ["scrubbed", "brand new"])])
def test_the_comment_shows_only_the_heads_rows_without_personal_data(project, most, expected):
    base = SOUND.but(rows=edited(SOUND.rows, 2, text="password hunter2"))
    rows = edited(edited(base.rows, 2, text="scrubbed"), 0, text="hidden", label={"to": [f"mail\n{ADDRESS}"]})
    rows = [*edited(rows, 1, text="hidden", label=4111111111111111)[:-1], rows[5] | {"id": "n", "text": "brand new"}]
    body = comment(project.change(base, SOUND.but(rows=rows), {"comment": {"rows": most}}))
    texts = ["scrubbed", "brand new", "hunter2", "hidden", SOUND.rows[-1]["text"]]
    assert [text for text in texts if text in body] == expected
    assert "scrubbed" not in project.check().text + project.run("check").stdout


def test_a_change_cannot_switch_on_rows_in_its_own_comment(project):
    project.start(policy={"language": "en"}).save(SOUND.but(rows=edited(SOUND.rows, text="zebra")))
    assert "zebra" not in comment(project.write({".govbot.yml": {"comment": {"rows": 5}}}))
