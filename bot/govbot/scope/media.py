"""Finds the changed files that a dataset's rows name as `media`, where they are kept outside its folder."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from posixpath import basename

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.formats.filenames import is_media_name, is_versioned
from govbot_rules.core.places import in_folder

_NAMES_MEDIA = re.compile(rb"media\W*:")


def changed_outside_media(
    datasets: Iterable[Folder], changed: Sequence[str], governed: Collection[str]
) -> Iterator[tuple[str, set[str]]]:
    """The folder of each of the base's `datasets` whose rows name some of these paths outside it, with those paths.

    Reading a dataset's rows is slow, so only edited or removed pictures, recordings and PDFs are looked for. Where a
    manifest declares `media`, so are other files, unless they are code, prose or `governed` as some dataset's.
    """
    media = set(filter(is_media_name, changed))
    others = {path for path in changed if path not in governed and is_versioned(basename(path))}
    for folder in datasets if media or others else ():
        manifest = folder.manifest_if(_NAMES_MEDIA)
        if manifest and manifest.media is not None:
            candidates = media | others if manifest.media else set()
        else:
            candidates = media if media and _has_metadata_file(folder) else set()
        inside = in_folder(folder.path, "")
        outside = {path for path in candidates if path in folder.tree and not path.startswith(inside)}
        with suppress(Unreadable):  # an unreadable dataset must not block changes elsewhere
            if named := outside and outside.intersection(_media_paths(folder)):
                yield folder.path, named


def _has_metadata_file(folder: Folder) -> bool:
    return any(basename(name).startswith("metadata.") for name in folder.each_name())


def _media_paths(folder: Folder) -> Iterator[str]:
    from govbot.row_engine.media import MediaFiles

    source = folder.source()
    files = MediaFiles(source, source.manifest.media)
    return (path for batch in source.batches() for _, path in files.paths(batch))
