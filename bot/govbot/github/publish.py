"""Checks a job, and publishes the verdict as a comment and a commit status. The Action and the App both use it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import CannotRun, describe
from govbot.fetch.retries import Refused, Unavailable
from govbot.github.client import Client
from govbot.github.comment import publish_comment
from govbot.github.events import HeadJob, Job, PullJob, QueueJob
from govbot.github.holds import Checked, check_pull, check_queued
from govbot.github.pulls import Pull, load_pull, open_pulls
from govbot.github.reports import Setup
from govbot.github.status import State, Status, context_for, with_last_day
from govbot.pipeline.check import Request
from govbot.render import render
from govbot.render.comment import page
from govbot.results.supplied import Supplied
from govbot_rules.core.findings import Verdict, waived_until
from govbot_rules.report import Report

_STATES: dict[Verdict, State] = {"pass": "success", "pending": "pending", "fail": "failure"}


class Outcome(Struct, frozen=True, kw_only=True):
    """The result of one check, as it was published."""

    state: State
    description: str  # safe to log; for `error`, the whole cause
    body: str  # Markdown
    report: Report | None  # None if govbot could not run
    published: bool  # whether the commit's status says so
    warnings: tuple[str, ...] = ()
    pull: Pull | None = None


def check_job(
    client: Client,
    job: Job | Pull,
    setup: Setup,
    *,
    last_try: bool = True,
    may_comment: Callable[[], bool] = lambda: True,
) -> list[Outcome]:
    """Checks a job and publishes one outcome for each open pull request, or one for the merge group.

    An exception becomes an `error` status and outcome, and creates a comment if `may_comment()`. Unless this is the
    `last_try`, `Unavailable` is raised instead, so that the caller can retry.
    """

    def handle_error(status: Status | None, pull: Pull | None, error: Exception | KeyboardInterrupt) -> Outcome:
        if isinstance(error, Unavailable) and not last_try:
            raise error
        cause = "The run was cancelled. Run govbot again." if isinstance(error, KeyboardInterrupt) else describe(error)
        return _publish_error(client, status, pull, cause, may_comment, setup.run_url)

    try:
        if isinstance(job, QueueJob):
            context = _queue_context(client, job)
            check = partial(check_queued, client, job, context)
            return [_check_and_publish(client, Status(client, job.head, context), None, setup, check)]
        pulls = [job] if isinstance(job, Pull) else pulls_of(client, job)
    except (Exception, KeyboardInterrupt) as error:
        return [handle_error(_status_from_payload(client, job), None, error)]
    outcomes = []
    for pull in pulls:
        status = Status(client, pull.head, pull.context)
        try:
            outcomes.append(_check_and_publish(client, status, pull, setup, partial(check_pull, client, pull, status)))
        except (Exception, KeyboardInterrupt) as error:
            outcomes.append(handle_error(status, pull, error))
    return outcomes


def check_layers_above(client: Client, pull: Pull, setup: Setup) -> None:
    """Checks the pull requests that are stacked on this one.

    A commit dropped from one layer becomes part of the next layer's change, and GitHub starts no workflow for that.
    """
    if not (pull.in_stack and pull.head_branch):
        return
    for layer in open_pulls(client, pull.head_branch):
        if layer.in_stack and layer.branch == pull.head_branch:
            check_job(client, PullJob(layer.number, layer.head, layer.context), setup)


def publish_failure(
    client: Client, job: Job, cause: str, may_comment: Callable[[], bool] = lambda: True
) -> list[Outcome]:
    """Publishes `error` for a job whose `check_job` never returned. `cause` is written like a finding's message."""
    pulls = None
    with suppress(CannotRun):
        pulls = None if isinstance(job, QueueJob) else pulls_of(client, job)
    if pulls is None:
        return [_publish_error(client, _status_from_payload(client, job), None, cause, may_comment)]
    statuses = {pull: Status(client, pull.head, pull.context) for pull in pulls}
    return [_publish_error(client, status, pull, cause, may_comment) for pull, status in statuses.items()]


def pulls_of(client: Client, job: PullJob | HeadJob) -> list[Pull]:
    """The open pull requests that a job concerns."""
    if isinstance(job, HeadJob):  # a run from a fork does not name its pull request
        return [pull for pull in open_pulls(client) if pull.head == job.head]
    return [pull for pull in [load_pull(client, job.number)] if pull.is_open]


def _queue_context(client: Client, job: QueueJob) -> str:
    default = job.default_branch or client.call("show the repository", lambda: client.repo.default_branch)
    return context_for(job.branch, default)


def _status_from_payload(client: Client, job: Job | Pull) -> Status | None:
    """The status that the job itself names, for errors that occur before a pull request is loaded."""
    if isinstance(job, QueueJob):
        return Status(client, job.head, context_for(job.branch, job.default_branch or job.branch))
    return Status(client, job.head, job.context) if job.head and job.context else None


def _check_and_publish(
    client: Client, status: Status, pull: Pull | None, setup: Setup, check: Callable[[Setup, Request], Checked]
) -> Outcome:
    status.withdraw_success()
    results, base_results = tuple(map(Supplied.parse, setup.results)), tuple(map(Supplied.split, setup.base_results))
    checked = check(setup, Request(results=results, base_results=base_results))
    if setup.by_push and checked.report.verdict == "pass" and status.was_overtaken():
        # The other run may have seen a dismissal or a later push, which this check has not.
        return _check_and_publish(client, status, pull, setup, check)
    report, hold = checked.report, checked.hold
    body, description, link, warnings = render(report, "markdown"), render(report, "status"), None, []
    if hold:
        report = replace(report, verdict=hold.verdict, cautions=(hold.reason, *report.cautions))
        body, description = page.render_held(hold.verdict, hold.reason), hold.reason
    elif report.verdict == "pass":
        description = with_last_day(description, waived_until(report.findings))
    try:
        link = publish_comment(client, pull, body, create=not report.is_empty) if pull else None
    except Refused as error:
        warnings.append(f"The comment needs `pull-requests: write`. {error}")
    state = _STATES[report.verdict]
    published = status.set(state, description, link or setup.run_url)
    if not published:
        warnings.append("The token cannot write the status: it needs `statuses: write`, which a fork's run lacks.")
    return Outcome(
        state=state,
        description=description,
        body=body,
        report=report,
        published=published,
        warnings=tuple(warnings),
        pull=pull,
    )


def _publish_error(
    client: Client,
    status: Status | None,
    pull: Pull | None,
    cause: str,
    may_comment: Callable[[], bool],
    link: str | None = None,
) -> Outcome:
    body, published = page.render_error(cause), False
    with suppress(Exception):
        published = bool(status and status.set("error", f"Could not run. {cause}", link))
    # An earlier comment would go on showing a verdict that no longer stands.
    with suppress(Exception):
        if pull:
            publish_comment(client, pull, body, create=may_comment())
    return Outcome(state="error", description=cause, body=body, report=None, published=published)
