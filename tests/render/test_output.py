"""What the outputs show, and what they never do."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from builders import PROGRAM, SOUND, edited, files, jsonl
from govbot.render import FORMATS

SECRET = "hunter2"
LONG, ADDRESS = SECRET * 10, f"{SECRET}@example.com"


def on_a_terminal(project, *args):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        args, cwd=project.path, stdout=theirs, stderr=theirs, env={**os.environ, "NO_COLOR": "", "TERM": "xterm"}
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    process.wait()
    os.close(ours)
    return shown.decode()


def test_the_text_starts_with_the_verdict_and_gives_each_remedy(project):
    text = project.change(SOUND, SOUND.but(rows=SOUND.rows[1:])).run("check").stdout
    assert text.startswith("FAIL: 3 errors block the merge.")
    assert all(words in text for words in ["Needs a minor bump", "1 row removed (`r000`)", "set the version to 1.1.0"])
    assert "\x1b" not in text and len(text.splitlines()) < 30
    assert "\x1b[31m" in on_a_terminal(project, PROGRAM, "check")


def test_long_work_shows_progress_only_on_a_terminal(project):
    script = "from govbot.base import progress as p; p._DELAY = -1\nwith p.shown(): p.advance(5); p.advance(1200)"
    python = PROGRAM.removesuffix("govbot") + "python"
    assert "1,205 records" in on_a_terminal(project, python, "-c", script)
    assert subprocess.run([python, "-c", script], capture_output=True).stderr == b""


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_hundreds_of_cells_are_one_message(project, output):
    rows = [{"a": f"a{i}", "b": f"b{i}"} for i in range(20)]
    text = (
        project.change(None, files({"a.jsonl": jsonl(rows)}, axes={"a": {}, "b": {}}))
        .run("check", "--format", output)
        .stdout
    )
    assert "400 cells are below the minimum of 4." in text and text.count(" × ") < 20


@pytest.mark.parametrize("output", FORMATS)
@pytest.mark.parametrize("private", [LONG, ADDRESS])
def test_names_that_may_be_content_are_shown_as_places(project, tmp_path, output, private):
    def row(n, **more):
        return {"id": f"{n}{private}", "text": SECRET, "slice_tags": [f"open:{private}", f"{private}:x"], **more}

    base = files({"a.jsonl": jsonl([row(1), row(2, **{f"old{private}": 1})])})
    head = files({"a.jsonl": jsonl([row(1, **{private: {private: SECRET}})] * 2 + [row(3, **{private: {private: 1}})])})
    (tmp_path / "r.jsonl").write_text(jsonl([{"id": f"{n}{private}", "label_accuracy": 1} for n in (1, 9)]))
    run = project.change(base, head).run("check", "--format", output, "--results", tmp_path / "r.jsonl")
    assert (run.exit_code, SECRET in run.output, "a.jsonl:" in run.output) == (1, False, True)


def test_a_hidden_group_is_the_same_group_on_both_sides(project):
    rows = [{"id": 1, "to": ADDRESS}, {"id": 2, "to": LONG}]
    base, head = (files({"a.jsonl": jsonl(side)}, axes={"to": {}}) for side in (rows, rows[::-1]))
    assert project.change(base, head).check().kinds == set()


@pytest.mark.parametrize("output", FORMATS)
def test_text_from_the_repository_stays_inert(project, output):
    nasty = "\x1b[2J\x9b\u202e`\n::error::##[group]"
    head = files(
        {f"{nasty}.jsonl": jsonl([{"id": nasty, "g": nasty}] * 2) + '{"id": "\\ud83d", "g": "\\ud83d"}'}, axes={"g": {}}
    )
    text = project.change(None, head.but(folder="datasets/::set-output")).run("check", "--format", output).stdout
    assert not any(live in text for live in ["\x1b", "\x9b", "\u202e", "##["])
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())
    assert output != "json" or json.loads(text)["verdict"] == "fail"


def test_an_unexpected_error_is_exit_2_and_quotes_nothing(project, monkeypatch):
    def fail(*_):
        raise ValueError(SECRET)

    monkeypatch.setattr("govbot.pipeline.facts.gather", fail)
    run = project.change(SOUND, SOUND.but(rows=edited(SOUND.rows))).run("check")
    assert (run.exit_code, "ValueError" in run.stderr, SECRET in run.output) == (2, True, False)


def test_the_demo(project):
    run = project.run("demo", "sample")
    assert (run.exit_code, run.stdout.startswith("FAIL"), "age_band=55+" in run.stdout) == (0, True, True)
    assert project.run("demo", "sample").exit_code == 2
    assert project.run("check", "--head", "main", cwd="sample").exit_code == 0
    assert project.run("audit", "--head", "main", cwd="sample").stdout.count("pairwise-minimum") == 0


@pytest.mark.parametrize("name", ["rows.jsonl", "card.md", "report.json"])
@pytest.mark.parametrize("command", ["audit --html", "slices --results ../r.jsonl --output"])
def test_no_output_lands_among_a_datasets_files(project, command, name):
    (project.path.parent / "r.jsonl").write_text(jsonl([{"id": "r000", "label_accuracy": 1}]))
    run = project.start().run(*command.split(), f"{SOUND.folder}/{name}")
    assert (run.exit_code, "own files" in run.stderr, project.git("status", "--short")) == (2, True, "")


def test_every_output_counts_findings_as_the_json_lists_them(project):
    project.run("demo", "sample")
    page = project.path.parent / "audit.html"
    shown = {name: project.run("audit", "--format", name, "--html", page, cwd="sample").stdout for name in FORMATS}
    errors = [finding for finding in json.loads(shown["json"])["findings"] if finding["level"] == "error"]
    assert [finding["rule"] for finding in errors] == ["pairwise-minimum"] * 5  # shown as one item
    assert shown["text"].startswith("FAIL: 5 errors block the merge.")
    assert "Failed: 5 errors block the merge" in shown["markdown"]
    assert "5 errors" in page.read_text(encoding="utf-8")
