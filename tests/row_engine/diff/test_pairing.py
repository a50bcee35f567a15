"""Which changes to rows without an id are edits, and which are deletions."""

import random
from itertools import product

import pytest

from builders import edited, files, jsonl

EDIT, SWAP = (0, 0, 1), (1, 1, 0)
ITEMS = [a + b for a, b in product(["lamp", "barley", "copper", "violet", "engine", "candle"], ["pot", "box", "cart"])]
TEMPLATES = [
    "Open the weekly stock report of the north depot and tell me the count for {}",
    "Write a polite reminder to our supplier about one late delivery of {}",
    "Which shelf in aisle nine holds every spare {} that we keep",
]


def prose(seed, length=8, vocabulary=3000):
    chance = random.Random(seed)
    return " ".join(f"w{chance.randrange(vocabulary)}" for _ in range(length))


QUESTIONS = [{"question": prose(f"q{i}"), "answer": prose(f"a{i}")} for i in range(40)]
TASKS = [{"task": TEMPLATES[0].format(item)} for item in ITEMS]
MIXED = [{"task": template.format(item)} for item in ITEMS for template in TEMPLATES]
LABELLED = [
    row | {"a": f"a{i % 3}", "b": f"b{i % 3}", "c": f"c{i % 3}", "d": f"d{i % 3}"} for i, row in enumerate(TASKS)
]
READING = [{"passage": prose(i % 20, 80), "question": prose(f"q{i}")} for i in range(40)]
CROSSED = [{"passage": prose(i // 4, 30), "question": prose(f"q{i % 4}"), "label": "ab"[i % 2]} for i in range(40)]
SUMS = [{"question": f"What is {i} plus {3 * i}?", "answer": 4 * i} for i in range(30)]
SAFFRON = TEMPLATES[0].format("saffron")


def queries(slot, last="from {0}0 to {0}1"):
    """Rows with a placeholder, of which the last has little else."""
    return [{"q": text.format(slot)} for text in [*(f"{prose(i, 12)} from {{0}}0 to" for i in range(8)), last]]


SLOTS, STILL_USED = queries("var"), [{"q": "Where is var0"}]
SIGNS = {"yaml": "- |+ ~~~"}
CHANGES = {
    "blanks filled in while rows are reordered": (
        [QUESTIONS[0] | {"review": prose("first")}, *TASKS[:1], *QUESTIONS[1:]],
        [QUESTIONS[0] | {"review": prose("first")}, *TASKS[:1]]
        + [row | {"review": prose(i, 40)} for i, row in enumerate(QUESTIONS[:0:-1])],
        (0, 0, 39),
    ),
    "a row without words gains a field": ([*QUESTIONS, SIGNS], [*QUESTIONS, SIGNS | {"answer": prose(1)}], EDIT),
    "a row without words loses a field": ([*QUESTIONS, SIGNS | {"answer": prose(1)}], [*QUESTIONS, SIGNS], EDIT),
    "a row without words is swapped": ([*QUESTIONS, SIGNS], [*QUESTIONS, {"yaml": "? [] ::", "answer": "x"}], SWAP),
    "a reworded heading": ([{"section": "if-constructs"}, *QUESTIONS], [{"section": "branches"}, *QUESTIONS], EDIT),
    "a swap among rows that are only titles": (
        [{"title": prose(i)} for i in range(20)],
        [{"title": prose(i or "new")} for i in range(20)],
        SWAP,
    ),
    "a placeholder renamed in every row": (SLOTS + QUESTIONS, queries("city") + QUESTIONS, (0, 0, 9)),
    "a swap beside a renamed placeholder": (
        SLOTS + QUESTIONS,
        queries("city", "from {0}0 to Paris") + QUESTIONS,
        (1, 1, 8),
    ),
    "a swap for a word that other edits put in": (
        SLOTS + QUESTIONS + STILL_USED,
        queries("city") + QUESTIONS + STILL_USED,
        (1, 1, 8),
    ),
    "a rewritten field": (QUESTIONS, edited(QUESTIONS, 7, answer=prose("new", 40)), EDIT),
    "a rewritten field below a new row": (
        QUESTIONS,
        [{"question": "New", "answer": "Yes"}, *edited(QUESTIONS, 7, answer=prose("new", 40))],
        (1, 0, 1),
    ),
    "a rewritten field beside a deletion": (
        QUESTIONS,
        QUESTIONS[:6] + edited(QUESTIONS, 7, answer=prose("new", 40))[7:],
        (0, 1, 1),
    ),
    "every answer rewritten": (
        QUESTIONS,
        [row | {"answer": prose(i, 30)} for i, row in enumerate(QUESTIONS)],
        (0, 0, 40),
    ),
    "the answer to a short question": (SUMS, edited(SUMS, 20, answer=81), EDIT),
    "another sum": (SUMS, edited(SUMS, 20, question="What is 777 plus 5?", answer=782), SWAP),
    "a rewritten row": (QUESTIONS, edited(QUESTIONS, 7, question=prose(1), answer=prose(2)), SWAP),
    "a field that grew": (TASKS, edited(TASKS, 3, task=f"{TASKS[3]['task']} {prose(1, 90)}"), EDIT),
    "a typo in a template's slot": (TASKS, edited(TASKS, 0, task=TEMPLATES[0].format("lampot")), EDIT),
    "a template's word in one row": (TASKS, edited(TASKS, 3, task=TASKS[3]["task"].replace("north", "main")), EDIT),
    "a template's word in each row": (TASKS, [{"task": r["task"].replace("north", "main")} for r in TASKS], (0, 0, 18)),
    "a swap in place": (TASKS, edited(TASKS, 3, task=SAFFRON), SWAP),
    "a swap among several templates": (MIXED, [*MIXED[1:], {"task": SAFFRON}], SWAP),
    "a swap in place among several templates": (MIXED, edited(MIXED, 3, task=SAFFRON), SWAP),
    "a swap with the same labels": (LABELLED, edited(LABELLED, 3, task=SAFFRON), SWAP),
    "a label of a templated row": (LABELLED, edited(LABELLED, 3, a="a1")[::-1], EDIT),
    "a label of a row whose texts recur": (CROSSED, edited(CROSSED, 4, label="b"), EDIT),
    "another question on a shared passage": (READING, edited(READING, 3, question=prose("new")), SWAP),
}


def diff(project, before, after, **manifest):
    return project.change(*(files({"a.jsonl": jsonl(rows)}, **manifest) for rows in (before, after))).check().diff


@pytest.mark.parametrize("before, after, expected", CHANGES.values(), ids=CHANGES)
def test_rows_pair_by_evidence(project, before, after, expected):
    assert diff(project, before, after) == expected


def test_100_turns_pairing_off(project):
    assert diff(project, *CHANGES["a field that grew"][:2], pair_similar=100) == SWAP


@pytest.mark.parametrize("vocabulary", [150, 30_000])
def test_thousands_of_edited_rows_pair_in_any_order(project, vocabulary):
    before = [{"text": prose(i, 30, vocabulary)} for i in range(2100)]
    after = [{"text": "revised " + row["text"].partition(" ")[2]} for row in before[1:]]
    random.Random(0).shuffle(after)
    assert diff(project, before, after) == (0, 1, 2099)
