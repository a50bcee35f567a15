"""HTTP downloads with a size limit. PyGithub cannot do them: it refuses the redirect to GitHub's storage host."""

from collections.abc import Mapping
from contextlib import suppress
from json import loads
from typing import IO, Any
from urllib.parse import urljoin

import requests

from github import GithubException
from govbot.fetch.remotes import site

_TIMEOUT = 60
_MAX_REDIRECTS = 5
_LONGEST_ERROR = 1 << 14  # bytes


class TooLarge(Exception):
    """A download went over its size limit."""


def send(
    method: str, url: str, headers: Mapping[str, str], json: Any = None, data: bytes | None = None
) -> requests.Response:
    """Sends a request and follows redirects, dropping credentials when one leads to another site.

    An HTTP error is raised as PyGithub's exception, so that `Retrier` treats it like an API call's.
    """
    for _ in range(_MAX_REDIRECTS):
        response = requests.request(
            method,
            url,
            headers=headers,
            json=json,
            data=data,
            auth=lambda request: request,  # keeps .netrc out
            stream=True,
            allow_redirects=False,
            timeout=_TIMEOUT,
        )
        if 200 <= response.status_code < 300:
            return response
        with response:
            message = None if response.is_redirect else _error_message(response)
        if message is not None:
            response_headers = {name.lower(): value for name, value in response.headers.items()}
            raise GithubException(response.status_code, {"message": message}, response_headers)
        location = urljoin(url, response.headers["location"])
        if site(location) != site(url):
            headers = {name: value for name, value in headers.items() if name in ("Accept", "Content-Type")}
        url = location
    raise requests.TooManyRedirects


def _error_message(response: requests.Response) -> str:
    """The `message` of a JSON error, as the API and Git LFS give it, or else the status's name."""
    with suppress(ValueError, LookupError, TypeError):
        message = str(loads(next(response.iter_content(_LONGEST_ERROR), b""))["message"])
        credential = str(response.request.headers.get("Authorization", "")).rpartition(" ")[2]
        return message.replace(credential, "***") if credential else message
    return response.reason or ""


def download(url: str, headers: Mapping[str, str], into: IO[bytes], limit: int) -> None:
    """Replaces the content of `into` with that of `url`. Raises `TooLarge` after `limit` bytes."""
    into.seek(0)
    into.truncate()
    with send("GET", url, headers) as response:
        for chunk in response.iter_content(1 << 20):
            into.write(chunk)
            if into.tell() > limit:
                raise TooLarge
    into.flush()
