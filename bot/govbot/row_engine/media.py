"""The manifest's `media`: fields that name files, such as a row's recording."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import dirname, join, normpath
from typing import Any

from govbot.formats.batches import Batch, RowFile, RowRef
from govbot.formats.filenames import is_media_name
from govbot.formats.values import Row
from govbot.row_engine.faults import Faults
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import DEFAULT_MEDIA

MOST_ALIKE = 2  # a correction may give so many different pictures or recordings the content of another
_LONGEST_NAME = 300  # characters; a longer text is not tried as a path
_DEEPEST_NAME = 20  # levels of lists and objects; a row may have more than Python's stack can take


def media_fields(declared: Sequence[str] | None, path: str) -> Sequence[str]:
    """The fields that name files in the rows of the file at `path`."""
    if declared is not None:
        return declared
    return DEFAULT_MEDIA if path.rpartition("/")[2].startswith("metadata.") else ()


def renames_metadata(base: Source, head: Source) -> bool:
    """Whether a file of rows that had `media` by its name alone is gone, and one of another name has come."""
    if base.manifest.media is not None or head.manifest.media is not None:
        return False
    old, new = set(base.layout.rows), set(head.layout.rows)
    had_media = any(media_fields(None, name) for name in old - new)
    return had_media and not all(media_fields(None, name) for name in new - old)


class MediaFiles:
    """Finds the rows whose file is missing and, given a `base`, those whose file differs from the base's."""

    def __init__(self, source: Source, declared: Sequence[str] | None, base: Source | None = None) -> None:
        self._source, self._declared, self._base = source, declared, base
        if declared is None and base and renames_metadata(base, source):
            self._declared = DEFAULT_MEDIA
        self.faults = Faults()
        self.changed: dict[RowRef, list[str]] = defaultdict(list)  # each such row's fields

    def observe(self, batch: Batch, ids: Sequence[str]) -> None:
        for field in media_fields(self._declared, batch.file.path):
            missing = []
            for index, value in enumerate(batch.column(field) or ()):
                file = batch.file_at(index)
                paths = [self._find(name, file.path) for name in _names_in(value)]
                if None in paths:
                    missing.append(index)
                if self._base and any(path and self._differs(path, self._base) for path in paths):
                    self.changed[RowRef(file, batch.lines[index], batch.records[index])].append(field)
            self.faults.add_rows(("missing-media", field, ""), batch, missing, ids)

    def are_assets(self, values: Sequence[Any], rows_path: str) -> bool:
        """Whether these values of a field mostly name assets of the dataset, and each a different one."""
        names = [name for value in values for name in _names_in(value) if len(name) < _LONGEST_NAME]
        assets = set(map(self._source.path, self._source.layout.assets))
        found = assets.intersection(self._find(name, rows_path) for name in names)
        return 2 * len(found) > max(len(names), len(values), 2)

    def split_off(self, row: Row, file: RowFile) -> tuple[Row, list[str]]:
        """The row without its files' names, and their paths. Outside the fields of media, a name's suffix must tell."""
        paths: list[str] = []
        declared = media_fields(self._declared, file.path)

        def without_names(value: Any, field: str, depth: int) -> Any:
            if depth > _DEEPEST_NAME:
                return value
            if isinstance(value, dict):
                prefix = field and f"{field}."
                return {key: without_names(value[key], prefix + key, depth + 1) for key in sorted(value)}
            if isinstance(value, list):
                return [without_names(item, field, depth + 1) for item in value]
            may_be_name = isinstance(value, str) and len(value) < _LONGEST_NAME
            if (
                may_be_name
                and (field in declared or is_media_name(value))
                and (path := self._find(value.strip(), file.path))
            ):
                paths.append(path)
                return None
            return value

        return without_names(row, "", 0), paths

    def paths(self, batch: Batch) -> Iterator[tuple[int, str]]:
        """The path of each file that is named in a field of media, after the index of its row."""
        for field in media_fields(self._declared, batch.file.path):
            for index, value in enumerate(batch.column(field) or ()):
                found = (self._find(name, batch.file_at(index).path) for name in _names_in(value))
                yield from ((index, path) for path in found if path)

    def contents(self, batch: Batch) -> list[bytes]:
        """For each row, the blob ids of the files that it names, which equal files share. Empty if it names none."""
        found = [b""] * len(batch)
        for index, path in self.paths(batch):
            found[index] += self._source.tree.content_id(path).encode()
        return found

    def _find(self, name: str, rows_path: str) -> str | None:
        """The file's path: from its rows' file, the dataset's folder or the root. "" if it cannot be known."""
        tree, is_unknown = self._source.tree, False
        for folder in dirname(rows_path), self._source.folder, "":
            for spelling in name, *(unicodedata.normalize(form, name).replace("\\", "/") for form in ("NFC", "NFD")):
                if (path := normpath(join(folder, spelling))) in tree:
                    return path
            pointer = tree.dvc_pointer(path)
            is_unknown = is_unknown or bool(pointer and tree.dvc_files(pointer) is None) or self._in_submodule(path)
        return "" if is_unknown else None

    def _in_submodule(self, path: str) -> bool:
        steps = path.split("/")
        return any(self._source.tree.is_submodule("/".join(steps[:depth])) for depth in range(1, len(steps)))

    def _differs(self, path: str, base: Source) -> bool:
        inside = self._source.path("")
        before = base.path(path.removeprefix(inside)) if path.startswith(inside) else path
        return before in base.tree and not self._source.tree.same_as(path, base.tree, before)


def _names_in(value: Any) -> Iterator[str]:
    """The file names in a cell, which holds one or a list. A URL is not govbot's to check."""
    for name in value if isinstance(value, list) else [value]:
        if isinstance(name, str) and name.strip() and "://" not in name and not name.startswith("data:"):
            yield name.strip()
