"""The public Python API."""

import json
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import govbot
from builders import SOUND, edited, files, jsonl, sound_rows, table

PATCH = SOUND.next("1.0.1", rows=edited(SOUND.rows))
PAGE = (Path(__file__).parent.parent / "docs/python.md").read_text(encoding="utf-8")


def scores(rows):
    return jsonl({"id": row["id"], "label_accuracy": 1, "confidence": 0.9} for row in rows)


def python(script, *args, cwd=None):
    run = subprocess.run([sys.executable, "-c", script, *args], cwd=cwd, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    return run.stdout


@pytest.mark.parametrize(("head", "verdict"), [(PATCH, "pass"), (SOUND.but(rows=PATCH.rows), "fail")])
def test_the_report_is_the_commands(project, head, verdict):
    report = govbot.check(project.change(SOUND, head).path / "datasets", base="main", head="change")
    assert (type(report), type(report.datasets[0]), report.verdict) == (govbot.Report, govbot.DatasetReport, verdict)
    assert json.loads(msgspec.json.encode(report)) == project.check().json


@pytest.mark.parametrize("form", [str, Path, lambda path: [path], lambda path: {"support": path}])
def test_each_way_to_give_results(project, tmp_path, form):
    (file := tmp_path / "model=a.jsonl").write_text(scores(PATCH.rows))
    (dataset,) = govbot.check(project.change(SOUND, PATCH).path, results=form(file)).datasets
    assert dataset.slice_report.aggregate["label_accuracy"] == 1


@pytest.mark.parametrize(
    "arguments", [{"path": "missing"}, {"path": ".govbot.yml"}, {"head": "missing"}, {"results": "missing"}]
)
def test_a_wrong_argument_is_named(project, monkeypatch, arguments):
    monkeypatch.chdir(project.change(SOUND, PATCH, policy={}).path)
    with pytest.raises(govbot.CannotRun, match=next(iter(arguments.values()))):
        govbot.check(**arguments)


def test_a_long_csv_cell_is_read_on_every_call(project):
    rows = edited(sound_rows(8), text="word " * 40_000)
    project.change(files({"rows.csv": table(rows)}), files({"rows.csv": table(edited(rows, 1))}))
    assert [govbot.check(project.path).datasets[0].rows.modified for _ in range(2)] == [1, 1]


def test_the_process_is_left_as_it_was_and_never_forked(project):
    rows = sound_rows(24_000)  # enough edits for the command to use a second core
    before, after = (files({"rows.csv": table([row | {"label": label} for row in rows])}) for label in "ab")
    script = """
import csv, gc, logging, os, psutil, signal, sys, govbot
def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    settings = csv.field_size_limit(), gc.get_threshold(), sys.getrecursionlimit(), list(logging.root.handlers)
    return os.getcwd(), dict(os.environ), handlers, settings, psutil.Process().children()
os.register_at_fork(before=lambda: print("forked"))
before = state()
report = govbot.check(sys.argv[1])
print(report.datasets[0].rows.modified, state() == before)
"""
    assert python(script, project.change(before, after).path) == "24000 True\n"


def test_importing_govbot_loads_nothing_else():
    script = "import sys, typing; before = set(sys.modules); import govbot; print(*set(sys.modules) - before)"
    assert python(script) == "govbot\n"


def test_no_submodule_hides_a_public_name():
    """Importing `govbot.NAME` would rebind the attribute of that name."""
    assert {path.stem for path in Path(govbot.__file__).parent.iterdir()}.isdisjoint(govbot.__all__)
    assert all(getattr(govbot, name).__name__ == name for name in govbot.__all__)


@pytest.mark.parametrize(
    ("example", "printed"),
    list(
        zip(
            re.findall(r"(?s)```python\n(.*?)```", PAGE),
            ["pass", "r000\nr001", "patch 1", "", "`no-such-branch`"],
            strict=True,
        )
    ),
    ids=["script", "rows", "notebook", "pytest", "errors"],
)
def test_the_documented_examples(project, example, printed):
    project.change(SOUND, PATCH).write({"results.jsonl": scores(PATCH.rows)})
    calls = "".join(f"\n{name}()" for name in re.findall(r"def (test_\w+)", example))
    assert python(example + calls, cwd=project.path).startswith(printed)
