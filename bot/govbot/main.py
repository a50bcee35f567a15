"""The `govbot` process: its settings, made before the command line is loaded, and its exit."""

import atexit
import gc
import os
import sys
from collections.abc import Container


def main(exit_zero_for: Container[object] = ()) -> None:
    """Runs the command line. The exit statuses in `exit_zero_for` become 0."""
    # Modules and rows are many small objects without cycles, which the collector would walk again and again.
    gc.set_threshold(200_000, 50, 50)
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # NumPy and Arrow would start threads that govbot does not need, and a process with threads cannot fork safely.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")
    # Arrow's own allocator takes fresh pages for each batch, which can triple the time to decode Parquet.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Without git, importing GitPython would fail before govbot could say so, or set a commit status.
    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
    stops: list[SystemExit] = []
    atexit.register(_exit_without_cleanup, stops)  # the first to be registered is the last to run
    from govbot.cli import govbot

    try:
        govbot()
    except SystemExit as stop:
        stop.code = 0 if stop.code in exit_zero_for else stop.code
        stops.append(stop)
        raise


def _exit_without_cleanup(stops: list[SystemExit]) -> None:
    """Ends the process at once, which saves the time that Python takes to free every object."""
    if stops and isinstance(stops[0].code, int):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(stops[0].code)
