"""The commits that changed a dataset, followed back through renames."""

from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple

from govbot.dataset.discovery import Globs, changed_folders, find_datasets, pair_datasets
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree


class Commit(NamedTuple):
    """A commit that changed the dataset. `folder_before` differs from `folder` if it renamed or copied it."""

    oid: str
    parent: str | None
    day: str
    subject: str
    folder: str
    folder_before: str


def commits_of(repository: Repository, start: str, folder: str, globs: Globs) -> Iterator[Commit]:
    """The folder's commits, newest first. Only first parents are followed, so a merged branch is one change."""
    log_format = "--format=%H%x00%P%x00%cs%x00%s"
    listing = repository.run(
        "log", "--first-parent", "--no-follow", "--no-show-signature", log_format, start, "--", folder or "."
    )
    fields = (line.split("\0") for line in listing.split("\n") if line)
    found = [
        Commit(oid, parents.partition(" ")[0] or None, day, subject, folder, folder)
        for oid, parents, day, subject in fields
    ]
    yield from found[:-1]
    for first in found[-1:]:
        origin = _origin(repository, first, globs)
        yield first._replace(folder_before=folder if origin is None else origin)
        if origin is not None and first.parent:
            yield from commits_of(repository, first.parent, origin, globs)


def _origin(repository: Repository, first: Commit, globs: Globs) -> str | None:
    """The folder that `check` would have compared this one with, in the commit that created it."""
    if not first.parent:
        return None
    before, after = Tree(repository, first.parent), Tree(repository, first.oid)
    wide = [*globs, [first.folder or ".", f"{dirname(first.folder)}/*"]]
    old, new = find_datasets(before, wide), find_datasets(after, wide)
    touched = [path for path in changed_folders(after.changed_since(before), old, new) if path not in new]
    pairs = pair_datasets(old, new, [*touched, first.folder]) if first.folder in new else []
    return next((base.path for base, head in pairs if base and head), None)
