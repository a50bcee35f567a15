"""A copy whose text only gains a mark, such as `(1)`, closes no gap."""

import pytest

from builders import SOUND, sentence

ROWS = [row | {"text": f"{sentence(row['id'], 5)}?"} for row in SOUND.rows]
RARE = [row for row in ROWS if (row["language"], row["channel"]) == ("de", "voice")]
KEPT = [row for row in ROWS if row not in RARE[1:]]


def refilled(project, added, kept=KEPT):
    added = [row | {"id": f"new{n}"} for n, row in enumerate(added)]
    return project.change(SOUND.but(rows=kept), SOUND.next("1.1.0", rows=kept + added)).check()


def marked(form, row=RARE[0]):
    return [row | {"text": form.format(row["text"], n)} for n in range(24)]


MARKS = "{} ({})|{} copy|{} #{}|{} v{}|{}.|{} {}|{}_{}|{} - Copy ({}).|Copy of {}|[{1}] {0}|{1}. {0}|{} (variant {})"


@pytest.mark.parametrize("added", [*map(marked, MARKS.split("|")), [RARE[0] | {"text": RARE[0]["text"].upper()}] * 24])
def test_marked_copies_fill_no_cell(project, added):
    report = refilled(project, added)
    assert report.levels("pairwise-minimum") == {"error"}
    assert report.says("duplicate-rows").startswith("24 rows")


def test_nor_do_those_from_another_group(project):
    report = refilled(project, marked("{} ({})", ROWS[0] | {"language": "de", "channel": "voice"}))
    assert "(24 here)" in report.says("pairwise-minimum")


@pytest.mark.parametrize(
    "shape",
    [lambda text: {"text": [{"role": "user", "content": text}]}, lambda text: {"about": text[:20], "text": text}],
    ids=["a chat", "beside a field that is as varied"],
)
def test_the_mark_may_be_in_any_text(project, shape):
    kept, added = ([row | shape(row["text"]) for row in rows] for rows in (KEPT, marked("{} ({})")))
    assert refilled(project, added, kept).says("duplicate-rows").startswith("24 rows")


@pytest.mark.parametrize(
    "form", ["Question {}", "Ticket #{}", "Case ({})", "Where is my order {}", "{}. Go", "App v{}"]
)
def test_numbered_texts_are_no_copies_of_each_other(project, form):
    kept = [row | {"text": form.format(n)} for n, row in enumerate(KEPT)]
    assert refilled(project, [RARE[0] | {"text": form.format(500 + n)} for n in range(24)], kept).findings == set()


def test_two_sequels_get_no_warning_and_fill_no_cell(project):
    report = refilled(project, marked("{} {}")[:2])
    assert report.of("duplicate-rows") == [] and "(2 here)" in report.says("pairwise-minimum")


def test_rows_that_gain_a_real_word_are_new_examples(project):
    added = [RARE[0] | {"text": f"{RARE[0]['text']} {sentence(n, 1)}"} for n in range(24)]
    assert refilled(project, added).findings == set()


def test_a_marked_row_that_only_gets_a_new_id_is_no_copy(project):
    rows = [*ROWS, marked("{} ({})")[0] | {"id": "twin"}]
    head = SOUND.but(rows=[row | {"id": f"new-{row['id']}"} for row in rows])
    assert project.change(SOUND.but(rows=rows), head).check().of("duplicate-rows") == []


def test_a_deeply_nested_row_is_compared(project):
    nested = ["x"]
    for _ in range(480):
        nested = [nested]
    row = RARE[0] | {"tree": nested}
    assert (
        refilled(project, marked("{} ({})", row), [*KEPT, row | {"id": "deep"}]).says("duplicate-rows")[:7] == "24 rows"
    )
