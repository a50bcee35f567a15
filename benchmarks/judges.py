"""Holds a judge's figures to those that LLMBar publishes: `python -m benchmarks.judges CLONE`.

CLONE is a clone of princeton-nlp/LLMBar. Each evaluator's verdicts, in both orders, become one dataset.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

_LABEL = {
    "raters": ["judge", "label"],
    "humans": ["label"],
    "compares": {"1": "output_1", "2": "output_2"},
    "swapped": {"judge": "judge_again"},
}
_JUDGES = "GPT-4", "ChatGPT", "LLaMA2", "PaLM2", "Falcon"


@click.command()
@click.argument("clone", type=click.Path(exists=True, path_type=Path))
def main(clone: Path) -> None:
    runs = {path.parent: _rows(path) for path in sorted(clone.glob("Dataset/LLMBar/**/Vanilla/result.json"))}
    pooled = [[row for run, rows in runs.items() if run.parent.name == judge for row in rows] for judge in _JUDGES]
    report = _audit([*runs.values(), *pooled])
    entries = [dataset["agreement"][0] for dataset in report["datasets"]]
    reproduced: Counter[str] = Counter()
    for (run, rows), entry in zip(runs.items(), entries, strict=False):
        published = json.loads((run / "statistics.json").read_text())
        for key, share in {"equal": entry["bias"][0]["consistent"], "correct_False": entry["raw"]}.items():
            if round(share * len(rows)) == int(published[key].split()[0]):
                reproduced[key] += 1
            else:
                print(f"{run}: {key} is {published[key]}, and govbot gives {share:.1%}")
    print(f"Of {len(runs)} runs, these figures equal the published ones: {dict(reproduced)}")
    for judge, rows, dataset in zip(_JUDGES, pooled, report["datasets"][len(runs) :], strict=True):
        findings = [found for found in report["findings"] if found["dataset"] == dataset["name"]]
        warned = [found["subject"] for found in findings if found["rule"] == "judge-bias"]
        print(judge, len(rows), *dataset["agreement"][0]["bias"], warned)


def _rows(path: Path) -> list[dict[str, Any]]:
    """LLMBar names the winner by its output, so the swapped verdict is turned back into a position."""
    rows = []
    for pair in json.loads(path.read_text()):
        result = pair["results"][-1]
        verdicts = {
            "judge": result["swap = False"]["winner"] or "no verdict",
            "judge_again": {"1": "2", "2": "1"}.get(result["swap = True"]["winner"], "no verdict"),
        }
        rows.append({key: pair[key] for key in ("output_1", "output_2", "label")} | verdicts)
    return rows


def _audit(datasets: list[list[dict[str, Any]]]) -> Any:
    with TemporaryDirectory() as root:
        for number, rows in enumerate(datasets):
            folder = Path(root, "datasets", f"run{number:03}")
            folder.mkdir(parents=True)
            (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
            (folder / "dataset.yml").write_text(json.dumps({"labels": {"label": _LABEL}}))
        git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Add the runs"]):
            subprocess.run([*git, *arguments], cwd=root, check=True)
        command = [Path(sys.executable).with_name("govbot"), "audit", "--format", "json"]
        return json.loads(subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=False).stdout)


if __name__ == "__main__":
    main()
