"""Hints about the repository and the branch. They are shown as notes, and never affect the verdict."""

from collections.abc import Iterator

from govbot.dataset.discovery import changed_folders
from govbot.repo import dvc
from govbot.scope.change import Scope
from govbot_rules.core.places import POLICY_FILE
from govbot_rules.core.text import code, some
from govbot_rules.engine import covers


def repository_hints(scope: Scope) -> Iterator[str]:
    if not scope.datasets and not scope.pairs:
        globs = some(code(pattern) for patterns in scope.governing.globs for pattern in patterns)
        yield (
            f"This repository has no dataset: no folder matching {globs} holds a card, a manifest or data. "
            "Name your folders under `datasets` in `.govbot.yml`, or run `govbot init FOLDER`."
        )
    if scope.governing.changes and not scope.governing.is_first and scope.pairs:
        yield (
            "Of this change's edits to `.govbot.yml`, only new waivers and `datasets` apply to it. "
            "For the others to apply, merge them first, in a pull request of their own."
        )
    known = set(map(scope.name_of, scope.datasets))
    unused = [name for name in scope.governing.policy.overrides if name not in known]
    if unused and (scope.pairs or scope.governing.changes):
        yield f"`overrides` in `.govbot.yml` names {some(map(code, unused))}, but no dataset has that name here."
    for stray in ".govbot.yaml", "govbot.yml", ".github/govbot.yml":
        if stray in scope.head and POLICY_FILE not in scope.head:
            yield f"{code(stray)} is not read. The policy is {code(POLICY_FILE)}, at the repository's root."
    yield from _branch_is_behind(scope)
    yield from _waivers_of_renamed_datasets(scope)
    yield from _edits_that_dvc_lacks(scope)


def _edits_that_dvc_lacks(scope: Scope) -> Iterator[str]:
    """A hint for data that was edited with no `dvc add` after it. git ignores such data, so nothing else would show."""
    head, edited = scope.head, []
    folders = scope.datasets.values() if head.commit is None else ()
    for pointer in (folder.at(name) for folder in folders for name in folder.dvc_pointers):
        output = head.dvc_output(pointer)
        if output and head.repository.dvc.is_edited(output, path := pointer.removesuffix(dvc.SUFFIX)):
            edited.append(path)
    if edited:
        yield (
            f"What is in {some(map(code, edited), 3)} is not what DVC's pointer names, and was not checked. "
            "Run `dvc add` to keep the edits, or `dvc checkout` to get the pointer's version."
        )


def _branch_is_behind(scope: Scope) -> Iterator[str]:
    if scope.newer_base:
        remote = scope.newer_base.removeprefix("refs/remotes/")
        yield f"The base is a local branch that lacks commits of {code(remote)}. Run with {code(f'--base {remote}')}."
    if moved := changed_folders(scope.upstream_changes, scope.checked):
        names = some(code(scope.name_of(path)) for path in moved)
        yield (
            f"The base branch has changed {names} since this branch left it. "
            "Merge it in, and then run `govbot fix` and any evaluation again."
        )


def _waivers_of_renamed_datasets(scope: Scope) -> Iterator[str]:
    staying = [waiver for waiver in scope.governing.policy.waivers if waiver not in scope.governing.dropped_waivers]
    for base, head in scope.pairs:
        if base and head and base.path not in scope.datasets:
            old, new = scope.waiver_names([base.path]), scope.waiver_names([head.path])
            lost = [waiver.rule for waiver in staying if covers(waiver, old) and not covers(waiver, new)]
            if lost:
                rules = some(map(code, dict.fromkeys(lost)))
                yield (
                    f"The waivers of {rules} name {code(base.path)}, and will not apply to "
                    f"{code(head.path)} after this change. Rename them in {code(POLICY_FILE)}."
                )
