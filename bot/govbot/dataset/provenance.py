"""What an audit was of: the commit, and each file's digest."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.folder import Folder
from govbot.repo.trees import Tree


class File(NamedTuple):
    name: str
    size: int | None
    sha256: str | None  # None for a link, or for content that is not here


def files_of(folder: Folder) -> Iterator[File]:
    for name, path in zip(folder.names, folder.paths, strict=True):
        try:
            with folder.tree.open(path) as stream:
                digest = hashlib.sha256()
                while chunk := stream.read(1 << 20):
                    digest.update(chunk)
            yield File(name, folder.tree.size(path), digest.hexdigest())
        except (Unreadable, CannotRun):
            yield File(name, None, None)


def origin_of(tree: Tree) -> tuple[str | None, list[str]]:
    """The commit, and the paths that differ from it."""
    if tree.commit:
        return tree.commit, []
    commit = tree.repository.find_commit("HEAD")
    return commit, tree.changed_since(Tree(tree.repository, commit))
