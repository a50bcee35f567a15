"""Imports are most of a small check's time, so a check loads only what it uses."""

import subprocess
import sys

from builders import SOUND, edited

SCRIPT = """
import sys
from govbot.cli import govbot
try: govbot(["check"])
finally: print(*sys.modules, file=sys.stderr)
"""
LIBRARIES = [
    "github",
    "httpx",
    "requests",
    "numpy",
    "pyarrow",
    "scipy",
    "jinja2",
    "rich",
    "ruamel",
    "rapidfuzz",
    "phonenumbers",
    "jsonschema_rs",
]
NOT_FOR_A_CHECK = [
    *LIBRARIES,
    *(f"govbot.{name}" for name in ("api", "app", "commands", "fetch", "github")),
    *(f"govbot.dataset.{name}" for name in ("history", "overlap", "releases")),
    *(f"govbot.formats.{name}" for name in ("arrow_rows", "csv_rows", "workbook_rows")),
    *(f"govbot.render.{name}" for name in ("comment", "diff", "html")),
    *(f"govbot.results.{name}" for name in ("comparison", "harnesses")),
    *(f"govbot.trust.{name}" for name in ("leaks", "ratings")),
    "govbot.pipeline.retrial",
]
ONLY_FOR_A_DATASET = ["govbot.cards", "govbot.pipeline.facts", "govbot.dataset.versions", "govbot.trust", "pyromark"]


def loaded(project):
    run = subprocess.run([sys.executable, "-c", SCRIPT], cwd=project.path, capture_output=True, text=True)
    assert run.stdout.startswith(("PASS", "FAIL")), run.stderr
    return set(run.stderr.split())


def test_a_plain_check_loads_no_optional_part(project):
    modules = loaded(project.change(SOUND, SOUND.next("1.0.1", rows=edited(SOUND.rows))))
    assert modules.issuperset(ONLY_FOR_A_DATASET)
    assert modules.intersection(NOT_FOR_A_CHECK) == set()


def test_a_change_to_no_dataset_loads_nothing_that_reads_one(project):
    modules = loaded(project.start(SOUND).write({"src/code.py": "1"}).commit())
    assert modules.intersection(NOT_FOR_A_CHECK + ONLY_FOR_A_DATASET) == set()


def test_the_action_starts_without_the_code_of_fix():
    script = "import sys, govbot.github.action; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "govbot.pipeline.check" in modules
    assert {"govbot.commands.fix", "rapidfuzz", "ruamel"}.isdisjoint(modules)
