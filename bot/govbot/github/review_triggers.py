"""Detects workflow edits after which a review no longer would.

For a review, GitHub runs the workflows of the pull request's merge commit. A pull request could thus stop govbot from
running when an approval is dismissed, and keep its passing status.
"""

import re
from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct

from govbot.github.workflow_files import (
    Keys,
    as_list,
    events_of,
    govbot_steps,
    is_workflow,
    jobs_of,
    load_workflows,
    steps_of,
)
from govbot.repo.trees import Tree

_SIGNAL_WORKFLOW = "govbot-signal"
_REVIEW_TYPES = frozenset({"submitted", "dismissed"})
_HOSTED_RUNNER = re.compile(r"(ubuntu|windows|macos)-(latest|slim|\d[\d.]*)(-arm)?")
_ALWAYS = re.compile(r"(\$\{\{)?\s*(true|always\(\))\s*(\}\})?", re.IGNORECASE)
# Any other key of a job may keep it from starting, as `if`, `needs` and `environment` do.
_HARMLESS_JOB_KEYS = {"name", "permissions", "env", "defaults", "outputs", "steps", "timeout-minutes", "concurrency"}


class _Trigger(Struct, frozen=True):
    """One way for a review to start govbot: directly, or through a signal workflow that govbot's waits for."""

    path: str
    types: frozenset[str]
    conditions: frozenset[str]  # the settings that may keep it from running


def unheard_reviews(tip: Tree, base: Tree, head: Tree) -> dict[str, list[str]]:
    """By workflow, the types of review that start govbot at `tip`, but may not after the change `base` to `head`."""
    changed = list(filter(is_workflow, head.changed_since(base)))
    if not changed:
        return {}
    before = load_workflows(tip)
    after = {path: before[path] for path in before if path not in changed} | load_workflows(head, changed)
    signals = {_SIGNAL_WORKFLOW, *(name for workflow in before.values() for name in _awaited_workflows(workflow))}
    old, new = list(_review_triggers(before, signals)), list(_review_triggers(after, signals))
    known_conditions = frozenset[str]().union(*(trigger.conditions for trigger in old))
    still_handled = {kind for trigger in new if trigger.conditions <= known_conditions for kind in trigger.types}
    lost = {trigger.path: trigger.types - still_handled for trigger in old}
    return {path: sorted(types) for path, types in lost.items() if types}


def _awaited_workflows(workflow: Keys) -> list[str]:
    """The names in `on.workflow_run.workflows`, if this workflow runs govbot."""
    names = as_list(events_of(workflow).get("workflow_run", {}).get("workflows"))
    return list(map(str, names)) if "govbot" in str(workflow.get("jobs")) else []


def _review_triggers(workflows: Mapping[str, Keys], signals: Collection[str]) -> Iterator[_Trigger]:
    for path, workflow in workflows.items():
        if (event := events_of(workflow).get("pull_request_review")) is None:
            continue
        types = _REVIEW_TYPES.intersection(map(str, as_list(event.get("types", list(_REVIEW_TYPES)))))
        filters = {f"{key}: {value}" for key, value in event.items() if key != "types"}
        jobs = jobs_of(workflow)
        if jobs and str(workflow.get("name", path)) in signals:
            # `workflow_run` fires only when all jobs of this workflow have ended.
            yield _Trigger(path, types, frozenset(filters.union(*map(_job_conditions, jobs))))
        for job in jobs:
            for step in govbot_steps(job):
                yield _Trigger(path, types, frozenset({*filters, *_job_conditions(job), *_condition(step)}))


def _job_conditions(job: Keys) -> Iterator[str]:
    """The job's settings that may keep it from running."""
    yield from _condition(job)
    if not _HOSTED_RUNNER.fullmatch(runner := " ".join(map(str, as_list(job.get("runs-on"))))):
        yield f"runs-on: {runner}"
    steps = steps_of(job)
    if not steps or not all(step.get("run") or step.get("uses") for step in steps):
        yield "steps that GitHub refuses"
    yield from (f"{key}: {job[key]}" for key in job.keys() - _HARMLESS_JOB_KEYS - {"if", "runs-on"})


def _condition(job_or_step: Keys) -> list[str]:
    condition = str(job_or_step.get("if", True))
    return [] if _ALWAYS.fullmatch(condition) else [f"if: {condition}"]
