"""The `samples_*.jsonl` that lm-evaluation-harness writes under `--log_samples`."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from statistics import fmean

from govbot.base.errors import Unreadable
from govbot.formats.values import Row, as_text
from govbot.results.harnesses.records import Example, Harness, Lined

# For these metrics a list is the input of a figure for the whole set, such as the right class and the chosen one.
_OF_THE_WHOLE_SET = {"f1", "mcc", "word_perplexity", "byte_perplexity", "bits_per_byte"}


def _is_summary(top: Row) -> bool:
    return "results" in top and "n-shot" in top


def _recognises(first: Row) -> bool:
    return first.keys() >= {"doc_id", "doc", "filtered_resps"} or _is_summary(first)


def _read(content: Iterable[Lined]) -> Iterator[Example]:
    first_filter = None
    for line, record in content:
        if _is_summary(record):
            fix = "Run it with `--log_samples`, and supply only the `samples_*.jsonl` that it writes."
            raise Unreadable("This is the summary of lm-evaluation-harness, which has no examples.", fix)
        filter_name, names = as_text(record.get("filter")) or "none", record.get("metrics")
        first_filter = first_filter or filter_name
        # Older versions do not list the metrics, which are keys of the record all the same.
        plain = {
            name: _score(name, record.get(name)) for name in map(as_text, names if isinstance(names, list) else record)
        }
        scores = {f"{name},{filter_name}": value for name, value in plain.items()}
        yield Example(line, scores | plain if filter_name == first_filter else scores, [record.get("doc")])


def _score(metric: str, value: object) -> object:
    """A list of marks, such as one for each instruction, as its mean. Any other value stays."""
    is_marks = metric not in _OF_THE_WHOLE_SET
    if is_marks and isinstance(value, list) and all(isinstance(item, int | float | Decimal) for item in value):
        return fmean(value) if value else None
    return value


HARNESS = Harness("lm-evaluation-harness", _recognises, _read, "`doc.ID`, a field of the task's dataset")
