"""Labels and cases that are written inside a text, under the manifest that `init` writes."""

import random

import pytest

from builders import FOLDER, jsonl


def sentence(seed):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghiklmnop", k=6)) for _ in range(9))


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


def test_rewording_beside_the_answer_is_a_patch(project):
    template = "{text}\n\n## Expected\n\n{label}\n\n## Notes\n\n{word}\n"
    assert judged(project, cases(template), cases(template, 20, word="Checked twice")) == PATCH


@pytest.mark.parametrize(
    ("before", "after", "n", "expected"),
    [
        ("", "# ", 20, LOST),
        ("", "// ", 20, LOST),
        ("", "# ", 5, PATCH),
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
