"""One version of a dataset's rows, which can be streamed as often as needed."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from functools import cached_property, partial
from io import BytesIO
from itertools import islice

from msgspec.structs import replace

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.base.progress import advance
from govbot.formats import Input, ReadOptions, Structure, open_rows
from govbot.formats.batches import Batch
from govbot.formats.csv_header import Header
from govbot.formats.json_skim import skim
from govbot.formats.registry import format_of, is_packed
from govbot.formats.row_lists import default_id, list_part
from govbot.repo.trees import Tree
from govbot.row_engine.faults import Faults
from govbot.row_engine.join import Join
from govbot.row_engine.layout import Layout
from govbot.row_engine.objects import ObjectFiles
from govbot_rules.config.manifest import Manifest
from govbot_rules.core.places import MANIFEST_FILE, in_folder
from govbot_rules.core.text import code

# Files are kept in memory up to this total, in case they are read again. YAML is always kept, being slow to read.
_CACHE_BYTES = 8 * limits.MIB
_OPENING_BYTES = limits.MIB
_UNREAD = Structure()


class Source:
    """The rows of the dataset in `folder`, as `manifest` and `layout` describe them. Names are paths in the folder."""

    def __init__(self, tree: Tree, folder: str, manifest: Manifest, layout: Layout, *, borrowed: bool = False) -> None:
        """`borrowed` says that the manifest is another version's, so its `rows_at` may name no list here."""
        self.tree, self.folder, self.manifest, self.layout = tree, folder, manifest, layout
        self.options = ReadOptions(
            encoding=manifest.encoding,
            header=manifest.header,
            rows_at=manifest.rows_at,
            detect_lists=True,
            id=manifest.id,
            only_file=len(layout.rows) == 1,
        )
        self.structures: dict[str, Structure] = {}  # by path, for each file of rows that has been read
        self._joined_structures: dict[str, Structure] = {}
        self._borrowed = borrowed
        self._row_paths = {name: in_folder(folder, name) for name in layout.rows}
        self._objects = ObjectFiles(tree, list(self._row_paths.values()), manifest.encoding)
        self.join: Join | None = None  # of the latest pass
        self._cache: dict[str, list[Batch]] = {}
        self._opening: list[Batch] = []
        self._room, self._opening_room = _CACHE_BYTES, _OPENING_BYTES

    def within(self, tree: Tree) -> "Source":
        """The same rows, in a tree that differs only outside their folder."""
        moved = copy(self)
        moved.tree = tree
        return moved

    def path(self, name: str) -> str:
        return self._row_paths.get(name) or in_folder(self.folder, name)

    def has_same(self, name: str, base: "Source") -> bool:
        """Whether a file has the same content as in `base`, or is absent from both."""
        return self.tree.same_as(self.path(name), base.tree, base.path(name))

    @cached_property
    def id(self) -> tuple[str, ...]:
        """The id's fields. If the manifest names none, this is a guess from the first batch until `settle_id`."""
        if self.manifest.id is not None:
            return self.manifest.id
        first = next((batch for name in (*self.layout.joined, *self.layout.rows) for batch in self.read(name)), None)
        return default_id(skim(first).table.fields) if first else ()

    @property
    def result_key(self) -> tuple[str, ...]:
        """The fields by which results find their rows: the id or, failing that, `text`."""
        return self.id or self.manifest.text or ()

    def settle_id(self, fields: Collection[str]) -> bool:
        """Chooses the default id from the fields of all rows. False if it was guessed wrong: repeat the pass then."""
        guessed = self.id
        if self.manifest.id is None:
            self.id = default_id(fields)
        return guessed == self.id

    def batches(self, names: Sequence[str] | None = None, *, parsed: bool = True) -> Iterator[Batch]:
        """The rows of these files, or of all, with their joined fields. `parsed`: the caller will parse most rows."""
        rows = (batch for name in (self.layout.rows if names is None else names) for batch in self.read(name))
        if not self.manifest.join:
            return rows
        if not self.id and self.layout.rows:
            raise Unreadable("`join` needs an id, and the rows have none.", "Set `id`.", self.path(MANIFEST_FILE))
        joined = (batch for name in self.layout.joined for batch in self.read(name))
        self.join = Join(joined, self.id, self._part_names(), parsed=parsed)
        return self.join.merge(rows)

    @property
    def join_faults(self) -> Faults:
        """What the latest pass found wrong with the joined files."""
        return self.join.faults if self.join else Faults()

    def list_keys(self, name: str) -> list[str]:
        """The keys of a file's lists of rows; none unless it is a workbook, or an object that holds some."""
        file_format = format_of(name)
        if not (file_format and (file_format.sheets or file_format.document)):
            return []
        if name not in self._cache and (file_format.sheets or self._objects.may_be_one(self.path(name))):
            batches = self.read(name)
            first = list(islice(batches, 1))
            if self.structure(name).list_keys and name not in self._cache:  # a document is slow to parse again
                self._cache[name] = [*first, *batches]
        return list(self.structure(name).list_keys)

    def structure(self, name: str) -> Structure:
        """What reading a file of rows has shown about it. Empty until it has been read."""
        return self.structures.get(self.path(name), _UNREAD)

    def headers(self) -> Iterator[tuple[str, Header]]:
        """The header of each table, with its file's name. Only the start of a large file is read."""
        for name in self.layout.rows:
            if (file_format := format_of(name)) and file_format.tabular:
                next(self.read(name), None)
                yield from ((name, header) for header in self.structure(name).headers)

    def _part_names(self) -> set[str]:
        names = set(self.layout.parts.values())
        for name in self.layout.rows:
            if len(keys := self.list_keys(name)) > 1:
                names.update(list_part(self.layout.parts.get(name, ""), key) for key in keys)
        return names

    def read(self, name: str) -> Iterator[Batch]:
        """One file's records, without joined fields."""
        if name in self._cache:
            return iter(self._cache[name])
        path = self.path(name)
        packed = is_packed(name)
        # A small file costs more to open again than to keep.
        if self._room >= 0 and not packed and (content := self.tree.small_content(path)) is not None:
            return iter(self._cache.setdefault(name, list(self._stream(name, content))))
        self.tree.refuse_link(path)
        file_format, batches = format_of(path), self._stream(name)
        unpacked_size = self.tree.size(path) * (20 if packed else 1)
        if unpacked_size > self._room and not (file_format and file_format.slow):
            return _with_progress(self._after_opening(batches) if name in self.layout.rows[:1] else batches)
        self._room -= unpacked_size
        return iter(self._cache.setdefault(name, list(batches)))

    def requested(self, names: Sequence[str]) -> AbstractContextManager[Callable[[], bool]]:
        """`Tree.requested`, for the first of these files if it is still to be read."""
        if not names or names[0] in self._cache:
            return nullcontext(lambda: False)
        file_format = format_of(names[0])
        return self.tree.requested(self.path(names[0]), whole=bool(file_format and file_format.binary))

    def _after_opening(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """The first file's batches, of which the opening ones are kept.

        Most later reads stop within those, and git may have to rebuild a whole file to give its first byte.
        """
        kept = list(self._opening)
        yield from kept
        for index, batch in islice(enumerate(batches), len(kept), None):
            if index == len(self._opening) and (size := sum(map(len, batch.records))) <= self._opening_room:
                self._opening.append(batch)
                self._opening_room -= size
            yield batch

    def input_for(self, name: str, content: bytes | None = None) -> tuple[Input, ReadOptions]:
        """One of its files, and the options to read it with. `content` is the file's, if it is at hand."""
        path, tree = self.path(name), self.tree
        opener = partial(tree.open, path) if content is None else partial(BytesIO, content)
        part, find_twin = self.layout.parts.get(name, ""), partial(self._objects.twin_of, path)
        file = Input(path, opener, partial(tree.size, path), name, part, find_twin)
        return file, self.options if name in self._row_paths else self._joined_options

    def _stream(self, name: str, content: bytes | None = None) -> Iterator[Batch]:
        path, is_rows = self.path(name), name in self._row_paths
        with open_rows(*self.input_for(name, content)) as reading:
            if reading.structure.lacks_rows_at and is_rows and not self._borrowed:
                message = f"`rows_at` is {code(self.options.rows_at or '')}, but this file has no list there."
                raise Unreadable(message, "Correct `rows_at`, or leave the file out of `files`.", path)
            (self.structures if is_rows else self._joined_structures)[path] = reading.structure
            yield from reading.batches

    @cached_property
    def _joined_options(self) -> ReadOptions:
        return replace(self.options, header=None, detect_lists=False, only_file=len(self.layout.joined) <= 1)

    @property
    def file_metadata(self) -> list[bytes]:
        """The metadata of the files that keep their rows under a key: their other keys and values, as JSON."""
        structures = [*self.structures.values(), *self._joined_structures.values()]
        return sorted({structure.metadata for structure in structures if structure.metadata} - {b"{}"})


def _with_progress(batches: Iterator[Batch]) -> Iterator[Batch]:
    for batch in batches:
        advance(len(batch))
        yield batch
