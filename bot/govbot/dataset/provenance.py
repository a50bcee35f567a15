"""Identifies what was audited: the commit, and each file's digest."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.folder import Folder
from govbot.repo.trees import Tree


class FileDigest(NamedTuple):
    name: str
    size: int | None
    sha256: str | None  # None for a symbolic link, or for content that this clone lacks


def files_of(folder: Folder) -> Iterator[FileDigest]:
    for name, path in zip(folder.names, folder.paths, strict=True):
        try:
            with folder.tree.open(path) as stream:
                digest = hashlib.sha256()
                while chunk := stream.read(1 << 20):
                    digest.update(chunk)
            yield FileDigest(name, folder.tree.size(path), digest.hexdigest())
        except (Unreadable, CannotRun):
            yield FileDigest(name, None, None)


def commit_and_uncommitted_paths(tree: Tree) -> tuple[str | None, list[str]]:
    """The tree's commit and, for the working tree, the paths with uncommitted changes."""
    if tree.commit:
        return tree.commit, []
    commit = tree.repository.find_commit("HEAD")
    return commit, tree.changed_since(Tree(tree.repository, commit))
