from govbot_rules.config.policy import Policy
from govbot_rules.core.bump_table import Bump
from govbot_rules.core.findings import Finding, Rule
from govbot_rules.report import Approvals
from govbot_rules.review.quorum import weigh
from govbot_rules.review.reviews import Ballot, People

RULE = Rule(
    id="approvals",
    summary="Enough people, in the right roles, have approved the data as it now stands.",
    finds=(
        ("fewer approvals than the level's `count`", "pending"),
        ("a seat that no approver fills, or whose team cannot be read", "pending"),
        ("a writer's standing request for changes", "pending"),
    ),
    example="A minor change needs two approvals. It had two, but a row was edited after one of them.",
    remedy=(
        "Ask for the missing approvals. One counts if it comes from a person with write access who wrote neither the "
        "pull request nor one of its commits, and the dataset's folder has not changed since. To work alone, set "
        "every `count` under `reviews` to 0."
    ),
)


def review(policy: Policy, level: Bump, ballot: Ballot, people: People) -> tuple[Approvals, list[Finding]]:
    return weigh(RULE, f"A {level} change", policy.reviews, level, ballot, people)
