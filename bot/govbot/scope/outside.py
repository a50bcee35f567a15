"""What a change does outside the datasets: to the policy, and to data that no dataset holds."""

from collections.abc import Container, Sequence
from posixpath import basename

from govbot.dataset.discovery import (
    containing_dataset,
    is_selected,
)
from govbot.formats.filenames import is_data, is_unread_format, is_versioned
from govbot.repo.moves import new_paths
from govbot.repo.trees import Tree, link_error
from govbot.scope.policy import GoverningPolicy
from govbot_rules.core.places import ancestors
from govbot_rules.facts.repository import RepositoryFacts


def facts_outside_datasets(
    base: Tree,
    head: Tree,
    old: Container[str],
    new: Container[str],
    changed: Sequence[str],
    governing: GoverningPolicy,
    governed: Container[str],
) -> RepositoryFacts:
    """`old` and `new` are the two sides' datasets, and `governed` the changed paths that belong to one."""
    links, loose, gone, unread = [], [], [], dict[str, str]()
    for path in changed:
        name = basename(path)
        tree, datasets = (head, new) if path in head else (base, old)
        if path in governed and all(containing_dataset(path, side) is None for side in (old, new)):
            continue  # a dataset's outside asset
        if is_versioned(name) and containing_dataset(path, datasets) is None and is_selected(governing.globs, path):
            if tree.is_link(path):
                if tree is head:
                    links.append(link_error(path).problem)
            elif is_data(name) or is_unread_format(name) or tree.is_submodule(path):
                if tree is head:
                    loose.append(path)
                else:
                    gone.append(path)
        elif is_unread_format(name) and containing_dataset(path, old) is None and containing_dataset(path, new) is None:
            matching = (folder for folder in ancestors(path) if folder and is_selected(governing.globs, folder))
            if folder := next(matching, None):
                unread.setdefault(folder, path)
    moved = new_paths(base, gone, head, [path for path in changed if path not in base])
    return RepositoryFacts(
        loose_files=loose,
        deleted_loose_files=[path for path in gone if path not in moved],
        unread_folders=unread,
        refused_links=links,
        policy_problem=governing.problem,
        policy_set_aside=governing.set_aside,
        new_waivers=governing.new_waivers,
    )
