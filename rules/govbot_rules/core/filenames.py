"""What a file is, by its name alone."""

import re

POLICY_FILE = ".govbot.yml"
MANIFEST_FILE = "dataset.yml"
FORMAT_NAMES = "`.jsonl`, `.json`, `.csv`, `.tsv`, `.yaml` or `.parquet`"

_TEXT_FORMATS = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "json", "csv": "csv", "tsv": "tsv"}
_TEXT_FORMATS |= {"yaml": "yaml", "yml": "yaml"}
_HIDDEN = re.compile(r"(^|/)(\.|__pycache__/)")
_NO_ASSET = re.compile(r"(^|/)(LICEN[SC]E|requirements)[^/]*$|(?i:\.(md|markdown|py|ipynb|sh|js|ts|toml))$")
_MARKDOWN = re.compile(r"(?i)\.(md|markdown)$")
_DOCUMENTATION = re.compile(
    r"(?i)^(card\.md$|docs/)|(^|/)((readme|changelog|notes|contributing|datasheet)\.|(?-i:LICEN[SC]E)|licen[sc]e\.)[^/]*$"
)
# Databases, arrays, workbooks, serialised objects and archives. `format_of` has the first word on a name.
_UNREAD_FORMAT = re.compile(
    r"(?i)\.(db3?|sqlite3?|duckdb|mdb|accdb|h5|hdf5?|nc|np[yz]|mat|tfrecords?(-\d+-of-\d+)?|avro|orc|arrow|feather|ipc"
    r"|lance|xls[xmb]?|ods|numbers|pkl|pickle|joblib|msgpack|bson|rds|rdata|sav|dta|sas7bdat|arff|conllu?|jsonlines"
    r"|zip|tar|tgz|7z|rar|gz|zstd?|xz|bz2|lz4)$"
)


def format_of(path: str) -> str | None:
    name = path.lower()
    if name.endswith(".parquet"):
        return "parquet"
    _, dot, suffix = name.removesuffix(".gz").rpartition(".")
    return _TEXT_FORMATS.get(suffix) if dot else None


def is_versioned(name: str) -> bool:
    return is_data(name) or not (_HIDDEN.search(name) or _NO_ASSET.search(name))


def may_quote_rows(name: str) -> bool:
    """Whether a file is Markdown or code, and no README or the like. Either may hold a prompt with examples."""
    return not (is_versioned(name) or _HIDDEN.search(name) or _DOCUMENTATION.search(name))


def is_default_asset(name: str) -> bool:
    """Whether a file is versioned where the manifest has no `assets`. Markdown may be a prompt or a rubric."""
    if _MARKDOWN.search(name):
        return not (_HIDDEN.search(name) or _DOCUMENTATION.search(name))
    return is_versioned(name)


def is_dvc_pointer(name: str) -> bool:
    return name.lower().endswith(".dvc")


def is_unread_format(name: str) -> bool:
    """Whether the name is that of data which govbot has no reader for, or of a pointer to data."""
    return is_dvc_pointer(name) or (format_of(name) is None and _UNREAD_FORMAT.search(name) is not None)


def is_data(name: str) -> bool:
    return format_of(name) is not None and not _HIDDEN.search(name) and name != MANIFEST_FILE
