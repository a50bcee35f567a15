"""Whether a review still starts govbot once a pull request has edited the workflows.

GitHub takes a review's workflows from the pull request's own merge, so a pull request can keep a dismissal from being
heard, and its passing status would stand.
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
from govbot_rules.checks.policy_change import reviews_unheard
from govbot_rules.core.findings import Finding

_SIGNAL = "govbot-signal"
_REVIEW_TYPES = frozenset({"submitted", "dismissed"})
_RUNS_GOVBOT = re.compile(r"/govbot(@|$)|govbot action")
_HOSTED_RUNNER = re.compile(r"(ubuntu|windows|macos)-(latest|slim|\d[\d.]*)(-arm)?")
_ALWAYS = re.compile(r"(\$\{\{)?\s*(true|always\(\))\s*(\}\})?", re.IGNORECASE)
# With any other key, GitHub refuses the file.
_WORKFLOW_KEYS = {"name", "run-name", "on", "permissions", "env", "defaults", "concurrency", "jobs"}
# Any other key of a job may keep it from starting, as `if`, `needs` and `environment` do.
_HARMLESS_JOB_KEYS = {"name", "permissions", "env", "defaults", "outputs", "steps", "timeout-minutes", "concurrency"}

_Workflow = Mapping[str, Any]


class _Route(Struct, frozen=True):
    """A way from a review to a run of govbot."""

    path: str
    types: frozenset[str]
    conditions: frozenset[str]  # the settings that may keep it from running


def unheard_reviews(tip: Tree, base: Tree, head: Tree) -> list[Finding]:
    """A finding if a kind of review starts govbot at `tip`, and may not with the change from `base` to `head`."""
    changed = list(filter(_is_workflow, head.changed_since(base)))
    if not changed:
        return []
    before = _workflows(tip, list(filter(_is_workflow, tip.entries)))
    after = {path: before[path] for path in before if path not in changed} | _workflows(head, changed)
    signals = {_SIGNAL, *(name for workflow in before.values() for name in _awaited(workflow))}
    old, new = list(_routes(before, signals)), list(_routes(after, signals))
    accepted = frozenset[str]().union(*(route.conditions for route in old))
    heard = {kind for route in new if route.conditions <= accepted for kind in route.types}
    lost = {route.path: route.types - heard for route in old}
    return [reviews_unheard(path, sorted(types)) for path, types in lost.items() if types]


def _is_workflow(path: str) -> bool:
    return dirname(path) == ".github/workflows" and path.endswith((".yml", ".yaml"))


def _workflows(tree: Tree, paths: Collection[str]) -> dict[str, _Workflow]:
    """Those that GitHub could load."""
    present, loaded = [path for path in paths if path in tree], {}
    tree.prefetch(present)
    for path in present:
        try:
            documents = load_documents(text_of(tree.read(path, limits.SETTINGS_FILE), path), path)
        except Unreadable:
            continue
        if len(documents) == 1 and _mapping(documents[0]).keys() <= _WORKFLOW_KEYS:
            loaded[path] = _mapping(documents[0])
    return loaded


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _triggers(workflow: _Workflow) -> dict[str, Mapping[str, Any]]:
    events = workflow.get("on")
    if isinstance(events, Mapping):
        return {event: _mapping(options) for event, options in events.items()}
    return {str(event): {} for event in _listed(events)}


def _awaited(workflow: _Workflow) -> list[str]:
    """The workflows whose end starts this one, if it is govbot's."""
    names = _listed(_triggers(workflow).get("workflow_run", {}).get("workflows"))
    return list(map(str, names)) if "govbot" in str(workflow.get("jobs")) else []


def _routes(workflows: Mapping[str, _Workflow], signals: Collection[str]) -> Iterator[_Route]:
    for path, workflow in workflows.items():
        if (trigger := _triggers(workflow).get("pull_request_review")) is None:
            continue
        types = _REVIEW_TYPES.intersection(map(str, _listed(trigger.get("types", list(_REVIEW_TYPES)))))
        filters = {f"{key}: {value}" for key, value in trigger.items() if key != "types"}
        jobs = [_mapping(job) for job in _mapping(workflow.get("jobs")).values()]
        if jobs and str(workflow.get("name", path)) in signals:
            # A signal is given only when all of its jobs have ended.
            yield _Route(path, types, frozenset(filters.union(*map(_job_conditions, jobs))))
        for job in jobs:
            for step in map(_mapping, _listed(job.get("steps"))):
                if _RUNS_GOVBOT.search(str(step.get("uses") or step.get("run"))):
                    yield _Route(path, types, frozenset({*filters, *_job_conditions(job), *_condition(step)}))


def _job_conditions(job: Mapping[str, Any]) -> Iterator[str]:
    yield from _condition(job)
    if not _HOSTED_RUNNER.fullmatch(runner := " ".join(map(str, _listed(job.get("runs-on"))))):
        yield f"runs-on: {runner}"
    steps = list(map(_mapping, _listed(job.get("steps"))))
    if not steps or not all(step.get("run") or step.get("uses") for step in steps):
        yield "steps that GitHub refuses"
    yield from (f"{key}: {job[key]}" for key in job.keys() - _HARMLESS_JOB_KEYS - {"if", "runs-on"})


def _condition(job_or_step: Mapping[str, Any]) -> list[str]:
    condition = str(job_or_step.get("if", True))
    return [] if _ALWAYS.fullmatch(condition) else [f"if: {condition}"]
