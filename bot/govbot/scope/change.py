"""What a check covers: the trees, the policy in force, and the datasets to look at."""

from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from posixpath import basename

from msgspec import Struct
from msgspec.structs import replace

from govbot.dataset.assets import moved_files
from govbot.dataset.discovery import (
    ancestors,
    changed_folders,
    dataset_name,
    find_datasets,
    holder,
    is_selected,
    pair_datasets,
)
from govbot.dataset.folder import Folder
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree, head_tree, refused_link, tip_and_merge_base
from govbot.scope.codeowners import OwnersFile, owner_changes, owners_after_merge, owners_at
from govbot.scope.held_out import held_out_changed, with_news
from govbot.scope.policy import Governing, governing_policy, policy_at, standing_policy
from govbot_rules.checks.dataset_readable import unreadable
from govbot_rules.checks.policy_change import unexplained
from govbot_rules.checks.ungoverned_file import deleted, unadopted, ungoverned
from govbot_rules.config.policy import Policy
from govbot_rules.config.settings import KeyChange
from govbot_rules.core.filenames import MANIFEST_FILE, is_data, is_unread_format, is_versioned
from govbot_rules.core.findings import Finding
from govbot_rules.core.versions import is_above
from govbot_rules.engine import covers
from govbot_rules.review.codeowners import LOCATIONS


class Scope(Struct, frozen=True, kw_only=True):
    tip: Tree
    trunk: Tree  # whose policy and owners rule: the tip, or for a layer of a stack, that of the stack's base
    base: Tree  # the merge base
    head: Tree
    governing: Governing
    datasets: Mapping[str, Folder]  # all of the head's
    pairs: Sequence[tuple[Folder | None, Folder | None]]  # the base and head of each dataset to check
    owners: OwnersFile  # after the merge
    need_owners: Sequence[Folder]
    root_name: str
    changed: Sequence[str] = ()
    news: Sequence[str] = ()  # what the base branch has changed since the merge base
    touched: Mapping[str, Sequence[str]] = {}  # each dataset's changed files
    policy_changes: tuple[KeyChange, ...] = ()  # the policy's, and those of datasets' owners
    findings: tuple[Finding, ...] = ()  # about no one dataset
    is_audit: bool = False

    def name_of(self, folder: str) -> str:
        return dataset_name(folder, self.root_name)

    def known_as(self, folders: Sequence[str]) -> tuple[str, ...]:
        """What a waiver may call the datasets in these folders: their names, then their paths."""
        return tuple(dict.fromkeys([*map(self.name_of, folders), *(folder or "." for folder in folders)]))

    def policy_for(self, policy: Policy, folders: Sequence[str], *, renamed: bool) -> Policy:
        """`folders` are the head's and the base's. A change must not choose its judge by renaming a dataset."""
        if not renamed:
            return policy.for_dataset(*map(self.name_of, folders))
        policy, old = policy.for_dataset(self.name_of(folders[-1])), self.known_as(folders[-1:])
        waivers = (own for own in policy.waivers if covers(own, old) or own in self.governing.new_waivers)
        return policy.model_copy(update={"waivers": tuple(waivers)})

    @property
    def checked(self) -> dict[str, Folder]:
        """Either version's folders of the datasets under check."""
        return {own.path: own for pair in self.pairs for own in pair if own}

    @property
    def policy_reviewers(self) -> Policy:
        """The policy whose major approvals a change of policy needs. A first one cannot name its own approvers."""
        return Policy.parse({}) if self.governing.first else self.governing.policy

    def tip_version(self, base: Folder | None, head: Folder | None) -> str | None:
        """The version to exceed. A stack's base may have released a later one than the layer below has."""
        version = self._version_at(self.tip, base, head)
        released = None if self.trunk is self.tip else self._version_at(self.trunk, base, head)
        return released if released and (not version or is_above(released, version)) else version

    def _version_at(self, tree: Tree, base: Folder | None, head: Folder | None) -> str | None:
        for own in filter(None, (head, base)):
            folder = base if base and tree is self.base and base.path == own.path else Folder(tree, own.path)
            if card := folder.readable_card:
                return card.version
        return None

    def with_the_bases_news(self, tree: Tree) -> Tree:
        """With what the base branch has changed since the merge base, outside the datasets under check."""
        return with_news(tree, self.tip, self.news, self.changed, outside=self.checked)


def scope_of_audit(
    repository: Repository, ref: str | Tree | None, policy_file: Path | None, root_name: str | None
) -> Scope:
    head = head_tree(repository, ref)
    governing = standing_policy(head, policy_file)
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
    head = head_tree(repository, head_ref)
    tip, base = tip_and_merge_base(repository, base_ref, head, merge_base)
    changed, news = head.changed_since(base), [] if tip is base else tip.changed_since(base)
    trunk = Tree(repository, trunk_commit) if trunk_commit else tip
    governing = governing_policy(trunk, base, head, changed, policy_file)
    if trunk is not tip and isinstance(below := policy_at(tip), Policy):
        # A dataset that a lower layer brings under the policy is governed when this one is merged.
        governing = replace(governing, globs=[*governing.globs, below.datasets])
    old, new = find_datasets(base, governing.globs), find_datasets(head, governing.globs)
    touched = changed_folders(changed, old, new)
    at_tip = old if tip is base else find_datasets(tip, governing.globs)
    pairs = pair_datasets(old, new, touched)
    # These are read as the base branch has them now, since a row that it has gained can leak too.
    untouched = {path: folder for path, folder in at_tip.items() if path not in touched}
    if exposed := list(held_out_changed(tip, untouched, changed)):
        merged = with_news(head, tip, news, changed)
        pairs += [(folder, folder.within(merged)) for folder in exposed]
    for tree in base, head:
        tree.prefetch(
            path
            for pair in pairs
            for own in pair
            if own and own.tree is tree
            for path in own.paths
            if path.lower().endswith((".md", MANIFEST_FILE))
        )
    owners = owners_after_merge(tip, base, head, changed)
    need_owners, policy_changes = [folder for _, folder in pairs if folder], governing.changes
    if not set(LOCATIONS).isdisjoint(changed):
        need_owners = [
            *new.values(),
            *(folder for path, folder in at_tip.items() if path not in old and path not in new),
        ]
        # A dataset that is moved or removed takes its CODEOWNERS line along, and its own review covers that.
        staying = {path: folder for path, folder in at_tip.items() if path in new or path not in old}
        policy_changes += tuple(owner_changes(staying, owners_at(tip).rules, owners.rules))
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
        news=news,
        touched=touched,
        policy_changes=policy_changes,
        findings=(
            *governing.findings,
            *unexplained(governing.new_waivers),
            *_outside_datasets(base, head, old, new, changed, governing),
        ),
    )


def _outside_datasets(
    base: Tree, head: Tree, old: Container[str], new: Container[str], changed: Sequence[str], governing: Governing
) -> Iterator[Finding]:
    """`old` and `new` are the folders of the base's and the head's datasets."""
    gone, unread = [], dict[str, str]()
    for path in changed:
        name, (tree, datasets) = basename(path), (head, new) if path in head else (base, old)
        if is_versioned(name) and holder(path, datasets) is None and is_selected(governing.globs, path):
            if tree.is_link(path):
                if tree is head:
                    yield unreadable(refused_link(path).problem)
            elif is_data(name) or is_unread_format(name) or tree.is_submodule(path):
                if tree is head:
                    yield ungoverned(path)
                else:
                    gone.append(path)
        elif is_unread_format(name) and holder(path, old) is None and holder(path, new) is None:
            matching = (folder for folder in ancestors(path) if folder and is_selected(governing.globs, folder))
            if folder := next(matching, None):
                unread.setdefault(folder, path)
    yield from (unadopted(folder, path) for folder, path in unread.items())
    moved = moved_files(base, gone, head, [path for path in changed if path not in base])
    yield from (deleted(path) for path in gone if path not in moved)
