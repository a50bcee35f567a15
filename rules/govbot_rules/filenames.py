"""What a file is, by its name alone."""

import re

POLICY_FILE = ".govbot.yml"
MANIFEST_FILE = "dataset.yml"
FORMAT_NAMES = "`.jsonl`, `.json`, `.csv`, `.tsv`, `.yaml` or `.parquet`"

_TEXT_FORMATS = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "json", "csv": "csv", "tsv": "tsv"}
_TEXT_FORMATS |= {"yaml": "yaml", "yml": "yaml"}
_HIDDEN = re.compile(r"(^|/)(\.|__pycache__/)")
_NO_ASSET = re.compile(r"(^|/)(LICEN[SC]E|requirements)[^/]*$|(?i:\.(md|markdown|py|ipynb|sh|js|ts|toml))$")


def format_of(path: str) -> str | None:
    name = path.lower()
    if name.endswith(".parquet"):
        return "parquet"
    _, dot, suffix = name.removesuffix(".gz").rpartition(".")
    return _TEXT_FORMATS.get(suffix) if dot else None


def is_versioned(name: str) -> bool:
    return is_data(name) or not (_HIDDEN.search(name) or _NO_ASSET.search(name))


def is_data(name: str) -> bool:
    return format_of(name) is not None and not _HIDDEN.search(name) and name != MANIFEST_FILE
