"""Runs the review rules. It knows the pull request only through two protocols: `People` and `History`."""

from collections.abc import Collection, Iterable
from functools import cache, partial
from typing import Protocol

from govbot.dataset.discovery import ancestors
from govbot.pipeline.check import Examination, Reviewed
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree
from govbot.scope.change import Scope
from govbot.scope.codeowners import owners_at
from govbot.scope.reviewers import override_reviews, waived_folders
from govbot_rules.core.findings import Finding
from govbot_rules.core.places import POLICY_FILE
from govbot_rules.engine import judge
from govbot_rules.report import Approvals
from govbot_rules.review.cases import DatasetReview, PolicyReview
from govbot_rules.review.codeowners import LOCATIONS
from govbot_rules.review.quorum import tally
from govbot_rules.review.reviews import People, Seen, count_ballot


class History(Protocol):
    """The commits that were reviewed, which a force-push may have taken out of the pull request."""

    repository: Repository

    def fork_point(self, commit: str) -> str | None:
        """Makes `commit` readable in `repository`, and returns its merge base with the base. None if it is gone."""


def _within(places: Collection[str], paths: Iterable[str]) -> list[str]:
    """The paths that are one of these files, or below one of these folders."""
    return [path for path in paths if path in places or any(folder in places for folder in ancestors(path))]


class _ReviewedCommits:
    """Compares the commits that were reviewed with the pull request's head."""

    def __init__(self, scope: Scope, history: History) -> None:
        self._scope, self._history = scope, history
        self._changes = cache(self._compare)

    def _compare(self, commit: str) -> tuple[list[str], list[str]] | None:
        """The paths that a reviewed commit proposed to change, and those that have changed since."""
        scope = self._scope
        if commit == scope.head.commit:
            return list(scope.changed), []
        fork = self._history.fork_point(commit)
        if fork is None:
            return None
        reviewed = Tree(self._history.repository, commit)
        base = scope.base if fork == scope.base.commit else Tree(self._history.repository, fork)
        return reviewed.changed_since(base), scope.head.changed_since(reviewed)

    def seen(self, places: Collection[str], also: Collection[str], commit: str) -> Seen:
        """Whether a review of `commit` saw today's change to `places`. A later edit to `also` outdates it too."""
        changes = self._changes(commit)
        if changes is None:
            return "gone"
        proposed, since = changes
        if _within({*places, *also}, since):
            return "edited"
        # Equal files are not enough: what was no change against an old base may be a removal or a revert today.
        return "same" if _within(places, proposed) else "not-proposed"


def review(examination: Examination, history: History, people: People) -> Reviewed:
    """The review findings and approval counts for each changed dataset, and for a change to the policy."""
    scope = examination.scope
    commits, tip_owners = _ReviewedCommits(scope, history), cache(lambda: owners_at(scope.trunk).rules)
    findings: dict[str | None, list[Finding]] = {}
    tallies: dict[str | None, Approvals] = {}
    for dataset in examination.datasets:
        # A moved dataset's old folder counts too, unless it is still there as a separate dataset.
        old_paths = [dataset.base.path] if dataset.base and dataset.base.path not in scope.datasets else []
        folders = {dataset.path, *old_paths}
        if not (changed := _within(folders, dataset.changed)):
            continue
        ballot = count_ballot(people, partial(commits.seen, folders, ()))
        policy, level = dataset.case.policy, dataset.case.bump.level
        tallies[dataset.path] = tally(policy.reviews, level, ballot, people)
        dataset_review = DatasetReview(
            level=level,
            approvals=tallies[dataset.path],
            ballot=ballot,
            people=people,
            changed=changed,
            base_owners=tip_owners(),
            head_owners=scope.owners.rules,
        )
        findings[dataset.path] = judge(dataset_review, policy, examination.today, dataset.names, dataset.path)
    if scope.policy_changes:
        ballot = count_ballot(people, partial(commits.seen, {POLICY_FILE, *LOCATIONS}, waived_folders(scope)))
        policy_review = PolicyReview(
            changes=scope.policy_changes,
            is_first_policy=scope.governing.is_first,
            reviews=scope.policy_reviewers.reviews,
            dataset_reviews=override_reviews(scope),
            ballot=ballot,
            people=people,
        )
        tallies[None] = policy_review.approvals()
        findings[None] = judge(policy_review, scope.policy_reviewers, examination.today)
    return Reviewed(findings=findings, approvals=tallies)
