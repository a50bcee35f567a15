import re
from collections.abc import Iterator

from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.places import POLICY_FILE
from govbot_rules.core.text import code, some
from govbot_rules.facts.cards import is_reason
from govbot_rules.facts.repository import RepositoryFacts
from govbot_rules.review.cases import PolicyReview
from govbot_rules.review.quorum import shortfalls


def check(facts: RepositoryFacts) -> Iterator[Finding]:
    if problem := facts.policy_problem:
        yield _policy_error(problem.message, problem.fix, problem.line)
    if facts.policy_set_aside:
        message = "The base has no valid policy, and this change edits existing data, so the defaults judge it."
        fix = "To have the new policy apply, merge it first, without the change to the data."
        yield RULE.finding("notice", message, fix, subject=POLICY_FILE, path=POLICY_FILE, lowered=True)
    # Only new waivers need a real reason, so that stored ones keep working. A link counts as one.
    for waiver in facts.new_waivers:
        if not (is_reason(waiver.reason) or re.search(r"#\d|://", waiver.reason)):
            message = f"The new waiver of {code(waiver.rule)} has the placeholder {code(waiver.reason)} for its reason."
            yield _policy_error(message, "Say in its `reason` why the finding can stand.")
    for workflow, types in facts.lost_review_triggers.items():
        message = (
            f"With this change to {code(workflow)}, a review that is {' or '.join(types)} may not start govbot, so a "
            "passing status would outlive it."
        )
        fix = (
            "Put the file back as the base branch has it, and change it in a pull request that touches no dataset and "
            "not the policy."
        )
        yield RULE.finding("error", message, fix, subject=workflow, path=workflow)


def _policy_error(message: str, fix: str, line: int | None = None) -> Finding:
    return RULE.finding("error", message, fix, subject=POLICY_FILE, path=POLICY_FILE, line=line)


def check_approvals(review: PolicyReview) -> Iterator[Finding]:
    keys = some(map(code, dict.fromkeys(change.key for change in review.changes)), 10)
    change = f"The first policy ({keys})" if review.is_first_policy else f"The change of policy ({keys})"
    for message, fix, data in shortfalls(change, review.approvals(), review.ballot, review.people):
        yield RULE.finding("pending", message, fix, data=data)


RULE = Rule(
    id="policy-change",
    checks={RepositoryFacts: check, PolicyReview: check_approvals},
    order=220,
    summary="A change to the policy, or to a dataset's owners, is valid and has a major change's approvals.",
    finds=(
        ("the head's policy is invalid", "error"),
        ("a new waiver's `reason` is a placeholder, such as `why` or `TODO`", "error"),
        ("a change whose reviews count also edits a workflow so that a review may not start the Action", "error"),
        ("the policy or a dataset's owners changed, without the approvals of a major change", "pending"),
        ("a first policy comes with a change to existing data, so the defaults judge that change", "notice"),
    ),
    example="A pull request adds a waiver for its own failing cell.",
    remedy="Correct the line that is named, and get the approvals. Where nobody can approve, an admin can bypass the "
    "required check.",
    waivable=False,
)
