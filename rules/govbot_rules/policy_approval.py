"""The pending half of `policy-change`."""

from collections.abc import Sequence

from govbot_rules.checks.policy_change import RULE
from govbot_rules.findings import Finding
from govbot_rules.judge import covers
from govbot_rules.policy import Policy, Reviews, Waiver
from govbot_rules.quorum import weigh
from govbot_rules.report import Approvals
from govbot_rules.reviews import Ballot, People
from govbot_rules.settings import KeyChange
from govbot_rules.text import code, some


def review(
    policy: Policy,
    changes: Sequence[KeyChange],
    new_waivers: Sequence[Waiver],
    first: bool,
    ballot: Ballot,
    people: People,
) -> tuple[Approvals, list[Finding]]:
    """`policy` is the one whose major approvals are needed."""
    keys = list(dict.fromkeys(change.key for change in changes))
    quorums = [policy.reviews]
    if first and people.permission(people.author) == "admin":
        quorums = [Reviews.parse({"major": {"count": 0}})]
    # Otherwise fewer people could take from a dataset the stricter reviews that it has of its own.
    quorums += [policy.for_dataset(name).reviews for name in policy.overrides if _concern(name, keys, new_waivers)]
    what = f"{'The first policy' if first else 'The change of policy'} ({some(map(code, keys), 10)})"
    outcomes = [weigh(RULE, what, reviews, "major", ballot, people) for reviews in quorums]
    return next((outcome for outcome in outcomes if outcome[1]), outcomes[0])


def _concern(dataset: str, keys: Sequence[str], new_waivers: Sequence[Waiver]) -> bool:
    return any(covers(waiver, [dataset]) for waiver in new_waivers) or any(
        key == "datasets"
        or f"{key}.".startswith(f"overrides.{dataset}.")
        or (key.startswith("owners of ") and key.removeprefix("owners of ").rpartition("/")[2] == dataset)
        for key in keys
    )
