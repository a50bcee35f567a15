"""Where workflows find govbot's Action: `OWNER/NAME@REF`, from an option or from how govbot was installed."""

import json
import re
from contextlib import closing, suppress
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from govbot.base.errors import CannotRun
from govbot.repo.remotes import hosted_at, url_of
from govbot.repo.repository import Repository
from govbot_rules.core.text import code

_ADDRESS = re.compile(r"(\w[\w-]*/[\w.-]+?)(?:\.git)?(?:@(\w[\w./+-]*))?", re.ASCII)
_ARCHIVE = re.compile(r"(.+)/archive/(?:refs/(?:heads|tags)/)?(.+)\.(?:zip|tar\.gz)")


def parse_address(text: str) -> str:
    """The value of `--action`, with `@main` if it names no ref."""
    if not (found := _ADDRESS.fullmatch(text.strip())):
        raise CannotRun(f"{code(text)} is not an Action's address. Write it as `acme/govbot` or `acme/govbot@v1`.")
    return f"{found[1]}@{found[2] or 'main'}"


def installed_address(host: str | None) -> str | None:
    """The repository and commit that govbot was installed from, if that is on github.com or on `host`."""
    with suppress(metadata.PackageNotFoundError, ValueError, LookupError, CannotRun, OSError):
        url, ref = _source(json.loads(metadata.distribution("govbot").read_text("direct_url.json") or "{}"))
        if ref and (hosted := hosted_at(url or "")) and hosted[0] in ("github.com", host):
            return parse_address(f"{hosted[1]}@{ref}")
    return None


def _source(record: dict[str, Any]) -> tuple[str | None, str | None]:
    """The remote and the ref in an installer's record of where a package came from (PEP 610)."""
    url = record["url"]
    if "vcs_info" in record:
        return url, record["vcs_info"]["commit_id"]
    if archive := _ARCHIVE.fullmatch(url):
        return archive[1], archive[2]
    if "dir_info" in record and ((folder := Path(url2pathname(urlsplit(url).path))) / ".git").exists():
        with closing(Repository(folder)) as clone:
            # The clone's own commits may never have been pushed.
            return url_of(clone, "origin"), clone.attempt("merge-base", "HEAD", "origin/HEAD")
    return None, None
