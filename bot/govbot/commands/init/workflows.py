"""Adds the GitHub workflows that run govbot."""

import re
from importlib.resources import files

from govbot.base import limits
from govbot.commands.editing.document import Document
from govbot.commands.editing.draft import Draft
from govbot.commands.init.action_address import installed_address, parse_address
from govbot.repo.remotes import hosted_at, url_of

_FOLDER = ".github/workflows"
PLACEHOLDER = "OWNER/govbot@main"
_UPLOAD_STEP = "      - name: Keep the page"  # the last of its workflow

_ACTION = rb"uses:[^\n#]*/govbot\b|govbot action|teams-token:"
# For each job, what a workflow that does it must contain.
_RUNS = {
    "check": (_ACTION, rb"(?<![.\w])(pull_request\w*|workflow_run|workflow_call)\b"),
    "fix": (_ACTION, rb"\bissue_comment\b"),
    "recheck": (rb"\brecheck: *[\"']?true|govbot action[^\n]* --recheck",),
    "tags": (rb"govbot tag|" + _ACTION, rb"\bpush\b", rb"contents: *write"),
    "audit": (rb"govbot audit|/govbot\b[^\n]*\s+with:\s+audit:",),
}


def has_workflow(job: str, draft: Draft) -> bool:
    """Whether some workflow runs this job, which is `check`, `fix`, `recheck`, `tags` or `audit`."""
    paths = [path for path in draft.below(_FOLDER) if not draft.is_link(path)]
    texts = (draft.read(path, limits.SETTINGS_FILE) for path in paths)
    return any(all(re.search(pattern, text) for pattern in _RUNS[job]) for text in texts)


def add_workflows(draft: Draft, *, forks: bool, tags: bool, action: str | None) -> bool:
    """Drafts each job's workflows, unless the file exists or another workflow does that job.

    `action` is the value of `--action`. Returns whether a workflow was left with `PLACEHOLDER` for govbot's address.
    """
    host, _ = hosted_at(url_of(draft.repository, "origin") or "") or (None, None)
    address = parse_address(action) if action is not None else installed_address(host)
    has_placeholder = False
    checking = ["govbot-signal.yml", "govbot-forks.yml"] if forks else ["govbot.yml"]
    others = ["fix", "recheck", "audit", *(["tags"] if tags else [])]
    for job, names in ("check", checking), *((job, [f"govbot-{job}.yml"]) for job in others):
        if not has_workflow(job, draft) and not any(f"{_FOLDER}/{name}" in draft for name in names):
            for name in names:
                text = _workflow(name, address, host)
                has_placeholder |= PLACEHOLDER in text
                draft.put(Document(text.encode(), f"{_FOLDER}/{name}"))
    return has_placeholder


def _workflow(name: str, address: str | None, host: str | None) -> str:
    """The text of a workflow for a repository on `host`. Only GitHub's own hosts get the step that uploads."""
    text = (files("govbot.github") / "workflows" / name).read_text(encoding="utf-8")
    if not (host == "github.com" or (host or "").endswith(".ghe.com")):
        text = text.partition(_UPLOAD_STEP)[0]
    return text.replace(PLACEHOLDER, address or PLACEHOLDER)
