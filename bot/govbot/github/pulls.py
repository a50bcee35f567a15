"""Pull requests, as the API has them now. A payload may be old, so nothing is judged by it."""

from github.GithubObject import NotSet
from github.PullRequest import PullRequest
from msgspec import Struct

from govbot.github.client import Client


class Pull(Struct, frozen=True, kw_only=True):
    number: int
    is_open: bool
    author: str
    head: str
    branch: str  # the base
    base_then: str  # the base's commit when GitHub last looked, which may be behind its tip
    default_branch: str
    clone_url: str | None


def _pull(client: Client, pull: PullRequest) -> Pull:
    base, repo = pull.base, pull.base.raw_data.get("repo") or {}
    return Pull(
        number=pull.number,
        is_open=pull.state != "closed",
        author=pull.user.login if pull.user else "ghost",
        head=pull.head.sha,
        branch=base.ref,
        base_then=base.sha,
        default_branch=repo.get("default_branch") or client.repo.default_branch,
        clone_url=repo.get("clone_url"),
    )


def load_pull(client: Client, number: int) -> Pull:
    return client.ask(f"show pull request {number}", lambda: _pull(client, client.repo.get_pull(number).complete()))


def open_pulls(client: Client, base: str | None = None) -> list[Pull]:
    """All of them, or those against one branch."""
    listing = client.repo.get_pulls(state="open", base=base or NotSet)
    return client.ask("list the open pull requests", lambda: [_pull(client, pull) for pull in listing])
