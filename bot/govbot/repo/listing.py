"""The paths of a commit, read from git one folder at a time, so that a large repository costs no more than a small."""

import os
import re
from bisect import bisect_left
from collections.abc import ItemsView, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any

from govbot.base.errors import CannotRun
from govbot.repo.git import GitRunner
from govbot_rules.core.places import ancestors

FILE, LINK, SUBMODULE, _FOLDER = "100644", "120000", "160000", "40000"
_KINDS = {SUBMODULE: "commit", _FOLDER: "tree"}


def entry_of(mode: str, oid: str) -> str:
    """An entry as `git ls-tree` writes it: "MODE TYPE OID"."""
    return f"{mode} {_KINDS.get(mode, 'blob')} {oid}"


def stages_in(records: Iterable[str]) -> dict[str, dict[int, str]]:
    """The entries of conflicted paths, from git's records "MODE OID STAGE<tab>PATH".

    Stage 1 is the common ancestor's, 2 that of the commit merged into, and 3 the other commit's.
    """
    stages: dict[str, dict[int, str]] = {}
    for record in filter(None, records):
        fields, _, path = record.partition("\t")
        mode, oid, stage = fields.split()
        stages.setdefault(path, {})[int(stage)] = entry_of(mode, oid)
    return stages


@lru_cache(maxsize=1024)
def _parse_folder(content: bytes, oid_size: int) -> dict[str, str]:
    """The entries of a tree object, by name. Two commits share most of theirs."""
    found = re.findall(rb"(?s)0*(\d+) ([^\0]*)\0(.{%d})" % oid_size, content)
    return {os.fsdecode(name): entry_of(mode.decode(), oid.hex()) for mode, name, oid in found}


class _Commit:
    """What has been read of one commit's files."""

    def __init__(self, git: GitRunner, oid: str | None) -> None:
        self.git, self.oid = git, oid
        self._folders: dict[str, Mapping[str, str]] = {} if oid else {"": {}}
        self.listed: dict[str, str] = {}  # the entries that `files_below` has met, by path

    def _missing(self) -> CannotRun:
        return self.git.missing_object_error(f"the files of commit {str(self.oid)[:12]}")

    def records(self, command: str, *options: str) -> list[str]:
        """The output of a git command that takes `-z` and, last, this commit."""
        output = self.git.attempt(command, "-z", *options, self.oid) if self.oid else ""
        if output is None:
            raise self._missing()
        return output.split("\0")[:-1]

    def within(self, folder: str) -> Mapping[str, str]:
        """The entries of a folder's files and folders, by name. Empty if there is no such folder."""
        if folder.startswith("/"):
            return {}
        for path in () if folder in self._folders else (*reversed([*ancestors(folder)]), folder):
            if path not in self._folders:
                parent, _, name = path.rpartition("/")
                entry = self._folders[parent].get(name, "") if path else entry_of(_FOLDER, f"{self.oid}^{{tree}}")
                self._folders[path] = self._read(entry.rpartition(" ")[2]) if entry.startswith(_FOLDER) else {}
        return self._folders[folder]

    def _read(self, tree: str) -> Mapping[str, str]:
        try:
            oid, _, _, content = self.git.git.get_object_data(tree)
        except (ValueError, BrokenPipeError):
            self.git.close()
            raise self._missing() from None
        return _parse_folder(content, len(oid) // 2)

    def files_below(self, folder: str) -> Iterator[str]:
        pending = [folder]
        for parent in pending:
            for name, entry in self.within(parent).items():
                path = f"{parent}/{name}"
                if entry.startswith(_FOLDER):
                    pending.append(path)
                else:
                    self.listed[path] = entry
                    yield path

    @cached_property
    def files(self) -> dict[str, str]:
        lines = self.records("ls-tree", "-r", "--full-tree")
        return dict(map(itemgetter(2, 0), map(str.partition, lines, repeat("\t"))))

    @cached_property
    def folders(self) -> list[str]:
        return self.records("ls-tree", "-r", "-d", "--name-only", "--full-tree")


class Listing(Mapping[str, str]):
    """Each file's entry, by path: those of a commit, if there is one, with `edits` on top. None there deletes a file.

    Only iterating lists every file.
    """

    def __init__(self, git: GitRunner, commit: str | None) -> None:
        self._commit = _Commit(git, commit)
        self._edits: Mapping[str, str | None] = {}
        self._below: dict[str, list[str]] = {}

    def edited(self, edits: Mapping[str, str | None]) -> "Listing":
        listing = Listing(self._commit.git, None)
        listing._commit, listing._edits = self._commit, {**self._edits, **edits}
        return listing

    def get(self, path: str, default: Any = None) -> Any:
        if path in self._edits:
            return self._edits[path] or default
        if entry := self._commit.listed.get(path):
            return entry
        folder, _, name = path.rpartition("/")
        entry = None if path.startswith("/") else self._commit.within(folder).get(name)
        return default if entry is None or entry.startswith(_FOLDER) else entry

    def mode(self, path: str) -> str:
        """A file's mode; empty if there is no such file."""
        entry: str = self.get(path, "")
        return entry[:6]

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and self.get(path) is not None

    def __getitem__(self, path: str) -> str:
        entry: str | None = self.get(path)
        if entry is None:
            raise KeyError(path)
        return entry

    @cached_property
    def _all(self) -> dict[str, str]:
        files = self._commit.files
        return {path: entry for path, entry in {**files, **self._edits}.items() if entry} if self._edits else files

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def items(self) -> ItemsView[str, str]:
        return self._all.items()

    @cached_property
    def _edited_paths(self) -> list[str]:
        return sorted(self._edits)

    def below(self, folder: str) -> list[str]:
        """The sorted paths of the files in a folder, at any depth."""
        if folder not in self._below:
            if folder:
                paths = self._edited_paths  # "0" is the character after "/"
                edited = paths[bisect_left(paths, folder + "/") : bisect_left(paths, folder + "0")]
                kept = (path for path in self._commit.files_below(folder) if path not in self._edits)
                self._below[folder] = sorted([*kept, *filter(self._edits.get, edited)])
            else:
                self._below[folder] = sorted(self._all)
        return self._below[folder]

    def folders(self) -> set[str]:
        """Every folder that holds a file, at any depth, and perhaps a few that hold none."""
        added = {path.rpartition("/")[0] for path, entry in self._edits.items() if entry}
        return added.union([""], self._commit.folders, *map(ancestors, added))

    def differences(self, other: "Listing") -> list[str]:
        """The sorted paths whose entries differ, or that only one of the two has."""
        ours, theirs = self._commit, other._commit
        if ours.oid == theirs.oid:
            paths = []
        elif ours.oid and theirs.oid:
            options = "-r", "--name-only", "--no-renames", "--ignore-submodules=none"
            paths = ours.records("diff-tree", *options, theirs.oid)
        else:
            paths = [*ours.files, *theirs.files]
        return sorted(path for path in {*paths, *self._edits, *other._edits} if self.get(path) != other.get(path))
