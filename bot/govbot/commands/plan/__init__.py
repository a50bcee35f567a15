"""`govbot plan`: the fewest rows to add so that a dataset meets every minimum and target.

A small model of group totals gives a lower bound. Rows are then built one axis at a time, which usually meets that
bound and so proves it. Where it does not, a model with a variable for each combination of groups settles the matter.
"""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import CannotRun
from govbot.commands.dataset_choice import choose_dataset, require_readable
from govbot.dataset.unread import require_all_rows
from govbot.dataset.versions import read_rows, version_of
from govbot.pipeline.check import today
from govbot.repo.repository import Repository
from govbot.scope.change import scope_of_audit
from govbot_rules.case import Case
from govbot_rules.config.policy import Minimums, Pairwise, Policy, Representation
from govbot_rules.core.findings import Finding
from govbot_rules.engine import judge_dataset
from govbot_rules.facts.dataset import DatasetFacts, Profile, Version


class Addition(Struct, frozen=True):
    """A number of rows to add that all have the same groups."""

    groups: Mapping[str, str | tuple[str, ...]]  # several on a `multi` axis; an axis to leave blank is absent
    count: int

    def groups_on(self, axis: str) -> tuple[str, ...]:
        groups = self.groups.get(axis, ())
        return (groups,) if isinstance(groups, str) else groups


class Plan(Struct, frozen=True, kw_only=True):
    """The rows to add. This is the JSON that `plan` prints."""

    total: int
    optimal: bool  # whether it is proven that no plan is smaller
    at_least: int  # no plan has fewer rows
    rows: tuple[Addition, ...]


class DatasetPlan(Struct, frozen=True):
    """A plan, with the name and the present rows of the dataset that it is for."""

    name: str
    profile: Profile
    plan: Plan


def plan(
    repository: Repository,
    dataset: str | None = None,
    *,
    head: str | None = None,
    policy_file: Path | None = None,
    seconds: float,
) -> DatasetPlan:
    """Plans for one dataset, searching for up to `seconds`. Raises `CannotRun` if no plan is found."""
    scope = scope_of_audit(repository, head, policy_file, None)
    folder = choose_dataset(dataset, scope)
    reading = read_rows(None, folder)
    version = version_of(folder, reading.head, reading.counted.profile if reading.counted else None, reading.problems)
    profile = require_readable(version)
    if reading.head:
        require_all_rows(reading.head, profile)
    return DatasetPlan(scope.name_of(folder.path), profile, plan_for(version, scope.policy_for(folder.path), seconds))


def plan_for(version: Version, policy: Policy, seconds: float) -> Plan:
    """Searches for a plan, then has the rules confirm that it closes every gap."""
    profile, policy = version.profile, _without_rules_that_are_off(policy)
    assert profile
    case = Case(DatasetFacts(name="", base=None, head=version), policy)
    gaps = _unmet_findings(case)
    if not gaps:
        return Plan(total=0, optimal=True, at_least=0, rows=())
    if case.cells is None:
        raise CannotRun(f"{gaps[0].message} {gaps[0].fix}")
    from govbot.commands.plan.constraints import Constraints
    from govbot.commands.plan.search import search

    optional = [name for name, axis in (version.manifest.axes or {}).items() if axis.optional]
    constraints = Constraints(profile, policy, optional)
    new_rows, bound = search(constraints, seconds)
    rows = []
    for combination, n in sorted(new_rows.items(), key=lambda item: (-item[1], item[0])):
        by_axis = zip(constraints.axes, combination, strict=True)
        rows.append(Addition({axis.name: groups if groups[1:] else groups[0] for axis, groups in by_axis if groups}, n))
    after = replace(version, profile=constraints.after(new_rows).profile)
    if left := _unmet_findings(Case(replace(case.facts, head=after), policy)):
        raise CannotRun(f"The plan that was found fails its check: {left[0].message} Please report this.")
    return Plan(total=new_rows.total(), optimal=new_rows.total() == bound, at_least=bound, rows=tuple(rows))


def _without_rules_that_are_off(policy: Policy) -> Policy:
    """The policy with the thresholds of each rule that is `off` relaxed, so that the plan ignores them."""
    lax = {
        "minimums": ("minimums", Minimums.parse({"rows": 0, "group": 0, "axes": 0})),
        "pairwise-minimum": ("pairwise", Pairwise.parse({"min": 0})),
        "representation": ("representation", Representation.parse({"warn": 100, "document": 100})),
    }
    return policy.model_copy(update=dict(lax[rule] for rule, to in policy.rules.items() if to == "off" and rule in lax))


def _unmet_findings(case: Case) -> list[Finding]:
    """The gaps that added rows can close, waived or not. That no axis has targets is not one of them."""
    findings = judge_dataset(case, today(), (), only=["pairwise-minimum", "representation", "minimums"])
    return [finding for finding in findings if finding.subject or finding.rule != "representation"]
