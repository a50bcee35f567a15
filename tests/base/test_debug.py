"""Debug mode shows an internal error's traceback, and never a row or a token."""

import os
import subprocess

import pytest

from builders import PROGRAM, SOUND
from tests.app.rig import App, AppHub, until
from tests.github import sample

ROW, TOKEN = "a private row", "ghs_secret"
BUG = f"""
from govbot.repo.trees import Tree

def buggy_function(*_):
    row, token = {ROW!r}, {TOKEN!r}
    try:
        raise KeyError(row)
    except KeyError as error:
        error.add_note(token)
        raise ValueError(token) from error

Tree.changed_since = buggy_function
"""


@pytest.fixture
def bug(tmp_path):
    """The environment in which every govbot process has a bug."""
    (tmp_path / "bug").mkdir()
    (tmp_path / "bug/sitecustomize.py").write_text(BUG)
    return {"PYTHONPATH": str(tmp_path / "bug"), "RUNNER_DEBUG": ""}


def log_of(args, folder, env):
    run = subprocess.run([PROGRAM, *args], cwd=folder, env=os.environ | env, capture_output=True, text=True)
    assert run.returncode == 2
    return run.stdout + run.stderr


def shows_traceback(log):
    assert ROW not in log and TOKEN not in log
    return "in buggy_function" in log and "KeyError" in log


@pytest.mark.parametrize(
    ("args", "env", "shown"),
    [
        (["check"], {}, False),
        (["check"], {"GOVBOT_DEBUG": "0"}, False),
        (["check"], {"GOVBOT_DEBUG": "1"}, True),
        (["--debug", "check"], {}, True),
        (["diff", "--debug"], {}, True),
    ],
)
def test_the_command(project, bug, args, env, shown):
    log = log_of(args, project.change(SOUND, SOUND).path, bug | env)
    assert "Internal error: ValueError" in log
    assert (shows_traceback(log), "`--debug`" in log) == (shown, not shown)


def test_an_expected_error_has_no_traceback(project):
    log = log_of(["check", "--debug", "--base", "missing"], project.start().path, {})
    assert "`missing` is not a commit" in log and "Traceback" not in log


@pytest.mark.parametrize("switch", ["1", ""])
def test_the_action_follows_the_runners_switch_and_publishes_no_traceback(repo, step, bug, switch):
    job = step(repo.open_pull(sample.PATCH), "pull_request")
    log = log_of(["action"], job.workspace, job.env | bug | {"RUNNER_DEBUG": switch})
    assert shows_traceback(log) == bool(switch)
    assert "Internal error" in repo.statuses[-1]["description"]
    assert "buggy_function" not in str(repo.statuses)


def test_the_app_logs_the_traceback_as_json(tmp_path, bug):
    with AppHub(tmp_path / "hub") as hub:
        app = App(hub, tmp_path / "app", GOVBOT_DEBUG=1, **bug).start()
        try:
            app.tell(hub.hosted().open_pull(sample.PATCH))
            lines = until(lambda: app.logged("govbot.traceback"))
        finally:
            app.kill()
    assert shows_traceback(lines[0]["message"])
