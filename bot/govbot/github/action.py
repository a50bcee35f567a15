"""`govbot action`: reads the workflow's event, checks what it concerns and publishes the verdict.

On a push, it tags new versions instead or, with `--recheck`, checks the branch's open pull requests again. On a
schedule, `--recheck` checks those whose pass rests on a waiver that has expired.
"""

import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from govbot.base.errors import CannotRun, describe
from govbot.github import runner
from govbot.github.client import Client, client_from_env
from govbot.github.command import CommandJob, command_of, pull_to_serve, serve_fix
from govbot.github.events import PullJob, job_of, pushed_branch, reading_payload
from govbot.github.publish import Outcome, check_job, check_layers_above
from govbot.github.pulls import Pull, open_pulls
from govbot.github.reports import Setup
from govbot.github.status import Status
from govbot.github.tags import tag_push
from govbot.pipeline.check import today
from govbot.render import render
from govbot.render.annotations import annotation
from govbot.render.commands import tag_lines
from govbot.repo.repository import Repository
from govbot_rules.core.text import code, count, inert

_WORST_FIRST = ("error", "failure", "pending", "success")


def run(results: tuple[str, ...], base_results: tuple[str, ...] = (), *, recheck: bool = False) -> int:
    """Runs the Action and returns its exit status. The arguments are the values of the options so named."""
    try:
        if recheck and os.environ.get("GITHUB_EVENT_NAME") == "schedule":
            return _recheck_expired()
        if os.environ.get("GITHUB_EVENT_NAME") == "push":
            return _recheck_outdated() if recheck else _tag_versions()
        outcomes = _check_event(results, base_results)
    except Exception as error:
        cause = describe(error)
        click.echo(annotation("error", cause, title="govbot"))
        runner.write_outputs(None)
        raise CannotRun(cause) from None
    if not outcomes:
        click.echo("govbot: this event concerns no open pull request, or is no command from someone with write access.")
        return 0
    for outcome in outcomes:
        _print_outcome(outcome)
    worst = min(outcomes, key=lambda outcome: _WORST_FIRST.index(outcome.state))
    runner.write_outputs(worst.report)
    return {"error": 2, "failure": 1, "pending": 0 if worst.published else 3, "success": 0}[worst.state]


def _required_env(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise CannotRun(f"{code(name)} is not set. `govbot action` runs in a workflow; elsewhere, use `govbot check --pr`.")


def _payload() -> Any:
    try:
        return json.loads(Path(_required_env("GITHUB_EVENT_PATH")).read_bytes())
    except ValueError:
        raise CannotRun("The file that `GITHUB_EVENT_PATH` names is not JSON.") from None


@contextmanager
def _connected(results: tuple[str, ...] = (), base_results: tuple[str, ...] = ()) -> Iterator[tuple[Client, Setup]]:
    """The client of the workflow's repository, and a place to fetch into."""
    env, name = os.environ, _required_env("GITHUB_REPOSITORY")
    client = client_from_env(env, name, _required_env("GITHUB_TOKEN"))
    server, run_id = env.get("GITHUB_SERVER_URL", ""), env.get("GITHUB_RUN_ID")
    run_url = f"{server}/{name}/actions/runs/{run_id}" if run_id and server.startswith("http") else None
    event = env.get("GITHUB_EVENT_NAME")
    by_comment, by_push = event == "issue_comment", event in ("push", "schedule")
    with closing(client), TemporaryDirectory(prefix="govbot-", ignore_cleanup_errors=True) as scratch:
        setup = Setup(
            Path(scratch), _checkout(), server, run_url, results, base_results, by_comment=by_comment, by_push=by_push
        )
        yield client, setup


def _tag_versions() -> int:
    with _connected() as (client, setup):
        done = tag_push(client, _payload(), setup)
    if done is None:
        click.echo("govbot: this push is not to the default branch, so there is nothing to tag.")
        return 0
    notes = [*(("notice", notice) for notice in done.notices), *(("error", error) for error in done.errors)]
    click.echo("\n".join([*tag_lines(done), *(annotation(level, note, title="govbot") for level, note in notes)]))
    return 1 if done.errors else 0


def _recheck_outdated() -> int:
    """Checks the pull requests that a push concerns."""
    from govbot.github.outdated import outdated_pulls

    payload = _payload()
    with reading_payload("push"):
        branch, before = pushed_branch(payload), payload["before"]
    with _connected() as (client, setup):
        pulls = open_pulls(client, branch) if branch else []
        if branch and pulls and before.strip("0"):  # all zeros for a new branch
            pulls = outdated_pulls(client, setup, pulls, branch, before)
        click.echo(f"govbot: this push concerns {count(len(pulls), 'open pull request')}.")
        return _recheck(client, setup, pulls)


def _recheck_expired() -> int:
    """Checks the pull requests whose pass has outlived a waiver, on whichever day that expired."""
    with _connected() as (client, setup):
        pulls = [pull for pull in open_pulls(client) if Status(client, pull.head, pull.context).has_expired(today())]
        click.echo(f"govbot: a waiver has expired for {count(len(pulls), 'open pull request')}.")
        return _recheck(client, setup, pulls)


def _recheck(client: Client, setup: Setup, pulls: list[Pull]) -> int:
    """Checks pull requests, and returns the exit status. Their verdicts are theirs, so only a fault fails this job."""
    exit_status = 0
    for pull in pulls:
        for outcome in check_job(client, PullJob(pull.number, pull.head, pull.context), setup):
            click.echo(f"govbot: pull request {pull.number}: {outcome.state}: {inert(outcome.description)}")
            for warning in outcome.warnings:
                click.echo(annotation("warning", warning, title="govbot"))
            if outcome.state == "error" or not outcome.published:
                exit_status = 2
    return exit_status


def _check_event(results: tuple[str, ...], base_results: tuple[str, ...]) -> list[Outcome]:
    payload, event = _payload(), _required_env("GITHUB_EVENT_NAME")
    with reading_payload(event):
        job = command_of(payload) if event == "issue_comment" else job_of(event, payload)
    if job is None:
        return []
    with _connected(results, base_results) as (client, setup):
        outcomes = _obey(client, job, setup) if isinstance(job, CommandJob) else check_job(client, job, setup)
        for outcome in outcomes:
            # Not after a review, which moves no branch, nor with `--results`, which apply to this layer only.
            if outcome.pull and event != "pull_request_review" and not (results or base_results):
                check_layers_above(client, outcome.pull, setup)
        return outcomes


def _obey(client: Client, job: CommandJob, setup: Setup) -> list[Outcome]:
    """Does what a comment asks, and checks the head that results: a workflow's push starts no run by itself."""
    pull = pull_to_serve(client, job)
    if pull and job.fix:
        pull = serve_fix(client, pull, job.reason, setup)
    return check_job(client, pull, setup) if pull and pull.is_open else []


def _checkout() -> Repository | None:
    """The workflow's checkout, if there is a usable one."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".")
    try:
        return Repository(workspace) if (workspace / ".git").exists() else None
    except CannotRun:  # such as one that another user owns; everything can be fetched instead
        return None


def _print_outcome(outcome: Outcome) -> None:
    for warning in outcome.warnings:
        click.echo(annotation("warning", warning, title="govbot"))
    if outcome.report:
        click.echo(render(outcome.report, "annotations"), nl=False)
    else:
        click.echo(annotation("error", outcome.description))
    click.echo(f"govbot: {outcome.state}: {inert(outcome.description)}", err=outcome.report is None)
    runner.write_summary(outcome.body)
