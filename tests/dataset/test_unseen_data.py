"""Data that a check could lose sight of: behind DVC, a Hugging Face card, a file's name or a format's rank."""

import hashlib
import json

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
