"""Downloads single Git LFS objects through the batch API, with no need for git-lfs."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from urllib.request import url2pathname

from govbot.base.errors import CannotRun
from govbot.fetch.downloads import TooLarge, download, send
from govbot.fetch.remotes import Credentials, site
from govbot.fetch.retries import Refused, Retrier
from govbot.repo.lfs import Pointer
from govbot_rules.core.text import code

_MEDIA_TYPE = "application/vnd.git-lfs+json"


def endpoint_of(remote: str) -> str:
    return remote.removesuffix("/").removesuffix(".git") + ".git/info/lfs"


def fetch_object(
    pointer: Pointer, endpoint: str, objects: Path, credentials: Credentials, trusted: Collection[str], retrier: Retrier
) -> Path:
    """Downloads an object into `objects` and returns its path. Only the sites of `trusted` URLs get the token."""

    def authorization(url: str) -> dict[str, str]:
        return {"Authorization": credentials.basic_auth} if site(url) in map(site, trusted) else {}

    def fetch(into: Path) -> None:
        batch = {
            "operation": "download",
            "transfers": ["basic"],
            "objects": [{"oid": pointer.oid, "size": pointer.size}],
        }
        headers = {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE, **authorization(endpoint)}
        with send("POST", f"{endpoint.rstrip('/')}/objects/batch", headers, batch) as response:
            offered = (response.json().get("objects") or [{}])[0]
        action = offered.get("actions", {}).get("download")
        if not action:
            raise CannotRun(f"The Git LFS server lacks {name}. Run `git lfs push --all origin` where it was added.")
        fallback = {} if offered.get("authenticated") else authorization(action["href"])
        with into.open("wb") as stream:
            download(action["href"], action.get("header") or fallback, stream, pointer.size)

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
