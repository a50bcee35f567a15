"""Where a repository can be fetched from, and which of those places may see the token."""

import re
from base64 import b64encode
from urllib.parse import urlsplit

from msgspec import Struct

from govbot.repo.remotes import LOCAL_URL, hosted_at


class Credentials:
    """A token, and the address of the API that issued it. Not a Struct, whose repr would show the token."""

    def __init__(self, token: str, api_url: str) -> None:
        self.token, self.api_url = token, api_url

    @property
    def basic_auth(self) -> str:
        """The value of the Authorization header that git and Git LFS take."""
        return "Basic " + b64encode(f"x-access-token:{self.token}".encode()).decode()


class Remote(Struct, frozen=True):
    """An address to fetch from, and whether the token may be sent to it."""

    url: str
    takes_token: bool


def site(url: str) -> tuple[str, str]:
    """The URL's scheme, and its host with the port."""
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()


def remotes_of(
    name: str, api_url: str, clone_url: str | None, server_url: str | None, origin: str | None
) -> list[Remote]:
    """The remotes of the repository `name`, in the order to try them. `origin` counts unless it names another one."""
    urls = [url for url in (clone_url, server_url and f"{server_url.rstrip('/')}/{name}.git") if url]
    trusted = {site(url) for url in (api_url, *urls)}
    if origin and (LOCAL_URL.match(origin) or (hosted_at(origin) or ("", ""))[1].lower() == name.lower()):
        urls.append(re.sub(r"^(https?://)[^/]*@", r"\1", origin))
    return [Remote(url, url.startswith("http") and site(url) in trusted) for url in dict.fromkeys(urls)]
