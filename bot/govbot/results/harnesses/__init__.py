"""The output of evaluation harnesses, as rows of an id and scores. Each tool has one reader."""

from govbot.formats.values import Row
from govbot.results.harnesses import deepeval, inspect_ai, lm_eval, promptfoo
from govbot.results.harnesses.records import Harness

_HARNESSES = promptfoo.HARNESS, inspect_ai.HARNESS, lm_eval.HARNESS, deepeval.HARNESS


def harness_of(first: Row) -> Harness | None:
    """The tool that wrote a file, judged by the file's first object."""
    return next((harness for harness in _HARNESSES if harness.wrote(first)), None)
