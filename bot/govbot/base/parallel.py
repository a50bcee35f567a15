"""Work for another core. It is only ever a shortcut: where it cannot run there, or fails, it runs here."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import BinaryIO, TypeVar

T = TypeVar("T")

_NICENESS = 5  # what waits for the answer has other work to do first


@contextmanager
def aside(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Gives the call that waits for the answer. `work` must change nothing, and use no open file or connection."""
    if (memory := _memory_to_share()) is None:
        yield work
        return
    with open(memory, "w+b") as shared:
        running = []
        with suppress(OSError):
            if (child := os.fork()) == 0:
                _work_and_exit(work, shared)
            running.append(child)

        def answer() -> T:
            if running:
                _wait(child)
                running.clear()
            shared.seek(0)
            with suppress(EOFError, pickle.UnpicklingError):
                found: T = pickle.load(shared)
                return found
            return work()

        try:
            yield answer
        finally:
            if running:
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
                _wait(child)


def _work_and_exit(work: Callable[[], object], shared: BinaryIO) -> None:
    try:
        os.nice(_NICENESS)
        pickle.dump(work(), shared, pickle.HIGHEST_PROTOCOL)
        shared.flush()
    finally:
        os._exit(0)


def _wait(child: int) -> None:
    with suppress(ChildProcessError):  # where SIGCHLD is ignored, it leaves no status
        os.waitpid(child, 0)


def both(first: Callable[[], T], second: Callable[[], T], *, at_once: bool) -> tuple[T, T]:
    with aside(first) if at_once else nullcontext(first) as answer:
        own = second()
        return answer(), own


def _memory_to_share() -> int | None:
    """None where forking is useless or unsafe: it copies other threads' locks, and only Linux lists all threads."""
    with suppress(OSError):
        if hasattr(os, "memfd_create") and len(os.listdir("/proc/self/task")) == 1 < len(os.sched_getaffinity(0)):
            return os.memfd_create("answer")
    return None
