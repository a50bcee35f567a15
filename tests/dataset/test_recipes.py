"""The recipes for Hugging Face, DVC and openai/evals, run as written, with the real `datasets` and `dvc`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from builders import PROGRAM, hub_features, jsonl, sound_rows

TOOLS = Path(sys.prefix, "tools", "bin")
RECIPES = (Path(__file__).parents[2] / "docs/recipes.md").read_text(encoding="utf-8")
ROWS = sound_rows(60)


def blocks(title, language="sh"):
    section = RECIPES.partition(f"\n## {title}\n")[2].partition("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.MULTILINE | re.DOTALL)


@pytest.fixture
def shell(project, tmp_path):
    """Runs a script, which must succeed. The tools stay offline, and keep their files in the test's folder."""
    (tmp_path / "config").write_text("[core]\nanalytics = false\ncheck_update = false\n")
    settings = {
        "PATH": os.pathsep.join([str(Path(PROGRAM).parent), str(TOOLS), os.environ["PATH"]]),
        **dict.fromkeys(["HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "DVC_NO_ANALYTICS"], "1"),
        **dict.fromkeys(["HF_HOME", "DVC_GLOBAL_CONFIG_DIR", "DVC_SITE_CACHE_DIR"], str(tmp_path)),
    }

    def run(script, cwd=project.path, **env):
        command = ["bash", "-ec", script]
        done = subprocess.run(command, cwd=cwd, env=os.environ | settings | env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


needs_tools = pytest.mark.skipif(not TOOLS.exists(), reason="`make test` installs datasets and dvc")

HUB_CARD = f"""\
---
license: mit
configs:
- config_name: default
  data_files:
  - split: easy
    path: data/a-*
  - split: hard
    path: [data/b-0.jsonl, data/b-1.jsonl]
- config_name: all
  data_files: data/*.jsonl
dataset_info:
- config_name: default
{hub_features("other", "refund")}
  - name: language
    dtype: string
  - name: channel
    dtype: string
  splits:
  - name: easy
    num_bytes: 1500
    num_examples: 30
  - name: hard
    num_bytes: 1500
    num_examples: 30
  download_size: 3000
  dataset_size: 3000
- config_name: all
  splits:
  - name: train
    num_examples: 60  # both
---
# Orders

Questions about orders.
"""
LOAD = """
import datasets, json, os, tempfile
with tempfile.TemporaryDirectory() as cache:
    configs = [datasets.load_dataset(os.getcwd(), name, cache_dir=cache) for name in ("default", "all")]
    print(json.dumps([config.num_rows for config in configs]))
"""


@needs_tools
def test_hugging_face(project, shell):
    def write(rows):
        shards = {"a-0": rows[:30], "b-0": rows[30:40], "b-1": rows[40:]}
        return project.write({f"data/{name}.jsonl": jsonl(shard) for name, shard in shards.items()})

    def loaded():
        return json.loads(shell(f'{TOOLS}/python -c "$LOAD"', LOAD=LOAD))

    adopt, change = blocks("Hugging Face")
    write(ROWS).write({"README.md": HUB_CARD, "scripts/extra.jsonl": jsonl(ROWS[:3])}).commit()
    shell(adopt)
    assert not (project.path / "card.md").exists()
    assert project.read("README.md").startswith(HUB_CARD.partition("# Orders")[0])
    assert loaded() == [{"easy": 30, "hard": 30}, {"train": 60}]
    assert project.check().dataset["rows"]["head"] == 60

    project.commit().switch("-c", "change")
    write(ROWS[:57])
    assert "`hard` 30 examples, but it has 27" in project.check().says("card-figures")
    shell(change)
    assert loaded() == [{"easy": 30, "hard": 27}, {"train": 57}]
    assert project.check().dataset["rows"]["head"] == 57
    assert "num_examples: 57  # both" in project.read("README.md")
    assert "dataset_size" not in project.read("README.md")

    write([row | {"note": "checked"} for row in (ROWS[0] | {"label": "unsure"}, *ROWS[1:57])]).run("fix")
    assert "'2': unsure" in project.read("README.md")
    assert loaded() == [{"easy": 30, "hard": 27}, {"train": 57}]


@needs_tools
@pytest.mark.parametrize("target", ["rows.jsonl", "data"])
def test_dvc(project, shell, hub, step, act, tmp_path, target):
    def write(rows):
        shards = {target: rows} if target != "data" else {"data/a.jsonl": rows[:9], "data/ü/b.jsonl": rows[9:]}
        project.write({f"datasets/golden/{name}": jsonl(shard) for name, shard in shards.items()})

    def tracked_files():
        return {name: project.read(name) for name in project.git("ls-files").split("\n")}

    adopt, change = (script.replace("rows.jsonl", target) for script in blocks("DVC"))
    write(ROWS)
    shell(f"dvc init -q && dvc remote add -d store {tmp_path}/store && dvc add -q datasets/golden/{target}")
    project.commit()
    shell(f"{adopt}dvc push")
    repo = hub.create("acme/evals")
    repo.commit(project.commit() and tracked_files())
    project.switch("-c", "change")
    write(ROWS[2:])
    shell(change)
    report = project.commit().check()
    assert (report.diff, report.required, report.of("unread-data")) == ((0, 2, 0), "minor", [])

    pull = repo.open_pull(tracked_files())
    (without,) = act(pull).report["datasets"]
    assert (without["bump"]["required"], without["unread"]) == ("minor", [f"{target}.dvc"])
    job = step(pull, checkout=True)
    shell(f"git fetch -q --unshallow {repo.path.as_uri()} refs/pull/1/merge", job.workspace)  # `fetch-depth: 0`
    (script,) = (item["run"] for item in yaml.safe_load(blocks("DVC", "yaml")[0]) if "dvc pull" in item.get("run", ""))
    shell(script, job.workspace, BASE=repo.tip(), HEAD=pull.head)
    (pulled,) = act(job).report["datasets"]
    assert (pulled["rows"]["head"], pulled["rows"]["removed"], pulled["unread"]) == (58, 2, [])

    report = project.remove(".dvc/cache").check()  # only the workspace is left, which has the head
    assert (report.dataset["rows"]["head"], report.kinds) == (58, {"unread-data-changed"})


def test_openai_evals(project, shell):
    def samples(name):
        asked = [f"What is the {name} rule for order number {n} of this shop?" for n in range(40)]
        return [{"input": [{"role": "user", "content": text}], "ideal": f"R{n}"} for n, text in enumerate(asked)]

    adopt, check = blocks("openai/evals")
    folder, grader = "evals/registry/data/refunds", "evals/registry/modelgraded/fact.yaml"
    project.write({f"evals/registry/data/{name}/samples.jsonl": jsonl(samples(name)) for name in ("refunds", "vat")})
    project.write({grader: "prompt: Is it true?\n", "evals/registry/evals/refunds.yaml": "refunds: {id: dev}\n"})
    project.commit()
    shell(adopt)
    assert not project.check().of("representation")
    assert yaml.safe_load(project.read(f"{folder}/dataset.yml")) == {
        "guessed": True,
        "required": ["input"],
        "text": ["input"],
    }
    project.write({f"{folder}/dataset.yml": blocks("openai/evals", "yaml")[0]}).commit().switch("-c", "change")
    results = [{"input": row["input"], "label_accuracy": n < 10} for n, row in enumerate(samples("refunds"))]
    project.write({grader: "prompt: Is it true, and complete?\n", "results.jsonl": jsonl(results[::-1])})
    shell(check)
    report = project.check("--results", "results.jsonl")
    assert (report.dataset["path"], report.kinds) == (folder, {"other-file-changed"})
    assert report.dataset["slice_report"]["aggregate"]["label_accuracy"] == 0.25
    history = json.loads(project.commit().run("log", "refunds", "--format", "json").stdout)
    assert history["commits"][0]["required"] == "patch"
