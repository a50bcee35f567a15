"""What a task does, inside its capped process: the Action's `check_job`, or finding the pull requests to queue for it."""

from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from govbot.app.cache import Shelf
from govbot.app.outdated import outdated
from govbot.app.tasks import BranchJob, CommandJob, Task
from govbot.base.errors import CannotRun, describe
from govbot.dataset.discovery import find_datasets
from govbot.fetch import mirror
from govbot.fetch.retries import Refused, Unavailable
from govbot.github.client import Client
from govbot.github.comment import app_login
from govbot.github.events import HeadJob, Job, PullJob, QueueJob
from govbot.github.people import PullPeople
from govbot.github.publish import Outcome, check_job, publish_failure, pulls_of
from govbot.github.pulls import Pull, open_pulls
from govbot.github.reports import Setup
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree
from govbot.scope.policy import standing_policy
from govbot_rules.core.filenames import POLICY_FILE

WAIT_BUDGET = 3  # seconds of rate limit that a task sits out; for a longer one it gives up its place


class Order(Struct, frozen=True, kw_only=True):
    task: Task
    token: str
    app_id: str
    login: str | None
    api_url: str
    server_url: str | None
    cache: Path
    cache_cap: int
    give_up: str | None = None  # instead of checking, publish this cause


class Fault(Struct, frozen=True):
    """Worth another try."""

    cause: str
    wait: float = 0  # what a rate limit asks for
    gone: bool = False  # the pull request, the repository or the installation does not exist

    @classmethod
    def of(cls, error: Exception) -> "Fault":
        gone = isinstance(error, Refused) and error.status in (404, 410, 422)
        return cls(describe(error), error.wait if isinstance(error, Unavailable) else 0, gone)


class Done(Struct, frozen=True):
    published: tuple[dict[str, object], ...] = ()  # for the log
    follow: tuple[PullJob, ...] = ()


def work(order: Order) -> Done | Fault:
    task, shelf = order.task, Shelf(order.cache, order.task.home)
    try:
        client = Client(task.repository, order.token, api_url=order.api_url, login=order.login, wait_budget=WAIT_BUDGET)
        with closing(client), shelf.locked():
            return _give_up(client, order, shelf, order.give_up) if order.give_up else _work(client, order, shelf)
    except Exception as error:
        return Fault.of(error)


def _work(client: Client, order: Order, shelf: Shelf) -> Done | Fault:
    job, setup = order.task.job, Setup(shelf.git, server_url=order.server_url, lfs_elsewhere=False, by_workflow=False)
    if isinstance(job, HeadJob):
        return _follow(pulls_of(client, job))
    if isinstance(job, CommandJob):
        pulls = pulls_of(client, PullJob(job.number))
        return _follow(
            [own for own in pulls if PullPeople(client, own, "").permission(job.login) in ("admin", "write")]
        )
    if isinstance(job, BranchJob):
        pulls = open_pulls(client, job.branch)
        if pulls and job.branch and job.before:
            shelf.begin(order.cache_cap)
            pulls = outdated(client, setup, pulls, job.branch, job.before)
            shelf.keep()
        return _follow(pulls)
    _name_the_app(client, order, job)
    # What the payload said of the head is used only to give up, so an old delivery cannot misplace an error.
    job = PullJob(job.number) if isinstance(job, PullJob) else job
    shelf.begin(order.cache_cap)
    outcomes = check_job(client, job, setup, last_try=False, may_comment=partial(_is_governed, shelf))
    if all(outcome.state != "error" for outcome in outcomes):
        shelf.keep()
    elif isinstance(job, PullJob) and not outcomes[0].published:
        pulls_of(client, job)  # raises, if it is gone
    return _told(outcomes)


def _give_up(client: Client, order: Order, shelf: Shelf, cause: str) -> Done | Fault:
    job = order.task.job
    if isinstance(job, BranchJob):
        return _follow(open_pulls(client, job.branch))
    if isinstance(job, CommandJob):  # the verdict stands, and its author may be anyone
        return Fault(cause)
    with suppress(CannotRun):
        _name_the_app(client, order, job)
    return _told(publish_failure(client, job, cause, may_comment=partial(_is_governed, shelf)))


def _follow(pulls: list[Pull]) -> Done:
    return Done(follow=tuple(PullJob(pull.number, pull.head, pull.context) for pull in pulls))


def _told(outcomes: list[Outcome]) -> Done | Fault:
    for outcome in outcomes:
        if not outcome.published:
            return Fault(outcome.description if outcome.state == "error" else outcome.warnings[-1])
    return Done(tuple({"state": own.state, "says": own.description, "warnings": own.warnings} for own in outcomes))


def _is_governed(shelf: Shelf) -> bool:
    """By whatever the failed check had fetched. Elsewhere an error is told by the status alone."""
    if not (shelf.git / "HEAD").exists():
        return False
    with closing(Repository(shelf.git, env={"GIT_DIR": str(shelf.git)})) as repository:
        trees = (Tree(repository, repository.find_commit(ref)) for ref in (mirror.TIP, mirror.HEAD))
        return any(POLICY_FILE in tree or find_datasets(tree, standing_policy(tree).globs) for tree in trees)


def _name_the_app(client: Client, order: Order, job: Job) -> None:
    if not client.login and not isinstance(job, QueueJob):
        client.login = app_login(client, order.app_id, job.number if isinstance(job, PullJob) else None)
