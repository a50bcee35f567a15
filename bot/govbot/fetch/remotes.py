"""Where a repository can be fetched from, and which of those places may see the token."""

import re

from msgspec import Struct

from govbot.fetch.downloads import site
from govbot.github.client import Client
from govbot.repo.repository import Repository

_HOSTED = re.compile(
    r"(?:(?:https?|ssh|git)://)?(?:[^@/]*@)?([\w.-]+)(?::\d+(?=/))?[:/](?:.*/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_LOCAL = re.compile(r"file://|/|[A-Za-z]:[\\/]")


class Remote(Struct, frozen=True):
    url: str
    takes_token: bool


def hosted_at(url: str) -> tuple[str, str] | None:
    """The host and the `owner/name` in a remote's URL."""
    found = None if _LOCAL.match(url) else _HOSTED.fullmatch(url)
    return (found[1].lower(), found[2]) if found else None


def remotes_of(client: Client, clone_url: str | None, server_url: str | None, origin: str | None) -> list[Remote]:
    """In the order to try them. The checkout's origin comes last, and only if it does not name another repository."""
    urls = [url for url in (clone_url, server_url and f"{server_url.rstrip('/')}/{client.name}.git") if url]
    own = {site(url) for url in (client.api_url, *urls)}
    if origin and (_LOCAL.match(origin) or (hosted_at(origin) or ("", ""))[1].lower() == client.name.lower()):
        urls.append(re.sub(r"^(https?://)[^/]*@", r"\1", origin))
    return [Remote(url, url.startswith("http") and site(url) in own) for url in dict.fromkeys(urls)]


def url_of(checkout: Repository, remote: str) -> str | None:
    return checkout.attempt("config", f"remote.{remote}.url")
