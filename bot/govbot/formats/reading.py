"""What the reader of a format is given, and what it returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import BinaryIO, NamedTuple

from msgspec import Struct

from govbot.formats.batches import Batch, Codec, RowFile
from govbot.formats.csv_header import Header
from govbot.formats.row_lists import RowList
from govbot.repo.trees import Tree


class Input(NamedTuple):
    """A file to read, whether in a git tree, on disk or in an archive. It can be opened more than once."""

    path: str
    open: Callable[[], AbstractContextManager[BinaryIO]]
    size: Callable[[], int]
    # The rest is set only for a dataset's files.
    name: str = ""  # its path inside the dataset's folder
    part: str = ""
    find_twin: Callable[[frozenset[str]], str | None] | None = None  # another file that is an object with such keys

    @classmethod
    def in_tree(cls, tree: Tree, path: str) -> "Input":
        return cls(path, lambda: tree.open(path), lambda: tree.size(path))

    def row_file(self, codec: Codec) -> RowFile:
        return RowFile(self.path, codec, self.name, self.part)


class ReadOptions(Struct, frozen=True, kw_only=True):
    """Every setting that decides which rows a file's bytes give.

    The diff skips a file whose bytes and options are the same in both versions. A reader must therefore take its
    settings from here and from nowhere else.
    """

    encoding: str = "utf-8"
    header: tuple[str, ...] | None = None  # the names of the columns of tables that have no header
    # The rest say where the rows are in a file that is one object.
    rows_at: str | None = None  # the dotted path of the list of rows
    detect_lists: bool = False  # failing that, tell the lists of rows by their content
    id: tuple[str, ...] | None = None  # an object with these fields is a row; None for the default id
    only_file: bool = False  # no other file has rows, so an object's only list of objects holds them


class Structure(Struct, frozen=True, kw_only=True):
    """What a reader learned about a file, besides its rows."""

    guessed_header: int | None = None  # the line of a table's header, if the rows above it were taken for titles
    headers: Sequence[Header] = ()  # of its tables
    list_keys: Sequence[str] = ()  # the keys of an object's lists of rows, or the names of a workbook's sheets
    metadata: bytes | None = None  # what the object holds beside those lists, as canonical JSON
    left_out: Sequence[RowList] | None = None  # if `rows_at` names one list, the object's other lists of rows
    lacks_rows_at: bool = False  # the file is an object with no list at `rows_at`
    is_one_row: bool = False  # the file is an object that is read as a row, and not a list that has one
    inner_lists: Mapping[str, int] = {}  # of an object that is one row, the length of each list of objects
    twin: str | None = None  # the file whose likeness to this object made it one row


class Reading(NamedTuple):
    """A file being read. Its structure is known at once; its batches can be taken only while it is open."""

    batches: Iterator[Batch]
    structure: Structure = Structure()


Reader = Callable[[Input, BinaryIO, ReadOptions], Reading]
