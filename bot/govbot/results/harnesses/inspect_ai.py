"""Inspect's JSON log. `inspect_archive` gives the samples of a zipped `.eval` log in the same shape."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from govbot.formats.values import Row
from govbot.results.harnesses.records import Example, Harness, Lined, mapping, objects

_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0, "nan": None}


def _recognises(first: Row) -> bool:
    return isinstance(first.get("eval"), dict) and isinstance(first.get("plan"), dict)


def _read(content: Iterable[Lined]) -> Iterator[Example]:
    for _, log in content:
        model = {"model": mapping(log.get("eval")).get("model")}
        for sample in objects(log.get("samples")):
            # A sample that raised an error has scores only under `score_on_error`, and then they count.
            scores = dict(_scores(sample))
            yield Example(0, scores, [sample.get("metadata")], sample.get("id"), model)


def _scores(sample: Row) -> Iterator[tuple[str, object]]:
    for scorer, score in mapping(sample.get("scores")).items():
        value = mapping(score).get("value")
        if isinstance(value, dict):
            yield from ((f"{scorer}.{key}", _number(item)) for key, item in value.items())
        else:
            yield scorer, _number(value)


def _number(value: object) -> object:
    """A grade or a word as its number. Other values stay, and are refused only if a metric reads them."""
    if isinstance(value, str):
        return _GRADES.get(value, _WORDS.get(value.lower(), value))
    return None if isinstance(value, Decimal) and value.is_nan() else value


HARNESS = Harness("Inspect", _recognises, _read, "`metadata.ID` or `id` of its sample")
