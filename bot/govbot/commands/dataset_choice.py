"""The one dataset that a command is about."""

from collections.abc import Callable
from pathlib import Path

from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.discovery import holder
from govbot.dataset.folder import Folder
from govbot.pipeline.results_routing import named
from govbot.scope.change import Scope
from govbot.scope.hints import notes_on
from govbot_rules.config.policy import Policy
from govbot_rules.core.filenames import is_data
from govbot_rules.core.places import in_folder
from govbot_rules.core.text import code, some
from govbot_rules.facts.dataset import Profile, Version


def choose(dataset: str | None, scope: Scope) -> Folder:
    """By its name or path; else the only one, or the one that the command runs in."""
    folders = list(scope.datasets) if dataset is None else named(dataset, scope)
    if not folders:
        raise CannotRun(next(notes_on(scope)))
    here = [own for own in folders if own and Path.cwd().is_relative_to(scope.head.repository.root / own)]
    if len(folders) > 1 and not here:
        raise CannotRun(f"Name the dataset: one of {some((code(own or '.') for own in folders), 10)}.")
    return scope.datasets[max(here or folders, key=len)]


def refuse_dataset_file(output: Path, scope: Scope, may_be: Callable[[Folder, str], bool]) -> None:
    """In a dataset's folder, an output would replace a file of the dataset or be read as its rows."""
    place, root = output.resolve(), scope.head.repository.root
    path = place.relative_to(root).as_posix() if place.is_relative_to(root) else None
    if path and (folder := holder(path, scope.datasets)) is not None:
        name = path.removeprefix(in_folder(folder, ""))
        if (path in scope.head or is_data(name)) and not may_be(scope.datasets[folder], name):
            raise CannotRun(f"{code(output)} would be one of a dataset's own files. Name a place outside its folder.")


def policy_for(folder: Folder, scope: Scope) -> Policy:
    return scope.governing.policy.for_dataset(scope.name_of(folder.path))


def readable(version: Version) -> Profile:
    """Its rows' profile. A command cannot go on where `check` would report `dataset-readable`."""
    for problem in version.problems:
        raise Unreadable(problem.message, problem.fix, problem.path, problem.line)
    assert version.profile
    return version.profile
