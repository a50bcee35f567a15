"""Finds the open pull requests whose verdict a push to their base branch may have changed."""

from collections.abc import Iterator

from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.discovery import changed_folders, find_datasets
from govbot.fetch.mirror import Mirror
from govbot.github.client import Client
from govbot.github.pulls import Pull
from govbot.github.reports import Setup, open_mirror
from govbot.repo.trees import Tree
from govbot.scope.held_out import datasets_with_changed_held_out, may_be_held_out
from govbot.scope.policy import current_policy
from govbot_rules.core.places import POLICY_FILE
from govbot_rules.review.codeowners import LOCATIONS

_POLICY_FILES = {POLICY_FILE, *LOCATIONS}


def outdated_pulls(client: Client, setup: Setup, pulls: list[Pull], branch: str, before: str) -> list[Pull]:
    """Those of `pulls` to check again now that `branch` has moved on from `before`. All of them if git fails."""
    try:
        with open_mirror(client, pulls[0].clone_url, setup) as mirror:
            return list(_affected_pulls(mirror, pulls, branch, before))
    except (CannotRun, Unreadable):
        return pulls


def _affected_pulls(mirror: Mirror, pulls: list[Pull], branch: str, before: str) -> Iterator[Pull]:
    """The pulls that share a dataset or a held-out file with the push. All of them after a change of policy."""
    mirror.fetch_pull(f"refs/heads/{branch}", before)
    tip = mirror.tip
    old, new = Tree(mirror.repository, before), Tree(mirror.repository, tip)
    base_changes = new.changed_since(old)
    # After a force-push, a pull request also proposes whatever the branch has lost.
    if not _POLICY_FILES.isdisjoint(base_changes) or mirror.merge_base(tip, before) != before:
        yield from pulls
        return
    globs = current_policy(new).globs
    datasets = find_datasets(old, globs), find_datasets(new, globs)
    base_folders = changed_folders(base_changes, *datasets).keys()
    if not base_folders and not any(map(may_be_held_out, base_changes)):
        return
    base_touched = {path: datasets[1][path] for path in base_folders & datasets[1].keys()}
    for pull in pulls:
        mirror.fetch_pull(tip, pull.head)
        head = Tree(mirror.repository, pull.head)
        # The base may have taken in some of its commits, so what it proposed until now counts too.
        forks = {mirror.merge_base(commit, pull.head) for commit in (before, tip)}
        changed = sorted({path for fork in forks for path in head.changed_since(Tree(mirror.repository, fork))})
        head_datasets = find_datasets(head, globs)
        head_folders = changed_folders(changed, *datasets, head_datasets).keys()
        head_touched = {path: head_datasets[path] for path in head_folders & head_datasets.keys()}
        if (
            not _POLICY_FILES.isdisjoint(changed)
            or base_folders & head_folders
            or any(datasets_with_changed_held_out(head, head_touched, base_changes))
            or any(datasets_with_changed_held_out(new, base_touched, changed))
        ):
            yield pull
