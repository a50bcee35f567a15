"""Runs work on a second core, in a forked process. If that is impossible or fails, the caller's process does it."""

import marshal
import mmap
import os
import pickle
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, BinaryIO, Generic, TypeVar

from govbot.base import progress

T = TypeVar("T")
Item = TypeVar("Item")

MANY_ROWS = 20_000  # a pass over more rows than this is worth a second process
_WORTH_SHARING = 0.025  # seconds of work so far
_PIPE_BYTES = 1 << 20  # the most that Linux allows by default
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


class SharedMap(Generic[Item, T]):
    """Applies `work` to items as they come. Once they are many, a second process takes as many as it keeps up with.

    This process never waits for that one: what it has not answered by the end is done here. Items must be plain
    data, since they are sent with `marshal`, which takes half of `pickle`'s time for texts.
    """

    def __init__(self, work: Callable[[Item], T]) -> None:
        self._work, self._results = work, list[Any]()
        self._unanswered: deque[tuple[int, Item, int]] = deque()  # an item's position, itself and its size as sent
        self._process = ExitStack()
        self._pipes: tuple[Any, Any] | None = None  # for items, and for answers
        self._seconds = 0.0

    def add(self, item: Item) -> None:
        if self._send(item):
            self._results.append(None)
            return
        start = time.process_time()
        self._results.append(self._work(item))
        self._seconds += time.process_time() - start
        if self._seconds > _WORTH_SHARING and not self._pipes and _can_fork():
            with suppress(OSError):
                self._start()

    def results(self) -> list[T]:
        """The result for each item so far, in order."""
        self._pipes = None
        self._process.close()
        while self._unanswered:
            position, item, _ = self._unanswered.popleft()
            self._results[position] = self._work(item)
        return self._results

    def _start(self) -> None:
        import fcntl
        from multiprocessing import Pipe

        (their_items, items), (answers, their_answers) = Pipe(duplex=False), Pipe(duplex=False)

        def serve(work: Callable[[Item], T]) -> None:
            items.close()  # so that it ends if this process is killed
            answers.close()
            while True:
                their_answers.send(work(marshal.loads(their_items.recv_bytes())))

        with their_items, their_answers:
            fcntl.fcntl(items, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            self._process.enter_context(in_background(partial(serve, self._work)))
        self._pipes = items, answers

    def _send(self, item: Item) -> bool:
        """Takes the answers that have come, and sends the item if that will not block. Whether it was sent."""
        if not self._pipes:
            return False
        items, answers = self._pipes
        with suppress(OSError, EOFError):
            while answers.poll():
                answer = answers.recv()
                self._results[self._unanswered.popleft()[0]] = answer
            queued = sum(size + 2 * mmap.PAGESIZE for _, _, size in self._unanswered)  # a pipe is filled by the page
            if queued < _PIPE_BYTES // 2:
                message = marshal.dumps(item, 2)  # type: ignore[arg-type]
                if not queued or queued + len(message) + 2 * mmap.PAGESIZE < _PIPE_BYTES:
                    items.send_bytes(message)
                    self._unanswered.append((len(self._results), item, len(message)))
                    return True
        return False


def _can_fork() -> bool:
    """Whether forking is allowed, useful and safe.

    A fork copies the locks of other threads, and only Linux can list all threads to show that there are none.
    """
    if _may_fork.get() and hasattr(os, "memfd_create"):
        with suppress(OSError):
            return len(os.listdir("/proc/self/task")) == 1 and len(os.sched_getaffinity(0)) > 1
    return False


def _shared_memory() -> int | None:
    """A file descriptor for the child's result, or None if there is to be no child."""
    with suppress(OSError):
        return os.memfd_create("result") if _can_fork() else None
    return None
