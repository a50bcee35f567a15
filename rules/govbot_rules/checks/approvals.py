from collections.abc import Iterator

from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.review.cases import DatasetReview
from govbot_rules.review.quorum import shortfalls


def check(review: DatasetReview) -> Iterator[Finding]:
    for message, fix, data in shortfalls(f"A {review.level} change", review.approvals, review.ballot, review.people):
        yield RULE.finding("pending", message, fix, data=data)


RULE = Rule(
    id="approvals",
    checks={DatasetReview: check},
    order=190,
    summary="Enough people, in the right roles, have approved the data as it now stands.",
    finds=(
        ("fewer approvals than the level's `count`", "pending"),
        ("a seat that no approver fills, or whose team cannot be read", "pending"),
        ("a writer's standing request for changes", "pending"),
    ),
    example="A minor change needs two approvals. It had two, but a row was edited after one of them.",
    remedy=(
        "Ask for the missing approvals. One counts if it comes from a person with write access who wrote neither the "
        "pull request nor one of its commits, and the change is still the one that they reviewed. To work alone, "
        "set every `count` under `reviews` to 0."
    ),
    waivable=False,
)
