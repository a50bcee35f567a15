"""Runs one task, in the limited process: it checks a change, or finds the pull requests to queue checks for."""

from contextlib import closing, suppress
from datetime import date
from functools import partial
from pathlib import Path

from msgspec import Struct

from govbot.app.cache import RepoCache
from govbot.app.tasks import BranchJob, Task
from govbot.base.errors import CannotRun, describe
from govbot.dataset.discovery import find_datasets
from govbot.fetch import mirror
from govbot.fetch.retries import Refused, Unavailable
from govbot.github.client import Client
from govbot.github.command import CommandJob, pull_to_serve, reply, serve_fix
from govbot.github.comment import app_login
from govbot.github.events import HeadJob, Job, PullJob, QueueJob
from govbot.github.outdated import outdated_pulls
from govbot.github.publish import Outcome, check_job, publish_failure, pulls_of
from govbot.github.pulls import Pull, open_pulls
from govbot.github.reports import Setup
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree
from govbot.scope.policy import current_policy
from govbot_rules.core.findings import waived_until
from govbot_rules.core.places import POLICY_FILE

WAIT_BUDGET = 3  # seconds that a task waits for a rate limit; for a longer one it goes back in the queue


class TaskRequest(Struct, frozen=True, kw_only=True):
    """All that the limited process needs to run a task."""

    task: Task
    token: str
    may_push: bool = False  # whether the token has write access to contents
    app_id: str
    login: str | None
    api_url: str
    server_url: str | None
    cache: Path
    cache_limit: int
    give_up: str | None = None  # instead of checking, publish this cause


class Failure(Struct, frozen=True):
    """A task failed, and may be retried."""

    cause: str
    wait: float = 0  # what a rate limit asks for
    gone: bool = False  # the pull request, the repository or the installation does not exist

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        gone = isinstance(error, Refused) and error.status in (404, 410, 422)
        return cls(describe(error), error.wait if isinstance(error, Unavailable) else 0, gone)


class Done(Struct, frozen=True):
    """A task succeeded. `next_jobs` are to be queued."""

    published: tuple[dict[str, object], ...] = ()  # for the log
    next_jobs: tuple[PullJob, ...] = ()
    waived_until: date | None = None  # the last day of a pull request's pass that rests on a waiver


def run_task(request: TaskRequest) -> Done | Failure:
    """Runs the task with its repository's cache locked. It never raises."""
    task, cache = request.task, RepoCache(request.cache, request.task.repository_key)
    try:
        client = Client(task.repository, request.token, request.api_url, login=request.login, wait_budget=WAIT_BUDGET)
        with closing(client), cache.locked():
            if request.give_up:
                return _give_up(client, request, cache, request.give_up)
            return _run_job(client, request, cache)
    except Exception as error:
        return Failure.of(error)


def _run_job(client: Client, request: TaskRequest, cache: RepoCache) -> Done | Failure:
    job = request.task.job
    setup = Setup(
        cache.git, server_url=request.server_url, lfs_elsewhere=False, by_workflow=False, app_may_push=request.may_push
    )
    if isinstance(job, HeadJob):
        return _queue_checks(pulls_of(client, job))
    if isinstance(job, CommandJob):
        pull = pull_to_serve(client, job)
        if pull and job.fix:
            _set_app_login(client, request, PullJob(job.number))
            cache.prepare(request.cache_limit)
            pull = serve_fix(client, pull, job.reason, setup, last_try=False)
            cache.record_size()
        return _queue_checks([pull] if pull else [])
    if isinstance(job, BranchJob):
        pulls = open_pulls(client, job.branch)
        if pulls and job.branch and job.before:
            cache.prepare(request.cache_limit)
            pulls = outdated_pulls(client, setup, pulls, job.branch, job.before)
            cache.record_size()
        return _queue_checks(pulls)
    _set_app_login(client, request, job)
    # Drop the payload's head: it may be out of date, and an error would then go to the wrong commit.
    job = PullJob(job.number) if isinstance(job, PullJob) else job
    cache.prepare(request.cache_limit)
    outcomes = check_job(client, job, setup, last_try=False, may_comment=partial(_is_governed, cache))
    if all(outcome.state != "error" for outcome in outcomes):
        cache.record_size()
    elif isinstance(job, PullJob) and not outcomes[0].published:
        pulls_of(client, job)  # raises if the pull request no longer exists, which cuts the retries short
    return _result_of(outcomes)


def _give_up(client: Client, request: TaskRequest, cache: RepoCache, cause: str) -> Done | Failure:
    """Publishes `cause` as an error. For a push, it queues a check of every open pull request instead."""
    job = request.task.job
    if isinstance(job, BranchJob):
        return _queue_checks(open_pulls(client, job.branch))
    if isinstance(job, CommandJob):  # anyone can comment, so a failed command must not change the status
        if not (job.fix and (pull := pull_to_serve(client, job))):
            return Failure(cause)
        reply(client, pull, cause, job.reason)
        return _queue_checks([pull])
    with suppress(CannotRun):
        _set_app_login(client, request, job)
    return _result_of(publish_failure(client, job, cause, may_comment=partial(_is_governed, cache)))


def _queue_checks(pulls: list[Pull]) -> Done:
    return Done(next_jobs=tuple(PullJob(pull.number, pull.head, pull.context) for pull in pulls))


def _result_of(outcomes: list[Outcome]) -> Done | Failure:
    """`Done` if every outcome's status was published, or else a `Failure`."""
    for outcome in outcomes:
        if not outcome.published:
            return Failure(outcome.description if outcome.state == "error" else outcome.warnings[-1])
    passes = (each.report for each in outcomes if each.pull and each.report and each.state == "success")
    return Done(
        tuple({"state": each.state, "says": each.description, "warnings": each.warnings} for each in outcomes),
        waived_until=waived_until(finding for report in passes for finding in report.findings),
    )


def _is_governed(cache: RepoCache) -> bool:
    """Whether the commits fetched so far hold a policy or a dataset. If not, an error gets no comment."""
    if not (cache.git / "HEAD").exists():
        return False
    with closing(Repository(cache.git, env={"GIT_DIR": str(cache.git)})) as repository:
        trees = (Tree(repository, repository.find_commit(ref)) for ref in (mirror.TIP, mirror.HEAD))
        return any(POLICY_FILE in tree or find_datasets(tree, current_policy(tree).globs) for tree in trees)


def _set_app_login(client: Client, request: TaskRequest, job: Job) -> None:
    if not client.login and not isinstance(job, QueueJob):
        client.login = app_login(client, request.app_id, job.number if isinstance(job, PullJob) else None)
