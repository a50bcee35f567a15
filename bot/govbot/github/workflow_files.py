"""Reads a repository's workflows, to learn how they run govbot."""

import re
from collections.abc import Iterable, Mapping
from posixpath import dirname
from typing import Any

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.streams import text_of
from govbot.formats.yaml_values import load_documents
from govbot.repo.trees import Tree

_FOLDER = ".github/workflows"
_RUNS_GOVBOT = re.compile(r"/govbot(@|$)|govbot action")
_PULLS_DVC = re.compile(r"dvc\b.* (pull|fetch)\b")
# With any other key, GitHub refuses the file.
_WORKFLOW_KEYS = {"name", "run-name", "on", "permissions", "env", "defaults", "concurrency", "jobs"}

Keys = Mapping[str, Any]  # those of a workflow, a job, a step or an event


def hears_commands(tree: Tree) -> bool:
    """Whether a workflow runs govbot for a comment, with a token that may push."""
    for workflow in load_workflows(tree).values():
        for job in jobs_of(workflow) if "issue_comment" in events_of(workflow) else ():
            permissions = job.get("permissions", workflow.get("permissions"))
            if govbot_steps(job) and (permissions == "write-all" or _as_keys(permissions).get("contents") == "write"):
                return True
    return False


def workflows_with_inputs(tree: Tree, *, results: bool, dvc: bool) -> list[str]:
    """The paths of the workflows that give govbot `results`, or pull `dvc` data for it. No other run sees those."""
    return [
        path
        for path, workflow in load_workflows(tree).items()
        for job in jobs_of(workflow)
        for step in govbot_steps(job)
        if not _as_keys(step.get("with")).get("audit")
        if (results and _takes_results(step)) or (dvc and _PULLS_DVC.search(str(job.get("steps"))))
    ]


def _takes_results(step: Keys) -> bool:
    return bool(_as_keys(step.get("with")).get("results")) or "--results" in str(step.get("run"))


def is_workflow(path: str) -> bool:
    return dirname(path) == _FOLDER and path.endswith((".yml", ".yaml"))


def load_workflows(tree: Tree, paths: Iterable[str] | None = None) -> dict[str, Keys]:
    """The workflows at these paths, by default all, without those that GitHub would refuse to load."""
    present = [path for path in (tree.below(_FOLDER) if paths is None else paths) if is_workflow(path) and path in tree]
    tree.prefetch(present)
    loaded = {}
    for path in present:
        try:
            documents = load_documents(text_of(tree.read(path, limits.SETTINGS_FILE), path), path)
        except Unreadable:
            continue
        if len(documents) == 1 and _as_keys(documents[0]).keys() <= _WORKFLOW_KEYS:
            loaded[path] = _as_keys(documents[0])
    return loaded


def events_of(workflow: Keys) -> dict[str, Keys]:
    """The events in the workflow's `on`, each with its options."""
    events = workflow.get("on")
    if isinstance(events, Mapping):
        return {event: _as_keys(options) for event, options in events.items()}
    return {str(event): {} for event in as_list(events)}


def jobs_of(workflow: Keys) -> list[Keys]:
    return list(map(_as_keys, _as_keys(workflow.get("jobs")).values()))


def steps_of(job: Keys) -> list[Keys]:
    return list(map(_as_keys, as_list(job.get("steps"))))


def govbot_steps(job: Keys) -> list[Keys]:
    return [step for step in steps_of(job) if _RUNS_GOVBOT.search(str(step.get("uses") or step.get("run")))]


def _as_keys(value: Any) -> Keys:
    return value if isinstance(value, Mapping) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
