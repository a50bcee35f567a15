"""pyproject.toml declares every library that the source imports."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
# Python 3.14 has `compression`, for which older versions use `backports`.
NEEDS_NO_DECLARATION = {*sys.stdlib_module_names, "govbot", "govbot_rules", "compression"}
NAMESPACES = {"backports": ["backports.zstd"], "ruamel": ["ruamel.yaml"]}


def distribution_name(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported_libraries(file):
    modules = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - NEEDS_NO_DECLARATION


def test_every_import_is_declared_and_only_the_app_uses_its_extra():
    providers = packages_distributions() | NAMESPACES
    required = set(map(distribution_name, PROJECT["dependencies"]))
    with_extra = required | set(map(distribution_name, PROJECT["optional-dependencies"]["app"]))
    undeclared = []
    for file in [*ROOT.glob("bot/**/*.py"), *ROOT.glob("rules/**/*.py")]:
        declared = with_extra if file.is_relative_to(ROOT / "bot/govbot/app") else required
        for library in imported_libraries(file):
            if declared.isdisjoint(map(distribution_name, providers.get(library, [library]))):
                undeclared.append((file.name, library))
    assert undeclared == []
