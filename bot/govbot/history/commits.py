"""The commits that changed a dataset, followed back through renames."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from io import BytesIO
from posixpath import dirname
from typing import BinaryIO, NamedTuple

from govbot import limits
from govbot.dataset.folder import Folder
from govbot.discovery import Globs, changed_folders, find_datasets, pair_datasets
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree

_LARGEST_KEPT = 256 * limits.MIB


class Commit(NamedTuple):
    oid: str
    parent: str | None
    day: str
    subject: str
    folder: str
    folder_before: str


class Snapshot(Tree):
    """Each version is a head and then a base. Snapshots hand on their files' bytes, so git is asked for each once."""

    def __init__(self, repository: Repository, commit: str | None, earlier: "Snapshot | None" = None) -> None:
        super().__init__(repository, commit)
        current = set(map(self.oid, self.entries)) if earlier else ()
        kept = earlier._blobs.items() if earlier else ()
        self._blobs: dict[str, bytes] = {oid: content for oid, content in kept if oid in current}
        self._room: int = _LARGEST_KEPT - sum(map(len, self._blobs.values()))

    def _open_stored(self, path: str) -> AbstractContextManager[BinaryIO]:
        oid = self.oid(path)
        if oid not in self._blobs:
            if self._stored_size(path) > self._room:
                return super()._open_stored(path)
            with super()._open_stored(path) as stream:
                self._blobs[oid] = stream.read()
            self._room -= len(self._blobs[oid])
        return BytesIO(self._blobs[oid])


def folder_in(tree: Tree, path: str, globs: Globs) -> Folder | None:
    """It counts as a dataset even before the policy named it."""
    return find_datasets(tree, [*globs, [path or "."]]).get(path) if tree.below(path) else None


def commits_of(repository: Repository, start: str, folder: str, globs: Globs) -> Iterator[Commit]:
    """Newest first, along first parents: a merged branch is one change, as its pull request was."""
    shape = "--format=%H%x00%P%x00%cs%x00%s"
    listing = repository.run(
        "log", "--first-parent", "--no-follow", "--no-show-signature", shape, start, "--", folder or "."
    )
    fields = (line.split("\0") for line in listing.split("\n") if line)
    found = [
        Commit(oid, up.partition(" ")[0] or None, day, subject, folder, folder) for oid, up, day, subject in fields
    ]
    yield from found[:-1]
    for first in found[-1:]:
        origin = _origin(repository, first, globs)
        yield first._replace(folder_before=folder if origin is None else origin)
        if origin is not None and first.parent:
            yield from commits_of(repository, first.parent, origin, globs)


def _origin(repository: Repository, first: Commit, globs: Globs) -> str | None:
    """The folder that `check` would have compared a new one with."""
    if not first.parent:
        return None
    before, after = Tree(repository, first.parent), Tree(repository, first.oid)
    wide = [*globs, [first.folder or ".", f"{dirname(first.folder)}/*"]]
    old, new = find_datasets(before, wide), find_datasets(after, wide)
    touched = [path for path in changed_folders(after.changed_since(before), old, new) if path not in new]
    pairs = pair_datasets(old, new, [*touched, first.folder]) if first.folder in new else []
    return next((base.path for base, head in pairs if base and head), None)
