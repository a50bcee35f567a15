"""What was read about a change outside its datasets."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from govbot_rules.config.policy import Waiver
from govbot_rules.core.places import Problem


class RepositoryFacts(Struct, frozen=True, kw_only=True):
    """The facts that belong to no dataset: loose data files, the policy and the workflows."""

    loose_files: Sequence[str] = ()  # added or edited data files that are in no dataset
    deleted_loose_files: Sequence[str] = ()
    unread_folders: Mapping[str, str] = {}  # each folder that is no dataset, with a changed file of unread data
    refused_links: Sequence[Problem] = ()  # symbolic links where a dataset could be
    policy_problem: Problem | None = None  # why the head's policy is invalid
    policy_set_aside: bool = False  # a first policy comes with changed data, so the defaults judge the change
    new_waivers: Sequence[Waiver] = ()
    expired_waivers: Sequence[Waiver] = ()
    # By workflow: the types of `pull_request_review` that started it in the base, and may no longer.
    lost_review_triggers: Mapping[str, Sequence[str]] = {}
