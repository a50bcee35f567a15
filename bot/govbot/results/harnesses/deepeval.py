"""DeepEval's `test_run_*.json` and `.deepeval/.latest_test_run.json`."""

import re
from collections.abc import Iterable, Iterator

from govbot.formats.values import Row, as_text
from govbot.results.harnesses.records import Example, Harness, Lined, mapping, objects
from govbot.results.parse import SUBJECTS
from govbot_rules.core.text import field_key

_LISTS = "testCases", "conversationalTestCases"
_FROM_POSITION = re.compile(r"(conversational_)?test_case_\d+")


def _run(top: Row) -> Row:
    return mapping(top.get("testRunData")) or top


def _wrote(first: Row) -> bool:
    return any(isinstance(_run(first).get(key), list) for key in _LISTS)


def _read(content: Iterable[Lined]) -> Iterator[Example]:
    for _, top in content:
        settings = mapping(_run(top).get("hyperparameters"))
        subject = {name: value for name, value in settings.items() if field_key(name) in SUBJECTS}
        for case in (own for key in _LISTS for own in objects(_run(top).get(key))):
            metrics, name = objects(case.get("metricsData")), as_text(case.get("name"))
            scores = {"success": None if any(own.get("error") for own in metrics) else case.get("success")}
            repeats = [scores]
            for own in metrics:
                # A name that comes again is a repeat, and is averaged as one.
                if (metric := as_text(own.get("name"))) in repeats[-1] and metric != "success":
                    repeats.append({})
                repeats[-1][metric] = None if own.get("error") else own.get("score")
            carriers = case.get("metadata"), case.get("additionalMetadata")
            given_name = None if _FROM_POSITION.fullmatch(name) else name
            yield from (Example(0, own, carriers, given_name, subject) for own in repeats)


HARNESS = Harness("DeepEval", _wrote, _read, "`metadata.ID` or `name` of its test case")
