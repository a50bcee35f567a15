"""Runs the review rules. It knows the pull request only through two protocols: `People` and `History`."""

from collections.abc import Callable, Collection, Iterable
from functools import cache, partial
from posixpath import basename
from typing import Protocol

from govbot.dataset.discovery import find_datasets, pair_datasets
from govbot.dataset.folder import Folder
from govbot.pipeline.check import Examination, Examined, Reviewed
from govbot.pipeline.same_change import File, Four, is_plain_merge, row_files, same_file_change, same_rows_change
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree
from govbot.scope.codeowners import owners_at
from govbot.scope.reviewers import override_reviews, waived_folders
from govbot_rules.core.findings import Finding
from govbot_rules.core.places import POLICY_FILE, ancestors, in_folder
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


# Whether a card's hand-written text changes as it did when it was reviewed. Only `fix` knows what is its own.
SameText = Callable[[Four[Folder], Examined], bool]


class _ReviewedCommits:
    """Compares the change that each reviewed commit proposed with the one that the head proposes."""

    def __init__(self, examination: Examination, history: History, same_text: SameText) -> None:
        self._examination, self._history, self._same_text = examination, history, same_text
        self._changed = {dataset.path: set(dataset.changed) for dataset in examination.datasets}
        self._trees = cache(self._find_trees)

    def _find_trees(self, commit: str) -> Four[Tree] | None:
        scope = self._examination.scope
        if commit == scope.head.commit:
            return Four(scope.base, scope.head, scope.base, scope.head)
        fork = self._history.fork_point(commit)
        if fork is None:
            return None
        old_base = scope.base if fork == scope.base.commit else Tree(self._history.repository, fork)
        return Four(old_base, Tree(self._history.repository, commit), scope.base, scope.head)

    def seen(self, covers: Callable[[str], bool], also: Collection[str], commit: str) -> Seen:
        """Whether a review of `commit` saw today's change to the paths that it `covers`, and to the folders `also`."""
        trees = self._trees(commit)
        if trees is None:
            return "gone"
        if trees.reviewed is trees.head:
            return "same"
        proposed = trees.reviewed.changed_since(trees.old_base)
        earlier = self._renamed_since(trees)
        now_at = {
            old.at(name): in_folder(new, name)
            for new, old in earlier.items()
            for name in (*old.names, *old.within(trees.reviewed).names)
        }
        proposed = [now_at.get(path, path) for path in proposed]
        if not any(map(covers, proposed)):
            return "not-proposed"
        changed = {*proposed, *self._examination.scope.changed}
        paths = {*filter(covers, changed), *_within(also, changed)}
        renamed = paths.intersection(now_at.values())
        paths = renamed | {path for path in paths if not is_plain_merge(trees.map(partial(File, path=path)))}
        for dataset in self._examination.datasets:
            before, after = self._folders(dataset)
            places = earlier.get(after.path, before), earlier.get(after.path, after), before, after
            folders = Four(*(folder.within(tree) for folder, tree in zip(places, trees, strict=True)))
            inside = paths.intersection(now_at.get(path, path) for folder in folders for path in folder.paths)
            if inside and _is_whole_move(folders):
                if not self._same_in_folder(folders, dataset):
                    return "edited"
                paths -= inside
        same = all(same_file_change(trees.map(partial(File, path=path))) for path in paths)
        return "same" if same else "edited"

    def _renamed_since(self, trees: Four[Tree]) -> dict[str, Folder]:
        """The old folder of each changed dataset that the base branch has renamed since the review, by today's path."""
        new = {
            dataset.path: dataset.base
            for dataset in self._examination.datasets
            if dataset.base and dataset.head and dataset.base.path == dataset.path
            if not (trees.old_base.below(dataset.path) or trees.reviewed.below(dataset.path))
        }
        old = find_datasets(trees.old_base, self._examination.scope.governing.globs) if new else {}
        gone = {path: folder for path, folder in old.items() if not (trees.base.below(path) or trees.head.below(path))}
        return {after.path: before for before, after in pair_datasets(gone, new, [*gone, *new]) if before and after}

    def _folders(self, dataset: Examined) -> tuple[Folder, Folder]:
        """Its folder before and after the change. One that another dataset was copied from is not its own."""
        head = dataset.head or dataset.base
        assert head
        moved = dataset.base and dataset.base.path not in self._examination.scope.datasets
        return dataset.base if dataset.base and moved else head, head

    def belongs_to(self, dataset: Examined, path: str) -> bool:
        """Whether the path is in the dataset's folder, or is one of its assets elsewhere."""
        folders = self._folders(dataset)
        if _within({folder.path for folder in folders}, [path]) or path in self._changed[dataset.path]:
            return True
        # An edit that was reviewed and then dropped is no longer among the changed files.
        return any(folder.outside_assets([path]) for folder in folders)

    def _same_in_folder(self, folders: Four[Folder], dataset: Examined) -> bool:
        names = {name for folder in folders for name in folder.names}
        files = {name: Four(*(File(folder.tree, folder.at(name)) for folder in folders)) for name in names}
        in_doubt = {name for name in names if not is_plain_merge(files[name])}
        hub_card = {basename(folders.head.hub_card.path)} if folders.head.hub_card else set()
        texts = {name for folder in folders for name in folder.card_names} | hub_card
        if in_doubt & texts and folders.reviewed.card_names == folders.head.card_names:
            if not self._same_text(folders, dataset):
                return False
            in_doubt -= {*folders.head.card_names, *hub_card}
        rows = row_files(folders) if in_doubt else set()
        # Unless the base changed rows too, nothing explains a file of rows that differs from the reviewed one.
        if in_doubt & rows and any(not files[name].base.equals(files[name].old_base) for name in rows):
            if not same_rows_change(folders, in_doubt & rows):
                return False
            in_doubt -= rows
        return all(same_file_change(files[name]) for name in in_doubt)


def _is_whole_move(folders: Four[Folder]) -> bool:
    """Whether the dataset is in one folder in each version: it stays, or all of it moves to an unused one."""
    others = (folders.head, folders.base) * 2
    return folders.base.path == folders.head.path or not any(
        other.within(folder.tree).names for folder, other in zip(folders, others, strict=True)
    )


def review(examination: Examination, history: History, people: People, same_text: SameText) -> Reviewed:
    """The review findings and approval counts for each changed dataset, and for a change to the policy."""
    scope = examination.scope
    commits, tip_owners = _ReviewedCommits(examination, history, same_text), cache(lambda: owners_at(scope.trunk).rules)
    findings: dict[str | None, list[Finding]] = {}
    tallies: dict[str | None, Approvals] = {}
    for dataset in examination.datasets:
        if not dataset.changed:
            continue
        covers = partial(commits.belongs_to, dataset)
        ballot = count_ballot(people, cache(partial(commits.seen, covers, ())))
        policy, level = dataset.case.policy, dataset.case.bump.level
        tallies[dataset.path] = tally(policy.reviews, level, ballot, people)
        dataset_review = DatasetReview(
            level=level,
            approvals=tallies[dataset.path],
            ballot=ballot,
            people=people,
            changed=dataset.changed,
            base_owners=tip_owners(),
            head_owners=scope.owners.rules,
        )
        findings[dataset.path] = judge(dataset_review, policy, examination.today, dataset.names, dataset.path)
    if scope.policy_changes:
        is_policy = {POLICY_FILE, *LOCATIONS}.__contains__
        ballot = count_ballot(people, cache(partial(commits.seen, is_policy, waived_folders(scope))))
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
