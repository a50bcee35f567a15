"""CODEOWNERS as it is at a commit, and as it will be after the merge."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.repo.trees import Tree
from govbot_rules.config.settings import KeyChange
from govbot_rules.review.codeowners import LARGEST, LOCATIONS, CodeOwners

OWNERS_OF = "owners of "  # with a dataset's folder after it, the key under which a change of its owners is reported


class OwnersFile(NamedTuple):
    """The CODEOWNERS file that GitHub uses. If there is none, it has the default path and no rules."""

    path: str
    rules: CodeOwners


def _content(tree: Tree, path: str) -> bytes | None:
    try:
        return tree.read(path, LARGEST) if path in tree else None
    except Unreadable:  # GitHub loads neither a symbolic link nor an oversized file
        return b""


def _first_existing(content_at: Callable[[str], bytes | None]) -> OwnersFile:
    found = ((path, content) for path in LOCATIONS if (content := content_at(path)) is not None)
    path, content = next(found, (LOCATIONS[0], b""))
    return OwnersFile(path, CodeOwners.parse(content.decode("utf-8-sig", errors="replace")))


def owners_at(tree: Tree) -> OwnersFile:
    return _first_existing(lambda path: _content(tree, path))


def owners_after_merge(tip: Tree, base: Tree, head: Tree, changed: Sequence[str]) -> OwnersFile:
    """CODEOWNERS with the changes of both the head and the base branch."""

    def merged(path: str) -> bytes | None:
        if path not in changed:
            return _content(tip, path)
        ours, old, theirs = (_content(tree, path) for tree in (head, base, tip))
        if ours is None or theirs is None or old == theirs:
            return ours
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as scratch:
            files = [Path(scratch, name) for name in ("head", "base", "tip")]
            for file, content in zip(files, (ours, old or b"", theirs), strict=True):
                file.write_bytes(content)
            # A conflict must be resolved in a new commit, which is checked again.
            head.repository.attempt("merge-file", "--union", *map(str, files))
            return files[0].read_bytes()

    return _first_existing(merged)


def owner_changes(
    datasets: Iterable[tuple[Folder, Folder]], before: CodeOwners, after: CodeOwners
) -> Iterator[KeyChange]:
    """One change for each dataset in which any file's owners differ. Each comes as its old folder and its new one."""
    for folder, destination in datasets:
        for name in folder.names:
            old, new = before.owners(folder.at(name)), after.owners(destination.at(name))
            if set(map(str.lower, old)) != set(map(str.lower, new)):
                yield KeyChange(OWNERS_OF + (folder.path or "."), list(old) or None, list(new) or None)
                break
