"""Bounded downloads. PyGithub refuses the redirect to another host by which archives are served."""

from base64 import b64encode
from collections.abc import Mapping
from typing import IO, Any
from urllib.parse import urljoin, urlsplit

import requests

from github import GithubException

TIMEOUT = 60
_REDIRECTS = 5


class TooLarge(Exception):
    pass


def site(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()


def basic(token: str) -> str:
    """The Authorization header that git and Git LFS take."""
    return "Basic " + b64encode(f"x-access-token:{token}".encode()).decode()


def send(method: str, url: str, headers: Mapping[str, str], json: Any = None) -> requests.Response:
    """Credentials do not follow a redirect to another site. A failure is raised as PyGithub's, for `Client.ask`."""
    for _ in range(_REDIRECTS):
        response = requests.request(
            method,
            url,
            headers=headers,
            json=json,
            auth=lambda request: request,  # keeps .netrc out
            stream=True,
            allow_redirects=False,
            timeout=TIMEOUT,
        )
        if response.status_code == 200:
            return response
        response.close()
        if not response.is_redirect:
            said = {name.lower(): value for name, value in response.headers.items()}
            raise GithubException(response.status_code, {"message": response.reason}, said)
        onward = urljoin(url, response.headers["location"])
        if site(onward) != site(url):
            headers = {name: value for name, value in headers.items() if name in ("Accept", "Content-Type")}
        url = onward
    raise requests.TooManyRedirects


def download(url: str, headers: Mapping[str, str], into: IO[bytes], limit: int) -> None:
    into.seek(0)
    into.truncate()
    with send("GET", url, headers) as response:
        for chunk in response.iter_content(1 << 20):
            into.write(chunk)
            if into.tell() > limit:
                raise TooLarge
    into.flush()
