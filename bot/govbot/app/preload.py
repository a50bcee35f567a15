"""Imported once by the fork server, so that each check starts with govbot's modules already loaded."""

import gc
import os
from importlib import import_module
from pkgutil import walk_packages

from govbot.app.logs import start_logging
from govbot_rules.config.manifest import Manifest
from govbot_rules.config.policy import Policy

_PACKAGES = (
    "formats",
    "cards",
    "row_engine",
    "dataset",
    "results",
    "trust",
    "pipeline",
)  # these import much of their code on first use
_STARTS_THREADS = {"govbot.formats.arrow_rows"}  # not imported here: forking a process with threads is unsafe
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy would start some too

for name in "govbot.app.limits", "govbot.app.run_task", "govbot.cli", "govbot.commands.fix.hand_written":
    import_module(name)
for name in "govbot_rules", *(f"govbot.{package}" for package in _PACKAGES):
    for module in walk_packages(import_module(name).__path__, f"{name}."):
        if module.name not in _STARTS_THREADS:
            import_module(module.name)

start_logging()  # in debug mode, a check logs the traceback of an internal error

# pydantic builds a model's validator at its first use.
Policy.parse({})
Manifest.parse({})

gc.freeze()
gc.set_threshold(200_000, 50, 50)  # as for the command line
