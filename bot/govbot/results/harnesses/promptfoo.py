"""The output of `promptfoo eval -o FILE.json`, or `FILE.jsonl`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from statistics import fmean

from govbot.base.errors import Unreadable
from govbot.formats.values import Row, as_text
from govbot.results.harnesses.records import Example, Harness, Lined, mapping, objects
from govbot.results.models import PROMPTFOO_PROMPT

_ERROR = 2  # a `failureReason`; 1 is a failed assertion, whose scores count
_OVERALL = "score", "success"
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_REDACTED = "[REDACTED]"


def _records(top: Row) -> list[Row]:
    return [top] if "testCase" in top else objects(mapping(top.get("results")).get("results"))


def _recognises(first: Row) -> bool:
    return any("testCase" in record and "promptIdx" in record for record in _records(first))


def _read(content: Iterable[Lined]) -> Iterator[Example]:
    prompts, score_names, examples = set(), set[str](), []
    for line, top in content:
        for record in _records(top):
            prompts.add(as_text(record.get("promptIdx")))
            if len(prompts) > 1:
                message = "These results of promptfoo mix several prompts or providers, which cannot be averaged."
                fix = "Evaluate one prompt with one provider; `--filter-prompts` and `--filter-providers` choose them."
                raise Unreadable(message, fix, line=line or None)
            scores, overall = _scores(record)
            score_names.update(mapping(record.get("namedScores")), scores)
            model = {"provider": mapping(record.get("provider")).get("id"), PROMPTFOO_PROMPT: record.get("promptId")}
            examples.append((Example(line, scores, _id_sources(record), model=model), overall))
    # A named score called `score` or `success`, in any record, replaces the overall one of that name.
    for example, overall in examples:
        example.scores.update({name: value for name, value in overall.items() if name not in score_names})
        yield example


def _id_sources(record: Row) -> tuple[Row, Row]:
    """The test's variables and metadata. What promptfoo redacted there may be intact in the record's own metadata."""
    intact = mapping(record.get("metadata"))

    def restored(source: object) -> Row:
        return {key: intact.get(key, value) if value == _REDACTED else value for key, value in mapping(source).items()}

    return restored(record.get("vars")), restored(mapping(record.get("testCase")).get("metadata"))


def _scores(record: Row) -> tuple[Row, Row]:
    """The named scores, and the overall ones.

    A metric is the weighted mean of its assertions' scores. `namedScores` serves only where no assertion names it,
    since some releases write a sum there, or 0 for an assertion of weight 0.
    """
    if record.get("failureReason") == _ERROR:
        return {}, {}
    parts = objects(mapping(record.get("gradingResult")).get("componentResults"))
    marks: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for part in parts:
        weight = _assertion(part).get("weight")
        # A set's named scores repeat those of its members, which are listed after it.
        returned = {} if "componentResults" in part and "assertion" not in part else mapping(part.get("namedScores"))
        for name, score in [(_metric(part, record), part.get("score")), *returned.items()]:
            if name and isinstance(score, int | float | Decimal):
                marks[name].append((float(score), _weight(weight)))
    means = {name: fmean(*zip(*pairs, strict=True)) for name, pairs in marks.items()}
    failed = [_metric(part, record) for part in parts if _judge_failed(part)]
    scores = mapping(record.get("namedScores")) | means | dict.fromkeys(filter(None, failed))
    return scores, {name: None if failed else record.get(name) for name in _OVERALL}


def _assertion(part: Row) -> Row:
    return mapping(part.get("assertion")) or mapping(mapping(part.get("metadata")).get("assertionSet"))


def _metric(part: Row, record: Row) -> str:
    """The metric that an assertion names, with the test's variables filled in. Empty for any other template."""
    variables = mapping(record.get("vars"))
    name = _VARIABLE.sub(lambda match: as_text(variables.get(match[1])), as_text(_assertion(part).get("metric")))
    return "" if "{{" in name or "{%" in name or _REDACTED in name else name


def _weight(given: object) -> float:
    """An assertion's weight within its metric. A weight of 0 keeps it out of the test's `score` only."""
    return float(given) if isinstance(given, int | float | Decimal) and 0 < float(given) < 1e100 else 1.0


def _judge_failed(part: Row) -> bool:
    """Whether the grader of this assertion, or of one nested in it, raised an error."""
    assertions = part, *objects(part.get("componentResults"))
    return any(mapping(assertion.get("metadata")).get("graderError") for assertion in assertions)


HARNESS = Harness("promptfoo", _recognises, _read, "`vars.ID` or `metadata.ID` of its test case", _REDACTED)
