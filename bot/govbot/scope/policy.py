"""Which policy judges a change. It comes from the base's tip, so that a change cannot loosen it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from govbot.base.errors import CannotRun, Unreadable, describe
from govbot.dataset.config_files import parse_settings, read_settings
from govbot.dataset.discovery import Globs, changed_folders, find_datasets
from govbot.dataset.folder import Folder
from govbot.formats.filenames import is_data, is_default_asset, is_unread_format
from govbot.repo.trees import Tree
from govbot.row_engine.layout import results_among
from govbot_rules.config.manifest import Manifest
from govbot_rules.config.policy import Policy, Waiver
from govbot_rules.config.settings import KeyChange, changed_keys
from govbot_rules.core.places import MANIFEST_FILE, POLICY_FILE, Problem, in_folder
from govbot_rules.engine import covers


class GoverningPolicy(Struct, frozen=True, kw_only=True):
    """The policy that judges a change, and what the change does to the policy."""

    policy: Policy  # with the waivers that the change adds
    globs: Globs  # the `datasets` patterns, with any that the change adds
    is_first: bool = False  # the base has no valid policy, and the change brings one
    changes: tuple[KeyChange, ...] = ()  # empty if the policy is unchanged
    new_waivers: tuple[Waiver, ...] = ()  # one from `overrides` has that name as its `dataset`
    dropped_waivers: tuple[Waiver, ...] = ()
    problem: Problem | None = None  # why the head's policy is invalid
    set_aside: bool = False  # the defaults judge the change, although it brings a first policy


def policy_at(tree: Tree) -> Policy | Unreadable | None:
    """The tree's policy, the error if it is invalid, or None if there is no policy file."""
    try:
        return read_settings(Policy, tree, POLICY_FILE)
    except Unreadable as error:
        return error


def _policy_in_file(file: Path) -> Policy:
    policy: Policy = parse_settings(Policy, file.read_bytes(), str(file))  # the cache hides its type
    return policy


def current_policy(tree: Tree, file: Path | None = None) -> GoverningPolicy:
    """The policy in `file`, else the tree's, else the defaults. It is for commands that look at one commit."""
    policy = _policy_in_file(file) if file else read_settings(Policy, tree, POLICY_FILE) or Policy.parse({})
    return GoverningPolicy(policy=policy, globs=[policy.datasets])


def governing_policy(tip: Tree, base: Tree, head: Tree, changed: Sequence[str], file: Path | None) -> GoverningPolicy:
    """The policy in `file` or at the tip, plus the waivers and `datasets` patterns that the change adds.

    A repository's first policy applies at once, unless the same change also edits existing data.
    """
    in_force, defaults = _policy_in_file(file) if file else policy_at(tip), Policy.parse({})
    if POLICY_FILE not in changed:
        if isinstance(in_force, Unreadable):
            raise _invalid_base(in_force)
        policy = in_force or defaults
        return GoverningPolicy(policy=policy, globs=[policy.datasets])
    old, new = policy_at(base), policy_at(head)
    if isinstance(new, Unreadable):
        if isinstance(in_force, Unreadable):
            raise _invalid_base(new)
        policy = in_force or defaults
        broken = (KeyChange(POLICY_FILE, "valid" if isinstance(old, Policy) else None, "invalid"),)
        return GoverningPolicy(policy=policy, globs=[policy.datasets], changes=broken, problem=new.problem)
    before, after = old if isinstance(old, Policy) else defaults, new or defaults
    changes = tuple(_changes(before, after))
    if not changes and not (isinstance(old, Policy) and new):
        # No setting differs, but the file itself was added, deleted or repaired.
        old_state = "invalid" if isinstance(old, Unreadable) else "present"
        changes = (KeyChange(POLICY_FILE, old_state if old else None, "present" if new else None),)
    old_waivers, new_waivers = all_waivers(before), all_waivers(after)
    added = tuple(waiver for waiver in new_waivers if waiver not in old_waivers)
    dropped = tuple(waiver for waiver in old_waivers if waiver not in new_waivers)
    if isinstance(in_force, Policy):
        policy = in_force.model_copy(update={"waivers": in_force.waivers + added})
        # New globs can only add to what is checked.
        globs = [policy.datasets, *([after.datasets] if after.datasets != before.datasets else [])]
        return GoverningPolicy(policy=policy, globs=globs, changes=changes, new_waivers=added, dropped_waivers=dropped)
    globs = [defaults.datasets, after.datasets]
    if new and not _touches_existing_data(base, head, changed, globs):
        return GoverningPolicy(policy=new, globs=[new.datasets], is_first=True, changes=changes, new_waivers=added)
    return GoverningPolicy(
        policy=defaults.model_copy(update={"waivers": added}),
        globs=globs,
        is_first=new is not None,
        changes=changes,
        new_waivers=added,
        set_aside=new is not None,
    )


def _invalid_base(error: Unreadable) -> CannotRun:
    return CannotRun(f"The base branch's policy is invalid, and this change does not repair it. {describe(error)}")


def all_waivers(policy: Policy) -> list[Waiver]:
    """The policy's waivers, and those in its `overrides`, each limited to the override's dataset."""
    in_overrides = [
        waiver.model_copy(update={"dataset": name})
        for name, override in policy.overrides.items()
        for waiver in override.waivers
        if covers(waiver, [name])
    ]
    return [*policy.waivers, *in_overrides]


def lost_overrides(governing: GoverningPolicy, old_name: str, new_name: str) -> Iterator[KeyChange]:
    """The settings that change for a dataset because it gets another name, and `overrides` does not follow it."""
    prefix = f"overrides.{old_name}."
    if old_name != new_name and not any(f"{change.key}.".startswith(prefix) for change in governing.changes):
        old, new = (governing.policy.for_dataset(name).meaning() | {"waivers": None} for name in (old_name, new_name))
        yield from changed_keys(old, new, prefix)


def _changes(old: Policy, new: Policy) -> Iterator[KeyChange]:
    def meaning(policy: Policy) -> dict[str, object]:
        overrides = {
            name: override.model_dump(mode="json", by_alias=True, exclude_unset=True)
            for name, override in policy.overrides.items()
        }
        return policy.meaning() | {"waivers": None, "overrides": overrides}

    yield from changed_keys(meaning(old), meaning(new))
    for waiver in old.waivers + new.waivers:
        if (waiver in old.waivers) != (waiver in new.waivers):
            yield KeyChange("waivers", *(waiver.meaning() if waiver in side.waivers else None for side in (old, new)))


def _touches_existing_data(base: Tree, head: Tree, changed: Sequence[str], globs: Globs) -> bool:
    """Whether the change adds, edits or deletes a data file of a dataset that the base has, or reads other rows."""
    existing = find_datasets(base, globs)
    for folder, paths in changed_folders(changed, existing).items():
        names = [path.removeprefix(in_folder(folder, "")) for path in paths]
        # If govbot can read none of the dataset's files as rows, any asset may hold them.
        holds_rows = is_data if any(map(is_data, existing[folder].names)) else is_default_asset
        data = {name for name in names if holds_rows(name) or is_unread_format(name)} - {MANIFEST_FILE}
        data.difference_update(results_among(names, Manifest.parse({})))
        if data or _row_files(existing[folder]).intersection(names):
            return True
        if _reads_other_rows(existing[folder], existing[folder].within(head)):
            return True
    return False


def _reads_other_rows(base: Folder, head: Folder) -> bool:
    """Whether the same files give other rows, by a change of `files`, `join`, `rows_at` or a README's `configs`.

    A dataset's first manifest does not, since the base is read by it too.
    """
    old, new = next(base.sources_as_base(head), None), next(head.sources_as_base(None), None)
    if not (old and new):
        return False
    before, after = ((side.layout.rows, side.layout.joined, side.manifest.rows_at) for side in (old, new))
    return before != after


def _row_files(folder: Folder) -> set[str]:
    """The names of the files that the folder's manifest takes for rows, whatever they are called."""
    source = next(folder.sources_as_base(None), None)
    return {*source.layout.rows, *source.layout.joined} if source else set()
