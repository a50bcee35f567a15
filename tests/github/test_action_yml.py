import re
import shutil
import sys
from importlib.resources import files
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from govbot.github.events import EVENTS
from tests.github.composite import ACTION, ROOT, booby_trap, run_composite
from tests.github.fake.hub import WORKFLOW
from tests.github.sample import OWNERS, PATCH, UNFAIR

DOCS = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("github.md", "workflows.md"))
WORKFLOWS = {file.name: file.read_text() for file in (files("govbot.github") / "workflows").iterdir()}
INSTALLED = {"install": {"python": sys.executable}, "fill": {}}  # slow_installs.py runs those steps too


def test_inputs_reach_govbot_and_outputs_come_back_with_nothing_run_from_the_checkout(hub, repo, step):
    repo.commit({OWNERS: "* @acme/ml"})
    hub.teams = {"acme/ml": ["ada"]}
    job = step(repo.open_pull(PATCH).approve("ada"), checkout=True)
    sprung, lines = booby_trap(job.workspace), UNFAIR.splitlines(True)
    (job.workspace / "my $(results).jsonl").write_text("".join(lines[:100]))
    (job.workspace / "rest.jsonl").write_text("".join(lines[100:]))
    inputs = {"results": " golden=my $(results).jsonl\r\n\nrest.jsonl", "teams-token": hub.token(["members:read"])}
    status, outputs = run_composite(job, inputs, INSTALLED)
    assert (status, outputs["verdict"], outputs["required-bump"]) == (1, "fail", "patch")
    assert Path(outputs["report"]).is_file()
    assert (job.state, job.blockers, sprung.exists()) == ("failure", {"disparate-impact"}, False)


def test_a_failed_install_takes_a_passing_status_back(repo, act, step):
    pull = repo.open_pull(PATCH).approve("ada")
    assert act(pull).state == "success"
    dismissal = step(pull, "pull_request_review")
    (dismissal.temp / "govbot-install").write_text("A file is in the way.")
    assert run_composite(dismissal, {})[0] == 1
    assert dismissal.state == "error"


def test_python_starts_where_it_was_not_built(tmp_path, repo, step):
    """Like setup-python's on a self-hosted runner, this one finds its shared library only through the environment."""
    prefix = tmp_path / "tool cache" / "x64"
    for folder in "bin", "lib":
        (prefix / folder).mkdir(parents=True)
    (prefix / "lib/libshared.so").touch()
    (python := prefix / "bin/python").write_text(
        f'#!/bin/sh\n[ -e "${{LD_LIBRARY_PATH%%:*}}/libshared.so" ] || exit 127\nexec "{sys.executable}" "$@"\n'
    )
    python.chmod(0o755)
    job = step(repo.open_pull(PATCH).approve("ada"))
    done = INSTALLED | {"python": {"python-path": str(python)}, "install": {"python": str(python)}}
    assert (run_composite(job, {}, done)[0], job.state) == (0, "success")


def test_without_git_the_status_says_so(tmp_path, repo, step):
    job = step(repo.open_pull(PATCH).approve("ada"), checkout=True)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bash").symlink_to(shutil.which("bash"))
    job.env["PATH"] = str(tmp_path / "bin")
    status, outputs = run_composite(job, {}, INSTALLED)
    assert (status, outputs["verdict"], job.state) == (2, "error", "error")
    assert "git was not found" in job.pull.status()["description"]


@pytest.mark.parametrize(("event", "restores"), [("pull_request", True), ("issue_comment", False), ("push", False)])
def test_a_job_that_may_push_restores_no_cache(repo, step, event, restores):
    job = step(repo.open_pull(PATCH))
    job.env["GITHUB_EVENT_NAME"] = event
    assert (run_composite(job, {}, INSTALLED | {"govbot": {}})[0], "restore" in job.seconds) == (0, restores)


def test_the_action_audits_a_checkout(repo, step):
    job = step(repo.open_pull(PATCH), checkout=True)
    page = job.temp / "the audit.html"
    assert run_composite(job, {"audit": str(page)}, INSTALLED)[0] in (0, 1, 3)
    assert ("golden" in page.read_text(), job.state) == (True, None)


@pytest.mark.parametrize("name", WORKFLOWS)
def test_the_docs_show_each_workflow_as_it_is_shipped(name):
    assert f"```yaml\n{WORKFLOWS[name]}```" in DOCS


def test_the_docs_list_every_input_and_output():
    assert {*ACTION["inputs"], *ACTION["outputs"]} <= set(re.findall(r"^\| `([\w-]+)` \|", DOCS, re.MULTILINE))


@pytest.mark.parametrize("names", [["govbot.yml"], ["govbot-forks.yml", "govbot-signal.yml"]])
def test_the_workflows_hear_every_event_unfiltered_with_the_permissions_that_the_tests_use(names):
    loaded = [YAML(typ="safe").load(WORKFLOWS[name]) for name in names]
    events = {event: options or {} for workflow in loaded for event, options in workflow["on"].items()}
    assert events.keys() == set(EVENTS)
    assert {key for options in events.values() for key in options} == {"types", "workflows"}
    assert {"edited", "stacked"} <= set(events["pull_request"]["types"])
    assert {f"{name}:{level}" for name, level in loaded[0]["jobs"]["judge"]["permissions"].items()} == set(WORKFLOW)
