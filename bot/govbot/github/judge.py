"""Judges a job and publishes the verdict: all that the Action and the App share."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec import Struct

from govbot.check import Request
from govbot.errors import CannotRun, describe
from govbot.github.client import Client, Refused, Unavailable
from govbot.github.comment import publish_comment
from govbot.github.events import HeadJob, Job, PullJob, QueueJob
from govbot.github.pulls import Pull, load_pull, open_pulls
from govbot.github.session import Setup, report_on_pull, report_on_queue
from govbot.github.status import State, Status, context_for
from govbot.render import markdown
from govbot.supplied import Supplied
from govbot_rules.findings import Verdict
from govbot_rules.report import Report

_STATES: dict[Verdict, State] = {"pass": "success", "pending": "pending", "fail": "failure"}


class Outcome(Struct, frozen=True, kw_only=True):
    state: State
    description: str  # safe to log; for `error`, the whole cause
    body: str  # Markdown
    report: Report | None  # None if govbot could not run
    published: bool  # whether the commit's status says so
    warnings: tuple[str, ...] = ()


def judge(
    client: Client, job: Job, setup: Setup, *, last_try: bool = True, may_comment: Callable[[], bool] = lambda: True
) -> list[Outcome]:
    """One outcome for each open pull request, or for the merge group.

    A fault becomes an `error` status and outcome, and starts a comment if `may_comment`. Only where it is not the
    `last_try` is `Unavailable` raised instead.
    """

    def failed(status: Status | None, pull: Pull | None, error: Exception | KeyboardInterrupt) -> Outcome:
        if isinstance(error, Unavailable) and not last_try:
            raise error
        cause = "The run was cancelled. Run govbot again." if isinstance(error, KeyboardInterrupt) else describe(error)
        return _publish_error(client, status, pull, cause, may_comment, setup.run_url)

    try:
        if isinstance(job, QueueJob):
            return [_publish(client, _queue_status(client, job), None, setup, partial(report_on_queue, client, job))]
        pulls = pulls_of(client, job)
    except (Exception, KeyboardInterrupt) as error:
        return [failed(_hinted_status(client, job), None, error)]
    outcomes = []
    for pull in pulls:
        status = _pull_status(client, pull)
        try:
            outcomes.append(_publish(client, status, pull, setup, partial(report_on_pull, client, pull)))
        except (Exception, KeyboardInterrupt) as error:
            outcomes.append(failed(status, pull, error))
    return outcomes


def give_up(client: Client, job: Job, cause: str, may_comment: Callable[[], bool] = lambda: True) -> list[Outcome]:
    """Publishes `error` for a job whose `judge` never returned. `cause` is written like a finding's message."""
    pulls = None
    with suppress(CannotRun):
        pulls = None if isinstance(job, QueueJob) else pulls_of(client, job)
    if pulls is None:
        return [_publish_error(client, _hinted_status(client, job), None, cause, may_comment)]
    return [_publish_error(client, _pull_status(client, pull), pull, cause, may_comment) for pull in pulls]


def pulls_of(client: Client, job: PullJob | HeadJob) -> list[Pull]:
    if isinstance(job, HeadJob):  # a run from a fork does not name its pull request
        return [pull for pull in open_pulls(client) if pull.head == job.head]
    return [pull for pull in [load_pull(client, job.number)] if pull.is_open]


def _pull_status(client: Client, pull: Pull) -> Status:
    return Status(client, pull.head, context_for(pull.branch, pull.default_branch))


def _queue_status(client: Client, job: QueueJob) -> Status:
    default = job.default_branch or client.ask("show the repository", lambda: client.repo.default_branch)
    return Status(client, job.head, context_for(job.branch, default))


def _hinted_status(client: Client, job: Job) -> Status | None:
    """From the payload alone."""
    if isinstance(job, QueueJob):
        return Status(client, job.head, context_for(job.branch, job.default_branch or job.branch))
    return Status(client, job.head, job.context) if job.head and job.context else None


def _publish(
    client: Client, status: Status, pull: Pull | None, setup: Setup, check: Callable[[Setup, Request], Report]
) -> Outcome:
    status.withdraw_success()
    report = check(setup, Request(results=tuple(map(Supplied.parse, setup.results))))
    body, link, warnings = markdown.render(report), None, []
    try:
        link = publish_comment(client, pull, body, create=markdown.is_governed(report)) if pull else None
    except Refused as error:
        warnings.append(f"The comment needs `pull-requests: write`. {error}")
    state, description = _STATES[report.verdict], markdown.one_line(report)
    published = status.set(state, description, link or setup.run_url)
    if not published:
        warnings.append("The token cannot write the status: it needs `statuses: write`, which a fork's run lacks.")
    return Outcome(
        state=state, description=description, body=body, report=report, published=published, warnings=tuple(warnings)
    )


def _publish_error(
    client: Client,
    status: Status | None,
    pull: Pull | None,
    cause: str,
    may_comment: Callable[[], bool],
    link: str | None = None,
) -> Outcome:
    body, published = markdown.render_error(cause), False
    with suppress(Exception):
        published = bool(status and status.set("error", f"Could not run. {cause}", link))
    # An earlier comment would go on showing a verdict that no longer stands.
    with suppress(Exception):
        if pull:
            publish_comment(client, pull, body, create=may_comment())
    return Outcome(state="error", description=cause, body=body, report=None, published=published)
