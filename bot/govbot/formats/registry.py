"""The table of row formats and compressions. A new format is one module and one entry here."""

import sys
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Rank(IntEnum):
    """How surely a format holds a dataset's rows. Of the files that could, only those of the first rank present do."""

    USUAL = 0
    FALLBACK = 1  # often the source or a copy of a file in a usual format
    PROSE = 2  # usually a prompt or notes, so it holds rows only where the manifest says so


class Format(NamedTuple):
    """A file format that holds rows."""

    name: str
    suffixes: tuple[str, ...]  # messages name the first
    reader: str  # a `reading.Reader`, as "module:function". It is imported on use, to keep start-up short.
    binary: bool = False  # it compresses itself, so it takes no suffix such as `.gz`
    document: bool = False  # the file may be one object, which is a row or holds lists of rows
    tabular: bool = False  # a header, then cells of text
    slow: bool = False  # so slow to read that its records are kept in memory, whatever their size
    sheets: bool = False  # the file holds several named tables
    rank: Rank = Rank.USUAL


class Compression(NamedTuple):
    """A compression that any text format may have. Its function and exceptions are imported on use."""

    name: str
    opener: str  # takes a compressed stream, and returns the inflated one
    errors: tuple[str, ...]  # what damaged content raises
    rank: Rank = Rank.FALLBACK


FORMATS = (
    Format("jsonl", (".jsonl", ".ndjson"), "govbot.formats.json_rows:read_json_lines"),
    Format("json", (".json",), "govbot.formats.json_rows:read_json", document=True),
    Format("csv", (".csv",), "govbot.formats.csv_rows:read_csv", tabular=True),
    Format("tsv", (".tsv",), "govbot.formats.csv_rows:read_tsv", tabular=True),
    Format("yaml", (".yaml", ".yml"), "govbot.formats.yaml_rows:read_yaml", document=True, slow=True),
    Format("parquet", (".parquet",), "govbot.formats.arrow_rows:read_parquet", binary=True),
    Format("jsonlines", (".jsonlines",), "govbot.formats.json_rows:read_json_lines", rank=Rank.FALLBACK),
    Format(
        "arrow",
        (".arrow", ".feather", ".ipc", ".arrows"),
        "govbot.formats.arrow_rows:read_arrow",
        binary=True,
        rank=Rank.FALLBACK,
    ),
    Format(
        "workbook",
        (".xlsx", ".ods", ".xlsm"),
        "govbot.formats.workbook_rows:read_workbook",
        binary=True,
        tabular=True,
        slow=True,
        sheets=True,
        rank=Rank.FALLBACK,
    ),
    Format("text", (".txt",), "govbot.formats.text_rows:read_lines", rank=Rank.PROSE),
    Format("markdown", (".md", ".markdown"), "govbot.formats.text_rows:read_markdown", rank=Rank.PROSE),
)
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_ZSTANDARD = Compression("Zstandard", f"{_ZSTD}:open", (f"{_ZSTD}:ZstdError", "builtins:EOFError"))
COMPRESSIONS = {
    ".gz": Compression("gzip", "gzip:open", ("gzip:BadGzipFile", "zlib:error", "builtins:EOFError"), Rank.USUAL),
    ".zst": _ZSTANDARD,
    ".zstd": _ZSTANDARD,
    ".bz2": Compression("bzip2", "bz2:open", ("builtins:OSError", "builtins:EOFError")),
    ".xz": Compression("xz", "lzma:open", ("lzma:LZMAError", "builtins:EOFError")),
}

_BY_SUFFIX = {suffix: entry for entry in FORMATS for suffix in entry.suffixes}
_USUAL_SUFFIXES = [f"`{entry.suffixes[0]}`" for entry in FORMATS if entry.rank < Rank.PROSE]
FORMAT_NAMES = f"{', '.join(_USUAL_SUFFIXES[:-1])} or {_USUAL_SUFFIXES[-1]}"  # for messages


@lru_cache(maxsize=1 << 16)  # laying out and reading a dataset ask about each file a dozen times
def _told_by_name(path: str) -> tuple[Format | None, Compression | None]:
    """The format and the compression that a name's last suffixes tell."""
    stem, dot, suffix = path.lower().rpartition(".")
    if compression := COMPRESSIONS.get(dot + suffix):
        _, dot, suffix = stem.rpartition(".")
    found = _BY_SUFFIX.get(dot + suffix)
    return None if found and found.binary and compression else found, compression


def compression_of(path: str) -> Compression | None:
    return _told_by_name(path)[1]


def is_packed(path: str) -> bool:
    """Whether the file is compressed, by its suffix or by its format, and so holds far more than its size."""
    found, compression = _told_by_name(path)
    return bool(compression or (found and found.binary))


def without_compression(path: str) -> str:
    """`rows.jsonl` for `rows.jsonl.gz`. A path with no such suffix is returned as it is."""
    return path.rpartition(".")[0] if compression_of(path) else path


def suffix_of(path: str) -> str:
    """The suffixes that tell a file's format and compression, such as `.jsonl.gz`."""
    return path[without_compression(path).rindex(".") :]


def format_of(path: str, *, prose: bool = False) -> Format | None:
    """The format that a file's name tells, in any letter case, if any. Text and Markdown count only with `prose`."""
    found = _told_by_name(path)[0]
    return found if found and (prose or found.rank is not Rank.PROSE) else None


def rank_of(path: str) -> Rank | None:
    """The rank of a file's format and compression. None if govbot has no reader for it."""
    found, compression = _told_by_name(path)
    if found is None:
        return None
    return max(found.rank, compression.rank) if compression else found.rank


def first_ranked(paths: Iterable[str]) -> list[str]:
    """The readable files of the first rank among them: `rows.csv`, and not its source `rows.xlsx`."""
    ranks = {path: rank for path in paths if (rank := rank_of(path)) is not None}
    first = min(ranks.values(), default=None)
    return [path for path, rank in ranks.items() if rank is first]


def is_document(path: str) -> bool:
    """Whether the file's format, as JSON and YAML do, lets the whole file be one object."""
    found = format_of(path)
    return found is not None and found.document
