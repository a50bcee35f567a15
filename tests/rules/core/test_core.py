"""Verdicts, globs, versions, dates and private text."""

import pytest

from govbot.cards.versions import version_in_title
from govbot_rules.core.dates import day_in
from govbot_rules.core.findings import Finding, verdict_of
from govbot_rules.core.globs import matches, selects
from govbot_rules.core.text import is_private
from govbot_rules.core.versions import step


@pytest.mark.parametrize(
    "levels, verdict",
    [
        ([], "pass"),
        (["warning", "notice"], "pass"),
        (["pending", "warning"], "pending"),
        (["pending", "error"], "fail"),
    ],
)
def test_the_verdict(levels, verdict):
    assert verdict_of(Finding(rule="results", level=level, message="", fix="") for level in levels) == verdict


@pytest.mark.parametrize(
    "patterns, path, selected",
    [
        (["a/**"], "a", False),
        (["a/**"], "a/b/c", True),
        (["**/b"], "a/b", True),
        (["**/b/*"], "b", False),
        (["*", "!ab"], "ab", False),
        (["!x"], "a", False),
        (["ş/*"], "s\u0327/a", True),
        (["\u212a"], "K", True),
    ],
)
def test_globs(patterns, path, selected):
    assert selects(patterns, path) == selected
    assert not matches("*/*", "a")


def test_versions():
    assert step("1.0.0", "1.0.0") == "none"
    titles = ["Dataset Card: a 1.2.3", "a 1.2.3", "Scores for Router 1.2.3", "Dataset Card 1.2.3 era"]
    assert [bool(version_in_title(text)) for text in titles] == [True, True, False, False]


def test_what_is_private_and_which_day_counts():
    assert [is_private(text) for text in ("x" * 64, "x" * 65, "a@b.co", "@ada")] == [False, True, True, False]
    assert str(day_in("made 2024-01-01, updated 2026-03-01")) == "2026-03-01"
