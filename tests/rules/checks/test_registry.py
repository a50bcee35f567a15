"""A module in `checks/` is a rule, with nothing else to edit."""

import json
import sys
from pathlib import Path

import pytest

from builders import SOUND, edited
from govbot_rules import checks
from govbot_rules.case import Case
from govbot_rules.checks import registry
from govbot_rules.facts.repository import RepositoryFacts
from govbot_rules.review.cases import DatasetReview, Ownership, PolicyReview

ARCHITECTURE = Path(__file__).parents[3] / "docs/architecture.md"
PATCH = SOUND.next("1.0.1", rows=edited(SOUND.rows))


def test_every_module_is_the_rule_of_its_name():
    modules = {path.stem for path in Path(checks.__file__).parent.rglob("*.py")} - {"__init__"}
    assert {rule.replace("-", "_") for rule in registry()} == modules
    for rule in registry().values():
        assert {check.__module__ for check in rule.checks.values()} == {
            f"{checks.__name__}.{rule.id.replace('-', '_')}"
        }


def test_every_rule_has_a_scope_that_the_engine_runs():
    scopes = {scope for rule in registry().values() for scope in rule.checks}
    assert scopes == {Case, RepositoryFacts, Ownership, DatasetReview, PolicyReview}


@pytest.fixture
def documented_test(tmp_path, monkeypatch):
    """Puts the example rule of the architecture page into `checks/`, and returns the source of the page's test."""
    section = ARCHITECTURE.read_text(encoding="utf-8").partition("\n## Rules\n")[2]
    module, test = (block.partition("```")[0] for block in section.split("```python\n")[1:3])
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/row_limit.py").write_text(module, encoding="utf-8")
    monkeypatch.setattr(checks, "__path__", [*checks.__path__, str(tmp_path / "rules")])
    registry.cache_clear()
    yield test
    registry.cache_clear()
    sys.modules.pop(f"{checks.__name__}.row_limit", None)


def test_the_documented_rule_passes_its_documented_test(project, documented_test):
    names = {}
    exec(documented_test, names)
    names["test_row_limit"](project)


def test_a_new_rule_is_listed_and_can_be_named_in_the_policy(project, documented_test):
    assert "row-limit" in project.run("rules").stdout
    policy, report = (json.loads(project.run("schema", name).stdout) for name in ("policy", "report"))
    assert "row-limit" in policy["properties"]["rules"]["propertyNames"]["enum"]
    assert "row-limit" in policy["$defs"]["Waiver"]["properties"]["rule"]["enum"]
    assert "row-limit" in report["$defs"]["Finding"]["properties"]["rule"]["enum"]
    assert project.change(SOUND, PATCH, {"rules": {"row-limit": "off"}}).check().findings == set()


@pytest.mark.parametrize(
    "policy, line",
    [
        ("rules:\n  minimums: off\n  pairwise: off\n", 3),
        ("waivers:\n  - reason: Agreed.\n    rule: pairwise\n    expires: 2999-01-01\n", 3),
        ("overrides:\n  support:\n    rules:\n      pairwise: off\n", 4),
    ],
)
def test_an_unknown_rule_is_refused_with_the_nearest(project, policy, line):
    (finding,) = project.start().write({".govbot.yml": policy}).check().of("policy-change")
    assert (finding["level"], finding["line"], "`pairwise-minimum`" in finding["message"]) == ("error", line, True)
