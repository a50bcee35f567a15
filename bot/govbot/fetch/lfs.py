"""Downloads single Git LFS objects through the batch API, with no need for git-lfs."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from urllib.request import url2pathname

from govbot.base.errors import CannotRun
from govbot.fetch.downloads import TooLarge, basic, download, send, site
from govbot.github.client import Client, Refused
from govbot.repo.lfs import Pointer
from govbot_rules.core.text import code

_TYPE = "application/vnd.git-lfs+json"


def endpoint_of(remote: str) -> str:
    return remote.removesuffix("/").removesuffix(".git") + ".git/info/lfs"


def fetch_object(client: Client, pointer: Pointer, endpoint: str, trusted: Collection[str], objects: Path) -> Path:
    """The token is sent only to the sites of the `trusted` URLs."""

    def credentials(url: str) -> dict[str, str]:
        return {"Authorization": basic(client.token)} if site(url) in map(site, trusted) else {}

    def fetch(into: Path) -> None:
        asked = {
            "operation": "download",
            "transfers": ["basic"],
            "objects": [{"oid": pointer.oid, "size": pointer.size}],
        }
        headers = {"Accept": _TYPE, "Content-Type": _TYPE, **credentials(endpoint)}
        with send("POST", f"{endpoint.rstrip('/')}/objects/batch", headers, asked) as response:
            offered = (response.json().get("objects") or [{}])[0]
        action = offered.get("actions", {}).get("download")
        if not action:
            raise CannotRun(f"The Git LFS server lacks {name}. Run `git lfs push --all origin` where it was added.")
        own = {} if offered.get("authenticated") else credentials(action["href"])
        with into.open("wb") as stream:
            download(action["href"], action.get("header") or own, stream, pointer.size)

    name, stored = f"the object {code(pointer.oid[:12])}", pointer.stored_in(objects)
    stored.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=objects) as scratch:
        partial = Path(scratch, "object")
        try:
            client.ask(f"serve {name} from Git LFS", lambda: fetch(partial))
        except TooLarge:
            raise CannotRun(f"The Git LFS server sent more of {name} than its pointer states. Push it again.") from None
        except Refused as error:
            raise CannotRun(f"{error} A workflow can bring it with `lfs: true` on its checkout step.") from None
        return partial.replace(stored)


def local_objects(remote: str) -> Path | None:
    """Where a remote on this machine keeps its objects."""
    parts = urlsplit(remote)
    if parts.scheme == "file":
        return Path(url2pathname(parts.path), "lfs", "objects")
    return Path(remote, "lfs", "objects") if Path(remote).is_absolute() else None
