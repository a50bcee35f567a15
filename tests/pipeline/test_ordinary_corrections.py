"""Ordinary corrections that look like a hidden loss, relabelling or leak, under the manifest of `init`."""

import pytest

from builders import FOLDER, jsonl, sentence, table


@pytest.fixture
def changed(project):
    def check(before, after):
        """The report on a change of these files, after `fix` without a reason."""
        project.write({f"{FOLDER}/{name}": content for name, content in before.items()}).commit()
        assert project.run("init", FOLDER, "--owner", "@ada").exit_code == 0
        project.commit().switch("-c", "change")
        project.write({f"{FOLDER}/{name}": after.get(name) for name in before | after})
        project.run("fix")
        return project.check()

    return check


def as_lines(texts):
    return {"cases.txt": "".join(f"{text}\n" for text in texts)}


def as_markdown(texts):
    return {f"cases/c{i}.md": text for i, text in enumerate(texts)}


def labelled(texts, start=0):
    return [{"id": i, "text": text, "label": "ab"[i % 2]} for i, text in enumerate(texts, start)]


def as_jsonl(texts):
    return {"rows.jsonl": jsonl(labelled(texts))}


def as_csv(texts):
    return {"rows.csv": table(labelled(texts))}


def versions(write, template, old, new):
    """120 texts, of which the first 20 have `new` in place of `old` in the head."""
    return (
        write([template.format(a=sentence(i), b=sentence(-i - 1), x=new if i < n else old) for i in range(120)])
        for n in (0, 20)
    )


FOOTER = " This message is confidential and meant for its addressee alone." * 4
CORRECTIONS = {
    "accents in a translation": (as_lines, "{a}\t{b} {x}", "icin cok", "için çok"),
    "a doubled word in an answer": (as_markdown, "{a}\n\n## Expected\n\n{b} {x} end\n", "the the", "the"),
    "a short word in an answer": (as_markdown, "{a}\n\n## Expected\n\n{b} {x} end\n", "thw", "the"),
    "a typo and a space in an answer": (as_lines, "{a}\t{b} {x}", "recieve alot", "receive a lot"),
    "an escaped sign in an answer": (as_lines, "{a}\t{b} {x} more", "&amp;", "&"),
    "typographic marks in an answer": (as_lines, "{a}\t{b} {x}", "don\u2019t «go»\u200b…", 'don\'t "go"...'),
    "hyphens in an answer": (as_lines, "{a}\t{b} {x}", "well - known e-mail", "well-known email"),
    "an article in an answer": (as_lines, "{a}\t{b} {x} apple", "a", "an"),
    "the first speaker of a dialogue": (as_markdown, "A: {a} {x}\nB: {b}\n", "gonna", "going to"),
    "an instruction beside a label": (as_jsonl, "{a}\nOutput: {x}", "JSON", "valid JSON only"),
    "a footer": (as_jsonl, "{a}{x}", FOOTER, ""),
    "a mention before a hashtag": (as_csv, "{x}#monday {a}", "@user ", ""),
    "a script's first line": (as_csv, "{x}echo {a}", "", "#!/bin/sh\n"),
    "a table becomes a list": (as_markdown, "{a}\n\n{x} {b}\n", "|", "-"),
    "a question mark": (as_jsonl, "{a}{x}", "", "?"),
}


@pytest.mark.parametrize("correction", CORRECTIONS.values(), ids=CORRECTIONS)
def test_a_correction_in_many_rows_is_a_patch(changed, correction):
    report = changed(*versions(*correction))
    assert (report.verdict, report.kinds) == ("pass", {"rows-modified"})


HARMS = {
    "a negation": (as_lines, "{a}\t{b} {x} allowed", "is", "is not"),
    "a negation by one letter": (as_lines, "{a}\t{b} {x} allowed", "now", "not"),
    "a short answer": (as_lines, "{a}\t{x}", "cat", "car"),
    "a number": (as_lines, "{a}\t{b} {x}", "1 5", "1 6"),
    "a contracted negation": (as_lines, "{a}\t{b} {x} go", "can", "can't"),
    "a sign": (as_lines, "{a}\t{b} {x}", "-4", "4"),
    "a subtraction": (as_lines, "{a}\t{b} {x}", "x-y", "xy"),
    "a pronoun": (as_lines, "{a}\t{x} {b}", "he", "she"),
    "a tag for each word": (as_lines, "{a}\tO O {x} O B", "O B", "B B"),
    "a choice's letter": (as_lines, "{a}\t{b} {x}", "(A)", "(B)"),
}


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
def test_another_answer_is_no_correction(changed, harm):
    assert "many-labels-changed" in changed(*versions(*harm)).kinds


def test_three_misspellings_of_one_instruction(changed):
    typos = "folowing", "followng", "follwoing"
    base, head = (
        [
            {
                "id": i,
                "prompt": f"See the {typos[i % 3] if i < n else 'following'}.{FOOTER}",
                "question": sentence(i),
            }
            for i in range(120)
        ]
        for n in (20, 0)
    )
    report = changed({"rows.jsonl": jsonl(base)}, {"rows.jsonl": jsonl(head)})
    assert (report.verdict, report.kinds) == ("pass", {"rows-modified"})


def test_a_corrected_typo_may_show_that_rows_are_copies(changed):
    base, head = (
        as_jsonl([f"{sentence(i % 100)} {word if i >= 100 else 'receive'}" for i in range(120)])
        for word in ("recieve", "receive")
    )
    report = changed(base, head)
    assert (report.verdict, report.kinds, report.levels("duplicate-rows")) == ("pass", {"rows-modified"}, {"warning"})


def test_a_corrected_typo_may_show_an_old_leak(changed):
    train = jsonl(labelled(f"{sentence(i)} receive" for i in range(100)))
    base, head = (
        {
            "train.jsonl": train,
            "test.jsonl": jsonl(labelled((f"{sentence(i)} {word if i < 100 else 'it'}" for i in range(80, 200)), 500)),
        }
        for word in ("recieve", "receive")
    )
    report = changed(base, head)
    assert (report.verdict, report.kinds) == ("pass", {"rows-modified"})
    assert "leak" in report.says("duplicate-rows")


def by_topic(*names):
    rows = labelled(map(sentence, range(120)))
    return {f"{name}.jsonl": jsonl(rows[n :: len(names)]) for n, name in enumerate(names)}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["rows"], ["savings", "retirement"]),
        (["test"], ["test/buses", "test/trains"]),
        (["eval"], ["boots", "trainers"]),
        (["first_half", "second_half"], ["second_half", "first_half"]),
        (["rows-1", "rows-2"], ["rows-1", "rows-2", "rows-3"]),
    ],
    ids=" ".join,
)
def test_filing_rows_by_topic_or_shard_retires_none(changed, before, after):
    report = changed(by_topic(*before), by_topic(*after))
    assert (report.verdict, report.kinds - {"manifest-changed"}) == ("pass", set())


@pytest.mark.parametrize(("field", "is_copy"), [("output", False), ("label", True)])
def test_another_output_to_judge_is_a_new_example(changed, field, is_copy):
    rows = [
        {
            "id": i,
            "input": sentence(i),
            "output": sentence(-i - 1),
            "label": "ab"[i % 2],
            "language": "en" if i else "de",
        }
        for i in range(120)
    ]
    more = [row | {"id": 200 + row["id"], "language": "de", field: f"c{row['id']}"} for row in rows[1:4]]
    report = changed({"rows.jsonl": jsonl(rows)}, {"rows.jsonl": jsonl(rows + more)})
    assert ("Added copies" in report.text) == is_copy


@pytest.mark.parametrize(
    ("old", "new"), [("ogle recieve alot", "öğle receive a lot"), ("buöğle recieve", "bu öğle receive")]
)
def test_respelling_the_answers_word_reveals_nothing(changed, old, new):
    rows = [{"id": i, "question": f"{sentence(i)} {old}", "answer": "öğle"} for i in range(120)]
    head = [row | {"question": row["question"].replace(old, new)} for row in rows[:20]] + rows[20:]
    assert changed({"rows.jsonl": jsonl(rows)}, {"rows.jsonl": jsonl(head)}).kinds == {"rows-modified"}
