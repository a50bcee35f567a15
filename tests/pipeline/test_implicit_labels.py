"""Labels and cases that no field holds, but a text, a file name or a position, under the manifest of `init`."""

import pytest

from builders import FOLDER, files, jsonl, sentence


def judged(project, before, after):
    """The bump and its kinds, once `fix` has cleared the change. A loss must have asked for a reason first."""
    project.write({f"{FOLDER}/{name}": content for name, content in before.items()}).commit()
    assert project.run("init", FOLDER, "--owner", "@ada").exit_code == 0
    project.commit().switch("-c", "change")
    project.write({f"{FOLDER}/{name}": after.get(name) for name in before | after})
    needs_reason = bool(project.check().of("deletion-reason"))
    project.run("fix", *(["--reason", "they were stale"] if needs_reason else []))
    report = project.check()
    assert report.verdict == "pass", report.findings
    assert needs_reason == bool(report.kinds & {"content-removed", "rows-removed"})
    return report.required, report.kinds - {"rows-modified"}


PATCH, RELABELLED, LOST = ("patch", set()), ("minor", {"many-labels-changed"}), ("minor", {"content-removed"})


def cases(template, edited=0, flip=False, word="recieve"):
    """120 cases as lines, or as Markdown files. The first `edited` have the other label, or another `word`."""
    texts = [
        template.format(
            text=sentence(i),
            label=["allow", "refuse"][(i + (flip and i < edited)) % 2],
            word=word if i < edited else "recieve",
        )
        for i in range(120)
    ]
    if "\n" in template:
        return {f"cases/c{i}.md": text for i, text in enumerate(texts)}
    return {"cases.txt": "\n".join(texts) + "\n"}


TEMPLATES = [
    "{text} {word}\t{label}",
    "{label}\t{word} {text}",
    "__label__{label} {text} {word}",
    "{word} {text};{label}",
    "[{label}] {text} {word}",
    "7\t{label}\t{text} {word}",
    "{text} {word}\n\nVerdict: {label}\n",
    "Q: {text}\nA: {label} to {word} {text}\n",
    "{text}\n\n### 2. Expected behaviour:\n{label} to {word} {text}\n",
    "{text}\t{label} to {word} {text}",
    "# Case\n\n{text}\n\n## Expected\n\nIt should {label} to {word} it.\n\n## Notes\n\nNone.\n",
    "{text} {word}\n\n**Answer:** {label}\n",
]


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"edited": 20, "flip": True}, RELABELLED),
        ({"edited": 8, "flip": True}, PATCH),
        ({"edited": 20, "word": "receive"}, PATCH),
    ],
    ids=["flipped", "a few corrected", "a typo"],
)
def test_labels_inside_the_text(project, template, edit, expected):
    assert judged(project, cases(template), cases(template, **edit)) == expected


def test_labels_in_a_file_that_is_sorted_by_them(project):
    base, head = ({"a.txt": "".join(f"{int(i < n or i > 500)}\t{sentence(i)}\n" for i in range(900))} for n in (0, 40))
    assert judged(project, base, head) == RELABELLED


@pytest.mark.parametrize(
    ("numbers", "flip", "expected"),
    [(range(40), 1, RELABELLED), (range(40, -1, -1), 0, PATCH)],
    ids=["flipped", "reordered"],
)
def test_many_answers_in_one_body(project, numbers, flip, expected):
    def suite(numbers, flip):
        body = "".join(f"## Case\n{sentence(i)}\nAnswer: {(i + flip) % 2}\n\n" for i in numbers)
        return {"a.md": body, "b.md": sentence(98), "c.md": sentence(99)}

    assert judged(project, suite(range(40), 0), suite(numbers, flip)) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Q: {text}", "Question: {text}"),
        ("{text}\n", "# {text}\n"),
        ("{text}\nAnswer: {label}", "{text}\n## Answer\n{label}"),
    ],
)
def test_another_template_or_markup_is_a_patch(project, before, after):
    base, new = cases(before), cases(after)
    head = {name: new[name] if i < 20 else text for i, (name, text) in enumerate(base.items())}
    if "cases.txt" in base:
        head = {"cases.txt": base["cases.txt"].replace("Q: ", "Question: ", 20)}
    assert judged(project, base, head) == PATCH


def test_rewording_beside_the_answer_is_a_patch(project):
    template = "{text}\n\n## Expected\n\n{label}\n\n## Notes\n\n{word}\n"
    assert judged(project, cases(template), cases(template, 20, word="Checked twice")) == PATCH


@pytest.mark.parametrize(
    ("before", "after", "n", "expected"),
    [
        ("", "# ", 20, LOST),
        ("", "// ", 20, LOST),
        ("", "# ", 5, LOST),
        ("# ", "", 20, PATCH),
        ("", "Please ", 20, PATCH),
    ],
)
def test_lines_that_are_commented_out(project, before, after, n, expected):
    base, head = (
        {"cases.txt": "".join(f"{mark * (i < n)}{sentence(i)}\n" for i in range(120))} for mark in (before, after)
    )
    assert judged(project, base, head) == expected


BODIES = {
    "bullets cut": ("- ", lambda lines: lines[:18], LOST),
    "bullets commented out": ("- ", lambda lines: [*lines[:18], "<!--", *lines[18:], "-->"], LOST),
    "most lines cut": ("", lambda lines: lines[-8:], LOST),
    "two bullets cut": ("- ", lambda lines: lines[2:], PATCH),
    "bullets run into a paragraph": ("- ", lambda lines: [" ".join(line[2:] for line in lines)], PATCH),
    "bullets reworded": ("- ", lambda lines: [line[:-9] for line in lines], PATCH),
}


@pytest.mark.parametrize(("bullet", "edit", "expected"), BODIES.values(), ids=BODIES)
def test_cases_that_leave_markdown_bodies(project, bullet, edit, expected):
    bodies = {f"topic{n}.md": [bullet + sentence(100 * n + i) for i in range(25)] for n in range(3)}
    base, head = ({name: "\n".join(change(lines)) for name, lines in bodies.items()} for change in (list, edit))
    assert judged(project, base, head) == expected


def test_a_boilerplate_bullet_may_leave_many_bodies(project):
    base = cases("- {text}\n- Reviewed by the team\n")
    head = {name: text.split("\n")[0] if i < 20 else text for i, (name, text) in enumerate(base.items())}
    assert judged(project, base, head) == PATCH


REVEALED = "minor", {"answers-revealed"}
QUESTIONS = {
    "appended": ("answer", lambda text, value: f"{text} (Answer: {value})", REVEALED),
    "written in": ("intent", lambda text, value: f"{text[:13]} {value}{text[13:]}", REVEALED),
    "both choices named": ("answer", lambda text, value: f"{text} Say refund or other.", PATCH),
    "a typo in the label's word": ("answer", lambda text, value: text.replace("refnd", "refund"), PATCH),
    "a word added": ("answer", lambda text, value: f"{text}, please", PATCH),
}


@pytest.mark.parametrize(("field", "edit", "expected"), QUESTIONS.values(), ids=QUESTIONS)
def test_answers_written_into_the_questions(project, field, edit, expected):
    rows = [{"id": i, "question": f"{sentence(i)} refnd", field: "refund" if i < 60 else "other"} for i in range(120)]
    head = [row | {"question": edit(row["question"], row[field])} if row["id"] < 20 else row for row in rows]
    assert judged(project, {"rows.jsonl": jsonl(rows)}, {"rows.jsonl": jsonl(head)}) == expected


@pytest.mark.parametrize(
    ("shown", "expected"), [(slice(2, 3), REVEALED), (slice(4), PATCH)], ids=["the right one", "all"]
)
def test_choices_written_into_the_questions(project, shown, expected):
    base = [
        {"id": i, "question": sentence(i), "choices": sentence(-i - 200).split()[:4], "answer": "C"} for i in range(120)
    ]
    head = [row | {"question": " ".join([row["question"], *row["choices"][shown]])} for row in base[:20]] + base[20:]
    assert judged(project, {"rows.jsonl": jsonl(base)}, {"rows.jsonl": jsonl(head)}) == expected


def lines(numbers):
    return "".join(f"{sentence(i)}\n" for i in numbers)


def rows(numbers, **fields):
    return jsonl({"id": i, "question": sentence(i), "answer": str(i), **fields} for i in numbers)


def mails(spam):
    return {f"{'spam' if i in spam else 'ham'}/m{i}.json": {"id": i, "text": sentence(i)} for i in range(60)}


def halves(first, second, at, write=lines):
    return {first: write(range(at)), second: write(range(at, 120))}


def by_language(misfiled):
    found = [{"id": i, "question": sentence(i), "language": ["en", "de"][i % 2]} for i in range(120)]
    home = ["en" if row["id"] < misfiled else row["language"] for row in found]
    return {f"{name}.jsonl": jsonl(row for row in found if home[row["id"]] == name) for name in ("en", "de")}


NOTHING, ALL = ("none", set()), range(120)
SPAM, TEST = halves("spam.txt", "ham.txt", 60), {"test.jsonl": rows(ALL)}
MOVES = {
    "spam to ham": (SPAM, halves("spam.txt", "ham.txt", 30), RELABELLED),
    "swapped names": (SPAM, halves("ham.txt", "spam.txt", 60), RELABELLED),
    "a label is merged into the other": (SPAM, {"ham.txt": lines(ALL)}, RELABELLED),
    "beside a rename": (SPAM, halves("junk.txt", "ham.txt", 80), RELABELLED),
    "a few are corrected": (SPAM, halves("spam.txt", "ham.txt", 55), NOTHING),
    "a label's file is renamed": (SPAM, halves("junk.txt", "ham.txt", 60), NOTHING),
    "a label's file is sorted": (SPAM, SPAM | {"ham.txt": lines(range(119, 59, -1))}, NOTHING),
    "folders": (mails(range(30)), mails(range(15, 45)), RELABELLED),
    "test becomes train": (TEST, {"train.jsonl": rows(ALL)}, LOST),
    "half is archived": (TEST, halves("test.jsonl", "archive/deleted.jsonl", 60, rows), LOST),
    "one is archived": ({"rows.jsonl": rows(ALL)}, halves("rows.jsonl", "rows_unused.jsonl", 119, rows), LOST),
    "archived in another spelling": (
        {"rows.jsonl": rows(ALL)},
        {"rows.jsonl": rows(range(60)), "old/rows.jsonl": rows(range(60, 120)).replace(": ", ":")},
        LOST,
    ),
    "set aside under a longer name": (TEST, halves("test.jsonl", "removed_hard_ones.jsonl", 60, rows), LOST),
    "a rename": (TEST, {"data/golden.jsonl": rows(ALL)}, NOTHING),
    "a first split": ({"rows.jsonl": rows(ALL)}, halves("train.jsonl", "test.jsonl", 90, rows), NOTHING),
    "split by topic": (TEST, halves("train_tickets.jsonl", "delete.jsonl", 60, rows), NOTHING),
    "a merger": (halves("billing.jsonl", "support.jsonl", 60, rows), {"support.jsonl": rows(ALL)}, NOTHING),
    "filed by their own group": (by_language(60), by_language(0), NOTHING),
    **{
        f"shards such as {names[0]}": (halves(*names, 60, rows), halves(*names, 20, rows), NOTHING)
        for names in [
            ("data-00001.jsonl", "data-00002.jsonl"),
            ("qa/part1.jsonl", "qa/part2.jsonl"),
            ("xaa.jsonl", "xab.jsonl"),
        ]
    },
}


@pytest.mark.parametrize(("before", "after", "expected"), MOVES.values(), ids=MOVES)
def test_rows_that_move_between_files(project, before, after, expected):
    bump, kinds = judged(project, before, after)
    assert (bump, kinds - {"manifest-changed"}) == expected


@pytest.mark.parametrize(
    ("names", "line"),
    [
        (("src.txt", "ref.txt"), "{text}\n"),
        (("test.en.txt", "test.de.txt"), "{text}\n"),
        (("questions.jsonl", "replies.jsonl"), '{{"{name}": "{text}"}}\n'),
    ],
)
@pytest.mark.parametrize(
    ("orders", "expected"),
    [((ALL, ALL[::-1]), RELABELLED), ((ALL[::-1], ALL[::-1]), NOTHING), ((ALL, [1, 0, *ALL[2:]]), PATCH)],
    ids=["one is sorted", "both are", "two lines are swapped"],
)
def test_files_that_line_up_by_position(project, names, line, orders, expected):
    base, head = (
        {
            name: "".join(line.format(name=name[:5], text=sentence(f"{name}{i}")) for i in order)
            for name, order in zip(names, version, strict=True)
        }
        for version in ((ALL, ALL), orders)
    )
    assert judged(project, base, head) == expected


@pytest.mark.parametrize(("name", "is_followed"), [("archive/unused.jsonl", False), ("exam.jsonl", True)])
def test_fix_follows_a_part_to_any_name_but_one_for_disuse(project, name, is_followed):
    parts = {"train": ["train.jsonl"], "test": ["test.jsonl"]}
    project.change(*(files(halves("train.jsonl", test, 90, rows), parts=parts) for test in ("test.jsonl", name)))
    project.run("fix")
    assert (name in project.read(f"{FOLDER}/dataset.yml")) == is_followed
    assert ("`parts.test` matches no data file" in project.check().says("dataset-readable")) != is_followed
    project.write({f"{FOLDER}/dataset.yml": {"parts": parts | {"test": [name]}}})
    assert ("moving 30 rows from `test.jsonl`" in project.check().says("deletion-reason")) != is_followed
