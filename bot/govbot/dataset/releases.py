"""The commit that each version of a dataset stands for, and the name of its tag."""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import groupby
from posixpath import dirname
from typing import NamedTuple

from govbot.base.conflict_markers import OPENING
from govbot.base.errors import Unreadable
from govbot.dataset.discovery import Globs, dataset_at, split_version
from govbot.dataset.folder import Folder
from govbot.dataset.history import Snapshot, commits_of
from govbot.dataset.unread import missing_rows
from govbot.repo.trees import Tree
from govbot.row_engine.count import count_rows
from govbot.row_engine.fingerprint import RunningFingerprint
from govbot.row_engine.layout import card_name
from govbot.row_engine.observers import observe_all
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import Manifest
from govbot_rules.core.places import MANIFEST_FILE

# What `git check-ref-format` refuses, and a leading dash, which commands would take for an option.
_NOT_IN_A_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]+|\.{2,}|@\{|(?<![^/])\.|\.lock(?=/)|^-")
_UNREAD = "unread:"  # starts an identity that is more than a fingerprint


def is_fingerprint(identity: str) -> bool:
    """Whether an answer of `Releases.identity` is the rows' fingerprint."""
    return not identity.startswith(_UNREAD)


class Release(NamedTuple):
    """A version, and the dataset's folder at the commit where its rows landed."""

    version: str
    commit: str
    folder: Folder
    row_sets: int  # how many different sets of rows had this version


def tag_prefixes(datasets: Mapping[str, Folder], root_name: str) -> dict[str, str]:
    """For each dataset's path, what its tags have before the version, such as `golden-v`."""
    namesakes: dict[str, list[Folder]] = {}
    for path, folder in datasets.items():
        (_, name), _ = split_version(path or root_name)
        namesakes.setdefault(name, []).append(folder)
    prefixes = {}
    for name, folders in namesakes.items():
        usable = name and not _NOT_IN_A_REF.search(name) and (len(folders) == 1 or _are_one_series(folders))
        for folder in folders:
            prefixes[folder.path] = (name if usable else _NOT_IN_A_REF.sub("_", folder.path or root_name)) + "-v"
    return prefixes


def _are_one_series(folders: list[Folder]) -> bool:
    """Whether they are siblings that each hold the major version in their name, so that their tags cannot clash."""
    majors = [(_version_of(folder) or "").partition(".")[0] for folder in folders]
    suffixes = [".".join(map(str, split_version(folder.path)[1])) for folder in folders]
    return majors == suffixes and len(set(majors)) == len(folders) and len({dirname(f.path) for f in folders}) == 1


def _version_of(folder: Folder) -> str | None:
    """The version on the folder's card, if that is readable."""
    try:
        card, changelog = (folder.text(name) if name else "" for name in folder.card_names)
        return version_at_top(card, changelog) or (folder.card.version if folder.card else None)
    except Unreadable:
        return None


def version_at_top(card: str, changelog: str) -> str | None:
    """A card's version, if a Version field above its first section states it.

    The rest is not parsed, since a changelog grows with the history that is searched.
    """
    from govbot.cards.card import parse_card

    top = card.partition("\n## ")[0] + "\n"
    # A link may be defined further down, and a conflict anywhere makes the card unreadable.
    if "[" in top or OPENING.decode() in card + changelog:
        return None
    return next(
        (stated.version for stated in parse_card(top, "").versions[:1] if stated.where == "Version field"), None
    )


class Releases:
    """The versions that a dataset had on the first-parent history of its commit. Rows are read only when needed."""

    def __init__(self, dataset: Folder, globs: Globs) -> None:
        self._dataset, self._globs, self._repository = dataset, globs, dataset.tree.repository
        self._identities: dict[object, str] = {}
        self._latest: RunningFingerprint | None = None
        self._fitting_manifest: Manifest | None = None

    @cached_property
    def _history(self) -> list[Folder]:
        """The dataset at each commit that changed it, oldest first."""
        commits = commits_of(self._repository, self._dataset.tree.commit or "HEAD", self._dataset.path, self._globs)
        folders = (dataset_at(Tree(self._repository, commit.oid), commit.folder, self._globs) for commit in commits)
        history = [folder for folder in folders if folder][::-1]
        cards = ((state, card_name(state.names)) for state in history)
        # A mirror then fetches them all at once.
        self._repository.blobs.preload({state.tree.oid(state.at(name)) for state, name in cards if name})
        return history

    @cached_property
    def _states(self) -> dict[str, list[Folder]]:
        """Each version, with the dataset at each of its commits."""
        runs = [(version, list(run)) for version, run in groupby(self._history, _version_of)]
        states: dict[str, list[Folder]] = {}
        for index, (version, run) in enumerate(runs):
            if index + 1 < len(runs) and _only_card_differs(run[-1], runs[index + 1][1][0]):
                # A rebase merge can land the next version's rows ahead of its card. They are not this version's.
                while len(run) > 1 and run[-1].readable_card == run[-2].readable_card:
                    run.pop()
            if version:
                states.setdefault(version, []).extend(run)
        return states

    @property
    def versions(self) -> list[str]:
        """Every version, oldest first."""
        return list(self._states)

    def release(self, version: str) -> Release:
        """The release of one of `versions`. If it stood for several sets of rows, the last readable one counts."""
        states = self._states[version]
        # A copy that kept its original's version number is a release of its own.
        tree, path = self._dataset.tree, self._dataset.path
        states = [state for state in states if state.path == path or not tree.below(state.path)] or states
        rows = [self.identity(state) for state in states] if len(states) > 1 else [None]
        landings = [next(run) for found, run in groupby(range(len(rows)), rows.__getitem__) if found]
        folder = states[landings[-1] if landings else 0]
        assert folder.tree.commit
        return Release(version, folder.tree.commit, folder, len(set(filter(None, rows))) or 1)

    def identity(self, folder: Folder) -> str | None:
        """What tells the dataset's rows at one commit from others; None if they are unreadable there.

        It is their fingerprint or, where some are in unread data, a text that also holds those files' hashes.
        """
        try:
            source = folder.source()
            layout = source.layout
            names = {MANIFEST_FILE, *layout.rows, *layout.joined, *layout.unclaimed, *layout.assets}
            key = frozenset((name, folder.tree.oid(folder.at(name))) for name in names.intersection(folder.names))
            if key not in self._identities:
                snapshot = Snapshot(self._repository, folder.tree.commit)  # which starts no process for each version
                self._identities[key] = self._identity_of(source.within(snapshot))
            return self._identities[key]
        except Unreadable:
            return None

    def fingerprint_at(self, commit: str) -> str | None:
        """The `identity` at any commit, at which the dataset may have had an earlier name, or not have existed."""
        tree = Tree(self._repository, commit)
        folder = dataset_at(tree, self._dataset.path, self._globs)
        if not folder:
            paths = dict.fromkeys(state.path for state in reversed(self._history))
            folder = next(filter(None, (dataset_at(tree, path, self._globs) for path in paths)), None)
        return self.identity(folder) if folder else None

    def _identity_of(self, source: Source) -> str:
        hashes = []
        # Counting shows whether the manifest fits the rows, settles the id for a join, and tells if data is unread.
        if source.manifest != self._fitting_manifest or source.manifest.join or source.layout.unclaimed:
            profile = count_rows(source).profile
            hashes = sorted(source.tree.oid(source.path(name)) for name in missing_rows(source, profile))
            self._fitting_manifest = source.manifest
        self._latest = observe_all(RunningFingerprint(self._latest), source.batches())
        return (f"{_UNREAD}{hashes}" if hashes else "") + str(self._latest)


def _only_card_differs(old: Folder, new: Folder) -> bool:
    return all(new.has_same(name, old) for name in {*old.names, *new.names}.difference(new.card_names))
