"""Tells the results of different models apart: by a column, by a file's header, or else by where they are kept."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname

from govbot.formats.registry import without_compression
from govbot.formats.values import Row, as_text
from govbot_rules.core.text import field_key

PROMPTFOO_PROMPT = "promptfoo prompt"
# Letter case is ignored. These name a model, whereas the other columns may hold a prompt, which can vary by row.
MODEL_NAMES = "model", "model_name", "model_id", "modelname", "modelid", "llm", "checkpoint", "provider", "engine"
MODEL_COLUMNS = *MODEL_NAMES, "system", PROMPTFOO_PROMPT  # these say what was evaluated

_TIME = r"\d{4}-?\d\d-?\d\d(?:[t_ -]?\d\d(?:[-:_.]?\d\d){1,2}(?:\.\d+)?z?)?"
_LM_EVAL_SAMPLES = re.compile(rf"samples_.+_{_TIME}\.jsonl", re.IGNORECASE)
_RUN_WORDS = (
    "results?|runs?|repeats?|reps?|seeds?|trials?|epochs?|attempts?|samples?|shards?|parts?|batch|scores|outputs?"
)
# What tells one run of a model from the next. Other numbers stay, since `gpt-4` and `gpt-5` differ by no more.
_RUN_COUNTER = re.compile(
    rf"(?<!\d)(?:{_TIME}|\d{{10,}})(?!\d)|(?<![a-z])(?:{_RUN_WORDS})(?:[-_ .=]?\d+|[-_ .][a-z])?(?![a-z\d])"
    r"|(?<![^/])\d+(?![^/])|(?<![^/])[a-z]$"
)


def model_in_header(top: Row) -> Row:
    """The model that an object names beside its list of results, at its top or in an object such as `config`."""

    def named(source: Row) -> Iterator[tuple[str, str]]:
        return ((field_key(key), as_text(value)) for key, value in source.items() if field_key(key) in MODEL_COLUMNS)

    sources = [*(value for value in top.values() if isinstance(value, dict)), top]
    return {column: name for source in sources for column, name in named(source) if name}


def model_in_folder(path: str) -> Row:
    """The model of lm-evaluation-harness's samples, which it keeps in a folder named after that model."""
    return {"model": basename(dirname(path))} if _LM_EVAL_SAMPLES.fullmatch(basename(path)) else {}


def series_of(path: str, key: str) -> str:
    """A file's path and its list's or sheet's key, less run numbers and times. Repeated runs have the same."""
    stem = re.sub(r"\.\w+$", "", without_compression(path))
    return "/".join(re.sub(r"[\W_]+", "", _RUN_COUNTER.sub("", name.lower())) for name in (stem, key))
