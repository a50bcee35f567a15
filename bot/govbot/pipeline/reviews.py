"""Runs the review rules on an examination, and tells them what each reviewed commit held."""

from collections.abc import Collection, Iterable
from functools import cache, partial

from govbot.base.errors import CannotRun
from govbot.dataset.discovery import ancestors
from govbot.fetch.fetcher import Interrupted
from govbot.fetch.mirror import Mirror
from govbot.github.signal import unheard_reviews
from govbot.pipeline.check import Examination, Reviewed
from govbot.repo.trees import Tree
from govbot.scope.change import Scope
from govbot.scope.codeowners import owners_at
from govbot.scope.reviewers import own_reviews, waived_folders
from govbot_rules.checks import approvals, codeowners_approval, policy_change
from govbot_rules.core.filenames import POLICY_FILE
from govbot_rules.core.findings import Finding
from govbot_rules.report import Approvals
from govbot_rules.review.codeowners import LOCATIONS
from govbot_rules.review.reviews import People, Seen, count_ballot


def _within(places: Collection[str], paths: Iterable[str]) -> list[str]:
    """The paths that are one of these files, or below one of these folders."""
    return [path for path in paths if path in places or any(folder in places for folder in ancestors(path))]


class _History:
    def __init__(self, scope: Scope, mirror: Mirror) -> None:
        self._scope, self._mirror = scope, mirror
        self._changes = cache(self._compare)

    def _compare(self, commit: str) -> tuple[list[str], list[str]] | None:
        """The paths that a reviewed commit proposed to change, and those that have changed since."""
        scope = self._scope
        if commit == scope.head.commit:
            return list(scope.changed), []
        try:
            fork = self._mirror.merge_base(self._mirror.tip, commit)
        except Interrupted:
            raise
        except CannotRun:
            return None
        reviewed = Tree(self._mirror.repository, commit)
        base = scope.base if fork == scope.base.commit else Tree(self._mirror.repository, fork)
        return reviewed.changed_since(base), scope.head.changed_since(reviewed)

    def seen(self, places: Collection[str], also: Collection[str], commit: str) -> Seen:
        changes = self._changes(commit)
        if changes is None:
            return "gone"
        proposed, since = changes
        if _within({*places, *also}, since):
            return "edited"
        # The same files can be no change on an old base, and a removal or a revert on today's.
        return "same" if _within(places, proposed) else "not-proposed"


def review(examination: Examination, mirror: Mirror, people: People, by_workflow: bool) -> Reviewed:
    """`by_workflow` says that only a workflow tells govbot of a later review."""
    scope = examination.scope
    history, tip_owners = _History(scope, mirror), cache(lambda: owners_at(scope.trunk).rules)
    findings: dict[str | None, list[Finding]] = {}
    counted: dict[str | None, Approvals] = {}
    for dataset in examination.datasets:
        # An older sibling that stays is a dataset of its own.
        gone = [dataset.base.path] if dataset.base and dataset.base.path not in scope.datasets else []
        folders = {dataset.path, *gone}
        if not (changed := _within(folders, dataset.changed)):
            continue
        ballot = count_ballot(people, partial(history.seen, folders, ()))
        tally, missing = approvals.review(dataset.case.policy, dataset.case.bump.level, ballot, people)
        if tally.needed:
            missing += codeowners_approval.review(changed, tip_owners(), scope.owners.rules, ballot, people)
        counted[dataset.path], findings[dataset.path] = tally, missing
    if scope.policy_changes:
        ballot = count_ballot(people, partial(history.seen, {POLICY_FILE, *LOCATIONS}, waived_folders(scope)))
        usual, first = scope.policy_reviewers.reviews, scope.governing.first
        counted[None], findings[None] = policy_change.review(
            usual, own_reviews(scope), scope.policy_changes, first, ballot, people
        )
    if by_workflow and counted:
        # In a stack, the layers below are part of the merge that GitHub takes the workflows from.
        fork = (
            scope.base
            if scope.trunk is scope.tip
            else Tree(mirror.repository, mirror.merge_base(mirror.trunk, mirror.tip))
        )
        findings[None] = [*findings.get(None, ()), *unheard_reviews(scope.trunk, fork, scope.head)]
    return Reviewed(findings=findings, approvals=counted)
