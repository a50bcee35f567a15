"""Works out which folder `init` should put under govbot."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from govbot.base.errors import CannotRun
from govbot.commands.editing.draft import Draft
from govbot.dataset.discovery import containing_dataset
from govbot.dataset.folder import Folder
from govbot.formats.filenames import is_data
from govbot_rules.core.text import code, some


def expand_folders(arguments: Sequence[Path]) -> list[Path]:
    """The folders that the arguments name, with globs expanded. Files among them are left out, as `evals/*` has some.

    A shell passes on a glob that matches nothing, which must not become the name of a new dataset.
    """
    places = []
    for argument in arguments:
        if argument.exists() or not glob.has_magic(str(argument)):
            places.append(argument)
        elif found := [Path(match) for match in sorted(glob.glob(f"{argument}/", recursive=True))]:
            places += found
        else:
            raise CannotRun(f"{code(argument)} matches no folder. Correct the pattern, or name the folders.")
    return [place for place in places if not place.is_file()] or places


def folder_to_adopt(argument: Path | None, draft: Draft, datasets: Mapping[str, Folder]) -> str:
    """The folder's path from the repository's root. Raises if it cannot be a dataset."""
    root = draft.repository.root
    place = (argument or Path()).resolve()
    if not place.is_relative_to(root) or ".git" in place.relative_to(root).parts:
        raise CannotRun(f"{code(argument or place)} is not in this repository's working tree.")
    if place.is_file():
        raise CannotRun(f"A dataset is a folder. Move {code(argument)} into a folder, and name that folder.")
    folder = "/".join(place.relative_to(root).parts)
    for inner in place, *place.parents:
        if inner != root and inner.is_relative_to(root) and (inner / ".git").exists():
            raise CannotRun(f"{code(inner)} is another repository. Run `govbot init` inside it.")
    if argument is None or _only_holds_datasets(folder, draft, datasets):
        folder = _implied_folder(folder, draft, datasets)
    if pointer := draft.dvc_pointer(folder):
        raise CannotRun(
            f"DVC tracks all of {code(folder)}, so git could hold no card there. Adopt a folder that has "
            f"{code(pointer)} in it, or track the data inside {code(folder)} with a pointer of its own."
        )
    # A path that git ignores is never checked, and never reaches a pull request.
    hidden = draft.repository.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", folder or ".")
    ignored = [path for path in _data_files(hidden.split("\0"), folder) if not draft.dvc_pointer(path)]
    if ignored and not _data_files(draft.below(folder), folder):
        raise CannotRun(f"git ignores {some(map(code, ignored), 3)}. Take the data out of `.gitignore` first.")
    return folder


def _data_files(paths: Iterable[str], folder: str) -> list[str]:
    return [path for path in paths if is_data(path.removeprefix(f"{folder}/").removesuffix(".dvc"))]


def _only_holds_datasets(folder: str, draft: Draft, datasets: Mapping[str, Folder]) -> bool:
    """Whether the folder is just a parent of datasets, as `datasets/` is."""
    inner = {containing_dataset(path, datasets) for path in _data_files(draft.below(folder), folder)}
    outer = containing_dataset(f"{folder}/file", datasets)
    return folder not in datasets and bool(inner - {outer}) and (outer not in inner or not folder)


def _implied_folder(here: str, draft: Draft, datasets: Mapping[str, Folder]) -> str:
    """The dataset that `here` is in, else the only one below it that needs a manifest, else `here` itself."""
    if (inside := containing_dataset(f"{here}/file", datasets)) is not None:
        return inside
    below = [path for path in datasets if not here or path.startswith(f"{here}/")]
    candidates = [path for path in below if not datasets[path].has_manifest] or below
    if len(candidates) == 1:
        return candidates[0]
    if not candidates and (here or any("/" not in path for path in _data_files(draft.entries, ""))):
        return here
    choices = f": one of {some(map(code, candidates))}" if candidates else ", as in `govbot init datasets/NAME`"
    raise CannotRun(f"Name the dataset's folder{choices}.")
