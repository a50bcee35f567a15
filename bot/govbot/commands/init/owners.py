"""CODEOWNERS lines that give every file of a dataset its owners."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from posixpath import splitext

from govbot.base.errors import CannotRun
from govbot.commands.editing.draft import Draft
from govbot.scope.codeowners import owners_at
from govbot_rules.core.places import in_folder
from govbot_rules.core.text import code
from govbot_rules.review.codeowners import CodeOwners, folder_pattern, pattern_for


def handle(text: str) -> str:
    """As CODEOWNERS spells it. The `@` may be left out."""
    owner = text if "@" in text else f"@{text}"
    if CodeOwners.parse(f"* {owner}").owners("file") != (owner,):
        raise CannotRun(f"{code(text)} is not an owner. Give `--owner` a person or a team, as `@ada` or `@acme/ml`.")
    return owner


def _suffix(path: str) -> str:
    return splitext(path)[1]


def _union(*groups: Iterable[str]) -> tuple[str, ...]:
    owners: dict[str, str] = {}
    for group in groups:
        for owner in group:
            owners.setdefault(owner.lower(), owner)
    return tuple(owners.values())


def own_the_rest(draft: Draft, owners: Sequence[str]) -> None:
    """For a dataset at the root. The line goes first, or it would override every other in the repository."""
    file = owners_at(draft)
    if owners and not all(map(file.rules.owners, [*draft.entries, "card.md"])):
        document = draft.document(file.path)
        document.insert(0, [" ".join(["*", *owners])])
        draft.put(document)


def give_owners(draft: Draft, folder: str, paths: Sequence[str], add: Sequence[str], spare: Sequence[str]) -> list[str]:
    """Every file keeps its owners and gains `add`; where the folder has none, it gets `spare`. Returns the folder's."""
    file = owners_at(draft)
    had = {path: file.rules.owners(path) for path in paths}
    commonest = Counter(filter(None, had.values())).most_common(1)
    usual = _union(commonest[0][0] if commonest else spare, add)
    if not usual:
        raise CannotRun(f"CODEOWNERS names no owner for {code(folder or '.')}. Name one: `--owner @you`.")
    wanted = {path: _union(own, add) if own else usual for path, own in had.items()}
    if wanted != had:
        lines = [" ".join([folder_pattern(folder), *usual])]
        for suffix, paths_alike in groupby(sorted(wanted, key=_suffix), key=_suffix):
            alike = {path: wanted[path] for path in paths_alike}
            later = _union(file.rules.owners(in_folder(folder, f"a-later-file{suffix}")), add)
            # Whoever owns a kind of file keeps those that are added later.
            if suffix and later != usual and set(alike.values()) == {later}:
                lines.append(" ".join([f"{pattern_for(folder).rstrip('/')}/**/*{pattern_for(suffix)[1:]}", *later]))
            else:
                lines += [" ".join([pattern_for(path), *own]) for path, own in alike.items() if own != usual]
        document = draft.document(file.path)
        document.insert(len(document), lines)
        draft.put(document)
    return list(usual)
