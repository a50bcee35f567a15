"""Work for another core. It is only ever a shortcut: where it cannot run there, or fails, it runs here."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def aside(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Gives the call that waits for the answer. `work` must change nothing, and use no open file or connection."""
    if not _can_fork():
        yield work
        return
    reader, writer = os.pipe()
    child = None
    with suppress(OSError):
        child = os.fork()
    if child == 0:
        try:
            os.close(reader)
            with open(writer, "wb") as pipe:
                pickle.dump(work(), pipe, pickle.HIGHEST_PROTOCOL)
        finally:
            os._exit(0)
    os.close(writer)

    def answer() -> T:
        with suppress(EOFError, pickle.UnpicklingError):
            found: T = pickle.load(answers)
            return found
        return work()

    try:
        with open(reader, "rb") as answers:
            yield answer
    finally:
        with suppress(OSError):  # where SIGCHLD is ignored, it may be gone
            if child:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def both(first: Callable[[], T], second: Callable[[], T], *, at_once: bool) -> tuple[T, T]:
    with aside(first) if at_once else nullcontext(first) as answer:
        own = second()
        return answer(), own


def _can_fork() -> bool:
    """A fork copies the locks of other threads, and only Linux lists those that libraries have started."""
    with suppress(OSError):
        return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1 and len(os.listdir("/proc/self/task")) == 1
    return False
