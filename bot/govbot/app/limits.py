"""Runs a function in a process of its own, with limits on time, memory and disk.

server ─▶ fork server, with govbot imported ─▶ supervisor ─▶ the function ─▶ git

The last three are one process group. The supervisor does nothing else, so it can always end that group: when a limit
is reached, when the server is gone, or when the server's lease has run out.
"""

import multiprocessing
import os
import signal
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TypeVar

import psutil  # type: ignore[import-untyped]
from msgspec import Struct

from govbot.app.cache import size_of
from govbot.base.errors import CannotRun
from govbot.base.limits import MIB

_WATCH_SECONDS = 0.1
_WATCHES_PER_DISK_WATCH = 10
_NICENESS = 5  # answering deliveries comes first
_LONGEST_TEMP_PATH = 70  # a socket's path is limited, and the fork server's goes there
_FORK_SERVER = multiprocessing.get_context("forkserver")

T = TypeVar("T")


class Limits(Struct, frozen=True):
    """What one check may use."""

    seconds: int
    memory: int  # bytes
    disk: int  # bytes


class OverLimit(CannotRun):
    """The check went over a limit. A retry would do so again."""


class ProcessDied(CannotRun):
    """The check's process ended without a result."""

    def __init__(self, message: str = "The check's process was killed or crashed.") -> None:
        super().__init__(message)


class LeaseLost(Exception):
    """This worker's lease expired, so another worker may have taken over the task."""


def start_fork_server() -> None:
    """Starts the process that checks are forked from. It has govbot imported already: see `preload`."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or it would import from the working directory
    _FORK_SERVER.set_forkserver_preload(["govbot.app.preload"])
    if len(tempfile.gettempdir()) > _LONGEST_TEMP_PATH:
        tempfile.tempdir = "/tmp"
    forkserver.ensure_running()


def run_limited(function: Callable[[], T], limits: Limits, folder: Path, lease_until: Callable[[], float]) -> T:
    """Calls `function` in a new process and returns its result.

    None of its processes is left afterwards. `function` must not raise. `folder` is where it writes, and `lease_until`
    gives the time at which it must stop.
    """
    server_end, supervisor_end = _FORK_SERVER.Pipe()
    with server_end:
        with supervisor_end:
            supervisor = _FORK_SERVER.Process(target=_supervise, args=(function, limits, folder, supervisor_end))
            supervisor.start()
        try:
            while True:
                with suppress(ConnectionError):  # the supervisor has ended, but may have left an answer
                    server_end.send(lease_until())
                if server_end.poll(0.5):
                    answer: T | Exception = server_end.recv()
                    break
        except (EOFError, ConnectionError):
            raise ProcessDied from None
        finally:
            assert supervisor.pid
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(supervisor.pid, signal.SIGKILL)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _supervise(function: Callable[[], object], limits: Limits, folder: Path, server: Connection) -> None:
    os.setpgid(0, 0)  # a group, not a session: Linux gives each session an equal share of processor time
    try:
        server.send(_watch(function, limits, folder, server))
    finally:
        os.killpg(0, signal.SIGKILL)


def _watch(function: Callable[[], object], limits: Limits, folder: Path, server: Connection) -> object:
    """Forks `function` and waits. Returns its result, or the exception that the server should raise."""
    deadline, lease_until = time.monotonic() + limits.seconds, server.recv()
    if time.monotonic() > lease_until:
        return LeaseLost()
    result = _fork(function, server)
    for watch in count(1):
        ready = wait([result, server], _WATCH_SECONDS)
        while server.poll():
            lease_until = server.recv()
        if result in ready:
            with suppress(EOFError):
                return result.recv()
            break
        if time.monotonic() > lease_until:
            return LeaseLost()
        if time.monotonic() > deadline:
            return _over_limit(f"{limits.seconds} s of time", "GOVBOT_CHECK_SECONDS")
        if _memory_used() > limits.memory:
            return _over_limit(f"{limits.memory // MIB} MiB of memory", "GOVBOT_CHECK_MIB")
        if watch % _WATCHES_PER_DISK_WATCH == 0 and size_of(folder) > limits.disk:
            return _over_limit(f"{limits.disk // MIB} MiB of disk", "GOVBOT_CACHE_MIB")
    return ProcessDied()


def _fork(function: Callable[[], object], server: Connection) -> Connection:
    reader, writer = multiprocessing.Pipe(duplex=False)
    if os.fork() == 0:
        try:
            server.close()
            os.nice(_NICENESS)
            with suppress(OSError):  # if the machine runs out of memory, Linux then spares the server
                Path("/proc/self/oom_score_adj").write_text("1000")
            writer.send(function())
        finally:
            os._exit(0)
    writer.close()
    return reader


def _memory_used() -> int:
    """The resident bytes of all child processes, without mapped files.

    A limit on address space would also count what libraries reserve and never use.
    """
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            info = process.memory_info()
            total += info.rss - getattr(info, "shared", 0)
    return total


def _over_limit(limit: str, setting: str) -> OverLimit:
    return OverLimit(f"The check went over its limit of {limit}. Split the change, or have `{setting}` raised.")
