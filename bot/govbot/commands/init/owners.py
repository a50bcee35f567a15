"""CODEOWNERS lines that give every file of a dataset its owners."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from posixpath import splitext
from typing import NamedTuple

from govbot.base.errors import CannotRun
from govbot.commands.editing.draft import Draft
from govbot.dataset.discovery import containing_dataset
from govbot.dataset.folder import Folder
from govbot.scope.change import scope_of_audit
from govbot.scope.codeowners import owners_at
from govbot_rules.core.places import in_folder
from govbot_rules.core.text import code
from govbot_rules.review.codeowners import CodeOwners, folder_pattern, pattern_for


class _Ownership(NamedTuple):
    """Who should own one dataset's files."""

    owners: tuple[str, ...]  # of the folder as a whole
    lines: list[str]  # the CODEOWNERS lines that say so
    is_met: bool  # whether CODEOWNERS says so already


def parse_owner(text: str) -> str:
    """An `--owner` as CODEOWNERS spells it. The `@` may be left out."""
    owner = text if "@" in text else f"@{text}"
    if CodeOwners.parse(f"* {owner}").owners("file") != (owner,):
        raise CannotRun(f"{code(text)} is not an owner. Give `--owner` a person or a team, as `@ada` or `@acme/ml`.")
    return owner


def write_codeowners(draft: Draft, adopted: Folder, new_owners: Sequence[str]) -> tuple[list[str], list[str]]:
    """Gives the adopted dataset owners. Returns them, and the folders of other datasets that lacked owners too.

    Once CODEOWNERS changes, the check wants owners for every dataset, so those with none get the adopted one's.
    """
    if not adopted.path:
        _add_default_owners(draft, new_owners)
        new_owners = ()
    scope = scope_of_audit(draft.repository, draft, None, None)
    rules = scope.owners.rules

    def required(folder: Folder) -> Sequence[str]:
        return scope.policy_for(folder.path).codeowners.required

    paths = [*adopted.paths, adopted.at("card.md")]
    ownership = _ownership(rules, adopted.path, paths, [*new_owners, *required(adopted)], fallback=())
    if ownership.is_met and scope.owners.path not in draft.written:
        return list(ownership.owners), []
    wanted = {adopted.path: ownership}
    for path, folder in scope.datasets.items():
        if path != adopted.path:
            wanted[path] = _ownership(rules, path, folder.paths, required(folder), fallback=ownership.owners)
    document, listed = draft.document(scope.owners.path), set[str]()
    for path in sorted(wanted):
        # The last matching line wins, so a dataset inside one that gets a line needs its owners stated again.
        if not wanted[path].is_met or containing_dataset(path, listed) is not None:
            document.insert(len(document), wanted[path].lines)
            listed.add(path)
    draft.put(document)
    return list(ownership.owners), [path for path in wanted if path != adopted.path and not wanted[path].is_met]


def _add_default_owners(draft: Draft, owners: Sequence[str]) -> None:
    """Adds a `*` line for a dataset at the root. It goes first, or it would override every other line."""
    file = owners_at(draft)
    if owners and not all(map(file.rules.owners, [*draft.entries, "card.md"])):
        document = draft.document(file.path)
        document.insert(0, [" ".join(["*", *owners])])
        draft.put(document)


def _ownership(
    rules: CodeOwners, folder: str, paths: Sequence[str], extra: Sequence[str], fallback: Sequence[str]
) -> _Ownership:
    """Every file keeps its owners and gains `extra`. A folder in which no file has an owner gets `fallback`."""
    current = {path: rules.owners(path) for path in paths}
    commonest = Counter(filter(None, current.values())).most_common(1)
    usual = _union(commonest[0][0] if commonest else fallback, extra)
    if not usual:
        raise CannotRun(f"CODEOWNERS names no owner for {code(folder or '.')}. Name one: `--owner @you`.")
    wanted = {path: _union(owners, extra) if owners else usual for path, owners in current.items()}
    patterns = [(folder_pattern(folder), usual)]
    for suffix, paths_with_suffix in groupby(sorted(wanted, key=_suffix), key=_suffix):
        files = {path: wanted[path] for path in paths_with_suffix}
        suffix_owners = _union(rules.owners(in_folder(folder, f"a-later-file{suffix}")), extra)
        # Whoever owns `*.csv` today must also own the CSV files that are added later.
        if suffix and suffix_owners != usual and set(files.values()) == {suffix_owners}:
            patterns.append((f"{pattern_for(folder).rstrip('/')}/**/*{pattern_for(suffix)[1:]}", suffix_owners))
        else:
            patterns += [(pattern_for(path), owners) for path, owners in files.items() if owners != usual]
    return _Ownership(usual, [" ".join([pattern, *owners]) for pattern, owners in patterns], wanted == current)


def _suffix(path: str) -> str:
    return splitext(path)[1]


def _union(*groups: Iterable[str]) -> tuple[str, ...]:
    """Each owner once, in order. GitHub ignores case."""
    owners: dict[str, str] = {}
    for owner in chain(*groups):
        owners.setdefault(owner.lower(), owner)
    return tuple(owners.values())
