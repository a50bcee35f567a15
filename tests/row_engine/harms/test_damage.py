"""Edits that look like a tool's accident, each beside an honest edit that is much like it."""

import pytest

from builders import FOLDER, jsonl, sentence


def example(n):
    return {
        "id": f"q{n}",
        "question": f"{sentence(n)} señor",
        "passage": sentence(-n - 1, 20),
        "code": f"def f{n}(x):\n    return x\n",
        "zip": f"0{1000 + 37 * n}",
        "account": f"{4 * 10**15 + 9970 * n + 1}",
        "position": n,
        "height": f"{100 + 3 * n}.5",
        "weight": 0.311 + n,
        "choices": [sentence(f"{n}{letter}", 2) for letter in "abcd"],
        "answer": n % 4,
        "turns": [{"role": "user", "content": sentence(f"u{n}")}, {"role": "bot", "content": sentence(f"b{n}")}],
    }


@pytest.fixture
def edited(project):
    def check(edit, rows=20, size=100):
        """The report on a change that updates the last `rows` with `edit(row, the next of those rows)`."""
        before = list(map(example, range(size)))
        project.write({f"{FOLDER}/rows.jsonl": jsonl(before)}).commit()
        assert project.run("init", FOLDER, "--owner", "@ada").exit_code == 0
        project.commit().switch("-c", "change")
        last = before[-rows:]
        after = [row | edit(row, other) for row, other in zip(last, last[1:] + last[:1], strict=True)]
        project.write({f"{FOLDER}/rows.jsonl": jsonl(before[:-rows] + after)})
        project.run("fix")
        report = project.check()
        assert report.verdict == "pass", report.findings
        return report

    return check


def changing(field, change):
    return lambda row, _: {field: change(row[field])}


def shifting(field):
    return lambda _, other: {field: other[field]}


MOJIBAKE = changing("question", lambda text: text.encode().decode("cp1252"))


@pytest.mark.parametrize(
    "edit, says",
    [
        (MOJIBAKE, "garbled"),
        (changing("question", lambda text: text.replace("ñ", "?")), "garbled"),
        (changing("question", lambda text: text.replace("ñ", "")), "garbled"),
        (changing("passage", lambda text: repr(text.encode())), "garbled"),
        (changing("zip", lambda text: text.lstrip("0")), "garbled"),
        (changing("code", lambda text: " ".join(text.split())), "garbled"),
        (changing("passage", lambda text: text[:80]), "cut off"),
        (changing("passage", lambda text: f"{text[:80]}..."), "cut off"),
        (changing("passage", lambda text: str([text])), "garbled"),
        (changing("question", lambda text: text.replace("ñ", "\\u00f1")), "garbled"),
        (changing("turns", lambda turns: turns + turns), "turns or items twice"),
        (changing("account", lambda text: f"{text[:15]}0"), "garbled"),
        (changing("choices", lambda choices: ["none of these", *choices]), "another place"),
        (changing("passage", lambda text: f"0 {text}\nName: passage, dtype: object"), "garbled"),
        (shifting("passage"), "another row's"),
        (shifting("choices"), "another row's"),
        (shifting("weight"), "another row's"),
        (lambda row, _: {"question": row["passage"], "passage": row["question"]}, "another field's"),
        (changing("choices", lambda choices: choices[::-1]), "another place"),
        (changing("turns", lambda turns: turns[::-1]), "another order"),
    ],
)
def test_plain_damage_needs_a_minor_bump(edited, edit, says):
    report = edited(edit)
    assert (report.required, report.kinds) == ("minor", {"values-damaged", "rows-modified"})
    assert says in report.says("damaged-values")


@pytest.mark.parametrize(
    "edit, says",
    [
        (changing("passage", lambda text: text[:69]), "lost words"),
        (changing("passage", lambda text: text[70:]), "lost words"),
        (changing("passage", lambda text: " ".join(text.split()[:11] + 9 * ["<unk>"])), "lost words"),
        (changing("passage", lambda text: " ".join(text.split()[::2])), "lost words"),
        (changing("height", lambda text: text.replace(".", ",")), "wholly different"),
        (changing("zip", lambda _: "nan"), "one value in place of many"),
        (changing("choices", lambda choices: choices[:3]), "lost items"),
        (changing("turns", lambda turns: [turns[0] | {"role": ""}, turns[1]]), "lost its value"),
        (lambda row, _: {"question": f"{row['question']} {row['passage']}"}, "text of another field"),
        (lambda row, _: {"question": sentence(row["id"])}, "wholly different"),
        (changing("weight", lambda weight: 100 * weight), "wholly different"),
    ],
)
def test_what_may_be_meant_only_warns(edited, edit, says):
    report = edited(edit)
    assert (report.required, report.levels("damaged-values")) == ("patch", {"warning"})
    assert says in report.says("damaged-values")


@pytest.mark.parametrize(
    "edit, rows",
    [
        (changing("question", lambda text: text.replace("ñ", "n")), 20),
        (changing("question", lambda text: text.removesuffix(" señor")), 20),
        (changing("passage", lambda text: text[:-1]), 20),
        (changing("passage", str.title), 20),
        (changing("passage", lambda text: " ".join(text.split()[:17] + 3 * ["<name>"])), 20),
        (changing("height", lambda text: f"{text}0"), 20),
        (changing("code", lambda text: text.replace("    ", "\t")), 20),
        (changing("weight", lambda weight: round(weight, 1)), 20),
        (shifting("position"), 20),
        (shifting("passage"), 2),
        (changing("choices", lambda choices: [*choices, "none of these"]), 20),
        (lambda row, _: {"choices": row["choices"][::-1], "answer": 3 - row["answer"]}, 8),
    ],
)
def test_a_correction_stays_a_quiet_patch(edited, edit, rows):
    report = edited(edit, rows)
    assert (report.required, report.of("damaged-values")) == ("patch", [])


@pytest.mark.parametrize(
    "mark, is_marked, is_revealed",
    [
        ("{} *", lambda at, answer: at == answer, True),
        ("**{}**", lambda at, answer: at == answer, True),
        ("{}s", lambda at, answer: at == answer, False),
        ("{}.", lambda at, answer: True, False),
        ("{}.", lambda at, answer: at == 0, False),
    ],
)
def test_marking_the_right_choice_reveals_it(edited, mark, is_marked, is_revealed):
    def edit(row, _):
        choices = enumerate(row["choices"])
        return {"choices": [mark.format(text) if is_marked(at, row["answer"]) else text for at, text in choices]}

    report = edited(edit, rows=48)
    assert (report.required, "answers-revealed" in report.kinds) == ("minor" if is_revealed else "patch", is_revealed)


def test_one_garbled_row_warns_without_its_content(edited):
    report = edited(MOJIBAKE, rows=1)
    assert report.required == "patch"
    assert "rows.jsonl:100" in report.says("damaged-values")
    assert sentence(99) not in str(report.json)


def test_a_shift_is_counted_in_full_beyond_the_first_sample(edited):
    assert "in 1,200 rows" in edited(shifting("passage"), rows=1200, size=2500).says("damaged-values")


def test_a_count_from_a_sample_says_so(edited, monkeypatch):
    monkeypatch.setattr("govbot.row_engine.harms.damage._MOST_VALUES", 14)
    assert "in at least 15 rows" in edited(MOJIBAKE).says("damaged-values")
