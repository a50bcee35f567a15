"""Decides which dataset each `--results` and `--base-results` file is for."""

from collections.abc import Iterable, Sequence
from functools import partial
from io import BytesIO
from os.path import abspath
from pathlib import Path

from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.folder import Folder
from govbot.formats import Input
from govbot.results.files import ResultFiles, unreadable_input
from govbot.results.supplied import Supplied
from govbot.scope.change import Scope
from govbot_rules.core.text import code, some


def files_of(paths: Sequence[Path]) -> ResultFiles:
    """The files or pipes at these paths, as the results of one evaluation run."""
    origin = f"the file {some((code(path.name) for path in paths), 3)}"
    full_paths = [Path(abspath(path)).as_posix() for path in paths]
    return ResultFiles([_input(path) for path in paths], origin, on_disk=True, full_paths=full_paths)


def _input(path: Path) -> Input:
    if path.is_file():
        return Input(path.name, lambda: path.open("rb"), lambda: path.stat().st_size)
    if path.is_dir() or not path.exists():  # only the base's may be missing
        return unreadable_input(path.name, Unreadable("It does not exist, or is a folder.", "Correct the path."))
    content = path.read_bytes()  # a pipe can be read only once
    return Input(path.name, partial(BytesIO, content), content.__len__)


def assign_results(supplied: Sequence[Supplied], scope: Scope) -> dict[str, ResultFiles]:
    """The supplied results, by the folder of the dataset that they are for."""
    # A bare path is for the dataset that changed or, where none did, for the only one.
    unnamed = [head.path for _, head in scope.pairs if head] or list(scope.datasets)
    paths: dict[str, list[Path]] = {}
    for dataset, path in supplied:
        folders = unnamed if dataset is None else scope.folders_named(dataset)
        if not folders:
            raise CannotRun(f"There is no dataset for the results {code(path.name)}. Leave out `--results`.")
        if len(folders) > 1:
            choices = some(code(folder if dataset else scope.name_of(folder)) for folder in folders)
            raise CannotRun(f"Say which dataset the results are for, as `--results DATASET=PATH`: one of {choices}.")
        paths.setdefault(folders[0], []).append(path)
    return {folder: files_of(files) for folder, files in paths.items()}


def assign_base_results(
    supplied: Sequence[Supplied], scope: Scope, checked: Sequence[tuple[Folder | None, Folder | None]]
) -> dict[str, ResultFiles]:
    """The base's results, by the head's folder. A renamed dataset answers to its old name too."""
    pairs = [(base, head) for base, head in checked if base and head]
    paths: dict[str, list[Path]] = {}
    for dataset, path in supplied:
        if dataset is None:
            folders = [head.path for _, head in pairs]
        else:
            folders = [
                (head or base).path
                for base, head in checked
                if base and base.path not in scope.datasets and dataset.strip("/") in scope.waiver_names([base.path])
            ] or scope.folders_named(dataset)
        if len(folders) > 1:
            choices = some(map(code, folders))
            raise CannotRun(f"Say which dataset is meant, as `--base-results DATASET=PATH`: one of {choices}.")
        for folder in folders:
            paths.setdefault(folder, []).append(path)
    return {folder: files_of(files) for folder, files in paths.items()}


def unchanged_among(folders: Iterable[str], scope: Scope) -> list[tuple[Folder, Folder]]:
    """The base and head of each of `folders` that did not change. Supplying its results has it checked anyway."""
    checked = {head.path for _, head in scope.pairs if head}
    return [(scope.datasets[path].within(scope.base), scope.datasets[path]) for path in folders if path not in checked]
