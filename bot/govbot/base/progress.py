"""A progress bar on stderr, shown only on a terminal and only when reading takes long."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY = 0.7  # seconds before the bar appears


class _Meter:
    def __init__(self) -> None:
        self.started, self.records = time.monotonic(), 0
        self.bar: Progress | None = None

    def advance(self, records: int) -> None:
        self.records += records
        if self.bar:
            self.bar.update(self.bar.task_ids[0], completed=self.records)
        elif time.monotonic() - self.started > _DELAY:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TimeElapsedColumn

            columns = "Reading", BarColumn(), "{task.completed:,} records", TimeElapsedColumn()
            self.bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self.bar.add_task("", total=None)
            self.bar.start()


_meters: list[_Meter] = []


def advance(records: int) -> None:
    """Counts records as read. It does nothing outside `shown`."""
    for meter in _meters:
        meter.advance(records)


def hide() -> None:
    """Stops counting, in a forked process: the bar is its parent's."""
    _meters.clear()


@contextmanager
def shown() -> Iterator[None]:
    """Shows the progress of the reading that is done inside the `with` block."""
    if sys.stderr.isatty():
        _meters.append(_Meter())
    try:
        yield
    finally:
        if _meters and (bar := _meters.pop().bar):
            bar.stop()
