"""Every row format, as batches of records."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO, NamedTuple

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch, RowFile
from govbot.formats.documents import Nesting
from govbot.formats.json_rows import JSON, json_batches
from govbot.formats.streams import inflated_chunks, line_chunks, raw_chunks
from govbot.repo.trees import Tree
from govbot_rules.core.filenames import FORMAT_NAMES, format_of


class Input(NamedTuple):
    """A file to read, wherever it is kept. It can be opened again."""

    path: str
    open: Callable[[], AbstractContextManager[BinaryIO]]
    size: Callable[[], int]

    @classmethod
    def in_tree(cls, tree: Tree, path: str) -> "Input":
        return cls(path, lambda: tree.open(path), lambda: tree.size(path))


def chunks_of(stream: BinaryIO, source: Input) -> Iterator[bytes]:
    gzipped = source.path.lower().endswith(".gz")
    return inflated_chunks(stream, source.path) if gzipped else raw_chunks(stream)


def read_batches(
    source: Input,
    encoding: str = "utf-8",
    nesting: Nesting | None = None,
    name: str = "",
    part: str = "",
    *,
    unnamed: str | None = None,
) -> Iterator[Batch]:
    """The file's records. `unnamed` is the format of a file whose name does not tell it."""
    # Each format's module is imported on use, to keep start-up short.
    path, kind, nesting = source.path, format_of(source.path) or unnamed, nesting or Nesting()
    file = RowFile(path, JSON, name, part)
    if kind is None:
        raise Unreadable("The file's name does not tell its format.", f"End it with {FORMAT_NAMES}.", path)
    with source.open() as stream:
        if kind == "parquet":
            from govbot.formats.parquet_rows import parquet_batches

            yield from parquet_batches(stream, source.size(), file)
            return
        chunks = line_chunks(
            chunks_of(stream, source), encoding, path, limits.JSON_DOCUMENT if kind == "json" else limits.RECORD
        )
        if kind in ("csv", "tsv"):
            from govbot.formats.csv_rows import csv_batches

            yield from csv_batches(chunks, file, "\t" if kind == "tsv" else ",", nesting.headers)
        elif kind == "yaml":
            from govbot.formats.yaml_rows import yaml_batches

            yield from yaml_batches(chunks, file, nesting)
        else:
            yield from json_batches(chunks, file, nesting, one_per_line=kind == "jsonl")
