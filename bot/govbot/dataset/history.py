"""The commits that changed a dataset, followed back through renames, and their trees."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import BytesIO
from posixpath import dirname
from typing import BinaryIO, NamedTuple

from govbot.base import limits
from govbot.dataset.discovery import Globs, changed_folders, find_datasets, pair_datasets
from govbot.dataset.folder import Folder
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree
from govbot_rules.core.places import MANIFEST_FILE, in_folder

_CACHE_BYTES = 128 * limits.MIB


class Commit(NamedTuple):
    """A commit that changed the dataset. `folder_before` differs from `folder` if it renamed or copied it."""

    oid: str
    parent: str | None
    day: str
    subject: str
    folder: str
    folder_before: str


def commits_of(
    repository: Repository, start: str, folder: str, globs: Globs, *, outside_assets: bool = False
) -> Iterator[Commit]:
    """The folder's commits, newest first. Only first parents are followed, so a merged branch is one change.

    With `outside_assets`, it includes the commits that changed only an asset that is kept elsewhere.
    """
    found = _log(repository, start, folder, [folder or "."])
    if outside_assets and found:
        found = _with_outside_changes(repository, start, folder, found)
    yield from found[:-1]
    if found and found[-1].parent and (origin := _origin(repository, found[-1], globs)) is not None:
        yield found[-1]._replace(folder_before=origin)
        yield from commits_of(repository, found[-1].parent, origin, globs, outside_assets=outside_assets)
    else:
        yield from found[-1:]


def _with_outside_changes(repository: Repository, start: str, folder: str, commits: list[Commit]) -> list[Commit]:
    """The folder's `commits`, and those since its first that changed what its manifest then named as an asset."""
    versions = _log(repository, start, folder, [in_folder(folder, MANIFEST_FILE)])
    patterns = {glob for commit in versions for glob in Folder(Tree(repository, commit.oid), folder).rooted_assets}
    if not patterns:
        return commits

    def changes_an_asset(commit: Commit) -> bool:
        before, after = Tree(repository, commit.parent), Tree(repository, commit.oid)
        return bool(Folder(before, folder).outside_assets(after.changed_since(before)))

    parents = {dirname(re.split(r"[*?[]", pattern)[0].lstrip("!/")) or "." for pattern in patterns}
    candidates, known = _log(repository, start, folder, [folder or ".", *parents]), set(commits)
    since_first = candidates[: candidates.index(commits[-1]) + 1]
    return [commit for commit in since_first if commit in known or changes_an_asset(commit)]


def _log(repository: Repository, start: str, folder: str, paths: list[str]) -> list[Commit]:
    log_format = "--format=%H%x00%P%x00%cs%x00%s"
    listing = repository.run(
        "log", "--first-parent", "--no-follow", "--no-show-signature", log_format, start, "--", *paths
    )
    fields = (line.split("\0") for line in listing.split("\n") if line)
    return [
        Commit(oid, parents.partition(" ")[0] or None, day, subject, folder, folder)
        for oid, parents, day, subject in fields
    ]


def _origin(repository: Repository, first: Commit, globs: Globs) -> str | None:
    """The folder that `check` would have compared this one with, in the commit that created it."""
    before, after = Tree(repository, first.parent), Tree(repository, first.oid)
    wide = [*globs, [first.folder or ".", f"{dirname(first.folder)}/*"]]
    old, new = find_datasets(before, wide), find_datasets(after, wide)
    touched = [path for path in changed_folders(after.changed_since(before), old, new) if path not in new]
    pairs = pair_datasets(old, new, [*touched, first.folder]) if first.folder in new else []
    return next((base.path for base, head in pairs if base and head), None)


class Snapshot(Tree):
    """A tree that keeps the files it reads. It takes over the `earlier` one's, since commits share most files."""

    def __init__(self, repository: Repository, commit: str | None, earlier: "Snapshot | None" = None) -> None:
        super().__init__(repository, commit)
        self._earlier: dict[str, bytes] = earlier._blobs or earlier._earlier if earlier else {}
        self._blobs: dict[str, bytes] = {}
        self._bytes_left = _CACHE_BYTES

    def requested(self, path: str, *, whole: bool = False) -> AbstractContextManager[Callable[[], bool]]:
        return nullcontext(lambda: False)  # the file is likely to be in the cache

    def _open_stored(self, path: str) -> AbstractContextManager[BinaryIO]:
        oid = self.oid(path)
        if oid not in self._blobs:
            if self._stored_size(path) > self._bytes_left:
                return super()._open_stored(path)
            known = self._earlier.get(oid)
            self._blobs[oid] = self.repository.blobs.read(oid, path) if known is None else known
            self._bytes_left -= len(self._blobs[oid])
        return BytesIO(self._blobs[oid])
