"""Adds the GitHub workflows that run govbot."""

import re
from importlib.resources import files

from govbot.base import limits
from govbot.commands.editing.document import Document
from govbot.commands.editing.draft import Draft

_FOLDER = ".github/workflows"

_ACTION = rb"uses:[^\n#]*/govbot\b|govbot action"
# For each job, what a workflow that does it must contain.
_RUNS = {
    "check": (_ACTION, rb"(?<![.\w])(pull_request\w*|workflow_run|workflow_call)\b"),
    "fix": (_ACTION, rb"\bissue_comment\b"),
    "tags": (rb"govbot tag|" + _ACTION, rb"\bpush\b", rb"contents: *write"),
    "audit": (rb"govbot audit",),
}


def has_workflow(job: str, draft: Draft) -> bool:
    """Whether some workflow runs this job, which is `check`, `fix`, `tags` or `audit`."""
    paths = [path for path in draft.below(_FOLDER) if not draft.is_link(path)]
    texts = (draft.read(path, limits.SETTINGS_FILE) for path in paths)
    return any(all(re.search(pattern, text) for pattern in _RUNS[job]) for text in texts)


def add_workflows(draft: Draft, *, forks: bool, tags: bool) -> None:
    """Drafts each job's workflows, unless the file exists or another workflow does that job."""
    checking = ["govbot-signal.yml", "govbot-forks.yml"] if forks else ["govbot.yml"]
    others = ["fix", "audit", *(["tags"] if tags else [])]
    for job, names in ("check", checking), *((job, [f"govbot-{job}.yml"]) for job in others):
        if not has_workflow(job, draft) and not any(f"{_FOLDER}/{name}" in draft for name in names):
            for name in names:
                draft.put(Document((files("govbot.github") / "workflows" / name).read_bytes(), f"{_FOLDER}/{name}"))
