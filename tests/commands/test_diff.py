import json
import re

import cmarkgfm

from builders import FOLDER, SOUND, edited, files, jsonl, sound_rows


def shown(project, old, new, *args):
    project.change(*(files({"rows.jsonl": jsonl(rows)}) for rows in (old, new)))
    run = project.run("diff", *args)
    assert run.exit_code == 0, run.output
    return run.stdout


def test_nested_fields_are_named_by_path_and_kinds_of_value_differ(project):
    old = {
        "id": 1,
        "same": "unchanged",
        "meta": {"n": 1, "gone": None},
        "turns": [{"text": "a"}, {"text": "b"}],
        "tags": ["x", "y"],
    }
    new = old | {"meta": {"n": 1.0}, "turns": [{"text": "a"}, {"text": "c"}], "tags": ["w", "x", "y"]}
    assert shown(project, [old], [new]).split("rows.jsonl:1\n")[1].splitlines() == [
        "    meta.n: 1 → 1.0",
        "    meta.gone: null → (absent)",
        '    turns[1].text: "b" → "c"',
        '    tags[0]: (absent) → "w"',
    ]


def test_words_are_marked_within_long_text(project):
    start, end = (" ".join(f"{letter}{i}" for i in range(20_000)) for letter in "se")
    text = shown(project, *([{"id": 1, "text": f"{start} {word} {end}"}] for word in ("a cat sat", "the cat slept")))
    assert "s19999 [-a-]{+the+} cat [-sat-]{+slept+} e0" in text
    assert len(text) < 400 < len(project.run("diff", "--full").stdout)


def test_many_changes_are_limited_and_counted(project):
    rows = sound_rows(900)
    text = shown(project, rows[:600], [row | {"label": "new"} for row in rows[300:]])
    assert "300 edited, 300 removed, 300 added" in text and text.count("275 more") == 2
    assert "The same edit in 99 more rows" in text and "The same edit in 199 more rows" in text
    whole = project.run("diff", "--limit", "0").stdout
    assert all(row["id"] in whole for row in rows)
    assert project.run("diff", "--id", "r899").stdout.count("rows.jsonl:") == 1
    (found,) = json.loads(project.run("diff", "--format", "json").stdout)["datasets"]
    assert found["modified"][0]["cells"] == [{"path": "label", "old": "other", "new": "new"}]
    assert (found["removed"][0]["row"], len(found["added"])) == (rows[0], 300)


def test_row_content_cannot_drive_the_terminal(project):
    row = {"id": "\x1b[2J", "::error::x": "a\n::error::b \x1b]0;c\x07 \u202e \ud83d"}
    project.start(files({"rows.jsonl": ""})).write({f"{FOLDER}/rows.jsonl": json.dumps(row)})
    for options in [], ["--format", "json"]:
        lines = project.run("diff", *options).stdout.splitlines()
        assert "error" in "".join(lines) and all(
            line.isprintable() and not line.strip().startswith("::") for line in lines
        )


def test_parts_and_joined_fields(project):
    def version(train, test, answer):
        answers = jsonl([{"id": "a", "answer": answer}])
        return files(
            {"train.jsonl": jsonl(train), "test.jsonl": jsonl(test), "answers.jsonl": answers}, join=["answers.jsonl"]
        )

    a, b, c = ({"id": letter, "text": letter} for letter in "abc")
    project.change(version([a], [b, c], "yes"), version([a, b], [c], "no"))
    (found,) = json.loads(project.run("diff", "--format", "json").stdout)["datasets"]
    assert [(row["id"], row["part"]) for row in found["removed"] + found["added"]] == [("b", "test"), ("b", "train")]
    assert found["modified"][0]["cells"] == [{"path": "answer", "old": "yes", "new": "no"}]


def test_new_removed_unchanged_and_unreadable_datasets(project):
    assert "No dataset differs" in project.start().run("diff").stdout
    project.remove(FOLDER).save(files({"rows.jsonl": '{"word": "zebra"}'}).but(folder="datasets/new"))
    text = project.run("diff").stdout
    assert "support: 200 removed" in text and "zebra" in text
    assert "zebra" not in project.run("diff", "support").stdout
    run = project.save(SOUND.but(extra={"rows.jsonl": jsonl(edited(SOUND.rows)) + "{"})).run("diff")
    assert (run.exit_code, "rows.jsonl:201" in run.stderr) == (2, True)


def test_label_changes_come_first_and_identical_edits_once(project):
    rows = [row | {"text": row["text"].replace("order", "parcel")} for row in SOUND.rows]
    text = shown(project, SOUND.rows, edited(rows, 190, label="other"))
    assert 'label: "refund" → "other" in 1 row: r190' in text and text.index("~ r190") < text.index("~ r000")
    assert text.count("parcel") == 2 and "The same edit in 198 more rows" in text


def test_labels_that_share_words_are_not_one_edit(project):
    old = [{"id": "a", "label": "very good"}, {"id": "b", "label": "not good"}]
    text = shown(project, old, [row | {"label": row["label"].replace("good", "bad")} for row in old])
    assert "~ a" in text and "~ b" in text


def test_one_field(project):
    old = [{"id": n, "text": "old", "meta": {"Age": 1}, "turns": [{"say": "a"}]} for n in range(4)]
    new = edited(edited(edited(old, 0, text="new"), 1, meta={"Age": 2}, text="new"), 2, turns=[{"say": "b"}])
    shown(project, old, new)
    for field, paths in [("meta", ["meta.Age"]), ("age", ["meta.Age"]), ("turns.say", ["turns[0].say"]), ("met", [])]:
        (found,) = json.loads(project.run("diff", "--field", field, "--format", "json").stdout)["datasets"]
        assert [cell["path"] for row in found["modified"] for cell in row["cells"]] == paths
    assert "No changed row has the field `met`" in project.run("diff", "--field", "met").stdout


def test_markdown_keeps_row_content_as_text(project):
    text = "```\n# Title <img src=x> @ada [a](http://b.test) | `"
    old = [{"id": f"<i>{n}`", "label": "a", "text": "plain"} for n in range(3)]
    markdown = shown(project, old, [*edited(old, label=text), {"id": "*b*", text: text}], "--format", "markdown")
    page = cmarkgfm.github_flavored_markdown_to_html(markdown, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)
    assert "Title &lt;img" in page and not re.search(r"<(img|a|h1|i|em)\b", page)


def test_a_row_whose_media_file_changed(project):
    rows = jsonl({"id": name, "file_name": f"{name}.png"} for name in "ab")
    project.change(*(files({"metadata.jsonl": rows, "a.png": image, "b.png": b"b"}) for image in (b"old", b"new")))
    assert 'file_name: "a.png" (the file changed)' in project.run("diff").stdout
    assert "a.png <ins>the file changed" in project.run("diff", "--format", "html").stdout
