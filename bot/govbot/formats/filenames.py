"""What a file in a dataset's folder is, judged by its name alone."""

import re
from collections.abc import Collection

from govbot.formats.registry import Rank, first_ranked, format_of, rank_of
from govbot_rules.core.places import MANIFEST_FILE

_HIDDEN = re.compile(r"(^|/)(\.|~\$|__pycache__/)")  # `~$` starts the lock file of an open workbook
_BYPRODUCT = re.compile(r"(^|/)(~\$|\._)[^/]*$")  # such a lock file, or the attributes that macOS keeps beside a file
_CODE_OR_PROSE = re.compile(r"(^|/)(LICEN[SC]E|requirements)[^/]*$|(?i:\.(md|markdown|py|ipynb|sh|js|ts|toml))$")
_MARKDOWN = re.compile(r"(?i)\.(md|markdown)$")
_DOCUMENTATION = re.compile(
    r"(?i)^(card\.md$|docs/)|(^|/)((readme|changelog|notes|contributing|datasheet)\.|(?-i:LICEN[SC]E)|licen[sc]e\.)[^/]*$"
)
_ABOUT_THE_ROWS = re.compile(
    r"(?i)((.*/)?readme|card|changelog|contributing|datasheet|licen[sc]e)(\.[a-z]{2})?\.\w+|requirements[^/]*\.txt"
)
# What Hugging Face, Kaggle, Frictionless, Croissant and Delta Lake write beside the rows to describe them.
_TOOL_METADATA = re.compile(
    r"(^|/)((dataset_infos?|dataset_dict|dataset-metadata|datapackage|croissant)\.json$|_delta_log/)"
)
# What `save_to_disk` writes beside `dataset_info.json`, and what `map` and `filter` then cache there.
_BESIDE_DATASET_INFO = re.compile(r"(?<![^/])(state\.json|cache-[0-9a-f]{16}(_\d+_of_\d+)?\.arrow)$")
# Databases, arrays, workbooks, serialised objects and archives. A suffix that gains a reader may stay in this list.
_DATA_SUFFIX = re.compile(
    r"(?i)\.(db3?|sqlite3?|duckdb|mdb|accdb|h5|hdf5?|nc|np[yz]|mat|tfrecords?(-\d+-of-\d+)?|avro|orc|arrow|feather|ipc|arrows"
    r"|lance|xls[xmb]?|ods|numbers|pkl|pickle|joblib|msgpack|bson|rds|rdata|sav|dta|sas7bdat|arff|jl|psv|tab|dat|pt|conllu?|jsonlines"
    r"|zip|tar|tgz|7z|rar|gz|zstd?|xz|bz2|lz4)$"
)
# Text that is as often a prompt, a schema or settings as it is a list of records.
_LISTING = re.compile(r"(?i)\.(txt|xml|sql|toml|jsonc|json5)$")
_PICTURE = re.compile(r"(?i)\.(svg|eps|pdf)$")  # these may be text, and shrink when they are saved again
_MEDIA = re.compile(r"(?i)\.(png|jpe?g|gif|webp|tiff?|bmp|wav|mp[34]|m4a|flac|ogg|opus|webm|mov|pdf)$")


def is_data(name: str) -> bool:
    """Whether a file can hold rows by default: it is in a readable format, and is neither hidden nor the manifest."""
    return format_of(name) is not None and not _HIDDEN.search(name) and name != MANIFEST_FILE


def is_tool_metadata(name: str, names: Collection[str]) -> bool:
    """Whether one of a dataset's files, `names`, is a tool's description of the rows, such as `dataset_infos.json`."""
    if saved := _BESIDE_DATASET_INFO.search(name):
        return f"{name[: saved.start()]}dataset_info.json" in names
    return _TOOL_METADATA.search(name) is not None


def may_hold_rows(name: str, names: Collection[str]) -> bool:
    """Whether a glob may take one of a dataset's files, `names`, for rows. None takes a README or a tool's metadata."""
    if (rank := rank_of(name)) is Rank.PROSE:
        return not (_HIDDEN.search(name) or _ABOUT_THE_ROWS.fullmatch(name))
    return rank is not None and not (_BYPRODUCT.search(name) or is_tool_metadata(name, names))


def default_rows(names: Collection[str]) -> list[str]:
    """The files among `names` that hold rows where the manifest has no `files`."""
    return first_ranked(name for name in names if is_data(name) and not is_tool_metadata(name, names))


def is_versioned(name: str) -> bool:
    """Whether a file is part of the dataset's content, unlike hidden files, code, Markdown and licences."""
    return is_data(name) or not (_HIDDEN.search(name) or _CODE_OR_PROSE.search(name))


def is_media_name(name: str) -> bool:
    """Whether a file is a picture, a recording or a PDF."""
    return _MEDIA.search(name) is not None


def may_quote_rows(name: str) -> bool:
    """Whether a file is code, or Markdown other than documentation. Either may hold a prompt with examples."""
    return not (is_versioned(name) or _HIDDEN.search(name) or _DOCUMENTATION.search(name))


def is_default_asset(name: str) -> bool:
    """Whether a file is versioned where the manifest has no `assets`. Markdown may be a prompt or a rubric."""
    if _MARKDOWN.search(name):
        return not (_HIDDEN.search(name) or _DOCUMENTATION.search(name))
    return is_versioned(name)


def may_list_records(name: str) -> bool:
    """Whether a file is text that may list records, such as `cases.xml`. Only its content can tell."""
    is_aside = _HIDDEN.search(name) or _ABOUT_THE_ROWS.search(name) or _DOCUMENTATION.search(name)
    return _LISTING.search(name) is not None and not is_aside and not name.endswith("pyproject.toml")


def is_of_unknown_kind(name: str) -> bool:
    """Whether the name says nothing of what a file holds, as with `cases.feature`."""
    is_known = rank_of(name) is not None or is_unread_format(name) or _LISTING.search(name) or _PICTURE.search(name)
    return not (is_known or _ABOUT_THE_ROWS.search(name) or _DOCUMENTATION.search(name))


def is_markdown(name: str) -> bool:
    return _MARKDOWN.search(name) is not None


def is_dvc_pointer(name: str) -> bool:
    return name.endswith(".dvc")


def is_unread_format(name: str) -> bool:
    """Whether the name is that of data which is unread unless it is taken for rows, or of a pointer to data."""
    return is_dvc_pointer(name) or (rank_of(name) is not Rank.USUAL and _DATA_SUFFIX.search(name) is not None)
