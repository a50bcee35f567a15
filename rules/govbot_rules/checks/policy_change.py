import re
from collections.abc import Iterable, Iterator, Sequence

from govbot_rules.config.policy import Reviews, Waiver
from govbot_rules.config.settings import KeyChange
from govbot_rules.core.filenames import POLICY_FILE
from govbot_rules.core.findings import Finding, Rule
from govbot_rules.core.places import Problem
from govbot_rules.core.text import code, some
from govbot_rules.facts.cards import is_reason
from govbot_rules.report import Approvals
from govbot_rules.review.quorum import weigh
from govbot_rules.review.reviews import Ballot, People

RULE = Rule(
    id="policy-change",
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
)


def invalid(problem: Problem) -> Finding:
    return RULE.finding("error", problem.message, problem.fix, subject=POLICY_FILE, path=POLICY_FILE, line=problem.line)


def reviews_unheard(workflow: str, types: Sequence[str]) -> Finding:
    """`types` are those of `pull_request_review` that the workflow heard, and may no longer hear."""
    return RULE.finding(
        "error",
        f"With this change to {code(workflow)}, a review that is {' or '.join(types)} may not start govbot, so a "
        "passing status would outlive it.",
        "Put the file back as the base branch has it, and change it in a pull request that touches no dataset and not "
        "the policy.",
        subject=workflow,
        path=workflow,
    )


def unexplained(new_waivers: Iterable[Waiver]) -> Iterator[Finding]:
    """Only a waiver that the change adds is held to this, so a stored one keeps working. A link is a reason."""
    for waiver in new_waivers:
        if not (is_reason(waiver.reason) or re.search(r"#\d|://", waiver.reason)):
            message = f"The new waiver of {code(waiver.rule)} has the placeholder {code(waiver.reason)} for its reason."
            yield invalid(Problem(message, "Say in its `reason` why the finding can stand.", POLICY_FILE))


def set_aside() -> Finding:
    return RULE.finding(
        "notice",
        "The base has no valid policy, and this change edits existing data, so the defaults judge it.",
        "To have the new policy apply, merge it first, without the change to the data.",
        subject=POLICY_FILE,
        path=POLICY_FILE,
        lowered=True,
    )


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
