"""Turns a webhook delivery into a task.

Tasks are stored as JSON that every later release must read. So never rename a job or a field, and add only optional
fields.
"""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from govbot.base.errors import CannotRun
from govbot.github.command import CommandJob, command_of
from govbot.github.events import EVENTS, HeadJob, Job, PullJob, job_of, pushed_branch

SILENT_FAILURES = 2  # a task is retried this often before its status says `error`

_Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
# Actions that cannot change a verdict. Any other starts a check, including one that GitHub adds later.
_IGNORED_ACTIONS = {
    "pull_request": {
        *("assigned", "unassigned", "labeled", "unlabeled", "locked", "unlocked", "milestoned", "demilestoned"),
        *("review_requested", "review_request_removed", "auto_merge_enabled", "auto_merge_disabled"),
        *("enqueued", "dequeued"),
    },
    "workflow_run": {"requested", "in_progress"},
    "merge_group": {"destroyed"},
}


class BranchJob(Struct, frozen=True, tag=True):
    """Queue checks of the pull requests that `branch`'s move from `before` may affect. None stands for any."""

    branch: str | None = None
    before: Annotated[str, Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})\Z")] | None = None


class Task(Struct, frozen=True, kw_only=True):
    """One entry of the queue: a job, the repository that it is for, and how often it has failed."""

    installation: _Id
    repository: Annotated[str, Meta(pattern=r"^[\w.-]{1,100}/[\w.-]{1,100}\Z")]
    repository_id: _Id | None = None
    job: Job | BranchJob | CommandJob
    delivery: str | None = None  # to follow it through the logs
    failures: int = 0

    @property
    def repository_key(self) -> str:
        """The repository's key in the queue and in the cache. Its id if known, since that survives a rename."""
        return _digest(self.repository.lower()) if self.repository_id is None else str(self.repository_id)

    @property
    def subject(self) -> str:
        """A hash of what the task checks. Tasks with the same subject can be merged into one."""
        job = self.job
        about = job.number if isinstance(job, PullJob) else job.head if isinstance(job, HeadJob) else job
        return _digest([self.installation, self.repository, self.repository_key, about])


def merge_tasks(tasks: Sequence[Task]) -> Task:
    """One task in place of several on the same subject, which are given oldest first.

    A new delivery lowers the count of failures, so that it gets all the later retries. It does not reset it, or a
    stream of deliveries would put off the `error` status for ever.
    """
    failures = max(task.failures for task in tasks)
    if new := [task for task in tasks if not task.failures]:
        return replace(new[-1], failures=min(failures, SILENT_FAILURES))
    return replace(tasks[-1], failures=failures)


def _digest(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()[:32]


class MalformedDelivery(Exception):
    """The body is not what GitHub sends for the event."""


def task_of(event: str, body: bytes, delivery: str | None) -> Task | None:
    """The task that a delivery asks for; None if it can change no verdict."""
    try:
        payload = msgspec.json.decode(body, type=dict[str, Any])
        if (job := _job_of(event, payload)) is None:
            return None
        fields = {
            "installation": payload["installation"]["id"],
            "repository": payload["repository"]["full_name"],
            "repository_id": payload["repository"].get("id"),
            "job": msgspec.to_builtins(job),
            "delivery": delivery,
        }
        return msgspec.convert(fields, Task)
    except (CannotRun, LookupError, TypeError, ValueError, AttributeError, RecursionError, msgspec.MsgspecError):
        raise MalformedDelivery from None


def _job_of(event: str, payload: Mapping[str, Any]) -> Job | BranchJob | CommandJob | None:
    action, changes = payload.get("action"), payload.get("changes") or {}
    if action in _IGNORED_ACTIONS.get(event, ()):
        return None
    match event, action:
        case "push", _:
            return _branch_job(branch, payload.get("before")) if (branch := pushed_branch(payload)) else None
        case "pull_request", "closed":
            # A merge also sends a push. Both are handled, since GitHub does not resend a delivery that was lost.
            pull = payload["pull_request"]
            return (
                _branch_job(pull["base"]["ref"], pull["base"].get("sha"))
                if pull.get("merged")
                else _same_head_job(pull)
            )
        case "pull_request", "edited" if changes and "base" not in changes:
            return None
        case "repository", "edited" if "default_branch" in changes:  # the statuses' contexts change with it
            return BranchJob()
        case "member" | "team", _ if "repository" in payload:  # a reviewer may have gained or lost write access
            return BranchJob()
        case "issue_comment", _:
            return command_of(payload)
    return job_of(event, payload) if event in EVENTS else None


def _same_head_job(closed: dict[str, Any]) -> HeadJob:
    """The job that checks other pull requests with a closed one's head, since they shared its status."""
    return msgspec.convert({"head": closed["head"]["sha"]}, HeadJob)


def _branch_job(branch: str, before: str | None) -> BranchJob:
    """The job for a push to `branch`. For a new branch, GitHub gives `before` as all zeros."""
    return BranchJob(branch, before if before and before.strip("0") else None)
