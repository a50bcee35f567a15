"""DeepEval's `test_run_*.json` and `.deepeval/.latest_test_run.json`."""

import re
from collections.abc import Iterable, Iterator

from govbot.dataset.results.harnesses.records import Example, Harness, Lined, mapping, objects
from govbot.dataset.values import Row, as_text

_LISTS = "testCases", "conversationalTestCases"
_FROM_POSITION = re.compile(r"(conversational_)?test_case_\d+")


def _run(top: Row) -> Row:
    return mapping(top.get("testRunData")) or top


def _wrote(first: Row) -> bool:
    return any(isinstance(_run(first).get(key), list) for key in _LISTS)


def _read(content: Iterable[Lined]) -> Iterator[Example]:
    for _, top in content:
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
            yield from (Example(0, own, carriers, None if _FROM_POSITION.fullmatch(name) else name) for own in repeats)


HARNESS = Harness("DeepEval", _wrote, _read, "`metadata.ID` or `name` of its test case")
