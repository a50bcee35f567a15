"""Data that a DVC pipeline writes into a dataset's folder. It has no pointer, so only `dvc.lock` shows changes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from posixpath import join, normpath, splitext
from typing import Any

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.formats.filenames import is_data, is_unread_format
from govbot.formats.streams import text_of
from govbot.formats.yaml_values import load_documents
from govbot.row_engine.layout import results_among
from govbot_rules.core.globs import selects
from govbot_rules.core.places import ancestors, in_folder
from govbot_rules.facts.dataset import UnreadChange

LOCK_FILE, _PIPELINE_FILE = "dvc.lock", "dvc.yaml"
_ITEM = re.compile(r"\$\{\s*(item|key)\s*\}")


def locks_above(folder: Folder) -> list[str]:
    """The paths at which a pipeline in this folder, or in one above it, has its lock."""
    return [in_folder(above, LOCK_FILE) for above in ancestors(folder.at(LOCK_FILE))]


def output_changes(base: Folder, head: Folder) -> Iterator[UnreadChange]:
    """The changes to the outputs that may hold rows, and that git does not have."""
    if base.path == head.path and all(head.tree.same_as(lock, base.tree) for lock in locks_above(head)):
        return
    old, new = _outputs_in(base), _outputs_in(head)
    for name in sorted({*old, *new}):
        before, after = old.get(name), new.get(name)
        may_hold_rows = is_data(name) or is_unread_format(name) or not splitext(name)[1]
        is_in_git = any(path.removesuffix(".dvc") == name or path.startswith(f"{name}/") for path in head.names)
        if before == after or is_in_git or not may_hold_rows or all(_is_no_data(name, side) for side in (base, head)):
            continue
        if before and after:
            sizes = before[1], after[1]
            yield UnreadChange(name, "shrunk" if sizes[1] < sizes[0] else "edited", sizes)
        else:
            yield UnreadChange(name, "removed" if before else "added")


def _is_no_data(name: str, folder: Folder) -> bool:
    manifest = folder.manifest_or_defaults
    return bool(results_among([name], manifest)) or selects(manifest.assets or (), name)


def _outputs_in(folder: Folder) -> dict[str, tuple[Any, int]]:
    """Each output's hash and size, by its name in the folder. A lock that DVC could not read gives none."""
    outputs, inside = {}, folder.at("")
    for lock in filter(folder.tree.__contains__, locks_above(folder)):
        with suppress(Unreadable, LookupError, TypeError, ValueError, AttributeError):
            above = lock.removesuffix(LOCK_FILE)
            working_folders = _working_folders(folder, above + _PIPELINE_FILE)
            for name, stage in _stages(folder, lock).items():
                group, _, item = name.partition("@")  # `build@en` is one stage of a `foreach`
                start = join(above, _ITEM.sub(item, working_folders.get(group, "")))
                for output in stage.get("outs") or ():
                    if (path := normpath(join(start, output["path"]))).startswith(inside):
                        outputs[path.removeprefix(inside)] = output.get("md5"), int(output.get("size", 0))
    return outputs


def _working_folders(folder: Folder, pipeline: str) -> dict[str, str]:
    """Each stage's `wdir`. The lock's paths start there, but only the pipeline's file names it."""
    with suppress(Unreadable, LookupError, TypeError, ValueError, AttributeError):
        stages = _stages(folder, pipeline) if pipeline in folder.tree else {}
        return {name: str(stage.get("do", stage).get("wdir", "")) for name, stage in stages.items()}
    return {}


def _stages(folder: Folder, path: str) -> Any:
    (content,) = load_documents(text_of(folder.tree.read(path, limits.YAML_DOCUMENT), path), path)
    return content["stages"]
