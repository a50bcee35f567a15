"""Adds the GitHub workflows that run govbot."""

import re
from importlib.resources import files

from govbot.base import limits
from govbot.commands.editing.document import Document
from govbot.commands.editing.draft import Draft

_FOLDER = ".github/workflows"

_RUNS = {"check": rb"uses:[^\n#]*/govbot\b|govbot action", "audit": rb"govbot audit"}


def has_workflow(job: str, draft: Draft) -> bool:
    """Whether some workflow runs this job, which is `check` or `audit`."""
    paths = [path for path in draft.below(_FOLDER) if not draft.is_link(path)]
    return any(re.search(_RUNS[job], draft.read(path, limits.SETTINGS_FILE)) for path in paths)


def add_workflows(draft: Draft, *, forks: bool) -> None:
    """Drafts the check and audit workflows, unless the file exists or another workflow does that job."""
    checking = ["govbot-signal.yml", "govbot-forks.yml"] if forks else ["govbot.yml"]
    for job, names in ("check", checking), ("audit", ["govbot-audit.yml"]):
        if not has_workflow(job, draft) and not any(f"{_FOLDER}/{name}" in draft for name in names):
            for name in names:
                draft.put(Document((files("govbot.github") / "workflows" / name).read_bytes(), f"{_FOLDER}/{name}"))
