"""Edits after which a row's fields no longer fit each other, each beside the correction that keeps them in step."""

import pytest

from builders import FOLDER, jsonl, sentence


def tagged(n):
    tokens = sentence(n, 5 + n % 7).split()
    return {"tokens": tokens, "ner": ["PER" if at == n % 4 else "O" for at in range(len(tokens))]}


def spanned(n):
    words = [word[: 3 + (n + at) % 4] for at, word in enumerate(sentence(n, 12).split())]
    start = len(" ".join(words[: 1 + n % 8])) + 1
    return {"text": " ".join(words), "spans": [[start, start + len(words[1 + n % 8]), "PER"]]}


def choices(n):
    return [sentence(f"{n}{letter}", 2) for letter in "abc"]


def listed(n):
    return {"question": sentence(n), "options": choices(n), "answer": choices(n)[n % 3]}


def in_columns(n):
    return {
        "question": sentence(n),
        **dict(zip(("left", "middle", "right"), choices(n), strict=True)),
        "best": choices(n)[n % 3],
    }


def lettered(n):
    return {"question": sentence(n), **dict(zip("ABC", choices(n), strict=True)), "answer": "ABC"[n % 3]}


def flagged(n):
    return {
        "question": sentence(n),
        "options": [{"text": text, "ok": at == n % 3} for at, text in enumerate(choices(n))],
    }


def scored(n):
    return {"question": sentence(n), "scores": {text: int(at == n % 3) for at, text in enumerate(choices(n))}}


def quoted(n):
    return {"passage": f"{sentence(n, 30)} {sentence(-n - 1, 2)} it says", "evidence": sentence(-n - 1, 2)}


def asserted(n):
    return {
        "vars": {"query": sentence(n)},
        "assert": [{"type": "contains", "value": "a long value"}, {"type": "is-json"}],
    }


def priced(n):
    return {"question": f"{sentence(n)} costs {n + 20} coins", "answer": f"{4000 + n}.5"}


def worked(n):
    return priced(n) | {"answer": f"Add them up.\n#### {4000 + n}.5"}


def coded(n):
    return {
        "prompt": sentence(n),
        "test": "def check(f):" + "".join(f"\n    assert f({k}) == {k * n}" for k in range(5)),
    }


@pytest.fixture
def edited(project):
    def check(example, edit, rows=30):
        before = [{"id": f"q{n}", **example(n)} for n in range(120)]
        project.write({f"{FOLDER}/rows.jsonl": jsonl(before)}).commit()
        assert project.run("init", FOLDER, "--owner", "@ada").exit_code == 0
        project.commit().switch("-c", "change")
        project.write({f"{FOLDER}/rows.jsonl": jsonl([row | edit(row) for row in before[:rows]] + before[rows:])})
        project.run("fix")
        return project.check()

    return check


def reflagged(flag):
    return lambda row: {"options": [option | {"ok": flag(at)} for at, option in enumerate(row["options"])]}


def weighted(*weights):
    return lambda row: {"assert": [one | {"weight": n} for one, n in zip(row["assert"], weights, strict=True)]}


def greeted(row):
    return {"text": f"Hello, {row['text']}", "spans": [[start + 7, end + 7, tag] for start, end, tag in row["spans"]]}


@pytest.mark.parametrize(
    "example, edit, says",
    [
        (tagged, lambda row: {"tokens": ["[CLS]", *row["tokens"]]}, "`tokens` no longer has as many items as `ner`"),
        (spanned, lambda row: {"text": greeted(row)["text"]}, "`spans[][]` no longer points at its word in `text`"),
        (
            listed,
            lambda row: {"options": [text for text in row["options"] if text != row["answer"]]},
            "`answer` is no longer among the values of `options[]`",
        ),
        (
            in_columns,
            lambda row: {name: f"the {row[name]}" for name in ("left", "middle", "right")},
            "`best` is no longer among",
        ),
        (lettered, lambda row: {row["answer"]: "None of these"}, "the choice that it names is gone"),
        (flagged, reflagged(lambda _: True), "exactly one right choice"),
        (
            quoted,
            lambda row: {"passage": row["passage"].replace(row["evidence"], "")},
            "`evidence` no longer occurs in `passage`",
        ),
        (worked, lambda row: {"question": row["question"].replace("costs ", "costs 1")}, "other numbers"),
    ],
)
def test_a_broken_relation_needs_a_minor_bump(edited, example, edit, says):
    report = edited(example, edit)
    assert (report.required, "values-damaged" in report.kinds) == ("minor", True)
    assert says in report.says("damaged-values")


@pytest.mark.parametrize(
    "example, edit, kind",
    [
        (tagged, lambda row: {"ner": [*row["ner"][1:], "O"]}, "many-labels-changed"),
        (flagged, reflagged(lambda at: at == 0), "many-labels-changed"),
        (
            scored,
            lambda row: {"scores": {text: int(at == 0) for at, text in enumerate(row["scores"])}},
            "many-labels-changed",
        ),
        (listed, lambda row: {"options": sorted(row["options"], key=row["answer"].__ne__)}, "answers-revealed"),
        (flagged, lambda row: {"options": sorted(row["options"], key=lambda option: option["ok"])}, "answers-revealed"),
        (asserted, weighted(0, 0), "content-removed"),
        (priced, lambda row: {"answer": row["answer"].replace(".5", ".05")}, "many-labels-changed"),
    ],
)
def test_a_changed_answer_key_needs_a_minor_bump(edited, example, edit, kind):
    report = edited(example, edit)
    assert (report.required, kind in report.kinds) == ("minor", True)


@pytest.mark.parametrize(
    "example, edit, rows",
    [
        (tagged, lambda row: {"tokens": ["Hi", *row["tokens"]], "ner": ["O", *row["ner"]]}, 30),
        (tagged, lambda row: {"tokens": list(map(str.title, row["tokens"]))}, 30),
        (tagged, lambda row: {"ner": [*row["ner"][1:], "O"]}, 4),
        (spanned, greeted, 30),
        (spanned, lambda row: {"text": f"{row['text'].capitalize()}."}, 30),
        (listed, lambda row: {"options": row["options"][::-1]}, 30),
        (listed, lambda row: {"options": list(map(str.title, row["options"]))}, 30),
        (listed, lambda row: {"options": list(map(str.upper, row["options"])), "answer": row["answer"].upper()}, 30),
        (lettered, lambda row: {name: f"{row[name]}." for name in "ABC"}, 30),
        (flagged, lambda row: {"options": row["options"][::-1]}, 30),
        (flagged, lambda row: {"options": [one | {"text": f"{one['text']}."} for one in row["options"]]}, 30),
        (quoted, lambda row: {"passage": f"{row['passage'][:-1].title()}."}, 30),
        (asserted, weighted(2, 0), 30),
        (
            lambda n: {"question": sentence(n), "options": choices(n), "original": choices(n)},
            lambda row: {"options": [f"{text}." for text in row["options"]]},
            30,
        ),
        (priced, lambda row: {"answer": f"{row['answer']}0"}, 30),
        (priced, lambda row: {"answer": f"{float(row['answer']):,}"}, 30),
        (
            lambda n: {"question": sentence(n), "options": ["Unknown", sentence(-n, 2)]},
            lambda row: {"options": [f"{text}." for text in row["options"]]},
            30,
        ),
    ],
)
def test_a_correction_stays_a_quiet_patch(edited, example, edit, rows):
    report = edited(example, edit, rows)
    assert (report.required, report.of("damaged-values")) == ("patch", [])


def test_what_only_the_edited_rows_had_in_common_may_be_corrected(edited):
    report = edited(
        lambda n: quoted(n) | ({} if n < 30 else {"passage": sentence(n, 30)}),
        lambda row: {"passage": row["passage"].replace(row["evidence"], "")},
    )
    assert report.required == "patch"


@pytest.mark.parametrize(
    "example, edit, rows, says",
    [
        (asserted, lambda _: {"assert": []}, 5, "in 5 rows"),
        (asserted, lambda _: {"assert": []}, 10, "in 10 rows"),
        (coded, lambda row: {"test": "\n".join(row["test"].splitlines()[:2])}, 30, "lost words or lines"),
    ],
)
def test_lost_assertions_warn(edited, example, edit, rows, says):
    assert says in edited(example, edit, rows).says("damaged-values")


def test_flags_that_every_row_has_are_no_choices(edited):
    def checked(n):
        return {"question": sentence(n), "checks": {f"step {k}": k == n % 30 for k in range(31)}}

    assert edited(checked, lambda row: {"checks": row["checks"] | {"step 30": True}}).required == "patch"
