"""Output for the GitHub Actions runner: annotations, the job summary and step outputs."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp

from govbot.render import to_json
from govbot.render.digest import digest
from govbot_rules.core.bump_table import highest
from govbot_rules.core.text import inert, some
from govbot_rules.report import Report

_MAX_PER_LEVEL = 10  # the runner drops the rest
_MAX_CHARACTERS = 4000
_COMMANDS = {"error": ("error",), "warning": ("warning",), "notice": ("pending", "notice")}


def annotation(command: str, message: str, **properties: object) -> str:
    """A workflow command such as `::error file=a.csv::message`, escaped so that no text can start another."""

    def escaped(text: object) -> str:
        return inert(str(text))[:_MAX_CHARACTERS].replace("%", "%25")

    values = {
        name: escaped(value).replace(":", "%3A").replace(",", "%2C") for name, value in properties.items() if value
    }
    listed = ",".join(f"{name}={value}" for name, value in values.items())
    return f"::{command} {listed}".strip() + f"::{escaped(message)}"


def annotations(report: Report) -> Iterator[str]:
    items = digest(report)
    for command, levels in _COMMANDS.items():
        for item in islice((item for item in items if item.level in levels), _MAX_PER_LEVEL):
            title = f"govbot: {item.rule}" + (f" ({item.dataset})" if item.dataset else "")
            message = " ".join(filter(None, (item.message, some(item.details, 3, joiner="; "), item.fix)))
            yield annotation(command, message, file=item.path, line=item.line, title=title)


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
        path.write_bytes(to_json(report) + b"\n")
        bump = highest(dataset.bump.required for dataset in report.datasets)
        outputs = {"verdict": report.verdict, "required-bump": bump, "report": str(path)}
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
