"""What a check covers: the trees, the policy in force, and the datasets to look at."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from posixpath import basename

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import CannotRun
from govbot.dataset.discovery import (
    changed_folders,
    datasets_among,
    find_datasets,
    pair_datasets,
    selected_folders,
)
from govbot.dataset.folder import Folder
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree, head_tree, tip_and_merge_base
from govbot.scope.codeowners import OwnersFile, owner_changes, owners_after_merge, owners_at
from govbot.scope.held_out import datasets_with_changed_held_out, overlay_upstream_changes
from govbot.scope.media import changed_outside_media
from govbot.scope.outside import facts_outside_datasets
from govbot.scope.policy import GoverningPolicy, current_policy, governing_policy, lost_overrides, policy_at
from govbot_rules.config.policy import Policy
from govbot_rules.config.settings import KeyChange
from govbot_rules.core.places import MANIFEST_FILE, ancestors
from govbot_rules.core.text import code, some
from govbot_rules.core.versions import is_above
from govbot_rules.engine import covers
from govbot_rules.facts.repository import RepositoryFacts
from govbot_rules.review.codeowners import LOCATIONS


class Scope(Struct, frozen=True, kw_only=True):
    """Everything that a check covers. In an audit, all four trees are the head."""

    tip: Tree  # the latest commit of the base branch
    trunk: Tree  # where the policy and owners come from: the tip or, for a stacked pull request, the stack's base
    base: Tree  # the merge base
    head: Tree
    governing: GoverningPolicy
    datasets: Mapping[str, Folder]  # all of the head's, by path
    pairs: Sequence[tuple[Folder | None, Folder | None]]  # the base and head of each dataset to check
    owners: OwnersFile  # CODEOWNERS as it will be after the merge
    need_owners: Sequence[Folder]  # the datasets that CODEOWNERS must cover
    root_name: str  # the name of a dataset at the repository's root
    changed: Sequence[str] = ()  # the paths that the change adds, edits or deletes
    upstream_changes: Sequence[str] = ()  # the paths changed on the base branch since the merge base
    touched: Mapping[str, Sequence[str]] = {}  # each dataset's changed files
    policy_changes: tuple[KeyChange, ...] = ()  # changes to the policy, and to datasets' owners
    outside_datasets: RepositoryFacts = RepositoryFacts()
    is_audit: bool = False
    newer_base: str | None = None  # the remote's branch, if the base is a local one that lacks its commits

    def name_of(self, folder: str) -> str:
        return basename(folder) or self.root_name

    def label_of(self, folder: str) -> str:
        """What an output calls a dataset: its name, or its path if another dataset has that name too."""
        name = self.name_of(folder)
        return folder or "." if any(self.name_of(other) == name for other in self.datasets if other != folder) else name

    def folders_named(self, dataset: str) -> list[str]:
        """The folder at the path `dataset`, else those of the datasets with that name. Raises if there are none."""
        place = Path(dataset).resolve()
        root = self.head.repository.root
        by_path = [path for path in self.datasets if dataset.strip("/") == path or place == root / path]
        found = by_path[:1] or [path for path in self.datasets if self.name_of(path) == dataset]
        if not found:
            known = some(code(self.name_of(path)) for path in self.datasets) or "none"
            raise CannotRun(f"There is no dataset {code(dataset)}. The repository has {known}.")
        return found

    def waiver_names(self, folders: Sequence[str]) -> tuple[str, ...]:
        """What a waiver may call the datasets in these folders: their names, then their paths."""
        return tuple(dict.fromkeys([*map(self.name_of, folders), *(folder or "." for folder in folders)]))

    def policy_for(self, *folders: str, renamed: bool = False, policy: Policy | None = None) -> Policy:
        """A dataset's policy: the governing one (or `policy`), with the dataset's overrides applied.

        `folders` are the dataset's folder at the head and then, if there is one, at the base. A `renamed` dataset
        keeps the overrides and waivers of its old name, so that a rename cannot select a looser policy.
        """
        policy = policy or self.governing.policy
        if not renamed:
            return policy.for_dataset(*map(self.name_of, folders))
        old_folder = folders[-1]
        policy, old_names = policy.for_dataset(self.name_of(old_folder)), self.waiver_names([old_folder])
        added = self.governing.new_waivers
        waivers = tuple(waiver for waiver in policy.waivers if covers(waiver, old_names) or waiver in added)
        return policy.model_copy(update={"waivers": waivers})

    @property
    def checked(self) -> dict[str, Folder]:
        """The base and head folders of the datasets to check, by path."""
        return {folder.path: folder for pair in self.pairs for folder in pair if folder}

    @property
    def policy_reviewers(self) -> Policy:
        """The policy that says who approves a policy change. A first policy cannot name its approvers itself."""
        return Policy.parse({}) if self.governing.is_first else self.governing.policy

    def tip_version(self, base: Folder | None, head: Folder | None) -> str | None:
        """The version that the head must exceed: the tip's or, if it is higher, the trunk's."""
        version = self._version_at(self.tip, base, head)
        released = None if self.trunk is self.tip else self._version_at(self.trunk, base, head)
        return released if released and (not version or is_above(released, version)) else version

    def _version_at(self, tree: Tree, base: Folder | None, head: Folder | None) -> str | None:
        for side in filter(None, (head, base)):
            # The base's folder has its card parsed already.
            folder = base if base and tree is self.base and base.path == side.path else Folder(tree, side.path)
            if card := folder.readable_card:
                return card.version
        return None

    def with_upstream_changes(self, tree: Tree) -> Tree:
        """The tree, plus the base branch's changes since the merge base, except those in the datasets to check."""
        return overlay_upstream_changes(tree, self.tip, self.upstream_changes, self.changed, skipped=self.checked)


def scope_of_audit(
    repository: Repository, ref: str | Tree | None, policy_file: Path | None, root_name: str | None
) -> Scope:
    """The scope that covers every dataset of one tree, with nothing to compare it with."""
    head = head_tree(repository, ref)
    governing = current_policy(head, policy_file)
    datasets = find_datasets(head, governing.globs)
    return Scope(
        tip=head,
        trunk=head,
        base=head,
        head=head,
        governing=governing,
        datasets=datasets,
        pairs=[(None, folder) for folder in datasets.values()],
        owners=owners_at(head),
        need_owners=list(datasets.values()),
        root_name=root_name or repository.root.name,
        is_audit=True,
    )


def scope_of_change(
    repository: Repository,
    base_ref: str | None,
    head_ref: str | Tree | None,
    merge_base: str | None,
    policy_file: Path | None,
    root_name: str | None,
    trunk_commit: str | None = None,
) -> Scope:
    """The scope that covers what changed between the merge base and the head."""
    head = head_tree(repository, head_ref)
    tip, base = tip_and_merge_base(repository, base_ref, head, merge_base)
    changed = head.changed_since(base)
    upstream_changes = [] if tip is base else tip.changed_since(base)
    trunk = Tree(repository, trunk_commit) if trunk_commit else tip
    governing = governing_policy(trunk, base, head, changed, policy_file)
    if trunk is not tip and isinstance(lower_policy := policy_at(tip), Policy):
        # A dataset that a lower pull request of the stack adds to the policy is governed by the time this one merges.
        governing = replace(governing, globs=[*governing.globs, lower_policy.datasets])
    # One listing serves all three trees: a folder that the merge base lacks holds a path that changed.
    folders = base.entries.folders().union(*map(ancestors, (*changed, *upstream_changes)))
    selected = selected_folders(folders, governing.globs)
    old, new = datasets_among(selected, base), datasets_among(selected, head)
    at_tip = old if tip is base else datasets_among(selected, tip)
    # The base branch may have named an outside asset since the merge base.
    upstream = {path: folder for path, folder in at_tip.items() if tip is not base and path in old and path in new}
    touched = changed_folders(changed, old, new, upstream)
    governed = {path for paths in touched.values() for path in paths}
    for path, media in changed_outside_media((old[path] for path in old if path in new), changed, governed):
        touched[path] = sorted({*touched.get(path, ()), *media})
        governed |= media
    pairs = pair_datasets(old, new, touched)
    # An untouched dataset is checked if its `held_out_from` files changed. It is read as the base branch has it now,
    # because a row that was added there can leak too.
    untouched = {path: folder for path, folder in at_tip.items() if path not in touched}
    if exposed := list(datasets_with_changed_held_out(tip, untouched, changed)):
        merged = overlay_upstream_changes(head, tip, upstream_changes, changed)
        pairs += [(folder, folder.within(merged)) for folder in exposed]
    for tree in base, head:
        paths = (path for pair in pairs for folder in pair if folder and folder.tree is tree for path in folder.paths)
        tree.prefetch(path for path in paths if path.lower().endswith((".md", MANIFEST_FILE)))
    owners = owners_after_merge(tip, base, head, changed)
    need_owners, policy_changes = [folder for _, folder in pairs if folder], governing.changes
    for before, after in pairs:
        if before and after and before.path and after.path:
            policy_changes += tuple(lost_overrides(governing, basename(before.path), basename(after.path)))
    # A renamed dataset keeps its owners. If it has none on either side, that is for `codeowners-coverage`.
    compared = [
        (before, after)
        for before, after in pairs
        if before and after and before.path not in new and owners.rules.owners(after.at(after.names[0]))
        if owners_at(tip).rules.owners(before.at(before.names[0]))
    ]
    if not set(LOCATIONS).isdisjoint(changed):
        added_upstream = [folder for path, folder in at_tip.items() if path not in old and path not in new]
        need_owners = [*new.values(), *added_upstream]
        # A dataset that is removed loses its CODEOWNERS line, which the review of that dataset covers.
        compared += [(folder, folder) for path, folder in at_tip.items() if path in new or path not in old]
    if compared:
        policy_changes += tuple(owner_changes(compared, owners_at(tip).rules, owners.rules))
    return Scope(
        tip=tip,
        trunk=trunk,
        base=base,
        head=head,
        governing=governing,
        datasets=new,
        pairs=pairs,
        owners=owners,
        need_owners=need_owners,
        root_name=root_name or repository.root.name,
        changed=changed,
        upstream_changes=upstream_changes,
        newer_base=repository.newer_remote_branch(base_ref) if base_ref and pairs and not repository.is_bare else None,
        touched=touched,
        policy_changes=policy_changes,
        outside_datasets=facts_outside_datasets(base, head, old, new, changed, governing, governed),
    )
