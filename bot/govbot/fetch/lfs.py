"""Downloads and uploads Git LFS objects through the batch API, with no need for git-lfs."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from github import GithubException
from govbot.base.errors import CannotRun
from govbot.fetch.downloads import TooLarge, download, send
from govbot.fetch.remotes import Credentials, site
from govbot.fetch.retries import Refused, Retrier
from govbot.repo.lfs import Pointer
from govbot_rules.core.text import code

_MEDIA_TYPE = "application/vnd.git-lfs+json"
_BATCH = 100  # objects in one request: the most that GitHub takes
_JSON = {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE}


def endpoint_of(remote: str) -> str:
    return remote.removesuffix("/").removesuffix(".git") + ".git/info/lfs"


class _Action(NamedTuple):
    """A request that the server asks for."""

    url: str
    headers: dict[str, str]


class LfsServer:
    """A Git LFS endpoint. Only the sites of the `trusted` URLs get the token."""

    def __init__(self, endpoint: str, credentials: Credentials, trusted: Collection[str], retrier: Retrier) -> None:
        self._endpoint, self._credentials, self._trusted, self._retrier = endpoint, credentials, trusted, retrier
        self._offers: dict[str, dict[str, Any]] = {}  # the server's answer for each object to download; {} once used

    def upload(self, pointer: Pointer, content: bytes) -> None:
        """Uploads an object, unless the server has it already."""

        def upload() -> None:
            offer = self._ask("upload", [pointer])[pointer.oid]
            if offer.get("error"):
                raise CannotRun(f"The Git LFS server refused the merged file: {code(offer['error'].get('message'))}.")
            if put := self._action(offer, "upload"):
                send("PUT", put.url, {"Content-Type": "application/octet-stream", **put.headers}, data=content).close()
            if verify := self._action(offer, "verify"):
                send("POST", verify.url, _JSON | verify.headers, {"oid": pointer.oid, "size": pointer.size}).close()

        self._retrier.call("store the merged file in Git LFS", upload)

    def download(self, pointer: Pointer, objects: Path, likely: Iterable[Pointer]) -> Path:
        """Downloads an object into `objects` and returns its path.

        The request for its address also asks for those of the `likely` objects, but does not download them.
        """

        def fetch() -> None:
            if offer := self._offers.get(pointer.oid):
                self._offers[pointer.oid] = {}
                with suppress(GithubException):  # the address may have expired
                    return save(offer)
            others = (other for other in likely if other.oid not in self._offers and other != pointer)
            self._offers |= self._ask("download", [pointer, *islice(dict.fromkeys(others), _BATCH - 1)])
            offer, self._offers[pointer.oid] = self._offers[pointer.oid], {}
            return save(offer)

        def save(offer: dict[str, Any]) -> None:
            if not (action := self._action(offer, "download")):
                raise _not_offered(name, offer.get("error") or {})
            with partial.open("wb") as stream:
                download(action.url, action.headers, stream, pointer.size)

        name, stored = f"the object {code(pointer.oid[:12])}", pointer.stored_in(objects)
        stored.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=objects) as scratch:
            partial = Path(scratch, "object")
            try:
                self._retrier.call(f"serve {name} from Git LFS", fetch)
            except TooLarge:
                message = f"The Git LFS server sent more of {name} than its pointer states. Push it again."
                raise CannotRun(message) from None
            except Refused as error:
                if error.status in (401, 404):
                    raise CannotRun(f"{error} A workflow can bring it with `lfs: true` on its checkout step.") from None
                raise _not_offered(name, {"code": error.status, "message": error.reason}) from None
            return partial.replace(stored)

    def _ask(self, operation: str, pointers: Sequence[Pointer]) -> dict[str, dict[str, Any]]:
        """The server's answer for each object, by id. If it takes fewer at once, for the first half only."""
        objects = [{"oid": pointer.oid, "size": pointer.size} for pointer in pointers]
        batch = {"operation": operation, "transfers": ["basic"], "objects": objects}
        url = f"{self._endpoint.rstrip('/')}/objects/batch"
        try:
            with send("POST", url, _JSON | self._authorization(url), batch) as response:
                offers = {offer.get("oid"): offer for offer in response.json().get("objects") or ()}
        except GithubException as error:
            if error.status != 413 or len(pointers) == 1:
                raise
            return self._ask(operation, pointers[: len(pointers) // 2])
        return {pointer.oid: offers.get(pointer.oid, {}) for pointer in pointers}

    def _action(self, offer: dict[str, Any], name: str) -> _Action | None:
        if not (action := (offer.get("actions") or {}).get(name)):
            return None
        own_headers = {} if offer.get("authenticated") else self._authorization(action["href"])
        return _Action(action["href"], action.get("header") or own_headers)

    def _authorization(self, url: str) -> dict[str, str]:
        return {"Authorization": self._credentials.basic_auth} if site(url) in map(site, self._trusted) else {}


def _not_offered(name: str, error: dict[str, Any]) -> CannotRun:
    """The error for an object that the server does not give, in the server's own words."""
    words = f": {code(str(error['message'])[:200])}" if error.get("message") else ""
    if error.get("code", 404) in (404, 410):
        return CannotRun(f"The Git LFS server lacks {name}{words}. Run `git lfs push --all origin` where it was added.")
    return CannotRun(f"Git LFS refused {name}{words}. Settle that on the server, and run govbot again.")


def local_objects(remote: str) -> Path | None:
    """The LFS folder of a remote on this machine; None for any other remote."""
    parts = urlsplit(remote)
    if parts.scheme == "file":
        return Path(url2pathname(parts.path), "lfs", "objects")
    return Path(remote, "lfs", "objects") if Path(remote).is_absolute() else None
