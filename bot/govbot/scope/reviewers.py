"""Which datasets a change of policy concerns, and so whose reviews it needs."""

from operator import attrgetter

from govbot.scope.change import Scope
from govbot.scope.codeowners import OWNERS_OF
from govbot_rules.config.policy import Reviews
from govbot_rules.engine import covers
from govbot_rules.report import Approvals
from govbot_rules.review.quorum import approvals_needed


def waived_folders(scope: Scope) -> set[str]:
    """The folders that a new waiver covers, by the dataset's name at the base or at the head."""
    datasets = [[path] for path in scope.datasets]
    datasets += [[side.path for side in pair if side] for pair in scope.pairs]
    return {
        folder
        for folders in datasets
        if any(covers(waiver, scope.waiver_names(folders)) for waiver in scope.governing.new_waivers)
        for folder in folders
    }


def override_reviews(scope: Scope) -> list[Reviews]:
    """The `reviews` settings of each dataset in `overrides` that the policy change affects.

    The change must satisfy these too. Otherwise loosening a dataset's policy would be easier than editing its rows.
    """
    policy, keys = scope.policy_reviewers, [change.key for change in scope.policy_changes]
    folders = {*waived_folders(scope), *(key.removeprefix(OWNERS_OF) for key in keys if key.startswith(OWNERS_OF))}
    names = {scope.name_of("" if folder == "." else folder) for folder in folders}
    affects_all = any(key != "waivers" and not key.startswith((OWNERS_OF, "overrides.")) for key in keys)
    return [
        policy.for_dataset(name).reviews
        for name in policy.overrides
        if affects_all
        or name in names
        or any(covers(waiver, [name]) for waiver in scope.governing.new_waivers)
        or any(f"{key}.".startswith(f"overrides.{name}.") for key in keys)
    ]


def policy_approvals(scope: Scope) -> Approvals | None:
    """The approvals that a policy change needs: those of a major bump, under the strictest `reviews` affected."""
    quorums = [scope.policy_reviewers.reviews, *override_reviews(scope)] if scope.policy_changes else []
    return max((approvals_needed(quorum, "major") for quorum in quorums), key=attrgetter("needed"), default=None)
