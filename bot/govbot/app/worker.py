"""Performs a queued task: gets a token, runs the task under its limits, and schedules retries."""

import logging
import random
import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from functools import partial

import msgspec
from msgspec.structs import replace

from govbot.app.cache import RepoCache
from govbot.app.lease import Lease
from govbot.app.limits import LeaseLost, Limits, OverLimit, run_limited
from govbot.app.logs import log
from govbot.app.queue import TaskQueue
from govbot.app.run_task import Done, Failure, TaskRequest, run_task
from govbot.app.settings import Settings
from govbot.app.tasks import SILENT_FAILURES, BranchJob, Task
from govbot.app.tokens import Tokens
from govbot.github.command import CommandJob

# Seconds before each new try. Together they outlast a day's outage.
_BACKOFF = (1, 3, 30, 120, 480, 1800, 3600, 7200, 14400, 28800, 43200)
_GIVE_UP_SECONDS = 60
_LONGEST_WAIT = timedelta(days=30)  # for a waiver to expire, or a closed pull request's task would stay for years


class Worker:
    """Performs tasks. The queue calls it from several threads."""

    def __init__(self, settings: Settings, queue: TaskQueue, lease: Lease) -> None:
        self._settings, self._queue, self._lease = settings, queue, lease
        self._tokens = Tokens(settings)
        self._rate_limited_until: dict[int, float] = {}  # by installation

    def perform(self, task: Task) -> None:
        """Runs the task once, and then queues its retry or the jobs that it found."""
        started = time.monotonic()
        if (wait := self._rate_limited_until.get(task.installation, 0) - started) > 0:
            self._queue.add(task, _with_jitter(wait))
            return
        try:
            with RepoCache(self._settings.cache, task.repository_key).reserved():
                result = self._attempt(task, self._lease.current_deadline())
        except OSError as error:
            result = Failure.of(error)
        except LeaseLost:
            _log("interrupted", task, logging.WARNING)
            self._queue.add(task, _BACKOFF[0])
            return
        if isinstance(result, Failure):
            self._retry(task, result)
            return
        for job in result.next_jobs:
            self._queue.add(replace(task, job=job, failures=0), urgent=not isinstance(task.job, BranchJob))
        if result.waived_until:
            self._queue.schedule(replace(task, failures=0), _seconds_until_after(result.waived_until))
        seconds = round(time.monotonic() - started, 3)
        _log("finished", task, seconds=seconds, published=result.published, queued=len(result.next_jobs))

    def _attempt(self, task: Task, deadline: Callable[[], float]) -> Done | Failure:
        """Runs the task, and publishes an error if it went over a limit or has failed too often."""
        try:
            result = self._run(task, deadline, self._settings.limits)
        except OverLimit as error:
            return self._give_up(task, deadline, str(error))
        if isinstance(result, Failure) and task.failures >= SILENT_FAILURES and not result.gone:
            reported = self._give_up(task, deadline, result.cause)
            if isinstance(reported, Done) and reported.next_jobs:
                return reported
        return result

    def _give_up(self, task: Task, deadline: Callable[[], float], cause: str) -> Done | Failure:
        """Publishes `cause` as the task's error, in a new process."""
        cause += " A comment that says `/govbot` runs the check again."
        # No disk limit: the failed check's files are still there, and may be what went over it.
        limits = replace(self._settings.limits, seconds=_GIVE_UP_SECONDS, disk=2**63)
        try:
            return self._run(task, deadline, limits, cause)
        except OverLimit as error:
            return Failure.of(error)

    def _run(
        self, task: Task, deadline: Callable[[], float], limits: Limits, give_up: str | None = None
    ) -> Done | Failure:
        settings = self._settings
        try:
            if isinstance(task.job, CommandJob) and task.job.fix:
                self._tokens.forget(task)  # the App may just have been given write access
            token = self._tokens.token(task)
            request = TaskRequest(
                task=task,
                token=token.secret,
                may_push=token.may_push,
                app_id=settings.app_id,
                login=self._tokens.login(),
                api_url=settings.api_url,
                server_url=settings.server_url,
                cache=settings.cache,
                cache_limit=limits.disk,
                give_up=give_up,
            )
            folder = RepoCache(settings.cache, task.repository_key).contents
            return run_limited(partial(run_task, request), limits, folder, deadline)
        except (OverLimit, LeaseLost):
            raise
        except Exception as error:
            return Failure.of(error)

    def _retry(self, task: Task, failure: Failure) -> None:
        self._tokens.forget(task)  # it may have been revoked, or predate a new permission
        if failure.wait:
            self._rate_limited_until[task.installation] = time.monotonic() + failure.wait
        if task.failures >= (SILENT_FAILURES if failure.gone else len(_BACKOFF)):
            _log("abandoned", task, logging.ERROR, cause=failure.cause)
            return
        delay = _with_jitter(max(failure.wait, _BACKOFF[task.failures]))
        self._queue.add(replace(task, failures=task.failures + 1), delay)
        _log("retrying", task, logging.WARNING, cause=failure.cause, in_seconds=round(delay, 1))


def _seconds_until_after(day: date) -> float:
    """The wait until a minute after that day has ended in UTC, or the longest wait."""
    wait = datetime(day.year, day.month, day.day, tzinfo=UTC) - datetime.now(UTC) + timedelta(days=1, minutes=1)
    return max(1, min(wait, _LONGEST_WAIT).total_seconds())


def _with_jitter(seconds: float) -> float:
    """The delay plus up to 10%, so that tasks which failed together are not all retried together."""
    return seconds * random.uniform(1, 1.1)


def _log(event: str, task: Task, level: int = logging.INFO, **fields: object) -> None:
    log(event, level, delivery=task.delivery, repository=task.repository, job=msgspec.to_builtins(task.job), **fields)
