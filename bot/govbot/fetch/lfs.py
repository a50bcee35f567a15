"""Downloads and uploads single Git LFS objects through the batch API, with no need for git-lfs."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from govbot.base.errors import CannotRun
from govbot.fetch.downloads import TooLarge, download, send
from govbot.fetch.remotes import Credentials, site
from govbot.fetch.retries import Refused, Retrier
from govbot.repo.lfs import Pointer
from govbot_rules.core.text import code

_MEDIA_TYPE = "application/vnd.git-lfs+json"
_JSON = {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE}


def endpoint_of(remote: str) -> str:
    return remote.removesuffix("/").removesuffix(".git") + ".git/info/lfs"


class _Action(NamedTuple):
    """A request that the server asks for."""

    url: str
    headers: dict[str, str]


def _actions(
    operation: str, pointer: Pointer, endpoint: str, credentials: Credentials, trusted: Collection[str]
) -> dict[str, _Action]:
    """The requests that download or upload an object, by name. Only the sites of `trusted` URLs get the token."""

    def authorization(url: str) -> dict[str, str]:
        return {"Authorization": credentials.basic_auth} if site(url) in map(site, trusted) else {}

    batch = {"operation": operation, "transfers": ["basic"], "objects": [{"oid": pointer.oid, "size": pointer.size}]}
    with send("POST", f"{endpoint.rstrip('/')}/objects/batch", _JSON | authorization(endpoint), batch) as response:
        offered = (response.json().get("objects") or [{}])[0]
    if operation == "upload" and offered.get("error"):
        raise CannotRun(f"The Git LFS server refused the merged file: {code(offered['error'].get('message'))}.")
    return {
        name: _Action(
            action["href"],
            action.get("header") or ({} if offered.get("authenticated") else authorization(action["href"])),
        )
        for name, action in (offered.get("actions") or {}).items()
    }


def upload_object(
    pointer: Pointer,
    content: bytes,
    endpoint: str,
    credentials: Credentials,
    trusted: Collection[str],
    retrier: Retrier,
) -> None:
    """Uploads an object, unless the server has it already."""

    def upload() -> None:
        actions = _actions("upload", pointer, endpoint, credentials, trusted)
        if put := actions.get("upload"):
            send("PUT", put.url, {"Content-Type": "application/octet-stream", **put.headers}, data=content).close()
        if verify := actions.get("verify"):
            send("POST", verify.url, _JSON | verify.headers, {"oid": pointer.oid, "size": pointer.size}).close()

    retrier.call("store the merged file in Git LFS", upload)


def fetch_object(
    pointer: Pointer, endpoint: str, objects: Path, credentials: Credentials, trusted: Collection[str], retrier: Retrier
) -> Path:
    """Downloads an object into `objects` and returns its path."""

    def fetch(into: Path) -> None:
        action = _actions("download", pointer, endpoint, credentials, trusted).get("download")
        if not action:
            raise CannotRun(f"The Git LFS server lacks {name}. Run `git lfs push --all origin` where it was added.")
        with into.open("wb") as stream:
            download(action.url, action.headers, stream, pointer.size)

    name, stored = f"the object {code(pointer.oid[:12])}", pointer.stored_in(objects)
    stored.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=objects) as scratch:
        partial = Path(scratch, "object")
        try:
            retrier.call(f"serve {name} from Git LFS", lambda: fetch(partial))
        except TooLarge:
            raise CannotRun(f"The Git LFS server sent more of {name} than its pointer states. Push it again.") from None
        except Refused as error:
            raise CannotRun(f"{error} A workflow can bring it with `lfs: true` on its checkout step.") from None
        return partial.replace(stored)


def local_objects(remote: str) -> Path | None:
    """The LFS folder of a remote on this machine; None for any other remote."""
    parts = urlsplit(remote)
    if parts.scheme == "file":
        return Path(url2pathname(parts.path), "lfs", "objects")
    return Path(remote, "lfs", "objects") if Path(remote).is_absolute() else None
