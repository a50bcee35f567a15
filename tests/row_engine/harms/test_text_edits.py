"""What a correction of many texts keeps: edits that break each property, and honest ones that come close."""

import json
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


def speaking(role):
    return lambda row: {"messages": [row["messages"][0], row["messages"][1] | {"role": role}]}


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
    "a text becomes JSON": (lambda row: {"question": json.dumps({"text": row["question"]})}, "inside JSON"),
    "a text becomes a tuple": (lambda row: {"question": str((row["question"],))}, "inside JSON"),
    "a text becomes its tokens": (lambda row: {"source": str(row["source"].split())}, "inside JSON"),
    "a text becomes its tokens in JSON": (lambda row: {"source": json.dumps(row["source"].split())}, "inside JSON"),
    "spaces become underscores": (replacing("source", " ", "_"), "common words broken"),
    "spaces become plus signs": (replacing("source", " ", "+"), "common words broken"),
    "the last turn is doubled": (lambda row: {"messages": [*row["messages"], row["messages"][-1]]}, "twice"),
    "a text is fenced": (lambda row: {"source": f"```text\n{row['source']}\n```"}, "inside JSON"),
    "the first letter is lost": (replacing("source", "^.", ""), "cut off"),
    "the user's turn becomes the assistant's": (speaking("assistant"), "lost its question"),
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
        (replacing("question", "^", "Sure! Here is the corrected text: "), "a start or an end"),
        (replacing("source", "^", "[DELETED] "), "a start or an end"),
        (replacing("source", "$", "nan"), "a start or an end"),
        (replacing("source", r"^(\w+) \w+", r"\1"), "lost words"),
        (speaking("human"), "wholly different"),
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
    "a mask of zeros": replacing("question", r"\d+\.5", "00000"),
    "a mask like a tag": replacing("question", r"\d+\.5", "<AMOUNT>"),
    "a question becomes an order": replacing("question", r"What is (.*)\?", r"\1."),
    "one number everywhere": replacing("question", "< 0", "< 1"),
    "a keyword's variant": lambda row: {"assert": [row["assert"][0] | {"type": "iequals"}]},
    "a first word": replacing("question", "^", "Please "),
    "a remark at the end": replacing("question", "$", " (edited)"),
    "another assertion": lambda row: {"assert": [{"type": "is-json"}, *row["assert"]]},
    "line breaks": replacing("question", "\n", " "),
    "a suffix that leaves the spans": replacing("passage", "$", " Thanks."),
    "a prefix with new spans": lambda row: {"passage": f"Please {row['passage']}"} | shifted(row, 7),
    "one line of code": replacing("test", "print", "# print"),
    "a long answer's punctuation": replacing("solution", "minus the fee", "Minus the fee:"),
    "an expected value's typo": asserting({"refund": "refunds", "card": "cards"}),
}


@pytest.mark.parametrize("name", CORRECTIONS)
def test_a_correction_keeps_every_property(edited, name):
    report = edited(CORRECTIONS[name])
    assert (report.required, report.of("damaged-values")) == ("patch", [])


def task(n):
    product = (100 + n) * (n + 2)
    turns = ("user", prose(f"u{n}")), ("assistant", "Tell me more."), ("user", prose(f"v{n}"))
    return {
        "id": n,
        "question": f"{prose(n)}. What is {100 + n} * {n + 2} on 3/{n % 28 + 1}?",
        "answer": f"We start with {100 + n} pens, so {100 + n}*{n + 2}={product}.\n#### {product}",
        "prompt": f'def f{n}(x):\n    """{prose(f"d{n}")}"""\n',
        "body": f"    return x + {n}\n",
        "padded": f" {prose(f'x{n}')}",
        "description": f"case {n}",
        "keywords": ", ".join(prose(f"k{n}", 5).split()),
        "file": f"{prose(f'f{n}', 5)}.doc",
        "messages": [{"role": role, "content": content} for role, content in turns],
    }


TASK_EDITS = {
    "all numbers become N": (replacing("question", r"\d+", "N"), "values-damaged"),
    "one number becomes N": (replacing("question", r"is \d+", "is N"), None),
    "an operator goes": (replacing("question", r" \* ", " "), "values-damaged"),
    "an operator becomes ?": (replacing("question", r"\*", "?"), "values-damaged"),
    "an operator becomes a word": (replacing("question", r"\*", "times"), None),
    "an operator is typeset": (replacing("question", r"\*", "\xd7"), None),
    "a date loses its slash": (replacing("question", "/", " "), None),
    "a worked answer is reworded": (replacing("answer", "We start", "We begin"), None),
    "a worked answer is respaced": (replacing("answer", "[*=]", r" \g<0> "), None),
    "a worked answer gets another operator": (replacing("answer", r"\*", "+"), "many-labels-changed"),
    "a worked answer gets another result": (replacing("answer", "#### ", "#### -"), "many-labels-changed"),
    "a body is stripped": (lambda row: {"body": row["body"].strip()}, "values-damaged"),
    "a body gets tabs": (replacing("body", "    ", "\t"), None),
    "a text is stripped": (lambda row: {"padded": row["padded"].strip()}, None),
    "a remark is rewritten": (lambda row: {"description": f"Asks about {prose(-row['id'], 5)}"}, None),
    "keywords become a list": (lambda row: {"keywords": json.dumps(row["keywords"].split(", "))}, None),
    "a file's name loses its spaces": (replacing("file", " ", "_"), None),
    "a chat stops at an earlier question": (lambda row: {"messages": row["messages"][:1]}, "values-damaged"),
}


@pytest.mark.parametrize(("edit", "kind"), TASK_EDITS.values(), ids=TASK_EDITS)
def test_edits_of_sums_code_and_chats(edited, edit, kind):
    report = edited(edit, list(map(task, range(120))))
    assert report.kinds == {"rows-modified", kind} - {None}
    assert kind or not report.of("damaged-values")


def test_chats_may_lose_the_same_closing_words(edited):
    closing = [{"role": "assistant", "content": "Done."}, {"role": "user", "content": "Thanks!"}]
    before = [row | {"messages": row["messages"] + closing * (n < EDITED)} for n, row in enumerate(ROWS)]
    assert edited(lambda row: {"messages": row["messages"][:2]}, before).required == "patch"


@pytest.mark.parametrize("is_only_the_right_one", [True, False])
def test_capitals_reveal_a_choice_if_only_the_right_one_has_them(edited, is_only_the_right_one):
    before = [{"id": n, "question": prose(n), "choices": prose(-n, 3).split(), "answer": n % 3} for n in range(120)]

    def edit(row):
        upper = [row["answer"]] if is_only_the_right_one else range(3)
        return {"choices": [text.upper() if n in upper else text for n, text in enumerate(row["choices"])]}

    assert ("answers-revealed" in edited(edit, before).kinds) == is_only_the_right_one


def test_telephone_numbers_may_all_become_one(edited):
    before = [row | {"question": f"{prose(n)} on 555-{2000 + n} today"} for n, row in enumerate(ROWS)]
    assert not edited(replacing("question", r"-\d+", "-0100"), before).of("damaged-values")


def test_a_number_may_have_any_name(edited):
    assert edited(CORRECTIONS["a term"], [row | {"[]": 3} for row in ROWS]).required == "patch"


@pytest.mark.parametrize("after", [["3", "1", "2", ""], ["1", "2", "3"]], ids=["shuffled", "a blank goes"])
def test_choices_may_change_around_an_answer_that_is_their_text(edited, after):
    before = [row | {"choices": ["1", "2", "3", ""], "answer": n % 3 + 1} for n, row in enumerate(ROWS)]
    assert not edited(lambda row: {"choices": after}, before).of("damaged-values")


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


@pytest.mark.parametrize("template", ["Answer in 2 words. {}", "```\n{}\n```", '{{"text": "{}"}}'])
def test_a_wrapping_that_the_other_rows_have_is_a_quiet_patch(edited, template):
    wrapped = [row | {"source": template.format(row["source"])} for row in ROWS]
    report = edited(lambda row: wrapped[int(row["id"][1:])], ROWS[:EDITED] + wrapped[EDITED:])
    assert (report.required, report.of("damaged-values")) == ("patch", [])


def test_an_instruction_for_nearly_every_row_is_no_damage(edited):
    assert edited(replacing("question", "^", "Answer in 2 words. "), ROWS[: EDITED + 5]).of("damaged-values") == []


@pytest.mark.parametrize(("word", "warnings"), [("not", 1), ("just", 0)])
def test_losing_one_word_warns_if_it_is_a_negation(edited, word, warnings):
    before = [{"id": n, "question": f"I do {word * (n < EDITED)} {prose(n)}"} for n in range(120)]
    report = edited(replacing("question", f" {word}", ""), before)
    assert (report.required, len(report.of("damaged-values"))) == ("patch", warnings)


def test_a_chat_may_come_to_end_as_the_others_do(edited):
    turns = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}, {"role": "user"}]
    before = [{"id": n, "question": prose(n), "messages": turns[: 2 + (n < EDITED)]} for n in range(120)]
    assert edited(lambda _: {"messages": turns[:2]}, before).required == "patch"


@pytest.mark.parametrize(
    "edit",
    [
        asserting({"refund": "card", "card": "refund"}),
        lambda row: {"assert": [row["assert"][0] | {"type": "not-equals"}]},
    ],
    ids=["value", "type"],
)
def test_what_assertions_repeat_is_a_label(edited, edit):
    assert edited(edit).kinds == {"many-labels-changed", "rows-modified"}


def appending(pieces, by):
    return lambda row: {"question": f"{row['question']}{pieces[row[by] % len(pieces)]}"}


HINTS = {
    "the answer's letter": (appending([" It is A.", " It is B.", " It is C."], "answer"), True),
    "a code": (appending([" #", " ##", " ~"], "answer"), True),
    "a turn": (lambda row: {"chat": [*row["chat"], {"role": "assistant", "content": "XYZ"[row["answer"]]}]}, True),
    "a language's hint": (appending([" In English.", " In German."], "language"), False),
    "unrelated remarks": (appending([" Be brief.", " Be exact.", " Be kind.", " Think.", " Go."], "id"), False),
    "punctuation": (appending([".", "?", "!"], "answer"), False),
}


@pytest.mark.parametrize(("edit", "is_revealed"), HINTS.values(), ids=HINTS)
def test_an_addition_that_the_answer_decides_reveals_it(edited, edit, is_revealed):
    before = [
        {"id": n, "question": prose(n), "chat": [{"role": "user", "content": prose(-n)}]}
        | {"answer": n % 3, "language": int(n % 3 == 0)}
        for n in range(120)
    ]
    assert ("answers-revealed" in edited(edit, before).kinds) == is_revealed


def test_an_instruction_for_a_kind_of_answer_reveals_nothing(edited):
    before = [{"id": n, "question": prose(n), "answer": ("yes", "no", "7", "12")[n % 4]} for n in range(120)]
    assert edited(appending(2 * [" Is it so?"] + 2 * [" Give a number."], "id"), before).required == "patch"


@pytest.mark.parametrize(
    ("choices", "bump"),
    [(["N/A", "N/A"], "minor"), (["", ""], "minor"), (["neither", "both"], "patch")],
)
def test_wrong_choices_must_stay_real_ones(edited, choices, bump):
    before = [{"id": n, "question": prose(n), "choices": prose(-n, 3).split(), "answer": 0} for n in range(120)]
    assert edited(lambda row: {"choices": [row["choices"][0], *choices]}, before).required == bump


@pytest.mark.parametrize(
    ("old", "new", "warnings"),
    [
        ("3/8", "2027-03-08", 1),
        ("412.5", "1901-02-15 12:00:00", 1),
        ("412.5", "ERROR", 1),
        ("3/8", "0.375", 0),
        ("412.5", "412.5 kg", 0),
    ],
)
def test_one_value_of_a_new_shape_warns(edited, old, new, warnings):
    before = [{"id": n, "question": prose(n), "answer": str(7 * n) if n else old} for n in range(120)]
    report = edited(lambda row: {} if row["id"] else {"answer": new}, before)
    assert (report.required, len(report.of("damaged-values"))) == ("patch", warnings)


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
