"""Runs the steps of action.yml as a runner does."""

import os
import re
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
PROBE = "open({!r}, 'w').close()"


def booby_trap(workspace):
    """Files that would be run if Python looked in the checkout. Returns the file that they would make."""
    sprung = workspace.parent / "sprung"
    for module in ("govbot", "click", "pip", "venv", "sitecustomize"):
        (workspace / f"{module}.py").write_text(PROBE.format(str(sprung)))
    return sprung


def _holds(condition, context, failed):
    """Evaluates a step's `if`, in the few forms that action.yml has."""
    if condition is None:
        return not failed
    first, *comparisons = re.fullmatch(r"\$\{\{ (.*) \}\}", condition)[1].split(" && ")
    assert first == "!cancelled()"
    parts = (re.fullmatch(r"(\S+) ([=!])= '(\w*)'", comparison).groups() for comparison in comparisons)
    return all((context.get(name, "") == value) == (operator == "=") for name, operator, value in parts)


def _use_cache(uses, cache, key, path):
    """Does what actions/cache does, with a folder as its storage. Returns the step's outputs."""
    if uses.startswith("actions/cache/save@"):
        shutil.copytree(path, cache / key)
    elif (cache / key).exists():
        shutil.copytree(cache / key, path)
        return {"cache-hit": "true"}
    return {}


def _clocks():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), used.ru_utime + used.ru_stime


def run_composite(step, inputs, done=(), cache=None):
    """Returns the exit status and the outputs, and leaves each step's wall and processor seconds in `step.seconds`.

    `done` maps the ids of steps that are not to be run to their outputs. `cache` is a folder that jobs share.
    """
    env = dict(step.env)
    context = {"github.token": env.pop("GITHUB_TOKEN"), "runner.temp": env["RUNNER_TEMP"]}
    done = {"python": {"python-path": sys._base_executable}, **dict(done)}  # actions/setup-python

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context.get(found[1], ""), text)

    def run(definition):
        if "uses" in definition:
            given = {name: filled(value) for name, value in definition["with"].items()}
            return 0, _use_cache(definition["uses"], cache or step.temp.parent / "cache", **given)
        assert definition["shell"] == "bash"
        (script := step.temp / f"{definition['id']}.sh").write_text(filled(definition["run"]))
        (step.temp / "output").write_text("")
        given = {name: filled(value) for name, value in definition["env"].items()}
        ended = subprocess.run(
            ["bash", "--noprofile", "--norc", "-e", "-o", "pipefail", script],
            cwd=step.workspace,
            env=os.environ | env | {"GITHUB_ACTION_PATH": str(ROOT)} | given,
        )
        return ended.returncode, step.outputs

    context |= {
        f"inputs.{name}": inputs.get(name, filled(declared["default"])) for name, declared in ACTION["inputs"].items()
    }
    status, step.seconds = 0, {}
    for definition in ACTION["runs"]["steps"]:
        name, outcome = definition["id"], "success"
        if name not in done and _holds(definition.get("if"), context, status):
            before = _clocks()
            failed, done[name] = run(definition)
            step.seconds[name] = [end - start for start, end in zip(before, _clocks(), strict=True)]
            outcome = "failure" if failed else "success"
            status = status or (0 if definition.get("continue-on-error") else failed)
        context[f"steps.{name}.outcome"] = outcome if name in done else "skipped"
        context |= {f"steps.{name}.outputs.{output}": value for output, value in done.get(name, {}).items()}
    return status, {name: filled(declared["value"]) for name, declared in ACTION["outputs"].items()}
