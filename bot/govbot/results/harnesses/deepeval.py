"""DeepEval's `test_run_*.json` and `.deepeval/.latest_run_full.json`."""

import re
from collections.abc import Iterable, Iterator

from govbot.base.errors import Unreadable
from govbot.formats.values import Row, as_text
from govbot.results.harnesses.records import Example, Harness, Lined, mapping, objects
from govbot.results.models import MODEL_COLUMNS
from govbot_rules.core.text import field_key

_LISTS = "testCases", "conversationalTestCases"
_DEFAULT_NAME = re.compile(r"(conversational_)?test_case_\d+")  # a position, which is no id


def _test_run(top: Row) -> Row:
    return mapping(top.get("testRunData")) or top


def _has_cases(top: Row) -> bool:
    return any(isinstance(_test_run(top).get(key), list) for key in _LISTS)


def _recognises(first: Row) -> bool:
    return _has_cases(first) or first.keys() == {"testRunLink"}


def _read(content: Iterable[Lined]) -> Iterator[Example]:
    for _, top in content:
        if "testRunLink" in top and not _has_cases(top):
            message = "This file holds only a link to the run, which is what DeepEval writes when it is logged in."
            raise Unreadable(message, "Supply `.deepeval/.latest_run_full.json` instead.")
        settings = mapping(_test_run(top).get("hyperparameters"))
        model = {name: value for name, value in settings.items() if field_key(name) in MODEL_COLUMNS}
        for case in (case for key in _LISTS for case in objects(_test_run(top).get(key))):
            metrics, name = objects(case.get("metricsData")), as_text(case.get("name"))
            scores = {"success": None if any(metric.get("error") for metric in metrics) else case.get("success")}
            repeats = [scores]
            for metric in metrics:
                # A metric that is listed again starts another example, so that its scores are averaged.
                if (key := as_text(metric.get("name"))) in repeats[-1] and key != "success":
                    repeats.append({})
                repeats[-1][key] = None if metric.get("error") else metric.get("score")
            id_sources = case.get("metadata"), case.get("additionalMetadata")
            given_name = None if _DEFAULT_NAME.fullmatch(name) else name
            yield from (Example(0, repeat, id_sources, given_name, model) for repeat in repeats)


HARNESS = Harness("DeepEval", _recognises, _read, "`metadata.ID` or `name` of its test case")
