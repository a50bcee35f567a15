"""Finds the changed files that a dataset's rows name as `media`, where they are kept outside its folder."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from posixpath import basename

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.formats.filenames import is_versioned
from govbot_rules.core.places import in_folder

_NAMES_MEDIA = re.compile(rb"media\W*:")


def changed_outside_media(datasets: Iterable[Folder], changed: Sequence[str]) -> Iterator[tuple[str, set[str]]]:
    """The folder of each of the base's `datasets` whose rows name some of these paths outside it, with those paths.

    Only a dataset that has `media` is read, and not for a change that only adds files, or edits code and prose.
    """
    candidates = [path for path in changed if is_versioned(basename(path))]
    for folder in filter(_has_media, datasets if candidates else ()):
        inside = in_folder(folder.path, "")
        outside = {path for path in candidates if path in folder.tree and not path.startswith(inside)}
        with suppress(Unreadable):  # an unreadable dataset must not block changes elsewhere
            if named := outside and outside.intersection(_media_paths(folder)):
                yield folder.path, named


def _has_media(folder: Folder) -> bool:
    if manifest := folder.manifest_if(_NAMES_MEDIA):
        return bool(manifest.media)
    return any(basename(name).startswith("metadata.") for name in folder.each_name())


def _media_paths(folder: Folder) -> Iterator[str]:
    from govbot.row_engine.media import MediaFiles

    source = folder.source()
    files = MediaFiles(source, source.manifest.media)
    return (path for batch in source.batches() for _, path in files.paths(batch))
