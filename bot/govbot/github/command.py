"""Comments that ask for something: `/govbot` checks a pull request again, and `/govbot fix` first pushes a fix."""

import re
import time
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from govbot.base.errors import CannotRun, describe
from govbot.fetch import commits
from govbot.fetch.retries import Refused, Unavailable
from govbot.github.authors import is_bot
from govbot.github.client import Client
from govbot.github.comment import ACTIONS_LOGIN, publish_reply
from govbot.github.fix_commit import FixCommit, make_commit, plan_fix
from govbot.github.people import permission_of
from govbot.github.pulls import Pull, load_pull
from govbot.github.reports import Setup, fetch_change, open_mirror
from govbot.pipeline.check import Request
from govbot.render.comment.page import render_not_pushed
from govbot_rules.core.text import code
from govbot_rules.facts.cards import is_reason

_COMMAND = re.compile(r"\s*/govbot(?:[^\S\r\n]+fix(?!\S)(?P<reason>[^\r\n]*)|\s|$)", re.IGNORECASE)
_LONGEST_REASON = 1000
_PAUSES = (0.5, 1, 2, 4)  # seconds to wait for the API to show a push


class CommandJob(Struct, frozen=True, tag=True):
    """Do what a comment asks, if its author has write access. The App stores it, like the jobs in `events`."""

    number: Annotated[int, Meta(ge=0, le=2**63 - 1)]
    login: Annotated[str, Meta(pattern=r"^[\w.-]{1,100}\Z")]
    fix: bool = False
    reason: str | None = None


def command_of(payload: Mapping[str, Any]) -> CommandJob | None:
    """The job of an `issue_comment` event; None unless a person has just written a command on a pull request."""
    if payload.get("action") != "created":
        return None
    issue, comment = payload["issue"], payload["comment"]
    found = _COMMAND.match(comment["body"] or "")
    if "pull_request" not in issue or not found:
        return None
    author = comment.get("user") or payload["sender"]
    if is_bot(author["login"], author.get("type")):
        return None
    # People copy the option and its quotes from the command line.
    reason = re.sub(r"^--reason[ =]\s*", "", (found["reason"] or "").strip())
    reason = re.sub(r'^"([^"]*)"$', r"\1", reason)[: _LONGEST_REASON + 1]
    return CommandJob(issue["number"], author["login"], found["reason"] is not None, reason or None)


def pull_to_serve(client: Client, job: CommandJob) -> Pull | None:
    """The command's pull request, if it is open and whoever asked has write access."""
    pull = load_pull(client, job.number)
    return pull if pull.is_open and permission_of(client, job.login) in ("admin", "write") else None


def serve_fix(client: Client, pull: Pull, reason: str | None, setup: Setup, *, last_try: bool = True) -> Pull:
    """Pushes the fix or replies why it cannot, and returns the pull request as it then is.

    Unless this is the `last_try`, `Unavailable` is raised, so that the caller can retry.
    """
    fixed = None
    try:
        _require_reason(reason)
        with open_mirror(client, pull.clone_url, setup) as mirror:
            fixed = plan_fix(mirror, fetch_change(client, mirror, pull, Request()), reason)
            if fixed is None:
                return pull
            branch = _branch_to_push_to(client, pull)
            commit = make_commit(mirror, fixed, client.login or ACTIONS_LOGIN)
            now = load_pull(client, pull.number)
            if (now.is_open, now.branch) != (True, pull.branch):
                raise CannotRun("The pull request was closed, or given another base, while govbot was working.")
            commits.push(mirror, branch, pull.head, commit)
    except Exception as error:
        if isinstance(error, Unavailable) and not last_try:
            raise
        now = load_pull(client, pull.number)
        reply(client, pull, describe(error), reason, fixed if now.head == pull.head else None)
        return now
    return _after_push(client, pull, commit)


def reply(client: Client, pull: Pull, cause: str, reason: str | None, fixed: FixCommit | None = None) -> None:
    """Says why nothing was pushed, and how to do the same in a clone."""
    body = render_not_pushed(cause, pull.number, pull.branch, bool(reason), fixed.patch if fixed else None)
    publish_reply(client, pull, body)


def _require_reason(reason: str | None) -> None:
    if reason and len(reason) > _LONGEST_REASON:
        raise CannotRun(f"The reason is over the limit of {_LONGEST_REASON:,} characters. Give a shorter one.")
    if reason and not is_reason(reason):
        raise CannotRun(f"{code(reason)} is only a placeholder. After `/govbot fix`, say why the rows were removed.")


def _branch_to_push_to(client: Client, pull: Pull) -> str:
    """The head's branch. Raises `CannotRun` if govbot must not push there, even where its token could."""
    branch = pull.head_branch
    if pull.from_fork or not branch:
        raise CannotRun("The branch is in a fork, where govbot cannot push.")
    if branch == pull.default_branch:
        raise CannotRun(f"{code(branch)} is the default branch, to which govbot never pushes.")
    try:
        is_protected = client.call("show the branch", lambda: client.repo.get_branch(branch).protected)
    except Refused as error:
        if error.status != 404:
            raise
        is_protected = False  # it is gone, and the push will not make it again
    if is_protected:
        raise CannotRun(f"{code(branch)} is a protected branch, to which govbot never pushes.")
    return branch


def _after_push(client: Client, pull: Pull, commit: str) -> Pull:
    """The pull request with its new head, which the API may take a moment to show."""
    for pause in _PAUSES:
        if (now := load_pull(client, pull.number)).head != pull.head:
            return now
        time.sleep(pause)
    return replace(pull, head=commit)
