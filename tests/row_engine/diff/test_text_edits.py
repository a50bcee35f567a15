"""What a correction of many texts keeps: edits that break each property, and honest ones that come close."""

import random
import re

import pytest

from builders import SOUND, files, jsonl, sentence

VOCABULARY = sentence("vocabulary", 80).split()
EDITED = 40


def prose(seed, length=10):
    """A sentence of words that other rows use too."""
    return " ".join(random.Random(seed).sample(VOCABULARY, length))


def example(n):
    return {
        "id": f"q{n}",
        "question": f"{prose(n)} costs ${110 + 7 * n}.5 on 3/{n % 28 + 1}/21.\nWhat is left, if x < 0 means debt?",
        "answer": 1000 + 3 * n,
        "passage": f"On {prose(f'p{n}', 20)}",
        "spans": [{"start": 17, "end": 23, "entity": f"e{n}"}],
        "source": prose(f"s{n}"),
        "note": prose(f"n{n}"),
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": prose(f"m{n}")}],
        "test": f"def check(f):\n    print(f)\n    assert f(0) == {n}\n",
        "canonical_solution": f"return {prose(f'c{n}', 3)}",
        "solution": f"{n} times two\nminus the fee",
        "assert": [{"type": "equals", "value": ("refund", "card", "loan")[n % 3], "metric": f"m{n}"}],
    }


ROWS = list(map(example, range(120)))


@pytest.fixture
def edited(project):
    def check(edit, before=ROWS, text="question"):
        after = [row | edit(row) for row in before[:EDITED]] + before[EDITED:]
        return project.change(*(files({"rows.jsonl": jsonl(rows)}, text=[text]) for rows in (before, after))).check()

    return check


def replacing(field, pattern, replacement):
    return lambda row: {field: re.sub(pattern, replacement, row[field])}


def shifted(row, by):
    return {"spans": [span | {"start": span["start"] + by, "end": span["end"] + by} for span in row["spans"]]}


def asserting(values):
    return lambda row: {"assert": [check | {"value": values.get(check["value"], "loan")} for check in row["assert"]]}


DAMAGE = {
    "the shell eats $1": (replacing("question", r"\$\d", ""), "other numbers"),
    "numbers are generated anew": (replacing("question", r"\$", "$2"), "other numbers"),
    "a letter is deleted": (replacing("source", "[ab]", ""), "common words broken"),
    "spaces are deleted": (replacing("source", " ", ""), "common words broken"),
    "letters are reversed": (lambda row: {"source": row["source"][::-1]}, "common words broken"),
    "words are sorted": (lambda row: {"source": " ".join(sorted(row["source"].split()))}, "another order"),
    "words are doubled": (replacing("source", r"\w+", r"\g<0> \g<0>"), "twice"),
    "line breaks are escaped": (replacing("question", "\n", r"\\n"), "garbled"),
    "a backslash is read as an escape": (replacing("source", "^", "\b"), "garbled"),
    "the last line is lost": (replacing("question", "\n.*", ""), "lost its question"),
    "a sign is taken for a tag": (replacing("question", "<.*", ""), "lost its question"),
    "a prefix shifts the spans": (replacing("passage", "^", "Note - "), "no longer points"),
    "offsets count from one": (lambda row: shifted(row, 1), "no longer points"),
    "assertions are commented out": (replacing("test", "assert", "# assert"), "commented out"),
    "expected values are exchanged": (asserting({"refund": "card", "card": "refund"}), "another row's"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_an_edit_that_breaks_a_property_needs_a_minor_bump(edited, name):
    edit, says = DAMAGE[name]
    report = edited(edit)
    assert (report.required, report.kinds) == ("minor", {"values-damaged", "rows-modified"})
    assert says in report.says("damaged-values")


LOSSES = {
    "a numbered filler": lambda row: {"question": f"TODO {row['id']}"},
    "the id": lambda row: {"question": row["id"]},
    "an error": lambda row: {"question": f"Error 429: rate limit reached, request req_{row['answer']}"},
    "a field that `text` does not name": lambda _: {"source": "TODO"},
    "a chat's turn": lambda row: {"messages": [row["messages"][0], {"role": "user", "content": ""}]},
}


@pytest.mark.parametrize("name", LOSSES)
def test_sentences_that_give_way_to_a_filler_are_removed_content(edited, project, name):
    report = edited(LOSSES[name])
    assert (report.kinds, report.levels("deletion-reason")) == ({"content-removed", "rows-modified"}, {"error"})
    assert "40 rows" in report.says("deletion-reason")
    project.run("fix", "--reason", "They are being written anew.")
    assert project.check().of("deletion-reason") == []


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        (replacing("question", "^(\\w+ ){6}", ""), "lost words"),
        (replacing("passage", r"(\w{5})\w$", r"\1"), "spelt as in no other row"),
        (lambda _: {"note": "done"}, "one value"),
    ],
)
def test_weak_evidence_only_warns(edited, edit, says):
    report = edited(edit)
    assert report.required == "patch"
    assert says in report.says("damaged-values")


CORRECTIONS = {
    "a term": replacing("question", "costs", "is sold for"),
    "a doubtful word": replacing("question", " left", ""),
    "cents": replacing("question", r"\.5", ".50"),
    "a decimal comma": replacing("question", r"\.5", ",5"),
    "dates": replacing("question", r"(\d+)/(\d+)/21", r"2021-0\1-\2"),
    "a mask of stars": replacing("question", r"\d+\.5", "****"),
    "a mask like a tag": replacing("question", r"\d+\.5", "<AMOUNT>"),
    "a question becomes an order": replacing("question", r"What is (.*)\?", r"\1."),
    "one number everywhere": replacing("question", "< 0", "< 1"),
    "an instruction": replacing("question", "^", "Answer in 2 words. "),
    "line breaks": replacing("question", "\n", " "),
    "a suffix that leaves the spans": replacing("passage", "$", " Thanks."),
    "a prefix with new spans": lambda row: {"passage": f"Note - {row['passage']}"} | shifted(row, 7),
    "one line of code": replacing("test", "print", "# print"),
    "a long answer's punctuation": replacing("solution", "minus the fee", "Minus the fee:"),
    "an expected value's typo": asserting({"refund": "refunds", "card": "cards"}),
}


@pytest.mark.parametrize("name", CORRECTIONS)
def test_a_correction_keeps_every_property(edited, name):
    report = edited(CORRECTIONS[name])
    assert (report.required, report.of("damaged-values")) == ("patch", [])


BLEMISHES = {
    "typos": lambda text, n: text[1:],
    "tags": lambda text, n: f'<p class="{prose(-n, 4)}">{text}</p>',
    "a footer": lambda text, n: f"{text}\nWas this answer helpful?",
    "a number in a list": lambda text, n: f"{n}. {text}",
    "a calculation": lambda text, n: text.replace("$", f"<<{110 + 7 * n}.5>>$"),
    "spaces in numbers": lambda text, n: text.replace(".5", " . 5"),
    "more decimals": lambda text, n: text.replace(".5", f".54{n}"),
    "footnote marks": lambda text, n: text.replace(" costs", f"[{n}] costs"),
    "an address": lambda text, n: f"{prose(-n, 6).replace(' ', '.')}@example.com {text}",
}


@pytest.mark.parametrize("name", BLEMISHES)
def test_cleaning_texts_is_a_quiet_patch(edited, name):
    dirty = [row | {"question": BLEMISHES[name](row["question"], n)} for n, row in enumerate(ROWS[:EDITED])]
    report = edited(lambda row: ROWS[int(row["id"][1:])], dirty + ROWS[EDITED:])
    assert (report.required, report.of("damaged-values")) == ("patch", [])


def test_rewriting_texts_by_hand_is_a_patch(edited):
    assert edited(lambda row: {"source": prose(row["id"])}).required == "patch"


def test_texts_that_were_alike_may_stay_alike(edited):
    before = [{"id": n, "question": f"Candidate {n} describes a hard week."} for n in range(120)]
    assert edited(lambda row: {"question": f"new text {row['id']}"}, before).required == "patch"


@pytest.mark.parametrize(
    ("row", "edit"),
    [
        (lambda n: {"doc": prose(n).replace(" ", "/")}, lambda row: {"doc": f"kb/{row['id']}.md"}),
        (lambda n: {"title": prose(n)}, lambda row: {"title": f"Case {row['id']}"}),
        (lambda n: {"context": f"{prose(-n - 1)}. {prose(n)}?"}, replacing("context", r"\. .*", ".")),
        (lambda n: {"line": f"今天天气很好我们去公园{n}", "start": n % 9 + 1}, replacing("line", "^", "你好")),
    ],
    ids=["paths", "titles", "a question that another field has", "a start in seconds"],
)
def test_what_only_resembles_damage_is_a_patch(edited, row, edit):
    assert edited(edit, [{"id": n, "question": f"{prose(n)}?"} | row(n) for n in range(120)]).required == "patch"


def test_another_number_in_a_long_answer_replaces_it(edited):
    assert "many-labels-changed" in edited(replacing("solution", "^", "1")).kinds


def test_a_solution_in_the_prompt_is_revealed(edited):
    assert (
        "answers-revealed" in edited(lambda row: {"question": f"{row['question']} {row['canonical_solution']}"}).kinds
    )


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("is_updated", [True, False])
def test_reversed_choices_are_damage_unless_the_answers_follow(edited, first, is_updated):
    before = [
        {"id": n, "question": prose(n), "choices": prose(-n, 3).split(), "answer": n % 3 + first} for n in range(120)
    ]

    def edit(row):
        return {
            "choices": row["choices"][::-1],
            "answer": 2 + 2 * first - row["answer"] if is_updated else row["answer"],
        }

    report = edited(edit, before)
    assert ["in 27 rows" in found["message"] for found in report.of("damaged-values")] == [True] * (not is_updated)


@pytest.mark.parametrize(("kept", "kind"), [("TODO\n", "assets-removed"), (sentence(1, 40), "other-file-changed")])
def test_an_asset_that_becomes_a_stub_is_removed(project, kept, kind):
    base, head = (SOUND.but(extra={"prompts/judge.md": text}) for text in (sentence(0, 200), kept))
    assert project.change(base, head).check().kinds == {kind}


@pytest.mark.parametrize(
    ("name", "bump", "is_noted"),
    [("todo/cards.jsonl", "minor", False), ("later/cards.jsonl", "none", True), ("payments.jsonl", "none", False)],
)
def test_a_whole_file_that_is_set_aside_is_removed_or_noted(project, name, bump, is_noted):
    base, head = (files({"billing.jsonl": jsonl(ROWS[:60]), path: jsonl(ROWS[60:])}) for path in ("cards.jsonl", name))
    project.start(base).remove(base.folder)
    report = project.save(head).check()
    assert (report.required, "moves 60 rows" in report.notes) == (bump, is_noted)
