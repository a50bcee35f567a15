"""One module for each rule, named like it. Each has a `RULE`; those that judge a dataset have `check(case)`."""

from importlib import import_module
from types import ModuleType

from govbot_rules.core.findings import Rule, RuleId

FIX = "Run `govbot fix`"
EXISTING = " The base has this gap too."


def module_of(rule: RuleId) -> ModuleType:
    return import_module(f"{__name__}.{rule.replace('-', '_')}")


def entry_of(rule: RuleId) -> Rule:
    entry: Rule = module_of(rule).RULE
    return entry
