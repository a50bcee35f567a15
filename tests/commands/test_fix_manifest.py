"""`fix` brings the manifest along after a rename, a new header line, or a file with its own ids."""

import json

import pytest

from builders import FOLDER, dropping, edited, jsonl, sound_rows

ROWS = sound_rows(48)
MANIFEST = """# Kept.
id: id  # the key
required:
  - text  # the question
  - "label"
text: [text]
labels:
  label: {source: rule}
axes:
  language: {}
  medium: {field: channel}
"""


def propose(project, manifest, before, after):
    def put(contents):
        return project.write({f"{FOLDER}/{name}": content for name, content in contents.items()})

    put({**before, "dataset.yml": manifest}).commit()
    assert project.run("init", FOLDER, "--owner", "@acme/data").exit_code == 0
    project.commit().switch("-c", "change")
    return put(after)


def fixed(project):
    """The report after following the remedy. Nothing is left to fix, and nothing counts as loosened."""
    assert "govbot fix" in project.check().says("dataset-readable")
    run = project.run("fix", "--reason", "Reviewed by the team")
    assert run.exit_code == 0, run.output
    report = project.check()
    assert [finding["message"] for finding in report.json["findings"] if finding["level"] == "error"] == []
    assert not report.of("manifest-loosened") + report.of("dataset-readable")
    return report


def manifest_of(project):
    return project.read(f"{FOLDER}/dataset.yml")


def renamed(rows, **names):
    return [{names.get(name, name): value for name, value in row.items()} for row in rows]


def lines(rows):
    return "".join(",".join(row.values()) + "\n" for row in rows)


@pytest.mark.parametrize("old", ["id", "text", "label", "language", "channel"])
def test_a_renamed_field_is_followed_and_comments_stay(project, old):
    propose(project, MANIFEST, {"a.jsonl": jsonl(ROWS)}, {"a.jsonl": jsonl(renamed(ROWS, **{old: "fresh"}))})
    report = fixed(project)
    assert (report.required, report.diff) == ("major", (0, 0, 0))
    assert all(comment in manifest_of(project) for comment in ("# Kept.", "# the key", "# the question"))


def test_every_field_may_be_renamed_while_rows_go_and_move(project):
    after = renamed(ROWS[:0:-1], id="uid", text="body", label="gold", language="lang", channel="via")
    propose(project, MANIFEST, {"a.jsonl": jsonl(ROWS)}, {"a.jsonl": jsonl(after)})
    project.run("fix")
    assert project.check().diff == (0, 1, 0)
    assert "text: [body]" in manifest_of(project)


def test_a_field_that_moves_into_an_object_is_followed(project):
    after = [dropping([row], "language")[0] | {"meta": {"lang": row["language"]}} for row in ROWS]
    propose(project, MANIFEST, {"a.jsonl": jsonl(ROWS)}, {"a.jsonl": jsonl(after)})
    assert fixed(project).counts("language") == {"en": 24, "tr": 12, "de": 12}


def test_a_rename_is_followed_though_every_row_is_edited_and_none_has_an_id(project):
    rows = dropping(ROWS, "id")
    after = renamed([row | {"text": row["text"] + " now"} for row in rows[1:]], language="lang")
    propose(project, "axes: {language: {}}\n", {"a.jsonl": jsonl(rows)}, {"a.jsonl": jsonl(after)})
    assert fixed(project).diff == (0, 1, 47)


def test_an_unrelated_new_field_is_no_rename(project):
    after = [row | {"source": ("chat", "voice")[i // 24]} for i, row in enumerate(dropping(ROWS, "channel"))]
    before = manifest_of(propose(project, MANIFEST, {"a.jsonl": jsonl(ROWS)}, {"a.jsonl": jsonl(after)}))
    project.run("fix")
    assert (manifest_of(project), project.check().levels("row-schema")) == (before, {"error"})


def test_an_axis_that_is_renamed_by_hand_keeps_its_existing_gaps(project):
    rows = [row | {"language": "fr"} if i == 0 else row for i, row in enumerate(ROWS)]
    after = {"a.jsonl": jsonl(renamed(rows, language="lang")), "dataset.yml": MANIFEST.replace("language", "lang")}
    propose(project, MANIFEST, {"a.jsonl": jsonl(rows)}, after).run("fix")
    report = project.check()
    assert (report.required, report.levels("pairwise-minimum")) == ("major", {"warning"})


def test_a_renamed_list_is_followed_with_its_fields(project):
    before = {"s.json": {"checks": ROWS, "examples": ROWS[:3]}}
    after = {"s.json": {"cases": renamed(ROWS[1:], text="body"), "examples": ROWS[:3]}}
    propose(project, "id: id\nrows_at: checks\ntext: text\naxes: {}\n", before, after)
    assert fixed(project).diff == (0, 1, 0)
    assert "rows_at: cases\ntext: body\n" in manifest_of(project)


@pytest.mark.parametrize("other", [{}, {"b.csv": lines(sound_rows(60)[48:])}], ids=["one table", "one of two"])
@pytest.mark.parametrize(
    "manifest",
    ["header:\n- a\n- b\n- c\n- d\n- e\nid: a\ntext: b\n", json.dumps({"id": "a", "header": list("abcde")}, indent=1)],
    ids=["yaml", "json"],
)
def test_a_new_header_line_is_no_row(project, manifest, other):
    propose(project, manifest, {"a.csv": lines(ROWS), **other}, {"a.csv": ",".join(ROWS[0]) + "\n" + lines(ROWS)})
    assert fixed(project).diff == (0, 0, 0)


def test_a_new_first_row_is_no_header(project):
    after = {"a.csv": lines(sound_rows(49)[::-1])}
    propose(project, "header: [a, b, c, d, e]\nid: a\n", {"a.csv": lines(ROWS)}, after).run("fix")
    assert project.check().diff == (1, 0, 0)


OTHERS = [row | {"text": f"Another thing, number {i}"} for i, row in enumerate(ROWS)]


@pytest.mark.parametrize("parts", ["", "parts: {all: ['*.jsonl']}\n"])
@pytest.mark.parametrize("shards", [{"b.jsonl": ROWS}, {"b.jsonl": ROWS[:40], "c.jsonl": ROWS[40:]}], ids=["1", "2"])
def test_a_file_with_its_own_ids_becomes_a_part(project, shards, parts):
    before = {name: jsonl(rows) for name, rows in shards.items()}
    propose(project, f"id: id\naxes: {{}}\n{parts}", before, {"a.jsonl": jsonl(OTHERS)})
    report = fixed(project)
    assert (report.required, report.diff) == ("minor", (48, 0, 0))


def test_a_new_file_with_the_same_ids_hides_no_deletion(project):
    after = {"a.jsonl": jsonl(OTHERS), "b.jsonl": jsonl(edited(ROWS[1:]))}
    propose(project, "id: id\naxes: {}\n", {"b.jsonl": jsonl(ROWS)}, after)
    assert fixed(project).diff == (48, 1, 1)


@pytest.mark.parametrize("rows", [ROWS, sound_rows(90)[48:] + OTHERS[:2]], ids=["a copy", "two ids"])
def test_ids_that_repeat_by_mistake_stay_an_error(project, rows):
    propose(project, "id: id\naxes: {}\n", {"a.jsonl": jsonl(ROWS)}, {"b.jsonl": jsonl(rows)}).run("fix")
    assert project.check().levels("row-ids") == {"error"}


def test_a_renamed_file_stays_in_its_part(project):
    before = {"a.jsonl": jsonl(ROWS), "b.jsonl": jsonl(OTHERS)}
    after = {"b.jsonl": None, "c.jsonl": jsonl(OTHERS)}
    propose(project, "id: id\naxes: {}\nparts: {easy: a.jsonl, hard: b.jsonl}\n", before, after)
    assert fixed(project).diff == (0, 0, 0)


@pytest.mark.parametrize("text, level", [("[text, note]", "warning"), ("[text, nite]", "error")])
def test_a_text_field_that_left_the_rows_warns_and_a_misspelling_fails(project, text, level):
    before = {"a.jsonl": jsonl(edited(ROWS, note="Checked twice"))}
    propose(project, "text: [text, note]\n", before, {"a.jsonl": jsonl(ROWS[1:]), "dataset.yml": f"text: {text}\n"})
    assert project.check().levels("dataset-readable") == {level}


@pytest.mark.parametrize("manifest", ["id: id\naxes:\n  language: {}\n", "id: id\n"])
@pytest.mark.parametrize(
    "spell",
    [lambda group: [f"language:{group}"], lambda group: f"language={group}", lambda group: {"language": group}],
    ids=["list", "cell", "mapping"],
)
def test_renamed_tags_are_followed(project, manifest, spell):
    rows = [{"id": row["id"], "text": row["text"], "slice_tags": spell(row["language"])} for row in ROWS]
    propose(project, manifest, {"a.jsonl": jsonl(rows)}, {"a.jsonl": jsonl(renamed(rows, slice_tags="tags"))})
    assert fixed(project).kinds == {"required-field-added", "required-field-removed", "manifest-changed"}
    assert "tags_field: tags\n" in manifest_of(project)
    project.commit().switch("main").git("merge", "change")
    project.switch("-c", "again").write({f"{FOLDER}/a.jsonl": jsonl(renamed(rows, slice_tags="facets"))})
    fixed(project)
    assert "tags_field: facets\n" in manifest_of(project)


@pytest.mark.parametrize(
    ("after", "files"),
    [
        ({"a.json": None, "a.jsonl": jsonl(ROWS[:24]), "b.json": None, "b.jsonl": jsonl(ROWS[24:])}, "*.jsonl"),
        ({"a.json": None, "a.jsonl": jsonl(ROWS[:24])}, "*.jsonl"),
        ({"a.json": None, "a.yaml": json.dumps(ROWS[:24])}, "a.yaml"),
    ],
)
def test_a_glob_follows_files_into_another_format(project, after, files):
    before = {"a.json": json.dumps(ROWS[:24]), "b.json": json.dumps(ROWS[24:]), "settings.yaml": "seed: 1\n"}
    propose(project, 'id: id\nfiles: ["*.json"]\n', before, after)
    assert fixed(project).diff == (0, 0, 0)
    assert files in manifest_of(project)


def test_reading_tags_from_another_field_is_a_loosening(project):
    rows = [{"id": row["id"], "slice_tags": [f"language:{row['language']}"], "tags": ["language:en"]} for row in ROWS]
    propose(project, "id: id\n", {"a.jsonl": jsonl(rows)}, {"dataset.yml": "id: id\ntags_field: tags\n"})
    assert "still have `slice_tags`" in project.check().says("manifest-loosened")


COLUMNS = list(ROWS[0])


@pytest.mark.parametrize(
    "columns, names",
    [
        (["new", *COLUMNS], ["column_6", *COLUMNS]),
        ([*COLUMNS, "new"], [*COLUMNS, "column_6"]),
        ([name for name in COLUMNS if name != "text"],) * 2,
    ],
    ids=["first gained", "last gained", "one lost"],
)
def test_the_names_of_a_table_without_a_header_follow_their_columns(project, columns, names):
    after = [{name: row.get(name, f"n{i}") for name in columns} for i, row in enumerate(ROWS)]
    propose(project, f"header: {COLUMNS}\nid: id\naxes: {{}}\n", {"a.csv": lines(ROWS)}, {"a.csv": lines(after)})
    assert fixed(project).diff == (0, 0, 0)
    assert f"header: [{', '.join(names)}]" in manifest_of(project)


def test_a_table_that_loses_its_header_line_keeps_its_first_row(project):
    propose(project, MANIFEST, {"a.csv": ",".join(COLUMNS) + "\n" + lines(ROWS)}, {"a.csv": lines(ROWS)})
    assert fixed(project).diff == (0, 0, 0)


def test_a_text_that_becomes_a_chat_is_renamed(project):
    def chat(row):
        turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": row["text"]}]
        return {name: row[name] for name in row if name != "text"} | {"messages": turns}

    propose(project, MANIFEST, {"a.jsonl": jsonl(ROWS)}, {"a.jsonl": jsonl(list(map(chat, ROWS)))})
    assert fixed(project).required == "major"
    assert "text: [messages]" in manifest_of(project)


def test_a_list_of_texts_is_renamed(project):
    before, after = ({"tags": ["a"], key: [row["text"] for row in ROWS]} for key in ("prompts", "questions"))
    propose(project, "rows_at: prompts\naxes: {}\n", {"a.json": json.dumps(before)}, {"a.json": json.dumps(after)})
    assert fixed(project).diff == (0, 0, 0)


def test_an_axis_is_followed_when_its_groups_are_renamed_with_it(project):
    after = [{("medium" if name == "channel" else name): value for name, value in row.items()} for row in ROWS]
    after = [row | {"medium": f"by {row['medium']}"} for row in after]
    propose(project, MANIFEST, {"a.jsonl": jsonl(ROWS)}, {"a.jsonl": jsonl(after)})
    assert fixed(project).required == "major"
    assert "medium: {field: medium}" in manifest_of(project)
