"""`govbot plan`: the fewest rows to add so that a dataset meets every minimum and target.

A small model of group totals gives a lower bound. Rows are then built one axis at a time, which usually meets that
bound and so proves it. Where it does not, a model with a variable for each combination of groups settles the matter.
"""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import CannotRun
from govbot.commands.dataset_choice import choose_dataset, policy_for, require_readable
from govbot.dataset.versions import read_rows, version_of
from govbot.repo.repository import Repository
from govbot.scope.change import scope_of_audit
from govbot_rules.case import Case
from govbot_rules.checks import minimums, pairwise_minimum, representation
from govbot_rules.config.policy import Minimums, Pairwise, Policy, Representation
from govbot_rules.core.findings import Finding
from govbot_rules.facts.dataset import DatasetFacts, Profile, Version


class Addition(Struct, frozen=True):
    groups: Mapping[str, str | tuple[str, ...]]  # several on a `multi` axis; an axis to leave blank is absent
    count: int

    def groups_on(self, axis: str) -> tuple[str, ...]:
        groups = self.groups.get(axis, ())
        return (groups,) if isinstance(groups, str) else groups


class Plan(Struct, frozen=True, kw_only=True):
    total: int
    optimal: bool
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
    return DatasetPlan(scope.name_of(folder.path), profile, plan_for(version, policy_for(folder, scope), seconds))


def plan_for(version: Version, policy: Policy, seconds: float) -> Plan:
    profile, policy = version.profile, _without_rules_that_are_off(policy)
    assert profile
    case = Case(DatasetFacts(name="", base=None, head=version), policy)
    gaps = _gaps(case)
    if not gaps:
        return Plan(total=0, optimal=True, at_least=0, rows=())
    if case.cells is None:
        raise CannotRun(f"{gaps[0].message} {gaps[0].fix}")
    from govbot.commands.plan.constraints import Constraints
    from govbot.commands.plan.search import search

    optional = [name for name, axis in (version.manifest.axes or {}).items() if axis.optional]
    needs = Constraints(profile, policy, optional)
    kinds, bound = search(needs, seconds)
    rows = tuple(
        Addition({axis.name: own if own[1:] else own[0] for axis, own in zip(needs.axes, kind, strict=True) if own}, n)
        for kind, n in sorted(kinds.items(), key=lambda own: (-own[1], own[0]))
    )
    after = replace(version, profile=needs.after(kinds).profile)
    if left := _gaps(Case(replace(case.facts, head=after), policy)):
        raise CannotRun(f"The plan that was found fails its check: {left[0].message} Please report this.")
    return Plan(total=kinds.total(), optimal=kinds.total() == bound, at_least=bound, rows=rows)


def _without_rules_that_are_off(policy: Policy) -> Policy:
    lax = {
        "minimums": ("minimums", Minimums.parse({"rows": 0, "group": 0, "axes": 0})),
        "pairwise-minimum": ("pairwise", Pairwise.parse({"min": 0})),
        "representation": ("representation", Representation.parse({"warn": 100, "document": 100})),
    }
    return policy.model_copy(update=dict(lax[rule] for rule, to in policy.rules.items() if to == "off" and rule in lax))


def _gaps(case: Case) -> list[Finding]:
    off_target = [own for own in representation.check(case) if own.subject]
    return [*pairwise_minimum.check(case), *off_target, *minimums.check(case)]
