"""The `govbot` process: what it sets before the command line is loaded, and how it ends."""

import atexit
import gc
import os
import sys
from collections.abc import Container


def main(passing: Container[object] = ()) -> None:
    """The exit statuses in `passing` become 0."""
    # Modules and rows are many small objects without cycles, which the collector would walk again and again.
    gc.set_threshold(200_000, 50, 50)
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # NumPy would start threads that govbot has no use for, and beside which it cannot fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    stops: list[SystemExit] = []
    atexit.register(_leave, stops)  # the first to be registered is the last to run
    from govbot.cli import govbot

    try:
        govbot()
    except SystemExit as stop:
        stop.code = 0 if stop.code in passing else stop.code
        stops.append(stop)
        raise


def _leave(stops: list[SystemExit]) -> None:
    """Spares the interpreter freeing every module and object one by one."""
    if stops and isinstance(stops[0].code, int):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(stops[0].code)
