"""Which folder `init` is about."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from govbot.base.errors import CannotRun
from govbot.commands.editing.draft import Draft
from govbot.dataset.discovery import holder
from govbot.dataset.folder import Folder
from govbot_rules.core.filenames import is_data
from govbot_rules.core.text import code, some


def folder_to_adopt(argument: Path | None, draft: Draft, datasets: Mapping[str, Folder]) -> str:
    """Its path from the repository's root."""
    root = draft.repository.root
    place = (argument or Path()).resolve()
    if not place.is_relative_to(root) or ".git" in place.relative_to(root).parts:
        raise CannotRun(f"{code(argument or place)} is not in this repository's working tree.")
    if place.is_file():
        raise CannotRun(f"A dataset is a folder. Move {code(argument)} into one of its own, and name that.")
    folder = "/".join(place.relative_to(root).parts)
    for inner in place, *place.parents:
        if inner != root and inner.is_relative_to(root) and (inner / ".git").exists():
            raise CannotRun(f"{code(inner)} is another repository. Run `govbot init` inside it.")
    if argument is None or _only_holds_datasets(folder, draft, datasets):
        folder = _implied(folder, draft, datasets)
    # A path that git ignores is never checked, and never reaches a pull request.
    hidden = draft.repository.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", folder or ".")
    ignored = _data_among(hidden.split("\0"), folder)
    if ignored and not _data_among(draft.below(folder), folder):
        raise CannotRun(f"git ignores {some(map(code, ignored), 3)}. Take the data out of `.gitignore` first.")
    return folder


def _data_among(paths: Iterable[str], folder: str) -> list[str]:
    return [path for path in paths if is_data(path.removeprefix(f"{folder}/"))]


def _only_holds_datasets(folder: str, draft: Draft, datasets: Mapping[str, Folder]) -> bool:
    inner = {holder(path, datasets) for path in _data_among(draft.below(folder), folder)}
    outer = holder(f"{folder}/file", datasets)
    return folder not in datasets and bool(inner - {outer}) and (outer not in inner or not folder)


def _implied(here: str, draft: Draft, datasets: Mapping[str, Folder]) -> str:
    if (inside := holder(f"{here}/file", datasets)) is not None:
        return inside
    below = [path for path in datasets if not here or path.startswith(f"{here}/")]
    fresh = [path for path in below if not datasets[path].has_manifest] or below
    if len(fresh) == 1:
        return fresh[0]
    if not fresh and (here or any(is_data(path) and "/" not in path for path in draft.entries)):
        return here
    choices = f": one of {some(map(code, fresh))}" if fresh else ", as in `govbot init datasets/NAME`"
    raise CannotRun(f"Name the dataset's folder{choices}.")
