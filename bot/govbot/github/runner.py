"""Output for the GitHub Actions runner: the job summary and step outputs."""

import os
from pathlib import Path
from tempfile import mkdtemp

from govbot.render import render
from govbot_rules.core.bump_table import highest
from govbot_rules.report import Report


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(text)


def write_summary(body: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{body}\n")


def write_outputs(report: Report | None) -> None:
    """Sets the step's outputs. `report` is None if govbot could not run."""
    outputs = {"verdict": "error"}
    if report:
        path = Path(mkdtemp(prefix="govbot-", dir=os.environ.get("RUNNER_TEMP") or None), "report.json")
        path.write_bytes(render(report, "json") + b"\n")
        bump = highest(dataset.bump.required for dataset in report.datasets)
        outputs = {"verdict": report.verdict, "required-bump": bump, "report": str(path)}
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
