"""Loads pull requests from the API. An event's payload may be out of date, so no verdict rests on it."""

from collections.abc import Mapping
from typing import Any

from github.PullRequest import PullRequest
from msgspec import Struct

from govbot.github.authors import is_bot
from govbot.github.client import Client
from govbot.github.status import context_for


class Pull(Struct, frozen=True, kw_only=True):
    """What govbot needs to know of a pull request."""

    number: int
    is_open: bool
    author: str
    opened_by_bot: bool
    head: str
    head_branch: str | None
    from_fork: bool
    branch: str  # the base
    base_commit: str  # the base's commit when GitHub last looked, which may be behind its tip
    trunk: str  # the branch whose protection rules apply: its stack's base, or else `branch`
    in_stack: bool
    default_branch: str
    clone_url: str | None

    @property
    def context(self) -> str:
        """The name of its commit status."""
        return context_for(self.trunk, self.default_branch)


def stack_base(pull: Mapping[str, Any]) -> str | None:
    """The branch that a native stack is merged into, from a pull request's JSON."""
    return ((pull.get("stack") or {}).get("base") or {}).get("ref")


def _pull_from_api(client: Client, pull: PullRequest) -> Pull:
    base, repo = pull.base, pull.base.raw_data.get("repo") or {}
    head_repo = pull.head.raw_data.get("repo") or {}  # null once a fork is deleted
    stacked_on = stack_base(pull._rawData)
    return Pull(
        number=pull.number,
        is_open=pull.state != "closed",
        author=pull.user.login if pull.user else "ghost",
        opened_by_bot=bool(pull.user) and is_bot(pull.user.login, pull.user._rawData.get("type")),
        head=pull.head.sha,
        head_branch=pull.head.ref,
        from_fork=head_repo.get("full_name", "").lower() != repo.get("full_name", client.name).lower(),
        branch=base.ref,
        base_commit=base.sha,
        trunk=stacked_on or base.ref,
        in_stack=bool(stacked_on),
        default_branch=repo.get("default_branch") or client.repo.default_branch,
        clone_url=repo.get("clone_url"),
    )


def load_pull(client: Client, number: int) -> Pull:
    return client.call(
        f"show pull request {number}", lambda: _pull_from_api(client, client.repo.get_pull(number).complete())
    )


def open_pulls(client: Client, base: str | None = None) -> list[Pull]:
    """The open pull requests. With `base`, only those into that branch, directly or through their stack."""
    listing = client.repo.get_pulls(state="open")
    pulls = client.call("list the open pull requests", lambda: [_pull_from_api(client, pull) for pull in listing])
    return [pull for pull in pulls if base in (None, pull.branch, pull.trunk)]
