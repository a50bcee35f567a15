"""The table of row formats and compressions. A new format is one module and one entry here."""

from typing import NamedTuple


class Format(NamedTuple):
    """A file format that holds rows."""

    name: str
    suffixes: tuple[str, ...]  # messages name the first
    reader: str  # a `reading.Reader`, as "module:function". It is imported on use, to keep start-up short.
    binary: bool = False  # it compresses itself, so it takes no suffix such as `.gz`
    document: bool = False  # the file may be one object, which is a row or holds lists of rows
    tabular: bool = False  # a header, then cells of text
    slow: bool = False  # so slow to read that its records are kept in memory, whatever their size


class Compression(NamedTuple):
    """A compression that any text format may have. Its function and exceptions are imported on use."""

    name: str
    opener: str  # takes a compressed stream, and returns the inflated one
    errors: tuple[str, ...]  # what damaged content raises


FORMATS = (
    Format("jsonl", (".jsonl", ".ndjson"), "govbot.formats.json_rows:read_json_lines"),
    Format("json", (".json",), "govbot.formats.json_rows:read_json", document=True),
    Format("csv", (".csv",), "govbot.formats.csv_rows:read_csv", tabular=True),
    Format("tsv", (".tsv",), "govbot.formats.csv_rows:read_tsv", tabular=True),
    Format("yaml", (".yaml", ".yml"), "govbot.formats.yaml_rows:read_yaml", document=True, slow=True),
    Format("parquet", (".parquet",), "govbot.formats.parquet_rows:read_parquet", binary=True),
)
COMPRESSIONS = {
    ".gz": Compression("gzip", "gzip:open", ("gzip:BadGzipFile", "zlib:error", "builtins:EOFError")),
}

_BY_SUFFIX = {suffix: entry for entry in FORMATS for suffix in entry.suffixes}
_USUAL_SUFFIXES = [f"`{entry.suffixes[0]}`" for entry in FORMATS]
FORMAT_NAMES = f"{', '.join(_USUAL_SUFFIXES[:-1])} or {_USUAL_SUFFIXES[-1]}"  # for messages


def _suffix(path: str) -> str:
    _, dot, suffix = path.rpartition(".")
    return dot + suffix.lower()


def compression_of(path: str) -> Compression | None:
    return COMPRESSIONS.get(_suffix(path))


def without_compression(path: str) -> str:
    """`rows.jsonl` for `rows.jsonl.gz`. A path with no such suffix is returned as it is."""
    return path.rpartition(".")[0] if compression_of(path) else path


def format_of(path: str) -> Format | None:
    """The format that a file's name tells, in any letter case. None if govbot has no reader for it."""
    found = _BY_SUFFIX.get(_suffix(without_compression(path)))
    return None if found and found.binary and compression_of(path) else found


def is_document(path: str) -> bool:
    """Whether the file's format, as JSON and YAML do, lets the whole file be one object."""
    found = format_of(path)
    return found is not None and found.document
