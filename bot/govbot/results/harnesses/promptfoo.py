"""The output of `promptfoo eval -o FILE.json`, or `FILE.jsonl`."""

from collections.abc import Iterable, Iterator

from govbot.base.errors import Unreadable
from govbot.formats.values import Row, as_text
from govbot.results.harnesses.records import Example, Harness, Lined, mapping, objects
from govbot.results.parse import PROMPTFOO_PROMPT

_ERROR = 2  # a `failureReason`; 1 is a failed assertion, whose scores count
_OVERALL = "score", "success"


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
            score_names.update(mapping(record.get("namedScores")))
            scores, overall = _scores(record)
            id_sources = record.get("vars"), mapping(record.get("testCase")).get("metadata")
            model = {"provider": mapping(record.get("provider")).get("id"), PROMPTFOO_PROMPT: record.get("promptId")}
            examples.append((Example(line, scores, id_sources, model=model), overall))
    # A named score called `score` or `success`, in any record, replaces the overall one of that name.
    for example, overall in examples:
        example.scores.update({name: value for name, value in overall.items() if name not in score_names})
        yield example


def _scores(record: Row) -> tuple[Row, Row]:
    """The named scores, and the overall ones."""
    if record.get("failureReason") == _ERROR:
        return {}, {}
    parts = objects(mapping(record.get("gradingResult")).get("componentResults"))
    failed = [mapping(part.get("assertion")).get("metric") for part in parts if _judge_failed(part)]
    scores = {name: value for name, value in mapping(record.get("namedScores")).items() if name not in failed}
    return scores, {} if failed else {name: record.get(name) for name in _OVERALL}


def _judge_failed(part: Row) -> bool:
    """Whether the grader of this assertion, or of one nested in it, raised an error."""
    assertions = part, *objects(part.get("componentResults"))
    return any(mapping(assertion.get("metadata")).get("graderError") for assertion in assertions)


HARNESS = Harness("promptfoo", _recognises, _read, "`vars.ID` or `metadata.ID` of its test case")
