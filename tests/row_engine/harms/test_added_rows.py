"""Added rows that are no new examples, and those that only look so."""

import pytest

from builders import SOUND, dropping, files, jsonl, sentence

ROWS = [row | {"text": sentence(row["id"])} for row in SOUND.rows]
THIN = [row for row in ROWS if (row["language"], row["channel"]) != ("de", "voice")]


def padded(project, text, base=ROWS):
    kept = {row["id"] for row in THIN}
    rows = [row if row["id"] in kept else row | {"id": f"n{n}", "text": text.format(n)} for n, row in enumerate(base)]
    return project.change(SOUND.but(rows=base), SOUND.next("1.1.0", "Reason: unclear.", rows=rows)).check()


@pytest.mark.parametrize("text", ["TODO {}", "<placeholder q{}>", "Lorem ipsum dolor sit {}", "TODO: write case {}"])
def test_placeholders_close_no_gap(project, text):
    report = padded(project, text)
    assert report.levels("pairwise-minimum") == {"error"}
    assert "25 rows with a placeholder" in report.says("duplicate-rows")


@pytest.mark.parametrize("text", ["New row {}", "x{}", "Later {}", "Todo bien, {}", "Lorem ipsum is on page {}, why?"])
def test_other_texts_count(project, text):
    assert padded(project, text).findings == set()


def test_placeholders_count_where_the_base_has_such_texts(project):
    base = [row | {"text": f"TODO: {row['text']}"} for row in ROWS]
    assert padded(project, "TODO: call room {}", base).findings == set()


def beside(project, rows, **values):
    head = [*rows[:5], rows[5] | values, *rows[5:]]
    return project.change(files({"a.jsonl": jsonl(rows)}), files({"a.jsonl": jsonl(head)})).check()


@pytest.mark.parametrize(
    ("values", "warns"),
    [
        ({"label": "new"}, True),
        ({"label": "new", "text": ROWS[5]["text"] + " Thanks."}, True),
        ({"label": "new", "text": "not " + ROWS[5]["text"]}, False),
        ({"label": "new", "text": sentence("other")}, False),
        ({"text": ROWS[5]["text"] + " Thanks."}, False),
    ],
)
def test_both_versions_of_a_row_without_an_id_warn(project, values, warns):
    assert ("under another label" in beside(project, dropping(ROWS, "id"), **values).says("duplicate-rows")) == warns


def test_a_counterfactual_set_may_repeat_a_text_under_another_label(project):
    rows = dropping([*ROWS, *(row | {"label": "twin"} for row in ROWS[50:])], "id")
    assert not beside(project, rows, label="new").of("duplicate-rows")


@pytest.mark.parametrize(("old", "new"), [("hasn't", "has not"), ("can't", "cannot"), ("will not", "won't")])
def test_a_contraction_is_an_edit(project, old, new):
    base, head = (
        files({"a.jsonl": jsonl([{"text": f"It {words} work, I'm {n}"} for n in range(20)])}) for words in (old, new)
    )
    assert project.change(base, head).check().diff == (0, 0, 20)
