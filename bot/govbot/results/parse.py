"""Per-example results as packed scores, in the order of their records. It needs nothing of the rows."""

import math
import re
import sys
from array import array
from collections.abc import Iterable, Mapping, Sequence
from struct import pack
from typing import Any, NamedTuple

from govbot.formats.batches import Batch
from govbot.formats.values import as_texts
from govbot.rows.lookup import Keys, keys_of
from govbot_rules.config.policy import Metric
from govbot_rules.core.text import code, field_key, figure

BLANK = math.nan

_NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
PROMPTFOO_PROMPT = "promptfoo prompt"
SUBJECTS = "model", "provider", "system", PROMPTFOO_PROMPT  # the columns that say what was evaluated
_WORDS = {"": BLANK, "true": 1.0, "false": 0.0}


class Page(NamedTuple):
    """One batch of records."""

    keys: Keys
    scores: dict[str, Sequence[Any]]  # bytes if all are 0 or 1; texts for a metric with `equals`
    nulls: set[str]  # the scores whose first value is null
    faults: dict[int, tuple[str, str]]  # by record; one matters only if its record turns out to have a row
    subjects: dict[str, list[str]]  # by column


def inputs_of(name: str, metric: Metric) -> tuple[str, ...]:
    """Names of metrics, or of plain columns."""
    return (metric.calibration.confidence, metric.calibration.correct) if metric.calibration else (name,)


def wanted_by(metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    """The scores to read, each with how."""
    plain = {name: metric for name, metric in metrics.items() if not metric.calibration}
    inputs = [own for name, metric in metrics.items() for own in inputs_of(name, metric)]
    return {name: plain.get(name) or Metric.model_construct() for name in inputs}


def pages_of(batches: Iterable[Batch], id_fields: Sequence[str], metrics: Mapping[str, Metric]) -> list[Page]:
    pages, wanted = [], wanted_by(metrics)
    scored = {field_key(metric.column or name) for name, metric in wanted.items()}
    subjects = [name for name in SUBJECTS if name not in scored]
    for batch in batches:
        page = Page(keys_of(batch, id_fields), {}, set(), {}, {})
        for name in subjects:
            if values := batch.column(name):
                page.subjects[name] = list(map(sys.intern, as_texts(values)))
        for name, metric in wanted.items():
            if not (values := batch.column(metric.column or name)):
                continue
            if values[0] is None:
                page.nulls.add(name)
            if metric.equals:
                page.scores[name] = list(map(sys.intern, as_texts(values)))
            else:
                page.scores[name] = _packed(_scores(values, metric.column or name, metric, page.faults))
        pages.append(page)
    return pages


def _packed(scores: Sequence[float]) -> Sequence[float]:
    return bytes(map(bool, scores)) if {0, 1}.issuperset(scores) else array("d", pack(f"{len(scores)}d", *scores))


def _scores(column: Sequence[Any], name: str, metric: Metric, faults: dict[int, tuple[str, str]]) -> Sequence[float]:
    if metric.among is not None:
        among = set(metric.among)
        return [own in among if own else BLANK for own in as_texts(column)]
    low, high = metric.scale or (0, 1)
    try:
        distinct = set(column)
        plain = set(map(type, distinct)) <= {int, float, bool} and low <= min(distinct) and max(distinct) <= high
    except TypeError:
        plain = False
    if not plain:
        texts = as_texts(column)
        numbers = {text: _number(text) for text in set(texts)}
        column = list(map(numbers.__getitem__, texts))
        if bad := {own: _fault(own, name, low, high) for own in numbers.values() if own < low or own > high}:
            faults |= {index: bad[own] for index, own in enumerate(column) if own in bad and index not in faults}
            column = [BLANK if own in bad else own for own in column]
    return [(own - low) / (high - low) for own in column] if metric.scale else column


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if re.fullmatch(_NUMBER, text) else _WORDS.get(text.lower(), math.inf)


def _fault(number: float, name: str, low: float, high: float) -> tuple[str, str]:
    if math.isinf(number):
        fix = "Write a number, true or false, or leave it blank. A metric scores text with `equals` or `in`."
        return f"A value of {code(name)} is not a finite number.", fix
    fix = "Give the metric the range of its values in `.govbot.yml`, such as `scale: [0, 100]`."
    return f"A value of {code(name)} is outside {figure(low)} to {figure(high)}.", fix
