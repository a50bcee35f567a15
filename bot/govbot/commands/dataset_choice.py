"""Picks the dataset that a command is about, and guards it against the command's output."""

from collections.abc import Callable
from pathlib import Path

from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.discovery import containing_dataset
from govbot.dataset.folder import Folder
from govbot.formats.filenames import is_data
from govbot.scope.change import Scope
from govbot.scope.hints import repository_hints
from govbot_rules.core.places import in_folder
from govbot_rules.core.text import code, some
from govbot_rules.facts.dataset import Profile, Version


def choose_dataset(dataset: str | None, scope: Scope) -> Folder:
    """The dataset with this name or path; by default the only one, or the one that holds the working directory."""
    folders = list(scope.datasets) if dataset is None else scope.folders_named(dataset)
    if not folders:
        raise CannotRun(next(repository_hints(scope)))
    around_cwd = [
        folder for folder in folders if folder and Path.cwd().is_relative_to(scope.head.repository.root / folder)
    ]
    if len(folders) > 1 and not around_cwd:
        raise CannotRun(f"Name the dataset: one of {some((code(folder or '.') for folder in folders), 10)}.")
    return scope.datasets[max(around_cwd or folders, key=len)]


def refuse_dataset_file(output: Path, scope: Scope, is_allowed: Callable[[Folder, str], bool]) -> None:
    """Raises if `output` would replace one of a dataset's files, or be read as its rows.

    `is_allowed` takes the dataset and the file's path within it, and exempts what the command may write there.
    """
    place, root = output.resolve(), scope.head.repository.root
    path = place.relative_to(root).as_posix() if place.is_relative_to(root) else None
    if path and (folder := containing_dataset(path, scope.datasets)) is not None:
        name = path.removeprefix(in_folder(folder, ""))
        if (path in scope.head or is_data(name)) and not is_allowed(scope.datasets[folder], name):
            raise CannotRun(f"{code(output)} would be one of a dataset's own files. Name a place outside its folder.")


def require_readable(version: Version) -> Profile:
    """The profile of the version's rows. Raises what `check` would report as `dataset-readable`."""
    for problem in version.problems:
        raise Unreadable(problem.message, problem.fix, problem.path, problem.line)
    assert version.profile
    return version.profile
