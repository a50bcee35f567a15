"""Parses per-example results into columns of scores. It needs none of the rows, so it can run while they are read."""

import math
import re
import sys
from array import array
from collections.abc import Iterable, Mapping, Sequence
from struct import pack
from typing import Any, NamedTuple

from govbot.formats.batches import Batch
from govbot.formats.values import Row, as_texts
from govbot.results.models import MODEL_COLUMNS, MODEL_NAMES, series_of
from govbot.row_engine.lookup import Keys, keys_of
from govbot_rules.config.policy import Metric
from govbot_rules.core.text import code, field_key, figure

BLANK = math.nan  # stands for a missing score

_NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
_WORDS = {"": BLANK, "true": 1.0, "false": 0.0}

_BadValues = dict[int, tuple[str, str]]  # a record's index, with a message and its remedy


class ScoreBatch(NamedTuple):
    """The scores in one batch of records, in the records' order."""

    keys: Keys
    scores: dict[str, Sequence[Any]]  # numbers from 0 to 1, or the answers' texts for a metric with `equals`
    bad_values: _BadValues  # raised later, and only for a record that matches a row
    models: dict[str, list[str]]  # those of `MODEL_COLUMNS` that the records or their file have
    series: str  # see `series_of`
    names_model: bool
    origin: str  # the file, and its list or sheet


def inputs_of(name: str, metric: Metric) -> tuple[str, ...]:
    """The scores that a metric is computed from: itself or, for calibration, confidence and correctness."""
    return (metric.calibration.confidence, metric.calibration.correct) if metric.calibration else (name,)


def scores_to_read(metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    """The inputs of all metrics, each with its settings. An input that is no metric itself gets the defaults."""
    plain = {name: metric for name, metric in metrics.items() if not metric.calibration}
    inputs = [score for name, metric in metrics.items() for score in inputs_of(name, metric)]
    return {name: plain.get(name) or Metric.model_construct() for name in inputs}


def parse_scores(
    batches: Iterable[Batch], id_fields: Sequence[str], metrics: Mapping[str, Metric], path: str, model: Row
) -> list[ScoreBatch]:
    """The scores in the file at `path`. `model` is what that file says of all its records."""
    score_batches, wanted = [], scores_to_read(metrics)
    score_columns = {field_key(metric.column or name) for name, metric in wanted.items()}
    model_columns = [name for name in MODEL_COLUMNS if name not in score_columns]
    for batch in batches:
        models = {name: [value] * len(batch) for name, value in model.items()}
        for name in model_columns:
            if values := batch.column(name):
                models[name] = list(map(sys.intern, as_texts(values)))
        is_named = any(any(models.get(name, ())) for name in MODEL_NAMES)
        origin = ":".join(filter(None, ["/".join(path.split("/")[-2:]), batch.file.key]))
        parsed = ScoreBatch(
            keys_of(batch, id_fields), {}, {}, models, series_of(path, batch.file.key), is_named, origin
        )
        for name, metric in wanted.items():
            column = metric.column or name
            if not (values := batch.column(column) or _blank_column(batch, column)):
                continue
            if metric.equals:
                parsed.scores[name] = list(map(sys.intern, as_texts(values)))
            else:
                scores = _to_scores(values, column, metric, parsed.bad_values)
                parsed.scores[name] = array("d", pack(f"{len(scores)}d", *scores))
        score_batches.append(parsed)
    return score_batches


def _blank_column(batch: Batch, name: str) -> Sequence[None]:
    """Blanks, if a table's header has this column. Its rows do not show that, since a blank cell is an absent key."""
    header = getattr(batch.file.codec, "names", ())
    return [None] * len(batch) if field_key(name) in map(field_key, header) else ()


def _to_scores(column: Sequence[Any], name: str, metric: Metric, bad_values: _BadValues) -> Sequence[float]:
    """A column's values as scores from 0 to 1. A bad value becomes a blank, and is added to `bad_values`."""
    if metric.among is not None:
        among = set(metric.among)
        return [text in among if text else BLANK for text in as_texts(column)]
    low, high = metric.scale or (0, 1)
    try:
        distinct = set(column)
        valid = set(map(type, distinct)) <= {int, float, bool} and low <= min(distinct) and max(distinct) <= high
    except TypeError:  # a list or an object
        valid = False
    if not valid:
        texts = as_texts(column)
        numbers = {text: _to_number(text) for text in set(texts)}
        column = list(map(numbers.__getitem__, texts))
        outside = [number for number in numbers.values() if number < low or number > high]
        if bad := {number: _describe_bad_value(number, name, low, high) for number in outside}:
            bad_values |= {i: bad[number] for i, number in enumerate(column) if number in bad and i not in bad_values}
            column = [BLANK if number in bad else number for number in column]
    return [(number - low) / (high - low) for number in column] if metric.scale else column


def _to_number(text: str) -> float:
    """Infinity for a text that is no number, so that it is outside every scale."""
    return float(text.replace(",", ".")) if re.fullmatch(_NUMBER, text) else _WORDS.get(text.lower(), math.inf)


def _describe_bad_value(number: float, name: str, low: float, high: float) -> tuple[str, str]:
    if math.isinf(number):
        fix = "Write a number, true or false, or leave it blank. A metric scores text with `equals` or `in`."
        return f"A value of {code(name)} is not a finite number.", fix
    fix = "Give the metric the range of its values in `.govbot.yml`, such as `scale: [0, 100]`."
    return f"A value of {code(name)} is outside {figure(low)} to {figure(high)}.", fix
