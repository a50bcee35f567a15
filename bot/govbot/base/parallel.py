"""Runs work on a second core, in a forked process. If that is impossible or fails, the caller's process does it."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from typing import BinaryIO, TypeVar

from govbot.base import progress

T = TypeVar("T")
Item = TypeVar("Item")

MANY_ROWS = 20_000  # a pass over more rows than this is worth a second process
_NICENESS = 5  # the parent has the more urgent work
_may_fork = ContextVar("may_fork", default=True)


@contextmanager
def without_forking() -> Iterator[None]:
    """Keeps all work in this process, for when govbot is a library in another program."""
    token = _may_fork.set(False)
    try:
        yield
    finally:
        _may_fork.reset(token)


@contextmanager
def in_background(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Starts `work`, and yields a function that waits for its result.

    `work` may run twice, so it must change nothing, and it must use no open file or connection.
    """
    if (memory := _shared_memory()) is None:
        yield work
        return
    with open(memory, "w+b") as shared:
        running = []
        with suppress(OSError):
            if (child := os.fork()) == 0:
                _work_and_exit(work, shared)
            running.append(child)

        def wait_for_result() -> T:
            if running:
                _wait(child)
                running.clear()
            shared.seek(0)
            with suppress(EOFError, pickle.UnpicklingError):
                result: T = pickle.load(shared)
                return result
            return work()

        try:
            yield wait_for_result
        finally:
            if running:
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
                _wait(child)


def _work_and_exit(work: Callable[[], object], shared: BinaryIO) -> None:
    try:
        os.nice(_NICENESS)
        progress.hide()
        pickle.dump(work(), shared, pickle.HIGHEST_PROTOCOL)
        shared.flush()
    finally:
        os._exit(0)


def _wait(child: int) -> None:
    with suppress(ChildProcessError):  # where SIGCHLD is ignored, it leaves no status
        os.waitpid(child, 0)


def run_both(first: Callable[[], T], second: Callable[[], T], *, at_once: bool) -> tuple[T, T]:
    """The results of two functions, which run in parallel if `at_once` is set."""
    with in_background(first) if at_once else nullcontext(first) as wait_for_first:
        second_result = second()
        return wait_for_first(), second_result


def in_halves(work: Callable[[Sequence[Item]], list[T]], rows: Sequence[Item]) -> list[T]:
    """The results of `work` for each half of the rows, joined. If the rows are many, the halves run in parallel."""
    if len(rows) <= MANY_ROWS:
        return work(rows)
    middle = len(rows) // 2
    first, second = run_both(partial(work, rows[:middle]), partial(work, rows[middle:]), at_once=True)
    return first + second


def _shared_memory() -> int | None:
    """A file descriptor for the child's result, or None if forking is not allowed, useless or unsafe.

    A fork copies the locks of other threads, and only Linux can list all threads to show that there are none.
    """
    if not (_may_fork.get() and hasattr(os, "memfd_create")):
        return None
    with suppress(OSError):
        if len(os.listdir("/proc/self/task")) == 1 and len(os.sched_getaffinity(0)) > 1:
            return os.memfd_create("result")
    return None
