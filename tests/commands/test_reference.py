"""`rules`, `schema`, the hooks and the tutorial: what the docs promise."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from builders import FOLDER, MANIFEST, PROGRAM, SOUND, edited, jsonl, table
from govbot_rules.checks import registry

ROOT = Path(__file__).parents[2]


@pytest.fixture
def shell(tmp_path):
    identity = {f"GIT_{who}_{key}": "ada@example.com" for who in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    path = f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | identity | {"PATH": path, "COLUMNS": "120", "PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}


def test_the_rules_page_is_what_the_command_prints(project):
    page = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
    assert page == project.run("rules", "--format", "markdown").stdout, "govbot rules --format markdown > docs/rules.md"


def test_every_rule_is_explained_and_a_typo_gets_the_nearest(project):
    assert all("Remedy" in project.run("rules", rule).stdout for rule in registry())
    run = project.run("rules", "pairwise")
    assert (run.exit_code, "`pairwise-minimum`" in run.stderr) == (2, True)


def test_the_schemas_accept_what_govbot_writes_and_refuse_a_typo(project):
    schemas = {name: json.loads(project.run("schema", name).stdout) for name in ("policy", "manifest", "report")}
    project.start().write({"datasets/new/rows.csv": table(SOUND.rows[:9])})
    project.run("init", "datasets/new", "--solo")
    yaml = YAML(typ="safe")
    jsonschema.validate(yaml.load(project.read(".govbot.yml")), schemas["policy"])
    jsonschema.validate(yaml.load(project.read("datasets/new/dataset.yml")), schemas["manifest"])
    jsonschema.validate(
        MANIFEST | {"parts": "$path", "axes": {"a": {"pairwise": {"except": "b"}}}}, schemas["manifest"]
    )
    jsonschema.validate(project.check(results=[{"id": "r000", "label_accuracy": 1}]).json, schemas["report"])
    for name, wrong in ("policy", {"pairwise": {"minimum": 4}}), ("manifest", {"axis": {}}), ("report", {}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schemas[name])


def test_the_shell_completes_commands_and_rules(shell):
    def completed(typed):
        asked = {"_GOVBOT_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
        return subprocess.run([PROGRAM], env=shell | asked, capture_output=True, text=True).stdout.split()

    assert (completed("govbot pl"), completed("govbot rules satur")) == (["plain,plan"], ["plain,saturation"])


def test_the_hooks_fix_a_commit_and_let_a_pending_one_through(project, shell):
    # The published hooks, but with the govbot that is installed here.
    hooks = YAML(typ="safe").load(ROOT / ".pre-commit-hooks.yaml")
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"} for hook in hooks]}]}
    project.start(others={".pre-commit-config.yaml": config})

    def commit(rows, untracked=None):
        project.write({f"{FOLDER}/rows.jsonl": jsonl(rows)}).git("add", "--all")
        project.write({f"{FOLDER}/scratch.jsonl": untracked})
        command = [sys.executable, "-m", "pre_commit", "run"]
        return subprocess.run(command, cwd=project.path, env=shell, capture_output=True, text=True)

    rows = [row | {"source": "web"} for row in SOUND.rows]
    assert "files were modified by this hook" in commit(rows).stdout
    assert (commit(rows).returncode, project.check().verdict) == (0, "pending")
    assert commit(rows, untracked=jsonl(rows[:1])).returncode == 0
    assert "Examples:** 200" in project.write({f"{FOLDER}/scratch.jsonl": None}).read(f"{FOLDER}/card.md")
    assert re.search(r"govbot check\.+Failed.*row-ids", commit(edited(rows, id="r001")).stdout, re.DOTALL)


def test_the_tutorial_runs_as_it_is_written(tmp_path, shell):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), re.DOTALL)
    steps = [step.splitlines() for step in re.split(r"(?m)^\$ ", "".join(blocks))[1:]]
    commands = ["\n".join([step[0], *(line[2:] for line in step if line.startswith("> "))]) for step in steps]
    script = "".join(f'{command}\necho "=== $?"\n' for command in commands)
    run = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=shell, capture_output=True, encoding="utf-8")
    outcomes = re.findall(r"(.*?)^=== (\d+)\n", run.stdout, re.DOTALL | re.MULTILINE)
    for step, (printed, status) in zip(steps, outcomes, strict=True):
        shown = [line for line in step[1:] if not line.startswith("> ")]
        assert [line for line in shown if line not in printed] == [], printed
        assert status == ("1" if {"FAIL", "CONFLICT"} & {line.partition(" ")[0] for line in shown} else "0"), (
            printed + run.stderr
        )
