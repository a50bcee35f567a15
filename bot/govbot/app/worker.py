"""Sees a task through: a token, the capped work, and what follows from a fault."""

import logging
import random
import time
from collections.abc import Callable
from functools import partial

import msgspec
from msgspec.structs import replace

from govbot.app.cache import Shelf
from govbot.app.lease import Lease
from govbot.app.limits import Caps, LeaseLost, OverCap, run_capped
from govbot.app.logs import log
from govbot.app.queue import Backlog
from govbot.app.run_task import Done, Fault, Order, work
from govbot.app.settings import Settings
from govbot.app.tasks import QUIET_FAILURES, BranchJob, Task
from govbot.app.tokens import Tokens

# Seconds before each new try. Together they outlast a day's outage.
_BACKOFF = (1, 3, 30, 120, 480, 1800, 3600, 7200, 14400, 28800, 43200)
_GIVE_UP_SECONDS = 60


class Worker:
    def __init__(self, settings: Settings, backlog: Backlog, lease: Lease) -> None:
        self._settings, self._backlog, self._lease = settings, backlog, lease
        self._tokens = Tokens(settings)
        self._limited_until: dict[int, float] = {}  # by installation

    def perform(self, task: Task) -> None:
        started = time.monotonic()
        if (wait := self._limited_until.get(task.installation, 0) - started) > 0:
            self._backlog.add(task, _spread(wait))
            return
        try:
            result = self._attempt(task, self._lease.this_term())
        except LeaseLost:
            _log("interrupted", task, logging.WARNING)
            self._backlog.add(task, _BACKOFF[0])
            return
        if isinstance(result, Fault):
            self._retry(task, result)
            return
        for job in result.follow:
            self._backlog.add(replace(task, job=job, failures=0), urgent=not isinstance(task.job, BranchJob))
        seconds = round(time.monotonic() - started, 3)
        _log("finished", task, seconds=seconds, published=result.published, queued=len(result.follow))

    def _attempt(self, task: Task, term: Callable[[], float]) -> Done | Fault:
        try:
            result = self._run(task, term, self._settings.caps)
        except OverCap as error:
            return self._give_up(task, term, str(error))
        if isinstance(result, Fault) and task.failures >= QUIET_FAILURES and not result.gone:
            told = self._give_up(task, term, result.cause)
            if isinstance(told, Done) and told.follow:
                return told
        return result

    def _give_up(self, task: Task, term: Callable[[], float], cause: str) -> Done | Fault:
        cause += " A comment that says `/govbot` runs the check again."
        # What the check left on disk is still there, and may be what was over the cap.
        try:
            return self._run(task, term, replace(self._settings.caps, seconds=_GIVE_UP_SECONDS, disk=2**63), cause)
        except OverCap as error:
            return Fault.of(error)

    def _run(self, task: Task, term: Callable[[], float], caps: Caps, give_up: str | None = None) -> Done | Fault:
        settings = self._settings
        try:
            order = Order(
                task=task,
                token=self._tokens.token(task),
                app_id=settings.app_id,
                login=self._tokens.login(),
                api_url=settings.api_url,
                server_url=settings.server_url,
                cache=settings.cache,
                cache_cap=caps.disk,
                give_up=give_up,
            )
            folder = Shelf(settings.cache, task.home).contents
            return run_capped(partial(work, order), caps, folder, term)
        except (OverCap, LeaseLost):
            raise
        except Exception as error:
            return Fault.of(error)

    def _retry(self, task: Task, fault: Fault) -> None:
        self._tokens.forget(task)  # it may have been revoked, or predate a new permission
        if fault.wait:
            self._limited_until[task.installation] = time.monotonic() + fault.wait
        if task.failures >= (QUIET_FAILURES if fault.gone else len(_BACKOFF)):
            _log("abandoned", task, logging.ERROR, cause=fault.cause)
            return
        delay = _spread(max(fault.wait, _BACKOFF[task.failures]))
        self._backlog.add(replace(task, failures=task.failures + 1), delay)
        _log("retrying", task, logging.WARNING, cause=fault.cause, in_seconds=round(delay, 1))


def _spread(seconds: float) -> float:
    """So that tasks which failed together do not all come back together."""
    return seconds * random.uniform(1, 1.1)


def _log(event: str, task: Task, level: int = logging.INFO, **fields: object) -> None:
    log(event, level, delivery=task.delivery, repository=task.repository, job=msgspec.to_builtins(task.job), **fields)
