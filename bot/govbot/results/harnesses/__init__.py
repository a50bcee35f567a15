"""Reads the output of evaluation harnesses. To add one, write a module with a `HARNESS`, and list it here."""

from govbot.formats.values import Row
from govbot.results.harnesses import deepeval, inspect_ai, lm_eval, promptfoo
from govbot.results.harnesses.records import Harness

_HARNESSES = promptfoo.HARNESS, inspect_ai.HARNESS, lm_eval.HARNESS, deepeval.HARNESS


def detect_harness(first_object: Row) -> Harness | None:
    """The harness that wrote a file, judged by the file's first JSON object; None for plain results."""
    return next((harness for harness in _HARNESSES if harness.recognises(first_object)), None)
