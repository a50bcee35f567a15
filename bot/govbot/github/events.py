"""Turns a GitHub event into a job, which says what to check.

The App stores jobs in its queue, tagged with their class names. So never rename a job or a field, and add only optional
fields.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from msgspec import Struct

from govbot.base.errors import CannotRun
from govbot.github.pulls import stack_base
from govbot.github.status import context_for
from govbot_rules.core.text import code

EVENTS = ("pull_request", "pull_request_review", "workflow_run", "merge_group")
QUEUE_REF = r"/pr-(?P<number>\d+)-(?P<base>[^/]*)$"  # the end of a merge queue entry's branch name


class PullJob(Struct, frozen=True, tag=True):
    """Check one pull request. `head` and `context` only say which status gets the error if it cannot be loaded."""

    number: int
    head: str | None = None
    context: str | None = None


class HeadJob(Struct, frozen=True, tag=True):
    """Check every open pull request that has this head."""

    head: str
    context: str | None = None


class QueueJob(Struct, frozen=True, tag=True, kw_only=True):
    """Check a merge queue entry: the change from `base` to `head`, to be merged into `branch`."""

    head: str
    base: str
    branch: str
    default_branch: str | None
    number: int | None  # the queued pull request
    clone_url: str | None


Job = PullJob | HeadJob | QueueJob


@contextmanager
def reading_payload(event: str) -> Iterator[None]:
    """Turns a key that the payload lacks, or a value of the wrong type, into `CannotRun`."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError):
        raise CannotRun(f"The payload is not that of the event {code(event)}. Check `GITHUB_EVENT_PATH`.") from None


def job_of(event: str, payload: Mapping[str, Any]) -> Job:
    """The job that an event asks for. Raises `CannotRun` for any other event."""
    repository = payload.get("repository") or {}
    default = repository.get("default_branch")

    def context(pull: Mapping[str, Any]) -> str | None:
        base = pull.get("base") or {}
        default_branch = default or (base.get("repo") or {}).get("default_branch")
        return (
            context_for(stack_base(pull) or base["ref"], default_branch) if default_branch and base.get("ref") else None
        )

    if event in ("pull_request", "pull_request_target", "pull_request_review"):
        pull = payload["pull_request"]
        head = (pull.get("head") or {}).get("sha")
        return PullJob(int(pull["number"]), head and _valid_commit(head), context(pull))
    if event == "workflow_run":
        run = payload["workflow_run"]
        # A fork's run names no base. Only an error is published to this context, so a wrong guess passes nothing.
        likely_context = "govbot" if str(run.get("event")).startswith("pull_request") else None
        return HeadJob(
            _valid_commit(run["head_sha"]), next(map(context, run.get("pull_requests") or ()), likely_context)
        )
    if event == "merge_group":
        group = payload["merge_group"]
        queued = re.search(QUEUE_REF, group.get("head_ref") or "")
        return QueueJob(
            head=_valid_commit(group["head_sha"]),
            base=_valid_commit(group["base_sha"]),
            branch=group["base_ref"].removeprefix("refs/heads/"),
            default_branch=default,
            number=int(queued["number"]) if queued else None,
            clone_url=repository.get("clone_url"),
        )
    raise CannotRun(f"govbot does not handle {code(event)} events. Run it on {', '.join(map(code, EVENTS))}.")


def pushed_branch(payload: Mapping[str, Any]) -> str | None:
    """The branch that a `push` moved. None for a tag, a deleted branch and a merge queue's own."""
    branch: str = payload["ref"].removeprefix("refs/heads/")
    is_other = branch == payload["ref"] or payload.get("deleted") or branch.startswith("gh-readonly-queue/")
    return None if is_other else branch


def _valid_commit(sha: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", sha):
        raise ValueError
    return sha
