"""What the rules about owners and reviews judge, as `Case` is what the rules about a dataset judge."""

from collections.abc import Sequence

from msgspec import Struct

from govbot_rules.config.policy import Reviews
from govbot_rules.config.settings import KeyChange
from govbot_rules.core.bump_table import Bump
from govbot_rules.report import Approvals
from govbot_rules.review.codeowners import CodeOwners
from govbot_rules.review.quorum import is_met, tally
from govbot_rules.review.reviews import Ballot, People


class Ownership(Struct, frozen=True, kw_only=True):
    """A dataset's files, and CODEOWNERS as it will be after the merge."""

    folder: str
    paths: Sequence[str]
    owners: CodeOwners
    owners_path: str
    required: Sequence[str]  # the policy's `codeowners.required`


class DatasetReview(Struct, frozen=True, kw_only=True):
    """The reviews of one changed dataset."""

    level: Bump
    approvals: Approvals
    ballot: Ballot
    people: People
    changed: Sequence[str]
    base_owners: CodeOwners
    head_owners: CodeOwners


class PolicyReview(Struct, frozen=True, kw_only=True):
    """The reviews of a change to the policy, or to a dataset's owners."""

    changes: Sequence[KeyChange]
    is_first_policy: bool
    reviews: Reviews  # the repository's
    dataset_reviews: Sequence[Reviews]  # those of the datasets concerned, where they differ
    ballot: Ballot
    people: People

    def approvals(self) -> Approvals:
        """The first major quorum that is not met, or else the repository's. An admin's first policy needs none."""
        reviews = self.reviews
        if self.is_first_policy and self.people.permission(self.people.author) == "admin":
            reviews = Reviews.parse({"major": {"count": 0}})
        tallies = [tally(quorums, "major", self.ballot, self.people) for quorums in (reviews, *self.dataset_reviews)]
        return next((approvals for approvals in tallies if not is_met(approvals)), tallies[0])
