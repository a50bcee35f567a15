"""What a file in a dataset's folder is, judged by its name alone."""

import re

from govbot.formats.registry import format_of
from govbot_rules.core.places import MANIFEST_FILE

_HIDDEN = re.compile(r"(^|/)(\.|__pycache__/)")
_CODE_OR_PROSE = re.compile(r"(^|/)(LICEN[SC]E|requirements)[^/]*$|(?i:\.(md|markdown|py|ipynb|sh|js|ts|toml))$")
_MARKDOWN = re.compile(r"(?i)\.(md|markdown)$")
_DOCUMENTATION = re.compile(
    r"(?i)^(card\.md$|docs/)|(^|/)((readme|changelog|notes|contributing|datasheet)\.|(?-i:LICEN[SC]E)|licen[sc]e\.)[^/]*$"
)
# Databases, arrays, workbooks, serialised objects and archives. A suffix that gains a reader may stay in this list.
_DATA_SUFFIX = re.compile(
    r"(?i)\.(db3?|sqlite3?|duckdb|mdb|accdb|h5|hdf5?|nc|np[yz]|mat|tfrecords?(-\d+-of-\d+)?|avro|orc|arrow|feather|ipc"
    r"|lance|xls[xmb]?|ods|numbers|pkl|pickle|joblib|msgpack|bson|rds|rdata|sav|dta|sas7bdat|arff|conllu?|jsonlines"
    r"|zip|tar|tgz|7z|rar|gz|zstd?|xz|bz2|lz4)$"
)


def is_data(name: str) -> bool:
    """Whether a file holds rows by default: it is in a readable format, and is neither hidden nor the manifest."""
    return format_of(name) is not None and not _HIDDEN.search(name) and name != MANIFEST_FILE


def is_versioned(name: str) -> bool:
    """Whether a file is part of the dataset's content, unlike hidden files, code, Markdown and licences."""
    return is_data(name) or not (_HIDDEN.search(name) or _CODE_OR_PROSE.search(name))


def may_quote_rows(name: str) -> bool:
    """Whether a file is code, or Markdown other than documentation. Either may hold a prompt with examples."""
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
    return is_dvc_pointer(name) or (format_of(name) is None and _DATA_SUFFIX.search(name) is not None)
