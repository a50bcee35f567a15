"""What a delivery asks for. Tasks are stored as JSON, which every later release must read: only add optional fields."""

import re
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from govbot.base.errors import CannotRun
from govbot.github.events import EVENTS, HeadJob, Job, PullJob, job_of

QUIET_FAILURES = 2  # after these, the status says `error`

_Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_COMMAND = re.compile(r"\s*/govbot(\s|$)", re.IGNORECASE)
# Naming what cannot change a verdict errs on the side of checking when GitHub adds an action.
_IDLE_ACTIONS = {
    "pull_request": {
        *("assigned", "unassigned", "labeled", "unlabeled", "locked", "unlocked", "milestoned", "demilestoned"),
        *("review_requested", "review_request_removed", "auto_merge_enabled", "auto_merge_disabled"),
        *("enqueued", "dequeued"),
    },
    "workflow_run": {"requested", "in_progress"},
    "merge_group": {"destroyed"},
}


class BranchJob(Struct, frozen=True, tag=True):
    """The open pull requests into `branch` that its move from `before` may have outdated. None stands for all."""

    branch: str | None = None
    before: Annotated[str, Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})\Z")] | None = None


class CommandJob(Struct, frozen=True, tag=True):
    """A `/govbot` comment, whose author's access is yet to be looked up."""

    number: _Id
    login: Annotated[str, Meta(pattern=r"^[\w.-]{1,100}\Z")]


class Task(Struct, frozen=True, kw_only=True):
    installation: _Id
    repository: Annotated[str, Meta(pattern=r"^[\w.-]{1,100}/[\w.-]{1,100}\Z")]
    repository_id: _Id | None = None
    job: Job | BranchJob | CommandJob
    delivery: str | None = None  # to follow it through the logs
    failures: int = 0

    @property
    def home(self) -> str:
        """Names the repository in the queue and in the cache, across renames."""
        return _digest(self.repository.lower()) if self.repository_id is None else str(self.repository_id)

    @property
    def subject(self) -> str:
        """The same for tasks of which one does the work of all."""
        job = self.job
        about = job.number if isinstance(job, PullJob) else job.head if isinstance(job, HeadJob) else job
        return _digest([self.installation, self.repository, self.home, about])


def merged(tasks: Sequence[Task]) -> Task:
    """One for several on the same subject, oldest first.

    New deliveries must not put off an `error` for ever, and yet each is owed the whole series of later tries.
    """
    failures = max(task.failures for task in tasks)
    if new := [task for task in tasks if not task.failures]:
        return replace(new[-1], failures=min(failures, QUIET_FAILURES))
    return replace(tasks[-1], failures=failures)


def _digest(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()[:32]


class Malformed(Exception):
    pass


def task_of(event: str, body: bytes, delivery: str | None) -> Task | None:
    """None for a delivery that can change no verdict."""
    try:
        payload = msgspec.json.decode(body, type=dict[str, Any])
        if (job := _job_of(event, payload)) is None:
            return None
        given = {
            "installation": payload["installation"]["id"],
            "repository": payload["repository"]["full_name"],
            "repository_id": payload["repository"].get("id"),
            "job": msgspec.to_builtins(job),
            "delivery": delivery,
        }
        return msgspec.convert(given, Task)
    except (CannotRun, LookupError, TypeError, ValueError, AttributeError, RecursionError, msgspec.MsgspecError):
        raise Malformed from None


def _job_of(event: str, payload: Mapping[str, Any]) -> Job | BranchJob | CommandJob | None:
    action, changes = payload.get("action"), payload.get("changes") or {}
    if action in _IDLE_ACTIONS.get(event, ()):
        return None
    match event, action:
        case "push", _:
            branch = payload["ref"].removeprefix("refs/heads/")
            if branch == payload["ref"] or payload.get("deleted") or branch.startswith("gh-readonly-queue/"):
                return None
            return _moved(branch, payload.get("before"))
        case "pull_request", "closed":
            # The push says the same, but GitHub sends neither twice.
            pull = payload["pull_request"]
            return _moved(pull["base"]["ref"], pull["base"].get("sha")) if pull.get("merged") else _same_head(pull)
        case "pull_request", "edited" if changes and "base" not in changes:
            return None
        case "repository", "edited" if "default_branch" in changes:  # the statuses' contexts change with it
            return BranchJob()
        case "member" | "team", _ if "repository" in payload:  # a reviewer may have gained or lost write access
            return BranchJob()
        case "issue_comment", "created":
            issue, comment = payload["issue"], payload["comment"]
            if "pull_request" not in issue or not _COMMAND.match(comment["body"] or ""):
                return None
            author = comment.get("user") or payload["sender"]
            return None if author["login"].endswith("[bot]") else CommandJob(issue["number"], author["login"])
    return job_of(event, payload) if event in EVENTS else None


def _same_head(closed: dict[str, Any]) -> HeadJob:
    """Another pull request may have the same head, and so have been showing this one's status."""
    return msgspec.convert({"head": closed["head"]["sha"]}, HeadJob)


def _moved(branch: str, before: str | None) -> BranchJob:
    """A new branch's `before` is all zeros."""
    return BranchJob(branch, before if before and before.strip("0") else None)
