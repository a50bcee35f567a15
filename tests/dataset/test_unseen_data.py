"""Data that a check could lose sight of: behind DVC, a Hugging Face card, a file's name or a format's rank."""

import hashlib
import io
import json
import lzma

import openpyxl
import pytest

from builders import FOLDER, files, jsonl, sound_rows, table

ROWS = sound_rows(24)


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


def pointer(name, digest):
    return f"outs:\n- md5: {digest}\n  size: 100\n  hash: md5\n  path: {name}\n"


def tracked(in_folder):
    """The files of a dataset whose rows DVC tracks, as a file or in a folder, and the name of the file of rows."""
    text = jsonl(ROWS)
    listing = md5(json.dumps([{"md5": md5(text), "relpath": "rows.jsonl"}])) + ".dir"
    output, digest, name = ("data", listing, "data/rows.jsonl") if in_folder else ("a.jsonl", md5(text), "a.jsonl")
    return {".gitignore": f"/{output}\n", f"{output}.dvc": pointer(output, digest), name: text}, name


@pytest.mark.parametrize("in_folder", [False, True])
def test_an_edit_that_dvc_was_not_told_of_is_named(project, in_folder):
    content, name = tracked(in_folder)
    project.start(files(content))
    assert "dvc add" not in project.check().notes
    project.write({f"{FOLDER}/{name}": jsonl(ROWS).replace("refund", "REFUND")})
    assert "dvc add" in project.check().notes
    assert "dvc add" not in project.check("--head", "HEAD").notes


def test_plan_says_nothing_of_rows_that_were_not_pulled(project):
    content, name = tracked(in_folder=False)
    project.start(files(content))
    assert project.run("plan").exit_code == 0
    run = project.write({f"{FOLDER}/{name}": None}).run("plan")
    assert run.exit_code == 2 and "dvc fetch" in run.output


def test_init_on_a_folder_that_dvc_tracks_whole_names_the_folder_to_adopt(project):
    content, _ = tracked(in_folder=True)
    project.start(None, others={f"evals/{name}": text for name, text in content.items()})
    run = project.run("init", "evals/data")
    assert run.exit_code == 2 and "`evals/data.dvc`" in run.output and ".gitignore" not in run.output
    assert project.run("init", "evals").exit_code == 0
    assert project.check().dataset["rows"]["head"] == len(ROWS)


def test_broken_front_matter_of_a_hub_card_is_an_error_that_can_be_repaired(project):
    front = "---\nlicense: mit\nconfigs:\n- config_name: default\n  data_files: a.jsonl\n---\n"
    sound, broken = (
        files({"a.jsonl": jsonl(ROWS), "README.md": text}) for text in (front, front.replace("mit", "[mit"))
    )
    (finding,) = project.change(sound, broken).check().of("dataset-readable")
    assert (finding["level"], finding["path"], finding["line"]) == ("error", f"{FOLDER}/README.md", 2)
    assert not project.save(sound).check("--base", "HEAD").of("dataset-readable")


def recordings(name, without=None):
    rows = [{"id": row["id"], "file_name": f"{row['id']}.wav"} for row in ROWS]
    clips = {row["file_name"]: row["id"].encode() for row in rows if row["id"] != without}
    return files({name: table(rows), **clips}, id="id")


def test_renaming_the_metadata_does_not_hide_a_missing_file(project):
    project.start(recordings("metadata.csv"))
    assert not project.save(recordings("rows.csv")).check().of("row-schema")
    assert project.save(recordings("rows.csv", without="r003")).check().levels("row-schema") == {"error"}


def adopt(project, content):
    """What `init` said. The dataset is then on `main`, and a branch is checked out."""
    project.write({f"{FOLDER}/{name}": text for name, text in content.items()}).commit()
    run = project.run("init", FOLDER, "--owner", "@acme/data")
    assert run.exit_code == 0, run.output
    project.commit().switch("-c", "change")
    return " ".join(run.output.split())


def after_fix(project, content):
    project.write({f"{FOLDER}/{name}": text for name, text in content.items()})
    assert project.run("fix", "--reason", "Reviewed by the team").exit_code == 0
    return project.check()


def test_fix_keeps_the_media_check_when_the_metadata_is_renamed(project):
    adopt(project, {name: text for name, text in recordings("metadata.csv").extra.items() if text})
    rows = project.read(f"{FOLDER}/metadata.csv")
    assert after_fix(project, {"metadata.csv": None, "rows.csv": rows}).verdict == "pass"
    project.commit().write({f"{FOLDER}/r003.wav": None})
    assert project.check("--base", "HEAD").levels("row-schema") == {"error"}


def test_init_proposes_the_fields_that_name_files(project):
    rows = [row | {"audio": f"clips/{row['id']}.wav", "guide": "guide.md"} for row in ROWS]
    adopt(project, {"rows.csv": table(rows), "guide.md": "Listen.", **{row["audio"]: row["id"] for row in rows}})
    assert "\nmedia: [audio]\n" in project.read(f"{FOLDER}/dataset.yml")
    assert project.write({f"{FOLDER}/clips/r003.wav": None}).check().levels("row-schema") == {"error"}


@pytest.mark.parametrize(
    ("content", "diff"),
    [
        ({"more.csv": table(sound_rows(26)[24:])}, (2, 0, 0)),
        ({"stats.json": {"rows": 24}}, (0, 0, 0)),
        ({"rows.csv": table(ROWS[:5])}, (0, 19, 0)),  # an export takes its source's place
    ],
)
def test_a_new_file_of_a_usual_format_does_not_push_the_rows_out(project, content, diff):
    adopt(project, {"rows.jsonl.xz": lzma.compress(jsonl(ROWS).encode())})
    assert after_fix(project, content).diff == diff


def test_without_a_manifest_a_note_says_why_the_rows_are_out(project):
    content = {"rows.jsonlines": jsonl(ROWS)}
    report = project.change(files(content), files(content | {"more.csv": table(sound_rows(26)[24:])})).check()
    assert "`rows.jsonlines` count as removed" in report.notes


@pytest.mark.parametrize("name", ["~$rows.xlsx", "._rows.xlsx", "cache-0123456789abcdef.arrow"])
def test_what_tools_leave_beside_the_rows_is_no_row(project, name):
    content = {"rows.jsonlines": jsonl(ROWS), "dataset_info.json": "{}"}
    report = project.change(*(files(content | more, files=["*"]) for more in ({}, {name: b"\0\5"}))).check()
    assert not report.of("dataset-readable") and report.diff == (0, 0, 0)


@pytest.mark.parametrize(
    ("content", "left_out"),
    [
        ({"prompts.txt": "".join(f"{row['text']}\n" for row in ROWS)}, "system_prompt.txt"),
        ({f"cases/{row['id']}.md": f"---\nid: {row['id']}\n---\n{row['text']}" for row in ROWS}, "cases/_template.md"),
        ({"rows.csv": table(ROWS)}, "more.txt"),
    ],
)
def test_init_names_the_files_that_it_leaves_out(project, content, left_out):
    assert f"Not taken for rows: `{FOLDER}/{left_out}`." in adopt(project, content | {left_out: "Be brief.\n"})
    assert len(project.run("export").stdout.splitlines()) == len(ROWS)


def test_init_keeps_the_id_beside_a_sheet_of_totals(project):
    book = openpyxl.Workbook()
    for cells in ROWS[0], *(row.values() for row in ROWS):
        book.active.append(list(cells))
    totals = book.create_sheet("Totals")
    for cells in ["label", "count"], ["refund", 16], ["other", 8], ["all", 24]:
        totals.append(cells)
    book.save(content := io.BytesIO())
    assert "Not taken" not in adopt(project, {"cases.xlsx": content.getvalue()})
    book.active["A3"] = "r000"
    book.save(project.path / FOLDER / "cases.xlsx")
    assert project.check().levels("row-ids") == {"error"}


def test_a_clash_of_dvc_pointers_says_how_to_merge_the_data(project):
    project.start(files(tracked(in_folder=False)[0]))
    for branch in "change", "main":
        project.switch(branch).write({f"{FOLDER}/a.jsonl.dvc": pointer("a.jsonl", md5(branch))}).commit()
    with pytest.raises(AssertionError):
        project.switch("change").git("merge", "main")
    run = project.run("fix")
    assert run.exit_code == 1 and "`dvc add`" in " ".join(run.output.split())
