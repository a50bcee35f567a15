"""The Action: from the runner's variables to an exit status."""

import json
import os
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from govbot.base.errors import CannotRun, describe
from govbot.github import runner
from govbot.github.client import client_in
from govbot.github.events import job_of
from govbot.github.publish import Outcome, judge, judge_layers_above
from govbot.github.session import Setup
from govbot.repo.repository import Repository
from govbot_rules.core.text import code, inert

_WORST_FIRST = ("error", "failure", "pending", "success")


def run(results: tuple[str, ...]) -> int:
    try:
        outcomes = _judge(results)
    except Exception as error:
        click.echo(runner.annotation("error", describe(error), title="govbot"))
        runner.write_outputs(None)
        raise
    if not outcomes:
        click.echo("govbot: this event concerns no open pull request.")
        return 0
    for outcome in outcomes:
        _show(outcome)
    worst = min(outcomes, key=lambda outcome: _WORST_FIRST.index(outcome.state))
    runner.write_outputs(worst.report)
    return {"error": 2, "failure": 1, "pending": 0 if worst.published else 3, "success": 0}[worst.state]


def _required(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise CannotRun(f"{code(name)} is not set. `govbot action` runs in a workflow; elsewhere, use `govbot check --pr`.")


def _judge(results: tuple[str, ...]) -> list[Outcome]:
    env, name = os.environ, _required("GITHUB_REPOSITORY")
    try:
        payload = json.loads(Path(_required("GITHUB_EVENT_PATH")).read_bytes())
    except ValueError:
        raise CannotRun("The file that `GITHUB_EVENT_PATH` names is not JSON.") from None
    job = job_of(event := _required("GITHUB_EVENT_NAME"), payload)
    client = client_in(env, name, _required("GITHUB_TOKEN"))
    server, run_id = env.get("GITHUB_SERVER_URL", ""), env.get("GITHUB_RUN_ID")
    run_url = f"{server}/{name}/actions/runs/{run_id}" if run_id and server.startswith("http") else None
    with closing(client), TemporaryDirectory(prefix="govbot-", ignore_cleanup_errors=True) as scratch:
        setup = Setup(Path(scratch), _checkout(), server, run_url, results)
        outcomes = judge(client, job, setup)
        for outcome in outcomes:
            # A review moves no branch, and results in the workspace are of this layer alone.
            if outcome.pull and event != "pull_request_review" and not results:
                judge_layers_above(client, outcome.pull, setup)
        return outcomes


def _checkout() -> Repository | None:
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".")
    try:
        return Repository(workspace) if (workspace / ".git").exists() else None
    except CannotRun:  # such as one that another user owns; everything can be fetched instead
        return None


def _show(outcome: Outcome) -> None:
    lines = runner.annotations(outcome.report) if outcome.report else [runner.annotation("error", outcome.description)]
    for line in (*(runner.annotation("warning", own, title="govbot") for own in outcome.warnings), *lines):
        click.echo(line)
    click.echo(f"govbot: {outcome.state}: {inert(outcome.description)}", err=outcome.report is None)
    runner.write_summary(outcome.body)
