"""The pending half of `policy-change`."""

from collections.abc import Sequence

from govbot_rules.checks.policy_change import RULE
from govbot_rules.findings import Finding
from govbot_rules.policy import Reviews
from govbot_rules.quorum import weigh
from govbot_rules.report import Approvals
from govbot_rules.reviews import Ballot, People
from govbot_rules.settings import KeyChange
from govbot_rules.text import code, some


def review(
    usual: Reviews,
    stricter: Sequence[Reviews],
    changes: Sequence[KeyChange],
    first: bool,
    ballot: Ballot,
    people: People,
) -> tuple[Approvals, list[Finding]]:
    """It needs the major approvals of the `usual` reviews, and of those that the datasets concerned have."""
    if first and people.permission(people.author) == "admin":
        usual = Reviews.parse({"major": {"count": 0}})
    keys = dict.fromkeys(change.key for change in changes)
    what = f"{'The first policy' if first else 'The change of policy'} ({some(map(code, keys), 10)})"
    outcomes = [weigh(RULE, what, reviews, "major", ballot, people) for reviews in (usual, *stricter)]
    return next((outcome for outcome in outcomes if outcome[1]), outcomes[0])
