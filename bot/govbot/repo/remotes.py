"""What a clone's remotes say about where it is hosted."""

import re

from govbot.repo.repository import Repository

_HOSTED = re.compile(
    r"(?:(?:https?|ssh|git)://)?(?:[^@/]*@)?([\w.-]+)(?::\d+(?=/))?[:/](?:.*/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
LOCAL_URL = re.compile(r"file://|/|[A-Za-z]:[\\/]")


def hosted_at(url: str) -> tuple[str, str] | None:
    """The host and the `owner/name` in a remote's URL."""
    found = None if LOCAL_URL.match(url) else _HOSTED.fullmatch(url)
    return (found[1].lower(), found[2]) if found else None


def url_of(checkout: Repository, remote: str) -> str | None:
    return checkout.attempt("config", f"remote.{remote}.url")
