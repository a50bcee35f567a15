"""Reads which events start govbot, and detects workflow edits after which a review no longer would.

For a review, GitHub runs the workflows of the pull request's merge commit. A pull request could thus stop govbot from
running when an approval is dismissed, and keep its passing status.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from posixpath import dirname
from typing import Any

from msgspec import Struct

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.streams import text_of
from govbot.formats.yaml_values import load_documents
from govbot.repo.trees import Tree

_SIGNAL_WORKFLOW = "govbot-signal"
_REVIEW_TYPES = frozenset({"submitted", "dismissed"})
_RUNS_GOVBOT = re.compile(r"/govbot(@|$)|govbot action")
_HOSTED_RUNNER = re.compile(r"(ubuntu|windows|macos)-(latest|slim|\d[\d.]*)(-arm)?")
_ALWAYS = re.compile(r"(\$\{\{)?\s*(true|always\(\))\s*(\}\})?", re.IGNORECASE)
# With any other key, GitHub refuses the file.
_WORKFLOW_KEYS = {"name", "run-name", "on", "permissions", "env", "defaults", "concurrency", "jobs"}
# Any other key of a job may keep it from starting, as `if`, `needs` and `environment` do.
_HARMLESS_JOB_KEYS = {"name", "permissions", "env", "defaults", "outputs", "steps", "timeout-minutes", "concurrency"}

_Workflow = Mapping[str, Any]


class _Trigger(Struct, frozen=True):
    """One way for a review to start govbot: directly, or through a signal workflow that govbot's waits for."""

    path: str
    types: frozenset[str]
    conditions: frozenset[str]  # the settings that may keep it from running


def unheard_reviews(tip: Tree, base: Tree, head: Tree) -> dict[str, list[str]]:
    """By workflow, the types of review that start govbot at `tip`, but may not after the change `base` to `head`."""
    changed = list(filter(_is_workflow, head.changed_since(base)))
    if not changed:
        return {}
    before = _load_workflows(tip, list(filter(_is_workflow, tip.entries)))
    after = {path: before[path] for path in before if path not in changed} | _load_workflows(head, changed)
    signals = {_SIGNAL_WORKFLOW, *(name for workflow in before.values() for name in _awaited_workflows(workflow))}
    old, new = list(_review_triggers(before, signals)), list(_review_triggers(after, signals))
    known_conditions = frozenset[str]().union(*(trigger.conditions for trigger in old))
    still_handled = {kind for trigger in new if trigger.conditions <= known_conditions for kind in trigger.types}
    lost = {trigger.path: trigger.types - still_handled for trigger in old}
    return {path: sorted(types) for path, types in lost.items() if types}


def hears_commands(tree: Tree) -> bool:
    """Whether a workflow runs govbot for a comment, with a token that may push."""
    for workflow in _load_workflows(tree, list(filter(_is_workflow, tree.entries))).values():
        for job in map(_as_mapping, _as_mapping(workflow.get("jobs")).values()):
            steps = map(_as_mapping, _as_list(job.get("steps")))
            permissions = job.get("permissions", workflow.get("permissions"))
            if (
                "issue_comment" in _events(workflow)
                and (permissions == "write-all" or _as_mapping(permissions).get("contents") == "write")
                and any(_RUNS_GOVBOT.search(str(step.get("uses") or step.get("run"))) for step in steps)
            ):
                return True
    return False


def _is_workflow(path: str) -> bool:
    return dirname(path) == ".github/workflows" and path.endswith((".yml", ".yaml"))


def _load_workflows(tree: Tree, paths: Collection[str]) -> dict[str, _Workflow]:
    """The workflows at these paths, without those that GitHub would refuse to load."""
    present, loaded = [path for path in paths if path in tree], {}
    tree.prefetch(present)
    for path in present:
        try:
            documents = load_documents(text_of(tree.read(path, limits.SETTINGS_FILE), path), path)
        except Unreadable:
            continue
        if len(documents) == 1 and _as_mapping(documents[0]).keys() <= _WORKFLOW_KEYS:
            loaded[path] = _as_mapping(documents[0])
    return loaded


def _as_mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _events(workflow: _Workflow) -> dict[str, Mapping[str, Any]]:
    """The events in the workflow's `on`, each with its options."""
    events = workflow.get("on")
    if isinstance(events, Mapping):
        return {event: _as_mapping(options) for event, options in events.items()}
    return {str(event): {} for event in _as_list(events)}


def _awaited_workflows(workflow: _Workflow) -> list[str]:
    """The names in `on.workflow_run.workflows`, if this workflow runs govbot."""
    names = _as_list(_events(workflow).get("workflow_run", {}).get("workflows"))
    return list(map(str, names)) if "govbot" in str(workflow.get("jobs")) else []


def _review_triggers(workflows: Mapping[str, _Workflow], signals: Collection[str]) -> Iterator[_Trigger]:
    for path, workflow in workflows.items():
        if (event := _events(workflow).get("pull_request_review")) is None:
            continue
        types = _REVIEW_TYPES.intersection(map(str, _as_list(event.get("types", list(_REVIEW_TYPES)))))
        filters = {f"{key}: {value}" for key, value in event.items() if key != "types"}
        jobs = [_as_mapping(job) for job in _as_mapping(workflow.get("jobs")).values()]
        if jobs and str(workflow.get("name", path)) in signals:
            # `workflow_run` fires only when all jobs of this workflow have ended.
            yield _Trigger(path, types, frozenset(filters.union(*map(_job_conditions, jobs))))
        for job in jobs:
            for step in map(_as_mapping, _as_list(job.get("steps"))):
                if _RUNS_GOVBOT.search(str(step.get("uses") or step.get("run"))):
                    yield _Trigger(path, types, frozenset({*filters, *_job_conditions(job), *_condition(step)}))


def _job_conditions(job: Mapping[str, Any]) -> Iterator[str]:
    """The job's settings that may keep it from running."""
    yield from _condition(job)
    if not _HOSTED_RUNNER.fullmatch(runner := " ".join(map(str, _as_list(job.get("runs-on"))))):
        yield f"runs-on: {runner}"
    steps = list(map(_as_mapping, _as_list(job.get("steps"))))
    if not steps or not all(step.get("run") or step.get("uses") for step in steps):
        yield "steps that GitHub refuses"
    yield from (f"{key}: {job[key]}" for key in job.keys() - _HARMLESS_JOB_KEYS - {"if", "runs-on"})


def _condition(job_or_step: Mapping[str, Any]) -> list[str]:
    condition = str(job_or_step.get("if", True))
    return [] if _ALWAYS.fullmatch(condition) else [f"if: {condition}"]
