"""Adds the GitHub workflows that run govbot, with the address of its Action: `OWNER/NAME@REF`."""

import json
import re
from contextlib import closing, suppress
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from govbot.base import limits
from govbot.base.errors import CannotRun
from govbot.commands.editing.draft import Draft
from govbot.repo.remotes import hosted_at, url_of
from govbot.repo.repository import Repository
from govbot_rules.core.text import code

_FOLDER = ".github/workflows"
_PLACEHOLDER = "OWNER/govbot@main"
_UPLOAD_STEP = "      - name: Keep the page"  # the last of its workflow

_ACTION = rb"uses:[^\n#]*/govbot\b|govbot action|teams-token:"
_RECHECK = rb"\brecheck: *[\"']?true|govbot action[^\n]* --recheck"
# For each job, what a workflow that does it must contain.
_RUNS = {
    "check": (_ACTION, rb"(?<![.\w])(pull_request\w*|workflow_run|workflow_call)\b"),
    "fix": (_ACTION, rb"\bissue_comment\b"),
    "recheck": (_RECHECK, rb"\bpush\b"),
    "waivers": (_RECHECK, rb"\bschedule:"),
    "tags": (rb"govbot tag|" + _ACTION, rb"\bpush\b", rb"contents: *write"),
    "audit": (rb"govbot audit|/govbot\b[^\n]*\s+with:\s+audit:",),
}

_ADDRESS = re.compile(r"(\w[\w-]*/[\w.-]+?)(?:\.git)?(?:@(\w[\w./+-]*))?", re.ASCII)
_ARCHIVE = re.compile(r"(.+)/archive/(?:refs/(?:heads|tags)/)?(.+)\.(?:zip|tar\.gz)")


def has_workflow(job: str, draft: Draft) -> bool:
    """Whether some workflow runs this job, which is `check`, `fix`, `recheck`, `waivers`, `tags` or `audit`."""
    paths = [path for path in draft.below(_FOLDER) if not draft.is_link(path)]
    texts = (draft.read(path, limits.SETTINGS_FILE) for path in paths)
    return any(all(re.search(pattern, text) for pattern in _RUNS[job]) for text in texts)


def add_workflows(draft: Draft, *, forks: bool, tags: bool, action: str | None) -> bool:
    """Drafts each job's workflows, unless the file exists or another workflow does that job.

    `action` is the value of `--action`. Returns whether a workflow was left with a placeholder for govbot's address.
    """
    host, _ = hosted_at(url_of(draft.repository, "origin") or "") or (None, None)
    address = _parse_address(action) if action is not None else _installed_address(host)
    has_placeholder = False
    checking = ["govbot-signal.yml", "govbot-forks.yml"] if forks else ["govbot.yml"]
    others = ["fix", "recheck", "waivers", "audit", *(["tags"] if tags else [])]
    for job, names in ("check", checking), *((job, [f"govbot-{job}.yml"]) for job in others):
        if not has_workflow(job, draft) and not any(f"{_FOLDER}/{name}" in draft for name in names):
            for name in names:
                text = _workflow(name, address, host)
                has_placeholder |= _PLACEHOLDER in text
                draft.put_content(f"{_FOLDER}/{name}", text.encode())
    return has_placeholder


def _workflow(name: str, address: str | None, host: str | None) -> str:
    """The text of a workflow for a repository on `host`. Only GitHub's own hosts get the step that uploads."""
    text = (files("govbot.github") / "workflows" / name).read_text(encoding="utf-8")
    if not (host == "github.com" or (host or "").endswith(".ghe.com")):
        text = text.partition(_UPLOAD_STEP)[0]
    return text.replace(_PLACEHOLDER, address or _PLACEHOLDER)


def _parse_address(text: str) -> str:
    """The value of `--action`, with `@main` if it names no ref."""
    if not (found := _ADDRESS.fullmatch(text.strip())):
        raise CannotRun(f"{code(text)} is not an Action's address. Write it as `acme/govbot` or `acme/govbot@v1`.")
    return f"{found[1]}@{found[2] or 'main'}"


def _installed_address(host: str | None) -> str | None:
    """The repository and commit that govbot was installed from, if that is on github.com or on `host`."""
    with suppress(metadata.PackageNotFoundError, ValueError, LookupError, CannotRun, OSError):
        url, ref = _origin_of(json.loads(metadata.distribution("govbot").read_text("direct_url.json") or "{}"))
        if ref and (hosted := hosted_at(url or "")) and hosted[0] in ("github.com", host):
            return _parse_address(f"{hosted[1]}@{ref}")
    return None


def _origin_of(record: dict[str, Any]) -> tuple[str | None, str | None]:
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
