"""Reads a file of any row format as batches of records. `registry` lists the formats."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pkgutil import resolve_name

from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch
from govbot.formats.partitions import with_partition_fields
from govbot.formats.reading import Input, Reader, Reading, ReadOptions, Structure
from govbot.formats.registry import FORMAT_NAMES, format_of

__all__ = ["Input", "ReadOptions", "Structure", "open_rows", "read_batches"]

_DEFAULTS = ReadOptions()
_reader_named = cache(resolve_name)


@contextmanager
def open_rows(file: Input, options: ReadOptions = _DEFAULTS, *, default_suffix: str = "") -> Iterator[Reading]:
    """Opens a file with its format's reader. `default_suffix` gives the format of a file whose name tells none."""
    file_format = format_of(file.path) or format_of(default_suffix) or format_of(file.path, prose=True)
    if file_format is None:
        raise Unreadable("The file's name does not tell its format.", f"End it with {FORMAT_NAMES}.", file.path)
    read: Reader = _reader_named(file_format.reader)
    with file.open() as stream:
        batches, structure = read(file, stream, options)
        yield Reading(with_partition_fields(batches, file.name), structure)


def read_batches(file: Input, options: ReadOptions = _DEFAULTS, *, default_suffix: str = "") -> Iterator[Batch]:
    """The file's records, for a caller that does not need its structure."""
    with open_rows(file, options, default_suffix=default_suffix) as reading:
        yield from reading.batches
