"""Runs the steps of action.yml as a runner does."""

import os
import re
import subprocess
import sys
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


def run_composite(step, inputs, done=()):
    """`done` maps the ids of steps that are not to be run to their outputs. Returns the exit status and the outputs."""
    env = dict(step.env)
    context = {"github.token": env.pop("GITHUB_TOKEN"), "runner.temp": env["RUNNER_TEMP"]}
    done = {"python": {"python-path": sys.executable}, **dict(done)}  # actions/setup-python

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context.get(found[1], ""), text)

    context |= {
        f"inputs.{name}": inputs.get(name, filled(declared["default"])) for name, declared in ACTION["inputs"].items()
    }
    status = 0
    for definition in ACTION["runs"]["steps"]:
        if definition["id"] not in done and not status:
            assert definition["shell"] == "bash"
            (script := step.temp / f"{definition['id']}.sh").write_text(filled(definition["run"]))
            (step.temp / "output").write_text("")
            given = {name: filled(value) for name, value in definition["env"].items()}
            status = subprocess.run(
                ["bash", "--noprofile", "--norc", "-e", "-o", "pipefail", script],
                cwd=filled(definition.get("working-directory", str(step.workspace))),
                env=os.environ | env | {"GITHUB_ACTION_PATH": str(ROOT)} | given,
            ).returncode
            done[definition["id"]] = step.outputs
        context |= {
            f"steps.{definition['id']}.outputs.{name}": value for name, value in done.get(definition["id"], {}).items()
        }
    return status, {name: filled(declared["value"]) for name, declared in ACTION["outputs"].items()}
